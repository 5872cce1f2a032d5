/* Lets a script compare its compiled code with eager itself, as most reports of a bug do.
 *
 * Such a difference is exactly zero in every reference run, and so seems to have no noise. In the
 * compiled run it may be as large as the gap between the two runs' results, which are judged on
 * their own. */
#pragma once

#include "harness/values/evidence.h"

/* Sets `gap_limit` by the distances between the runs' compiled results and gradients at the top
 * level. */
void gap_measure(Evidence *evidence);

/* Whether the value could be such a difference, and is no larger. */
bool gap_explains(const Evidence *evidence, const Subject *subject, const Samples *samples);
