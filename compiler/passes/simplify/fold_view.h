/* Removes views that show nothing new, and takes slices from where their elements come from. */
#pragma once

#include "compiler/graph/graph.h"

enum {
    /* How many times a rewrite may copy a node. This keeps the graph's growth linear. */
    MAX_PIECES = 8,
};

/* The view, which has just been added, or something simpler with the same value. */
Node *fold_view(Graph *graph, Node *view);

/* Adds a slice of the node, or something simpler with the same value. */
Node *fold_slice(Graph *graph, Node *node, const Attributes *slice, const Origins *origins);
