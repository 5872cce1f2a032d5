/* Looking at a graph: its text, and whether it is well formed. */
#pragma once

#include "compiler/graph/graph.h"

/* Appends "%3 = add(%1, %2) : float32[4, 8]  # softmax". */
void node_print(const Graph *graph, const Node *node, Text *out);

/* Appends "return %3, %5". */
void graph_print_outputs(const Graph *graph, Text *out);

/* Checks order, shapes and dtypes. The error shows the first bad node. */
bool graph_verify(const Graph *graph, Error *error);
