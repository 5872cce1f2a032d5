/* How far a long command has come, and how long it still needs.
 *
 * A terminal gets one line that is drawn again and again. Anywhere else, as in a CI log, a line
 * goes to standard error twice a minute, so that standard output stays the same from run to run. */
#pragma once

#include <stdio.h>

#include "base/text.h"

typedef struct {
    FILE *terminal; /* NULL if there is none */
    double started;
    double last_shown;
    bool is_drawn;
} Progress;

Progress progress_begin(void);

/* `doing` is printable, and says what is under way. */
void progress_show(Progress *progress, size_t done, size_t total, const char *doing);

/* Must precede any other output. */
void progress_clear(Progress *progress);

/* Appends "[3/10] about 2 min left", if the rest goes at the same pace. */
void progress_describe(size_t done, size_t total, double seconds_so_far, Text *out);
