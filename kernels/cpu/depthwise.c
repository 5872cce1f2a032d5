#include "kernels/cpu/depthwise.h"

enum {
    LAST = PIXEL_DIMS - 1,
    BAND_FLOATS = 1 << 15,
    TASKS_PER_THREAD = 4,
};

typedef struct {
    Workshop *workshop;
    const Sweep *sweep;
    float *weights;
    int64_t pitch;
    int64_t rows; /* of pixels */
    int64_t band_rows;
    int64_t out_floats; /* of scratch for one row of the result. The band of the source follows */
} Depthwise;

Stencil sweep_stencil(const Sweep *sweep, int64_t row) {
    int64_t first = row * sweep->extents[LAST];
    return (Stencil){
        .source = sweep->source.origin + pixel_offset(sweep->extents, sweep->source.steps, first),
        .source_step = sweep->source.steps[LAST],
        .taps = sweep->taps,
        .tap_count = sweep->tap_count,
        .out = sweep->out.origin + pixel_offset(sweep->extents, sweep->out.steps, first),
        .out_step = sweep->out.steps[LAST],
        .pixels = sweep->extents[LAST],
        .channels = sweep->groups};
}

typedef struct {
    int64_t first;
    int64_t count;
} Rows;

static Rows band_of(const Depthwise *job, int64_t task) {
    int64_t first = task * job->band_rows;
    return (Rows){first, smaller(job->band_rows, job->rows - first)};
}

/* The rows of an unfilled image that a band reads. Taps rise, and so do the rows of a band. */
static Rows rows_to_stage(const Sweep *sweep, Rows band) {
    const Image *image = sweep->image;
    if (image->is_filled || sweep->tap_count == 0) {
        return (Rows){0};
    }
    int64_t length = image->pixels.steps[LAST - 1];
    int64_t low = sweep_stencil(sweep, band.first).source - image->copy + sweep->taps[0];
    int64_t high = sweep_stencil(sweep, band.first + band.count - 1).source - image->copy +
                   sweep->taps[sweep->tap_count - 1];
    return (Rows){low / length, high / length - low / length + 1};
}

static void sweep_band(void *context, int64_t task, int thread) {
    const Depthwise *job = context;
    const Sweep *sweep = job->sweep;
    const Image *image = sweep->image;
    float *out = workshop_scratch(job->workshop, thread);
    float *source = out + job->out_floats;
    Rows band = band_of(job, task);
    Rows staged = rows_to_stage(sweep, band);
    image_stage_rows(job->workshop->float32, image, staged.first, staged.count, source);
    for (int64_t row = band.first; row < band.first + band.count; row++) {
        Stencil stencil = sweep_stencil(sweep, row);
        stencil.weights = job->weights;
        stencil.weight_pitch = job->pitch;
        if (staged.count) {
            int64_t skipped = staged.first * image->pixels.steps[LAST - 1];
            stencil.source = source + (stencil.source - image->copy - skipped);
        }
        if (sweep->follower) {
            stencil.out = out;
            stencil.out_step = sweep->groups;
        }
        job->workshop->rows->apply_stencil(&stencil);
        if (sweep->follower) {
            follower_run(sweep->follower, thread, out, row * stencil.pixels, stencil.pixels);
        }
    }
}

static bool run_bands(Depthwise *job, Error *error) {
    const Sweep *sweep = job->sweep;
    int threads = sweep_threads(job->workshop, sweep);
    int64_t row_floats = sweep->extents[LAST] * sweep->groups;
    job->out_floats = round_up(row_floats, MOST_LANES);
    job->rows = sweep_pixel_count(sweep) / sweep->extents[LAST];
    job->band_rows = smaller(divide_up(BAND_FLOATS, row_floats),
                             divide_up(job->rows, (int64_t)threads * TASKS_PER_THREAD));
    int64_t tasks = divide_up(job->rows, job->band_rows);
    int64_t most_rows = 0;
    for (int64_t task = 0; task < tasks; task++) {
        int64_t count = rows_to_stage(sweep, band_of(job, task)).count;
        most_rows = count > most_rows ? count : most_rows;
    }
    int64_t floats = job->out_floats + most_rows * sweep->image->pixels.steps[LAST - 1];
    return workshop_run(job->workshop, &(Job){sweep_band, job, tasks, threads},
                        (size_t)floats * sizeof(float), error);
}

bool depthwise_run(Workshop *workshop, const Sweep *sweep, Error *error) {
    /* A window with depth reaches whole planes, which every band would copy again. */
    if (sweep->image->extents[1] > 1) {
        image_fill(workshop, sweep->image);
    }
    Depthwise job = {workshop, sweep, .pitch = round_up(sweep->groups, MOST_LANES)};
    size_t bytes = (size_t)(sweep->window * job.pitch) * sizeof(float);
    job.weights = allocator_take(workshop->allocator, bytes, error);
    if (!job.weights) {
        return false;
    }
    workshop->float32->pack_columns(
        &(Packing){sweep->weights, sweep->window, sweep->window, sweep->groups,
                   panels_of_matrix(workshop->float32, job.weights, job.pitch), sweep->tap_places,
                   .pads = true});
    bool ok = run_bands(&job, error);
    allocator_give(workshop->allocator, job.weights, bytes);
    return ok;
}
