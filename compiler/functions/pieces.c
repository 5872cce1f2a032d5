/* Cutting a tensor into slices, and joining tensors. */
#include <inttypes.h>

#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"

enum {
    MAX_PIECES = 1 << 24,
    MAX_TRACED_PIECES = 1000000, /* one call must not take a graph far past its own limit */
};

typedef struct {
    Request *request;
    Tensor *whole;
    int dim;
    Size extent;
    Size taken;
    Argument *pieces;
    size_t count;
} Cutter;

static Cutter cutter_start(Request *request, Argument dim) {
    Tensor *whole = tensor_at(request, 0);
    if (whole->layout.rank == 0) {
        REFUSE(request, "%s expects at least a 1-dimensional tensor",
               request->builder->origin.name);
    }
    Cutter cutter = {.request = request, .whole = whole};
    cutter.dim = dim_of(request, dim, whole->layout.rank);
    cutter.extent = whole->layout.sizes[cutter.dim];
    return cutter;
}

/* Makes room for the pieces, and returns how many to cut: none after an error. */
static int64_t cutter_plan(Cutter *cutter, int64_t count) {
    if (count > MAX_PIECES) {
        REFUSE(cutter->request, "%" PRId64 " pieces are over the limit of %d", count, MAX_PIECES);
    } else if (count > MAX_TRACED_PIECES && cutter->request->builder->tracing) {
        builder_fail(cutter->request->builder, ERROR_UNTRACEABLE,
                     "a tensor is cut into more than %d pieces", MAX_TRACED_PIECES);
    }
    count = cutter->request->builder->failed ? 0 : count;
    cutter->pieces = ARENA_ARRAY(cutter->request->arena, Argument, (size_t)count);
    return count;
}

static void cut(Cutter *cutter, Size length, bool drops_dim) {
    Builder *builder = cutter->request->builder;
    Tensor *piece =
        view_slice(builder, cutter->whole, cutter->dim, cutter->taken, size_settle(length), 1);
    if (drops_dim) {
        piece = view_squeeze(builder, piece, 1U << cutter->dim);
    }
    if (piece->view) {
        piece->view->one_of_many = true;
    }
    cutter->taken = size_add(cutter->taken, length);
    cutter->pieces[cutter->count++] = argument_tensor(piece);
}

static Argument cutter_finish(const Cutter *cutter) {
    return argument_items(ARGUMENT_TUPLE, cutter->pieces, cutter->count);
}

static Size divide_rounding_up(Size a, Size b) {
    return size_div(size_sub(size_add(a, b), 1), b);
}

/* The last piece takes what is left. */
static Argument cut_evenly(Cutter *cutter, Size length, int64_t count) {
    count = cutter_plan(cutter, count);
    for (int64_t i = 0; i < count; i++) {
        cut(cutter, i + 1 < count ? length : size_sub(cutter->extent, cutter->taken), false);
    }
    return cutter_finish(cutter);
}

static Argument chunk(Request *request) {
    Cutter cutter = cutter_start(request, request->arguments[2]);
    int64_t chunks = scalar_fix(scalar_at(request, 1)).value.integer;
    if (chunks <= 0) {
        REFUSE(request, "chunk expects `chunks` to be greater than 0, got: %" PRId64, chunks);
        return argument_none();
    }
    if (size_holds(size_mod(cutter.extent, chunks), RELATION_EQ, 0)) {
        /* One expression for all the lengths lets the pieces meet with no further guard. */
        Size length = size_div(cutter.extent, chunks);
        for (int64_t left = cutter_plan(&cutter, chunks); left > 0; left--) {
            cut(&cutter, length, false);
        }
        return cutter_finish(&cutter);
    }
    Size length = size_add(size_div(cutter.extent, chunks), 1);
    return cut_evenly(&cutter, length, size_fix(divide_rounding_up(cutter.extent, length)));
}

static Argument split_evenly(Request *request) {
    Cutter cutter = cutter_start(request, request->arguments[2]);
    Size length = scalar_to_size(scalar_at(request, 1));
    if (size_holds(length, RELATION_LT, cutter.extent == 0 ? 0 : 1)) {
        REFUSE(request, "split cannot cut a dimension of size %" PRId64 " into pieces of %" PRId64,
               size_hint(cutter.extent), size_hint(length));
        return argument_none();
    }
    bool whole = size_holds(cutter.extent, RELATION_LE, length);
    return cut_evenly(&cutter, length,
                      whole ? 1 : size_fix(divide_rounding_up(cutter.extent, length)));
}

static Argument split_as_listed(Request *request) {
    Cutter cutter = cutter_start(request, request->arguments[2]);
    Argument lengths = request->arguments[1];
    Size total = 0;
    bool valid = true;
    for (size_t i = 0; valid && i < lengths.count; i++) {
        Size length = scalar_to_size(lengths.items[i].scalar);
        valid = size_holds(length, RELATION_GE, 0) && size_hint(length) <= size_hint(cutter.extent);
        total = size_add(total, length);
    }
    if (!valid || !size_holds(total, RELATION_EQ, cutter.extent)) {
        REFUSE(request,
               "split expects sizes that are not negative and sum exactly to %" PRId64
               ", the size of dimension %d in the shape %s",
               size_hint(cutter.extent), cutter.dim, shape_text(request, &cutter.whole->layout));
    }
    int64_t count = cutter_plan(&cutter, (int64_t)lengths.count);
    for (int64_t i = 0; i < count; i++) {
        cut(&cutter, scalar_to_size(lengths.items[i].scalar), false);
    }
    return cutter_finish(&cutter);
}

static Argument unbind(Request *request) {
    Cutter cutter = cutter_start(request, request->arguments[1]);
    for (int64_t left = cutter_plan(&cutter, size_fix(cutter.extent)); left > 0; left--) {
        cut(&cutter, 1, true);
    }
    return cutter_finish(&cutter);
}

static Argument iterate(Request *request) {
    if (tensor_at(request, 0)->layout.rank == 0) {
        builder_fail(request->builder, "TypeError", "iteration over a 0-d tensor");
    }
    request->arguments[1] = argument_scalar(scalar_int(0));
    return unbind(request);
}

/* ---- Joining ---- */

/* The tensors of the first argument, in their common dtype. NULL if there are none. */
static Tensor **promoted_pieces(Request *request) {
    Argument list = request->arguments[0];
    if (list.count == 0) {
        builder_fail(request->builder, "ValueError", "%s expected a non-empty list of Tensors",
                     request->definition->name);
        return NULL;
    }
    DType dtype = DTYPE_BOOL;
    for (size_t i = 0; i < list.count; i++) {
        check_same_device(request, &list.items[0].tensor->layout, &list.items[i].tensor->layout);
        dtype = promote_dtypes(dtype, list.items[i].tensor->layout.dtype);
    }
    Tensor **pieces = ARENA_ARRAY(request->arena, Tensor *, list.count);
    for (size_t i = 0; i < list.count; i++) {
        pieces[i] = emit_cast(request->builder, list.items[i].tensor, dtype);
    }
    return pieces;
}

/* For old programs' sake, cat takes a tensor of shape [0] beside tensors of any shape. */
static bool is_legacy_empty(const Tensor *tensor) {
    return tensor->layout.rank == 1 && tensor->layout.sizes[0] == 0;
}

static bool all_are_channels_last(Tensor *const *pieces, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!layout_is_channels_last(&pieces[i]->layout)) {
            return false;
        }
    }
    return true;
}

/* The result is contiguous, unless every piece keeps its channels last. */
static Tensor *join(Request *request, Tensor *const *pieces, size_t count, int dim) {
    if (!all_are_channels_last(pieces, count)) {
        return build_cat(request->builder, pieces, (int)count, dim);
    }
    int rank = pieces[0]->layout.rank;
    int inward[MAX_RANK] = {0};
    int back[MAX_RANK] = {0};
    for (int i = 1; i < rank; i++) {
        inward[i] = i + 1 < rank ? i + 1 : 1;
        back[inward[i]] = i;
    }
    Tensor **turned = ARENA_ARRAY(request->arena, Tensor *, count);
    for (size_t i = 0; i < count; i++) {
        turned[i] = view_permute(request->builder, pieces[i], inward);
    }
    return view_permute(request->builder,
                        build_cat(request->builder, turned, (int)count, back[dim]), back);
}

static Tensor *cat(Request *request) {
    Builder *builder = request->builder;
    size_t count = request->arguments[0].count;
    Tensor **pieces = promoted_pieces(request);
    if (builder->failed) {
        return builder->placeholder;
    }
    size_t first = 0;
    while (first < count && is_legacy_empty(pieces[first])) {
        first++;
    }
    if (first == count) {
        return build_cat(builder, pieces, (int)count, 0);
    }

    const Layout *model = &pieces[first]->layout;
    Layout shape = *model;
    int dim = dim_of(request, request->arguments[1], shape.rank);
    for (size_t i = 0; i < count; i++) {
        const Layout *layout = &pieces[i]->layout;
        shape.sizes[dim] = is_legacy_empty(pieces[i]) ? 0 : layout->sizes[dim];
        if (layout->rank == 0) {
            REFUSE(request, "zero-dimensional tensor (at position %zu) cannot be concatenated", i);
        } else if (is_legacy_empty(pieces[i])) {
            pieces[i] = view_reshape(builder, pieces[i], shape.rank, shape.sizes);
        } else if (!same_shape(layout, &shape)) {
            REFUSE(request,
                   "Sizes of tensors must match except in dimension %d, but got the shapes %s and, "
                   "for tensor number %zu in the list, %s",
                   dim, shape_text(request, model), i, shape_text(request, layout));
        }
    }
    return join(request, pieces, count, dim);
}

static Tensor *stack(Request *request) {
    Builder *builder = request->builder;
    size_t count = request->arguments[0].count;
    Tensor **pieces = promoted_pieces(request);
    if (builder->failed) {
        return builder->placeholder;
    }
    const Layout *model = &pieces[0]->layout;
    int dim = dim_of(request, request->arguments[1], model->rank + 1);
    for (size_t i = 0; i < count; i++) {
        if (!same_shape(&pieces[i]->layout, model)) {
            REFUSE(request,
                   "stack expects each tensor to be equal size, but got %s at entry 0 and %s at "
                   "entry %zu",
                   shape_text(request, model), shape_text(request, &pieces[i]->layout), i);
        }
    }

    /* PyTorch joins the pieces along an existing dimension where it can, and then splits that. */
    if (dim < model->rank && all_are_channels_last(pieces, count)) {
        Layout shape = view_unsqueeze(builder, pieces[0], dim)->layout;
        shape.sizes[dim] = (Size)count;
        return view_reshape(builder, join(request, pieces, count, dim), shape.rank, shape.sizes);
    }
    for (size_t i = 0; i < count; i++) {
        pieces[i] = view_unsqueeze(builder, pieces[i], dim);
    }
    return join(request, pieces, count, dim);
}

static const Definition definitions[] = {
    {"chunk", ANYWHERE, "Tensor input, int chunks, int dim=0", .value = chunk},
    {"split", TORCH, "Tensor tensor, int split_size_or_sections, int dim=0", .value = split_evenly},
    {"split", TORCH, "Tensor tensor, ints split_size_or_sections, int dim=0",
     .value = split_as_listed},
    {"split", METHOD, "Tensor input, int split_size, int dim=0", .value = split_evenly},
    {"split", METHOD, "Tensor input, ints split_size, int dim=0", .value = split_as_listed},
    {"unbind", ANYWHERE, "Tensor input, int dim=0", .value = unbind},
    {"__iter__", METHOD, "Tensor input", .value = iterate},
    {"cat", TORCH, "Tensors tensors, int dim=0", .tensor = cat},
    {"stack", TORCH, "Tensors tensors, int dim=0", .tensor = stack},
};

const Section pieces_section = SECTION("Cutting and joining", definitions);
