#include "compiler/passes/simplify/decompose.h"

#include "compiler/graph/graph_builder.h"
#include "compiler/ops/view.h"
#include "compiler/passes/simplify/rounding.h"

typedef struct {
    Pass *pass;
    GraphBuilder builder;
    ARRAY(Tensor *) operands;
} Decomposition;

static Node *keep(Pass *pass, Graph *graph, const Node *node, Node *const *inputs) {
    size_t before = graph->nodes.count;
    Node *image = graph_add_like(graph, node, inputs);
    if (graph->nodes.count == before) {
        pass_note(pass, DUMP_UPDATE, node, "%%%d (%s) repeats earlier work, and shares its result",
                  node->id, node->op->name);
    } else {
        pass_note(pass, DUMP_DEBUG, node, "%%%d (%s) stays whole, as %%%d", node->id,
                  node->op->name, image->id);
    }
    return image;
}

static Node *expand(void *state, Graph *graph, const Node *node, Node *const *inputs) {
    Decomposition *decomposition = state;
    GraphBuilder *builder = &decomposition->builder;
    if (node->op == &op_detach || node->op == &op_keep_gradient) {
        return inputs[0];
    }
    if (!node->op->expand || builder->builder.failed) {
        return keep(decomposition->pass, graph, node, inputs);
    }
    builder->graph = graph;
    builder->origins = node->origins;
    decomposition->operands.count = 0;
    for (int i = 0; i < node->input_count; i++) {
        ARRAY_PUSH(&decomposition->operands, graph_builder_wrap(builder, inputs[i]));
    }
    size_t before = graph->nodes.count;
    Node *result = build(&builder->builder, node->op, decomposition->operands.items,
                         node->input_count, node->attributes)
                       ->node;
    builder_release(&builder->builder, 0);
    decomposition->pass->phase.work += (int64_t)(graph->nodes.count - before);
    pass_note(decomposition->pass, DUMP_UPDATE, node, "%%%d (%s) becomes %zu nodes", node->id,
              node->op->name, graph->nodes.count - before);
    return result ? result : graph_add_like(graph, node, inputs);
}

bool decompose(Context *context, Graph **graph, bool is_whole, Error *error) {
    PASS(pass, context, "decompose");
    Decomposition decomposition = {.pass = &pass};
    graph_builder_init(&decomposition.builder, context, NULL);
    decomposition.builder.expands = true;
    graph_replace(graph, graph_rewrite(*graph, true, expand, &decomposition, &pass.phase.work));
    bool ok = builder_take_error(&decomposition.builder.builder, error);
    graph_builder_destroy(&decomposition.builder);
    ARRAY_FREE(&decomposition.operands);
    if (is_whole) {
        skip_needless_rounding(&pass, graph);
    }
    return ok && pass_review(&pass, "graph", *graph, error);
}
