/* How fast a cost grows with a size: the exponent k in c + a * size^k.
 *
 * Only the differences between successive costs matter, so the start-up cost c cannot hide a
 * quadratic term, as it does from the slope of a log-log plot. Sizes ascend, at any spacing. */
#pragma once

#include "harness/measure/statistics.h"

enum {
    GROWTH_MIN_SIZES = 3,
    GROWTH_MAX_SIZES = 24,
    GROWTH_MAX_EXPONENT = 8, /* steeper growth reads as this; none, or a fall, reads as 0 */
};

typedef struct {
    Interval exponent;
    Ruling ruling;
} Growth;

/* The exponent that three successive points imply. Both pointers are to the first of them. */
double growth_local_exponent(const double *sizes, const double *costs);

/* Judges counts by their last three points, where a small quadratic term shows most. A difference
 * of counts may be off by `jitter`, which is 0 if they are exact. */
Growth growth_of_counts(const double *sizes, const double *costs, size_t count, double jitter,
                        double max_exponent);

/* Judges timings, of which each size has several, by a fit to all their medians. The interval
 * comes from resampling them. */
Growth growth_of_timings(const double *sizes, const Samples *timings, size_t count,
                         double max_exponent);
