#include "diagnostics/timer.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/instructions.h"
#include "base/memory.h"
#include "diagnostics/wait_counter.h"

/* What the summary shows besides a phase's wait counter. */
typedef struct {
    double own_seconds; /* less the phases inside it */
    int64_t work;
} PhaseTotals;

struct Timers {
    Log *log;
    double created;
    double nested_seconds; /* spent so far in the phases directly inside the running one */
    WaitCounters waits;
    PhaseTotals totals[WAIT_MAX_COUNTERS];

    FILE *trace;
    bool trace_has_events;
    FILE *summary;

    char *counted_phase;
    int counted_depth; /* a counted phase may hold another of its name */
    int counter;
};

Timers *timers_new(Log *log) {
    Timers *timers = NEW(Timers);
    timers->log = log;
    timers->created = clock_seconds();
    timers->counter = -1;
    return timers;
}

static const char trace_end[] = "\n]\n";

static void finish_trace(Timers *timers) {
    if (timers->trace) {
        fputs(trace_end, timers->trace);
        fclose(timers->trace);
        timers->trace = NULL;
    }
}

void timers_free(Timers *timers) {
    if (!timers) {
        return;
    }
    waits_withdraw(&timers->waits);
    finish_trace(timers);
    if (timers->summary) {
        Text table = {0};
        timers_summarize(timers, &table);
        fputs(text_string(&table), timers->summary);
        text_free(&table);
    }
    free(timers->counted_phase);
    free(timers);
}

bool timers_trace_to(Timers *timers, const char *path, Error *error) {
    finish_trace(timers);
    timers->trace = fopen(path, "we");
    timers->trace_has_events = false;
    if (!timers->trace || fputs("[", timers->trace) == EOF || fflush(timers->trace) == EOF) {
        return error_system(error, "cannot write the trace %s", path);
    }
    return true;
}

bool timers_trace_on(Timers *timers, const char *path, double origin, bool continues,
                     Error *error) {
    timers->created = origin;
    timers->trace = continues ? fopen(path, "r+e") : NULL;
    if (!timers->trace || fseek(timers->trace, -(long)strlen(trace_end), SEEK_END) != 0) {
        return timers_trace_to(timers, path, error);
    }
    timers->trace_has_events = ftell(timers->trace) > 1;
    return true;
}

void timers_summarize_to(Timers *timers, FILE *stream) {
    timers->summary = stream;
}

void timers_summarize(const Timers *timers, Text *out) {
    text_format(out, "%-16s %8s %12s %12s %12s %12s\n", "phase", "calls", "total ms", "own ms",
                "longest ms", "work");
    for (int i = 0; i < timers->waits.count; i++) {
        const WaitCounter *counter = &timers->waits.counters[i];
        text_format(out, "%-16s %8" PRId64 " %12.3f %12.3f %12.3f %12" PRId64 "\n", counter->name,
                    (int64_t)counter->calls, (double)counter->total_nanoseconds * 1e-6,
                    timers->totals[i].own_seconds * 1e3,
                    (double)counter->longest_nanoseconds * 1e-6, timers->totals[i].work);
    }
}

bool timers_work(const Timers *timers, int index, PhaseCount *work) {
    if (index >= timers->waits.count) {
        return false;
    }
    *work = (PhaseCount){timers->waits.counters[index].name, timers->totals[index].work};
    return true;
}

void timers_count_instructions(Timers *timers, const char *name) {
    free(timers->counted_phase);
    timers->counted_phase = memory_string(name);
}

static const char *setting(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

bool timers_configure_from_environment(Timers *timers, Error *error) {
    waits_report_on_signal(&timers->waits);
    const char *times = setting("FUSEC_TIMES");
    if (times && string_equal(times, "1")) {
        timers_summarize_to(timers, stderr);
    } else if (times && !string_equal(times, "0")) {
        return error_raise(error, "SettingError", "FUSEC_TIMES is '%s', and must be 0 or 1", times);
    }
    if (setting(COUNT_PHASE_VARIABLE)) {
        timers_count_instructions(timers, setting(COUNT_PHASE_VARIABLE));
    }
    if (setting("FUSEC_TRACE") && !timers_trace_to(timers, setting("FUSEC_TRACE"), error)) {
        error->kind = "SettingError";
        return false;
    }
    return true;
}

static const char *compile_id(const Timers *timers) {
    return timers->log ? log_compile_id(timers->log) : NULL;
}

static json_t *counts_of(const Phase *phase) {
    json_t *counts = json_object();
    for (int i = 0; i < phase->count_count; i++) {
        json_object_set_new(counts, phase->counts[i].name, json_integer(phase->counts[i].value));
    }
    return counts;
}

/* Takes over `arguments`. Each event is flushed, because viewers accept a trace that lacks its
 * closing bracket, and the trace of a run that hung or crashed is the one most wanted. */
static void trace_event(Timers *timers, const char *name, const char *edge, double now,
                        json_t *arguments) {
    const char *id = compile_id(timers);
    json_object_set_new(arguments, "compile_id", id ? json_string(id) : json_null());
    json_t *event = json_pack("{s:s, s:s, s:s, s:f, s:i, s:i, s:o}", "name", name, "cat", "compile",
                              "ph", edge, "ts", (now - timers->created) * 1e6, "pid", (int)getpid(),
                              "tid", 0, "args", arguments);
    fputs(timers->trace_has_events ? ",\n" : "\n", timers->trace);
    json_dumpf(event, timers->trace, JSON_REAL_PRECISION(13));
    fflush(timers->trace);
    json_decref(event);
    timers->trace_has_events = true;
}

static bool is_counted(const Timers *timers, const char *name) {
    return timers->counted_phase && string_equal(timers->counted_phase, name);
}

static void start_counting(Timers *timers) {
    if (timers->counted_depth++ == 0) {
        timers->counter = instruction_counter_open(COUNT_THIS_THREAD);
        callgrind_span_begin();
    }
}

/* Returns the hardware's count, or -1 if there is none. */
static int64_t stop_counting(Timers *timers) {
    if (--timers->counted_depth > 0) {
        return -1;
    }
    callgrind_span_end(timers->counted_phase);
    if (timers->counter < 0) {
        return -1;
    }
    int64_t instructions = instruction_counter_read(timers->counter);
    close(timers->counter);
    return instructions;
}

Phase phase_begin(Timers *timers, const char *name) {
    Phase phase = {.timers = timers, .name = name};
    if (!timers) {
        return phase;
    }
    if (timers->trace) {
        trace_event(timers, name, "B", clock_seconds(), json_object());
    }
    phase.outer_nested_seconds = timers->nested_seconds;
    timers->nested_seconds = 0;
    phase.thread_started = clock_thread_seconds();
    phase.started = clock_seconds();
    wait_start(&timers->waits, name, phase.started);
    if (is_counted(timers, name)) {
        start_counting(timers);
    }
    return phase;
}

static void send_phase_event(const Phase *phase, double seconds, double cpu_seconds,
                             int64_t instructions) {
    Timers *timers = phase->timers;
    json_t *event = json_pack(
        "{s:s, s:s, s:s*, s:f, s:f, s:i, s:I, s:o}", "event", "phase", "name", phase->name, "id",
        compile_id(timers), "start", phase->started - timers->created, "seconds", seconds, "depth",
        (int)timers->waits.depth, "work", (json_int_t)phase->work, "counts", counts_of(phase));
    json_object_set_new(event, "cpu_seconds", json_real(cpu_seconds));
    if (instructions >= 0) {
        json_object_set_new(event, "instructions", json_integer(instructions));
    }
    log_event(timers->log, event);
}

void phase_end(Phase *phase) {
    Timers *timers = phase->timers;
    if (!timers) {
        return;
    }
    int64_t instructions = is_counted(timers, phase->name) ? stop_counting(timers) : -1;
    double now = clock_seconds();
    double seconds = now - phase->started;
    double cpu_seconds = clock_thread_seconds() - phase->thread_started;

    PhaseTotals *totals = &timers->totals[wait_stop(&timers->waits, phase->name, seconds)];
    totals->own_seconds += seconds - timers->nested_seconds;
    totals->work += phase->work;
    timers->nested_seconds = phase->outer_nested_seconds + seconds;

    if (timers->trace) {
        json_t *arguments = counts_of(phase);
        json_object_set_new(arguments, "work", json_integer(phase->work));
        trace_event(timers, phase->name, "E", now, arguments);
    }
    if (timers->log && log_has_sink(timers->log)) {
        send_phase_event(phase, seconds, cpu_seconds, instructions);
    }
    phase->timers = NULL; /* so that a scoped phase may also be ended early */
}

void phase_count(Phase *phase, const char *name, int64_t value) {
    for (int i = 0; i < phase->count_count; i++) {
        if (string_equal(phase->counts[i].name, name)) {
            phase->counts[i].value = value;
            return;
        }
    }
    assert(phase->count_count < PHASE_MAX_COUNTS);
    phase->counts[phase->count_count++] = (PhaseCount){name, value};
}
