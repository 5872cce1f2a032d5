#include "harness/measure/bench.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "harness/measure/machine.h"
#include "harness/measure/trial.h"

/* With glibc's defaults a large result is mapped and faulted in afresh by every call, which can
 * cost a peer more than its kernel does. Beating that would prove nothing. */
static const char *const peer_settings[] = {
    "MALLOC_MMAP_THRESHOLD_=4294967296",
    "MALLOC_TRIM_THRESHOLD_=4294967296",
    "MALLOC_TOP_PAD_=268435456",
    /* The rest help PyTorch, but not the other peers. */
    "GLIBC_TUNABLES=glibc.malloc.hugetlb=1",
    "OMP_PROC_BIND=true",
    "OMP_WAIT_POLICY=active",
};

enum {
    ALLOCATOR_SETTINGS = 3,
    MIN_COMMAND_RUNS = 3,
};

static bool add_peer(Race *race, const Suite *suite, Entrant peer, const char *driver_name,
                     size_t setting_count, Error *error) {
    const DriverSpec *driver = suite_driver(suite, driver_name, error);
    if (!driver) {
        return false;
    }
    DriverSpec *tuned = arena_copy(&race->arena, driver, sizeof *driver);
    LIST_RESERVE(&tuned->environment, &race->arena, setting_count + driver->environment.count + 1);
    for (size_t i = 0; i < setting_count; i++) {
        *LIST_ADD(&tuned->environment) = peer_settings[i];
    }
    FOR_EACH(variable, &driver->environment) {
        *LIST_ADD(&tuned->environment) = *variable;
    }
    peer.driver = tuned;
    race->entrants[race->entrant_count++] = peer;
    return true;
}

bool race_add_peers(Race *race, const Suite *suite, bool is_backend, Error *error) {
    size_t all = COUNT(peer_settings);
    Entrant third = {.name = "xla"};
    if (is_backend) {
        third = (Entrant){"onnx", .backend = "fusecheck_drivers.inductor.onnx_peer:compile_graph"};
    }
    return add_peer(race, suite, (Entrant){.name = "eager", .is_eager = true}, "torch", all,
                    error) &&
           add_peer(race, suite, (Entrant){.name = "inductor"}, "torch", all, error) &&
           add_peer(race, suite, third, is_backend ? "torch" : "xla", ALLOCATOR_SETTINGS, error);
}

void race_add(Race *race, const Case *test, Outcome *outcome) {
    Benchmark benchmark = {.test = *test, .outcome = outcome};
    size_t count = test->program ? test->calls.count : 1;
    LIST_RESERVE(&benchmark.rows, &race->arena, count);
    for (size_t i = 0; i < count; i++) {
        LIST_ADD(&benchmark.rows)->label = trial_label(test, i, &race->arena);
    }
    ARRAY_PUSH(&race->benchmarks, benchmark);
}

static void keep_least(double *best, double seconds) {
    *best = *best > 0 ? fmin(*best, seconds) : seconds;
}

static bool time_program(const Race *race, size_t entrant, Runner *runner, Benchmark *benchmark,
                         Error *error) {
    RunOptions options = {.mode = race->entrants[entrant].is_eager ? RUN_EAGER : RUN_COMPILED,
                          .bench_seconds = race->seconds};
    Observation observation = {0};
    Case test = benchmark->test;
    test.target.backend = entrant == 0 ? test.target.backend : race->entrants[entrant].backend;
    runner_observe(runner, &test, &options, &observation);
    bool ok = trial_has_calls(&benchmark->test, error) && trial_succeeded(&observation, error);
    for (size_t call = 0; ok && call < benchmark->rows.count; call++) {
        BenchRow *row = &benchmark->rows.items[call];
        const Event *timing = trial_timing(&observation, call, error);
        ok = timing != NULL;
        if (ok) {
            keep_least(&row->seconds[entrant], timing->seconds);
        }
        if (ok && entrant == 0) {
            keep_least(&row->first_seconds, timing->first_seconds);
            row->cost = observation_cost(&observation, (int)call);
        }
    }
    observation_free(&observation);
    return ok;
}

static bool time_command(Race *race, Runner *runner, Benchmark *benchmark, Error *error) {
    Specimen specimen = specimen_of_case(runner, &benchmark->test, &race->arena);
    const Specimen *one = &specimen;
    Samples seconds = {0};
    Lab lab;
    double deadline = clock_seconds() + race->seconds;
    bool ok = lab_of_runner(runner, &lab, error);
    while (ok && (seconds.count < MIN_COMMAND_RUNS || clock_seconds() < deadline)) {
        ok = lab_time(&lab, &one, 1, TIMEBASE_WALL, &seconds, error);
    }
    if (ok) {
        keep_least(&benchmark->rows.items->seconds[0], samples_quantile(&seconds, 0));
    }
    ARRAY_FREE(&seconds);
    return ok;
}

static void note_failure(Race *race, size_t entrant, Benchmark *benchmark, Error *error) {
    if (entrant == 0) {
        error->where = benchmark->test.bench.where;
        outcome_misuse(benchmark->outcome, error);
        return;
    }
    const char *note =
        arena_format(&race->arena, "%s cannot run %s: %.*s\n", race->entrants[entrant].name,
                     benchmark->test.name, (int)strcspn(error->message, "\n"), error->message);
    if (!strstr(text_string(&race->notes), note)) {
        text_append(&race->notes, note);
    }
}

static bool take_turn(Race *race, size_t entrant, Runner *runner, Error *error) {
    FOR_EACH(benchmark, &race->benchmarks) {
        const Case *test = &benchmark->test;
        if (benchmark->outcome->verdict != VERDICT_PASS || (entrant > 0 && !test->program)) {
            continue;
        }
        if (test->program && !trial_can_observe(runner, test, "timing", error)) {
            return false;
        }
        Error failure = {0};
        bool ok = test->program ? time_program(race, entrant, runner, benchmark, &failure)
                                : time_command(race, runner, benchmark, &failure);
        if (interrupt_is_pending(runner_interrupt(runner))) {
            return error_set(error, "interrupted");
        }
        if (!ok) {
            note_failure(race, entrant, benchmark, &failure);
        }
    }
    return true;
}

bool race_round(Race *race, const Suite *suite, const Interrupt *interrupt, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < race->entrant_count; i++) {
        Runner *runner = runner_new(suite, race->entrants[i].driver, interrupt);
        ok = take_turn(race, i, runner, error);
        runner_free(runner);
    }
    FOR_EACH(benchmark, &race->benchmarks) {
        FOR_EACH(row, &benchmark->rows) {
            if (ok && row->cost.bytes > 0) {
                row->copy_rate =
                    fmax(row->copy_rate, machine_copy_bandwidth((size_t)row->cost.bytes));
            }
            if (ok && row->cost.flops > 0) {
                race->peak_flops = fmax(race->peak_flops, machine_peak_flops());
            }
        }
    }
    return ok;
}

void race_free(Race *race) {
    ARRAY_FREE(&race->benchmarks);
    text_free(&race->notes);
    arena_release(&race->arena);
}
