#include "compiler/passes/gradients/specialize.h"

#include "base/memory.h"
#include "compiler/passes/gradients/autodiff.h"

/* A value that is missing has a NULL image. */
static Node *prune(void *state, Graph *graph, const Node *node, Node *const *inputs) {
    bool any_arrived = false;
    bool all_arrived = true;
    for (int i = 0; i < node->input_count; i++) {
        any_arrived |= inputs[i] && node->inputs[i]->from_cotangent;
        all_arrived &= inputs[i] != NULL;
    }
    if (all_arrived) {
        return node->op == &op_given ? inputs[0] : graph_add_like(graph, node, inputs);
    }
    if (!any_arrived) {
        return NULL;
    }
    if (node->op == op_primitive(PRIMITIVE_ADD)) {
        return inputs[0] ? inputs[0] : inputs[1];
    }

    /* Whatever else joins gradients, such as cat, only moves them, so zeros are safe there. */
    Nodes *operands = state;
    operands->count = 0;
    for (int i = 0; i < node->input_count; i++) {
        const Layout *layout = node->inputs[i]->layout;
        ARRAY_PUSH(operands,
                   inputs[i] ? inputs[i] : graph_add_constant(graph, scalar_int(0), layout));
    }
    return graph_add_like(graph, node, operands->items);
}

Graph *specialize_backward(Context *context, const Graph *backward, const Layout *const *layouts,
                           const bool *wanted) {
    PASS(pass, context, "cut");
    Graph *graph = graph_new(backward->store, false);
    Node **images = NEW_ARRAY(Node *, backward->nodes.count);
    for (size_t i = 0; i < backward->inputs.count; i++) {
        const Node *input = backward->inputs.items[i];
        Node *image =
            graph_add_input(graph, layouts[i] ? layouts[i] : input->layout, input->attributes);
        images[input->id] = layouts[i] ? image : NULL;
    }
    Nodes operands = {0};
    graph_rewrite_into(graph, backward, images, prune, &operands, &pass.phase.work);
    for (size_t i = 0; i < graph->outputs.count; i++) {
        graph->outputs.items[i] = wanted[i] ? graph->outputs.items[i] : NULL;
    }
    ARRAY_FREE(&operands);
    free(images);
    return graph;
}
