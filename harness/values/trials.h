/* Settles doubtful values by running the case again on nudged inputs.
 *
 * A ReLU or a maximum that flips on a near tie spoils every gradient before it, as a fault would.
 * But under a nudge a flip goes away, or another takes its place, while a fault stays what it was.
 */
#pragma once

#include "harness/values/assessment.h"

/* Leaves every assessment right or wrong. */
void trials_settle(Assessments *assessments, const Evidence *evidence);
