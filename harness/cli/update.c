/* fusecheck update: writes the goldens that are missing or differ, if all else holds. */
#include "harness/cli/update.h"

#include <ctype.h>
#include <string.h>

#include "harness/case/path.h"
#include "harness/cli/commands.h"
#include "harness/cli/conclude.h"
#include "harness/cli/execute.h"
#include "harness/judge/golden.h"

static const Option update_options[] = {
    {"--review", NULL, "show each change, and ask before making it", 0},
    {"--prune", NULL, "delete the goldens that no case owns", 0},
    {"--for-version", NULL, "write changes as overrides for this version of the driver alone", 0},
    {0},
};

typedef struct {
    const Workspace *workspace;
    GoldenStore goldens;
    Console console;
    bool asks;
    bool has_quit;
    size_t written;
    size_t unchanged;
    size_t declined;
    size_t pruned;
} Update;

static void accept(const GoldenStore *goldens, Outcome *outcome) {
    Error error;
    outcome->findings.count = 0;
    outcome->signature = NULL;
    outcome->diff = NULL;
    if (golden_write(goldens, outcome->golden_path, outcome->log, &error)) {
        outcome->golden = GOLDEN_WRITTEN;
    } else {
        outcome_misuse(outcome, &error);
    }
}

/* A case that only awaits its golden has passed. Under review, it is written later. */
void update_amend(const Execution *execution, const Checker *checker, const Case *test,
                  Outcome *outcome) {
    /* Only the format changes, so there is nothing to review, and no version to tell apart. */
    if (outcome->golden == GOLDEN_OUTDATED && outcome->verdict == VERDICT_PASS) {
        accept(execution->goldens, outcome);
    }
    if (!outcome_awaits_update(test, outcome)) {
        return;
    }
    const Invocation *invocation = execution->workspace->invocation;
    const Hello *hello = runner_first_hello(checker->runner);
    if (option_given(invocation, "--for-version") && outcome->golden == GOLDEN_DIFFERS &&
        test->program) {
        outcome->golden_path =
            golden_override_path(execution->goldens, test, hello->version, &outcome->arena);
    }
    outcome->verdict = VERDICT_PASS;
    outcome->findings.count = 0;
    if (!option_given(invocation, "--review")) {
        accept(execution->goldens, outcome);
    }
}

/* The end of the input is a no to everything that is left. */
static bool confirm(Update *update, const char *verb, const char *path) {
    while (update->asks && !update->has_quit) {
        printf("%s %s? [y]es, [n]o, [a]ll, [q]uit: ", verb, path);
        fflush(stdout);
        char line[256] = "q";
        if (!fgets(line, sizeof line, stdin)) {
            putchar('\n');
        }
        int answer = tolower((unsigned char)line[strspn(line, " ")]);
        if (answer == 'y' || answer == 'n') {
            return answer == 'y';
        }
        update->asks = answer != 'a';
        update->has_quit = answer == 'q';
    }
    return !update->has_quit;
}

static void review(Update *update, Outcome *outcome) {
    if (update->asks && !update->has_quit) {
        Text diff = {0};
        Error error;
        if (!outcome->diff &&
            !diff_texts("", "/dev/null", outcome->log, outcome->golden_path, &diff, &error)) {
            text_append(&diff, outcome->log);
        }
        printf("\n%s\n", outcome->name);
        Console full = update->console;
        full.is_verbose = true;
        console_diff(&full, "", outcome->diff ? outcome->diff : text_string(&diff));
        text_free(&diff);
    }
    if (confirm(update, "write", outcome->golden_path)) {
        accept(&update->goldens, outcome);
    } else {
        update->declined++;
    }
}

static void settle(Update *update, const Case *test, Outcome *outcome) {
    bool is_pending = outcome->golden == GOLDEN_MISSING || outcome->golden == GOLDEN_DIFFERS;
    if (outcome->verdict == VERDICT_PASS && is_pending) {
        review(update, outcome);
    }
    if (outcome->golden == GOLDEN_WRITTEN) {
        printf("updated %s\n", outcome->golden_path);
        update->written++;
    } else if (outcome->verdict == VERDICT_PASS) {
        update->unchanged += !is_pending;
    } else if (outcome->verdict == VERDICT_SKIP && test->has_golden) {
        const char *path = golden_path(&update->goldens, test, NULL, &outcome->arena);
        printf("left %s %s: its case was skipped\n", path_exists(path) ? "stale" : "missing", path);
    }
}

static bool handle_orphans(Update *update, Error *error) {
    const Workspace *workspace = update->workspace;
    bool prunes = option_given(workspace->invocation, "--prune");
    Orphans orphans = {0};
    bool ok = golden_find_orphans(&update->goldens, &workspace->catalog, true, &orphans, error);
    FOR_EACH(orphan, &orphans) {
        Outcome scratch = {0};
        const char *shown = outcome_keep(&scratch, orphan->path);
        if (!prunes) {
            printf("orphaned %s: --prune deletes it\n", shown);
        } else if (!confirm(update, "delete", shown)) {
            update->declined++;
        } else if (golden_delete(&update->goldens, orphan->path, error)) {
            printf("deleted %s\n", shown);
            update->pruned++;
        } else {
            ok = false;
        }
        outcome_free(&scratch);
    }
    ARRAY_FREE(&orphans);
    return ok;
}

static Status conclude(Update *update, Results *results, Error *error) {
    const Catalog *catalog = &update->workspace->catalog;
    for (size_t i = 0; i < catalog->chosen.count; i++) {
        settle(update, catalog->chosen.items[i], &results->outcomes.items[i]);
    }
    bool ok = handle_orphans(update, error);
    results_show_causes(&update->console, results);
    Tally tally = results_tally(results);
    printf("%zu updated, %zu unchanged, %zu refused, %zu skipped", update->written,
           update->unchanged,
           results->outcomes.count - tally.by_verdict[VERDICT_PASS] - tally.skipped, tally.skipped);
    if (update->declined) {
        printf(", %zu declined", update->declined);
    }
    if (update->pruned) {
        printf(", %zu deleted", update->pruned);
    }
    putchar('\n');
    if (ok && !tally.passed && !tally.failed && !update->pruned && results->shard_count <= 1) {
        ok = error_set(error, "nothing ran");
    }
    return !ok || tally.has_misuse ? STATUS_MISUSE
           : tally.blocking        ? STATUS_FAILED
           : tally.undecided       ? STATUS_UNDECIDED
                                   : STATUS_OK;
}

static Status update_cases(const Workspace *workspace, Error *error) {
    Update update = {.workspace = workspace,
                     .console = console_for(workspace->invocation),
                     .asks = option_given(workspace->invocation, "--review")};
    Execution execution = {.workspace = workspace,
                           .goldens = &update.goldens,
                           .skips_scaling = true,
                           .amend = update_amend};
    Results results = {0};
    bool has_run = golden_store_open(workspace->suite, &update.goldens, error) &&
                   execute(&execution, &results, error);
    Status status = has_run ? conclude(&update, &results, error) : STATUS_MISUSE;
    results_free(&results);
    golden_store_free(&update.goldens);
    return status;
}

static Status update(const Invocation *invocation, Error *error) {
    return workspace_with_cases(invocation, update_cases, error);
}

const Subcommand update_command = {
    .name = "update",
    .operands = "[PATH...]",
    .most_operands = ANY_NUMBER,
    .summary = "write the goldens that are missing or differ",
    .options = {update_options, driver_options, selection_options, job_options, verbose_options},
    .run = update,
};
