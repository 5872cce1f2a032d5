#include "harness/cli/workspace.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/limits.h"
#include "harness/case/path.h"
#include "harness/case/words.h"
#include "harness/cli/last_failures.h"
#include "harness/git/repository.h"

const Option driver_options[] = {
    {"--driver", "NAME", "the compiler: fusec, torch, torchscript, or one from fusecheck.yaml", 0},
    {"--backend", "NAME", "torch.compile's backend, by name or as module:function; implies torch",
     0},
    {0},
};

const Option oracle_options[] = {
    {"--oracle", "NAME", "take the right values from this driver's eager run, such as torch's", 0},
    {0},
};

const Option selection_options[] = {
    {"--filter", "REGEX", "only the cases whose name matches", 0},
    {"--tag", "TAG", "only the cases that have this tag", 0},
    {"--failed", NULL, "only the cases that failed when they last ran", 0},
    {"--shard", "I/N", "only part I of N, counted from 1", 0},
    {0},
};

static const char *only_suite_of_repository(Arena *arena) {
    Repository repository;
    if (!repository_open(".", arena, NULL, &repository, &(Error){0})) {
        return NULL;
    }
    Strings suites = repository_folders_with(&repository, "fusecheck.yaml");
    return suites.count == 1 ? suites.items[0] : NULL;
}

/* With no suite at or above the current folder, the first operand may lead to one. */
static const char *suite_folder(const Invocation *invocation, Arena *arena) {
    const char *named = option_text(invocation, "--suite");
    if (named || suite_find(arena, ".")) {
        return named;
    }
    const char *found =
        invocation->operands.count ? suite_find(arena, invocation->operands.items[0]) : NULL;
    return found ? found : only_suite_of_repository(arena);
}

bool target_asked(const Invocation *invocation, Target *asked, Error *error) {
    *asked = (Target){option_text(invocation, "--driver"), option_text(invocation, "--backend")};
    if (asked->backend && asked->driver && !string_equal(asked->driver, BACKEND_DRIVER)) {
        return error_set(error, "--backend is for the %s driver, not %s", BACKEND_DRIVER,
                         asked->driver);
    }
    return !asked->backend || backend_check(asked->backend, (Location){0}, error);
}

bool workspace_open(const Invocation *invocation, Workspace *workspace, Error *error) {
    *workspace = (Workspace){.invocation = invocation};
    Arena arena = {0};
    workspace->suite =
        suite_open(suite_folder(invocation, &arena),
                   (SuiteSetting){.bin_folder = invocation->bin_folder,
                                  .may_lack_cases = invocation->command->needs_no_suite},
                   error);
    arena_release(&arena);
    if (!workspace->suite || !target_asked(invocation, &workspace->asked, error)) {
        return false;
    }
    const char *oracle = option_text(invocation, "--oracle");
    workspace->target = suite_target(workspace->suite, workspace->asked);
    workspace->driver = suite_driver(workspace->suite, workspace->target.driver, error);
    return workspace->driver &&
           (!oracle || (workspace->oracle = suite_driver(workspace->suite, oracle, error)));
}

bool shard_parse(const char *text, int first, Selection *selection, Error *error) {
    char *slash = NULL;
    char *end = NULL;
    long index = strtol(text, &slash, 10);
    long count = *slash == '/' && slash != text ? strtol(slash + 1, &end, 10) : 0;
    if (count < 1 || count > 1000000 || *end || index < first || index - first >= count) {
        return error_set(error, "a shard is I/N, with I from %d to N%s; '%s' is not", first,
                         first ? "" : " - 1", text);
    }
    selection->shard = (int)index - first + 1;
    selection->shard_count = (int)count;
    return true;
}

/* Bazel counts shards from 0, and wants a sign that its variables were understood. */
static bool read_bazel_shard(Selection *selection, Arena *arena, Error *error) {
    const char *total = getenv("TEST_TOTAL_SHARDS");
    const char *index = getenv("TEST_SHARD_INDEX");
    const char *status_file = getenv("TEST_SHARD_STATUS_FILE");
    return !total || !index ||
           (shard_parse(arena_format(arena, "%s/%s", index, total), 0, selection, error) &&
            (!status_file || file_write_atomically(status_file, "", 0, error)));
}

bool workspace_load_cases(Workspace *workspace, Error *error) {
    const Invocation *invocation = workspace->invocation;
    Arena *arena = &workspace->suite->arena;
    bool is_test = string_equal(invocation->command->name, "run");
    Selection selection = {.paths = invocation->operands, .tag = option_text(invocation, "--tag")};
    const char *filter = option_text(invocation, "--filter");
    const char *shard = option_text(invocation, "--shard");
    filter = filter || !is_test ? filter : getenv("TESTBRIDGE_TEST_ONLY");
    if ((filter && !(selection.filter = pattern_compile(filter, arena, error))) ||
        (shard ? !shard_parse(shard, 1, &selection, error)
               : is_test && !read_bazel_shard(&selection, arena, error))) {
        return false;
    }
    if (option_given(invocation, "--failed")) {
        if (!last_failures_read(workspace->suite, workspace->target, &workspace->failed_before,
                                error)) {
            return false;
        }
        selection.names = &workspace->failed_before;
    }
    return catalog_load(workspace->suite, workspace->asked, &selection, &workspace->catalog, error);
}

void workspace_close(Workspace *workspace, Error *error) {
    error_detach(error);
    catalog_free(&workspace->catalog);
    map_free(&workspace->failed_before);
    suite_free(workspace->suite);
}

Status workspace_with_cases(const Invocation *invocation,
                            Status (*body)(const Workspace *workspace, Error *error),
                            Error *error) {
    Workspace workspace;
    bool is_ready =
        workspace_open(invocation, &workspace, error) && workspace_load_cases(&workspace, error);
    Status status = is_ready ? body(&workspace, error) : STATUS_MISUSE;
    workspace_close(&workspace, error);
    return status;
}

static void append_word(const char *word, Text *line) {
    word_quote(word, line);
    text_append_char(line, ' ');
}

const char *workspace_command_for(const Workspace *workspace, const char *verb, Outcome *outcome) {
    static const char *const variables[] = {"FUSEC_DISABLE", "FUSEC_CUDA", "FUSECHECK_PYTHON"};
    static const char *const options[] = {"--driver", "--backend", "--oracle"};
    const Invocation *invocation = workspace->invocation;
    Arena arena = {0};
    Text line = {0};
    for (size_t i = 0; i < COUNT(variables); i++) {
        if (getenv(variables[i])) {
            text_format(&line, "%s=", variables[i]);
            append_word(getenv(variables[i]), &line);
        }
    }
    append_word(invocation->program, &line);
    const char *nearest = suite_find(&arena, ".");
    if (!nearest || !string_equal(nearest, workspace->suite->folder)) {
        append_word("-C", &line);
        append_word(workspace->suite->path, &line);
    }
    text_format(&line, "%s ", verb);
    for (size_t i = 0; i < COUNT(options); i++) {
        if (option_given(invocation, options[i]) &&
            (!string_equal(options[i], "--oracle") || string_equal(verb, "run"))) {
            append_word(options[i], &line);
            append_word(option_text(invocation, options[i]), &line);
        }
    }
    /* A variant has no file of its own, and nor has an orphaned golden. */
    const char *name = outcome->name;
    if (outcome->golden == GOLDEN_ORPHANED || !outcome->where.file) {
        text_truncate(&line, line.length - 1);
    } else if (base_name_length(name) < strlen(name)) {
        word_quote(arena_format(&arena, "cases/%s", name), &line);
    } else {
        word_quote(outcome->where.file, &line);
    }
    const char *command = outcome_keep(outcome, line.bytes);
    text_free(&line);
    arena_release(&arena);
    return command;
}
