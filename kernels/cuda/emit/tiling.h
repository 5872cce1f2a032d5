/* How the threads of a launch share a kernel's box.
 *
 * A thread moves *packs*: `width` neighbours along the innermost axis. A block works on
 * `row_threads` rows at once, with `sweep_threads` threads on each, and whichever of the two
 * follows the innermost axis has consecutive thread numbers, so that every warp's traffic is
 * coalesced.
 *
 * The choice depends on sizes and alignment but never on the card, so sums are added in the same
 * order everywhere. */
#pragma once

#include "base/integer.h"
#include "kernels/cuda/emit/flow.h"
#include "kernels/device.h"

enum {
    WARP_THREADS = 32,
    VECTOR_BYTES = 16,
};

/* All that source code depends on, besides the kernel. Has no padding. */
typedef struct {
    int width;
    int sweep_threads;
    int row_threads;
    int steps;    /* packs that a thread loads from each input before it uses the first */
    int resident; /* those steps cover the row, which stays in registers from pass to pass */
    int split;    /* several blocks share a row, and each pass is a launch of its own */
    int wide;     /* indices need 64 bits */
} Tiling;

typedef struct {
    int64_t parts; /* blocks that share a row: the grid's x */
    int64_t tiles; /* blocks that take turns at the rows: its y */
} Grid;

/* Null buffers count as aligned. */
Tiling tiling_for_launch(const Kernel *kernel, const Flow *flow, const Launch *launch);
Grid tiling_grid(const Kernel *kernel, const Flow *flow, const Tiling *tiling,
                 const int64_t *sizes);

/* Whether one vector instruction moves a pack, given that the launch is aligned. */
bool access_is_packed(const Kernel *kernel, const Access *access, int width);

int64_t points_at(const Kernel *kernel, AxisSet axes, const int64_t *sizes);

/* Elements from the first that the access reaches to the last, both included. */
int64_t access_span(const Kernel *kernel, const Access *access, const int64_t *sizes);

bool extents_are_constant(const Kernel *kernel, AxisSet axes);

static inline int tiling_threads(const Tiling *tiling) {
    return tiling->sweep_threads * tiling->row_threads;
}

static inline int64_t clamp_count(int64_t value, int64_t least, int64_t most) {
    value = value > most ? most : value;
    return value < least ? least : value;
}
