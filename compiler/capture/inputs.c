/* Numbers and tensors as they enter a trace: which of them become symbols, and their guards. */
#include "compiler/capture/tracing.h"
#include "compiler/ops/alias.h"

static bool is_set(const Tracing *trace, CompileOptions option) {
    return trace->interpreter->compiling & option;
}

Value tracing_read_number(Tracing *trace, Source *source) {
    const char *name = source_name(trace, source);
    Scalar number = value_scalar(source->real);
    bool varies = history_number_varies(trace->history, name, number);
    if (is_set(trace, COMPILE_STATIC) || !(varies || is_set(trace, COMPILE_DYNAMIC))) {
        source_guard(trace, source, GUARD_CONSTANT, source->real);
        return source->real;
    }
    Scalar symbol = symbols_add_scalar(trace->entry->guards.symbols, name, number);
    ARRAY_PUSH(&trace->symbols, (TracedSymbol){symbol, name, false});
    source_guard(trace, source, GUARD_NUMBER, value_of_kind(source->real.kind))->slot =
        expression_slot(symbol.expression);
    return value_from_scalar(symbol);
}

/* Replaces the extent by a new symbol, unless it is 0 or 1. Returns the symbol's slot. */
static int make_symbolic(Tracing *trace, Source *source, const char *what, int dim, bool marked,
                         Size *extent) {
    if (*extent < 2) {
        return NO_SLOT;
    }
    Symbols *symbols = trace->entry->guards.symbols;
    const char *name =
        arena_format(symbols_arena(symbols), "%s.%s(%d)", source_name(trace, source), what, dim);
    *extent = symbols_add_size(symbols, name, *extent);
    Scalar symbol = scalar_from_size(*extent);
    ARRAY_PUSH(&trace->symbols, (TracedSymbol){symbol, name, marked});
    return (int)expression_slot(symbol.expression);
}

/* From the smallest stride up, and among equals from the last dimension. */
static void order_by_stride(const Layout *layout, int *order) {
    for (int count = 0; count < layout->rank; count++) {
        int dim = layout->rank - 1 - count;
        int at = count;
        for (; at > 0 && layout->strides[order[at - 1]] > layout->strides[dim]; at--) {
            order[at] = order[at - 1];
        }
        order[at] = dim;
    }
}

/* A stride that just steps over an inner dimension is written as that product, so that a dense
 * tensor stays dense at every size. Any other is a constant, until it has been seen to vary. */
static void choose_strides(Tracing *trace, Source *source, DimSet varying, TensorGuard *guard) {
    const Layout *real = &source->real.tensor->layout;
    Layout *layout = &guard->layout;
    int order[MAX_RANK];
    order_by_stride(real, order);
    for (int i = 0; i < real->rank; i++) {
        int dim = order[i];
        int inner = i - 1;
        for (; inner >= 0; inner--) {
            int64_t size = real->sizes[order[inner]];
            if (real->strides[order[inner]] * (size ? size : 1) == real->strides[dim]) {
                break;
            }
        }
        if (inner >= 0) {
            Size size = layout->sizes[order[inner]];
            layout->strides[dim] = size_mul(layout->strides[order[inner]], size == 0 ? 1 : size);
        } else if (varying & (1U << dim)) {
            guard->stride_slots[dim] =
                make_symbolic(trace, source, "stride", dim, false, &layout->strides[dim]);
        }
        guard->has_symbolic_strides |= size_is_symbolic(layout->strides[dim]);
    }
}

static TensorGuard *describe_tensor(Tracing *trace, Source *source) {
    const Tensor *real = source->real.tensor;
    TensorGuard *guard = ARENA_NEW(symbols_arena(trace->entry->guards.symbols), TensorGuard);
    guard->layout = real->layout;
    guard->layout.offset = 0;
    guard->requires_grad = real->requires_grad;

    VaryingDims varying =
        history_varying_dims(trace->history, source_name(trace, source), &real->layout);
    if (is_set(trace, COMPILE_DYNAMIC | COMPILE_STATIC)) {
        varying.sizes = varying.strides = is_set(trace, COMPILE_DYNAMIC) ? ~0U : 0;
    }
    for (int dim = 0; dim < real->layout.rank; dim++) {
        bool marked = real->marked_dynamic & (1U << dim);
        guard->size_slots[dim] = guard->stride_slots[dim] = NO_SLOT;
        if (marked || varying.sizes & (1U << dim)) {
            guard->size_slots[dim] =
                make_symbolic(trace, source, "size", dim, marked, &guard->layout.sizes[dim]);
        }
    }
    choose_strides(trace, source, varying.strides, guard);
    return guard;
}

Value tracing_read_tensor(Tracing *trace, Source *source) {
    const Source *twin = source_find_twin(trace, source);
    if (twin) {
        return value_retain(twin->traced);
    }
    Builder *eager = &trace->interpreter->eager;
    size_t mark = builder_mark(eager);
    alias_refresh(eager, source->real.tensor);
    builder_release(eager, mark);

    TensorGuard *guard = describe_tensor(trace, source);
    Error error;
    Tensor *stand_in = tracer_add_input(trace->tracer, source->real.tensor, &guard->layout,
                                        source_name(trace, source), &error);
    if (!stand_in) {
        tracing_break(trace, error.message);
        return value_none();
    }
    Guards *guards = &trace->entry->guards;
    guard->input = guards->input_paths.count;
    source_guard(trace, source, GUARD_TENSOR, value_of_kind(VALUE_TENSOR))->tensor = guard;
    ARRAY_PUSH(&guards->input_paths, source->path);
    map_put_pointer(&trace->by_stand_in, stand_in, source);
    return value_tensor(tensor_retain(stand_in));
}
