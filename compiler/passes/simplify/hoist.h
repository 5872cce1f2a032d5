/* Moves slices up past pointwise operations, until they meet something that is in memory anyway. */
#pragma once

#include "compiler/passes/pass.h"

/* f(a, b)[i:j] becomes f(a[i:j], b[i:j]), if nothing needs f(a, b) whole. */
Graph *hoist_slices(Pass *pass, const Graph *graph);
