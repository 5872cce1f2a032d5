/* Turns wrong values into findings: a few in full, and one for all the rest.
 *
 * Each finding says which value is wrong and how far, so that a baseline excuses that and no more.
 */
#pragma once

#include "harness/values/assessment.h"

typedef struct {
    const Evidence *evidence;
    size_t first; /* the index of its first finding in the outcome */
    size_t count;
    Text rest; /* names some of those that have no finding of their own */
    uint64_t rest_hash;
    double rest_extent;
} Findings;

Findings findings_begin(const Evidence *evidence);

/* `fault` follows the subject's noun, as in "a gradient" "is missing". See Finding for `extent`. */
void findings_add(Findings *findings, const Subject *subject, const char *fault, double extent,
                  const char *detail_format, ...) __attribute__((format(printf, 5, 6)));

/* Adds one for a value whose numbers are wrong, with its error, eager's and the limit. */
void findings_add_measured(Findings *findings, const Assessment *assessment);

void findings_end(Findings *findings);
