#include "compiler/graph/tracer.h"

#include "base/memory.h"
#include "compiler/graph/tracer_state.h"
#include "compiler/ops/library.h"
#include "compiler/ops/view.h"

/* A node whose derivative may read the memory of a stand-in. The storage's `data` heads the list.
 */
typedef struct Reader {
    Node *node;
    uint32_t stale_bit;
    struct Reader *next;
} Reader;

static void add_reader(Tracer *tracer, Storage *storage, Node *node, uint32_t stale_bit) {
    Reader reader = {node, stale_bit, storage->data};
    storage->data = arena_copy(&tracer->arena, &reader, sizeof reader);
}

static Origin *current_origin(Tracer *tracer) {
    Builder *builder = &tracer->graph_builder.builder;
    Arena *arena = &tracer->trace.store->arena;
    if (!builder->recorded_origin) {
        Origin *origin = arena_copy(arena, &builder->origin, sizeof *origin);
        origin->index = (int)tracer->trace.origins.count;
        ARRAY_PUSH(&tracer->trace.origins, origin);
        builder->recorded_origin = origin;
    }
    const Origins **origins = &tracer->graph_builder.origins;
    if (!*origins || (*origins)->origin != builder->recorded_origin) {
        *origins = arena_copy(arena, &(Origins){builder->recorded_origin, NULL}, sizeof(Origins));
    }
    return (Origin *)builder->recorded_origin;
}

static bool compute(Builder *builder, const Call *call, Tensor *result, Error *error) {
    Tracer *tracer = (Tracer *)builder;
    Origin *origin = current_origin(tracer);
    origin->calls_library |=
        (call->op->kind == OP_LIBRARY && call->op != &op_transfer) || call->op->kind == OP_EXTERNAL;
    origin->computes |=
        call->op->kind != OP_VIEW && call->op->kind != OP_SOURCE && call->op != &op_keep_gradient;
    if (!graph_builder_compute(builder, call, result, error)) {
        return false;
    }
    if (result->view) {
        result->view->origin = origin;
    }
    result->node->requires_grad = result->requires_grad;
    if (result->requires_grad && !result->view && call->op != &op_cat) {
        for (int i = 0; i < call->input_count; i++) {
            add_reader(tracer, call->inputs[i]->storage, result->node, 1U << i);
        }
        add_reader(tracer, result->storage, result->node, STALE_RESULT);
    }
    return true;
}

TracedInput *tracer_input_of(const Tracer *tracer, const Tensor *stand_in) {
    return map_get_pointer(&tracer->by_storage, stand_in->storage);
}

static bool refuse_overlap(Tracer *tracer, const TracedInput *written, const Tensor *real,
                           const char *other, Error *error) {
    tracer->overlapping[0] = written->real;
    tracer->overlapping[1] = real;
    return error_raise(error, ERROR_UNTRACEABLE, "'%s' is written to, and shares memory with '%s'",
                       written->name, other);
}

static bool check_first_write(Tracer *tracer, const TracedInput *input, Error *error) {
    if (layout_repeats(&input->real->layout)) {
        return error_raise(error, ERROR_UNTRACEABLE, "a write to '%s', whose elements share memory",
                           input->name);
    }
    const TracedInput *other = input->overlapped;
    return !other || refuse_overlap(tracer, input, other->real, other->name, error);
}

static bool store(Builder *builder, Tensor *target, Tensor *value, Error *error) {
    Tracer *tracer = (Tracer *)builder;
    TracedInput *input = tracer_input_of(tracer, target);
    if (input && target->storage->version == 0) {
        input->first_write = builder->origin.stack;
    }
    if (input && target->storage->version == 0 && !check_first_write(tracer, input, error)) {
        return false;
    }
    for (const Reader *reader = target->storage->data; reader; reader = reader->next) {
        reader->node->stale |= reader->stale_bit;
    }
    target->storage->data = NULL;

    /* The result of an in-place operation is the target from now on. */
    const Origins *origins = value->node->origins;
    if (value->requires_grad && origins && origins->origin == builder->recorded_origin) {
        add_reader(tracer, target->storage, value->node, STALE_RESULT);
    }
    return true;
}

void tracer_set_random_key(Tracer *tracer, Tensor *key) {
    tracer->given_key = key;
}

static Tensor *first_key(Tracer *tracer, const Layout *shape) {
    Builder *builder = tracer_builder(tracer);
    Trace *trace = &tracer->trace;
    if (tracer->given_key) {
        return emit_transfer(builder, tracer->given_key, shape->device);
    }
    if (!trace->random_key.expression) {
        trace->random_key = symbols_add_scalar(trace->symbols, "random_key", scalar_int(0));
    }
    return build_constant(builder, trace->random_key, DTYPE_INT64, shape);
}

static Tensor *draw_key(Builder *builder, DeviceKind device) {
    Tracer *tracer = (Tracer *)builder;

    /* Added as tensors, since keys wrap around and symbolic integers must not. */
    Layout shape = {.device = device};
    Scalar step = scalar_int((int64_t)(tracer->trace.draw_count++ * RANDOM_KEY_STEP));
    Tensor *first = first_key(tracer, &shape);
    Tensor *distance = build_constant(builder, step, DTYPE_INT64, &shape);
    return BUILD(builder, op_primitive(PRIMITIVE_ADD), NULL, first, distance);
}

static Tensor *literal(Builder *builder, Tensor *data) {
    Tracer *tracer = (Tracer *)builder;
    if (builder->failed) {
        return builder->placeholder;
    }
    Node *node = graph_add_input(tracer->trace.graph, &data->layout, NULL);
    ARRAY_PUSH(&tracer->trace.inputs, (TraceInput){.literal = tensor_retain(data)});

    /* Each call must yield memory of its own. */
    return copy_contiguous(builder, graph_builder_wrap(&tracer->graph_builder, node));
}

Tracer *tracer_new(const Builder *eager, Symbols *symbols) {
    static const BuilderMethods methods = {compute, store, draw_key, literal};
    Tracer *tracer = NEW(Tracer);
    tracer->trace.symbols = symbols_retain(symbols);
    tracer->trace.store = NEW(GraphStore);
    tracer->trace.graph = graph_new(tracer->trace.store, false);
    graph_builder_init(&tracer->graph_builder, eager->context, tracer->trace.graph);

    Builder *builder = tracer_builder(tracer);
    builder->methods = &methods;
    builder->grad_enabled = eager->grad_enabled;
    builder->default_device = eager->default_device;
    return tracer;
}

void tracer_free(Tracer *tracer) {
    if (!tracer) {
        return;
    }
    FOR_EACH(input, &tracer->inputs) {
        tensor_release((*input)->real);
        tensor_release((*input)->stand_in);
    }
    ARRAY_FREE(&tracer->inputs);
    map_free(&tracer->by_storage);
    graph_builder_destroy(&tracer->graph_builder);
    trace_free(&tracer->trace);
    arena_release(&tracer->arena);
    free(tracer);
}

Builder *tracer_builder(Tracer *tracer) {
    return &tracer->graph_builder.builder;
}

/* Links a new input to the others on its storage, and fails if it meets one that has been written.
 * Pieces of one buffer usually come in order, and then need no search. */
static bool find_overlaps(Tracer *tracer, TracedInput *input, Error *error) {
    const Tensor *real = input->real;
    TracedInput *latest = map_get_pointer(&tracer->by_storage, real->storage);
    int64_t start = real->layout.offset;
    int64_t end = start + layout_span(&real->layout);
    input->sharing = latest;
    input->shared_start = latest && latest->shared_start < start ? latest->shared_start : start;
    input->shared_end = latest && latest->shared_end > end ? latest->shared_end : end;
    if (!latest || end <= latest->shared_start || start >= latest->shared_end) {
        return true;
    }
    for (TracedInput *other = latest; other; other = other->sharing) {
        if (!tensors_overlap(other->real, real)) {
            continue;
        }
        if (other->stand_in->storage->version > 0) {
            return refuse_overlap(tracer, other, real, input->name, error);
        }
        other->overlapped = input;
        input->overlapped = input->overlapped ? input->overlapped : other;
    }
    return true;
}

/* Results take their order of strides from their operands. That of a dense input follows from its
 * sizes, but one with gaps has symbols of its own for strides. */
static void guard_stride_order(const Layout *layout) {
    int order[MAX_RANK];
    layout_order(&layout, 1, order);
    Size outer = 0;
    for (int i = 0; i < layout->rank; i++) {
        Size stride = layout->strides[order[i]];
        if (stride == 0 || layout->sizes[order[i]] == 1) {
            continue;
        }
        if (outer != 0) {
            size_holds(outer, RELATION_GT, stride);
        }
        outer = stride;
    }
}

Tensor *tracer_add_input(Tracer *tracer, Tensor *real, const Layout *layout, const char *name,
                         Error *error) {
    GraphStore *store = tracer->trace.store;
    TracedInput *input = ARENA_NEW(&tracer->arena, TracedInput);
    input->index = tracer->inputs.count;
    input->name = arena_string(&store->arena, name);
    input->real = real;
    if (!find_overlaps(tracer, input, error)) {
        return NULL;
    }
    tensor_retain(real);
    if (!layout_is_dense(&real->layout)) {
        guard_stride_order(layout);
    }

    ARRAY_PUSH(&store->input_names, input->name);
    Attributes named = {.input_name = (int)store->input_names.count};
    input->node = graph_add_input(tracer->trace.graph, layout, &named);
    input->node->requires_grad = real->requires_grad;

    input->stand_in = tensor_on(NULL, input->node->layout);
    input->stand_in->storage = storage_new(NULL, 0, error);
    input->stand_in->storage->holds_input = true;
    input->stand_in->node = input->node;
    input->stand_in->requires_grad = real->requires_grad;

    ARRAY_PUSH(&tracer->inputs, input);
    ARRAY_PUSH(&tracer->trace.inputs, (TraceInput){.index = input->index});
    map_put_pointer(&tracer->by_storage, real->storage, input);
    map_put_pointer(&tracer->by_storage, input->stand_in->storage, input);
    return input->stand_in;
}

bool tracer_refused_overlap(const Tracer *tracer, const Tensor **written, const Tensor **other) {
    *written = tracer->overlapping[0];
    *other = tracer->overlapping[1];
    return *written != NULL;
}

bool tracer_has_operations(const Tracer *tracer) {
    return tracer->trace.origins.count > 0;
}
