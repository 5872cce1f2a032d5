/* The weights' gradient. At each of the 16 points it is a product whose depth is the quads. */
#include <stdatomic.h>

#include "kernels/cpu/winograd.h"

enum {
    /* With these, all that a task holds takes about 600 KB. */
    MOST_CHANNELS = 64,
    MOST_QUADS = 42,

    /* Of the matrices below, each lies an odd number of cache lines after the last. */
    PITCH = QUAD_COLUMNS + MOST_LANES,
    OPERAND_STRIDE = MOST_QUADS * QUAD_COLUMNS + MOST_LANES,
    SUM_STRIDE = MOST_CHANNELS * QUAD_COLUMNS + MOST_LANES,
};

/* The rows of a block are source channels. */
typedef struct {
    Workshop *workshop;
    const Sweep *sweep;
    Blocking blocking;
    atomic_bool is_finite;
} Correlation;

typedef struct {
    float sums[POINTS][SUM_STRIDE]; /* by source channel and out channel */
    union {
        struct {
            float patches[POINTS][OPERAND_STRIDE]; /* both by quad and channel */
            float gradients[POINTS][OPERAND_STRIDE];
        };
        float taps[MOST_CHANNELS][TAP_SIDE * TAP_SIDE][PITCH];
    };
} Scratch;

static void transform_quads(const Correlation *job, const Block *block, int64_t first,
                            int64_t count, Scratch *scratch) {
    const Sweep *sweep = job->sweep;
    Patch patch = {.channels = block->rows, .stride = OPERAND_STRIDE};
    Quad quad = {.channels = block->columns, .stride = OPERAND_STRIDE};
    for (int64_t i = 0; i < count; i++) {
        quad_locate(sweep, first + i, block->batch * sweep->source_channels + block->row,
                    block->batch * sweep->out_channels + block->column, &patch, &quad);
        patch.points = scratch->patches[0] + i * MOST_CHANNELS;
        quad.points = scratch->gradients[0] + i * QUAD_COLUMNS;
        job->workshop->rows->transform_patch(&patch);
        job->workshop->rows->spread_quad(&quad);
    }
}

static void add_products(const Correlation *job, const Block *block, int64_t quads, bool is_first,
                         Scratch *scratch) {
    const ProductKernels *kernels = job->workshop->float32;
    for (int point = 0; point < POINTS; point++) {
        Panels gradients = panels_of_matrix(kernels, scratch->gradients[point], QUAD_COLUMNS);
        Tile tile = tile_of_depth(quads, gradients, block->columns);
        tile.step = MOST_CHANNELS;
        tile.accumulates = !is_first;
        for (int64_t row = 0; row < block->rows; row += TILE_ROWS) {
            tile_aim(&tile, block->rows - row, scratch->patches[point] + row, sizeof(float),
                     scratch->sums[point] + row * QUAD_COLUMNS, QUAD_COLUMNS * sizeof(float));
            kernels->multiply(&tile);
        }
    }
}

static void store_weights(Correlation *job, const Block *block, Scratch *scratch) {
    const Sweep *sweep = job->sweep;
    const ProductKernels *kernels = job->workshop->float32;
    float alarms[MOST_LANES] = {0};
    for (int64_t row = 0; row < block->rows; row++) {
        Quad sums = {scratch->sums[0] + row * QUAD_COLUMNS, SUM_STRIDE, .channels = block->columns,
                     .alarms = alarms};
        job->workshop->rows->finish_taps(&sums, scratch->taps[row][0], PITCH);
    }
    if (has_alarm(alarms)) {
        job->is_finite = false;
    }
    int64_t filter = sweep->source_channels * sweep->window;
    float *weights = sweep->weights + block->row * sweep->window +
                     (block->batch * sweep->out_channels + block->column) * filter;
    kernels->pack_columns(&(Packing){scratch->taps, PITCH, block->columns,
                                     block->rows * sweep->window,
                                     .to = panels_of_matrix(kernels, weights, filter)});
}

static void correlate_block(void *context, int64_t task, int thread) {
    Correlation *job = context;
    Scratch *scratch = workshop_scratch(job->workshop, thread);
    Block block = blocking_block(&job->blocking, task);
    int64_t quads = quad_count(job->sweep);
    int64_t piece = even_piece(quads, MOST_QUADS);
    for (int64_t first = 0; first < quads; first += piece) {
        int64_t count = smaller(piece, quads - first);
        transform_quads(job, &block, first, count, scratch);
        add_products(job, &block, count, first == 0, scratch);
    }
    store_weights(job, &block, scratch);
}

bool winograd_correlate(Workshop *workshop, const Sweep *sweep, bool *is_finite, Error *error) {
    int threads = sweep_threads(workshop, sweep);
    Correlation job = {
        workshop,
        sweep,
        {sweep->groups, sweep->source_channels, sweep->out_channels, MOST_CHANNELS, QUAD_COLUMNS},
        .is_finite = true};
    while (blocking_task_count(&job.blocking) < threads && job.blocking.block_rows > MOST_LANES) {
        job.blocking.block_rows /= 2;
    }
    Job tasks = {correlate_block, &job, blocking_task_count(&job.blocking), threads};
    bool ok = workshop_run(workshop, &tasks, sizeof(Scratch), error);
    *is_finite = job.is_finite;
    return ok;
}
