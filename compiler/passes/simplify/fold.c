#include "compiler/passes/simplify/fold.h"

#include "compiler/ops/view.h"
#include "compiler/passes/simplify/fold_view.h"
#include "compiler/passes/simplify/positions.h"
#include "compiler/passes/simplify/select.h"

static Node *fold_reduction(Graph *graph, Node *reduction) {
    Node *operand = reduction->inputs[0];
    if (layout_is_empty(operand->layout)) {
        /* Of the extremes only all() and any() accept no elements. */
        Number identity = reduction_identity(reduction->op->which, DTYPE_BOOL);
        operand = graph_add_constant(graph, scalar_int(identity.integer), reduction->layout);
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
