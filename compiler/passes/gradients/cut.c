#include "compiler/passes/gradients/cut.h"

#include "base/memory.h"
#include "compiler/ops/view.h"

enum {
    MAX_SOURCES = 6,
};

typedef struct {
    bool in_forward;
    bool in_backward;
    bool read_by_backward; /* by a node that the forward pass does not have */
    bool is_output;
    bool feeds_library; /* so the forward pass stores it in any case */
    bool is_kept;       /* would be saved, rather than recomputed, if it were needed */
    bool is_random;     /* recomputing it draws random numbers again, which is slow */

    /* The kept nodes that recomputing it would read. */
    int source_count;
    int sources[MAX_SOURCES];
} Facts;

typedef struct {
    Pass *pass;
    const Graph *joint;
    size_t input_count;
    size_t output_count;
    Facts *facts;
} Cutter;

static double bytes_of(const Node *node) {
    return (double)layout_span(node->layout) * (double)dtype_size(node->layout->dtype);
}

static void mark_forward(Cutter *cutter) {
    const Graph *joint = cutter->joint;
    for (size_t i = 0; i < joint->outputs.count; i++) {
        const Node *output = joint->outputs.items[i];
        if (i < cutter->output_count) {
            cutter->facts[output->id].in_forward = true;
            cutter->facts[output->base->id].is_output = true;
        } else if (output) {
            cutter->facts[output->id].in_backward = true;
        }
    }
    for (size_t id = joint->nodes.count; id-- > 0;) {
        const Node *node = joint->nodes.items[id];
        for (int i = 0; i < node->input_count; i++) {
            Facts *operand = &cutter->facts[node->inputs[i]->id];
            operand->in_forward |= cutter->facts[id].in_forward;
            operand->read_by_backward |= !cutter->facts[id].in_forward;
            cutter->facts[node->inputs[i]->base->id].feeds_library |=
                cutter->facts[id].in_forward && node->op->kind == OP_LIBRARY;
        }
        cutter->pass->phase.work += 1 + node->input_count;
    }
}

/* Returns false if there is no room. */
static bool add_source(Facts *facts, int source) {
    for (int i = 0; i < facts->source_count; i++) {
        if (facts->sources[i] == source) {
            return true;
        }
    }
    if (facts->source_count == MAX_SOURCES) {
        return false;
    }
    facts->sources[facts->source_count++] = source;
    return true;
}

static bool is_worth_keeping(const Cutter *cutter, const Node *node) {
    Facts *facts = &cutter->facts[node->id];
    bool few_sources = true;
    facts->is_random = node->op == op_primitive(PRIMITIVE_UNIFORM);
    for (int i = 0; i < node->input_count; i++) {
        const Facts *operand = &cutter->facts[node->inputs[i]->id];
        facts->is_random |= operand->is_random;
        for (int j = 0; j < operand->source_count; j++) {
            few_sources = add_source(facts, operand->sources[j]) && few_sources;
        }
    }
    if (node->op->kind == OP_VIEW || node_is_generated(node)) {
        return false;
    }
    if (node->op->kind != OP_POINTWISE && node->op != &op_cat) {
        return true;
    }
    if (!few_sources || facts->feeds_library || (facts->is_output && facts->read_by_backward) ||
        (facts->is_random && node->layout->dtype == DTYPE_BOOL)) {
        return true;
    }

    /* A source is read only as far as this node reaches into it, and a broadcast one is nearly
     * free. */
    double count = (double)size_hint(layout_count(node->layout));
    double read = 0;
    for (int i = 0; i < facts->source_count; i++) {
        const Layout *source = cutter->joint->nodes.items[facts->sources[i]]->layout;
        read +=
            (double)layout_span(source) >= count ? count * (double)dtype_size(source->dtype) : 0;
    }
    return read > 2 * bytes_of(node) && node->layout->dtype != DTYPE_BOOL;
}

static void choose_kept(Cutter *cutter) {
    FOR_EACH(item, &cutter->joint->nodes) {
        const Node *node = *item;
        Facts *facts = &cutter->facts[node->id];
        bool is_forward_input = node->op == &op_input && !node->from_cotangent;
        if (is_forward_input || (facts->in_forward && is_worth_keeping(cutter, node))) {
            facts->is_kept = true;
            facts->is_random = false;
            facts->source_count = 1;
            facts->sources[0] = node->id;
        }
        cutter->pass->phase.work += 1 + node->input_count;
    }
}

static void mark_backward(Cutter *cutter) {
    for (size_t id = cutter->joint->nodes.count; id-- > 0;) {
        const Node *node = cutter->joint->nodes.items[id];
        const Facts *facts = &cutter->facts[id];
        if (!facts->in_backward) {
            continue;
        }
        if (facts->is_kept || (facts->in_forward && node->op->kind == OP_POINTWISE)) {
            pass_note(cutter->pass, facts->is_kept ? DUMP_UPDATE : DUMP_DEBUG, node,
                      "%%%d (%s) is %s", node->id, node->op->name,
                      facts->is_kept ? "saved" : "recomputed");
        }
        for (int i = 0; !facts->is_kept && i < node->input_count; i++) {
            cutter->facts[node->inputs[i]->id].in_backward = true;
        }
    }
}

static bool is_saved(const Cutter *cutter, const Node *node) {
    return cutter->facts[node->id].is_kept && cutter->facts[node->id].in_backward;
}

/* Copies the nodes of one side that have no image yet. */
static void copy_side(const Cutter *cutter, bool forward, Graph *graph, Node **images) {
    Nodes operands = {0};
    FOR_EACH(item, &cutter->joint->nodes) {
        const Node *node = *item;
        const Facts *facts = &cutter->facts[node->id];
        if (images[node->id] || !(forward ? facts->in_forward : facts->in_backward)) {
            continue;
        }
        operands.count = 0;
        for (int i = 0; i < node->input_count; i++) {
            ARRAY_PUSH(&operands, images[node->inputs[i]->id]);
        }
        images[node->id] = graph_add_like(graph, node, operands.items);
        cutter->pass->phase.work += 1 + node->input_count;
    }
    ARRAY_FREE(&operands);
}

static Graph *make_forward(const Cutter *cutter) {
    const Graph *joint = cutter->joint;
    Graph *graph = graph_new(joint->store, false);
    Node **images = NEW_ARRAY(Node *, joint->nodes.count);
    for (size_t i = 0; i < cutter->input_count; i++) {
        const Node *input = joint->inputs.items[i];
        images[input->id] = graph_add_input(graph, input->layout, input->attributes);
    }
    copy_side(cutter, true, graph, images);
    for (size_t i = 0; i < cutter->output_count; i++) {
        ARRAY_PUSH(&graph->outputs, images[joint->outputs.items[i]->id]);
    }
    FOR_EACH(node, &joint->nodes) {
        if (is_saved(cutter, *node)) {
            ARRAY_PUSH(&graph->outputs, images[(*node)->id]);
        }
    }
    free(images);
    return graph;
}

static Graph *make_backward(const Cutter *cutter) {
    const Graph *joint = cutter->joint;
    Graph *graph = graph_new(joint->store, false);
    Node **images = NEW_ARRAY(Node *, joint->nodes.count);
    for (size_t i = cutter->input_count; i < joint->inputs.count; i++) {
        const Node *cotangent = joint->inputs.items[i];
        images[cotangent->id] = graph_add_input(graph, cotangent->layout, NULL);
        images[cotangent->id]->from_cotangent = true;
    }
    FOR_EACH(node, &joint->nodes) {
        if (is_saved(cutter, *node)) {
            const Attributes *name = (*node)->op == &op_input ? (*node)->attributes : NULL;
            images[(*node)->id] = graph_add_input(graph, (*node)->layout, name);
        }
    }
    copy_side(cutter, false, graph, images);
    for (size_t i = cutter->output_count; i < joint->outputs.count; i++) {
        const Node *gradient = joint->outputs.items[i];
        ARRAY_PUSH(&graph->outputs, gradient ? images[gradient->id] : NULL);
    }
    free(images);
    return graph;
}

bool cut_joint_graph(Context *context, const Graph *joint, size_t input_count, size_t output_count,
                     Cut *cut, Error *error) {
    PASS(pass, context, "cut");
    Cutter cutter = {&pass, joint, input_count, output_count, NEW_ARRAY(Facts, joint->nodes.count)};
    mark_forward(&cutter);
    choose_kept(&cutter);
    mark_backward(&cutter);
    cut->forward = make_forward(&cutter);
    cut->backward = make_backward(&cutter);
    free(cutter.facts);
    phase_count(&pass.phase, "saved", (int64_t)(cut->forward->outputs.count - output_count));
    return pass_review(&pass, "forward graph", cut->forward, error) &&
           pass_review(&pass, "backward graph", cut->backward, error);
}
