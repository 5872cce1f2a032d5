/* Fits a backward graph to the cotangents that arrived. */
#pragma once

#include "compiler/passes/pass.h"

/* The backward graph for one way of calling it. `layouts` gives the strides of each of its inputs,
 * and NULL for a cotangent that did not arrive. What depends only on such cotangents is left out,
 * as the tape leaves it out: a zero in its place could turn into NaN. */
Graph *specialize_backward(Context *context, const Graph *backward, const Layout *const *layouts,
                           const bool *wanted);
