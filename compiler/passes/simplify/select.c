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

Node *repeat_along(Graph *graph, Node *node, const Layout *whole, int dim) {
    Attributes first = {.dim = dim, .slice = {0, 1, 1}};
    return broadcast(graph, fold_slice(graph, node, &first, NULL), whole);
}

Node *positions_along(Graph *graph, const Layout *whole, int dim) {
    Size extent = whole->sizes[dim];
    bool is_short = !size_is_symbolic(extent) && extent <= INT32_MAX;
    Attributes range = {.dtype = is_short ? DTYPE_INT32 : DTYPE_INT64,
                        .device = whole->device,
                        .rank = 1,
                        .sizes = {extent}};
    Node *index = graph_add(graph, &op_iota, NULL, 0, &range, NULL);

    Attributes along = {.rank = whole->rank};
    for (int i = 0; i < whole->rank; i++) {
        along.sizes[i] = i == dim ? extent : 1;
    }
    return broadcast(graph, graph_add(graph, &op_reshape, &index, 1, &along, NULL), whole);
}

Node *positions_between(Graph *graph, Node *index, Size start, Size end) {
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
    Node *repeated = repeat_along(graph, value, base->layout, slice->dim);
    Node *index = positions_along(graph, base->layout, slice->dim);
    Size start = slice->slice.start;
    Node *operands[] = {positions_between(graph, index, start, size_add(start, length)), repeated,
                        base};
    return graph_add(graph, op_primitive(PRIMITIVE_WHERE), operands, 3, NULL, model->origins);
}
