/* Takes the imprints of a wrong tensor's errors, by which a baseline knows them again. */
#pragma once

#include "harness/judge/imprint.h"
#include "harness/values/samples.h"

/* Each kind of error has its own, since a larger kind would hide a change in the others. */
enum {
    IMPRINT_OF_ALL,        /* the finite errors */
    IMPRINT_OF_PEAKS,      /* what stands out of the noise, as a few wrong elements do */
    IMPRINT_OF_NOT_FINITE, /* which elements are wrongly NaN or infinite, or wrongly not */
    IMPRINTS_OF_A_TENSOR,
};

void imprints_take(const Samples *samples, Imprint imprints[IMPRINTS_OF_A_TENSOR]);
