/* The host's side of a shared reduction. Tasks that differ along the reduced axes each gather into
 * their own copy of the result, in 64 bits, and the copies are combined in order at the end. */
#pragma once

#include "kernels/cpu/tiling.h"

typedef struct {
    const Instruction *reduction;
    Number *numbers;
    int64_t strides[MAX_AXES];
    int inner_axis; /* the one with stride 1, or NONE */
    int64_t size;   /* of one copy */
    int64_t copy_count;
} Totals;

/* The caller then provides size * copy_count numbers, and clears them. */
Totals totals_plan(const Instruction *reduction, const Stage *stage, const Tiling *tiling);
void totals_clear(const Totals *totals);

/* Where the task at `part` gathers the point `first`. */
Number *totals_at(const Totals *totals, const Tiling *tiling, const Point *part,
                  const Point *first);

/* A partial result has the reduction's dtype, and covers one box of `counts`. */
void totals_clear_partial(const Instruction *reduction, void *partial, int64_t count);
void totals_add_partial(const Totals *totals, Number *first, const SlotView *partial,
                        const Point *counts);

/* Combines the copies, and stores the result at `to`. */
void totals_finish(const Totals *totals, const Tiling *tiling, char *to, const int64_t *strides);
