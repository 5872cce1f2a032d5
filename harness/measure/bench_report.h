/* What a finished race shows, for people and for programs. */
#pragma once

#include "harness/measure/bench.h"

/* Appends a row for each timed call, then the mean lead over the peers and the race's notes. */
void race_tabulate(const Race *race, Text *out);

/* Gives each benchmark's outcome its figures, as the detail "timings". */
void race_attach(const Race *race);
