/* A scan measures one subject at several sizes, and judges how its cost grows.
 *
 * It keeps a series of costs for each phase that the subject reports, and one for the whole. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"
#include "harness/case/case.h"
#include "harness/measure/growth.h"

/* The name of the series that stands for a whole command, or for all phases together. */
#define SCAN_TOTAL "total"

/* "work", "instructions" or "time". */
const char *metric_name(Metric metric);

typedef struct {
    char *name;
    int depth;                         /* how many phases hold this one; -1 for the total */
    Samples samples[GROWTH_MAX_SIZES]; /* one for each round */
    Growth growth;
    bool judged;
} Series;

typedef struct {
    /* Set by the caller. */
    const char *param;
    double sizes[GROWTH_MAX_SIZES];
    size_t size_count;
    Metric metric;
    const char *phase; /* NULL judges the total and every phase */
    double max_exponent;
    double seconds;    /* when to give up on timings */
    const char *clock; /* what timings measure, such as "CPU time"; optional */
    bool may_jitter;   /* counts may differ between runs, so find out by how much */

    ARRAY(Series) series;
    double jitter;
    const Series *guilty; /* if it tripped */
    Ruling ruling;
} Scan;

/* Runs the subject once at `scan->sizes[index]`, and tells scan_add what that cost. */
typedef bool (*ScanProbe)(void *subject, Scan *scan, size_t index, Error *error);

/* Adds to the cost of a series in the run under way. */
void scan_add(Scan *scan, const char *name, int depth, size_t index, double cost);

/* Says what is wrong with the sizes, if anything is. */
bool scan_check_sizes(const double *sizes, size_t count, Error *error);

/* Takes counts once, and timings in shuffled rounds until they decide or time is up.
 * A judged phase that never ran, or never cost anything, is an error. */
bool scan_run(Scan *scan, ScanProbe probe, void *subject, Error *error);

/* The median cost, or 0 if there is none. */
double series_cost(const Series *series, size_t index);

void scan_free(Scan *scan);
