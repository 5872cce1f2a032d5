#include "compiler/passes/simplify/mask.h"

#include "base/memory.h"
#include "compiler/ops/contraction.h"
#include "compiler/ops/lookup.h"
#include "compiler/ops/view.h"
#include "compiler/passes/simplify/select.h"

enum {
    MAX_MASKED_PIECES = 4,
    MAX_VISITS = 48, /* for one cat; it bounds the recursions below */

    /* A computed piece may be this many times shorter than the whole, unless that is small. */
    MAX_WASTE = 4,
    SMALL_CAT = 1 << 12,
};

/* ---- Which pieces can be stretched to the length of the whole ---- */

static bool is_repeated(const Node *node, int dim) {
    return node->layout->sizes[dim] == 1 || node->layout->strides[dim] == 0;
}

/* No later pass changes how these lie. */
static bool is_in_memory(const Node *node) {
    const Op *op = node->base->op;
    return op == &op_input || op == &op_side_result || op->kind == OP_LIBRARY ||
           op->kind == OP_EXTERNAL;
}

static bool counts_along(const Node *node, int dim) {
    const Layout *layout = node->layout;
    bool counts = node->base->op == &op_iota && layout->offset == 0;
    for (int i = 0; counts && i < layout->rank; i++) {
        counts = i == dim ? layout->strides[i] == 1 : is_repeated(node, i);
    }
    return counts;
}

/* A masked load gives zeros, which must not be able to cause a fault. */
static bool is_harmless(const Context *context, const Node *node) {
    if (node->op->kind != OP_POINTWISE || node_is_kept_unfused(context, node)) {
        return false;
    }
    return node->op == &op_copy || !primitive_fault(node->op->which, node->layout->dtype);
}

static bool can_stretch(const Context *context, const Node *node, int dim, int *visits) {
    if (++*visits > MAX_VISITS) {
        return false;
    }
    if (is_repeated(node, dim) || is_in_memory(node) || counts_along(node, dim)) {
        return true;
    }
    bool can = node->op == &op_fetch || is_harmless(context, node);
    for (int i = 0; can && i < node->input_count - (node->op == &op_fetch); i++) {
        can = can_stretch(context, node->inputs[i], dim, visits);
    }
    return can;
}

static bool wastes_little(const Node *cat, const Node *piece) {
    int dim = cat->attributes->dim;
    Size count = layout_count(cat->layout);
    return is_repeated(piece, dim) || is_in_memory(piece) ||
           (!size_is_symbolic(count) && count <= SMALL_CAT) ||
           MAX_WASTE * size_hint(piece->layout->sizes[dim]) >= size_hint(cat->layout->sizes[dim]);
}

bool cat_can_be_masked(const Context *context, const Node *cat) {
    bool can = cat->input_count <= MAX_MASKED_PIECES && !layout_is_empty(cat->layout) &&
               !node_is_kept_unfused(context, cat);
    int visits = 0;
    for (int i = 0; can && i < cat->input_count; i++) {
        can = wastes_little(cat, cat->inputs[i]) &&
              can_stretch(context, cat->inputs[i], cat->attributes->dim, &visits);
    }
    return can;
}

bool cat_is_uneven(const Node *cat) {
    bool uneven = false;
    for (int i = 1; i < cat->input_count; i++) {
        uneven |= !layout_same_shape(cat->inputs[i]->layout, cat->inputs[0]->layout);
    }
    return uneven;
}

/* ---- Stretching ---- */

/* Where a piece lies in the result. It may stick out at either end. */
typedef struct {
    Graph *graph;
    const Origins *origins;
    const Layout *whole;
    int dim;
    Size start;
    Node *inside;
} Stretch;

static Node *apply(const Stretch *stretch, Primitive primitive, Node *const *operands) {
    return graph_add(stretch->graph, op_primitive(primitive), operands,
                     primitive_info[primitive].operand_count, NULL, stretch->origins);
}

static Node *add_fetch(const Stretch *stretch, Node *const *operands, const Size *strides,
                       Size offset, const Origins *origins) {
    Size before = size_mul(stretch->start, strides[stretch->dim]);
    Attributes attributes = {.scalar = scalar_from_size(size_sub(offset, before))};
    for (int dim = 0; dim < stretch->whole->rank; dim++) {
        attributes.strides[dim] = strides[dim];
    }
    return graph_add(stretch->graph, &op_fetch, operands, FETCH_SOURCE + 1, &attributes, origins);
}

static Node *constant_of(const Stretch *stretch, Size value, DType dtype) {
    Layout like = *stretch->whole;
    like.dtype = dtype;
    return graph_add_constant(stretch->graph, scalar_from_size(value), &like);
}

static Node *stretch_positions(const Stretch *stretch, DType dtype) {
    Node *positions = positions_along(stretch->graph, stretch->whole, stretch->dim);
    if (positions->layout->dtype != dtype) {
        positions = graph_add(stretch->graph, op_primitive(PRIMITIVE_CAST), &positions, 1,
                              &(Attributes){.dtype = dtype}, stretch->origins);
    }
    Node *start = constant_of(stretch, stretch->start, dtype);
    return apply(stretch, PRIMITIVE_SUB, (Node *[]){positions, start});
}

/* Has the shape of the whole, and the node's values where the piece lies. */
static Node *stretch_node(const Stretch *stretch, Node *node) {
    if (is_repeated(node, stretch->dim)) {
        Layout shape = *node->layout;
        shape.sizes[stretch->dim] = stretch->whole->sizes[stretch->dim];
        return repeat_along(stretch->graph, node, &shape, stretch->dim);
    }
    if (is_in_memory(node)) {
        Node *operands[] = {constant_of(stretch, 0, DTYPE_INT64), stretch->inside, node};
        return add_fetch(stretch, operands, node->layout->strides, 0, stretch->origins);
    }
    if (counts_along(node, stretch->dim)) {
        return stretch_positions(stretch, node->layout->dtype);
    }
    Node *operands[PRIMITIVE_MAX_OPERANDS];
    for (int i = 0; i < node->input_count; i++) {
        bool is_source = node->op == &op_fetch && i == FETCH_SOURCE;
        operands[i] = is_source ? node->inputs[i] : stretch_node(stretch, node->inputs[i]);
    }
    if (node->op != &op_fetch) {
        return graph_add_like(stretch->graph, node, operands);
    }
    operands[FETCH_MASK] =
        apply(stretch, PRIMITIVE_AND, (Node *[]){operands[FETCH_MASK], stretch->inside});
    return add_fetch(stretch, operands, node->attributes->strides,
                     scalar_to_size(node->attributes->scalar), node->origins);
}

/* The part of the cat that has the shape of `whole`, and in which its first piece is at `start`. */
static Node *add_choice(Graph *graph, const Node *cat, const Layout *whole, Size start) {
    Stretch stretch = {graph, cat->origins, whole, cat->attributes->dim, start, NULL};
    Node *positions = positions_along(graph, whole, stretch.dim);
    Node *chosen = NULL;
    for (int i = 0; i < cat->input_count; i++) {
        Size end = size_add(stretch.start, cat->inputs[i]->layout->sizes[stretch.dim]);
        stretch.inside = positions_between(graph, positions, stretch.start, end);
        Node *piece = stretch_node(&stretch, cat->inputs[i]);
        chosen = chosen
                     ? apply(&stretch, PRIMITIVE_WHERE, (Node *[]){stretch.inside, piece, chosen})
                     : piece;
        stretch.start = end;
    }
    return chosen;
}

/* ---- The pass ---- */

typedef struct {
    Pass *pass;
    bool *feeds_kernel; /* by the old graph's ids */
    Map cats; /* for the image of each cat that became a choice, the cat on new operands */
} Masking;

static bool *find_what_feeds_kernels(const Graph *graph) {
    int *uses = graph_count_uses(graph);
    bool *feeds = NEW_ARRAY(bool, graph->nodes.count);
    FOR_EACH(item, &graph->nodes) {
        const Node *node = *item;
        bool computes = node->op->kind == OP_POINTWISE || node->op->kind == OP_REDUCTION;
        for (int i = 0; computes && uses[node->id] && i < node->input_count; i++) {
            feeds[node->inputs[i]->base->id] = true;
        }
    }
    free(uses);
    return feeds;
}

static bool should_mask(const Masking *masking, const Node *old, const Node *cat) {
    return (cat_is_uneven(cat) || masking->feeds_kernel[old->id]) &&
           cat_can_be_masked(masking->pass->context, cat);
}

static Node *mask(void *state, Graph *graph, const Node *node, Node *const *inputs) {
    Masking *masking = state;
    const Attributes *slice = node->attributes;
    const Node *sliced = node->op == &op_slice ? map_get_pointer(&masking->cats, inputs[0]) : NULL;
    if (sliced && sliced->attributes->dim == slice->dim && slice->slice.step == 1 &&
        !layout_is_empty(node->layout)) {
        return add_choice(graph, sliced, node->layout, size_sub(0, slice->slice.start));
    }
    Node *image = graph_add_like(graph, node, inputs);
    if (node->op != &op_cat || !should_mask(masking, node, image)) {
        return image;
    }
    pass_note(masking->pass, DUMP_UPDATE, node, "%%%d (cat) becomes a choice among masked loads",
              node->id);
    Node *choice = add_choice(graph, image, image->layout, 0);
    map_put_pointer(&masking->cats, choice, image);
    return choice;
}

Graph *mask_cats(Pass *pass, const Graph *graph) {
    Masking masking = {pass, .feeds_kernel = find_what_feeds_kernels(graph)};
    Graph *next = graph_rewrite(graph, true, mask, &masking, &pass->phase.work);
    free(masking.feeds_kernel);
    map_free(&masking.cats);
    return next;
}
