/* What every pass shares: its timer and work count, its dumps, and the check that follows it.
 *
 * A pass takes time in proportion to the size of its graph, and never recurses on the graph's
 * depth. */
#pragma once

#include "compiler/graph/graph.h"

typedef struct {
    Context *context;
    Phase phase;
} Pass;

Pass pass_begin(Context *context, const char *name);
void pass_end(Pass *pass);

/* Declares a pass that ends with the enclosing block. */
#define PASS(variable, context, name)                                                              \
    Pass variable __attribute__((cleanup(pass_end))) = pass_begin((context), (name))

bool pass_dumps(const Pass *pass, DumpLevel level);

/* Dumps a line about the node, at the user's line. */
void pass_note(Pass *pass, DumpLevel level, const Node *node, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Dumps the graph under the title, then verifies it if the context asks for that. */
bool pass_review(Pass *pass, const char *title, const Graph *graph, Error *error);

/* Frees the graph, and puts the next in its place. */
void graph_replace(Graph **graph, Graph *next);

/* Whether FUSEC_DISABLE keeps the node out of kernels. */
bool node_is_kept_unfused(const Context *context, const Node *node);
