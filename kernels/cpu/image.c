#include "kernels/cpu/image.h"

#include <string.h>

enum {
    LAST = PIXEL_DIMS - 1,
    FLOATS_PER_TASK = 1 << 14,

    /* Pixels that lie a multiple of this apart would crowd into a few sets of the cache. */
    CROWDING_PITCH = 128,
};

Pixels pixels_of(const Strided *tensor) {
    Pixels pixels = {tensor->data, {tensor->strides[0]}};
    memcpy(pixels.steps + 1, tensor->strides + 2, SPACE_DIMS * sizeof(int64_t));
    return pixels;
}

int64_t pixel_offset(const int64_t *extents, const int64_t *steps, int64_t number) {
    int64_t offset = 0;
    for (int dim = LAST; dim >= 0; dim--) {
        offset += number % extents[dim] * steps[dim];
        number /= extents[dim];
    }
    return offset;
}

static bool serves_as_it_is(const ImageRequest *request, const Pixels *pixels) {
    bool serves = request->tensor.strides[1] == 1 || request->channels == 1;
    int64_t even_step = pixels->steps[LAST];
    for (int dim = LAST; dim >= 0; dim--) {
        serves &= request->low[dim] >= 0 && request->high[dim] <= request->sizes[dim];
        serves &=
            !request->must_be_even || request->sizes[dim] == 1 || pixels->steps[dim] == even_step;
        even_step *= request->sizes[dim];
    }
    return serves;
}

typedef struct {
    const ProductKernels *kernels;
    const ImageRequest *request;
    Pixels from;
    float *to;
    int64_t pitch;
    int64_t extents[PIXEL_DIMS];
    int64_t rows;
    int64_t rows_per_task;
} Staging;

static void copy_pixels(const Staging *staging, float *to, const float *from, int64_t count) {
    int64_t channels = staging->request->channels;
    int64_t channel_step = staging->request->tensor.strides[1];
    int64_t step = staging->from.steps[LAST];
    const ProductKernels *kernels = staging->kernels;
    Packing packing = {from, step, count, channels,
                       .to = panels_of_matrix(kernels, to, staging->pitch)};
    if (channel_step == 1) {
        kernels->pack_rows(&packing);
    } else if (step == 1 && 4 * channels > kernels->lanes) {
        packing.stride = channel_step;
        kernels->pack_columns(&packing);
    } else {
        for (int64_t channel = 0; channel < channels; channel++) {
            for (int64_t pixel = 0; pixel < count; pixel++) {
                to[pixel * staging->pitch + channel] = from[pixel * step + channel * channel_step];
            }
        }
    }
}

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : smaller(value, high);
}

static void stage_row(const Staging *staging, int64_t row) {
    const ImageRequest *request = staging->request;
    int64_t width = staging->extents[LAST];
    float *to = staging->to + row * width * staging->pitch;
    int64_t offset = 0;
    bool is_inside = true;
    for (int dim = LAST - 1; dim >= 0; dim--) {
        int64_t position = row % staging->extents[dim] + request->low[dim];
        is_inside &= position >= 0 && position < request->sizes[dim];
        offset += position * staging->from.steps[dim];
        row /= staging->extents[dim];
    }
    int64_t begin = is_inside ? clamp(-request->low[LAST], 0, width) : width;
    int64_t end = clamp(request->sizes[LAST] - request->low[LAST], begin, width);
    memset(to, 0, (size_t)(begin * staging->pitch) * sizeof *to);
    if (begin < end) {
        offset += (begin + request->low[LAST]) * staging->from.steps[LAST];
        copy_pixels(staging, to + begin * staging->pitch, staging->from.origin + offset,
                    end - begin);
    }
    memset(to + end * staging->pitch, 0, (size_t)((width - end) * staging->pitch) * sizeof *to);
}

static void stage_rows(void *context, int64_t task, int thread) {
    (void)thread;
    const Staging *staging = context;
    int64_t end = smaller((task + 1) * staging->rows_per_task, staging->rows);
    for (int64_t row = task * staging->rows_per_task; row < end; row++) {
        stage_row(staging, row);
    }
}

bool image_open(Workshop *workshop, const ImageRequest *request, Image *image, Error *error) {
    *image = (Image){.pixels = pixels_of(&request->tensor)};
    if (serves_as_it_is(request, &image->pixels)) {
        return true;
    }
    int64_t channels = request->channels;
    Staging staging = {workshop->float32, request, image->pixels,
                       .pitch = channels + (channels % CROWDING_PITCH ? 0 : MOST_LANES)};
    int64_t floats = staging.pitch;
    int64_t before_origin = 0;
    for (int dim = LAST; dim >= 0; dim--) {
        staging.extents[dim] = request->high[dim] - request->low[dim];
        image->pixels.steps[dim] = floats;
        before_origin -= request->low[dim] * floats;
        floats *= staging.extents[dim];
    }
    image->bytes = (size_t)floats * sizeof(float);
    image->copy = staging.to = allocator_take(workshop->allocator, image->bytes, error);
    if (!image->copy) {
        return false;
    }
    image->pixels.origin = staging.to + before_origin;
    int64_t row_floats = image->pixels.steps[LAST - 1];
    staging.rows = floats / row_floats;
    staging.rows_per_task = divide_up(FLOATS_PER_TASK, row_floats);
    pool_run(workshop->pool,
             &(Job){stage_rows, &staging, divide_up(staging.rows, staging.rows_per_task),
                    workshop->thread_count});
    return true;
}

void image_close(Workshop *workshop, Image *image) {
    allocator_give(workshop->allocator, image->copy, image->bytes);
}
