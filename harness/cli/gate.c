/* fusecheck gate: holds this tree's benchmark and scaling cases against a built checkout. */
#include <string.h>

#include "base/clock.h"
#include "harness/cli/commands.h"
#include "harness/cli/conclude.h"
#include "harness/cli/figures.h"
#include "harness/measure/checkout.h"
#include "harness/measure/gate.h"
#include "harness/measure/scaling.h"

static const Option gate_options[] = {
    {"--base", "DIR", "the built checkout to compare with", 0},
    {"--accept", "'CASE: REASON'", "accept that this case is slower or does more work; repeatable",
     0},
    {"--seconds", "S", "give up on a case's timings after this long (default 20)", 0},
    {0},
};

typedef struct {
    Arena arena;
    const Workspace *workspace;
    Checkout base;
    Runner *runners[SIDE_COUNT];
    Map accepted; /* reasons, by the name of a case */
    double seconds;
    Results results;
} Gate;

static bool names_a_case(const Catalog *catalog, const char *name) {
    FOR_EACH(test, &catalog->all) {
        if (string_equal(test->name, name) || string_equal(test->base_name, name)) {
            return true;
        }
    }
    return false;
}

static bool read_acceptance(Gate *gate, const char *text, Error *error) {
    const char *colon = strstr(text, ": ");
    const char *reason = colon ? colon + 1 + strspn(colon + 1, " ") : "";
    if (!*reason) {
        return error_set(error, "--accept needs a case and a reason, as 'CASE: REASON', not '%s'",
                         text);
    }
    const char *name = arena_substring(&gate->arena, text, (size_t)(colon - text));
    map_put_string(&gate->accepted, name, arena_string(&gate->arena, reason));
    /* A misspelt name accepts nothing, so it is safe; and one in a commit cannot be corrected. */
    if (!names_a_case(&gate->workspace->catalog, name)) {
        fprintf(stderr, "warning: --accept names '%s', which is not among these cases\n", name);
    }
    return true;
}

static bool read_options(Gate *gate, Error *error) {
    const Workspace *workspace = gate->workspace;
    const Invocation *invocation = workspace->invocation;
    FOR_EACH(given, &invocation->given) {
        if (string_equal(given->option->name, "--accept") &&
            !read_acceptance(gate, given->value, error)) {
            return false;
        }
    }
    const char *folder = option_text(invocation, "--base");
    return (folder || error_set(error, "--base is required: the folder of a built checkout")) &&
           option_amount(invocation, "--seconds", &gate->seconds, error) &&
           checkout_open(folder, workspace->suite, workspace->target, &gate->base, error);
}

/* Prints the outcome as soon as it is known, since a gate takes minutes. */
static void announce(const Outcome *outcome, Ruling ruling, const Text *lines) {
    const char *word = ruling == RULING_INCONCLUSIVE       ? ruling_name(ruling)
                       : outcome->verdict == VERDICT_XFAIL ? "accepted"
                                                           : verdict_name(outcome->verdict);
    printf("%-12s %s\n", word, outcome->name);
    for (const char *line = text_string(lines); *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        printf("    %.*s\n", length, line);
        line += length;
    }
    if (outcome->reason && ruling != RULING_INCONCLUSIVE) {
        printf("    %s\n", outcome->reason);
    }
    fflush(stdout);
}

/* A scaling case is compared at the largest size of this tree's, on both sides. */
static Case at_measured_size(const Case *side, const Case *test, Arena *arena) {
    if (test->bench.where.line) {
        return case_at_bench_size(side, arena);
    }
    return case_with_param(side, side->scaling.param, ARRAY_LAST(&test->scaling.sizes), arena);
}

static void apply_acceptance(const Gate *gate, const Case *test, Outcome *outcome) {
    const char *reason = map_get_string(&gate->accepted, test->name);
    reason = reason ? reason : map_get_string(&gate->accepted, test->base_name);
    if (reason && outcome->verdict == VERDICT_FAIL) {
        outcome->verdict = VERDICT_XFAIL;
        outcome->reason = outcome_keep(outcome, reason);
    }
}

static Ruling compare_with_base(Gate *gate, const Case *test, Text *lines, Outcome *outcome) {
    const Case *counterpart = checkout_counterpart(&gate->base, test);
    if (!counterpart && !test->program) {
        outcome_skip(outcome, "not compared, because the base has no such case");
        return RULING_HELD;
    }
    if (!counterpart) {
        text_append(lines, "the base has no such case, so its compiler runs this tree's\n");
    }
    Case before = at_measured_size(counterpart ? counterpart : test, test, &gate->arena);
    Case after = at_measured_size(test, test, &gate->arena);
    Matchup matchup = {
        {gate->runners[SIDE_BASE], gate->runners[SIDE_NEW]}, {&before, &after}, gate->seconds};
    Ruling ruling = matchup_judge(&matchup, lines, outcome);
    apply_acceptance(gate, test, outcome);
    return ruling;
}

static Checker checker_of(const Gate *gate) {
    return (Checker){.runner = gate->runners[SIDE_NEW], .oracle = gate->runners[SIDE_NEW]};
}

static Ruling check_growth(const Gate *gate, const Case *test, bool by_time, Text *lines,
                           Outcome *outcome) {
    Checker checker = checker_of(gate);
    ScalingOptions options = {.by_time = by_time, .seconds = gate->seconds, .summary = lines};
    Ruling ruling = check_scaling(&checker, test, &options, outcome);
    text_append(lines, lines->length ? "\n" : "");
    return ruling;
}

static Ruling check_then_compare(Gate *gate, const Case *test, Text *lines, Outcome *outcome) {
    Ruling ruling = RULING_HELD;
    if (test->scaling.where.line) {
        ruling = check_growth(gate, test, false, lines, outcome);
    } else {
        Checker checker = checker_of(gate);
        Case sized = case_at_bench_size(test, &gate->arena);
        check_case(&checker, &sized, outcome);
    }
    return outcome->verdict == VERDICT_PASS ? compare_with_base(gate, test, lines, outcome)
                                            : ruling;
}

static void judge_case(Gate *gate, const Case *test, bool is_timed_form) {
    Outcome *outcome = NULL;
    Text lines = {0};
    Ruling ruling = RULING_HELD;
    double started = clock_seconds();
    if (measured_begin(&gate->results, gate->runners[SIDE_NEW], test, &outcome)) {
        ruling = is_timed_form ? check_growth(gate, test, true, &lines, outcome)
                               : check_then_compare(gate, test, &lines, outcome);
    }
    outcome->seconds = clock_seconds() - started;
    gate->results.seconds += outcome->seconds;
    measured_end(gate->workspace, test, outcome);
    if (is_timed_form) {
        outcome->name = arena_format(&outcome->arena, "%s (timed)", outcome->name);
    }
    outcome->is_undecided = ruling == RULING_INCONCLUSIVE;
    if (!interrupt_is_pending(runner_interrupt(gate->runners[SIDE_NEW]))) {
        announce(outcome, ruling, &lines);
    }
    text_free(&lines);
}

static void mention_dropped_cases(const Gate *gate) {
    const Catalog *own = &gate->workspace->catalog;
    FOR_EACH(test, &gate->base.catalog.all) {
        if (!test->fault && (test->bench.where.line || test->scaling.where.line) &&
            catalog_would_choose(own, test->name) && !names_a_case(own, test->name)) {
            printf("%-12s %s\n", "base only", test->name);
        }
    }
}

static Status judge_cases(Gate *gate, const Interrupt *interrupt, Error *error) {
    FOR_EACH(chosen, &gate->workspace->catalog.chosen) {
        const Case *test = *chosen;
        bool scales = !test->fault && test->scaling.where.line;
        if (test->fault || test->bench.where.line || scales) {
            judge_case(gate, test, false);
        }
        if (scales && test->scaling.metric != METRIC_TIME) {
            judge_case(gate, test, true);
        }
        if (interrupt_is_pending(interrupt)) {
            return STATUS_MISUSE;
        }
    }
    mention_dropped_cases(gate);
    if (gate->results.outcomes.count == 0) {
        error_set(error, "none of the chosen cases has 'bench' or 'scaling'");
        return STATUS_MISUSE;
    }
    return results_conclude(gate->workspace->invocation, &gate->results, error);
}

static Status hold_gate(const Workspace *workspace, Error *error) {
    Gate gate = {.workspace = workspace, .seconds = SCALING_SECONDS};
    Status status = STATUS_MISUSE;
    if (read_options(&gate, error)) {
        Interrupt interrupt;
        interrupt_open(&interrupt);
        gate.runners[SIDE_BASE] = runner_new(gate.base.suite, gate.base.driver, &interrupt);
        gate.runners[SIDE_NEW] = runner_new(workspace->suite, workspace->driver, &interrupt);
        gate.results = measured_results(workspace, 2 * workspace->catalog.chosen.count);
        status = judge_cases(&gate, &interrupt, error);
        results_free(&gate.results);
        runner_free(gate.runners[SIDE_BASE]);
        runner_free(gate.runners[SIDE_NEW]);
        interrupt_close(&interrupt);
    }
    checkout_close(&gate.base, error);
    map_free(&gate.accepted);
    arena_release(&gate.arena);
    return status;
}

static Status run_gate(const Invocation *invocation, Error *error) {
    return workspace_with_cases(invocation, hold_gate, error);
}

const Subcommand gate_command = {
    .name = "gate",
    .operands = "[PATH...]",
    .most_operands = ANY_NUMBER,
    .summary = "fail if this tree is slower, or does more work, than a built checkout",
    .options = {gate_options, driver_options, selection_options, report_options},
    .run = run_gate,
};
