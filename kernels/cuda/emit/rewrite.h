/* Rewrites of the loop IR that leave the emitter only what a grid of blocks can do. */
#pragma once

#include "kernels/loop.h"

/* Before the launch, the elements that `access` reaches in buffer `original` are copied, and the
 * access's own buffer is that copy. */
typedef struct {
    int64_t original;
    int access;
} BufferCopy;

typedef ARRAY(BufferCopy) Snapshots;

/* Returns an equal kernel in which:
 *   - every reduction runs over at least one axis;
 *   - `reduced` is empty unless some reduction runs over it;
 *   - an element that is stored is loaded by one thread at most. A broadcast load from a written
 *     buffer would race with the store, so it reads a snapshot. */
Kernel rewrite_normalise(const Kernel *kernel, Snapshots *snapshots);

/* Blocks cannot add across rows without atomics, so a cross sum passes through scratch memory. */
typedef enum {
    DETACH_TERMS,    /* the first kernel stores every term */
    DETACH_PARTIALS, /* it stores one partial sum for each *slot*, a group of rows */
    DETACH_COUNT,
} Detachment;

/* Makes two kernels that do the work of one with cross sums. Both take its buffers and then one
 * scratch buffer for each sum; and its sizes, then the scratch stride of each axis, then the number
 * of slots. Slots take the place of the outermost kept axis. */
void rewrite_detach_sums(const Kernel *kernel, Detachment detachment, Kernel *first,
                         Kernel *second);

/* Fills the added sizes, and returns the number of elements of a scratch buffer. */
int64_t rewrite_scratch_sizes(const Kernel *kernel, Detachment detachment, int64_t slots,
                              int64_t *sizes);

/* The outermost axis that is not reduced. There must be one. */
int slot_axis(const Kernel *kernel);
