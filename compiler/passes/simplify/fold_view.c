#include "compiler/passes/simplify/fold_view.h"

#include "compiler/ops/view.h"

Node *fold_view(Graph *graph, Node *view) {
    Node *operand = view->inputs[0];
    if (operand->op == &op_constant) {
        return graph_add_constant(graph, operand->attributes->scalar, view->layout);
    }
    if (view->layout == operand->layout) {
        return operand;
    }

    /* As when a reduction drops a dimension, and a broadcast puts it back. */
    bool undoes = view->op == &op_reshape && operand->op == &op_reshape &&
                  view->layout == operand->inputs[0]->layout;
    return undoes ? operand->inputs[0] : view;
}

static Node *slice_of_cat(Graph *graph, const Node *cat, const Attributes *slice,
                          const Origins *origins) {
    Size piece_start = 0;
    for (int i = 0; i < cat->input_count; i++) {
        Size length = cat->inputs[i]->layout->sizes[slice->dim];
        Size before = size_resolve(size_sub(slice->slice.start, piece_start));
        Size after = size_resolve(size_sub(size_sub(length, before), slice->slice.length));

        /* A symbolic size compares as negative, so both margins are plain as well. */
        if (before >= 0 && after >= 0) {
            Attributes inside = *slice;
            inside.slice.start = before;
            return fold_view(graph,
                             graph_add(graph, &op_slice, &cat->inputs[i], 1, &inside, origins));
        }
        piece_start = size_add(piece_start, length);
    }
    return NULL;
}

/* Reading the input again is cheaper than storing a wider copy of it. */
static bool widens_an_input(const Node *node) {
    return node->op == op_primitive(PRIMITIVE_CAST) && node->inputs[0]->base->op == &op_input &&
           dtype_size(node->layout->dtype) > dtype_size(node->inputs[0]->layout->dtype);
}

Node *fold_slice(Graph *graph, Node *node, const Attributes *slice, const Origins *origins) {
    if (widens_an_input(node)) {
        Node *part = fold_slice(graph, node->inputs[0], slice, origins);
        return graph_add_like(graph, node, &part);
    }
    if (node->op == &op_cat && node->attributes->dim == slice->dim &&
        node->input_count <= MAX_PIECES && slice->slice.step == 1) {
        Node *inside = slice_of_cat(graph, node, slice, origins);
        if (inside) {
            return inside;
        }
    }
    if (node->op == &op_expand && node->inputs[0]->layout->sizes[slice->dim] == 1) {
        Attributes shorter = *node->attributes;
        shorter.sizes[slice->dim] = slice->slice.length;
        return fold_view(graph, graph_add(graph, &op_expand, node->inputs, 1, &shorter, origins));
    }
    return fold_view(graph, graph_add(graph, &op_slice, &node, 1, slice, origins));
}
