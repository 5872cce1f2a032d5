#include "harness/judge/scope.h"

#include <inttypes.h>
#include <string.h>

#include "harness/case/encoding.h"
#include "harness/case/path.h"

enum {
    TAIL_LINES = 30,
    TAIL_BYTES = 4000,
};

Scope scope_of(const Case *test, const Observation *observation, int call, Outcome *outcome) {
    return (Scope){
        .test = test,
        .observation = observation,
        .expect = call == CALL_ANY ? &test->expect : test->calls.items[call].expect,
        .call = call,
        .events = observation_events(observation, call),
        .outcome = outcome,
    };
}

/* Of a backend whose kernels cannot be seen, `apart` and `kernels: 0` would always hold. */
static bool can_see_kernels(const Scope *scope, Location where, const char *key) {
    bool has_opaque = false;
    bool has_clear = false;
    FOR_EACH(event, &scope->events) {
        if (event->kind == EVENT_PLAN) {
            has_opaque |= event->is_opaque;
            has_clear |= !event->is_opaque;
        }
    }
    if (has_opaque && !has_clear) {
        Error error;
        error_at(&error, where, "the %s driver cannot observe '%s' under this backend",
                 scope->observation->hello->name, key);
        outcome_misuse(scope->outcome, &error);
    }
    return has_clear || !has_opaque;
}

bool scope_can_judge(const Scope *scope, Location where, const char *key, const char *subject) {
    const Hello *hello = scope->observation->hello;
    bool observes = observation_covers(scope->observation, subject);
    if (where.line && !observes) {
        Error error;
        error_at(&error, where,
                 "the %s driver cannot observe '%s'\n"
                 "to go without it there, add: drivers: {%s: {expect: {%s: null}}}",
                 hello->name, key, hello->name, key);
        outcome_misuse(scope->outcome, &error);
    }
    return where.line && observes &&
           (!strstr(subject, "fusion") || can_see_kernels(scope, where, key));
}

void scope_judge_count(const Scope *scope, const CountRange *range, const char *key, int64_t found,
                       const char *evidence) {
    if (found >= range->least && found <= range->most) {
        return;
    }
    bool is_short = found < range->least;
    const char *bound = range->least == range->most ? "" : is_short ? "at least " : "at most ";
    Text cause = {0};
    text_format(&cause, "%s: expected %s%" PRId64 ", found %" PRId64, key, bound,
                is_short ? range->least : range->most, found);
    Text detail = {0};
    if (scope->call != CALL_ANY) {
        text_format(&detail, "during the call %s\n", scope->test->calls.items[scope->call].text);
    }
    append_tail(evidence, "", &detail);
    outcome_add(scope->outcome, VERDICT_FAIL, range->where, cause.bytes, "%s",
                text_string(&detail));
    text_free(&detail);
    text_free(&cause);
}

static bool is_in_program(const Case *test, const char *file) {
    return !file || !*file || string_equal(file, test->program_file);
}

void place_describe(const Case *test, const char *file, int line, Text *out) {
    if (is_in_program(test, file)) {
        text_format(out, "line %d", line);
    } else {
        text_format(out, "%s:%d", file, line);
    }
}

void user_place_describe(const Case *test, const char *file, int line, Text *out) {
    if (!is_in_program(test, file)) {
        Arena arena = {0};
        text_format(out, "%s:%d", path_join(&arena, test->import_folder, file), line);
        arena_release(&arena);
        return;
    }
    Location where = case_program_place(test, line, 0);
    if (where.line != line) {
        text_format(out, "line %d (%s:%d)", line, where.file, where.line);
    } else {
        text_format(out, "%s:%d", where.file, where.line);
    }
}

void event_describe(const Case *test, const Event *event, bool in_user_files, Text *out) {
    static const char *const openings[EVENT_KIND_COUNT] = {
        [EVENT_GRAPH] = "graph of",
        [EVENT_RECOMPILE] = "recompile of",
        [EVENT_RECOMPILE_LIMIT] = "recompile limit of",
        [EVENT_GRAPH_BREAK] = "graph break in",
        [EVENT_SKIPPED_FRAME] = "skipped frame",
        [EVENT_CUDAGRAPH_SKIP] = "CUDA graph skipped",
    };
    text_format(out, "%s%s%s", openings[event->kind], *event->function ? " " : "", event->function);
    if (event->line) {
        text_append(out, ", ");
        (in_user_files ? user_place_describe : place_describe)(test, event->file, event->line, out);
    }
    if (event->kind == EVENT_GRAPH) {
        text_append(out, ": ");
        operations_describe(&event->operations, out);
    } else if (*event->text) {
        text_format(out, ": %.*s", (int)strcspn(event->text, "\n"), event->text);
    }
    text_append_char(out, '\n');
    json_t *reasons = json_object_get(event->json, "reasons");
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const char *reason = json_string_value(json_array_get(reasons, i));
        text_append_indented(out, "  - ", reason ? reason : "");
    }
}

void append_tail(const char *text, const char *prefix, Text *out) {
    const char *end = text + strlen(text);
    const char *start = end;
    for (int lines = 0; start > text && end - start < TAIL_BYTES; start--) {
        if (start[-1] == '\n' && start != end && ++lines == TAIL_LINES) {
            break;
        }
    }
    while ((*start & 0xc0) == 0x80) {
        start++;
    }
    if (start > text) {
        text_format(out, "%s...\n", prefix);
    }
    text_append_indented(out, prefix, start);
}
