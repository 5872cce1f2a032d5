/* One floating tensor as each run of a case computed it, read a stretch at a time.
 *
 * From the runs come, for each element: the right value, the signal that a check must see, the
 * noise that eager's rounding puts on it, and the compiled run's error. */
#pragma once

#include "base/tensor_file.h"

/* All that are present have one shape. Only the first two must be. */
typedef struct {
    const StoredTensor *found;
    const StoredTensor *eager;

    /* Noise is eager's distance from `exact`. Where `pair` is given, which is eager's answer to two
     * opposite nudges, it is how far that answer is from a straight line; `exact` is then only a
     * second right value. */
    const StoredTensor *exact;
    const StoredTensor *pair[2];

    const StoredTensor *sway[2]; /* eager's answer to two larger opposite nudges */

    /* Of state: what each run held before. The signal is then the change. */
    const StoredTensor *found_before;
    const StoredTensor *eager_before;
} Samples;

enum {
    STRETCH_CAPACITY = 1024,
};

/* Elements that both runs left alone or never wrote have 0 everywhere, and are not counted. */
typedef struct {
    int64_t first;
    size_t length;
    size_t counted;
    double right[STRETCH_CAPACITY]; /* 0 where it is not finite */
    double signal[STRETCH_CAPACITY];
    double noise[STRETCH_CAPACITY];
    double error[STRETCH_CAPACITY]; /* signed; infinite for a wrong NaN or infinity */
    double sway[STRETCH_CAPACITY];  /* how far the larger nudges move it */
    double bend[STRETCH_CAPACITY];  /* the part of that which is no smooth response */
} Stretch;

/* Reads the next stretch, which is a row or a part of one. Start with `first` and `length` at 0.
 * Returns false at the end. */
bool samples_next(const Samples *samples, Stretch *stretch);

/* The value that an element should have, be it NaN or infinite. */
double samples_right_value(const Samples *samples, int64_t index);

/* Whether eager's value is the exact run's in every element. */
bool samples_eager_is_exact(const Samples *samples);

double rounded_to(ElementType type, double value);

bool tensor_is_all_zero(const StoredTensor *tensor);

/* fmax would cost a call for each of a model's elements. */
static inline double larger(double a, double b) {
    return a > b ? a : b;
}

static inline double smaller(double a, double b) {
    return a < b ? a : b;
}
