/* Rewrites that give the same bits with less work, or that let more of a graph fuse.
 *
 * No arithmetic identity is used: even x + 0 changes a zero's sign. The rewrites move slices and
 * cat out from between pointwise operations, where they would force a value into memory, and
 * turn gather and what is left of cat into loads that a kernel can make. */
#pragma once

#include "compiler/passes/pass.h"

bool simplify(Context *context, Graph **graph, Error *error);
