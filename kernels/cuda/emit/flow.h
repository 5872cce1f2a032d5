/* The order in which a kernel's values become available to a GPU thread.
 *
 * A *row* is one point of the kept axes. Threads *sweep* a row along the looped axes: the reduced
 * ones, or all axes if nothing is reduced. A reduction ends a sweep, so a chain of reductions takes
 * as many *passes*. */
#pragma once

#include "kernels/loop.h"

typedef struct {
    AxisSet looped;
    AxisSet kept;
    bool reduces;
    bool is_column; /* the innermost axis is kept */
    bool can_fault;
    int cross_sum_count;
    int bulk;       /* roughly, the machine instructions of one point with all its math inlined */
    int pass_count; /* at least 1 */
    int *levels;    /* for each instruction, how many passes must end before it can run */
} Flow;

/* The kernel has been through rewrite_normalise. */
Flow flow_analyse(const Kernel *kernel);
void flow_free(Flow *flow);

/* Whether the value changes along a row, and so is computed inside sweeps. */
bool flow_is_swept(const Flow *flow, const Instruction *instruction);

/* Whether instruction `index` is a reduction along rows that this pass accumulates. */
bool flow_reduces_in(const Flow *flow, const Kernel *kernel, size_t index, int pass);
bool flow_pass_reduces(const Flow *flow, const Kernel *kernel, int pass);

/* Sets needed[i] for each instruction that runs in the sweep of this pass, and clears the rest.
 * Stores wait for the last pass, so that every earlier one loads old values. */
void flow_mark_sweep(const Flow *flow, const Kernel *kernel, int pass, bool *needed);

bool stores_cross_sum(const Kernel *kernel, const Instruction *instruction);
