/* Moves cat past the operations that use it, so that it ends as stores into one buffer. */
#pragma once

#include "compiler/passes/pass.h"

/* f(cat(a, b), c) becomes cat(f(a, front of c), f(b, back of c)). */
Graph *distribute_over_cat(Pass *pass, const Graph *graph);
