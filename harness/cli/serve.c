/* fusecheck serve: checks the cases that another program names, as the pytest plugin does. */
#include <string.h>

#include "harness/cli/commands.h"
#include "harness/cli/update.h"
#include "harness/report/results.h"

static const Option serve_options[] = {
    {"--update", NULL, "write goldens, as `update` does", 0},
    {0},
};

static bool answer(const Worker *worker, const Case *test, Error *error) {
    Outcome outcome = worker_check(worker, test);
    json_t *json = outcome_to_json(&outcome);
    Tally tally = results_tally(&(Results){.outcomes = {&outcome, .count = 1}});
    json_object_set_new(json, "blocks", json_boolean(tally.blocking || tally.undecided));
    bool ok = interrupt_is_pending(worker->interrupt)
                  ? error_set(error, "interrupted")
                  : (json_dumpf(json, stdout, JSON_COMPACT) == 0 && puts("") >= 0 &&
                     fflush(stdout) == 0) ||
                        error_system(error, "cannot write the standard output");
    json_decref(json);
    outcome_free(&outcome);
    return ok;
}

static bool answer_all(const Worker *worker, Error *error) {
    Map cases = {0};
    FOR_EACH(test, &worker->execution->workspace->catalog.all) {
        map_put_string(&cases, test->name, test);
    }
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    while (ok && getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        const Case *test = map_get_string(&cases, line);
        ok = test ? answer(worker, test, error) : error_set(error, "there is no case '%s'", line);
    }
    free(line);
    map_free(&cases);
    return ok;
}

static Status serve_cases(const Workspace *workspace, Error *error) {
    GoldenStore goldens;
    bool updates = option_given(workspace->invocation, "--update");
    Execution execution = {.workspace = workspace,
                           .goldens = &goldens,
                           .seeks_culprit = true,
                           .amend = updates ? update_amend : NULL};
    bool ok = golden_store_open(workspace->suite, &goldens, error);
    if (ok) {
        Interrupt interrupt;
        interrupt_open(&interrupt);
        Worker worker = worker_open(&execution, &interrupt);
        ok = answer_all(&worker, error);
        checker_close(&worker.usual);
        checker_close(&worker.for_backends);
        interrupt_close(&interrupt);
    }
    golden_store_free(&goldens);
    return ok ? STATUS_OK : STATUS_MISUSE;
}

static Status serve(const Invocation *invocation, Error *error) {
    return workspace_with_cases(invocation, serve_cases, error);
}

const Subcommand serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "check each case that a line of input names, and answer with a line of JSON",
    .options = {serve_options, driver_options},
    .run = serve,
};
