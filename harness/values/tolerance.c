#include "harness/values/tolerance.h"

#include <math.h>

#include "harness/values/discrete.h"

enum {
    MAGNITUDE_SAMPLES = 64,
    HUGE_MAGNITUDE = 10000,
    MAX_ATOL_GROWTH = 100,
};

Tolerance tolerance_stated(const Case *test, int call) {
    const Expect *own = call >= 0 ? test->calls.items[call].expect : NULL;
    return own && own->tolerance.where.line ? own->tolerance : test->expect.tolerance;
}

Tolerance tolerance_for_type(Tolerance given, ElementType type) {
    /* The first row whose type is at least as coarse; the last serves the types of 8 bits too. */
    static const struct {
        ElementType type;
        double rtol;
        double atol;
    } rows[] = {
        {ELEMENT_FLOAT64, 1e-9, 1e-10},
        {ELEMENT_FLOAT32, 1e-4, 1e-5},
        {ELEMENT_FLOAT16, 5e-3, 5e-3},
        {ELEMENT_BFLOAT16, 4e-2, 4e-2},
    };
    size_t row = 0;
    while (rows[row].type != ELEMENT_BFLOAT16 &&
           element_epsilon(rows[row].type) < element_epsilon(type)) {
        row++;
    }
    given.rtol = given.has_rtol ? given.rtol : rows[row].rtol;
    given.atol = given.has_atol ? given.atol : rows[row].atol;
    return given;
}

bool tolerance_holds(Tolerance tolerance, double found, double wanted) {
    if (!isfinite(found) || !isfinite(wanted)) {
        return found == wanted || (isnan(found) && isnan(wanted));
    }
    return fabs(found - wanted) <= tolerance.atol + tolerance.rtol * fabs(wanted);
}

/* A result is only as precise as the coarsest input that it may have come from. A Python number is
 * stored as float64, whatever made it. */
static ElementType precision_of(const StoredTensor *tensor, const InputTensors *inputs) {
    ElementType coarsest = tensor->type;
    bool has_floating_input = false;
    FOR_EACH(input, &inputs->tensors) {
        has_floating_input |= element_is_floating(input->type);
        coarsest =
            element_epsilon(input->type) > element_epsilon(coarsest) ? input->type : coarsest;
    }
    bool may_be_a_number = coarsest == ELEMENT_FLOAT64 && !tensor->rank && !has_floating_input;
    return may_be_a_number ? ELEMENT_FLOAT32 : coarsest;
}

static int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Among large sums, one that cancels to nearly zero has the rounding error of the others. The
 * median says how large they are. Huge values, such as a mask's, say nothing of the rest. */
static double atol_growth(const StoredTensor *tensor) {
    double samples[MAGNITUDE_SAMPLES];
    size_t kept = 0;
    int64_t count = stored_tensor_parts(tensor);
    int64_t taken = count < MAGNITUDE_SAMPLES ? count : MAGNITUDE_SAMPLES;
    for (int64_t i = 0; i < taken; i++) {
        samples[kept] = fabs(stored_tensor_load(tensor, i * count / taken));
        kept += samples[kept] < HUGE_MAGNITUDE;
    }
    qsort(samples, kept, sizeof *samples, compare_reals);
    return kept ? fmin(fmax(samples[(kept - 1) / 2], 1), MAX_ATOL_GROWTH) : 1;
}

Tolerance tolerance_for(Tolerance given, const StoredTensor *result, const InputTensors *inputs) {
    Tolerance tolerance = tolerance_for_type(given, precision_of(result, inputs));
    tolerance.atol *= tolerance.has_atol ? 1 : atol_growth(result);
    return tolerance;
}

Measurement tolerance_measure(const Samples *samples, Tolerance tolerance) {
    Samples plain = {.found = samples->found,
                     .eager = samples->eager,
                     .found_before = samples->found_before,
                     .eager_before = samples->eager_before};
    bool is_floating = element_is_floating(plain.eager->type);
    Measurement measurement = is_floating ? (Measurement){0} : discrete_measure(&plain);
    Stretch stretch = {0};
    while (is_floating && samples_next(&plain, &stretch)) {
        measurement.counted += (int64_t)stretch.length;
        for (size_t i = 0; i < stretch.length; i++) {
            double error = fabs(stretch.error[i]);
            measurement.error = hypot(measurement.error, isfinite(error) ? error : 0);
            measurement.signal = hypot(measurement.signal, stretch.signal[i]);
            if (error <= tolerance.atol + tolerance.rtol * fabs(stretch.right[i])) {
                continue;
            }
            measurement.wrong++;
            measurement.not_finite += !isfinite(error);
            if (error > measurement.worst_error) {
                measurement.worst = stretch.first + (int64_t)i;
                measurement.worst_error = error;
            }
        }
    }
    measurement.is_informative = true;
    measurement.standing = measurement.wrong ? STANDING_WRONG : STANDING_RIGHT;
    return measurement;
}
