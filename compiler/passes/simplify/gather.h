/* Turns gather, which has a derivative, into a lookup, which fuses. */
#pragma once

#include "compiler/passes/pass.h"

Graph *gather_in_kernels(Pass *pass, const Graph *graph);
