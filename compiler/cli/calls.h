/* The calls of a driver's request: their inputs, outputs, backward passes and timings. */
#pragma once

#include "compiler/cli/recorder.h"
#include "compiler/cli/rewind.h"

/* The file name of a call's own text. */
#define CALL_FILE "<call>"

typedef struct {
    const Code *code;
    ARRAY(Tensor *) cotangents; /* by output; kept, so that a timed repeat need not make them */
    double first_seconds;
    Rewind start; /* what its first run found, if it will be timed */
} CaseCall;

/* Start from a zeroed one, with the first four fields set. */
typedef struct {
    Interpreter *interpreter;
    uint64_t seed;
    Recorder *recorder; /* optional */
    bool will_be_timed;

    ARRAY(CaseCall) calls;

    /* Of the call in progress. */
    NamedTensors targets; /* whose gradients are asked for */
    ARRAY(Value) outputs;
    ARRAY(Value) roots;
    ARRAY(Value) cotangents;
} Calls;

/* Makes the input a global of the program. */
bool calls_add_input(Calls *calls, const char *name, const StoredTensor *stored, DeviceKind device,
                     bool wants_gradient, Error *error);

/* Runs the next call and its backward pass. Appends the result's structure. */
bool calls_run(Calls *calls, const char *expression, Text *structure, size_t *output_count,
               Error *error);

/* Repeats an earlier call for about that long, and gives the time of one in the fastest batch.
 * Each repeat starts from the values that the first run had. */
bool calls_time(Calls *calls, size_t index, double seconds, double *best, Error *error);

/* Repeats an earlier call once, and tells the watcher of each step. */
bool calls_profile(Calls *calls, size_t index, StepWatcher watcher, Error *error);

void calls_free(Calls *calls);
