/* The images that a convolution reads: float32, with contiguous channels and a border of zeros, so
 * that a window never needs a test of its bounds. */
#pragma once

#include "kernels/cpu/workshop.h"
#include "kernels/device.h"

enum {
    /* The batch, and then the dimensions of space. */
    PIXEL_DIMS = 1 + SPACE_DIMS,
};

/* A box of pixels, each of which starts a row of channels. */
typedef struct {
    float *origin;
    int64_t steps[PIXEL_DIMS];
} Pixels;

/* The tensor has `sizes`, and windows reach from `low` up to `high`, in its own coordinates. */
typedef struct {
    Strided tensor; /* by batch, channel and space */
    int64_t channels;
    int64_t sizes[PIXEL_DIMS];
    int64_t low[PIXEL_DIMS];
    int64_t high[PIXEL_DIMS];
    bool must_be_even; /* all the pixels must be the same distance apart */
} ImageRequest;

typedef struct {
    ImageRequest request;
    Pixels pixels;

    /* The copy is NULL if the tensor serves as it is. Its rows run along the last dimension. */
    float *copy;
    int64_t extents[PIXEL_DIMS];
    int64_t rows;
    bool is_filled;
} Image;

/* Of a tensor whose channels are contiguous. */
Pixels pixels_of(const Strided *tensor);

/* Where the pixel with that number, in row-major order, lies in a box of these extents. */
int64_t pixel_offset(const int64_t *extents, const int64_t *steps, int64_t number);

/* Nothing is copied until one of the next two calls. */
bool image_open(Workshop *workshop, const ImageRequest *request, Image *image, Error *error);
void image_fill(Workshop *workshop, Image *image);

/* Puts these rows of the copy in other memory. */
void image_stage_rows(const ProductKernels *kernels, const Image *image, int64_t first,
                      int64_t count, float *to);

void image_close(Workshop *workshop, Image *image);
