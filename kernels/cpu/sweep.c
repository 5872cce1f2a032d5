#include "kernels/cpu/sweep.h"

enum {
    LAST = PIXEL_DIMS - 1,

    /* Products that a tile sums before it adds to the result. */
    MOST_DEPTH = 1152,
    ROWS_AHEAD = 2,
    BAND_FLOATS = 1 << 13,
};

int sweep_threads(const Workshop *workshop, const Sweep *sweep) {
    double channels = (double)(sweep->groups * sweep->source_channels * (sweep->out_channels + 3));
    return workshop_threads(workshop,
                            channels * (double)(sweep_pixel_count(sweep) * sweep->tap_count));
}

typedef struct {
    Workshop *workshop;
    const Sweep *sweep;
    Blocking blocking;
    int64_t block_channels; /* of the source, that one tile sums */
    int64_t panel_floats;
    int64_t band_rows; /* 0 unless the follower takes the result */
} Sweeping;

static const float *first_weight(const Sweep *sweep, const Block *block, int64_t channel) {
    int64_t pair = sweep->is_swapped ? channel * sweep->out_channels + block->column
                                     : block->column * sweep->source_channels + channel;
    return sweep->weights +
           (block->batch * sweep->out_channels * sweep->source_channels + pair) * sweep->window;
}

/* The rows lie too far apart for the processor to guess the next. */
static void pack_swapped(const ProductKernels *kernels, const Sweep *sweep, int64_t channels,
                         Packing packing) {
    int64_t window = sweep->window;
    int64_t pitch = sweep->out_channels * window;
    const float *row = packing.from;
    packing.stride = packing.depth = window;
    for (int64_t channel = 0; channel < channels; channel++, packing.places += window) {
        packing.from = row + channel * pitch;
        const float *ahead = row + smaller(channel + ROWS_AHEAD, channels - 1) * pitch;
        for (int64_t i = 0; i < packing.columns * window; i += MOST_LANES) {
            __builtin_prefetch(ahead + i);
        }
        (window == 1 ? kernels->pack_rows : kernels->pack_columns)(&packing);
    }
}

void sweep_pack_weights(const ProductKernels *kernels, const Sweep *sweep,
                        const WeightBlock *part) {
    const Block *block = part->block;
    int64_t window = sweep->window;
    for (int64_t channel = 0; channel < part->channels; channel++) {
        for (int64_t tap = 0; tap < window; tap++) {
            int32_t place = sweep->tap_places[tap];
            part->places[channel * window + tap] =
                place < 0 ? -1 : (int32_t)(place * part->rows_per_tap + channel);
        }
    }
    Packing packing = {.from = first_weight(sweep, block, part->first_channel),
                       .columns = block->columns,
                       .to = part->to,
                       .places = part->places,
                       .pads = true};
    if (sweep->is_swapped) {
        pack_swapped(kernels, sweep, part->channels, packing);
        return;
    }
    packing.stride = sweep->source_channels * window;
    packing.depth = part->channels * window;
    kernels->pack_columns(&packing);
}

Preview sweep_next_weights(const Workshop *workshop, const Sweep *sweep, const Blocking *blocking,
                           int64_t task, int64_t done, int64_t channels) {
    Block next;
    if (!blocking_look_ahead(workshop, blocking, task, sweep->source_channels, &next, &done)) {
        return (Preview){0};
    }
    channels = smaller(channels, sweep->source_channels - done);
    int64_t filter = sweep->window * (int64_t)sizeof(float);
    return (Preview){.row = (const char *)first_weight(sweep, &next, done),
                     .length = (sweep->is_swapped ? next.columns : channels) * filter,
                     .pitch = (sweep->is_swapped ? sweep->out_channels : sweep->source_channels) *
                              filter,
                     .rows = sweep->is_swapped ? channels : next.columns};
}

/* Taps whose channels follow one another in memory make one run, which matters if they are few. */
static void find_runs(const Sweep *sweep, int64_t channels, int64_t *runs, Tile *tile) {
    int64_t joined = 1;
    while (joined < sweep->tap_count && sweep->taps[joined] == sweep->taps[0] + joined * channels) {
        joined++;
    }
    bool all_join = sweep->tap_count % joined == 0;
    for (int64_t tap = 0; tap < sweep->tap_count; tap++) {
        all_join &= sweep->taps[tap] == sweep->taps[tap - tap % joined] + tap % joined * channels;
    }
    joined = all_join ? joined : 1;
    tile->runs = runs;
    tile->run_count = sweep->tap_count / joined;
    tile->depth = channels * joined;
    for (int64_t run = 0; run < tile->run_count; run++) {
        runs[run] = sweep->taps[run * joined];
    }
}

/* With a band, the block's rows go there. */
static void sweep_pixels(const Sweeping *job, const Block *block, int64_t first_channel,
                         float *band, Tile *tile) {
    const Sweep *sweep = job->sweep;
    const float *source =
        sweep->source.origin + block->batch * sweep->source_channels + first_channel;
    float *out = sweep->out.origin + block->batch * sweep->out_channels + block->column;
    int64_t source_offset = 0;
    int64_t out_offset = 0;
    int64_t left_in_row = 0;
    int64_t end = block->row + block->rows;
    tile->rows = 0;
    for (int64_t pixel = block->row; pixel < end; pixel++, left_in_row--) {
        source_offset += sweep->source.steps[LAST];
        out_offset += sweep->out.steps[LAST];
        if (left_in_row == 0) {
            source_offset = pixel_offset(sweep->extents, sweep->source.steps, pixel);
            out_offset = pixel_offset(sweep->extents, sweep->out.steps, pixel);
            left_in_row = sweep->extents[LAST] - pixel % sweep->extents[LAST];
        }
        tile->left[tile->rows] = source + source_offset;
        tile->out[tile->rows++] =
            band ? band + (pixel - block->row) * block->columns : out + out_offset;
        if (tile->rows == TILE_ROWS || pixel + 1 == end) {
            job->workshop->float32->multiply(tile);
            tile->rows = 0;
        }
    }
}

static void sweep_in_bands(const Sweeping *job, Block block, float *band, Tile *tile, int thread) {
    for (int64_t end = block.row + block.rows; block.row < end; block.row += block.rows) {
        block.rows = smaller(job->band_rows, end - block.row);
        sweep_pixels(job, &block, 0, band, tile);
        follower_run(job->sweep->follower, thread, band, block.row, block.rows);
    }
}

static void sweep_block(void *context, int64_t task, int thread) {
    const Sweeping *job = context;
    const Sweep *sweep = job->sweep;
    Block block = blocking_block(&job->blocking, task);
    float *room = workshop_scratch(job->workshop, thread);
    float *band = room + job->panel_floats;
    int64_t *runs = (int64_t *)(band + round_up(job->band_rows * block.columns, MOST_LANES));
    int32_t *places = (int32_t *)(runs + sweep->window);
    for (int64_t first = 0; first < sweep->source_channels; first += job->block_channels) {
        int64_t channels = smaller(job->block_channels, sweep->source_channels - first);
        Panels weights = panels_in(job->workshop->float32, room, channels * sweep->tap_count);
        sweep_pack_weights(job->workshop->float32, sweep,
                           &(WeightBlock){&block, first, channels, channels, weights, places});
        Tile tile = tile_of_depth(channels, weights, block.columns);
        Preview preview =
            preview_during(job->workshop->float32, &block, 1,
                           sweep_next_weights(job->workshop, sweep, &job->blocking, task,
                                              first + channels, job->block_channels));
        tile.preview = &preview;
        tile.ahead = TILE_ROWS * sweep->source.steps[LAST] * (int64_t)sizeof(float);
        tile.accumulates = first > 0;
        find_runs(sweep, channels, runs, &tile);
        if (job->band_rows) {
            sweep_in_bands(job, block, band, &tile, thread);
        } else {
            sweep_pixels(job, &block, first, NULL, &tile);
        }
    }
}

bool sweep_run(Workshop *workshop, const Sweep *sweep, Error *error) {
    int threads = sweep_threads(workshop, sweep);
    int64_t pixels = sweep_pixel_count(sweep);
    int64_t taps = sweep->tap_count ? sweep->tap_count : 1;
    Sweeping job = {workshop, sweep,
                    .block_channels = even_piece(sweep->source_channels, MOST_DEPTH / taps)};
    int64_t depth = job.block_channels * taps;
    job.blocking = (Blocking){sweep->groups, pixels, sweep->out_channels, pixels,
                              workshop->block_bytes / (int64_t)sizeof(float) / depth};
    blocking_choose(&job.blocking, workshop->float32, threads);
    job.panel_floats = panels_size(workshop->float32, depth, job.blocking.block_columns);
    if (sweep->follower && sweep->groups == 1 && job.block_channels == sweep->source_channels &&
        job.blocking.block_columns == sweep->out_channels) {
        job.band_rows = round_up(divide_up(BAND_FLOATS, sweep->out_channels), TILE_ROWS);
    }
    int64_t band_floats = round_up(job.band_rows * sweep->out_channels, MOST_LANES);
    size_t bytes = (size_t)(job.panel_floats + band_floats) * sizeof(float) +
                   (size_t)sweep->window * (sizeof(int64_t) + job.block_channels * sizeof(int32_t));
    return workshop_run(workshop,
                        &(Job){sweep_block, &job, blocking_task_count(&job.blocking), threads},
                        bytes, error);
}
