/* Says why one run of a case may be slower than another. Each function appends lines. */
#pragma once

#include "harness/measure/duel.h"

/* New graph breaks, skipped frames and recompiles, lost fusions, and new steps. Places are given in
 * the files of `shown`. */
void changes_in_compilation(const Case *shown, const Observation *base, const Observation *changed,
                            Text *out);

/* The kernels of this call whose time has risen most, from a few profiles of each side. */
void changes_in_kernel_times(Duel *duel, size_t call, Text *out);
