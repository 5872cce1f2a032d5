#include "kernels/cpu/convolve.h"

#include "kernels/cpu/correlate.h"
#include "kernels/cpu/depthwise.h"
#include "kernels/cpu/winograd.h"

typedef struct {
    Workshop *workshop;
    const Convolution *convolution;
    Follower *follower;
    int64_t window;
    int64_t *taps;
    int32_t *tap_places;
} Convolving;

/* The position in a box of these extents that has this number in row-major order. */
static void unravel(int64_t number, const int64_t *extents, int64_t *position) {
    for (int dim = SPACE_DIMS - 1; dim >= 0; dim--) {
        position[dim] = number % extents[dim];
        number /= extents[dim];
    }
}

static int64_t volume(const int64_t *extents) {
    return extents[0] * extents[1] * extents[2];
}

/* Asks for the image as far as it goes, and no further. */
static ImageRequest whole_image(const Convolution *convolution, const Images *images) {
    ImageRequest request = {images->tensor, images->channels, .sizes = {convolution->batch},
                            .high = {convolution->batch}};
    for (int dim = 0; dim < SPACE_DIMS; dim++) {
        request.sizes[1 + dim] = request.high[1 + dim] = images->sizes[dim];
    }
    return request;
}

static int64_t reach(const Convolution *convolution, int dim) {
    return (convolution->kernel[dim] - 1) * convolution->window.dilation[dim];
}

/* Fills in all but its pixels and its taps. */
static Sweep sweep_between(const Convolving *job, const Images *source, const Images *out) {
    const Convolution *convolution = job->convolution;
    return (Sweep){.extents = {convolution->batch},
                   .groups = convolution->groups,
                   .source_channels = source->channels / convolution->groups,
                   .out_channels = out->channels / convolution->groups,
                   .taps = job->taps,
                   .tap_places = job->tap_places,
                   .window = job->window,
                   .weights = convolution->weights,
                   .is_swapped = source == &convolution->output};
}

static bool compute_sweep(Workshop *workshop, const Sweep *sweep, Error *error) {
    if (sweep_is_depthwise(sweep)) {
        return depthwise_run(workshop, sweep, error);
    }
    image_fill(workshop, sweep->image);
    bool is_done = false;
    if (quads_suit(sweep) && !winograd_run(workshop, sweep, &is_done, error)) {
        return false;
    }
    return is_done || sweep_run(workshop, sweep, error);
}

static bool compute_correlation(Workshop *workshop, const Sweep *sweep, Error *error) {
    bool is_done = false;
    if (quads_suit(sweep) && !winograd_correlate(workshop, sweep, &is_done, error)) {
        return false;
    }
    return is_done || correlate(workshop, sweep, error);
}

/* ---- From the input to the output ---- */

static bool open_padded_input(const Convolving *job, Image *image, Error *error) {
    const Convolution *convolution = job->convolution;
    const Window *window = &convolution->window;
    ImageRequest request = whole_image(convolution, &convolution->input);
    for (int dim = 0; dim < SPACE_DIMS; dim++) {
        int64_t last_start = (convolution->output.sizes[dim] - 1) * window->stride[dim];
        request.low[1 + dim] = -window->padding[dim];
        request.high[1 + dim] = last_start + reach(convolution, dim) + 1 - window->padding[dim];
    }
    return image_open(job->workshop, &request, image, error);
}

static Sweep forward_sweep(const Convolving *job, Pixels input, Pixels output) {
    const Convolution *convolution = job->convolution;
    const Window *window = &convolution->window;
    Sweep sweep = sweep_between(job, &convolution->input, &convolution->output);
    sweep.source = input;
    sweep.out = output;
    sweep.tap_count = job->window;
    for (int dim = 0; dim < SPACE_DIMS; dim++) {
        sweep.extents[1 + dim] = convolution->output.sizes[dim];
        sweep.source.steps[1 + dim] *= window->stride[dim];
    }
    for (int64_t tap = 0; tap < job->window; tap++) {
        int64_t position[SPACE_DIMS];
        unravel(tap, convolution->kernel, position);
        job->tap_places[tap] = (int32_t)tap;
        job->taps[tap] = 0;
        for (int dim = 0; dim < SPACE_DIMS; dim++) {
            int64_t distance = position[dim] * window->dilation[dim] - window->padding[dim];
            job->taps[tap] += distance * input.steps[1 + dim];
        }
    }
    return sweep;
}

static bool find_output(const Convolving *job, Error *error) {
    Image input;
    if (!open_padded_input(job, &input, error)) {
        return false;
    }
    Sweep sweep = forward_sweep(job, input.pixels, pixels_of(&job->convolution->output.tensor));
    sweep.image = &input;
    sweep.follower = job->follower;
    bool ok = compute_sweep(job->workshop, &sweep, error);
    image_close(job->workshop, &input);
    return ok;
}

static bool find_weight_gradient(const Convolving *job, Error *error) {
    ImageRequest request = whole_image(job->convolution, &job->convolution->output);
    request.must_be_even = true;
    Image input = {0};
    Image output = {0};
    bool ok = open_padded_input(job, &input, error) &&
              image_open(job->workshop, &request, &output, error);
    if (ok) {
        image_fill(job->workshop, &input);
        image_fill(job->workshop, &output);
        Sweep sweep = forward_sweep(job, input.pixels, output.pixels);
        ok = compute_correlation(job->workshop, &sweep, error);
    }
    image_close(job->workshop, &input);
    image_close(job->workshop, &output);
    return ok;
}

/* ---- From the output back to the input ---- */

/* The input pixels whose positions leave the same remainders by the stride meet the same taps, and
 * their neighbours in that phase meet neighbouring output pixels. */
static Sweep phase_sweep(const Convolving *job, Pixels output, const int64_t *phase) {
    const Convolution *convolution = job->convolution;
    const Window *window = &convolution->window;
    Sweep sweep = sweep_between(job, &convolution->output, &convolution->input);
    sweep.source = output;
    sweep.out = pixels_of(&convolution->input.tensor);
    for (int dim = 0; dim < SPACE_DIMS; dim++) {
        sweep.extents[1 + dim] =
            divide_up(convolution->input.sizes[dim] - phase[dim], window->stride[dim]);
        sweep.out.origin += phase[dim] * sweep.out.steps[1 + dim];
        sweep.out.steps[1 + dim] *= window->stride[dim];
    }
    for (int64_t tap = job->window - 1; tap >= 0; tap--) {
        int64_t position[SPACE_DIMS];
        unravel(tap, convolution->kernel, position);
        int64_t offset = 0;
        bool meets = true;
        for (int dim = 0; dim < SPACE_DIMS; dim++) {
            int64_t start =
                phase[dim] + window->padding[dim] - position[dim] * window->dilation[dim];
            meets &= start % window->stride[dim] == 0;
            offset += start / window->stride[dim] * output.steps[1 + dim];
        }
        job->tap_places[tap] = meets ? (int32_t)sweep.tap_count : -1;
        if (meets) {
            job->taps[sweep.tap_count++] = offset;
        }
    }
    return sweep;
}

static bool find_input_gradient(const Convolving *job, Error *error) {
    const Convolution *convolution = job->convolution;
    const Window *window = &convolution->window;
    ImageRequest request = whole_image(convolution, &convolution->output);
    int64_t phases[SPACE_DIMS];
    for (int dim = 0; dim < SPACE_DIMS; dim++) {
        int64_t size = convolution->input.sizes[dim];
        int64_t overhang = reach(convolution, dim) - window->padding[dim];
        request.low[1 + dim] = overhang > 0 ? -overhang / window->stride[dim] : 0;
        request.high[1 + dim] = (size - 1 + window->padding[dim]) / window->stride[dim] + 1;
        phases[dim] = smaller(window->stride[dim], size);
    }
    Image output;
    bool ok = image_open(job->workshop, &request, &output, error);
    for (int64_t number = 0; ok && number < volume(phases); number++) {
        int64_t phase[SPACE_DIMS];
        unravel(number, phases, phase);
        Sweep sweep = phase_sweep(job, output.pixels, phase);
        sweep.image = &output;
        ok = compute_sweep(job->workshop, &sweep, error);
    }
    image_close(job->workshop, &output);
    return ok;
}

static bool find_unknown(const Convolving *job, Error *error) {
    switch (job->convolution->unknown) {
    case UNKNOWN_OUTPUT:
        return find_output(job, error);
    case UNKNOWN_INPUT:
        return find_input_gradient(job, error);
    case UNKNOWN_WEIGHTS:
        return find_weight_gradient(job, error);
    }
    UNREACHABLE();
}

bool convolve(Workshop *workshop, const Convolution *convolution, Follower *follower,
              Error *error) {
    Convolving job = {workshop, convolution, follower, .window = volume(convolution->kernel)};
    size_t bytes = (size_t)job.window * (sizeof *job.taps + sizeof *job.tap_places);
    job.taps = allocator_take(workshop->allocator, bytes, error);
    if (!job.taps) {
        return false;
    }
    job.tap_places = (int32_t *)(job.taps + job.window);
    bool ok = find_unknown(&job, error);
    allocator_give(workshop->allocator, job.taps, bytes);
    return ok;
}
