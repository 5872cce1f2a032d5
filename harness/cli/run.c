/* fusecheck run, and fusecheck list. */
#include <string.h>

#include "harness/cli/commands.h"
#include "harness/cli/conclude.h"
#include "harness/cli/execute.h"
#include "harness/cli/last_failures.h"
#include "harness/judge/triage.h"
#include "harness/report/baseline.h"

enum {
    MAX_RETRIES = 100,
};

static const Option run_options[] = {
    {"--retries", "N", "try a failing case N more times; one that then passes is flaky", 0},
    {0},
};

/* Tells how to accept a change, where nothing but the golden stands against it. */
static void advise_update(const Execution *execution, const Checker *checker, const Case *test,
                          Outcome *outcome) {
    (void)checker;
    if (outcome_awaits_update(test, outcome)) {
        Finding *finding = outcome->findings.items;
        finding->detail =
            arena_format(&outcome->arena, "%sto accept what was found: %s\n", finding->detail,
                         workspace_command_for(execution->workspace, "update", outcome));
    }
}

static bool add_orphans(const Execution *execution, GoldenStore *goldens, Results *results,
                        Error *error) {
    const Workspace *workspace = execution->workspace;
    Console console = console_for(workspace->invocation);
    Orphans orphans = {0};
    bool ok = golden_find_orphans(goldens, &workspace->catalog, false, &orphans, error);
    FOR_EACH(orphan, &orphans) {
        const char *name = orphan->path + strlen(goldens->folder) - strlen("golden");
        Outcome outcome =
            outcome_begin(&(Case){.name = name, .where = {orphan->path, 1, 0}}, false);
        outcome.golden = GOLDEN_ORPHANED;
        outcome_add(&outcome, VERDICT_FAIL, outcome.where, "an orphaned golden",
                    "no case '%s' has this golden; to delete it: %s", orphan->name,
                    workspace_command_for(workspace, "update --prune", &outcome));
        outcome.rerun = workspace_command_for(workspace, "run", &outcome);
        triage_sign(workspace->suite, &outcome);
        triage_classify(workspace->suite, NULL, map_get_string(execution->baseline, outcome.name),
                        &outcome);
        console_outcome(&console, &outcome);
        ARRAY_PUSH(&results->outcomes, outcome);
    }
    ARRAY_FREE(&orphans);
    return ok;
}

static Status run_cases(const Workspace *workspace, Error *error) {
    const Invocation *invocation = workspace->invocation;
    GoldenStore goldens;
    Baseline baseline = {0};
    Results results = {.flaky_blocks = option_given(invocation, "--fail-on-flaky")};
    Execution execution = {.workspace = workspace,
                           .goldens = &goldens,
                           .baseline = &baseline.by_name,
                           .seeks_culprit = true,
                           .amend = advise_update};
    Status status = STATUS_MISUSE;
    if (golden_store_open(workspace->suite, &goldens, error) &&
        option_integer(invocation, "--retries", 0, MAX_RETRIES, &execution.retries, error) &&
        baseline_load(option_text(invocation, "--baseline"), &baseline, &results, error) &&
        execute(&execution, &results, error)) {
        last_failures_update(workspace->suite, &workspace->catalog, &results);
        if (add_orphans(&execution, &goldens, &results, error)) {
            status = results_conclude(invocation, &results, error);
        }
    }
    results_free(&results);
    baseline_free(&baseline);
    golden_store_free(&goldens);
    return status;
}

static Status run(const Invocation *invocation, Error *error) {
    return workspace_with_cases(invocation, run_cases, error);
}

const Subcommand run_command = {
    .name = "run",
    .operands = "[PATH...]",
    .most_operands = ANY_NUMBER,
    .summary = "check cases against their expectations, the eager run and their goldens",
    .options = {driver_options, oracle_options, selection_options, job_options, run_options,
                triage_options, report_options, verbose_options},
    .run = run,
};

static Status list_cases(const Workspace *workspace, Error *error) {
    Status status = STATUS_OK;
    FOR_EACH(each, &workspace->catalog.chosen) {
        const Case *test = *each;
        if (option_given(workspace->invocation, "--measured") && !case_is_gated(test)) {
            continue;
        }
        Outcome outcome = outcome_begin(test, false);
        fputs(outcome.name, stdout);
        if (outcome.description && option_given(workspace->invocation, "--verbose")) {
            printf(": %.*s", (int)strcspn(outcome.description, "\n"), outcome.description);
        }
        putchar('\n');
        if (test->fault) {
            Text message = {0};
            outcome_misuse(&outcome, test->fault);
            outcome_describe(&outcome, &message);
            fputs(message.bytes, stderr);
            text_free(&message);
            status = STATUS_MISUSE;
        }
        outcome_free(&outcome);
    }
    if (!workspace->catalog.unsharded_count) {
        error_set(error, "no case was chosen");
        return STATUS_MISUSE;
    }
    return status;
}

static Status list(const Invocation *invocation, Error *error) {
    return workspace_with_cases(invocation, list_cases, error);
}

static const Option list_options[] = {
    {"--verbose", NULL, "add each case's description", 'v'},
    {"--measured", NULL, "only the cases that `gate` takes: benchmarks and scaling cases", 0},
    {0},
};

const Subcommand list_command = {
    .name = "list",
    .operands = "[PATH...]",
    .most_operands = ANY_NUMBER,
    .summary = "list cases, and report those that are malformed",
    .options = {driver_options, selection_options, list_options},
    .run = list,
};
