/* Lets a script compare its compiled code with eager itself, as most reports of a bug do.
 *
 * Such a difference is exactly zero in every reference run, and so seems to have no noise. In the
 * compiled run it may be as large as the gap between the two runs' results, which are judged on
 * their own. */
#pragma once

#include "harness/values/evidence.h"

/* The sum of the distances between the runs, over the top level's compiled results and gradients.
 */
double gap_between_runs(const Evidence *evidence);

/* Whether the value could be such a difference, and is no larger. */
bool gap_explains(const Evidence *evidence, const Subject *subject, const Samples *samples);
