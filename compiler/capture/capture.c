#include "compiler/capture/capture.h"

#include "base/memory.h"
#include "compiler/capture/report.h"

struct Capture {
    Interpreter *interpreter;
    Caches caches;
    Map reported_breaks;
};

/* What becomes of a frame that missed its cache. */
typedef enum {
    VERDICT_COMPILED, /* the cache has an entry for it now */
    VERDICT_SKIPPED,  /* it runs eagerly, and its callees are compiled */
    VERDICT_EAGER,    /* it runs eagerly, and so do its callees */
    VERDICT_RAISES,   /* the same, to raise for real the error that tracing met */
    VERDICT_FAILED,
    VERDICT_RETRACE, /* nothing is decided, and the next trace will do better */
} Verdict;

typedef struct {
    Capture *capture;
    Interpreter *interpreter;
    const Frame *frame;
    FrameCache *cache;
    CompileId id;
    bool recompiles; /* the misses have been reported */
} Compilation;

static bool wants_fullgraph(const Interpreter *interpreter) {
    return interpreter->compiling & COMPILE_FULLGRAPH;
}

/* For an error that no instruction raised: blames the line that it names, or else the frame's. */
static bool blame_frame(Interpreter *interpreter, const Frame *frame, const Error *error) {
    const Code *code = frame->code;
    Place place = {.line = code->instructions[frame->position].place.line};
    if (error->where.file == code->script->name && error->where.line) {
        place.line = error->where.line;
    }
    ARRAY_PUSH(&interpreter->traceback, code_stack(code, place));
    return false;
}

/* ---- Compiling ---- */

static Verdict install(Compilation *compilation, Tracing *trace, const GraphBreak *graph_break,
                       Error *error) {
    Interpreter *interpreter = compilation->interpreter;
    const Frame *frame = compilation->frame;
    FrameCache *cache = compilation->cache;
    if (!compilation->recompiles && cache->entries.count && tracer_has_operations(trace->tracer)) {
        report_recompile(interpreter, frame, cache);
        compilation->recompiles = true;
    }
    if (compilation->recompiles) {
        report_symbols(trace);
    }
    ProgramOptions options = {.id = compilation->id.text,
                              .function = frame->code->name,
                              .where = script_location(frame->code->script, frame->code->place),
                              .cuda_graphs = interpreter->compiling & COMPILE_CUDA_GRAPHS};
    Entry *entry = tracing_compile(trace, &options, error);
    if (!entry) {
        report_failure(interpreter, frame, error);
        blame_frame(interpreter, frame, error);
        return VERDICT_FAILED;
    }
    entry->id = compilation->id;
    if (!guards_check(&entry->guards, interpreter, frame)) {
        Text reason = {0};
        text_append(&reason, "its guards reject the call that was traced: ");
        guards_explain_miss(&entry->guards, interpreter, false, &reason);
        report_skip(interpreter, frame, text_string(&reason), NULL);
        text_free(&reason);
        entry_free(entry);
        cache->skipped = true;
        return VERDICT_SKIPPED;
    }
    if (entry->ending != ENDING_SKIP) {
        report_done(interpreter, frame, entry, graph_break);
    }
    cache_add(cache, entry);
    return VERDICT_COMPILED;
}

/* After a break that is allowed, a view and its base can be two inputs, through no fault of the
 * program's. */
static bool offends_fullgraph(const Frame *frame, const GraphBreak *graph_break) {
    bool is_resumed = frame->position > 0;
    return !graph_break->needs_item && !(is_resumed && graph_break->overlapping[0]);
}

static Verdict refuse_break(const Compilation *compilation, const GraphBreak *graph_break,
                            Error *error) {
    Interpreter *interpreter = compilation->interpreter;
    for (const Stack *stack = graph_break->stack; stack; stack = stack->caller) {
        ARRAY_PUSH(&interpreter->traceback, *stack);
        ARRAY_LAST(&interpreter->traceback).caller = NULL;
    }
    interpreter->traceback.items[0].where.column = graph_break->column;
    Location where = graph_break->stack->where;
    error_raise(error, ERROR_UNTRACEABLE, "Graph break under fullgraph=True in %s at %s:%d: %s",
                graph_break->stack->function, where.file, where.line, graph_break->reason);
    report_failure(interpreter, compilation->frame, error);
    return VERDICT_FAILED;
}

static Verdict handle_break(Compilation *compilation, const GraphBreak *graph_break, Error *error) {
    Interpreter *interpreter = compilation->interpreter;
    const Frame *frame = compilation->frame;
    report_break(interpreter, frame, graph_break, &compilation->capture->reported_breaks);
    if (wants_fullgraph(interpreter) && offends_fullgraph(frame, graph_break)) {
        return refuse_break(compilation, graph_break, error);
    }
    bool skips = graph_break->in_loop;
    if (skips) {
        report_break_in_loop(interpreter, frame, graph_break);
    }
    /* Overlap is the fault of one call, so what it causes is an entry for such calls alone. So
     * is a skip under fullgraph, which does not heed the cache's mark. */
    bool overlaps = graph_break->overlapping[0] != NULL;
    if (skips && !overlaps && !wants_fullgraph(interpreter)) {
        compilation->cache->skipped = true;
        return VERDICT_SKIPPED;
    }
    Tracing *trace = tracing_new(interpreter, frame, &compilation->cache->history);
    TracingResult result = tracing_run(trace, skips ? 0 : graph_break->steps, error);
    Verdict verdict = result == TRACING_MISLED ? VERDICT_RETRACE : VERDICT_RAISES;
    if (result == TRACING_FINISHED) {
        trace->entry->ending = skips ? ENDING_SKIP : ENDING_BREAK;
        if (overlaps) {
            tracing_require_overlap(trace, graph_break);
        }
        verdict = install(compilation, trace, graph_break, error);
    }
    tracing_free(trace);
    return verdict;
}

static Verdict trace_frame(Compilation *compilation, Error *error) {
    Interpreter *interpreter = compilation->interpreter;
    TIMED_PHASE(phase, interpreter->context->timers, "compile");
    report_start(interpreter, compilation->frame);
    Tracing *trace = tracing_new(interpreter, compilation->frame, &compilation->cache->history);
    TracingResult result = tracing_run(trace, TRACING_TO_THE_END, error);
    Verdict verdict = result == TRACING_MISLED ? VERDICT_RETRACE : VERDICT_RAISES;
    if (result == TRACING_FINISHED) {
        verdict = install(compilation, trace, NULL, error);
    } else if (result == TRACING_BROKE) {
        verdict = handle_break(compilation, &trace->graph_break, error);
    }
    if (verdict == VERDICT_RAISES) {
        report_failure(interpreter, compilation->frame, error);
    }
    phase.work = (int64_t)trace->sources.count;
    tracing_free(trace);
    return verdict;
}

static Verdict hit_limit(const Compilation *compilation, Error *error) {
    Interpreter *interpreter = compilation->interpreter;
    report_limit(interpreter, compilation->frame, compilation->cache, error);
    compilation->cache->full = true;
    if (!wants_fullgraph(interpreter)) {
        return VERDICT_EAGER;
    }
    blame_frame(interpreter, compilation->frame, error);
    return VERDICT_FAILED;
}

static Verdict handle_miss(Capture *capture, FrameCache *cache, const Frame *frame, Error *error) {
    Interpreter *interpreter = capture->interpreter;
    if ((cache->skipped || cache->full) && !wants_fullgraph(interpreter)) {
        return cache->skipped ? VERDICT_SKIPPED : VERDICT_EAGER;
    }
    size_t graph_count = cache_graph_count(cache);
    Compilation compilation = {capture, interpreter,          frame,
                               cache,   cache_next_id(cache), graph_count > 0};
    Log *log = interpreter->context->log;
    const char *outer_id = log_set_compile_id(log, compilation.id.text);
    if (compilation.recompiles) {
        report_recompile(interpreter, frame, cache);
    }
    Verdict verdict = graph_count < RECOMPILE_LIMIT ? trace_frame(&compilation, error)
                                                    : hit_limit(&compilation, error);
    if (verdict == VERDICT_RETRACE) {
        verdict = trace_frame(&compilation, error);
    }
    log_set_compile_id(log, outer_id);
    return verdict;
}

/* ---- Running ---- */

static bool run_uncompiled(Interpreter *interpreter, Frame *frame, Error *error) {
    CompileOptions options = interpreter->compiling;
    interpreter->compiling = 0;
    bool finished = frame_run(interpreter, frame, error);
    interpreter->compiling = options;
    return finished;
}

/* The eager run has the side effects that come before the error, and then raises it. If it does
 * not, tracing was wrong, and the frame must not pass for compiled. */
static bool run_to_error(Capture *capture, Frame *frame, Error *error) {
    Frame start = *frame;
    Text reason = {0};
    text_append(&reason, "tracing raised an error that the eager run did not: ");
    error_describe(error, &reason);
    bool finished = run_uncompiled(capture->interpreter, frame, error);
    if (finished) {
        caches_find(&capture->caches, &start)->skipped = true;
        report_skip(capture->interpreter, &start, text_string(&reason), NULL);
    }
    text_free(&reason);
    if (finished && wants_fullgraph(capture->interpreter)) {
        error_raise(error, ERROR_UNTRACEABLE, "%s cannot be compiled whole, though it runs: %s",
                    frame->code->name, error->message);
        return blame_frame(capture->interpreter, &start, error);
    }
    return finished;
}

/* A fused kernel cannot tell which line is at fault, such as with an index out of range. An error
 * ends the program, so nothing is lost by repeating the stretch eagerly to find the line. */
static bool locate_fault(Interpreter *interpreter, Frame *frame, size_t steps, Error *error) {
    Frame start = *frame;
    Error fault = *error;
    CompileOptions options = interpreter->compiling;
    interpreter->compiling = 0;
    bool stepped = true;
    for (; stepped && steps > 0 && !frame->returned; steps--) {
        stepped = frame_step(interpreter, frame, error);
        const Bytecode *last = frame->current;
        if (stepped && last->opcode == OPCODE_JUMP_IF_TRUE && last->asserts &&
            frame->position != last->operand) {
            stepped = frame_run(interpreter, frame, error); /* on to the assertion's message */
        }
    }
    interpreter->compiling = options;

    /* The graph may have written to its inputs, so the repeat can go another way. */
    if (stepped || !fault.kind || !error_is(error, fault.kind)) {
        interpreter->traceback.count = 0;
        *error = fault;
        blame_frame(interpreter, &start, error);
    }
    return false;
}

static bool run_frame(Capture *capture, Frame *frame, Error *error) {
    Interpreter *interpreter = capture->interpreter;
    while (!frame->returned) {
        /* Whatever runs eagerly may reset the caches, so no entry is used after that. */
        FrameCache *cache = caches_find(&capture->caches, frame);
        Verdict verdict = cache_lookup(cache, interpreter, frame)
                              ? VERDICT_COMPILED
                              : handle_miss(capture, cache, frame, error);
        switch (verdict) {
        case VERDICT_COMPILED:
            break;
        case VERDICT_SKIPPED:
            return frame_run(interpreter, frame, error);
        case VERDICT_EAGER:
            return run_uncompiled(interpreter, frame, error);
        case VERDICT_RAISES:
            return run_to_error(capture, frame, error);
        case VERDICT_RETRACE: /* handle_miss never gives it */
        case VERDICT_FAILED:
            return false;
        }
        Entry *entry = cache->entries.items[0];
        if (!entry_run_graph(entry, interpreter, error)) {
            return locate_fault(interpreter, frame, entry->steps, error);
        }
        if (!entry_finish(entry, interpreter, frame, error)) {
            return blame_frame(interpreter, frame, error);
        }
        if (entry->ending == ENDING_SKIP) {
            return frame_run(interpreter, frame, error);
        }
        if (entry->ending == ENDING_BREAK && !frame_step(interpreter, frame, error)) {
            return false;
        }
    }
    return true;
}

static void reset(Capture *capture) {
    caches_free(&capture->caches);
    map_free(&capture->reported_breaks);
}

Capture *capture_new(Interpreter *interpreter) {
    Capture *capture = NEW(Capture);
    capture->interpreter = interpreter;
    interpreter->compiler = (Compiler){capture, run_frame, reset};
    return capture;
}

void capture_free(Capture *capture) {
    if (capture) {
        capture->interpreter->compiler = (Compiler){0};
        reset(capture);
        free(capture);
    }
}
