/* The last step of fusion: puts the groups in order, and finds what they must store.
 *
 * The order is the program's as far as dependencies allow, which keeps few results alive at once.
 * Only then can the stores into inputs be placed, each after every read of the old value. */
#pragma once

#include "compiler/passes/fusion/group.h"
#include "compiler/passes/pass.h"

void sequence_groups(Pass *pass, const Graph *graph, Fusion *fusion);
