/* Fits level stretches to a series of noisy timings. */
#pragma once

#include <stddef.h>

/* The natural logarithm of a time, and its standard error from the samples alone. */
typedef struct {
    double value;
    double error;
} Reading;

/* Gives each reading the level of its stretch. A new stretch begins only where the readings on its
 * two sides differ by four times what noise would do. */
void levels_fit(const Reading *readings, size_t count, double *levels);
