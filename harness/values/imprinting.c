#include "harness/values/imprinting.h"

#include <math.h>
#include <string.h>

#include "harness/values/discrete.h"

/* A peak is what an error has beyond this many times its noise. */
static const double PEAK_FACTOR = 4;

/* Sizes are cut off here, so that their squares can be summed. */
static const double LARGEST_SIZE = 1e100;

static double typical_noise(const Stretch *stretch) {
    double squares = 0;
    for (size_t i = 0; i < stretch->length; i++) {
        squares += stretch->noise[i] * stretch->noise[i];
    }
    return sqrt(squares / (double)stretch->length);
}

static double code_of_kind(double value) {
    return isnan(value) ? 1 : isfinite(value) ? -1 : copysign(2, value);
}

/* Until the end, each blur is a sum of squares. */
static void add_finite(Imprint *imprints, int64_t index, double error, double noise) {
    double size = smaller(fabs(error), LARGEST_SIZE);
    double variance = smaller(noise * noise, LARGEST_SIZE * LARGEST_SIZE);
    imprint_add(&imprints[IMPRINT_OF_ALL], index, copysign(size, error));
    imprints[IMPRINT_OF_ALL].blur += variance;
    if (size > PEAK_FACTOR * noise) {
        imprint_add(&imprints[IMPRINT_OF_PEAKS], index,
                    copysign(size - PEAK_FACTOR * noise, error));
        imprints[IMPRINT_OF_PEAKS].blur += variance;
    }
}

static void add_stretch(const Samples *samples, const Stretch *stretch, Imprint *imprints) {
    double typical = typical_noise(stretch);
    double epsilon = element_epsilon(samples->found->type);
    for (size_t i = 0; i < stretch->length; i++) {
        int64_t index = stretch->first + (int64_t)i;
        double error = stretch->error[i];
        if (!isfinite(error)) {
            imprint_add(&imprints[IMPRINT_OF_NOT_FINITE], index,
                        code_of_kind(stored_tensor_load(samples->found, index)));
        } else if (error != 0) {
            double rounding = epsilon / 2 * fabs(stretch->right[i]);
            add_finite(imprints, index, error, larger(typical, rounding));
        }
    }
}

static void take_floating(const Samples *samples, Imprint *imprints) {
    Stretch stretch = {0};
    while (samples_next(samples, &stretch)) {
        add_stretch(samples, &stretch, imprints);
    }
    for (int kind = 0; kind < IMPRINTS_OF_A_TENSOR; kind++) {
        imprints[kind].blur = sqrt(imprints[kind].blur);
    }
}

static void take_discrete(const Samples *samples, Imprint *imprint) {
    for (int64_t i = 0; i < stored_tensor_count(samples->eager); i++) {
        if (discrete_is_wrong_at(samples, i)) {
            imprint_add(imprint, i,
                        stored_tensor_load(samples->found, i) -
                            stored_tensor_load(samples->eager, i));
        }
    }
}

void imprints_take(const Samples *samples, Imprint imprints[IMPRINTS_OF_A_TENSOR]) {
    memset(imprints, 0, IMPRINTS_OF_A_TENSOR * sizeof *imprints);
    if (element_is_floating(samples->eager->type) || element_is_floating(samples->found->type)) {
        take_floating(samples, imprints);
    } else {
        take_discrete(samples, &imprints[IMPRINT_OF_ALL]);
    }
}
