#include "kernels/cpu/winograd.h"

#include <math.h>
#include <stdatomic.h>

enum {
    DOWN = PIXEL_DIMS - 2,
    ACROSS = PIXEL_DIMS - 1,
    TAP_SIDE = 3,
    POINTS = PATCH_SIDE * PATCH_SIDE,
    BLOCK_COLUMNS = 64,

    /* With fewer channels, the transforms cost what they save. */
    FEWEST_CHANNELS = 32,

    /* In products for each pair of channels: a quad with its transforms, and the weights'. */
    COST_OF_QUAD = 20,
    COST_OF_WEIGHTS = 96,
};

/* A quad is 2 x 2 pixels of the result. At an odd edge, half of it is left out. */
static int64_t quad_count(const Sweep *sweep) {
    const int64_t *extents = sweep->extents;
    return extents[0] * extents[1] * divide_up(extents[DOWN], 2) * divide_up(extents[ACROSS], 2);
}

bool winograd_suits(const Sweep *sweep) {
    if (sweep->tap_count != TAP_SIDE * TAP_SIDE ||
        smaller(sweep->source_channels, sweep->out_channels) < FEWEST_CHANNELS) {
        return false;
    }
    const int64_t *steps = sweep->source.steps;
    bool is_square = true;
    for (int64_t tap = 0; tap < sweep->tap_count; tap++) {
        int64_t distance = tap / TAP_SIDE * steps[DOWN] + tap % TAP_SIDE * steps[ACROSS];
        is_square &= sweep->taps[tap] == sweep->taps[0] + distance;
    }
    return is_square && quad_count(sweep) * COST_OF_QUAD + COST_OF_WEIGHTS <
                            sweep_pixel_count(sweep) * sweep->tap_count;
}

/* The rows of a block are quads. Scratch holds its weights, and a tile's worth of the rest. Each is
 * a matrix for every point, and those lie an odd number of cache lines apart. */
typedef struct {
    Workshop *workshop;
    const Sweep *sweep;
    Blocking blocking;
    int64_t block_channels;
    int64_t weight_floats;
    int64_t patch_pitch;
    int64_t patch_stride;
    int64_t sum_stride;
    atomic_bool is_finite;
} Winograd;

typedef struct {
    const Winograd *job;
    Block block;
    int64_t first_channel;
    int64_t channels;
    Panels weights;
    Preview preview;
    float *patches;
    float *sums;
    float alarms[MOST_LANES];
} BlockWork;

static void prepare_weights(BlockWork *work, float *room, int32_t *places) {
    const Workshop *workshop = work->job->workshop;
    int64_t rows_per_point = work->channels + 1;
    work->weights = panels_in(workshop->float32, room, POINTS * rows_per_point);
    sweep_pack_weights(workshop->float32, work->job->sweep,
                       &(WeightBlock){&work->block, work->first_channel, work->channels,
                                      rows_per_point, work->weights, places});
    int64_t pitch = work->weights.pitch;
    for (int64_t column = 0; column < work->block.columns; column += pitch) {
        float *strip = room + column / pitch * work->weights.stride;
        int64_t width = work->block.columns - column;
        int64_t rows_at_once = width >= pitch ? work->channels : 1;
        for (int64_t row = 0; row < work->channels; row += rows_at_once) {
            workshop->rows->transform_weights(
                strip + row * pitch, rows_at_once * smaller(width, pitch), rows_per_point * pitch);
        }
    }
}

/* Transforms the pixels that a quad reads into one row of the tile, and says where its sums go. */
static Quad begin_quad(BlockWork *work, int64_t number, int row) {
    const Winograd *job = work->job;
    const Sweep *sweep = job->sweep;
    int64_t across = divide_up(sweep->extents[ACROSS], 2);
    int64_t down = divide_up(sweep->extents[DOWN], 2);
    int64_t x = number % across * 2;
    int64_t y = number / across % down * 2;
    int64_t pixel =
        (number / across / down * sweep->extents[DOWN] + y) * sweep->extents[ACROSS] + x;
    bool has_right = x + 1 < sweep->extents[ACROSS];
    bool has_bottom = y + 1 < sweep->extents[DOWN];

    /* Only a pixel that is left out needs the last row or column, which may not exist then. */
    const int64_t *steps = sweep->source.steps;
    job->workshop->rows->transform_patch(&(Patch){
        .source = sweep->source.origin + pixel_offset(sweep->extents, steps, pixel) +
                  sweep->taps[0] + work->block.batch * sweep->source_channels + work->first_channel,
        .rows = {0, steps[DOWN], 2 * steps[DOWN], (2 + has_bottom) * steps[DOWN]},
        .columns = {0, steps[ACROSS], 2 * steps[ACROSS], (2 + has_right) * steps[ACROSS]},
        .channels = work->channels,
        .points = work->patches + row * job->patch_pitch,
        .stride = job->patch_stride});

    steps = sweep->out.steps;
    float *out = sweep->out.origin + pixel_offset(sweep->extents, steps, pixel) +
                 work->block.batch * sweep->out_channels + work->block.column;
    return (Quad){.points = work->sums + row * BLOCK_COLUMNS,
                  .stride = job->sum_stride,
                  .out = {out, has_right ? out + steps[ACROSS] : NULL,
                          has_bottom ? out + steps[DOWN] : NULL,
                          has_right && has_bottom ? out + steps[DOWN] + steps[ACROSS] : NULL},
                  .channels = work->block.columns,
                  .accumulates = work->first_channel > 0,
                  .alarms = work->alarms};
}

static void compute_quads(BlockWork *work, int64_t first, int count) {
    const Winograd *job = work->job;
    Quad quads[TILE_ROWS];
    for (int row = 0; row < count; row++) {
        quads[row] = begin_quad(work, first + row, row);
    }
    Tile tile = tile_of_depth(work->channels, work->weights, work->block.columns);
    tile.preview = &work->preview;
    for (int64_t point = 0; point < POINTS; point++) {
        tile.right.data =
            (float *)work->weights.data + point * (work->channels + 1) * work->weights.pitch;
        tile_aim(&tile, count, work->patches + point * job->patch_stride,
                 job->patch_pitch * (int64_t)sizeof(float), work->sums + point * job->sum_stride,
                 BLOCK_COLUMNS * sizeof(float));
        job->workshop->float32->multiply(&tile);
    }
    for (int row = 0; row < count; row++) {
        job->workshop->rows->finish_quad(&quads[row]);
    }
}

static void compute_block(void *context, int64_t task, int thread) {
    Winograd *job = context;
    float *room = workshop_scratch(job->workshop, thread);
    BlockWork work = {job, blocking_block(&job->blocking, task),
                      .patches = room + job->weight_floats};
    work.sums = work.patches + POINTS * job->patch_stride;
    int64_t end = work.block.row + work.block.rows;
    int64_t all_channels = job->sweep->source_channels;
    for (; work.first_channel < all_channels; work.first_channel += job->block_channels) {
        work.channels = smaller(job->block_channels, all_channels - work.first_channel);
        prepare_weights(&work, room, (int32_t *)(work.sums + POINTS * job->sum_stride));
        work.preview = preview_during(job->workshop->float32, &work.block, POINTS,
                                      sweep_next_weights(job->workshop, job->sweep, &job->blocking,
                                                         task, work.first_channel + work.channels,
                                                         job->block_channels));
        for (int64_t quad = work.block.row; quad < end; quad += TILE_ROWS) {
            compute_quads(&work, quad, (int)smaller(TILE_ROWS, end - quad));
        }
    }
    for (int lane = 0; lane < MOST_LANES; lane++) {
        if (isnan(work.alarms[lane])) {
            job->is_finite = false;
        }
    }
}

bool winograd_run(Workshop *workshop, const Sweep *sweep, bool *is_finite, Error *error) {
    int threads = sweep_threads(workshop, sweep);
    int64_t quads = quad_count(sweep);

    /* Twice the usual block, since each block of depth transforms the result again. */
    int64_t room = 2 * workshop->block_bytes / (int64_t)sizeof(float) / (POINTS * BLOCK_COLUMNS);
    Winograd job = {workshop,
                    sweep,
                    {sweep->groups, quads, sweep->out_channels, quads, BLOCK_COLUMNS},
                    .block_channels = even_piece(sweep->source_channels, room),
                    .sum_stride = TILE_ROWS * BLOCK_COLUMNS + MOST_LANES,
                    .is_finite = true};
    blocking_choose(&job.blocking, workshop->float32, threads);
    job.weight_floats =
        panels_size(workshop->float32, POINTS * (job.block_channels + 1), BLOCK_COLUMNS);
    job.patch_pitch = round_up(job.block_channels, MOST_LANES);
    job.patch_stride = TILE_ROWS * job.patch_pitch + MOST_LANES;
    int64_t words = job.weight_floats + POINTS * (job.patch_stride + job.sum_stride) +
                    sweep->window * job.block_channels;
    Job tasks = {compute_block, &job, blocking_task_count(&job.blocking), threads};
    bool ok = workshop_run(workshop, &tasks, (size_t)words * sizeof(float), error);
    *is_finite = job.is_finite;
    return ok;
}
