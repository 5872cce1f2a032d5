/* Chooses the bfloat16 results that a kernel may keep in float32.
 *
 * Eager rounds after every operation, which costs a CPU four or five instructions each time. That
 * is skipped only for a result that reaches the outputs through smooth pointwise operations alone.
 * Comparisons, reductions and matrix products see eager's very bits, so a last bit can neither
 * change a decision nor add up. An explicit conversion always rounds, and is given a rounded value.
 * So is any conversion whose result is an output, such as that of item().
 *
 * The choice is made on the joint graph, so that backward recomputes what forward computed. */
#pragma once

#include "compiler/passes/pass.h"

/* Replaces the graph by one in which those results have ROUNDING_OPTIONAL. */
void skip_needless_rounding(Pass *pass, Graph **graph);

bool node_may_skip_rounding(const Node *node);
