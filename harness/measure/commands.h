/* Growth and speed of whole commands. */
#pragma once

#include "harness/measure/lab.h"
#include "harness/measure/paired.h"
#include "harness/measure/scan.h"

/* Runs the scan over one specimen for each of its sizes. Its metric is instructions or time. */
bool commands_scan(const Lab *lab, const Specimen *specimens, Scan *scan, Error *error);

typedef struct {
    const Lab *lab;
    Specimen sides[SIDE_COUNT];
    Timebase timebase;
    Stopping stopping;
} CommandContest;

/* The caller frees the comparison if this succeeds. */
bool commands_compare(const CommandContest *contest, Comparison *comparison, Error *error);
