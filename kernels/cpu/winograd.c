#include "kernels/cpu/winograd.h"

#include <stdatomic.h>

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
    const Block *block = &work->block;
    Patch patch = {.channels = work->channels,
                   .points = work->patches + row * job->patch_pitch,
                   .stride = job->patch_stride};
    Quad quad = {.points = work->sums + row * QUAD_COLUMNS,
                 .stride = job->sum_stride,
                 .channels = block->columns,
                 .accumulates = work->first_channel > 0,
                 .alarms = work->alarms};
    quad_locate(sweep, number, block->batch * sweep->source_channels + work->first_channel,
                block->batch * sweep->out_channels + block->column, &patch, &quad);
    job->workshop->rows->transform_patch(&patch);
    return quad;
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
                 QUAD_COLUMNS * sizeof(float));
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
    if (has_alarm(work.alarms)) {
        job->is_finite = false;
    }
}

bool winograd_run(Workshop *workshop, const Sweep *sweep, bool *is_finite, Error *error) {
    int threads = sweep_threads(workshop, sweep);
    int64_t quads = quad_count(sweep);

    /* Twice the usual block, since each block of depth transforms the result again. */
    int64_t room = 2 * workshop->block_bytes / (int64_t)sizeof(float) / (POINTS * QUAD_COLUMNS);
    Winograd job = {workshop,
                    sweep,
                    {sweep->groups, quads, sweep->out_channels, quads, QUAD_COLUMNS},
                    .block_channels = even_piece(sweep->source_channels, room),
                    .sum_stride = TILE_ROWS * QUAD_COLUMNS + MOST_LANES,
                    .is_finite = true};
    blocking_choose(&job.blocking, workshop->float32, threads);
    job.weight_floats =
        panels_size(workshop->float32, POINTS * (job.block_channels + 1), QUAD_COLUMNS);
    job.patch_pitch = round_up(job.block_channels, MOST_LANES);
    job.patch_stride = TILE_ROWS * job.patch_pitch + MOST_LANES;
    int64_t words = job.weight_floats + POINTS * (job.patch_stride + job.sum_stride) +
                    sweep->window * job.block_channels;
    Job tasks = {compute_block, &job, blocking_task_count(&job.blocking), threads};
    bool ok = workshop_run(workshop, &tasks, (size_t)words * sizeof(float), error);
    *is_finite = job.is_finite;
    return ok;
}
