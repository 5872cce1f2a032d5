/* The measurement of each value that the compiled and the eager run both have. */
#pragma once

#include "harness/values/evidence.h"

typedef struct {
    Subject subject;
    Measurement measurement;
    bool is_stated; /* it was held to the case's `tolerance`, and not to its noise */
    bool is_open;   /* its noise has to be known */
    bool is_all_noise;
    int trials; /* how many nudged runs it has failed in too */
} Assessment;

typedef ARRAY(Assessment) Assessments;

/* Adds one that is not yet measured. */
void assessments_add(Assessments *assessments, const Evidence *evidence, const Subject *subject);

/* Measures each, and adds the runs that this calls for to the evidence. A value that the evidence
 * lacks is left in doubt. */
void assessments_measure(Assessments *assessments, Evidence *evidence);

/* Those of one call come together. Returns the index after the last of the call at `first`. */
size_t assessments_end_of_call(const Assessments *assessments, size_t first);

size_t assessments_count(const Assessments *assessments, ValueStanding standing);
