/* What a driver is asked to do with a case: the `run` request of docs/protocol.md. */
#pragma once

#include <jansson.h>

#include "harness/case/case.h"

typedef enum {
    RUN_COMPILED,
    RUN_EAGER,
    RUN_EXACT, /* eager, in float64 */
} RunMode;

/* A zeroed RunOptions is a compiled run whose results are not wanted. */
typedef struct {
    RunMode mode;
    bool keeps_devices; /* without it, a run that is not compiled has every input on the CPU */
    bool wants_results;
    bool wants_values_only;     /* so compiled code must draw the random numbers that eager does */
    Nudges nudges;              /* for the program's own state; `inputs` have had them already */
    Strings only;               /* if there are any, no other results are needed */
    bool float32_will_do;       /* for storing the results of an exact run */
    const char *probe;          /* what to record inside compiled code; optional */
    double bench_seconds;       /* asks for `timing` events; 0 for none */
    bool wants_profile;         /* with those, `kernel_time` events */
    bool holds;                 /* the driver then keeps the program, for runner_sample */
    const InputTensors *inputs; /* if NULL, the runner makes them */

    /* With either of these the run gets a process of its own, which has exited by the return. */
    Strings wrapper;     /* words that go before the driver's or the command's, as for valgrind */
    Strings environment; /* as in Command */
} RunOptions;

/* Either file is optional. Returns NULL if a path is not UTF-8. */
json_t *request_make(const Suite *suite, const Case *test, const RunOptions *options,
                     const char *input_file, const char *result_file);

/* Asks for more timings of a program that is held. */
json_t *request_make_sample(const RunOptions *options);
