#include "compiler/tensor/tape.h"

#include "base/memory.h"

TapeEdge tape_edge_of(Tensor *tensor) {
    if (!tensor || !tensor->requires_grad) {
        return (TapeEdge){0};
    }
    if (tensor->producer) {
        return (TapeEdge){.node = tensor->producer, .output_index = tensor->output_index};
    }
    return (TapeEdge){.leaf = tensor};
}

TapeNode *tape_node_new(Context *context, const TapeRule *rule, void *state, Tensor *const *inputs,
                        int input_count, int output_count) {
    /* The edges follow the node in one block. */
    TapeNode *node = memory_new(1, sizeof(TapeNode) + (size_t)input_count * sizeof(TapeEdge));
    *node = (TapeNode){
        .references = 1,
        .time = ++context->tape_clock,
        .rule = rule,
        .state = state,
        .edges = (TapeEdge *)(node + 1),
        .input_count = input_count,
        .output_count = output_count,
    };
    for (int i = 0; i < input_count; i++) {
        TapeEdge edge = tape_edge_of(inputs[i]);
        tape_node_retain(edge.node);
        tensor_retain(edge.leaf);
        node->edges[i] = edge;
    }
    return node;
}

TapeNode *tape_node_retain(TapeNode *node) {
    if (node) {
        node->references++;
    }
    return node;
}

/* Frees the state of a node that lost its last reference, and chains the node to `dead` through
 * the field that held it. Returns the head of the chain. */
static TapeNode *drop_reference(TapeNode *node, TapeNode *dead) {
    if (!node || --node->references > 0) {
        return dead;
    }
    node->rule->free(node->state);
    node->state = dead;
    return node;
}

void tape_node_release(TapeNode *node) {
    TapeNode *dead = drop_reference(node, NULL);
    while (dead) {
        TapeNode *current = dead;
        dead = current->state;
        for (int i = 0; i < current->input_count; i++) {
            dead = drop_reference(current->edges[i].node, dead);
            tensor_release(current->edges[i].leaf);
        }
        free(current);
    }
}

void tape_attach(Tensor *tensor, TapeNode *node, int output_index) {
    TapeNode *old = tensor->producer;
    tensor->producer = tape_node_retain(node);
    tensor->output_index = output_index;
    tensor->requires_grad = node != NULL;
    tape_node_release(old);
}

bool tape_error_modified(const Layout *layout, const char *operation, Error *error) {
    Text description = {0};
    layout_print(layout, &description);
    error_raise(error, "RuntimeError",
                "one of the variables needed for gradient computation has been modified by an "
                "inplace operation: %s, which %s saved",
                text_string(&description), operation ? operation : "an operation");
    text_free(&description);
    return false;
}

bool tape_error_freed(Error *error) {
    return error_raise(
        error, "RuntimeError",
        "Trying to backward through the graph a second time, after its saved tensors "
        "were freed. Pass retain_graph=True to the earlier backward() or "
        "autograd.grad()");
}
