/* Views of a whole tensor, and the copies that go with them. */
#include <inttypes.h>

#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/tensor/tape.h"

static bool is_wildcard(Argument size) {
    return scalar_holds(size.scalar, RELATION_EQ, scalar_int(-1));
}

/* A shape with as many elements as the input, in which one size may be -1. */
static Layout shape_for_elements(Request *request) {
    Argument sizes = request->arguments[1];
    Argument *known = arena_copy(request->arena, sizes.items, sizes.count * sizeof *known);
    int inferred = -1;
    for (size_t dim = 0; dim < sizes.count; dim++) {
        if (is_wildcard(known[dim])) {
            if (inferred >= 0) {
                REFUSE(request, "only one dimension can be inferred");
            }
            inferred = (int)dim;
            known[dim].scalar = scalar_int(1);
        }
    }
    Layout shape = shape_of(request, argument_items(ARGUMENT_TUPLE, known, sizes.count));
    if (request->builder->failed) {
        return shape;
    }

    const Layout *input = &tensor_at(request, 0)->layout;
    Size total = layout_count(input);
    Size covered = layout_count(&shape);
    if (inferred < 0 && size_holds(total, RELATION_EQ, covered)) {
        return shape;
    }
    if (inferred >= 0 && covered != 0 && size_holds(size_mod(total, covered), RELATION_EQ, 0)) {
        shape.sizes[inferred] = size_settle(size_div(total, covered));
        return shape;
    }
    if (inferred >= 0) {
        shape.sizes[inferred] = -1;
    }
    REFUSE(request, "shape '%s' is invalid for input of size %" PRId64 ", whose shape is %s",
           shape_text(request, &shape), size_hint(total), shape_text(request, input));
    return shape;
}

static Tensor *reshape(Request *request) {
    Layout shape = shape_for_elements(request);
    return view_reshape(request->builder, tensor_at(request, 0), shape.rank, shape.sizes);
}

static Tensor *view(Request *request) {
    Tensor *input = tensor_at(request, 0);
    Layout shape = shape_for_elements(request);
    Layout viewed;
    if (!request->builder->failed &&
        !layout_view_as(&input->layout, shape.rank, shape.sizes, &viewed)) {
        return REFUSE(request,
                      "view size %s is not compatible with input tensor's size %s and stride (at "
                      "least one dimension spans across two contiguous subspaces). Use "
                      ".reshape(...) instead.",
                      shape_text(request, &shape), shape_text(request, &input->layout));
    }
    return view_reshape(request->builder, input, shape.rank, shape.sizes);
}

static Tensor *flatten(Request *request) {
    Tensor *input = tensor_at(request, 0);
    const Layout *layout = &input->layout;
    int first = dim_of(request, request->arguments[1], layout->rank);
    int last = dim_of(request, request->arguments[2], layout->rank);
    if (first > last) {
        return REFUSE(request, "flatten() has invalid args: start_dim cannot come after end_dim");
    }
    if (first == last) {
        return at_least_1d(request->builder, input);
    }
    Size sizes[MAX_RANK];
    int rank = 0;
    for (int dim = 0; dim < layout->rank; dim++) {
        if (dim > first && dim <= last) {
            sizes[rank - 1] = size_mul(sizes[rank - 1], layout->sizes[dim]);
        } else {
            sizes[rank++] = layout->sizes[dim];
        }
    }
    return view_reshape(request->builder, input, rank, sizes);
}

static Tensor *squeeze(Request *request) {
    Tensor *input = tensor_at(request, 0);
    const Layout *layout = &input->layout;
    DimSet dims = is_given(request, 1) ? dims_of(request, request->arguments[1], layout->rank)
                                       : all_dims(layout);
    for (int dim = 0; dim < layout->rank; dim++) {
        dims &= layout->sizes[dim] == 1 ? ~0U : ~(1U << dim);
    }
    return view_squeeze(request->builder, input, dims);
}

static Tensor *unsqueeze(Request *request) {
    Tensor *input = tensor_at(request, 0);
    int dim = dim_of(request, request->arguments[1], input->layout.rank + 1);
    return view_unsqueeze(request->builder, input, dim);
}

static Tensor *transpose(Request *request) {
    Tensor *input = tensor_at(request, 0);
    int first = dim_of(request, request->arguments[1], input->layout.rank);
    int second = dim_of(request, request->arguments[2], input->layout.rank);
    return view_transpose(request->builder, input, first, second);
}

static Tensor *reverse_dims(Request *request) {
    Tensor *input = tensor_at(request, 0);
    int order[MAX_RANK] = {0};
    for (int dim = 0; dim < input->layout.rank; dim++) {
        order[dim] = input->layout.rank - 1 - dim;
    }
    return view_permute(request->builder, input, order);
}

static Tensor *transpose_matrix(Request *request) {
    const Layout *input = &tensor_at(request, 0)->layout;
    if (input->rank > 2) {
        return REFUSE(request, "t() expects a tensor with <= 2 dimensions, but the shape is %s",
                      shape_text(request, input));
    }
    return reverse_dims(request);
}

static Tensor *permute(Request *request) {
    Tensor *input = tensor_at(request, 0);
    Argument dims = request->arguments[1];
    int rank = input->layout.rank;
    if (dims.count != (size_t)rank) {
        return REFUSE(request, "permute got %zu dimensions for a tensor of shape %s", dims.count,
                      shape_text(request, &input->layout));
    }
    dims_of(request, dims, rank);
    int order[MAX_RANK] = {0};
    for (int dim = 0; dim < rank; dim++) {
        order[dim] = dim_of(request, dims.items[dim], rank);
    }
    return view_permute(request->builder, input, order);
}

static Tensor *expand_to(Request *request, const Layout *shape) {
    Tensor *input = tensor_at(request, 0);
    check_expandable(request, &input->layout, shape);
    return view_expand(request->builder, input, shape->rank, shape->sizes);
}

static Tensor *expand(Request *request) {
    const Layout *input = &tensor_at(request, 0)->layout;
    Argument sizes = request->arguments[1];
    Argument *known = arena_copy(request->arena, sizes.items, sizes.count * sizeof *known);
    for (size_t distance = 1; distance <= sizes.count && distance <= (size_t)input->rank;
         distance++) {
        Argument *size = &known[sizes.count - distance];
        if (is_wildcard(*size)) {
            size->scalar = scalar_from_size(input->sizes[(size_t)input->rank - distance]);
        }
    }
    Layout shape = shape_of(request, argument_items(ARGUMENT_TUPLE, known, sizes.count));
    return expand_to(request, &shape);
}

static Tensor *expand_as(Request *request) {
    return expand_to(request, &tensor_at(request, 1)->layout);
}

static Tensor *contiguous(Request *request) {
    return with_contiguous_strides(request->builder, tensor_at(request, 0));
}

static Tensor *copy(Request *request) {
    Tensor *input = tensor_at(request, 0);
    return copy_like(request->builder, input, &input->layout);
}

static Tensor *detach(Request *request) {
    return view_detach(request->builder, tensor_at(request, 0));
}

static Tensor *detach_in_place(Request *request) {
    Tensor *input = tensor_at(request, 0);
    if (breaks_graph(request, "Tensor.detach_()")) {
        return input;
    }
    if (input->view) {
        return REFUSE(request, "Can't detach views in-place. Use detach() instead.");
    }
    tape_attach(input, NULL, 0);
    return input;
}

static const Definition definitions[] = {
    {"view", METHOD | ALIASES, "Tensor input, ints... size", .tensor = view},
    {"reshape", ANYWHERE | ALIASES, "Tensor input, ints... shape", .tensor = reshape},
    {"flatten", ANYWHERE | ALIASES, "Tensor input, int start_dim=0, int end_dim=-1",
     .tensor = flatten},
    {"squeeze", ALL_FORMS | ALIASES, "Tensor input, ints...? dim=None", .tensor = squeeze},
    {"unsqueeze", ALL_FORMS | ALIASES, "Tensor input, int dim", .tensor = unsqueeze},
    {"transpose", ALL_FORMS | ALIASES, "Tensor input, int dim0, int dim1", .tensor = transpose},
    {"t", ALL_FORMS | ALIASES, "Tensor input", .tensor = transpose_matrix},
    {"T", PROPERTY | ALIASES, "Tensor input", .tensor = reverse_dims},
    {"permute", ANYWHERE | ALIASES, "Tensor input, ints... dims", .tensor = permute},
    {"expand", METHOD | ALIASES, "Tensor input, ints... size", .tensor = expand},
    {"expand_as", METHOD | ALIASES, "Tensor input, Tensor other", .tensor = expand_as},
    {"contiguous", METHOD | ALIASES, "Tensor input", .tensor = contiguous},
    {"clone", ANYWHERE, "Tensor input", .tensor = copy},
    {"detach", ANYWHERE | ALIASES, "Tensor input", .tensor = detach},
    {"detach_", ANYWHERE | ALIASES, "Tensor input", .tensor = detach_in_place},
};

const Section view_section = SECTION("Views and copies", definitions);
