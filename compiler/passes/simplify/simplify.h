/* Rewrites that give the same bits with less work, or that let more of a graph fuse.
 *
 * No arithmetic identity is used: even x + 0 changes a zero's sign. The rewrites move slices and
 * cat out from between pointwise operations, where they would force a value into memory. */
#pragma once

#include "compiler/passes/pass.h"

bool simplify(Context *context, Graph **graph, Error *error);

/* ---- The steps, each in a file of its own ---- */

enum {
    /* How many times a rewrite may copy a node. This keeps the graph's growth linear. */
    MAX_PIECES = 8,
};

/* Adds a node like `model` on these operands, or something simpler with the same value. */
Node *fold(Pass *pass, Graph *graph, const Node *model, Node *const *inputs);

/* Adds a slice of the node, or something simpler with the same value. */
Node *fold_slice(Graph *graph, Node *node, const Attributes *slice, const Origins *origins);

/* The slice_scatter `model` on these operands as a `where`, or NULL if it is better left alone. */
Node *scatter_as_choice(Graph *graph, const Node *model, Node *base, Node *value);

/* The comparison or cast `model` on these operands in int32, or NULL if that might differ. */
Node *use_short_positions(Graph *graph, const Node *model, Node *const *inputs);

/* f(cat(a, b), c) becomes cat(f(a, front of c), f(b, back of c)). */
Graph *distribute_over_cat(Pass *pass, const Graph *graph);

/* f(a, b)[i:j] becomes f(a[i:j], b[i:j]), if nothing needs f(a, b) whole. */
Graph *hoist_slices(Pass *pass, const Graph *graph);
