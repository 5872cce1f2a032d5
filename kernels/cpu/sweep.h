/* A sweep: each pixel of a box is a weighted sum of the source pixels that its taps reach.
 *
 * A convolution is one sweep. The gradient of its input is one for each phase of the stride. Rows
 * of a product are pixels, and its depth runs through the taps, so no window is ever copied. */
#pragma once

#include "kernels/cpu/follower.h"
#include "kernels/cpu/image.h"

typedef struct {
    int64_t extents[PIXEL_DIMS];
    Pixels source; /* its steps include the stride */
    Pixels out;
    int64_t groups;
    int64_t source_channels; /* of one group, as is the next */
    int64_t out_channels;

    /* The taps that count, as distances in the source, and for each tap of the weights its place
     * among them, or -1. */
    const int64_t *taps;
    int64_t tap_count;
    const int32_t *tap_places;
    int64_t window; /* all the taps of the weights */

    /* By group, out channel, source channel and tap, or with the two channels swapped. */
    float *weights;
    bool is_swapped;

    Image *image;       /* of the source. A depthwise sweep takes one that is not filled */
    Follower *follower; /* optional; see convolve.h */
} Sweep;

static inline int64_t sweep_pixel_count(const Sweep *sweep) {
    return sweep->extents[0] * sweep->extents[1] * sweep->extents[2] * sweep->extents[3];
}

static inline bool sweep_is_depthwise(const Sweep *sweep) {
    return sweep->source_channels == 1 && sweep->out_channels == 1 && sweep->groups > 1;
}

int sweep_threads(const Workshop *workshop, const Sweep *sweep);

/* The weights of some source channels, for the group and the out channels of a block. */
typedef struct {
    const Block *block;
    int64_t first_channel;
    int64_t channels;
    int64_t
        rows_per_tap; /* the depth of the panels runs through the channels of each tap in turn */
    Panels to;
    int32_t *places; /* scratch, for each channel and each tap of the window */
} WeightBlock;

void sweep_pack_weights(const ProductKernels *kernels, const Sweep *sweep, const WeightBlock *part);

/* The weights that a task's thread will pack after the source channels up to `done`, at most
 * `channels` at a time. */
Preview sweep_next_weights(const Workshop *workshop, const Sweep *sweep, const Blocking *blocking,
                           int64_t task, int64_t done, int64_t channels);

/* For one that is not depthwise. */
bool sweep_run(Workshop *workshop, const Sweep *sweep, Error *error);
