/* Compares all about two runs' values but the numbers: which exist, their dtypes and shapes, their
 * strides, which share memory, and that a later call leaves an earlier result alone. */
#pragma once

#include "harness/values/assessment.h"

/* Adds a finding for each difference, and an assessment for each value whose numbers can be
 * compared. Only calls that both runs finished, with results of one structure, take part. */
void forms_compare(const Evidence *evidence, Assessments *assessments);
