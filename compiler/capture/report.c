#include "compiler/capture/report.h"

#include <string.h>

#include "base/unicode.h"

enum {
    MOST_SYMBOLS_SHOWN = 12,
};

static Log *log_of(const Interpreter *interpreter) {
    return interpreter->context->log;
}

/* NULL if nothing listens. */
static json_t *event_at(const Log *log, const char *name, const char *function, Location where) {
    if (!log_has_sink(log)) {
        return NULL;
    }
    return json_pack("{s:s, s:s, s:o, s:i}", "event", name, "function", function, "file",
                     json_printable(where.file), "line", where.line);
}

static json_t *event_with(json_t *event, const char *key, const char *text) {
    if (event) {
        json_object_set_new(event, key, json_printable(text));
    }
    return event;
}

static Location definition_of(const Frame *frame) {
    return script_location(frame->code->script, frame->code->place);
}

/* "f in model.py:3", and for a resume frame also where it resumes. The caller frees it. */
static char *frame_title(const Frame *frame) {
    Text title = {0};
    const Code *code = frame->code;
    text_format(&title, "%s in %s:%d", code->name, code->script->name, code->place.line);
    if (frame->position > 0) {
        Place place = code->instructions[frame->position].place;
        text_format(&title, " (resumed at line %d, column %d)", place.line, place.column);
    }
    return text_take(&title);
}

void report_start(const Interpreter *interpreter, const Frame *frame) {
    if (log_shows(log_of(interpreter), LOG_CAPTURE_INFO)) {
        char *title = frame_title(frame);
        log_record(log_of(interpreter), LOG_CAPTURE_INFO, NULL, "start tracing %s", title);
        free(title);
    }
}

void report_done(Interpreter *interpreter, const Frame *frame, const Entry *entry,
                 const GraphBreak *graph_break) {
    Log *log = log_of(interpreter);
    const char *name = frame->code->name;
    const char *outcome = entry->program ? "compiled a graph" : "no tensor work, so no graph";
    if (graph_break) {
        Location where = graph_break->stack->where;
        log_record(log, LOG_CAPTURE_INFO, NULL, "done tracing %s: %s, up to a break at %s:%d: %s",
                   name, outcome, where.file, where.line, graph_break->reason);
    } else {
        log_record(log, LOG_CAPTURE_INFO, NULL, "done tracing %s: %s", name, outcome);
    }
    log_record(log, LOG_CAPTURE_DEBUG, NULL, "tensor inputs: %zu, outputs: %zu, guards: %zu",
               entry->guards.input_paths.count, entry->outputs.count, entry->guards.guards.count);
    if (log_shows(log, LOG_GUARDS)) {
        Text guards = {0};
        guards_print(&entry->guards, interpreter, &guards);
        log_record(log, LOG_GUARDS, NULL, "Guards of %s:%s", name, text_string(&guards));
        text_free(&guards);
    }
}

void report_skip(const Interpreter *interpreter, const Frame *frame, const char *reason,
                 const Stack *cause) {
    Log *log = log_of(interpreter);
    Location where = cause ? cause->where : definition_of(frame);
    json_t *event = event_at(log, "skipped_frame", frame->code->name, where);
    char *title = frame_title(frame);
    log_record(log, LOG_CAPTURE_INFO, event_with(event, "reason", reason),
               "Skipping frame %s: %s, at %s:%d", title, reason, where.file, where.line);
    free(title);
}

/* To the user a comprehension is one construct that breaks, and not a function that is skipped. */
void report_break_in_loop(const Interpreter *interpreter, const Frame *frame,
                          const GraphBreak *graph_break) {
    Location where = graph_break->stack->where;
    if (frame->code->is_comprehension) {
        log_record(log_of(interpreter), LOG_CAPTURE_INFO, NULL,
                   "done tracing %s: it runs eagerly, for a break at %s:%d: %s", frame->code->name,
                   where.file, where.line, graph_break->reason);
        return;
    }
    Text reason = {0};
    text_format(&reason, "graph break in a for/while loop (%s)", graph_break->reason);
    report_skip(interpreter, frame, text_string(&reason), graph_break->stack);
    text_free(&reason);
}

void report_failure(const Interpreter *interpreter, const Frame *frame, const Error *error) {
    log_record(log_of(interpreter), LOG_CAPTURE_INFO, NULL, "stopped tracing %s: %s: %.*s",
               frame->code->name, error->kind ? error->kind : "RuntimeError",
               (int)strcspn(error->message, "\n"), error->message);
}

/* ---- Recompiles ---- */

/* Lists every difference, and leaves the entry's miss as it was. */
static void explain_all(Interpreter *interpreter, Guards *guards, Text *out) {
    Miss first = guards->miss;
    Text lines = {0};
    do {
        text_append(&lines, lines.length ? "\n" : "");
        guards_explain_miss(guards, interpreter, true, &lines);
    } while (guards_next_miss(guards, interpreter));
    guards->miss = first;
    for (size_t i = 0; i < lines.length; i++) {
        text_format(out, "%c%s", lines.bytes[i], lines.bytes[i] == '\n' ? "         " : "");
    }
    text_free(&lines);
}

void report_recompile(Interpreter *interpreter, const Frame *frame, const FrameCache *cache) {
    Log *log = log_of(interpreter);
    if (!log_wants(log, LOG_RECOMPILES)) {
        return;
    }
    json_t *reasons = json_array();
    Text items = {0};
    FOR_EACH(entry, &cache->entries) {
        text_append(&items, "\n  - ");
        size_t start = items.length;
        text_format(&items, "%s: ", (*entry)->id.text);
        size_t reason_start = items.length;
        guards_explain_miss(&(*entry)->guards, interpreter, false, &items);
        json_array_append_new(reasons, json_printable(items.bytes + start));
        if (log_shows(log, LOG_RECOMPILES_VERBOSE)) {
            text_truncate(&items, reason_start);
            explain_all(interpreter, &(*entry)->guards, &items);
        }
    }
    json_t *event = event_at(log, "recompile", frame->code->name, definition_of(frame));
    json_object_set_new(event_with(event, "id", log_compile_id(log)), "reasons", reasons);
    char *title = frame_title(frame);
    log_record(log, LOG_RECOMPILES, event, "Recompiling function %s%s", title, text_string(&items));
    free(title);
    text_free(&items);
}

void report_symbols(const Tracing *trace) {
    Log *log = log_of(trace->interpreter);
    if (!log_shows(log, LOG_RECOMPILES)) {
        return;
    }
    Text names = {0};
    size_t count = 0;
    FOR_EACH(traced, &trace->symbols) {
        if (scalar_resolve(traced->symbol).expression && count++ < MOST_SYMBOLS_SHOWN) {
            text_format(&names, "%s%s", names.length ? ", " : "", traced->name);
        }
    }
    if (count > MOST_SYMBOLS_SHOWN) {
        text_format(&names, " and %zu more", count - MOST_SYMBOLS_SHOWN);
    }
    log_record(log, LOG_RECOMPILES, NULL, "  symbolic in the new version: %s",
               count ? text_string(&names) : "nothing");
    text_free(&names);
}

void report_limit(Interpreter *interpreter, const Frame *frame, const FrameCache *cache,
                  Error *error) {
    Log *log = log_of(interpreter);
    const Entry *latest = cache->entries.items[0];
    Text reason = {0};
    guards_explain_miss(&latest->guards, interpreter, false, &reason);
    char *title = frame_title(frame);
    bool fails = interpreter->compiling & COMPILE_FULLGRAPH;
    error_raise(error, "FailOnRecompileLimitHit",
                "function %s hit the recompile limit (%d), %s\n  last reason: %s: %s", title,
                RECOMPILE_LIMIT,
                fails ? "which fullgraph=True makes an error" : "so new cases will run eagerly",
                latest->id.text, text_string(&reason));
    if (!cache->full) {
        log_record(log, LOG_WARNING,
                   event_at(log, "recompile_limit", frame->code->name, definition_of(frame)), "%s",
                   error->message);
    }
    free(title);
    text_free(&reason);
}

/* ---- Breaks ---- */

/* The compiled frames that wait for this one, outermost first. */
static void print_callers(const Frame *frame, Text *out) {
    if (frame->caller && frame->caller->captured) {
        print_callers(frame->caller, out);
        Stack caller = code_stack(frame->caller->code, frame->caller->current->place);
        stack_print(&caller, out);
    }
}

void report_break(const Interpreter *interpreter, const Frame *frame, const GraphBreak *graph_break,
                  Map *reported) {
    Log *log = log_of(interpreter);
    if (!log_wants(log, LOG_GRAPH_BREAKS)) {
        return;
    }
    const Stack *stack = graph_break->stack;
    Text record = {0};
    text_format(&record, "Graph break in %s at %s:%d: %s\n", stack->function, stack->where.file,
                stack->where.line, graph_break->reason);
    print_callers(frame, &record);
    stack_print(stack, &record);
    MapEntry *entry = map_entry(reported, record.bytes, record.length);
    if (!entry->value) {
        entry->value = reported;
        json_t *event = event_at(log, "graph_break", stack->function, stack->where);
        log_record(log, LOG_GRAPH_BREAKS, event_with(event, "reason", graph_break->reason), "%s",
                   record.bytes);
    }
    text_free(&record);
}
