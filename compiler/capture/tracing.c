#include "compiler/capture/tracing.h"

#include "base/memory.h"
#include "compiler/ops/alias.h"

static void add_guard(Tracing *trace, Guard guard) {
    ARRAY_PUSH(&trace->entry->guards.guards, guard);
}

Tracing *tracing_new(Interpreter *interpreter, const Frame *frame, History *history) {
    Tracing *trace = NEW(Tracing);
    trace->interpreter = interpreter;
    trace->real_frame = frame;
    trace->history = history;
    trace->entry = entry_new();
    trace->tracer = tracer_new(&interpreter->eager, trace->entry->guards.symbols);
    tracer_builder(trace->tracer)->keeps_items = interpreter->compiling & COMPILE_FULLGRAPH;
    tracer_builder(trace->tracer)->reads_positions = history->reads_positions;
    trace->globals = ARENA_ARRAY(&trace->arena, Value, interpreter->globals.count);

    const Builder *eager = &interpreter->eager;
    add_guard(trace, (Guard){GUARD_OPTIONS, .expected = value_int(interpreter->compiling)});
    add_guard(trace, (Guard){GUARD_GRAD_MODE, .expected = value_bool(eager->grad_enabled)});
    add_guard(trace, (Guard){GUARD_DEFAULT_DEVICE, .expected = value_int(eager->default_device)});
    return trace;
}

void tracing_free(Tracing *trace) {
    for (size_t i = 0; i < trace->interpreter->globals.count; i++) {
        value_release(trace->globals[i]);
    }
    FOR_EACH(source, &trace->sources) {
        value_release((*source)->traced);
        value_release((*source)->gradient);
        if ((*source)->shadow) {
            value_release(value_object((*source)->shadow));
        }
    }
    FOR_EACH(output, &trace->outputs) {
        tensor_release(*output);
    }
    tracer_free(trace->tracer);
    entry_free(trace->entry);
    ARRAY_FREE(&trace->sources);
    ARRAY_FREE(&trace->objects);
    ARRAY_FREE(&trace->symbols);
    ARRAY_FREE(&trace->outputs);
    map_free(&trace->stacks);
    map_free(&trace->by_address);
    map_free(&trace->by_stand_in);
    map_free(&trace->by_key);
    arena_release(&trace->arena);
    free(trace);
}

/* ---- Running ---- */

/* Every turn of a loop, and every call from one line, shares its stack. */
static const Stack *intern_stack(Tracing *trace, const Frame *frame) {
    const Stack *caller = frame->caller->stack;
    Place place = {.line = frame->current->place.line};
    const uintptr_t key[] = {(uintptr_t)caller, (uintptr_t)frame->code, (uintptr_t)place.line};
    MapEntry *entry = map_entry(&trace->stacks, key, sizeof key);
    if (!entry->value) {
        Stack stack = code_stack(frame->code, place);
        stack.caller = caller;
        entry->value =
            arena_copy(symbols_arena(trace->entry->guards.symbols), &stack, sizeof stack);
    }
    return entry->value;
}

void tracing_locate(Tracing *trace, Frame *frame) {
    if (!frame->stack || frame->stack->where.line != frame->current->place.line) {
        frame->stack = intern_stack(trace, frame);
    }
    trace->stack = frame->stack;
    trace->column = frame->current->place.column;
    trace->interpreter->builder->origin.stack = frame->stack;
    symbols_set_stack(trace->entry->guards.symbols, frame->stack);
}

void tracing_break(Tracing *trace, const char *reason) {
    if (trace->broken) {
        return;
    }
    trace->broken = true;
    GraphBreak *graph_break = &trace->graph_break;
    snprintf(graph_break->reason, sizeof graph_break->reason, "%s", reason);
    graph_break->stack = trace->stack;
    graph_break->column = trace->column;
    graph_break->steps = trace->steps;
    graph_break->in_loop = trace->frame.current->in_loop;

    const Tensor *overlapping[2];
    if (tracer_refused_overlap(trace->tracer, &overlapping[0], &overlapping[1])) {
        for (int i = 0; i < 2; i++) {
            graph_break->overlapping[i] = map_get_pointer(&trace->by_address, overlapping[i]);
        }
    }
}

void tracing_break_for_item(Tracing *trace, const char *reason) {
    trace->graph_break.needs_item |= !trace->broken;
    tracing_break(trace, reason);
}

static void check_limits(Tracing *trace) {
    const Origin *latest = trace->interpreter->builder->recorded_origin;
    if (latest && latest->index >= TRACING_MAX_OPERATIONS) {
        tracing_break(trace,
                      arena_format(&trace->arena, "the graph outgrows the limit of %d operations",
                                   TRACING_MAX_OPERATIONS));
    }
    if (++trace->instructions > TRACING_MAX_INSTRUCTIONS) {
        tracing_break(trace, arena_format(&trace->arena, "tracing outlasts the limit of %d steps",
                                          TRACING_MAX_INSTRUCTIONS));
    }
}

bool tracing_step(Tracing *trace, Frame *frame, Error *error) {
    tracing_locate(trace, frame);
    check_limits(trace);
    trace->phase->work++;
    return !trace->broken || error_raise(error, ERROR_UNTRACEABLE, "%s", trace->graph_break.reason);
}

static TracingResult run_frame(Tracing *trace, size_t steps, Error *error) {
    const Frame *real = trace->real_frame;
    Frame *frame = &trace->frame;
    frame->position = real->position;
    frame->top = frame->slots + (real->top - real->slots);
    for (size_t i = 0; frame->slots + i < frame->top; i++) {
        frame->slots[i] = source_lazy(trace, PATH_SLOT, NULL, i, real->slots[i]);
    }
    for (; !frame->returned && trace->steps < steps; trace->steps++) {
        bool stepped = frame_step(trace->interpreter, frame, error);
        if (!stepped && error_is(error, ERROR_UNTRACEABLE)) {
            tracing_break(trace, error->message);
        } else if (!stepped && error_is(error, ERROR_NEEDS_ITEM)) {
            tracing_break_for_item(trace, error->message);
        }
        if (trace->broken || !stepped) {
            return trace->broken ? TRACING_BROKE : TRACING_RAISED;
        }
    }
    trace->entry->ending = frame->returned ? ENDING_RETURN : ENDING_BREAK;
    trace->entry->steps = trace->steps;
    tracing_write_journal(trace);
    alias_check_escapes(trace->interpreter->builder, trace->outputs.items, trace->outputs.count);
    return TRACING_FINISHED;
}

TracingResult tracing_run(Tracing *trace, size_t steps, Error *error) {
    Interpreter *interpreter = trace->interpreter;
    TIMED_PHASE(phase, interpreter->context->timers, "trace");
    if (!frame_enter(interpreter, &trace->frame, trace->real_frame->code, error)) {
        return TRACING_RAISED;
    }
    trace->phase = &phase;
    interpreter->trace = trace;
    interpreter->hooks = &tracing_hooks;
    interpreter->builder = tracer_builder(trace->tracer);

    TracingResult result = run_frame(trace, steps, error);
    if (interpreter->builder->copy_shows) {
        trace->history->reads_positions = true;
        result = TRACING_MISLED;
    }
    phase_count(&phase, "instructions", trace->instructions);
    phase_count(&phase, "guards", (int64_t)trace->entry->guards.guards.count);

    interpreter->builder = &interpreter->eager;
    interpreter->trace = NULL;
    interpreter->traceback.count = 0;
    trace->phase = NULL;
    frame_leave(interpreter, &trace->frame);
    return result;
}

/* ---- Finishing ---- */

/* Gives this trace the path of another's source. */
static size_t borrow_path(Tracing *trace, const Source *foreign) {
    ARRAY(const Source *) chain = {0};
    for (; foreign; foreign = foreign->parent) {
        ARRAY_PUSH(&chain, foreign);
    }
    Source *source = NULL;
    size_t path = 0;
    while (chain.count) {
        foreign = ARRAY_POP(&chain);
        source = source_new(trace, foreign->kind, source, foreign->index, foreign->real);
        source->key = foreign->key;
        path = source_path(trace, source);
    }
    ARRAY_FREE(&chain);
    return path;
}

void tracing_require_overlap(Tracing *trace, const GraphBreak *graph_break) {
    size_t written = borrow_path(trace, graph_break->overlapping[0]);
    size_t other = borrow_path(trace, graph_break->overlapping[1]);
    add_guard(trace, (Guard){GUARD_OVERLAP, .path = written, .other = other});
}

static void guard_distinct(Tracing *trace, ValueKind kind, const size_t *paths, size_t count) {
    if (count < 2) {
        return;
    }
    Arena *arena = symbols_arena(trace->entry->guards.symbols);
    DistinctGuard *distinct = ARENA_NEW(arena, DistinctGuard);
    *distinct = (DistinctGuard){arena_copy(arena, paths, count * sizeof *paths), count, NULL, 1};
    while (distinct->table_size < 2 * count) {
        distinct->table_size *= 2;
    }
    distinct->table = ARENA_ARRAY(arena, uint32_t, distinct->table_size);
    add_guard(trace,
              (Guard){GUARD_DISTINCT, .expected = value_of_kind(kind), .distinct = distinct});
}

/* Whether two lists are one matters only if some list is changed. */
static void guard_distinct_objects(Tracing *trace) {
    bool changes_objects = false;
    FOR_EACH(write, &trace->entry->journal.writes) {
        changes_objects |= write->kind == WRITE_ITEM || write->kind == WRITE_APPEND;
    }
    size_t count = changes_objects ? trace->objects.count : 0;
    size_t *paths = ARENA_ARRAY(&trace->arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        paths[i] = source_path(trace, trace->objects.items[i]);
    }
    guard_distinct(trace, VALUE_LIST, paths, count);
}

static void complete_guards(Tracing *trace) {
    Guards *guards = &trace->entry->guards;
    size_t value_guard_count = guards->guards.count;
    if (trace->symbols.count) {
        add_guard(trace, (Guard){.kind = GUARD_SYMBOLS});
    }
    for (size_t i = 0; i < value_guard_count; i++) {
        Guard guard = guards->guards.items[i];
        if (guard.kind == GUARD_TENSOR && guard.tensor->has_symbolic_strides) {
            guard.kind = GUARD_STRIDES;
            add_guard(trace, guard);
        }
    }
    guard_distinct(trace, VALUE_TENSOR, guards->input_paths.items, guards->input_paths.count);
    guard_distinct_objects(trace);
    if (guards->program && guards->input_paths.count > 1) {
        add_guard(trace, (Guard){.kind = GUARD_SEPARATE});
    }
}

static bool check_marked_sizes(const Tracing *trace, Error *error) {
    FOR_EACH(traced, &trace->symbols) {
        if (!traced->marked || scalar_resolve(traced->symbol).expression) {
            continue;
        }
        error_raise(error, "ConstraintViolationError",
                    "%s was marked dynamic, but the code fixes it to %lld", traced->name,
                    (long long)traced->symbol.value.integer);
        size_t count;
        const SymbolGuard *guards = symbols_guards(trace->entry->guards.symbols, &count);
        for (size_t i = 0; i < count; i++) {
            if (guards[i].relation == RELATION_EQ &&
                (guards[i].left.expression == traced->symbol.expression ||
                 guards[i].right.expression == traced->symbol.expression)) {
                error->where = stack_location(guards[i].stack);
            }
        }
        return false;
    }
    return true;
}

Entry *tracing_compile(Tracing *trace, const ProgramOptions *options, Error *error) {
    Entry *entry = trace->entry;
    if (!check_marked_sizes(trace, error)) {
        return NULL;
    }
    if (tracer_has_operations(trace->tracer) || trace->outputs.count) {
        entry->guards.program = entry->program = program_compile(
            trace->tracer, trace->outputs.items, trace->outputs.count, options, error);
        if (!entry->program) {
            return NULL;
        }
        ARRAY_RESERVE(&entry->outputs, trace->outputs.count);
        entry->outputs.count = trace->outputs.count;
    }
    complete_guards(trace);
    trace->entry = NULL;
    return entry;
}
