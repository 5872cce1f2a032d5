/* fusecheck reduce: makes one edit after another, and keeps each that leaves the signature as it
 * is. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "harness/case/path.h"
#include "harness/case/shrink.h"
#include "harness/cli/commands.h"
#include "harness/cli/execute.h"
#include "harness/judge/triage.h"

enum {
    DEFAULT_SECONDS = 600,
    LEAST_TIMEOUT_SECONDS = 5,
};

typedef struct {
    const Workspace *workspace;
    const Case *original;
    Checker checker;
    Outcome failure; /* the original's */
    double timeout;  /* an edit can make an endless loop, which is not worth the case's full time */
    double deadline;
    size_t tries;
    const char *output;
    Arena arena; /* holds `best` */
    const Node *best;
    Text text; /* the same, written out */
} Reducer;

static Outcome check_signed(const Reducer *reducer, const Case *test) {
    Outcome outcome = outcome_begin(test, false);
    check_once(&reducer->checker, test, &outcome);
    triage_sign(reducer->workspace->suite, &outcome);
    return outcome;
}

/* What is tried is read back from its text, so the file that is written is the one that failed. */
static bool try_candidate(Reducer *reducer, const Node *candidate) {
    const Case *original = reducer->original;
    Arena arena = {0};
    Text text = {0};
    Cases cases = {0};
    Error error;
    document_write(candidate, &text);
    const Node *parsed =
        document_parse(text_string(&text), text.length, original->where.file, &arena, &error);
    bool is_same = false;
    if (parsed) {
        cases_read(reducer->workspace->suite, reducer->workspace->asked, parsed,
                   original->where.file, original->base_name, &arena, &cases);
        cases.items->timeout = fmin(cases.items->timeout, reducer->timeout);
        Outcome outcome = check_signed(reducer, cases.items);
        is_same = outcome.verdict == reducer->failure.verdict &&
                  string_equal(outcome_signature(&outcome), reducer->failure.signature);
        outcome_free(&outcome);
        reducer->tries++;
    }
    ARRAY_FREE(&cases);
    arena_release(is_same ? &reducer->arena : &arena);
    text_free(is_same ? &reducer->text : &text);
    if (is_same) {
        reducer->arena = arena;
        reducer->best = parsed;
        reducer->text = text;
    }
    return is_same;
}

static bool has_time(const Reducer *reducer) {
    return clock_seconds() < reducer->deadline &&
           !interrupt_is_pending(runner_interrupt(reducer->checker.runner));
}

/* After an edit is kept, its number stands for the next one. Returns whether any was kept. */
static bool apply_shrinker(Reducer *reducer, Shrinker shrink) {
    bool has_gained = false;
    bool has_more = true;
    for (size_t index = 0; has_more && has_time(reducer);) {
        Arena arena = {0};
        const Node *candidate = shrink(reducer->best, index, &arena);
        has_more = candidate != NULL;
        bool is_kept = has_more && candidate != reducer->best && try_candidate(reducer, candidate);
        has_gained |= is_kept;
        index += !is_kept;
        arena_release(&arena);
    }
    return has_gained;
}

static const Node *with_absolute_files(const Case *test, const Node *document, Arena *arena) {
    FOR_EACH(input, &test->inputs) {
        const char *path = input->file ? path_resolve(arena, input->file) : NULL;
        if (path) {
            Node file = node_string(path);
            const Node *inputs = node_get(document, "inputs");
            const Node *entry = node_with(arena, node_get(inputs, input->name), "file", &file);
            document =
                node_with(arena, document, "inputs", node_with(arena, inputs, input->name, entry));
        }
    }
    if (node_get(document, "source")) {
        Node source = node_string(path_resolve(arena, test->program_where.file));
        document = node_with(arena, document, "source", &source);
    }
    return document;
}

/* The one variant, with nothing that would excuse its failure or tie it to its folder. */
static const Node *standalone(const Case *test, const Node *document, Arena *arena) {
    static const char *const dropped[] = {"skip", "xfail", "unstable", "matrix"};
    for (size_t i = 0; i < COUNT(dropped); i++) {
        document = node_with(arena, document, dropped[i], NULL);
    }
    for (size_t i = 0; test->variant && i < test->variant->children.count; i++) {
        const Node *value = &test->variant->children.items[i];
        bool is_param = params_find(&test->params, value->key) != NULL;
        const char *key = is_param ? "params" : "matrix";
        const Node *entry = is_param ? value : node_with_item(arena, NULL, 0, value);
        document = node_with(arena, document, key,
                             node_with(arena, node_get(document, key), value->key, entry));
    }
    Node no = node_plain("false");
    return with_absolute_files(test, node_with(arena, document, "golden", &no), arena);
}

/* A script can be edited only inside the case, where its imports may not be found. */
static void try_inlining(Reducer *reducer, Arena *arena) {
    const Node *source = node_get(reducer->best, "source");
    if (source) {
        Node program = node_string(reducer->original->program);
        program.key = "program";
        size_t index = (size_t)(source - reducer->best->children.items);
        try_candidate(reducer, node_with_item(arena, reducer->best, index, &program));
    }
}

static bool reduce_failure(Reducer *reducer, Arena *arena, Error *error) {
    Case test = *reducer->original;
    test.xfail = NULL;
    test.skip = NULL;
    double start = clock_seconds();
    reducer->failure = check_signed(reducer, &test);
    reducer->timeout = fmax(LEAST_TIMEOUT_SECONDS, 5 * (clock_seconds() - start));
    if (reducer->failure.verdict == VERDICT_SKIP) {
        return error_set(error, "%s is skipped: %s", test.name, reducer->failure.reason);
    }
    if (!verdict_is_failure(reducer->failure.verdict)) {
        return error_set(error,
                         "%s does not fail, its golden aside; to reduce a changed golden, first "
                         "state under 'expect' what is wrong with it",
                         test.name);
    }
    fprintf(stderr, "reducing %s while it fails with: %s\n", test.name, reducer->failure.signature);
    const Node *document = document_read(test.where.file, arena, error);
    if (!document || !try_candidate(reducer, standalone(&test, document, arena))) {
        return document && error_set(error, "%s does not fail in the same way twice", test.name);
    }
    try_inlining(reducer, arena);
    for (bool has_gained = true; has_gained;) {
        has_gained = false;
        for (const Shrinker *shrink = shrinkers; *shrink; shrink++) {
            has_gained |= apply_shrinker(reducer, *shrink);
        }
    }
    return true;
}

/* The usual name gets a number if it is taken. A name that was asked for is never replaced. */
static bool choose_output(Reducer *reducer, Error *error) {
    const Workspace *workspace = reducer->workspace;
    Arena *arena = &workspace->suite->arena;
    reducer->output = option_text(workspace->invocation, "--output");
    if (reducer->output) {
        return path_must_be_new(reducer->output, error);
    }
    const char *stem =
        path_join(arena, workspace->suite->path, path_last_part(reducer->original->base_name));
    reducer->output = arena_format(arena, "%s.reduced.yaml", stem);
    for (int number = 2; path_exists(reducer->output); number++) {
        reducer->output = arena_format(arena, "%s.reduced-%d.yaml", stem, number);
    }
    return true;
}

static bool save(const Reducer *reducer, Error *error) {
    const char *path = reducer->output;
    fputs(reducer->text.bytes, stdout);
    fflush(stdout);
    if (!path_must_be_new(path, error) ||
        !file_write_atomically(path, reducer->text.bytes, reducer->text.length, error)) {
        return false;
    }
    fprintf(stderr, "wrote %s after %zu tries%s\n", path, reducer->tries,
            has_time(reducer) ? "" : ", and stopped early");
    return true;
}

static bool choose_case(const Workspace *workspace, const Case **test, Error *error) {
    const Catalog *catalog = &workspace->catalog;
    *test = catalog->chosen.items[0];
    if (catalog->chosen.count > 1) {
        return error_set(error, "that is %zu cases; name one, such as '%s'", catalog->chosen.count,
                         (*test)->name);
    }
    if ((*test)->fault) {
        *error = *(*test)->fault;
    }
    return !(*test)->fault;
}

static Status reduce_case(const Workspace *workspace, Error *error) {
    Reducer reducer = {.workspace = workspace};
    double seconds = DEFAULT_SECONDS;
    if (!choose_case(workspace, &reducer.original, error) || !choose_output(&reducer, error) ||
        !option_amount(workspace->invocation, "--seconds", &seconds, error)) {
        return STATUS_MISUSE;
    }
    Arena arena = {0};
    Interrupt interrupt;
    interrupt_open(&interrupt);
    reducer.deadline = clock_seconds() + seconds;
    reducer.checker = checker_open(workspace, reducer.original->target.driver, &interrupt);
    bool ok = reduce_failure(&reducer, &arena, error) && save(&reducer, error);
    checker_close(&reducer.checker);
    interrupt_close(&interrupt);
    outcome_free(&reducer.failure);
    text_free(&reducer.text);
    arena_release(&reducer.arena);
    arena_release(&arena);
    return ok ? STATUS_OK : STATUS_MISUSE;
}

static Status reduce(const Invocation *invocation, Error *error) {
    return workspace_with_cases(invocation, reduce_case, error);
}

static const Option reduce_options[] = {
    {"--output", "FILE", "a new file for the small case; by default NAME.reduced.yaml in the suite",
     'o'},
    {"--seconds", "S", "stop after this long, with the smallest so far; by default 600", 0},
    {0},
};

const Subcommand reduce_command = {
    .name = "reduce",
    .operands = "CASE",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "shrink a failing case to a small one that fails in the same way",
    .options = {reduce_options, driver_options, oracle_options},
    .run = reduce,
};
