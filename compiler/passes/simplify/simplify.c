#include "compiler/passes/simplify/simplify.h"

#include "compiler/ops/view.h"

static Node *fold_view(Graph *graph, Node *view) {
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
        Size before = size_resolve(size_sub(slice->sizes[SLICE_START], piece_start));
        Size after = size_resolve(size_sub(size_sub(length, before), slice->sizes[SLICE_LENGTH]));

        /* A symbolic size compares as negative, so both margins are plain as well. */
        if (before >= 0 && after >= 0) {
            Attributes inside = *slice;
            inside.sizes[SLICE_START] = before;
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
        node->input_count <= MAX_PIECES && slice->sizes[SLICE_STEP] == 1) {
        Node *inside = slice_of_cat(graph, node, slice, origins);
        if (inside) {
            return inside;
        }
    }
    if (node->op == &op_expand && node->inputs[0]->layout->sizes[slice->dim] == 1) {
        Attributes shorter = *node->attributes;
        shorter.sizes[slice->dim] = slice->sizes[SLICE_LENGTH];
        return fold_view(graph, graph_add(graph, &op_expand, node->inputs, 1, &shorter, origins));
    }
    return fold_view(graph, graph_add(graph, &op_slice, &node, 1, slice, origins));
}

static Node *fold_reduction(Graph *graph, Node *reduction) {
    Node *operand = reduction->inputs[0];
    if (layout_is_empty(operand->layout)) {
        /* Of the extremes only all() and any() accept no elements. */
        bool one = reduction->op->which == REDUCTION_PROD || reduction->op->which == REDUCTION_MIN;
        operand = graph_add_constant(graph, scalar_int(one), reduction->layout);
    } else if (!layout_same_shape(operand->layout, reduction->layout)) {
        return reduction;
    }
    return graph_add_copy(graph, operand, reduction->layout, reduction->origins);
}

static Node *fold_cat(Graph *graph, const Node *model, Node *const *inputs) {
    Nodes pieces = {0};
    for (int i = 0; i < model->input_count; i++) {
        if (inputs[i]->layout->sizes[model->attributes->dim] != 0) {
            ARRAY_PUSH(&pieces, inputs[i]);
        }
    }
    Node *cat = pieces.count > 1 ? graph_add(graph, &op_cat, pieces.items, (int)pieces.count,
                                             model->attributes, model->origins)
                                 : graph_add_copy(graph, pieces.count ? pieces.items[0] : inputs[0],
                                                  model->layout, model->origins);
    ARRAY_FREE(&pieces);
    return cat;
}

/* An in-place operation copies its own result. Other copies stay, so that they can be reported. */
static Node *fold_copy(Node *copy) {
    Node *operand = copy->inputs[0];
    bool is_own_result = copy->origins && operand->origins &&
                         copy->origins->origin == operand->origins->origin &&
                         operand->op->kind != OP_VIEW && !node_is_generated(operand);
    return is_own_result && operand->layout == copy->layout ? operand : copy;
}

static Node *fold_quietly(Graph *graph, const Node *model, Node *const *inputs) {
    if (model->op == &op_slice) {
        return fold_slice(graph, inputs[0], model->attributes, model->origins);
    }
    if (model->op == &op_cat) {
        return fold_cat(graph, model, inputs);
    }
    Node *node = model->op == &op_slice_scatter
                     ? scatter_as_choice(graph, model, inputs[0], inputs[1])
                     : use_short_positions(graph, model, inputs);
    node = node ? node : graph_add_like(graph, model, inputs);
    if (node->op->kind == OP_VIEW) {
        return fold_view(graph, node);
    }
    if (node->op->kind == OP_REDUCTION) {
        return fold_reduction(graph, node);
    }
    return node->op == &op_copy ? fold_copy(node) : node;
}

Node *fold(Pass *pass, Graph *graph, const Node *model, Node *const *inputs) {
    Node *node = fold_quietly(graph, model, inputs);
    if (node->op != model->op) {
        pass_note(pass, DUMP_UPDATE, model, "%%%d (%s) folds to %s", model->id, model->op->name,
                  node->op->name);
    }
    return node;
}

static bool contains(const Graph *graph, const Op *op) {
    FOR_EACH(node, &graph->nodes) {
        if ((*node)->op == op) {
            return true;
        }
    }
    return false;
}

bool simplify(Context *context, Graph **graph, Error *error) {
    PASS(pass, context, "simplify");
    phase_count(&pass.phase, "nodes_before", (int64_t)(*graph)->nodes.count);
    if (contains(*graph, &op_cat)) {
        graph_replace(graph, distribute_over_cat(&pass, *graph));
    }
    graph_replace(graph, hoist_slices(&pass, *graph));
    return pass_review(&pass, "graph", *graph, error);
}
