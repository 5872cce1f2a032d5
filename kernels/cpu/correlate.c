#include "kernels/cpu/correlate.h"

#include <string.h>

#include "kernels/cpu/depthwise.h"

enum {
    LAST = PIXEL_DIMS - 1,

    /* Pixels that a tile sums before it adds to the result. */
    MOST_DEPTH = 320,

    /* A depthwise gradient is summed in this many parts, however many threads there are. */
    MOST_PARTS = 16,
};

static int64_t row_count(const Sweep *sweep) {
    return sweep_pixel_count(sweep) / sweep->extents[LAST];
}

/* ---- Each channel a group ---- */

typedef struct {
    const RowKernels *kernels;
    const Sweep *sweep;
    int64_t parts;
    int64_t pitch;
    float *totals; /* by part, tap and channel */
} Depthwise;

static void correlate_part(void *context, int64_t part, int thread) {
    (void)thread;
    const Depthwise *job = context;
    int64_t rows = row_count(job->sweep);
    int64_t count = job->sweep->window * job->pitch;
    float *totals = memset(job->totals + part * count, 0, (size_t)count * sizeof *totals);
    for (int64_t row = rows * part / job->parts; row < rows * (part + 1) / job->parts; row++) {
        Stencil stencil = sweep_stencil(job->sweep, row);
        stencil.weights = totals;
        stencil.weight_pitch = job->pitch;
        job->kernels->correlate(&stencil);
    }
}

static bool correlate_depthwise(Workshop *workshop, const Sweep *sweep, Error *error) {
    Depthwise job = {workshop->rows, sweep, smaller(MOST_PARTS, divide_up(row_count(sweep), 8)),
                     .pitch = round_up(sweep->groups, MOST_LANES)};
    int64_t count = sweep->window * job.pitch;
    size_t bytes = (size_t)(job.parts * count) * sizeof(float);
    job.totals = allocator_take(workshop->allocator, bytes, error);
    if (!job.totals) {
        return false;
    }
    pool_run(workshop->pool,
             &(Job){correlate_part, &job, job.parts, sweep_threads(workshop, sweep)});
    for (int64_t part = 1; part < job.parts; part++) {
        for (int64_t i = 0; i < count; i++) {
            job.totals[i] += job.totals[part * count + i];
        }
    }
    workshop->float32->pack_columns(
        &(Packing){job.totals, job.pitch, sweep->groups, sweep->window,
                   .to = panels_of_matrix(workshop->float32, sweep->weights, sweep->window)});
    allocator_give(workshop->allocator, job.totals, bytes);
    return true;
}

/* ---- As a product ---- */

/* The rows of a block are source channels, each of which stands for all its taps. Their sums gather
 * in scratch, with the out channels across, and are transposed when they are complete. */
typedef struct {
    Workshop *workshop;
    const Sweep *sweep;
    Blocking blocking;
    int64_t image_rows; /* that one tile sums */
    int64_t panel_floats;
    int64_t pitch; /* of the sums */
} Correlation;

/* A tile takes neighbouring channels of one tap, which share cache lines. */
static void sum_taps(const Correlation *job, const Block *block, Tile *tile, float *sums) {
    const Sweep *sweep = job->sweep;
    const float *source = sweep->source.origin + block->batch * sweep->source_channels + block->row;
    tile->rows = 0;
    for (int64_t tap = 0; tap < sweep->window; tap++) {
        for (int64_t channel = 0; channel < block->rows; channel++) {
            tile->left[tile->rows] = source + sweep->taps[tap] + channel;
            tile->out[tile->rows++] = sums + (channel * sweep->window + tap) * job->pitch;
            if (tile->rows == TILE_ROWS) {
                job->workshop->float32->multiply(tile);
                tile->rows = 0;
            }
        }
    }
    if (tile->rows) {
        job->workshop->float32->multiply(tile);
    }
}

static void correlate_block(void *context, int64_t task, int thread) {
    const Correlation *job = context;
    const Sweep *sweep = job->sweep;
    const ProductKernels *kernels = job->workshop->float32;
    Block block = blocking_block(&job->blocking, task);
    float *room = workshop_scratch(job->workshop, thread);
    float *sums = room + job->panel_floats;
    int64_t *runs = (int64_t *)(sums + job->blocking.block_rows * sweep->window * job->pitch);
    int64_t width = sweep->extents[LAST];
    int64_t out_step = sweep->out.steps[LAST];
    int64_t first_column = block.batch * sweep->out_channels + block.column;
    for (int64_t first = 0; first < row_count(sweep); first += job->image_rows) {
        int64_t rows = smaller(job->image_rows, row_count(sweep) - first);
        Packing packing = {sweep->out.origin + first * width * out_step + first_column,
                           out_step,
                           rows * width,
                           block.columns,
                           panels_in(kernels, room, rows * width),
                           .pads = true};
        kernels->pack_rows(&packing);
        for (int64_t row = 0; row < rows; row++) {
            runs[row] = pixel_offset(sweep->extents, sweep->source.steps, (first + row) * width);
        }
        Tile tile = tile_of_depth(width, packing.to, block.columns);
        tile.runs = runs;
        tile.run_count = rows;
        tile.step = sweep->source.steps[LAST];
        tile.accumulates = first > 0;
        sum_taps(job, &block, &tile, sums);
    }
    int64_t filter = sweep->source_channels * sweep->window;
    float *weights = sweep->weights + first_column * filter + block.row * sweep->window;
    kernels->pack_columns(&(Packing){sums, job->pitch, block.columns, block.rows * sweep->window,
                                     .to = panels_of_matrix(kernels, weights, filter)});
}

bool correlate(Workshop *workshop, const Sweep *sweep, Error *error) {
    if (sweep_is_depthwise(sweep)) {
        return correlate_depthwise(workshop, sweep, error);
    }
    const ProductKernels *kernels = workshop->float32;
    int threads = sweep_threads(workshop, sweep);
    int64_t width = sweep->extents[LAST];
    Correlation job = {workshop, sweep,
                       .image_rows = even_piece(row_count(sweep), MOST_DEPTH / width)};

    /* The sums stay in the cache too. */
    int64_t columns = smaller(sweep->out_channels, 2 * kernels->panel_columns);
    int64_t room = workshop->block_bytes / (int64_t)sizeof(float) / (columns * sweep->window);
    job.blocking = (Blocking){sweep->groups, sweep->source_channels, sweep->out_channels,
                              even_piece(sweep->source_channels, room), columns};
    blocking_choose(&job.blocking, kernels, threads);
    if (blocking_task_count(&job.blocking) < threads) {
        job.blocking.block_rows = divide_up(sweep->source_channels, threads);
    }
    job.panel_floats = panels_size(kernels, job.image_rows * width, job.blocking.block_columns);
    job.pitch = (divide_up(job.blocking.block_columns, MOST_LANES) | 1) * MOST_LANES;
    int64_t floats = job.panel_floats + job.blocking.block_rows * sweep->window * job.pitch;
    size_t bytes = (size_t)floats * sizeof(float) + (size_t)job.image_rows * sizeof(int64_t);
    return workshop_run(workshop,
                        &(Job){correlate_block, &job, blocking_task_count(&job.blocking), threads},
                        bytes, error);
}
