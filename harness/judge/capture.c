/* Judges what was captured, and what was logged about it. */
#include <string.h>

#include "harness/judge/scope.h"

static void describe_events(const Scope *scope, EventKind kind, Text *out) {
    FOR_EACH(event, &scope->events) {
        if (event->kind == kind) {
            event_describe(scope->test, event, true, out);
        }
    }
}

static void judge_event_count(const Scope *scope, const CountRange *range, const char *key,
                              const char *subject, EventKind kind) {
    if (!scope_can_judge(scope, range->where, key, subject)) {
        return;
    }
    Text evidence = {0};
    describe_events(scope, kind, &evidence);
    if (kind == EVENT_GRAPH) {
        /* Where graphs come from. */
        describe_events(scope, EVENT_RECOMPILE, &evidence);
        describe_events(scope, EVENT_GRAPH_BREAK, &evidence);
    }
    int64_t found = kind == EVENT_GRAPH_BREAK
                        ? observation_graph_breaks(scope->observation, scope->call)
                        : observation_count(scope->observation, kind, scope->call);
    scope_judge_count(scope, range, key, found, text_string(&evidence));
    text_free(&evidence);
}

/* An event that repeats, as a break does in each version of its frame, is reported once. */
static void report_unexpected(const Scope *scope, Location where, const char *what,
                              const Event *event, const char *advice, Map *reported) {
    Text detail = {0};
    event_describe(scope->test, event, true, &detail);
    if (!map_get_string(reported, detail.bytes)) {
        map_put_string(reported, detail.bytes, reported);
        Text cause = {0};
        text_format(&cause, "%s%s%s", what, *event->text ? ": " : "", event->text);
        outcome_add(scope->outcome, VERDICT_FAIL, where, cause.bytes, "%s%s", detail.bytes, advice);
        text_free(&cause);
    }
    text_free(&detail);
}

/* A bare line is one of the program's; an imported file must be named. */
static bool is_allowed(const Scope *scope, const Event *event) {
    FOR_EACH(allowed, &scope->expect->allowed_breaks) {
        const char *file = *event->file ? event->file : scope->test->program_file;
        const char *wanted_file = allowed->file       ? allowed->file
                                  : allowed->function ? file
                                                      : scope->test->program_file;
        if ((!allowed->line || allowed->line == event->line) && string_equal(wanted_file, file) &&
            (!allowed->function || string_equal(allowed->function, event->function))) {
            return true;
        }
    }
    return false;
}

static void judge_allowed_breaks(const Scope *scope, Map *reported) {
    Location where = scope->expect->allowed_breaks_where;
    if (!scope_can_judge(scope, where, "graph_breaks", "graph_breaks")) {
        return;
    }
    FOR_EACH(event, &scope->events) {
        if (event->kind == EVENT_GRAPH_BREAK && !is_allowed(scope, event)) {
            report_unexpected(scope, where, "a graph break that is not allowed", event,
                              "expected only the breaks that 'graph_breaks' lists", reported);
        }
    }
}

/* Skips and the limit fail a case that is silent on them, unless their call speaks for itself. */
static bool is_left_to_its_call(const Scope *scope, const Event *event, const char *key) {
    const Expect *own = event->call >= 0 ? scope->test->calls.items[event->call].expect : NULL;
    return !node_get(scope->expect->node, key) &&
           (scope->call != CALL_ANY || (own && node_get(own->node, key)));
}

static void judge_skipped_frames(const Scope *scope, Map *reported) {
    const Names *expected = &scope->expect->skipped_frames;
    if (expected->where.line &&
        !scope_can_judge(scope, expected->where, "skipped_frames", "graph_breaks")) {
        return;
    }
    Map skipped = {0};
    FOR_EACH(event, &scope->events) {
        if (event->kind != EVENT_SKIPPED_FRAME) {
            continue;
        }
        map_put_string(&skipped, event->function, &skipped);
        if (!strings_contain(&expected->names, event->function) &&
            !is_left_to_its_call(scope, event, "skipped_frames")) {
            report_unexpected(scope, expected->where, "a frame was skipped", event,
                              "if that is intended, name it under 'skipped_frames'", reported);
        }
    }
    FOR_EACH(name, &expected->names) {
        if (!map_get_string(&skipped, *name)) {
            outcome_add(scope->outcome, VERDICT_FAIL, expected->where, "a frame was not skipped",
                        "expected %s to be skipped, and it was not", *name);
        }
    }
    map_free(&skipped);
}

static void judge_recompile_limit(const Scope *scope, Map *reported) {
    const Expect *expect = scope->expect;
    Location where = expect->recompile_limit_where;
    if (where.line && !scope_can_judge(scope, where, "recompile_limit", "recompiles")) {
        return;
    }
    if (expect->recompile_limit) {
        if (!observation_count(scope->observation, EVENT_RECOMPILE_LIMIT, scope->call)) {
            outcome_add(scope->outcome, VERDICT_FAIL, where, "the recompile limit was not reached",
                        "expected a frame to use up its entries, and none did");
        }
        return;
    }
    FOR_EACH(event, &scope->events) {
        if (event->kind == EVENT_RECOMPILE_LIMIT &&
            !is_left_to_its_call(scope, event, "recompile_limit")) {
            report_unexpected(scope, where, "the recompile limit was reached", event,
                              "if that is intended, expect 'recompile_limit: true'", reported);
        }
    }
}

/* Causes come before their effects, since the first finding names the failure. */
void judge_capture(const Scope *scope) {
    const Expect *expect = scope->expect;
    Map reported = {0};
    judge_recompile_limit(scope, &reported);
    judge_skipped_frames(scope, &reported);
    judge_allowed_breaks(scope, &reported);
    map_free(&reported);
    judge_event_count(scope, &expect->graph_breaks, "graph_breaks", "graph_breaks",
                      EVENT_GRAPH_BREAK);
    judge_event_count(scope, &expect->recompiles, "recompiles", "recompiles", EVENT_RECOMPILE);
    judge_event_count(scope, &expect->graphs, "graphs", "graphs", EVENT_GRAPH);
    judge_event_count(scope, &expect->cudagraph_skips, "cudagraph_skips", "cudagraphs",
                      EVENT_CUDAGRAPH_SKIP);
}

static void report_log(const Scope *scope, Location where, const char *fault, const char *text,
                       const char *shown) {
    Text cause = {0};
    Text detail = {0};
    text_format(&cause, "the log %s \"%s\"", fault, text);
    append_tail(shown, "| ", &detail);
    outcome_add(scope->outcome, VERDICT_FAIL, where, cause.bytes, "%s",
                *shown ? detail.bytes : "found an empty log; 'logs' turns records on");
    text_free(&cause);
    text_free(&detail);
}

static void judge_log_text(const Scope *scope, const char *log) {
    const Names *contains = &scope->expect->log_contains;
    const char *rest = log;
    FOR_EACH(text, &contains->names) {
        const char *found = strstr(rest, *text);
        if (!found) {
            report_log(scope, contains->where, strstr(log, *text) ? "has, out of order," : "lacks",
                       *text, log);
            break;
        }
        rest = found + strlen(*text);
    }
    const Names *absent = &scope->expect->log_absent;
    FOR_EACH(text, &absent->names) {
        const char *found = strstr(log, *text);
        if (found) {
            const char *before = memrchr(log, '\n', (size_t)(found - log));
            const char *start = before ? before + 1 : log;
            Text line = {0};
            text_append_bytes(&line, start, (size_t)(strchrnul(found, '\n') - start));
            report_log(scope, absent->where, "must not have", *text, line.bytes);
            text_free(&line);
        }
    }
}

void judge_log(const Scope *scope) {
    const Node *stated = node_get(scope->expect->node, "log");
    if (stated && !scope->test->program) {
        judge_log_text(scope, text_string(&scope->observation->output));
    } else if (stated && scope_can_judge(scope, stated->key_where, "log", "logs")) {
        Text log = {0};
        FOR_EACH(event, &scope->events) {
            if (event->kind == EVENT_LOG) {
                text_format(&log, "%s%s", event->text,
                            string_ends_with(event->text, "\n") ? "" : "\n");
            }
        }
        judge_log_text(scope, text_string(&log));
        text_free(&log);
    }
}
