/* The figures of a run that no clock touches, and how those of two runs compare. */
#pragma once

#include "harness/run/observation.h"

typedef struct {
    const char *name; /* such as "kernels" or "work in fuse" */
    double value;
    bool is_strict; /* any rise is a regression, not only one past the case's limit */
    double floor;   /* a rise of no more than this never is */
} Count;

/* A zeroed Counts is empty. */
typedef struct {
    Arena arena;
    ARRAY(Count) list;
} Counts;

/* Adds to the count of this name, which it copies. */
Count *counts_add(Counts *counts, const char *name, double value);

/* Adds kernels, bytes moved, peak memory and each phase's work, as far as the run shows them. */
void counts_add_run(Counts *counts, const Observation *observation);

typedef struct {
    double bytes; /* of memory traffic */
    double flops; /* in products, attention and convolutions */
} Cost;

/* Of the plans that were made during a call, which may be CALL_ANY. */
Cost observation_cost(const Observation *observation, int call);

/* The count of this name, or 0 if there is none. */
double counts_value(const Counts *counts, const char *name);

bool count_regressed(const Count *count, double base_value, double max_slowdown);

json_t *counts_to_json(const Counts *counts);

void counts_free(Counts *counts);
