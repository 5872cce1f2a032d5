#include "compiler/graph/inspect.h"

#include "compiler/ops/contraction.h"
#include "compiler/ops/external.h"
#include "compiler/ops/view.h"

static void print_sizes(const Size *sizes, int count, Text *out) {
    for (int i = 0; i < count; i++) {
        text_append(out, i ? ", " : "[");
        size_print(sizes[i], out);
    }
    text_append(out, count ? "]" : "[]");
}

static void print_dims(DimSet dims, Text *out) {
    Size listed[MAX_RANK];
    int count = 0;
    for (int dim = 0; dim < MAX_RANK; dim++) {
        if (dims & (1U << dim)) {
            listed[count++] = dim;
        }
    }
    text_append(out, ", dims=");
    print_sizes(listed, count, out);
}

/* Only what the result's shape does not already show. */
static void print_attributes(const Graph *graph, const Node *node, Text *out) {
    const Attributes *attributes = node->attributes;
    if (node->op == &op_input && attributes->input_name) {
        text_append(out, graph->store->input_names.items[attributes->input_name - 1]);
    } else if (node->op == &op_constant) {
        scalar_print(attributes->scalar, out);
    } else if (node->op == &op_external_result || node->op == &op_side_result) {
        text_format(out, ", %d", attributes->result_index);
    } else if (node->op->kind == OP_FETCH) {
        text_append(out, ", strides=");
        print_sizes(attributes->strides, node->layout->rank, out);
        text_append(out, ", offset=");
        scalar_print(attributes->scalar, out);
    } else if (node->op == &op_permute) {
        text_append(out, ", order=");
        print_sizes(attributes->order, attributes->rank, out);
    } else if (node->op == &op_slice || node->op == &op_slice_scatter) {
        text_format(out, ", dim=%d, start=", attributes->dim);
        size_print(attributes->slice.start, out);
        text_append(out, ", step=");
        size_print(attributes->slice.step, out);
    } else if (attributes->dims) {
        print_dims(attributes->dims, out);
    } else if (attributes->dim || node->op == &op_cat) {
        text_format(out, ", dim=%d", attributes->dim);
    }
}

void node_print(const Graph *graph, const Node *node, Text *out) {
    text_format(out, "%%%d = %s(", node->id, node->op->name);
    for (int i = 0; i < node->input_count; i++) {
        text_format(out, "%s%%%d", i ? ", " : "", node->inputs[i]->id);
    }
    print_attributes(graph, node, out);
    text_append(out, ") : ");
    layout_print(node->layout, out);
    for (const Origins *link = node->origins; link; link = link->next) {
        text_format(out, "%s%s", link == node->origins ? "  # " : ", ", link->origin->name);
    }
}

void graph_print_outputs(const Graph *graph, Text *out) {
    text_append(out, "return");
    FOR_EACH(output, &graph->outputs) {
        text_append(out, output == graph->outputs.items ? " " : ", ");
        if (*output) {
            text_format(out, "%%%d", (*output)->id);
        } else {
            text_append(out, "None");
        }
    }
}

static bool is_member(const Graph *graph, const Node *node, size_t before) {
    return (size_t)node->id < before && graph->nodes.items[node->id] == node;
}

static const char *primitive_flaw(const Node *node) {
    Primitive primitive = node->op->which;
    if (node->input_count != primitive_info[primitive].operand_count) {
        return "it has the wrong number of operands";
    }
    int first = primitive_info[primitive].typing == TYPING_CHOOSES;
    int last = node->input_count - 1 - (primitive_info[primitive].typing == TYPING_CHECKS);
    DType dtype = node->inputs[first]->layout->dtype;
    if (!primitive_takes(primitive, dtype)) {
        return "its primitive does not take that dtype";
    }
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i]->layout->dtype != (i < first || i > last ? DTYPE_BOOL : dtype)) {
            return "its operands differ in dtype";
        }
    }
    return NULL;
}

/* Equal sizes need not be the same expression, so only the hints can be compared. */
static bool same_shape_hints(const Layout *a, const Layout *b) {
    bool same = a->rank == b->rank && a->device == b->device;
    for (int dim = 0; same && dim < a->rank; dim++) {
        same = size_hint(a->sizes[dim]) == size_hint(b->sizes[dim]);
    }
    return same;
}

static const char *flaw(const Graph *graph, const Node *node) {
    for (int i = 0; i < node->input_count; i++) {
        if (!is_member(graph, node->inputs[i], (size_t)node->id)) {
            return "an operand is not an earlier node of the graph";
        }
        if (node->op->kind == OP_POINTWISE &&
            !same_shape_hints(node->inputs[i]->layout, node->layout)) {
            return "its operands differ in shape or device";
        }
    }
    for (int dim = 0; dim < node->layout->rank; dim++) {
        Size size = node->layout->sizes[dim];
        if (size_hint(size) < (size_is_symbolic(size) ? 2 : 0)) {
            return "a size is negative, or symbolic and not settled";
        }
    }
    if (node->op == &op_reshape &&
        size_hint(layout_count(node->layout)) != size_hint(layout_count(node->inputs[0]->layout))) {
        return "it changes the number of elements";
    }
    bool is_primitive = node->op->kind == OP_POINTWISE && node->op == op_primitive(node->op->which);
    return is_primitive ? primitive_flaw(node) : NULL;
}

bool graph_verify(const Graph *graph, Error *error) {
    FOR_EACH(node, &graph->nodes) {
        const char *problem = flaw(graph, *node);
        if (problem) {
            Text line = {0};
            node_print(graph, *node, &line);
            error_at(error, node_location(*node), "%s: %s", text_string(&line), problem);
            text_free(&line);
            return false;
        }
    }
    FOR_EACH(output, &graph->outputs) {
        if (*output && !is_member(graph, *output, graph->nodes.count)) {
            return error_set(error, "an output is not a node of the graph");
        }
    }
    return true;
}
