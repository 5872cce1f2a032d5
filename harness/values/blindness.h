/* Refuses a call whose values agreed only because they are NaN or infinite, or all rounding noise.
 */
#pragma once

#include "harness/values/assessment.h"

/* Every assessment is right. */
void blindness_judge(const Assessments *assessments, const Evidence *evidence);
