/* The host's side of a stage's slots during one launch: each thread's scratch, what is moved into
 * it before a box and out of it afterwards, and the results of shared reductions. */
#pragma once

#include "kernels/cpu/allocator.h"
#include "kernels/cpu/tiling.h"

typedef struct SlotPlan SlotPlan;

/* The caller sets the first four fields, and zeroes the rest. */
typedef struct {
    const Kernel *kernel;
    const Stage *stage;
    const Tiling *tiling;
    const Box *box; /* for its buffers and sizes */

    SlotPlan *plans;
    char *scratch; /* for each thread, its SlotViews and what they point at; then the totals */
    size_t thread_bytes;
    size_t scratch_bytes;
} Slots;

/* One box of a task. */
typedef struct {
    Point part; /* where the task lies among the tasks */
    Point first;
    Point counts;
    SlotView *views;
} BoxPlace;

/* Closing stores the shared reductions. */
bool slots_open(Slots *slots, Allocator *allocator, int thread_count, Error *error);
void slots_close(Slots *slots, Allocator *allocator);

SlotView *slots_of_thread(const Slots *slots, int thread);

/* To be called before and after the stage's function, for each box. */
void slots_prepare(const Slots *slots, const BoxPlace *place);
void slots_drain(const Slots *slots, const BoxPlace *place);
