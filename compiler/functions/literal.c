#include "compiler/functions/literal.h"

#include <inttypes.h>

#include "compiler/eager/transfer.h"
#include "compiler/functions/operands.h"

typedef struct {
    Request *request;
    Layout layout;
    ARRAY(Argument) elements;
    bool all_constant;
} Literal;

/* The first item at each depth gives the shape, which the others must then have. */
static void find_shape(Literal *literal, Argument data) {
    Layout *layout = &literal->layout;
    while (argument_is_sequence(data)) {
        if (layout->rank == MAX_RANK) {
            REFUSE(literal->request, "a tensor may have at most %d dimensions", MAX_RANK);
            return;
        }
        layout->sizes[layout->rank++] = (Size)data.count;
        if (data.count == 0) {
            return;
        }
        data = data.items[0];
    }
}

static void add_element(Literal *literal, Argument element) {
    bool is_single = element.kind == ARGUMENT_TENSOR && layout_count(&element.tensor->layout) == 1;
    if (element.kind != ARGUMENT_SCALAR && !is_single) {
        builder_fail(literal->request->builder, "TypeError",
                     "the elements of a tensor must be numbers, or tensors with one element");
        return;
    }
    DType dtype = argument_is_number(element) ? default_dtype(number_kind(element))
                                              : element.tensor->layout.dtype;
    literal->layout.dtype = promote_dtypes(literal->layout.dtype, dtype);
    literal->all_constant &= element.kind == ARGUMENT_SCALAR && !element.scalar.expression;
    ARRAY_PUSH(&literal->elements, element);
}

static void collect(Literal *literal, Argument data, int dim) {
    Builder *builder = literal->request->builder;
    if (dim == literal->layout.rank) {
        add_element(literal, data);
    } else if (!argument_is_sequence(data) || (Size)data.count != literal->layout.sizes[dim]) {
        builder_fail(builder, "ValueError", "expected a sequence of length %" PRId64 " at dim %d",
                     literal->layout.sizes[dim], dim);
    } else {
        for (size_t i = 0; i < data.count && !builder->failed; i++) {
            collect(literal, data.items[i], dim + 1);
        }
    }
}

static Number stored_value(Scalar scalar, DType dtype) {
    if (dtype_is_floating(dtype)) {
        return (Number){.real = scalar_real(scalar)};
    }
    if (dtype == DTYPE_BOOL) {
        return (Number){.integer = scalar_real(scalar) != 0};
    }
    return scalar_compute(ARITHMETIC_TRUNCATE, scalar, scalar).value;
}

static Tensor *from_constants(const Literal *literal) {
    Builder *builder = literal->request->builder;
    const Layout *layout = &literal->layout;
    HostTensor stored = {.dtype = layout->dtype, .rank = layout->rank};
    for (int dim = 0; dim < layout->rank; dim++) {
        stored.sizes[dim] = layout->sizes[dim];
    }
    stored.data = ARENA_ARRAY(literal->request->arena, Number, literal->elements.count);
    for (size_t i = 0; i < literal->elements.count; i++) {
        Number value = stored_value(literal->elements.items[i].scalar, layout->dtype);
        dtype_store(layout->dtype, stored.data, (int64_t)i, value);
    }

    Error error;
    Tensor *data = tensor_from_host(builder->context, &stored, layout->device, &error);
    if (!data) {
        return builder_fail_with(builder, &error);
    }
    Tensor *result = builder->methods->literal(builder, data);
    tensor_release(data);
    return result;
}

static Tensor *element_tensor(const Literal *literal, Argument element, int rank) {
    Builder *builder = literal->request->builder;
    Layout single = {.device = literal->layout.device, .rank = rank, .sizes = {1}};
    if (element.kind == ARGUMENT_TENSOR) {
        element.tensor = view_reshape(builder, view_detach(builder, element.tensor), 0, NULL);
    }
    return operand_as(builder, element, literal->layout.dtype, &single);
}

/* Elements that are known only when the graph runs are joined then. */
static Tensor *from_elements(const Literal *literal) {
    Builder *builder = literal->request->builder;
    size_t count = literal->elements.count;
    if (literal->layout.rank == 0) {
        return copy_contiguous(builder, element_tensor(literal, literal->elements.items[0], 0));
    }
    Tensor **pieces = ARENA_ARRAY(literal->request->arena, Tensor *, count);
    for (size_t i = 0; i < count; i++) {
        pieces[i] = element_tensor(literal, literal->elements.items[i], 1);
    }
    Tensor *line = build_cat(builder, pieces, (int)count, 0);
    return view_reshape(builder, line, literal->layout.rank, literal->layout.sizes);
}

Tensor *tensor_literal(Request *request, Argument data, Argument dtype, DeviceKind device) {
    Builder *builder = request->builder;
    Literal literal = {.request = request,
                       .layout = {.dtype = DTYPE_BOOL, .device = device},
                       .all_constant = true};
    find_shape(&literal, data);
    collect(&literal, data, 0);
    if (dtype.kind == ARGUMENT_DTYPE) {
        literal.layout.dtype = dtype.dtype;
    } else if (literal.elements.count == 0) {
        literal.layout.dtype = DTYPE_FLOAT32;
    }
    FOR_EACH(element, &literal.elements) {
        if (!dtype_is_floating(literal.layout.dtype)) {
            check_representable(request, *element, literal.layout.dtype);
        }
    }

    Tensor *result = builder->placeholder;
    if (!builder->failed) {
        bool stored = literal.all_constant && literal.layout.rank > 0;
        result = stored ? from_constants(&literal) : from_elements(&literal);
    }
    ARRAY_FREE(&literal.elements);
    return result;
}
