/* The figures of a run that no clock touches, and how those of two runs compare. */
#pragma once

#include "harness/run/observation.h"

/* Which rise of a count is a regression. */
typedef enum {
    RISE_PAST_LIMIT,
    RISE_ANY,
    RISE_NONE, /* it only explains */
} Rise;

typedef struct {
    const char *name; /* such as "kernels" or "work in fuse" */
    double value;
    Rise rise;
    double floor; /* a rise of no more than this never is */
} Count;

/* A zeroed Counts is empty. */
typedef struct {
    Arena arena;
    ARRAY(Count) list;
} Counts;

/* Adds to the count of this name, which it copies. */
Count *counts_add(Counts *counts, const char *name, double value);

/* Adds graph breaks, kernels, bytes moved, peak memory, each phase's work and more, as far as the
 * run shows them. Where the program is a model that grows on purpose, so may its kernels. */
void counts_add_run(Counts *counts, const Observation *observation, bool is_a_model);

/* The wall time of a phase of compilation, or for NULL of them all. */
double observation_phase_seconds(const Observation *observation, const char *phase);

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
