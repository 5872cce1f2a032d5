/* Replaces each composite by the operations that compute it, and merges equal nodes.
 *
 * On a joint graph the merging finds what a derivative shares with its forward pass. Last, if
 * the graph `is_whole`, it marks the roundings that kernels may skip (rounding.h). One segment of
 * several cannot tell whether another compares or sums its results. */
#pragma once

#include "compiler/passes/pass.h"

bool decompose(Context *context, Graph **graph, bool is_whole, Error *error);
