/* Whether one thing is slower than another, from short timings taken in pairs.
 *
 * The two halves of a pair run back to back in random order, so that drift and bursts of load hit
 * both alike. The verdict rests on the median of the pairs' ratios, and its interval. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "harness/measure/statistics.h"

#define PAIRED_CONFIDENCE 0.999

enum {
    PAIRED_MIN_PAIRS = 12, /* always taken: fewer than 11 cannot reach that confidence */
};

typedef enum {
    SIDE_BASE,
    SIDE_NEW,
    SIDE_COUNT,
} Side;

/* When there are samples enough. */
typedef struct {
    double max_slowdown; /* 0.05 for 5% */
    double seconds;      /* when to give up */
    double precision;    /* unless it is 0, they go on until the ratio is known to within this */
} Stopping;

typedef struct {
    /* Runs each of `sides` in that order, and appends `figure_count` timings for each run. */
    bool (*time)(void *subject, const Side *sides, size_t count, Samples *seconds, Error *error);
    void *subject;
    size_t figure_count;
    Stopping stopping;
} Contest;

typedef struct {
    Samples seconds[SIDE_COUNT]; /* item i of each side makes pair i */
    Interval ratio;              /* new over base */
    Ruling ruling;
} Comparison;

/* Samples until each figure's interval lies on one side of the limit, or time is up. Fills a
 * comparison for each figure, which the caller frees if this succeeds. */
bool contest_decide(const Contest *contest, Comparison *comparisons, Error *error);

/* Sets `ratio` and `ruling` from the samples. When no more will come (`is_final`), an interval
 * that holds the limit still decides, if it rules out either no slowdown or twice the limit. */
void comparison_judge(Comparison *comparison, double max_slowdown, bool is_final);

/* Takes over the pairs of another comparison, and judges them all as final. */
void comparison_absorb(Comparison *comparison, Comparison *other, double max_slowdown);

/* Appends "1.50 ms -> 1.58 ms, 1.052x (1.041 to 1.060, 24 pairs), above the limit of 1.025x". */
void comparison_describe(const Comparison *comparison, double max_slowdown, Text *out);

json_t *comparison_to_json(const Comparison *comparison, double max_slowdown);

void comparison_free(Comparison *comparison);
