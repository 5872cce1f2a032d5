#include "harness/measure/growth.h"

#include <math.h>

#define SMALLEST_EXPONENT 0.01 /* at 0 the model has no growth left to fit */

/* Linear work on data that outgrows a cache takes more than linear time. So a timing has to pass
 * the limit by this much before it fails. */
#define CACHE_ALLOWANCE 0.1

enum {
    BISECTIONS = 40,
    RESAMPLES = 200,
};

static double exponent_of_rises(const double *sizes, double first_rise, double second_rise) {
    if (second_rise <= 0) {
        return 0;
    }
    if (first_rise <= 0) {
        return GROWTH_MAX_EXPONENT;
    }
    double low = 0;
    double high = GROWTH_MAX_EXPONENT;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        double before = -expm1(middle * log(sizes[0] / sizes[1]));
        double after = expm1(middle * log(sizes[2] / sizes[1]));
        if (after * first_rise <= before * second_rise) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return round(low * 1e6) / 1e6; /* so that linear counts meet a limit of exactly 1 */
}

double growth_local_exponent(const double *sizes, const double *costs) {
    return exponent_of_rises(sizes, costs[1] - costs[0], costs[2] - costs[1]);
}

Growth growth_of_counts(const double *sizes, const double *costs, size_t count, double jitter,
                        double max_exponent) {
    const double *top = sizes + count - 3;
    double first_rise = costs[count - 2] - costs[count - 3];
    double second_rise = costs[count - 1] - costs[count - 2];
    /* A cost that has fallen by some amount may rise by as much without growing. */
    for (size_t i = 1; i < count; i++) {
        jitter = fmax(jitter, costs[i - 1] - costs[i]);
    }
    if (second_rise <= jitter) {
        return (Growth){.ruling = RULING_HELD};
    }
    Growth growth = {.ruling = RULING_INCONCLUSIVE};
    growth.exponent.low = exponent_of_rises(top, first_rise + jitter, second_rise - jitter);
    growth.exponent.estimate = exponent_of_rises(top, first_rise, second_rise);
    growth.exponent.high = exponent_of_rises(top, first_rise - jitter, second_rise + jitter);
    if (growth.exponent.low > max_exponent) {
        growth.ruling = RULING_TRIPPED;
    } else if (growth.exponent.high <= max_exponent) {
        growth.ruling = RULING_HELD;
    }
    return growth;
}

/* How much of the costs' variation c + a * size^exponent explains, for the best c and a >= 0. A
 * timing's noise is in proportion to it, which sets the weights. */
static double explained(const double *sizes, const double *costs, size_t count, double exponent) {
    double weights = 0;
    double sum_x = 0;
    double sum_y = 0;
    double sum_xx = 0;
    double sum_xy = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = 1 / pow(fmax(costs[i], 1e-9), 2);
        double x = pow(sizes[i] / sizes[count - 1], exponent);
        weights += weight;
        sum_x += weight * x;
        sum_y += weight * costs[i];
        sum_xx += weight * x * x;
        sum_xy += weight * x * costs[i];
    }
    double covariance = sum_xy - sum_x * sum_y / weights;
    double variance = sum_xx - sum_x * sum_x / weights;
    return covariance > 0 && variance > 0 ? covariance * covariance / variance : 0;
}

static double fit_exponent(const double *sizes, const double *costs, size_t count) {
    double best = 0;
    double best_explained = 0;
    for (int step = 1; step * SMALLEST_EXPONENT <= GROWTH_MAX_EXPONENT; step++) {
        double share = explained(sizes, costs, count, step * SMALLEST_EXPONENT);
        if (share > best_explained) {
            best = step * SMALLEST_EXPONENT;
            best_explained = share;
        }
    }
    return best;
}

static double resampled_median(const Samples *timings, Dice *dice) {
    Samples drawn = {0};
    for (size_t i = 0; i < timings->count; i++) {
        ARRAY_PUSH(&drawn, timings->items[dice_roll(dice, timings->count)]);
    }
    double median = samples_median(&drawn);
    ARRAY_FREE(&drawn);
    return median;
}

static Interval exponent_of_timings(const double *sizes, const Samples *timings, size_t count) {
    double medians[GROWTH_MAX_SIZES];
    Samples exponents = {0};
    Dice dice = {{1, 2, 3}};
    for (int round = 0; round < RESAMPLES; round++) {
        for (size_t i = 0; i < count; i++) {
            medians[i] = resampled_median(&timings[i], &dice);
        }
        ARRAY_PUSH(&exponents, fit_exponent(sizes, medians, count));
    }
    for (size_t i = 0; i < count; i++) {
        medians[i] = samples_median(&timings[i]);
    }
    Interval interval = {samples_quantile(&exponents, 0.005), fit_exponent(sizes, medians, count),
                         samples_quantile(&exponents, 0.995)};
    ARRAY_FREE(&exponents);
    return interval;
}

Growth growth_of_timings(const double *sizes, const Samples *timings, size_t count,
                         double max_exponent) {
    Growth growth = {exponent_of_timings(sizes, timings, count), RULING_INCONCLUSIVE};
    /* If the top size is not clearly the slowest, any exponent fits, and none means anything. */
    bool rises = samples_quantile(&timings[count - 1], 0.25) > samples_quantile(&timings[0], 0.75);
    if (!rises) {
        return growth;
    }
    if (growth.exponent.low > max_exponent + CACHE_ALLOWANCE) {
        growth.ruling = RULING_TRIPPED;
    } else if (growth.exponent.estimate <= max_exponent &&
               growth.exponent.high <= max_exponent + CACHE_ALLOWANCE) {
        growth.ruling = RULING_HELD;
    }
    return growth;
}
