#include "compiler/graph/tests/graph_fixture.h"

#include "base/memory.h"
#include "compiler/ops/view.h"

int graph_fixture_set_up(void **state) {
    GraphFixture *fixture = NEW(GraphFixture);
    fixture->context = context_new();
    context_reset(fixture->context, log_new(NULL, NULL, NULL), NULL);
    fixture->context->verify_graphs = true;
    fixture->graph = graph_new(&fixture->store, true);
    *state = fixture;
    return 0;
}

int graph_fixture_tear_down(void **state) {
    GraphFixture *fixture = *state;
    graph_free(fixture->graph);
    graph_store_free(&fixture->store);
    log_free(fixture->context->log);
    context_free(fixture->context);
    free(fixture);
    return 0;
}

Node *fixture_input(GraphFixture *fixture, Size rows, Size columns) {
    Layout layout = layout_contiguous(DTYPE_FLOAT32, DEVICE_CPU, 2, (Size[]){rows, columns});
    return graph_add_input(fixture->graph, &layout, NULL);
}

Node *fixture_apply(GraphFixture *fixture, Primitive primitive, Node *first, Node *second) {
    Node *node = graph_add(fixture->graph, op_primitive(primitive), (Node *[]){first, second},
                           second ? 2 : 1, NULL, NULL);
    node->requires_grad = first->requires_grad || (second && second->requires_grad);
    return node;
}

static Node *add_view(GraphFixture *fixture, const Op *op, Node *node, Attributes attributes) {
    Node *view = graph_add(fixture->graph, op, &node, 1, &attributes, NULL);
    view->requires_grad = node->requires_grad;
    return view;
}

Node *fixture_transpose(GraphFixture *fixture, Node *node) {
    return add_view(fixture, &op_permute, node, (Attributes){.rank = 2, .sizes = {1, 0}});
}

Node *fixture_rows(GraphFixture *fixture, Node *node, Size start, Size count) {
    return add_view(fixture, &op_slice, node, (Attributes){.sizes = {start, count, 1}});
}

int count_live(const Graph *graph, const Op *op) {
    int *uses = graph_count_uses(graph);
    int count = 0;
    FOR_EACH(node, &graph->nodes) {
        count += uses[(*node)->id] && (!op || (*node)->op == op);
    }
    free(uses);
    return count;
}
