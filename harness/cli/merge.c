/* fusecheck merge and fusecheck diff: the commands that read result files, and need no suite. */
#include "harness/report/merge.h"

#include "base/memory.h"
#include "harness/cli/commands.h"
#include "harness/cli/conclude.h"
#include "harness/cli/workspace.h"
#include "harness/judge/triage.h"
#include "harness/report/baseline.h"

/* Runs `body` on the results in the files that the operands name. */
static Status with_files(const Invocation *invocation,
                         Status (*body)(const Invocation *invocation, Results *parts, Error *error),
                         Error *error) {
    const Strings *paths = &invocation->operands;
    Results *parts = NEW_ARRAY(Results, paths->count);
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++) {
        ok = results_read_json(paths->items[i], &parts[i], error);
    }
    Status status = ok ? body(invocation, parts, error) : STATUS_MISUSE;
    for (size_t i = 0; i < paths->count; i++) {
        results_free(&parts[i]);
    }
    free(parts);
    return status;
}

static Status merge_parts(const Invocation *invocation, Results *parts, Error *error) {
    Results whole = {.flaky_blocks = option_given(invocation, "--fail-on-flaky")};
    Baseline baseline = {0};
    Status status = STATUS_MISUSE;
    if (baseline_load(option_text(invocation, "--baseline"), &baseline, &whole, error)) {
        Console console = console_for(invocation);
        results_merge(parts, &invocation->operands, &whole);
        FOR_EACH(outcome, &whole.outcomes) {
            if (outcome->triage == TRIAGE_NEW) {
                triage_by_baseline(map_get_string(&baseline.by_name, outcome->name), outcome);
            }
            console_outcome(&console, outcome);
        }
        status = results_conclude(invocation, &whole, error);
    }
    baseline_free(&baseline);
    results_free(&whole);
    return status;
}

static Status merge(const Invocation *invocation, Error *error) {
    return with_files(invocation, merge_parts, error);
}

const Subcommand merge_command = {
    .name = "merge",
    .operands = "FILE.json...",
    .fewest_operands = 1,
    .most_operands = ANY_NUMBER,
    .summary = "join the results of shards into one report",
    .options = {triage_options, report_options, verbose_options},
    .run = merge,
};

static Status diff_parts(const Invocation *invocation, Results *parts, Error *error) {
    (void)invocation;
    (void)error;
    Text text = {0};
    for (int side = 0; side < 2; side++) {
        text_append(&text, side ? "new: " : "old: ");
        results_describe_setup(&parts[side], &text);
        text_append_char(&text, '\n');
    }
    size_t changed = results_describe_changes(&parts[0], &parts[1], &text);
    printf("%s%zu case%s changed\n", text.bytes, changed, changed == 1 ? "" : "s");
    text_free(&text);
    return changed ? STATUS_FAILED : STATUS_OK;
}

static Status diff(const Invocation *invocation, Error *error) {
    return with_files(invocation, diff_parts, error);
}

const Subcommand diff_command = {
    .name = "diff",
    .operands = "OLD.json NEW.json",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "show what changed between two runs, as across an upgrade",
    .run = diff,
};
