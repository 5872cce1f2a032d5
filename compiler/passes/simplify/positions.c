#include "compiler/passes/simplify/positions.h"

#include <math.h>

#include "compiler/ops/view.h"

enum {
    MAX_VISITS = 24, /* for one use; it bounds the recursions below */
};

static bool is_primitive(const Node *node, Primitive primitive) {
    return node->op == op_primitive(primitive);
}

/* A bound on the magnitude of an int64 node, and of all that it is computed from. */
static double bound_of(const Node *node, int *visits) {
    if (++*visits > MAX_VISITS) {
        return INFINITY;
    }
    if (node->op == &op_iota) {
        Size count = node->layout->sizes[0];
        double promised = node->attributes->is_short ? SHORT_IOTA_LIMIT : INFINITY;
        return size_is_symbolic(count) ? promised : (double)count;
    }
    if (node->op == &op_constant) {
        Scalar value = node->attributes->scalar;
        return value.expression ? INFINITY : fmax(fabs(scalar_real(value)), 1);
    }
    if (node->op->kind == OP_VIEW || is_primitive(node, PRIMITIVE_NEG) ||
        is_primitive(node, PRIMITIVE_ABS)) {
        return bound_of(node->inputs[0], visits);
    }
    bool multiplies = is_primitive(node, PRIMITIVE_MUL);
    if (!multiplies && !is_primitive(node, PRIMITIVE_ADD) && !is_primitive(node, PRIMITIVE_SUB)) {
        return INFINITY;
    }
    double left = bound_of(node->inputs[0], visits);
    double right = bound_of(node->inputs[1], visits);
    return multiplies ? left * right : left + right;
}

static Node *in_int32(Graph *graph, const Node *node) {
    Attributes attributes = *node->attributes;
    if (node_is_generated(node)) {
        attributes.dtype = DTYPE_INT32;
    }
    Node *operands[2];
    for (int i = 0; i < node->input_count; i++) {
        operands[i] = in_int32(graph, node->inputs[i]);
    }
    return graph_add(graph, node->op, operands, node->input_count, &attributes, node->origins);
}

Node *use_short_positions(Graph *graph, const Node *model, Node *const *inputs) {
    bool leaves_int64 =
        is_primitive(model, PRIMITIVE_EQ) || is_primitive(model, PRIMITIVE_NE) ||
        is_primitive(model, PRIMITIVE_LT) || is_primitive(model, PRIMITIVE_LE) ||
        (is_primitive(model, PRIMITIVE_CAST) && model->layout->dtype != DTYPE_INT32);
    if (!leaves_int64 || inputs[0]->layout->dtype != DTYPE_INT64) {
        return NULL;
    }
    int visits = 0;
    for (int i = 0; i < model->input_count; i++) {
        if (!(bound_of(inputs[i], &visits) <= INT32_MAX)) {
            return NULL;
        }
    }
    Node *operands[2];
    for (int i = 0; i < model->input_count; i++) {
        operands[i] = in_int32(graph, inputs[i]);
    }
    return graph_add_like(graph, model, operands);
}
