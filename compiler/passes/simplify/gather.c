#include "compiler/passes/simplify/gather.h"

#include "compiler/graph/graph_builder.h"
#include "compiler/ops/library.h"
#include "compiler/ops/lookup.h"

typedef struct {
    Pass *pass;
    GraphBuilder builder;
} Gathering;

static Node *look_up(void *state, Graph *graph, const Node *node, Node *const *inputs) {
    Gathering *gathering = state;
    if (node->op != &op_gather || node_is_kept_unfused(gathering->pass->context, node)) {
        return graph_add_like(graph, node, inputs);
    }
    pass_note(gathering->pass, DUMP_UPDATE, node, "%%%d (gather) becomes a fetch", node->id);
    GraphBuilder *builder = &gathering->builder;
    builder->graph = graph;
    builder->origins = node->origins;
    const Layout *shape = node->layout;
    Lookup lookup = lookup_begin(&builder->builder, graph_builder_wrap(builder, inputs[0]),
                                 shape->rank, shape->sizes);
    for (int dim = 0; dim < shape->rank; dim++) {
        if (dim == node->attributes->dim) {
            lookup_index(&lookup, dim, graph_builder_wrap(builder, inputs[1]));
        } else {
            lookup_follow(&lookup, dim, dim, 1);
        }
    }
    Node *fetch = lookup_finish(&lookup)->node;
    builder_release(&builder->builder, 0);
    return fetch;
}

Graph *gather_in_kernels(Pass *pass, const Graph *graph) {
    Gathering gathering = {.pass = pass};
    graph_builder_init(&gathering.builder, pass->context, NULL);
    Graph *next = graph_rewrite(graph, true, look_up, &gathering, &pass->phase.work);
    graph_builder_destroy(&gathering.builder);
    return next;
}
