/* fusecheck init and fusecheck new: the commands that write case files. Neither overwrites one. */
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "harness/case/field.h"
#include "harness/case/path.h"
#include "harness/cli/commands.h"
#include "harness/cli/draft.h"
#include "harness/cli/workspace.h"
#include "harness/judge/ending.h"
#include "harness/report/results.h"
#include "harness/run/runner.h"

static const char settings[] = "# The settings of this suite. Every key is optional.\n"
                               "version: 1\n"
                               "driver: %s\n"
                               "\n"
                               "# defaults: {timeout: 60}\n"
                               "# scrub: [{pattern: '\\d+ ms', replace: TIME}]\n"
                               "# flaky: [{signature: out of memory, reason: the GPU is shared}]\n"
                               "# drivers: {mine: {command: ./my-driver}}\n";

static const char example[] =
    "version: 1\n"
    "description: a pointwise chain is one kernel, and a second call does not recompile\n"
    "program: |\n"
    "  import torch\n"
    "\n"
    "  @torch.compile\n"
    "  def f(x, bias):\n"
    "      return torch.tanh(x + bias) * x\n"
    "inputs:\n"
    "  x: {shape: [4, 8], grad: true}\n"
    "  bias: {shape: [8], grad: true}\n"
    "calls:\n"
    "  - f(x, bias)\n"
    "  - f(x, bias)\n"
    "expect:\n"
    "  graphs: 1\n"
    "  fused: [[add, tanh, mul]]\n";

static bool create(const char *path, const char *text, Arena *arena, Error *error) {
    bool ok = path_must_be_new(path, error) &&
              folder_create(path_folder(arena, path), 0777, error) &&
              file_write_atomically(path, text, strlen(text), error);
    if (ok) {
        printf("created %s\n", path);
    }
    return ok;
}

/* Gives the new case its golden, as `fusecheck update` would. */
static Status update_case(const Invocation *parent, const char *suite, Target target,
                          const char *path, Error *error) {
    const char *argv[] = {parent->program,
                          "update",
                          "-C",
                          suite,
                          target.backend ? "--backend" : "--driver",
                          target.backend ? target.backend : target.driver,
                          "--",
                          path,
                          NULL};
    Invocation invocation = {.bin_folder = parent->bin_folder};
    Status status =
        invocation_parse(subcommands, COUNT(argv) - 1, (char **)argv, &invocation, error)
            ? invocation.command->run(&invocation, error)
            : STATUS_MISUSE;
    arena_release(&invocation.arena);
    return status;
}

static Status init(const Invocation *invocation, Error *error) {
    Arena arena = {0};
    const char *named = option_text(invocation, "--suite");
    const char *folder = invocation->operands.count ? invocation->operands.items[0]
                         : named                    ? named
                                                    : ".";
    Target target;
    bool is_valid = target_asked(invocation, &target, error);
    const char *driver = target.backend ? BACKEND_DRIVER : target.driver ? target.driver : "fusec";
    const char *choice =
        target.backend ? arena_format(&arena, "%s\nbackend: %s", driver, target.backend) : driver;
    target.driver = driver;
    const char *settings_path = path_join(&arena, folder, "fusecheck.yaml");
    const char *case_path = path_join(&arena, folder, "cases/example.yaml");
    Strings built_in = {(const char *[]){"fusec", "torch", "torchscript"}, 3};
    bool ok = is_valid &&
              (strings_contain(&built_in, driver) ||
               error_unknown(error, (Location){0}, "driver", driver, &built_in)) &&
              path_must_be_new(case_path, error) &&
              create(settings_path, arena_format(&arena, settings, choice), &arena, error) &&
              create(case_path, example, &arena, error);
    Status status = ok ? update_case(invocation, folder, target, case_path, error) : STATUS_MISUSE;
    if (status == STATUS_OK) {
        printf(
            "In %s, `fusecheck run` checks the suite, and `fusecheck new FILE.py` drafts a case.\n",
            string_equal(folder, ".") ? "this folder" : folder);
    }
    arena_release(&arena);
    return status;
}

const Subcommand init_command = {
    .name = "init",
    .operands = "[DIR]",
    .most_operands = 1,
    .summary = "start a suite, with one case and its golden",
    .options = {driver_options},
    .run = init,
};

static void print_findings(const Outcome *outcome) {
    Text text = {0};
    outcome_describe(outcome, &text);
    fputs(text_string(&text), stderr);
    text_free(&text);
}

/* Runs the script, and appends the case with the expectations that it met. */
static Status observe(const Workspace *workspace, const Case *test, Arena *arena, Text *text,
                      Error *error) {
    Interrupt interrupt;
    interrupt_open(&interrupt);
    Runner *runner = runner_new(workspace->suite, workspace->driver, &interrupt);
    Observation observation = {0};
    Outcome outcome = outcome_begin(test, false);
    runner_observe(runner, test, &(RunOptions){0}, &observation);
    Status status = STATUS_MISUSE;
    if (!judge_ending(test, &observation, &outcome)) {
        print_findings(&outcome);
        error_set(error, "no case is drafted, since the script did not run to its end");
    } else if (!observation_count(&observation, EVENT_GRAPH, CALL_ANY) &&
               !observation_count(&observation, EVENT_SKIPPED_FRAME, CALL_ANY)) {
        error_set(error, "%s compiled nothing; it must call a function under torch.compile",
                  test->program_where.file);
    } else {
        const Node *expect = draft_expectations(test, &observation, arena);
        document_write(node_with(arena, NULL, "expect", expect), text);
        status = STATUS_OK;
    }
    outcome_free(&outcome);
    observation_free(&observation);
    runner_free(runner);
    interrupt_close(&interrupt);
    return status;
}

static bool choose_name(const Invocation *invocation, Arena *arena, const char **name,
                        Error *error) {
    const char *script = path_last_part(invocation->operands.items[0]);
    const char *given = option_text(invocation, "--name");
    *name = given ? given
                  : arena_substring(arena, script,
                                    strlen(script) - (string_ends_with(script, ".py") ? 3 : 0));
    return (**name && !strchr("./", **name) && !strstr(*name, "/.")) ||
           error_set(error, "'%s' cannot name a case; --name gives another", *name);
}

static Status draft_case(const Workspace *workspace, Arena *arena, Error *error) {
    const Invocation *invocation = workspace->invocation;
    const Suite *suite = workspace->suite;
    const char *script = path_resolve(arena, invocation->operands.items[0]);
    const char *name = NULL;
    if (!script) {
        error_system(error, "cannot read %s", invocation->operands.items[0]);
    }
    if (!script || !choose_name(invocation, arena, &name, error)) {
        return STATUS_MISUSE;
    }
    const char *path = path_join(arena, suite->path, arena_format(arena, "cases/%s.yaml", name));
    if (!path_must_be_new(path, error) || !folder_create(path_folder(arena, path), 0777, error)) {
        return STATUS_MISUSE;
    }
    Node version = node_plain("1");
    Node source =
        node_string(path_relative(arena, path_resolve(arena, path_folder(arena, path)), script));
    const Node *document =
        node_with(arena, node_with(arena, NULL, "version", &version), "source", &source);
    Cases cases = {0};
    cases_read(suite, workspace->asked, document, path, name, arena, &cases);

    Text text = {0};
    text_append(&text,
                "# Drafted from one run. Keep what must hold, and delete what merely did.\n");
    document_write(document, &text);
    Status status = STATUS_MISUSE;
    if (cases.items->fault) {
        *error = *cases.items->fault;
    } else if (observe(workspace, cases.items, arena, &text, error) == STATUS_OK &&
               create(path, text.bytes, arena, error)) {
        fputs(text.bytes, stdout);
        status = update_case(invocation, suite->path, workspace->target, path, error);
    }
    text_free(&text);
    ARRAY_FREE(&cases);
    return status;
}

static Status new_case(const Invocation *invocation, Error *error) {
    Workspace workspace;
    Status status = workspace_open(invocation, &workspace, error)
                        ? draft_case(&workspace, &workspace.suite->arena, error)
                        : STATUS_MISUSE;
    workspace_close(&workspace, error);
    return status;
}

static const Option new_options[] = {
    {"--name", "NAME", "the case's path under cases/; by default the script's name", 0},
    {0},
};

const Subcommand new_command = {
    .name = "new",
    .operands = "FILE.py",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "draft a case from a script, with the expectations that it meets",
    .options = {new_options, driver_options},
    .run = new_case,
};
