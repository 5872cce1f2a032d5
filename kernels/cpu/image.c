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

static void copy_pixels(const ProductKernels *kernels, const Image *image, float *to,
                        const float *from, int64_t count) {
    int64_t channels = image->request.channels;
    int64_t channel_step = image->request.tensor.strides[1];
    int64_t step = image->request.tensor.strides[1 + LAST];
    int64_t pitch = image->pixels.steps[LAST];
    Packing packing = {from, step, count, channels, .to = panels_of_matrix(kernels, to, pitch)};
    if (channel_step == 1 && step == channels && pitch == channels) {
        memcpy(to, from, (size_t)(count * channels) * sizeof *to);
    } else if (channel_step == 1) {
        kernels->pack_rows(&packing);
    } else if (step == 1 && 4 * channels > kernels->lanes) {
        packing.stride = channel_step;
        kernels->pack_columns(&packing);
    } else {
        for (int64_t channel = 0; channel < channels; channel++) {
            for (int64_t pixel = 0; pixel < count; pixel++) {
                to[pixel * pitch + channel] = from[pixel * step + channel * channel_step];
            }
        }
    }
}

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : smaller(value, high);
}

static void stage_row(const ProductKernels *kernels, const Image *image, int64_t row, float *to) {
    const ImageRequest *request = &image->request;
    int64_t width = image->extents[LAST];
    int64_t pitch = image->pixels.steps[LAST];
    Pixels from = pixels_of(&request->tensor);
    int64_t offset = 0;
    bool is_inside = true;
    for (int dim = LAST - 1; dim >= 0; dim--) {
        int64_t position = row % image->extents[dim] + request->low[dim];
        is_inside &= position >= 0 && position < request->sizes[dim];
        offset += position * from.steps[dim];
        row /= image->extents[dim];
    }
    int64_t begin = is_inside ? clamp(-request->low[LAST], 0, width) : width;
    int64_t end = clamp(request->sizes[LAST] - request->low[LAST], begin, width);
    memset(to, 0, (size_t)(begin * pitch) * sizeof *to);
    if (begin < end) {
        offset += (begin + request->low[LAST]) * from.steps[LAST];
        copy_pixels(kernels, image, to + begin * pitch, from.origin + offset, end - begin);
    }
    memset(to + end * pitch, 0, (size_t)((width - end) * pitch) * sizeof *to);
}

static int64_t row_floats(const Image *image) {
    return image->pixels.steps[LAST - 1];
}

void image_stage_rows(const ProductKernels *kernels, const Image *image, int64_t first,
                      int64_t count, float *to) {
    for (int64_t row = 0; row < count; row++) {
        stage_row(kernels, image, first + row, to + row * row_floats(image));
    }
}

typedef struct {
    const ProductKernels *kernels;
    const Image *image;
    int64_t rows_per_task;
} Filling;

static void fill_rows(void *context, int64_t task, int thread) {
    (void)thread;
    const Filling *job = context;
    const Image *image = job->image;
    int64_t first = task * job->rows_per_task;
    image_stage_rows(job->kernels, image, first, smaller(job->rows_per_task, image->rows - first),
                     image->copy + first * row_floats(image));
}

void image_fill(Workshop *workshop, Image *image) {
    if (image->is_filled) {
        return;
    }
    Filling job = {workshop->float32, image, divide_up(FLOATS_PER_TASK, row_floats(image))};
    pool_run(workshop->pool, &(Job){fill_rows, &job, divide_up(image->rows, job.rows_per_task),
                                    workshop->thread_count});
    image->is_filled = true;
}

static size_t copy_bytes(const Image *image) {
    return (size_t)(image->rows * row_floats(image)) * sizeof(float);
}

bool image_open(Workshop *workshop, const ImageRequest *request, Image *image, Error *error) {
    *image = (Image){*request, .pixels = pixels_of(&request->tensor)};
    image->is_filled = serves_as_it_is(request, &image->pixels);
    if (image->is_filled) {
        return true;
    }
    int64_t floats = request->channels + (request->channels % CROWDING_PITCH ? 0 : MOST_LANES);
    int64_t before_origin = 0;
    for (int dim = LAST; dim >= 0; dim--) {
        image->extents[dim] = request->high[dim] - request->low[dim];
        image->pixels.steps[dim] = floats;
        before_origin -= request->low[dim] * floats;
        floats *= image->extents[dim];
    }
    image->rows = floats / row_floats(image);
    image->copy = allocator_take(workshop->allocator, copy_bytes(image), error);
    image->pixels.origin = image->copy ? image->copy + before_origin : NULL;
    return image->copy != NULL;
}

void image_close(Workshop *workshop, Image *image) {
    allocator_give(workshop->allocator, image->copy, copy_bytes(image));
}
