/* fusecheck gate: holds the working tree's benchmark and scaling cases against a base. */
#include "harness/measure/gate.h"

#include "base/clock.h"
#include "harness/cli/commands.h"
#include "harness/cli/conclude.h"
#include "harness/cli/figures.h"
#include "harness/cli/gate_sides.h"
#include "harness/measure/scaling.h"

static const Option gate_options[] = {
    {"--base", "REV", "a git revision, A... for the merge base with A, or a built checkout", 0},
    {"--base-python", "PATH", "the base's Python; without --base, both sides are this tree", 0},
    {"--accept", "'CASE: REASON'", "accept that this case is slower or does more work; repeatable",
     0},
    {"--seconds", "S", "give up on a case's timings after this long (default 20)", 0},
    {0},
};

typedef struct {
    Arena arena;
    const Workspace *workspace;
    const Interrupt *interrupt;
    GateSides sides;
    double seconds;
    Results results;
    Progress progress;
} Gate;

/* One case, with the new side's copy of it. */
typedef struct {
    const Case *test;
    const Case *copy;
    Runner *runner;
    Outcome *outcome;
    Text lines;
} Entry;

/* Prints the outcome as soon as it is known, since a gate takes minutes. */
static void announce(Gate *gate, const Entry *entry) {
    const Outcome *outcome = entry->outcome;
    const char *word = outcome->is_undecided               ? ruling_name(RULING_INCONCLUSIVE)
                       : outcome->verdict == VERDICT_XFAIL ? "accepted"
                                                           : verdict_name(outcome->verdict);
    progress_clear(&gate->progress);
    printf("%-12s %s\n", word, outcome->name);
    print_indented(text_string(&entry->lines));
    print_indented(outcome->reason && !outcome->is_undecided ? outcome->reason : "");
}

/* Without its own copy the base may be too old for the case. With one, it should have run, and a
 * skip would hide every slowdown for as long as the set-up stays broken. */
static void report_base_failure(const Entry *entry, bool base_has_case, const Error *failure) {
    if (!base_has_case) {
        outcome_skip(entry->outcome, "not compared, because the base cannot run it: %s",
                     failure->message);
        return;
    }
    Error error;
    error_at(&error, entry->test->where,
             "the base cannot run its own copy of the case\n%.700s\n"
             "if it lacks files that git ignores, see `build` and `share` in fusecheck.yaml",
             failure->message);
    outcome_misuse(entry->outcome, &error);
}

static void apply_acceptance(const Gate *gate, const Entry *entry) {
    const char *reason = gate_sides_excuse(&gate->sides, entry->test);
    Outcome *outcome = entry->outcome;
    if (reason && (verdict_is_failure(outcome->verdict) || outcome->is_undecided)) {
        outcome->verdict = VERDICT_XFAIL;
        outcome->is_misuse = outcome->is_undecided = false;
        outcome->reason = outcome_keep(outcome, reason);
    }
}

/* Returns why both sides would run the same thing, or NULL. */
static const char *why_incomparable(Gate *gate, const Entry *entry, const Case *counterpart) {
    const Case *test = entry->test;
    Checkout *base = &gate->sides.checkouts[SIDE_BASE];
    const Suite *own = gate->sides.checkouts[SIDE_NEW].suite;
    if (gate->sides.share_a_tree && test->program && !runner_driver(entry->runner)->runs_python) {
        return "only the Pythons differ, and its driver runs on none";
    }
    if (!counterpart && !test->program) {
        return "the base has no such case";
    }
    bool has_own_compiler = !string_equal(base->suite->bin_folder, own->bin_folder) ||
                            !string_equal(base->suite->python, own->python);
    return !counterpart && !has_own_compiler && checkout_lacks_source(base, test)
               ? "the base has neither the case nor its source"
               : NULL;
}

static void compare_with_base(Gate *gate, Entry *entry) {
    const Case *test = entry->test;
    bool checks = test->bench.where.line > 0; /* a scaling case has been checked already */
    Checkout *base = &gate->sides.checkouts[SIDE_BASE];
    const Case *counterpart = checkout_counterpart(base, test);
    Case before = case_at_measured_size(checkout_case(base, test), test, &gate->arena);
    Case after = case_at_measured_size(entry->copy, test, &gate->arena);
    Error error;
    Matchup matchup = {{checkout_runner(base, &before, &error), entry->runner},
                       {&before, &after},
                       test,
                       gate->seconds,
                       .checks = checks};
    const char *obstacle = matchup.runners[SIDE_BASE] ? why_incomparable(gate, entry, counterpart)
                                                      : "the base has no such driver";
    if (obstacle) {
        if (checks) {
            check_case(&(Checker){entry->runner, .oracle = entry->runner}, &after, entry->outcome);
        }
        if (entry->outcome->verdict == VERDICT_PASS) {
            outcome_skip(entry->outcome, "not compared, because %s", obstacle);
        }
        return;
    }
    text_append(&entry->lines,
                counterpart ? "" : "the base has no such case, so it runs this tree's\n");
    Judgement judgement = matchup_judge(&matchup, entry->outcome);
    text_append(&entry->lines, text_string(&judgement.lines));
    text_free(&judgement.lines);
    if (judgement.base_failure.message[0]) {
        report_base_failure(entry, counterpart != NULL, &judgement.base_failure);
    }
    if (judgement.has_compared || judgement.base_failure.message[0]) {
        apply_acceptance(gate, entry);
    }
}

static void check_growth(const Gate *gate, Entry *entry, bool by_time) {
    Checker checker = {entry->runner, .oracle = entry->runner};
    ScalingOptions options = {by_time, gate->seconds, &entry->lines};
    check_scaling(&checker, entry->copy, &options, entry->outcome);
    text_append(&entry->lines, entry->lines.length ? "\n" : "");
}

/* Returns whether its growth is still to be timed. */
static bool check_then_compare(Gate *gate, Entry *entry) {
    const Scaling *scaling = &entry->test->scaling;
    if (scaling->where.line) {
        check_growth(gate, entry, false);
    }
    if (entry->outcome->verdict != VERDICT_PASS) {
        return false;
    }
    compare_with_base(gate, entry);
    if (!scaling->where.line || scaling->metric == METRIC_TIME) {
        return false;
    }
    bool is_too_small = scaling_is_too_small_to_time(entry->runner, entry->copy);
    text_append(&entry->lines, is_too_small ? "too small to time, so the counts decide\n" : "");
    return !is_too_small;
}

/* Returns whether the case needs a second entry, in its timed form. */
static bool judge_case(Gate *gate, const Case *test, bool is_timed_form) {
    Checkout *changed = &gate->sides.checkouts[SIDE_NEW];
    Entry entry = {test, .copy = test->fault ? test : checkout_case(changed, test)};
    entry.runner = checkout_runner(changed, entry.copy, &(Error){0});
    double started = clock_seconds();
    bool can_run = measured_begin(&gate->results, entry.runner, test, &entry.outcome);
    bool needs_timing = can_run && !is_timed_form && check_then_compare(gate, &entry);
    Outcome *outcome = entry.outcome;
    if (can_run && is_timed_form) {
        check_growth(gate, &entry, true);
    }
    outcome->seconds = clock_seconds() - started;
    gate->results.seconds += outcome->seconds;
    checkout_rename_files(changed, outcome);
    measured_end(gate->workspace, test, outcome);
    if (is_timed_form) {
        outcome->name = arena_format(&outcome->arena, "%s (timed)", outcome->name);
    }
    if (!interrupt_is_pending(gate->interrupt)) {
        announce(gate, &entry);
    }
    text_free(&entry.lines);
    return needs_timing;
}

static bool is_gated_here(const Catalog *catalog, const char *name) {
    FOR_EACH(test, &catalog->all) {
        if (case_is_gated(test) && string_equal(test->name, name)) {
            return true;
        }
    }
    return false;
}

static void mention_dropped_cases(const Gate *gate) {
    const Catalog *own = &gate->workspace->catalog;
    FOR_EACH(test, &gate->sides.checkouts[SIDE_BASE].catalog.all) {
        if (!test->fault && case_is_gated(test) && catalog_would_choose(own, test->name) &&
            !is_gated_here(own, test->name)) {
            printf("%-12s %s\n", "base only", test->name);
        }
    }
}

static size_t count_gated(const Catalog *catalog) {
    size_t count = 0;
    FOR_EACH(chosen, &catalog->chosen) {
        count += case_is_gated(*chosen);
    }
    return count;
}

static Status judge_cases(Gate *gate, Error *error) {
    const Catalog *catalog = &gate->workspace->catalog;
    size_t total = count_gated(catalog);
    size_t done = 0;
    gate->progress = progress_begin();
    FOR_EACH(chosen, &catalog->chosen) {
        if (!case_is_gated(*chosen)) {
            continue;
        }
        progress_show(&gate->progress, done++, total, (*chosen)->name);
        if (judge_case(gate, *chosen, false) && !interrupt_is_pending(gate->interrupt)) {
            judge_case(gate, *chosen, true);
        }
        if (interrupt_is_pending(gate->interrupt)) {
            return STATUS_MISUSE;
        }
    }
    mention_dropped_cases(gate);
    return results_conclude(gate->workspace->invocation, &gate->results, error);
}

static Status hold_gate(const Workspace *workspace, Project *project, Error *error) {
    Gate gate = {
        .workspace = workspace, .interrupt = project->interrupt, .seconds = SCALING_SECONDS};
    Status status = STATUS_MISUSE;
    if (option_amount(workspace->invocation, "--seconds", &gate.seconds, error) &&
        (count_gated(&workspace->catalog) ||
         error_set(error, "none of the chosen cases has 'bench' or 'scaling'")) &&
        gate_sides_open(workspace, project, &gate.sides, error)) {
        gate.results = measured_results(workspace, 2 * workspace->catalog.chosen.count);
        status = judge_cases(&gate, error);
        results_free(&gate.results);
    }
    gate_sides_close(&gate.sides, error);
    arena_release(&gate.arena);
    return status;
}

static Status gate_workspace(const Workspace *workspace, Error *error) {
    return workspace_with_project(workspace, hold_gate, error);
}

static Status run_gate(const Invocation *invocation, Error *error) {
    return workspace_with_cases(invocation, gate_workspace, error);
}

const Subcommand gate_command = {
    .name = "gate",
    .operands = "[PATH...]",
    .most_operands = ANY_NUMBER,
    .summary = "fail if the working tree is slower, or does more work, than a base",
    .options = {gate_options, checkout_options, driver_options, selection_options, report_options},
    .run = run_gate,
};
