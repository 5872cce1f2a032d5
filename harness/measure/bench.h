/* Times benchmark cases on one driver and on its peers, and lays the figures side by side. */
#pragma once

#include "harness/judge/outcome.h"
#include "harness/measure/counts.h"
#include "harness/run/runner.h"

enum {
    BENCH_MAX_ENTRANTS = 4,
};

typedef struct {
    const char *name;
    const DriverSpec *driver;
    bool is_eager;
    const char *backend; /* of a peer; NULL for Inductor */
} Entrant;

/* One call of a case, or its command. A figure is 0 until it is known. */
typedef struct {
    const char *label;
    Cost cost;        /* of the first entrant's plans */
    double copy_rate; /* bytes a second, of a plain copy that moves as many */
    double first_seconds;
    double seconds[BENCH_MAX_ENTRANTS]; /* the best so far */
} BenchRow;

typedef struct {
    Case test; /* at the size to be measured */
    Outcome *outcome;
    LIST(BenchRow) rows;
} Benchmark;

/* The first entrant is the subject, and any others are its peers. */
typedef struct {
    Arena arena;
    Entrant entrants[BENCH_MAX_ENTRANTS];
    size_t entrant_count;
    double seconds;    /* for each call in each round */
    double peak_flops; /* of the processor; 0 until a row needs it */
    ARRAY(Benchmark) benchmarks;
    Text notes; /* a line for each benchmark that a peer could not run */
} Race;

/* Enters eager PyTorch, Inductor and XLA, under the settings that they are fastest with. Against a
 * backend, whose cases are real models, ONNX Runtime takes XLA's place. */
bool race_add_peers(Race *race, const Suite *suite, bool is_backend, Error *error);

/* `outcome` must outlive the race. */
void race_add(Race *race, const Case *test, Outcome *outcome);

/* Gives each entrant a turn at every benchmark that has not failed. Only one driver lives at a
 * time, since idle threads spin. Fails only if a driver cannot time anything. */
bool race_round(Race *race, const Suite *suite, const Interrupt *interrupt, Error *error);

void race_free(Race *race);
