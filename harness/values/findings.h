/* Turns wrong values into findings: a few in full, and one for all the rest.
 *
 * Each finding says which value is wrong, how far and in what way, so that a baseline excuses that
 * and no more. */
#pragma once

#include "harness/values/assessment.h"

typedef struct {
    const Evidence *evidence;
    size_t first; /* the index of its first finding in the outcome */
    size_t count;
    Text rest; /* names some of those that have no finding of their own */
    uint64_t rest_hash;
    double rest_extent;
    ARRAY(Imprint) rest_imprints;
} Findings;

Findings findings_begin(const Evidence *evidence);

/* `fault` follows the subject's noun, as in "a gradient" "is missing". */
void findings_add(Findings *findings, const Subject *subject, const char *fault,
                  const char *detail_format, ...) __attribute__((format(printf, 4, 5)));

/* Adds one for a value whose numbers are wrong. See Finding for `extent`. */
void findings_add_numbers(Findings *findings, const Subject *subject, const Samples *samples,
                          double extent, const char *detail);

/* The same, with its error, eager's and the limit for a detail. Both runs have it in one form. */
void findings_add_measured(Findings *findings, const Assessment *assessment);

void findings_end(Findings *findings);
