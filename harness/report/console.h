/* What a person reads while cases run, and afterwards. A terminal gets colour;
 * a pipe gets the same text, plain, in the same order whatever the number of jobs. */
#pragma once

#include <stdio.h>

#include "harness/report/progress.h"
#include "harness/report/results.h"

typedef struct {
    FILE *stream;
    bool has_color;
    bool is_verbose; /* name passing cases too, and show every failure in full */
    Progress progress;
} Console;

/* One line for a case that did not simply pass. */
void console_outcome(Console *console, const Outcome *outcome);

void console_diff(const Console *console, const char *prefix, const char *diff);

/* Each cause once: a count, one example in full, and the names of the rest. */
void console_causes(const Console *console, const Results *results);

/* The set-up, the classes of failure, and last "N passed, N failed, N skipped". */
void console_summary(const Console *console, const Results *results);
