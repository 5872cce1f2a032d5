#include "harness/measure/counts.h"

#include "base/memory.h"

/* A phase may gain this share of all phases' work unremarked, so that a few more steps in a tiny
 * phase are no alarm. */
#define WORK_FLOOR_SHARE 0.01

/* A command's peak is the system's figure, which moves by some pages from run to run. */
#define RESIDENT_FLOOR_BYTES (4.0 * 1024 * 1024)

static Count *find_count(const Counts *counts, const char *name) {
    FOR_EACH(count, &counts->list) {
        if (string_equal(count->name, name)) {
            return count;
        }
    }
    return NULL;
}

Count *counts_add(Counts *counts, const char *name, double value) {
    Count *count = find_count(counts, name);
    if (!count) {
        ARRAY_PUSH(&counts->list, (Count){.name = arena_string(&counts->arena, name)});
        count = &ARRAY_LAST(&counts->list);
    }
    count->value += value;
    return count;
}

Cost observation_cost(const Observation *observation, int call) {
    Cost cost = {0};
    Events events = observation_events(observation, call);
    FOR_EACH(event, &events) {
        if (event->kind == EVENT_PLAN) {
            FOR_EACH(step, &event->steps) {
                cost.bytes += (double)step->bytes;
                cost.flops += step->flops;
            }
        }
    }
    return cost;
}

static void add_work(Counts *counts, const Observation *observation) {
    double total = 0;
    FOR_EACH(event, &observation->events) {
        total += event->kind == EVENT_PHASE ? (double)event->work : 0;
    }
    FOR_EACH(event, &observation->events) {
        if (event->kind == EVENT_PHASE && event->work > 0) {
            const char *name = arena_format(&counts->arena, "work in %s", event->text);
            counts_add(counts, name, (double)event->work)->floor = WORK_FLOOR_SHARE * total;
        }
    }
}

static void add_capture(Counts *counts, const Observation *observation) {
    counts_add(counts, "graph breaks", (double)observation_graph_breaks(observation, CALL_ANY))
        ->rise = RISE_ANY;
    static const struct {
        const char *name;
        EventKind kind;
        Rise rise;
    } events[] = {
        {"skipped frames", EVENT_SKIPPED_FRAME, RISE_ANY},
        {"recompiles", EVENT_RECOMPILE, RISE_ANY},
        {"CUDA graph skips", EVENT_CUDAGRAPH_SKIP, RISE_ANY},
        {"graphs", EVENT_GRAPH, RISE_NONE},
    };
    for (size_t i = 0; i < COUNT(events); i++) {
        int64_t count = observation_count(observation, events[i].kind, CALL_ANY);
        counts_add(counts, events[i].name, (double)count)->rise = events[i].rise;
    }
    size_t operations = 0;
    FOR_EACH(event, &observation->events) {
        operations += event->kind == EVENT_GRAPH ? event->operations.count : 0;
    }
    counts_add(counts, "operations", (double)operations)->rise = RISE_NONE;
}

void counts_add_run(Counts *counts, const Observation *observation, bool is_a_model) {
    if (!observation->hello) {
        counts_add(counts, "peak bytes", (double)observation->peak_bytes)->floor =
            RESIDENT_FLOOR_BYTES;
        return;
    }
    add_capture(counts, observation);
    int64_t kernels = observation_kernels(observation, false, CALL_ANY) +
                      observation_kernels(observation, true, CALL_ANY);
    Cost cost = observation_cost(observation, CALL_ANY);
    Rise rise = is_a_model ? RISE_PAST_LIMIT : RISE_ANY;
    counts_add(counts, "kernels", (double)kernels)->rise = rise;
    counts_add(counts, "bytes moved", cost.bytes)->rise = rise;
    counts_add(counts, "flops", cost.flops)->rise = RISE_NONE;
    counts_add(counts, "peak bytes", (double)observation->peak_bytes);
    add_work(counts, observation);
}

double observation_phase_seconds(const Observation *observation, const char *phase) {
    double seconds = 0;
    FOR_EACH(event, &observation->events) {
        if (event->kind == EVENT_PHASE &&
            (phase ? string_equal(event->text, phase) : event_integer(event, "depth", 0) == 0)) {
            seconds += event->seconds;
        }
    }
    return seconds;
}

double counts_value(const Counts *counts, const char *name) {
    const Count *count = find_count(counts, name);
    return count ? count->value : 0;
}

bool count_regressed(const Count *count, double base_value, double max_slowdown) {
    double rise = count->value - base_value;
    return count->rise != RISE_NONE && rise > count->floor &&
           rise > (count->rise == RISE_ANY ? 0 : max_slowdown * base_value);
}

json_t *counts_to_json(const Counts *counts) {
    json_t *json = json_object();
    FOR_EACH(count, &counts->list) {
        json_object_set_new(json, count->name, json_integer((json_int_t)count->value));
    }
    return json;
}

void counts_free(Counts *counts) {
    ARRAY_FREE(&counts->list);
    arena_release(&counts->arena);
}
