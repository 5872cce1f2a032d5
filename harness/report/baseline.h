/* The results of an earlier run, against which failures are new or already known. */
#pragma once

#include "base/map.h"
#include "harness/report/results.h"

typedef struct {
    Results results;
    Map by_name; /* to each Outcome */
} Baseline;

/* Also notes in `current` what it is compared with. A NULL path leaves the baseline empty. */
bool baseline_load(const char *path, Baseline *baseline, Results *current, Error *error);
void baseline_free(Baseline *baseline);
