#include "harness/git/git.h"

#include <string.h>

#include "base/memory.h"
#include "base/process.h"
#include "harness/case/encoding.h"
#include "harness/case/field.h"

static const char *unset[] = {"GIT_DIR",        "GIT_WORK_TREE",        "GIT_INDEX_FILE",
                              "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"};
const Strings git_variables_unset = {unset, COUNT(unset)};

/* With these, git would write beside the user's index, or run the user's programs. */
static const char *opening[] = {"git",
                                "-c",
                                "core.splitIndex=false",
                                "-c",
                                "core.fsmonitor=false",
                                "-c",
                                "core.sparseCheckout=false",
                                "-c",
                                "core.hooksPath=/dev/null",
                                "-c",
                                "submodule.recurse=false",
                                "-c",
                                "log.showSignature=false"};

static bool capture(const Git *git, const char *const *words, Text *output, Error *error) {
    Strings line[] = {{opening, COUNT(opening)}, strings_of(words)};
    Strings variables[] = {git_variables_unset, git->variables};
    Command command = {strings_concatenate(git->arena, line, COUNT(line)),
                       strings_concatenate(git->arena, variables, COUNT(variables)), git->folder,
                       .own_group = !git->may_prompt};
    Text complaint = {0};
    ProcessRun run = {.input = git->input,
                      .input_size = git->input ? strlen(git->input) : 0,
                      .output = output,
                      .errors = &complaint,
                      .cancel = git->interrupt ? &git->interrupt->descriptor : NULL};
    bool ok = process_run(&command, &run, error);
    if (interrupt_is_pending(git->interrupt)) {
        ok = error_set(error, "interrupted");
    } else if (ok && !process_succeeded(run.end, 0)) {
        text_truncate(&complaint, complaint.length ? complaint.length - 1 : 0);
        ok = error_set(error, "git %s failed: %s", words[0], text_string(&complaint));
    }
    text_free(&complaint);
    return ok;
}

const char *git_text(const Git *git, const char *const *words, Error *error) {
    Text output = {0};
    bool ok = capture(git, words, &output, error);
    if (string_ends_with(text_string(&output), "\n")) {
        text_truncate(&output, output.length - 1);
    }
    const char *text = arena_take(git->arena, &output);
    return ok ? text : NULL;
}

bool git_fields(const Git *git, const char *const *words, Strings *fields, Error *error) {
    Text output = {0};
    bool ok = capture(git, words, &output, error);
    ARRAY(const char *) found = {0};
    for (size_t at = 0; ok && at < output.length; at += strlen(output.bytes + at) + 1) {
        ARRAY_PUSH(&found, arena_string(git->arena, output.bytes + at));
    }
    *fields = (Strings){arena_copy(git->arena, found.items, found.count * sizeof *found.items),
                        found.count};
    ARRAY_FREE(&found);
    text_free(&output);
    return ok;
}

Strings git_lines(const char *text, Arena *arena) {
    size_t count = 0;
    for (const char *line = text; *line; line = line_next(line)) {
        count++;
    }
    Strings lines;
    LIST_RESERVE(&lines, arena, count);
    for (const char *line = text; *line; line = line_next(line)) {
        *LIST_ADD(&lines) = arena_substring(arena, line, strcspn(line, "\n"));
    }
    return lines;
}
