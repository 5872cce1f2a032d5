/* A small graph under construction, for the tests of graphs and passes. */
#pragma once

#include "compiler/graph/graph.h"

typedef struct {
    Context *context;
    GraphStore store;
    Graph *graph;
} GraphFixture;

int graph_fixture_set_up(void **state);
int graph_fixture_tear_down(void **state);

#define GRAPH_TEST(name)                                                                           \
    cmocka_unit_test_setup_teardown(name, graph_fixture_set_up, graph_fixture_tear_down)

/* A contiguous float32 matrix. */
Node *fixture_input(GraphFixture *fixture, Size rows, Size columns);

/* `second` is NULL for a primitive of one operand. */
Node *fixture_apply(GraphFixture *fixture, Primitive primitive, Node *first, Node *second);

Node *fixture_transpose(GraphFixture *fixture, Node *node);
Node *fixture_rows(GraphFixture *fixture, Node *node, Size start, Size count);
int count_live(const Graph *graph, const Op *op);
