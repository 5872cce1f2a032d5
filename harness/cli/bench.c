/* fusecheck bench: times the benchmark cases. */
#include "harness/measure/bench.h"
#include "base/clock.h"
#include "harness/check/check.h"
#include "harness/cli/commands.h"
#include "harness/cli/conclude.h"
#include "harness/cli/figures.h"
#include "harness/measure/bench_report.h"

enum {
    MAX_ROUNDS = 1000,
};

static const Option bench_options[] = {
    {"--peers", NULL, "also time eager PyTorch, Inductor, and XLA or ONNX Runtime", 0},
    {"--seconds", "S", "how long to repeat each call in each round (default 0.3)", 0},
    {"--rounds", "N", "how many turns each compiler gets; its best counts (default 3)", 0},
    {0},
};

/* A fast wrong answer is worth nothing, so each case is first checked at its full size. */
static void enter_cases(const Workspace *workspace, const Interrupt *interrupt, Race *race,
                        Results *results) {
    Runner *runner = runner_new(workspace->suite, workspace->driver, interrupt);
    FOR_EACH(chosen, &workspace->catalog.chosen) {
        Outcome *outcome = NULL;
        if (((*chosen)->fault || (*chosen)->bench.where.line) && !interrupt_is_pending(interrupt) &&
            measured_begin(results, runner, *chosen, &outcome)) {
            Case test = case_at_bench_size(*chosen, &race->arena);
            check_case(&(Checker){.runner = runner, .oracle = runner}, &test, outcome);
            race_add(race, &test, outcome);
        }
    }
    runner_free(runner);
}

static Status bench(const Workspace *workspace, const Interrupt *interrupt, Race *race,
                    Results *results, Error *error) {
    const Invocation *invocation = workspace->invocation;
    double started = clock_seconds();
    int rounds = 3;
    race->seconds = 0.3;
    const char *backend = workspace->target.backend;
    race->entrants[race->entrant_count++] =
        (Entrant){.name = backend ? backend : workspace->driver->name, .driver = workspace->driver};
    if (!option_amount(invocation, "--seconds", &race->seconds, error) ||
        (race->seconds == 0 && !error_set(error, "--seconds must be more than 0")) ||
        !option_integer(invocation, "--rounds", 1, MAX_ROUNDS, &rounds, error) ||
        (option_given(invocation, "--peers") &&
         !race_add_peers(race, workspace->suite, backend != NULL, error))) {
        return STATUS_MISUSE;
    }
    enter_cases(workspace, interrupt, race, results);
    if (results->outcomes.count == 0) {
        error_set(error, "none of the chosen cases has 'bench'");
        return STATUS_MISUSE;
    }
    Progress progress = progress_begin();
    for (int round = 0; round < rounds; round++) {
        progress_show(&progress, (size_t)round, (size_t)rounds, "rounds of timing");
        bool ok = race_round(race, workspace->suite, interrupt, error);
        progress_clear(&progress);
        if (!ok) {
            return STATUS_MISUSE;
        }
    }
    Text table = {0};
    race_tabulate(race, &table);
    fputs(text_string(&table), stdout);
    text_free(&table);
    race_attach(race);
    results->seconds = clock_seconds() - started;
    FOR_EACH(benchmark, &race->benchmarks) {
        measured_end(workspace, &benchmark->test, benchmark->outcome);
    }
    return results_conclude(invocation, results, error);
}

static Status bench_workspace(const Workspace *workspace, Error *error) {
    Interrupt interrupt;
    interrupt_open(&interrupt);
    Race race = {0};
    Results results = measured_results(workspace, workspace->catalog.chosen.count);
    Status status = bench(workspace, &interrupt, &race, &results, error);
    race_free(&race);
    results_free(&results);
    interrupt_close(&interrupt);
    return status;
}

static Status run_bench(const Invocation *invocation, Error *error) {
    return workspace_with_cases(invocation, bench_workspace, error);
}

const Subcommand bench_command = {
    .name = "bench",
    .operands = "[PATH...]",
    .most_operands = ANY_NUMBER,
    .summary = "time the benchmark cases",
    .options = {bench_options, driver_options, selection_options, report_options},
    .run = run_bench,
};
