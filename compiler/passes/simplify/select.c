#include "compiler/passes/simplify/select.h"

#include "compiler/ops/view.h"
#include "compiler/passes/simplify/fold_view.h"

enum {
    MAX_STACKED_CHOICES = 4,
};

static bool is_worth_a_pass(const Node *base) {
    int stacked = 0;
    for (; base->op == op_primitive(PRIMITIVE_WHERE); base = base->inputs[2]) {
        if (++stacked == MAX_STACKED_CHOICES) {
            return false;
        }
    }
    return stacked > 0 || base->op->kind == OP_POINTWISE || base->op == &op_constant;
}

static Node *broadcast(Graph *graph, Node *node, const Layout *like) {
    Attributes shape = constant_attributes(scalar_int(0), like->dtype, like);
    return graph_add(graph, &op_expand, &node, 1, &shape, NULL);
}

static Node *apply(Graph *graph, Primitive primitive, Node *first, Node *second) {
    return graph_add(graph, op_primitive(primitive), (Node *[]){first, second}, 2, NULL, NULL);
}

static Node *positions_in(Graph *graph, const Attributes *slice, const Layout *whole) {
    Size extent = whole->sizes[slice->dim];
    bool is_short = !size_is_symbolic(extent) && extent <= INT32_MAX;
    Attributes range = {.dtype = is_short ? DTYPE_INT32 : DTYPE_INT64,
                        .device = whole->device,
                        .rank = 1,
                        .sizes = {extent}};
    Node *index = graph_add(graph, &op_iota, NULL, 0, &range, NULL);

    Attributes along = {.rank = whole->rank};
    for (int dim = 0; dim < whole->rank; dim++) {
        along.sizes[dim] = dim == slice->dim ? extent : 1;
    }
    index = broadcast(graph, graph_add(graph, &op_reshape, &index, 1, &along, NULL), whole);

    Size start = slice->slice.start;
    Size end = size_add(start, slice->slice.length);
    Node *low = graph_add_constant(graph, scalar_from_size(start), index->layout);
    Node *high = graph_add_constant(graph, scalar_from_size(end), index->layout);
    return apply(graph, PRIMITIVE_AND, apply(graph, PRIMITIVE_LE, low, index),
                 apply(graph, PRIMITIVE_LT, index, high));
}

Node *scatter_as_choice(Graph *graph, const Node *model, Node *base, Node *value) {
    const Attributes *slice = model->attributes;
    Size length = slice->slice.length;
    bool is_repeated = length == 1 || (length != 0 && value->layout->strides[slice->dim] == 0);
    if (!is_repeated || slice->slice.step != 1 || !is_worth_a_pass(base)) {
        return NULL;
    }
    Attributes first = {.dim = slice->dim, .slice = {0, 1, 1}};
    Node *operands[] = {positions_in(graph, slice, base->layout),
                        broadcast(graph, fold_slice(graph, value, &first, NULL), base->layout),
                        base};
    return graph_add(graph, op_primitive(PRIMITIVE_WHERE), operands, 3, NULL, model->origins);
}
