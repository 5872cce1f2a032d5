/* Judges one tensor against the noise that its computation really has.
 *
 * The compiled run's error may be a few times eager's: over the whole tensor, over each row, and in
 * each element. docs/values.md gives the limits and their reasons. */
#pragma once

#include "harness/values/samples.h"

/* What is known of the case around the tensor. */
typedef struct {
    double epsilon;      /* of the coarsest type that the program computes in */
    double input_scale;  /* how large its inputs are, for a tensor that has no size of its own */
    bool is_strict;      /* noise is not known yet, so only a very close match is right */
    bool may_be_squared; /* state may hold squares of what was computed, as Adam's does */
} Setting;

typedef enum {
    STANDING_RIGHT,
    STANDING_DOUBTFUL, /* past a limit, but a near tie or unlucky rounding could explain that */
    STANDING_WRONG,
} ValueStanding;

/* The sizes are root mean squares, over the elements that are counted. */
typedef struct {
    ValueStanding standing;
    int64_t counted;
    double magnitude;
    double signal; /* the magnitude, or that of the change */
    double noise;
    double error; /* of the elements whose error is finite */
    double limit;

    bool is_true_zero;
    bool is_informative; /* a compiler that returned zeros would fail */
    bool is_eager_exact; /* to the bit, in a computation so coarse that flips would be common */

    bool has_wrong_step;
    double step; /* its length, if eager's is 1 */

    int64_t wrong;      /* elements past their own limit */
    int64_t not_finite; /* those of them that are wrongly NaN or infinite, or wrongly not */
    int64_t worst;      /* the element that is furthest past it, or nearest to it */
    double worst_error;
    double worst_noise;
    double worst_limit;
} Measurement;

/* Until `samples` has a sway, whatever is past a limit and finite is only doubtful. */
Measurement noise_measure(const Samples *samples, Setting setting);
