/* How one launch cuts a stage into boxes, and groups neighbouring boxes into tasks.
 *
 * The cut follows the sizes and never the number of threads, so neither do the results. */
#pragma once

#include "kernels/cpu/pipeline.h"

/* A number for each axis. */
typedef struct {
    int64_t at[MAX_AXES];
} Point;

typedef struct {
    Point extents;
    Point tile;  /* the size of a box; the last along an axis may be smaller */
    Point boxes; /* how many lie along each axis */
    Point parts; /* how many tasks lie along each axis */
    int64_t task_count;
} Tiling;

void tiling_choose(Tiling *tiling, const Pipeline *pipeline, const Stage *stage,
                   const int64_t *sizes);

/* Lays out one box of the slot in scratch, and returns the number of elements. */
int64_t tiling_lay_out_slot(const Tiling *tiling, const Stage *stage, const Slot *slot,
                            int64_t *strides);

int64_t point_product(const Point *counts, AxisSet axes);

/* Moves `index` to the next point below `counts`, and returns false after the last. */
bool point_advance(Point *index, const Point *counts, AxisSet axes);

int64_t point_offset(const Point *index, const int64_t *strides, AxisSet axes);

/* Lays out an array of `counts` with `inner` innermost, if it is one of the axes, and with rows
 * `pitch` apart along it. Returns the number of elements. */
int64_t point_lay_out(const Point *counts, AxisSet axes, int inner, int64_t pitch,
                      int64_t *strides);

/* Fills in the access's strides at this launch, and returns the address of its first element. */
char *access_resolve(const Kernel *kernel, const Access *access, const Box *box, int64_t *strides);
