/* Records as series over commits, with the steps at which a figure changed.
 *
 * A series is one figure of one case in one setup. That of a time also has one anchor. */
#pragma once

#include "harness/history/record.h"

/* A time is in seconds, at the speed that the machine has had on average. */
typedef struct {
    const Record *record;
    double value;
    double low;
    double high;
    double level; /* the value less its noise */
} Point;

typedef struct {
    const Point *at;
    const Point *since; /* the commit before, unless the change built up over several */
    bool is_gradual;
    double before;
    double after;
} Change;

typedef struct {
    const char *setup;
    const char *case_name;
    const char *figure; /* the name of a count, or the label of a call */
    bool is_time;
    ARRAY(Point) points;
    ARRAY(Change) steps;
    Samples anchor_seconds;
} Series;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    ARRAY(Series) series; /* by setup and case, with times first */
} History;

/* It borrows from the records. */
void history_make(const Records *records, History *history);
void history_free(History *history);

/* The latest level of a series over the least that it has had. */
double series_loss(const Series *series);

/* Appends "1.52 ms" or "12". */
void series_describe_value(const Series *series, double value, Text *out);

/* Appends "time of speed: 1.00 ms -> 1.50 ms (+50%)". */
void change_describe(const Series *series, const Change *change, Text *out);
