/* Whether a program under mode="reduce-overhead" becomes CUDA graphs, and why not. */
#pragma once

#include "compiler/runtime/program_state.h"

/* Sets the program's `skip_reason` from its traced graph, and warns if there is one. */
void cuda_graphs_decide(Program *program);

/* Has the routine recorded and replayed, if the program asked for that and has no reason to skip.
 * `direction` is static. */
void cuda_graphs_adopt(const Program *program, Routine *routine, const char *direction);
