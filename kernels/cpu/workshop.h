/* What the CPU's hand-scheduled operations share: threads, memory, the micro-kernels that suit the
 * processor, and the cutting of a product into tasks.
 *
 * How work is dealt to threads never changes the order of a sum, so results do not depend on the
 * number of threads. */
#pragma once

#include "base/integer.h"
#include "kernels/cpu/allocator.h"
#include "kernels/cpu/micro/micro.h"
#include "kernels/cpu/pool.h"

typedef struct {
    /* The device sets these. */
    Allocator *allocator;
    Pool *pool;
    int thread_count;

    const ProductKernels *float32;
    const ProductKernels *float64;
    const ProductKernels *bfloat16; /* NULL unless the processor multiplies those itself */
    const RowKernels *rows;
    int64_t block_bytes; /* of packed operand, that stay in a core's own cache */

    /* Each thread's scratch stays in one place, and so in that thread's cache. */
    Allocator scratch_allocator;
    char *scratch;
    size_t scratch_bytes;
    size_t thread_bytes;
} Workshop;

/* Chooses the micro-kernels, the first time. */
bool workshop_open(Workshop *workshop, Error *error);
void workshop_close(Workshop *workshop);

/* How many threads are worth waking for this many multiplications. */
int workshop_threads(const Workshop *workshop, double work);

/* Runs the job with that much scratch for each of its threads. */
bool workshop_run(Workshop *workshop, const Job *job, size_t thread_bytes, Error *error);

static inline void *workshop_scratch(const Workshop *workshop, int thread) {
    return workshop->scratch + (size_t)thread * workshop->thread_bytes;
}

/* The length of the fewest equal pieces of `whole` that are no longer than `limit`. */
static inline int64_t even_piece(int64_t whole, int64_t limit) {
    return divide_up(whole, divide_up(whole, limit > 1 ? limit : 1));
}

/* ---- Panels ---- */

/* The words that packing takes, and where they lie in `data`. */
int64_t panels_size(const ProductKernels *kernels, int64_t depth, int64_t columns);
Panels panels_in(const ProductKernels *kernels, void *data, int64_t depth);

/* A plain matrix with rows `pitch` apart, seen as panels. */
static inline Panels panels_of_matrix(const ProductKernels *kernels, void *data, int64_t pitch) {
    return (Panels){data, pitch, kernels->panel_columns};
}

/* A tile whose depth is one contiguous run. */
Tile tile_of_depth(int64_t depth, Panels right, int64_t columns);

/* Points the tile at `rows` rows, or as many as it holds, of two matrices. Pitches are in bytes. */
static inline void tile_aim(Tile *tile, int64_t rows, const void *left, int64_t left_pitch,
                            void *out, int64_t out_pitch) {
    tile->rows = (int)smaller(rows, TILE_ROWS);
    for (int row = 0; row < tile->rows; row++) {
        tile->left[row] = (const char *)left + row * left_pitch;
        tile->out[row] = (char *)out + row * out_pitch;
    }
}

/* ---- Blocks ---- */

/* A batch of results, cut into blocks. A task packs the columns of its block, and then runs down
 * its rows. */
typedef struct {
    int64_t batch;
    int64_t rows;
    int64_t columns;
    int64_t block_rows;
    int64_t block_columns;
} Blocking;

typedef struct {
    int64_t batch;
    int64_t row;
    int64_t rows;
    int64_t column;
    int64_t columns;
} Block;

/* The sizes of a block come in as limits, and go out as those that should finish soonest. */
void blocking_choose(Blocking *blocking, const ProductKernels *kernels, int thread_count);

int64_t blocking_task_count(const Blocking *blocking);
Block blocking_block(const Blocking *blocking, int64_t task);

/* Where a thread goes on after this much of a task's depth: deeper, or to the start of another
 * task. It returns false if that has the same columns, or if there is none. */
bool blocking_look_ahead(const Workshop *workshop, const Blocking *blocking, int64_t task,
                         int64_t depth, Block *block, int64_t *done);

/* Spreads the rows over the strips of a block, which is multiplied `passes` times. */
Preview preview_during(const ProductKernels *kernels, const Block *block, int64_t passes,
                       Preview rows);
