/* A few numbers that tell one tensor's errors from other errors of the same size.
 *
 * They are projections on fixed random directions, so two imprints lie about as far apart as their
 * errors do. Baselines store them, and so the directions must never change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "harness/case/list.h"

enum {
    IMPRINT_SIZE = 16,
};

/* A zeroed one is that of no error. */
typedef struct {
    double sums[IMPRINT_SIZE];
    double blur; /* about how far rounding noise has moved it */
} Imprint;

typedef LIST(Imprint) Imprints;

/* Bits that look random, and depend on the index alone. */
uint64_t index_scramble(int64_t index);

/* The error is finite. */
void imprint_add(Imprint *imprint, int64_t index, double error);

bool imprint_is_blank(const Imprint *imprint);

/* Whether rounding, or another machine, could have turned each of one list into the other's. */
bool imprints_match(Imprints old, Imprints now);
