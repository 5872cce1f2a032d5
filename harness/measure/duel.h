/* One case on two sides: what each compiles, and timings that are taken in turn.
 *
 * A driver that can do so keeps its program warm between samples. Any other runs it afresh for
 * each. */
#pragma once

#include "harness/check/check.h"
#include "harness/measure/paired.h"

typedef struct {
    /* The caller sets these two, and zeroes the rest. */
    Runner *runner;
    const Case *test; /* at the size to be measured */

    Observation observation; /* of the latest compilation */
    Error failure;           /* has a message once this side has failed */
    InputTensors inputs;
    bool has_inputs;
    bool holds;
} Duelist;

typedef struct {
    Duelist sides[SIDE_COUNT];
    double start_seconds; /* that the latest compilations took */
} Duel;

/* Each of these returns false if a side has failed. */

/* Runs a benchmark once on each side, so that caches are warm. With an outcome, the new side's run
 * is the whole check of its case. */
bool duel_warm_up(Duel *duel, Outcome *checked);

/* Compiles and runs the case on both sides, and keeps what that showed. */
bool duel_observe(Duel *duel);

/* Gives each side a new process, in the state that duel_observe leaves. */
bool duel_restart(Duel *duel);

/* Whether the samples of one timing come from many processes. */
bool duel_restarts_often(const Duel *duel);

/* The number of figures that a timing gives: one for each call, or one for a command. */
size_t duel_figure_count(const Duel *duel);

/* Fills a comparison for each figure, which the caller frees if this succeeds. */
bool duel_time(Duel *duel, Stopping stopping, Comparison *comparisons);

/* Has one side report the time of each kernel, if its driver can. */
bool duel_profile(Duel *duel, Side side, Observation *observation);

void duel_free(Duel *duel);
