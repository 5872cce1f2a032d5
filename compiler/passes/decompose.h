/* Replaces each composite by the operations that compute it, and merges equal nodes.
 *
 * On a joint graph the merging finds what a derivative shares with its forward pass. Last, it
 * marks the roundings that kernels may skip (rounding.h). */
#pragma once

#include "compiler/passes/pass.h"

bool decompose(Context *context, Graph **graph, Error *error);
