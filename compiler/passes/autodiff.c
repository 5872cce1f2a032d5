#include "compiler/passes/autodiff.h"

#include "base/memory.h"
#include "compiler/graph/graph_builder.h"
#include "compiler/ops/view.h"
#include "compiler/passes/gradient_sum.h"

const Op op_given = {"given", OP_OTHER, .infer = infer_same_as_first};

/* What is known of each forward node. */
typedef struct {
    GradientSum sum;
    OutputSet feeds;
    size_t input;  /* one more than its place among the inputs, or 0 */
    size_t output; /* likewise */
    size_t save;   /* likewise, among the eager saves */
} Forward;

typedef struct {
    Pass *pass;
    Graph *graph;
    GraphBuilder builder;
    Forward *forward;
    size_t forward_count;
    EagerSaves *saves;
    Arena scratch;
} Reverse;

static void note_visible_read(Reverse *reverse, const Node *user, const Node *read) {
    Forward *base = &reverse->forward[read->base->id];
    if (!base->input && !base->output) {
        return;
    }
    if (!base->save) {
        EagerSave save = {.kind = base->input ? SAVED_INPUT : SAVED_OUTPUT,
                          .index = (base->input ? base->input : base->output) - 1,
                          .operation = user->op->name,
                          .layout = read->layout};
        ARRAY_PUSH(&reverse->saves->visible, save);
        base->save = reverse->saves->visible.count;
    }
    reverse->saves->visible.items[base->save - 1].needed_for |= reverse->forward[user->id].feeds;
}

static bool was_overwritten(const Node *user, const Node *read) {
    uint32_t bits = read == user ? STALE_RESULT : 0;
    for (int i = 0; user->stale && i < user->input_count; i++) {
        bits |= user->inputs[i] == read ? 1U << i : 0;
    }
    return user->stale & bits;
}

/* The nodes from `first` on are the derivative of `user`. Their forward operands are what it saves.
 */
static void note_reads(Reverse *reverse, const Node *user, size_t first) {
    for (size_t id = first; id < reverse->graph->nodes.count; id++) {
        const Node *node = reverse->graph->nodes.items[id];
        for (int i = 0; i < node->input_count; i++) {
            const Node *read = node->inputs[i];
            if ((size_t)read->id >= reverse->forward_count) {
                continue;
            }
            reverse->saves->any_for |= reverse->forward[user->id].feeds;
            if (was_overwritten(user, read)) {
                EagerSave save = {SAVED_OVERWRITTEN, 0, reverse->forward[user->id].feeds,
                                  user->op->name, read->layout};
                ARRAY_PUSH(&reverse->saves->visible, save);
            } else {
                note_visible_read(reverse, user, read);
            }
        }
        reverse->pass->phase.work += 1 + node->input_count;
    }
}

static void pass_on(Reverse *reverse, const Node *node, int operand, Node *part, Node *gradient) {
    if (!part->from_cotangent) {
        part = graph_add(reverse->graph, &op_given, (Node *[]){part, gradient}, 2, NULL, NULL);
    }
    Forward *target = &reverse->forward[node->inputs[operand]->id];
    target->feeds |= reverse->forward[node->id].feeds;
    gradient_sum_add(&target->sum, reverse->graph, part);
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
    Forward *forward = &reverse->forward[node->id];
    Node *gradient = gradient_sum_total(&forward->sum, reverse->graph, node->layout);
    if (!gradient) {
        return true;
    }
    pass_note(reverse->pass, DUMP_DEBUG, node, "the gradient of %%%d is %%%d", node->id,
              gradient->id);
    if (node->op != &op_slice) {
        return apply_derivative(reverse, node, gradient, error);
    }
    Forward *base = &reverse->forward[node->inputs[0]->id];
    base->feeds |= forward->feeds;
    gradient_sum_add_slice(&base->sum, &reverse->scratch, node, gradient);
    return true;
}

static void seed(Reverse *reverse) {
    Graph *graph = reverse->graph;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        reverse->forward[graph->inputs.items[i]->id].input = i + 1;
    }
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const Node *output = graph->outputs.items[i];
        Layout dense = *output->layout;
        layout_make_dense(&dense, NULL);
        Node *cotangent = graph_add_input(graph, &dense, NULL);
        cotangent->from_cotangent = true;

        Forward *forward = &reverse->forward[output->id];
        forward->output = i + 1;
        if (output->requires_grad) {
            forward->feeds |= output_set(i);
            gradient_sum_add(&forward->sum, graph, cotangent);
        }
    }
}

bool autodiff(Context *context, Graph *graph, EagerSaves *saves, Error *error) {
    PASS(pass, context, "autodiff");
    size_t input_count = graph->inputs.count;
    Reverse reverse = {.pass = &pass,
                       .graph = graph,
                       .forward = NEW_ARRAY(Forward, graph->nodes.count),
                       .forward_count = graph->nodes.count,
                       .saves = saves};
    graph_builder_init(&reverse.builder, context, graph);
    seed(&reverse);

    bool ok = true;
    for (size_t id = reverse.forward_count; ok && id-- > input_count;) {
        pass.phase.work++;
        ok = differentiate(&reverse, graph->nodes.items[id], error);
    }
    for (size_t i = 0; ok && i < input_count; i++) {
        const Node *input = graph->inputs.items[i];
        Node *gradient = gradient_sum_total(&reverse.forward[input->id].sum, graph, input->layout);
        ARRAY_PUSH(&graph->outputs, gradient);
    }
    graph_builder_destroy(&reverse.builder);
    arena_release(&reverse.scratch);
    free(reverse.forward);
    return ok && pass_review(&pass, "joint graph", graph, error);
}
