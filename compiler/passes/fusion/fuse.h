/* Fusion: puts each node that does work into one group, which becomes one kernel or library call.
 *
 * Nodes are visited once, in order, and each tries to join the groups of its operands. Then groups
 * that read the same memory are merged. No pair of groups is searched for, and no ancestors are
 * listed. Cycles are ruled out by stages instead: an edge between groups always leads to a later
 * stage, and groups merge only if they can share one. A bound on a group's size keeps each merge,
 * and the C compiler's time for each kernel, constant. */
#pragma once

#include "compiler/passes/fusion/group.h"
#include "compiler/passes/pass.h"

void fuse(Context *context, const Graph *graph, Fusion *fusion);
