#include "compiler/passes/gradients/autodiff.h"

#include "base/memory.h"
#include "compiler/graph/graph_builder.h"
#include "compiler/ops/view.h"
#include "compiler/passes/gradients/gradient_sum.h"

const Op op_given = {"given", OP_OTHER, .infer = infer_same_as_first};

typedef struct {
    Pass *pass;
    Graph *graph;
    GraphBuilder builder;
    GradientSum *sums; /* by forward node */
    size_t forward_count;
    SaveRecorder recorder;
    Arena scratch;
} Reverse;

/* The nodes from `first` on are the derivative of `user`. Their forward operands are what it saves.
 */
static void note_reads(Reverse *reverse, const Node *user, size_t first) {
    for (size_t id = first; id < reverse->graph->nodes.count; id++) {
        const Node *node = reverse->graph->nodes.items[id];
        for (int i = 0; i < node->input_count; i++) {
            const Node *read = node->inputs[i];
            if ((size_t)read->id < reverse->forward_count) {
                save_recorder_note_read(&reverse->recorder, user, read);
            }
        }
        reverse->pass->phase.work += 1 + node->input_count;
    }
}

static void pass_on(Reverse *reverse, const Node *node, int operand, Node *part, Node *gradient) {
    if (!part->from_cotangent) {
        part = graph_add(reverse->graph, &op_given, (Node *[]){part, gradient}, 2, NULL, NULL);
    }
    save_recorder_note_flow(&reverse->recorder, node, node->inputs[operand]);
    gradient_sum_add(&reverse->sums[node->inputs[operand]->id], reverse->graph, part);
}

static bool apply_derivative(Reverse *reverse, Node *node, Node *gradient, Error *error) {
    GraphBuilder *builder = &reverse->builder;
    size_t count = (size_t)node->input_count;
    Tensor **inputs = NEW_ARRAY(Tensor *, 2 * count);
    bool *wanted = NEW_ARRAY(bool, count);
    for (size_t i = 0; i < count; i++) {
        inputs[i] = graph_builder_wrap(builder, node->inputs[i]);
        wanted[i] = node->inputs[i]->requires_grad;
    }
    Derivation derivation = {.builder = &builder->builder,
                             .call = {node->op, inputs, node->input_count, node->attributes},
                             .result = graph_builder_wrap(builder, node),
                             .gradient = graph_builder_wrap(builder, gradient),
                             .wanted = wanted,
                             .gradients = inputs + count};
    size_t first = reverse->graph->nodes.count;
    builder->origins = node->origins;
    node->op->derive(&derivation);
    bool ok = builder_take_error(&builder->builder, error);
    if (ok) {
        pass_note(reverse->pass, DUMP_UPDATE, node, "the derivative of %%%d (%s) adds %zu nodes",
                  node->id, node->op->name, reverse->graph->nodes.count - first);
        note_reads(reverse, node, first);
    }
    for (int i = 0; ok && i < node->input_count; i++) {
        if (wanted[i] && derivation.gradients[i]) {
            pass_on(reverse, node, i, derivation.gradients[i]->node, gradient);
        }
    }
    builder_release(&builder->builder, 0);
    free(inputs);
    free(wanted);
    return ok;
}

static bool differentiate(Reverse *reverse, Node *node, Error *error) {
    Node *gradient = gradient_sum_total(&reverse->sums[node->id], reverse->graph, node->layout);
    if (!gradient) {
        return true;
    }
    pass_note(reverse->pass, DUMP_DEBUG, node, "the gradient of %%%d is %%%d", node->id,
              gradient->id);
    if (node->op != &op_slice) {
        return apply_derivative(reverse, node, gradient, error);
    }
    save_recorder_note_flow(&reverse->recorder, node, node->inputs[0]);
    gradient_sum_add_slice(&reverse->sums[node->inputs[0]->id], &reverse->scratch, node, gradient);
    return true;
}

static void seed(Reverse *reverse) {
    Graph *graph = reverse->graph;
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const Node *output = graph->outputs.items[i];
        Layout dense = *output->layout;
        layout_make_dense(&dense, NULL);
        Node *cotangent = graph_add_input(graph, &dense, NULL);
        cotangent->from_cotangent = true;

        if (output->requires_grad) {
            gradient_sum_add(&reverse->sums[output->id], graph, cotangent);
        }
    }
}

bool autodiff(Context *context, Graph *graph, EagerSaves *saves, Error *error) {
    PASS(pass, context, "autodiff");
    size_t input_count = graph->inputs.count;
    Reverse reverse = {.pass = &pass,
                       .graph = graph,
                       .sums = NEW_ARRAY(GradientSum, graph->nodes.count),
                       .forward_count = graph->nodes.count,
                       .recorder = save_recorder_start(graph, saves)};
    graph_builder_init(&reverse.builder, context, graph);
    seed(&reverse);

    bool ok = true;
    for (size_t id = reverse.forward_count; ok && id-- > input_count;) {
        pass.phase.work++;
        ok = differentiate(&reverse, graph->nodes.items[id], error);
    }
    for (size_t i = 0; ok && i < input_count; i++) {
        const Node *input = graph->inputs.items[i];
        Node *gradient = gradient_sum_total(&reverse.sums[input->id], graph, input->layout);
        ARRAY_PUSH(&graph->outputs, gradient);
    }
    graph_builder_destroy(&reverse.builder);
    arena_release(&reverse.scratch);
    free(reverse.sums);
    save_recorder_finish(&reverse.recorder);
    return ok && pass_review(&pass, "joint graph", graph, error);
}
