#include "harness/cli/figures.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/words.h"
#include "harness/check/check.h"
#include "harness/judge/triage.h"
#include "harness/measure/machine.h"

enum {
    FIGURES_VERSION = 1,
    DEFAULT_SECONDS = 30,
    DEFAULT_TIMEOUT_SECONDS = 600,
};

const Option standalone_options[] = {
    {"--seconds", "S", "give up on timings that have not decided after this long (default 30)", 0},
    {"--timeout", "S", "the longest that one run may take (default 600)", 0},
    {"--json", "FILE", "write the figures and the machine's description", 0},
    {0},
};

const Option checkout_options[] = {
    {"--keep", "DIR", "keep the checkouts here, so that the next run builds only what changed", 0},
    {0},
};

static Status status_of_ruling(Ruling ruling) {
    static const Status statuses[] = {
        [RULING_HELD] = STATUS_OK,
        [RULING_INCONCLUSIVE] = STATUS_UNDECIDED,
        [RULING_TRIPPED] = STATUS_FAILED,
    };
    return statuses[ruling];
}

bool standalone_open(const Invocation *invocation, Standalone *standalone, Error *error) {
    *standalone = (Standalone){.seconds = DEFAULT_SECONDS, .timeout = DEFAULT_TIMEOUT_SECONDS};
    interrupt_open(&standalone->interrupt);
    standalone->scratch = scratch_open(error);
    if (!standalone->scratch) {
        return false;
    }
    standalone->lab = (Lab){scratch_path(standalone->scratch), &standalone->interrupt};
    return option_amount(invocation, "--seconds", &standalone->seconds, error) &&
           option_amount(invocation, "--timeout", &standalone->timeout, error);
}

void standalone_close(Standalone *standalone) {
    scratch_close(standalone->scratch);
    arena_release(&standalone->arena);
    fflush(stdout);
    interrupt_close(&standalone->interrupt);
}

bool standalone_specimen(const Invocation *invocation, Standalone *standalone, const char *line,
                         Specimen *specimen, Error *error) {
    Strings words;
    if (!words_split(line, &standalone->arena, &words, error)) {
        return false;
    }
    *specimen =
        (Specimen){.command = {.argv = words.items, .folder = option_text(invocation, "-C")},
                   .timeout = standalone->timeout};
    return words.count > 0 || error_set(error, "the command is empty");
}

static bool write_figures(const Invocation *invocation, const char *path, json_t *figures,
                          Error *error) {
    json_t *commands = json_array();
    FOR_EACH(operand, &invocation->operands) {
        json_array_append_new(commands, json_string(*operand));
    }
    json_t *document = json_pack("{s:i, s:o, s:o}", "version", FIGURES_VERSION, "machine",
                                 machine_describe(), "commands", commands);
    json_object_update(document, figures);
    char *dump = json_dumps(document, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    Text text = {0};
    text_format(&text, "%s\n", dump);
    bool ok = file_write_atomically(path, text.bytes, text.length, error);
    text_free(&text);
    free(dump);
    json_decref(document);
    return ok;
}

Status standalone_conclude(const Invocation *invocation, Ruling ruling, const char *conclusion,
                           json_t *figures, Error *error) {
    printf("%s: %s\n", ruling_name(ruling), conclusion);
    if (ruling == RULING_INCONCLUSIVE) {
        puts("The figures are too noisy to decide. A quieter machine, longer runs or more "
             "--seconds would help.");
    }
    const char *path = option_text(invocation, "--json");
    bool ok = !path || write_figures(invocation, path, figures, error);
    json_decref(figures);
    return ok ? status_of_ruling(ruling) : STATUS_MISUSE;
}

Results measured_results(const Workspace *workspace, size_t room) {
    Results results = {.driver = workspace->driver->name,
                       .backend = workspace->target.backend,
                       .machine = machine_describe()};
    ARRAY_RESERVE(&results.outcomes, room);
    return results;
}

bool measured_begin(Results *results, Runner *runner, const Case *test, Outcome **outcome) {
    ARRAY_PUSH(&results->outcomes, outcome_begin(test, true));
    *outcome = &ARRAY_LAST(&results->outcomes);
    if (!test->fault && test->xfail) {
        outcome_skip(*outcome, "it is known to fail: %s", test->xfail);
        return false;
    }
    return check_can_run(runner, test, *outcome);
}

void measured_end(const Workspace *workspace, const Case *test, Outcome *outcome) {
    if (!verdict_is_failure(outcome->verdict)) {
        return;
    }
    Text verb = {0};
    text_append(&verb, workspace->invocation->command->name);
    static const char *const options[] = {"--base", "--base-python", "--keep"};
    for (size_t i = 0; i < COUNT(options); i++) {
        if (option_given(workspace->invocation, options[i])) {
            text_format(&verb, " %s ", options[i]);
            word_quote(option_text(workspace->invocation, options[i]), &verb);
        }
    }
    outcome->rerun = workspace_command_for(workspace, text_string(&verb), outcome);
    text_free(&verb);
    triage_sign(workspace->suite, outcome);
    triage_classify(workspace->suite, test->unstable, NULL, outcome);
}

Status workspace_with_project(const Workspace *workspace, ProjectBody body, Error *error) {
    Interrupt interrupt;
    Project project;
    interrupt_open(&interrupt);
    project_open(&project, workspace->suite, workspace->asked, &interrupt);
    Status status = body(workspace, &project, error);
    error_detach(error);
    project_close(&project);
    fflush(stdout);
    interrupt_close(&interrupt);
    return status;
}

void print_indented(const char *lines) {
    Text printable = {0};
    Text indented = {0};
    text_append_printable(&printable, lines, strlen(lines));
    text_append_indented(&indented, "    ", text_string(&printable));
    fputs(text_string(&indented), stdout);
    fflush(stdout);
    text_free(&printable);
    text_free(&indented);
}
