/* What a tensor says about itself. None of it builds anything. */
#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"

static const Layout *input_layout(const Request *request) {
    return &tensor_at(request, 0)->layout;
}

static Argument size_argument(Size size) {
    return argument_scalar(scalar_from_size(size_resolve(size)));
}

/* All the sizes, or the one that the second argument asks for. */
static Argument per_dimension(Request *request, const Size *sizes, ArgumentKind kind) {
    int rank = input_layout(request)->rank;
    if (is_given(request, 1)) {
        if (rank == 0) {
            builder_fail(request->builder, "IndexError",
                         "Dimension specified but tensor has no dimensions");
        }
        return size_argument(sizes[dim_of(request, request->arguments[1], rank)]);
    }
    Argument *items = ARENA_ARRAY(request->arena, Argument, (size_t)rank);
    for (int dim = 0; dim < rank; dim++) {
        items[dim] = size_argument(sizes[dim]);
    }
    return argument_items(kind, items, (size_t)rank);
}

static Argument shape(Request *request) {
    return per_dimension(request, input_layout(request)->sizes, ARGUMENT_SHAPE);
}

static Argument stride(Request *request) {
    return per_dimension(request, input_layout(request)->strides, ARGUMENT_TUPLE);
}

static Argument rank(Request *request) {
    return size_argument(input_layout(request)->rank);
}

static Argument element_count(Request *request) {
    return size_argument(layout_count(input_layout(request)));
}

static Argument length(Request *request) {
    if (input_layout(request)->rank == 0) {
        builder_fail(request->builder, "TypeError", "len() of a 0-d tensor");
    }
    return size_argument(input_layout(request)->sizes[0]);
}

static Argument is_contiguous(Request *request) {
    return argument_scalar(scalar_bool(layout_is_contiguous(input_layout(request))));
}

static Argument dtype(Request *request) {
    return (Argument){.kind = ARGUMENT_DTYPE, .dtype = input_layout(request)->dtype};
}

static Argument device(Request *request) {
    return (Argument){.kind = ARGUMENT_DEVICE, .device = input_layout(request)->device};
}

static const Definition definitions[] = {
    {"shape", PROPERTY, "Tensor input", .value = shape},
    {"size", METHOD, "Tensor input, int? dim=None", .value = shape},
    {"stride", METHOD, "Tensor input, int? dim=None", .value = stride},
    {"dim", METHOD, "Tensor input", .value = rank},
    {"ndim", PROPERTY, "Tensor input", .value = rank},
    {"numel", ANYWHERE, "Tensor input", .value = element_count},
    {"__len__", METHOD, "Tensor input", .value = length},
    {"is_contiguous", METHOD, "Tensor input", .value = is_contiguous},
    {"dtype", PROPERTY, "Tensor input", .value = dtype},
    {"device", PROPERTY, "Tensor input", .value = device},
};

const Section property_section = SECTION("Properties", definitions);
