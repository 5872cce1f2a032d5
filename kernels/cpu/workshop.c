#include "kernels/cpu/workshop.h"

#include <math.h>
#include <unistd.h>

#include "kernels/cpu/target.h"

enum {
    WORK_PER_THREAD = 1 << 17,
    GUESSED_CACHE_BYTES = 512 << 10,

    /* Scratch of more than a little takes a huge page, in which nothing collides in the cache. */
    LITTLE_SCRATCH = 128 << 10,

    /* Packing a column takes as long as multiplying it by this many rows, and reading a row once
     * more as long as multiplying it by this many columns. */
    COST_OF_PACKING = 20,
    COST_OF_READING = 6,

    /* Packing again is little beside these, and more tasks let a quick thread help a slow one. */
    PLENTY_OF_ROWS = 1024,

    /* A longer burst of fetches would stall the processor. */
    MOST_PREVIEW_BYTES = 4 << 10,
};

bool workshop_open(Workshop *workshop, Error *error) {
    static const struct {
        const ProductKernels *float32;
        const ProductKernels *float64;
        const RowKernels *rows;
    } choices[ISA_COUNT] = {
        [ISA_BASELINE] = {&float32_baseline, &float64_baseline, &rows_baseline},
        [ISA_AVX2] = {&float32_avx2, &float64_avx2, &rows_avx2},
        [ISA_AVX512] = {&float32_avx512, &float64_avx512, &rows_avx512},
    };
    Target target;
    if (workshop->float32) {
        return true;
    }
    if (!target_find(&target, error)) {
        return false;
    }
    workshop->float32 = choices[target.set].float32;
    workshop->float64 = choices[target.set].float64;
    workshop->rows = choices[target.set].rows;
    workshop->bfloat16 = target_multiplies_bfloat16(&target) ? &bfloat16_avx512 : NULL;
    long cache_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    workshop->block_bytes = (cache_bytes > 0 ? cache_bytes : GUESSED_CACHE_BYTES) / 4;
    return true;
}

void workshop_close(Workshop *workshop) {
    allocator_give(&workshop->scratch_allocator, workshop->scratch, workshop->scratch_bytes);
    allocator_trim(&workshop->scratch_allocator);
    workshop->scratch = NULL;
    workshop->scratch_bytes = 0;
}

int workshop_threads(const Workshop *workshop, double work) {
    return (int)fmin(1 + work / WORK_PER_THREAD, workshop->thread_count);
}

bool workshop_run(Workshop *workshop, const Job *job, size_t thread_bytes, Error *error) {
    size_t bytes = (size_t)round_up((int64_t)thread_bytes, ALLOCATOR_ALIGNMENT) * job->thread_count;
    if (bytes > workshop->scratch_bytes || !workshop->scratch) {
        workshop_close(workshop);
        bytes =
            bytes > LITTLE_SCRATCH ? (size_t)round_up((int64_t)bytes, HUGE_PAGE) : LITTLE_SCRATCH;
        workshop->scratch = allocator_take(&workshop->scratch_allocator, bytes, error);
        if (!workshop->scratch) {
            return false;
        }
        workshop->scratch_bytes = bytes;
    }
    workshop->thread_bytes =
        workshop->scratch_bytes / job->thread_count / ALLOCATOR_ALIGNMENT * ALLOCATOR_ALIGNMENT;
    pool_run(workshop->pool, job);
    return true;
}

/* ---- Panels ---- */

int64_t panels_size(const ProductKernels *kernels, int64_t depth, int64_t columns) {
    return divide_up(columns, kernels->panel_columns) * panels_in(kernels, NULL, depth).stride;
}

/* One more row puts the strips in different sets of a cache. */
Panels panels_in(const ProductKernels *kernels, void *data, int64_t depth) {
    return (Panels){data, kernels->panel_columns, (depth + 1) * kernels->panel_columns};
}

Tile tile_of_depth(int64_t depth, Panels right, int64_t columns) {
    static const int64_t at_start[] = {0};
    return (Tile){.columns = columns,
                  .runs = at_start,
                  .run_count = 1,
                  .depth = depth,
                  .step = 1,
                  .right = right};
}

/* ---- Blocks ---- */

int64_t blocking_task_count(const Blocking *blocking) {
    return blocking->batch * divide_up(blocking->rows, blocking->block_rows) *
           divide_up(blocking->columns, blocking->block_columns);
}

static double time_of(const Blocking *blocking, int thread_count) {
    double rows = (double)blocking->block_rows;
    double columns = (double)blocking->block_columns;
    return (double)divide_up(blocking_task_count(blocking), thread_count) *
           (rows * columns + COST_OF_PACKING * columns + COST_OF_READING * rows);
}

void blocking_choose(Blocking *blocking, const ProductKernels *kernels, int thread_count) {
    int64_t all_strips = divide_up(blocking->columns, kernels->panel_columns);
    int64_t most_strips = even_piece(all_strips, blocking->block_columns / kernels->panel_columns);
    int64_t fewest_parts = divide_up(blocking->rows, blocking->block_rows);
    double shortest = INFINITY;
    Blocking trial = *blocking;
    for (int64_t strips = most_strips; strips > 0; strips--) {
        trial.block_columns = smaller(strips * kernels->panel_columns, trial.columns);
        for (int64_t parts = fewest_parts; parts < fewest_parts + thread_count; parts++) {
            trial.block_rows =
                smaller(round_up(divide_up(trial.rows, parts), TILE_ROWS), trial.rows);
            double time = time_of(&trial, thread_count);
            if (time < shortest) {
                shortest = time;
                *blocking = trial;
            }
        }
    }
    int64_t pieces = thread_count > 1 ? blocking->block_rows / PLENTY_OF_ROWS : 0;
    if (pieces > 1) {
        blocking->block_rows = round_up(divide_up(blocking->block_rows, pieces), TILE_ROWS);
    }
}

/* A thread takes neighbouring tasks, so it stays on the same rows. */
Block blocking_block(const Blocking *blocking, int64_t task) {
    int64_t across = divide_up(blocking->columns, blocking->block_columns);
    int64_t down = divide_up(blocking->rows, blocking->block_rows);
    int64_t column = task % across * blocking->block_columns;
    int64_t row = task / across % down * blocking->block_rows;
    return (Block){task / across / down, row, smaller(blocking->block_rows, blocking->rows - row),
                   column, smaller(blocking->block_columns, blocking->columns - column)};
}

bool blocking_look_ahead(const Workshop *workshop, const Blocking *blocking, int64_t task,
                         int64_t depth, Block *block, int64_t *done) {
    Block own = *block = blocking_block(blocking, task);
    if (*done < depth) {
        return true;
    }
    int64_t next = pool_next_task(workshop->pool, task, blocking_task_count(blocking));
    *block = next < 0 ? own : blocking_block(blocking, next);
    *done = 0;
    return block->column != own.column || block->batch != own.batch;
}

Preview preview_during(const ProductKernels *kernels, const Block *block, int64_t passes,
                       Preview rows) {
    int64_t strips = passes * divide_up(block->rows, TILE_ROWS) *
                     divide_up(block->columns, kernels->panel_columns);
    rows.portion = smaller(divide_up(rows.rows * rows.length, strips), MOST_PREVIEW_BYTES);
    return rows;
}
