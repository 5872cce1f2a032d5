/* Runs a routine as a CUDA graph.
 *
 * The first run at each set of sizes is an ordinary one, which loads whatever the steps need. The
 * second records them, and it and all later runs are replays. A replay uses fixed addresses, so:
 *   - an input is read where it lies for as long as it stays there, as a weight does. Once it has
 *     been seen to move, it is copied to memory of the recording's own, and back if it is written;
 *   - outputs are copied out, so no later replay can change them;
 *   - scalars come from a table that is sent again when it changes. */
#pragma once

#include "compiler/runtime/routine.h"

typedef struct Replayer Replayer;

/* Borrows all three. `id` and `direction` label its log records. */
Replayer *replayer_new(const Plan *plan, const char *id, const char *direction);
void replayer_free(Replayer *replayer);

/* As routine_run. */
bool replayer_run(Replayer *replayer, Routine *routine, Context *context, const Number *slots,
                  Error *error);
