/* Looks for where wrong values start. It can only add to a failure's explanation. */
#pragma once

#include "harness/values/assessment.h"

/* Appends a line that names the first operation or module that went wrong, if it can tell. For a
 * wrong output that takes runs with probes, and so more compiling. */
void culprit_describe(const Assessments *assessments, const Evidence *evidence, Text *out);
