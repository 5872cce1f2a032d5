/* The runs of a case on one set of inputs, from which its values are judged.
 *
 * The compiled and the eager run are required. The others tell how noisy eager is. One of those
 * that fails is only missing evidence, since a program may well refuse float64 or a nudged input.
 */
#pragma once

#include "harness/judge/outcome.h"
#include "harness/run/runner.h"
#include "harness/values/noise.h"
#include "harness/values/subject.h"

/* What all the runs of one check share. */
typedef struct {
    const Case *test;
    Runner *runner;
    Runner *oracle;          /* gives the right values; may be `runner` itself */
    const char *oracle_name; /* what messages call its eager run */
    bool is_foreign;         /* the two do not share a generator, or names for state */
    bool keeps_devices;      /* the references run where the case puts its inputs */
    const InputTensors *inputs;
    Outcome *outcome;
} Inquiry;

typedef struct {
    const Inquiry *inquiry;
    Nudges nudges; /* that all its runs have had */
    const Observation *compiled;
    Observation eager;
    Observation exact;
    Observation pair[2];
    Observation sway[2];
    bool has_exact;
    bool has_pair;
    bool has_sway;
    bool has_tried_pair;
    bool has_tried_sway;
    bool distrusts_exact; /* it computes something else than eager does, so noise is the pair's */
    Setting setting;
    double gap_limit; /* what a script may find between compiled code and eager; see gap.h */
    Strings wanted;   /* the values that the next runs for noise need to give */
} Evidence;

/* Runs the case with the evidence's nudges and then `more`, which is optional. */
bool evidence_observe(const Evidence *evidence, Runner *runner, RunOptions options,
                      const Nudge *more, Observation *observation);

/* After the eager run: makes the exact run or, failing that, the pair. */
void evidence_add_noise(Evidence *evidence);

void evidence_add_pair(Evidence *evidence);
void evidence_add_sway(Evidence *evidence);

/* A run's value of this name. A driver may leave out an input that it never wrote to. */
const StoredTensor *evidence_tensor(const Evidence *evidence, const Observation *run,
                                    const Subject *subject);

/* Returns false unless the compiled and the eager run have it in one dtype and shape. */
bool evidence_samples(const Evidence *evidence, const Subject *subject, Samples *samples);

/* Lets go of the memory that reading the runs' values took. */
void evidence_rest(const Evidence *evidence);

void evidence_free(Evidence *evidence);
