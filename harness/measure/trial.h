/* Runs of a case's program that are made in order to measure it. */
#pragma once

#include "harness/measure/lab.h"
#include "harness/run/runner.h"

/* A lab in the runner's scratch folder. */
bool lab_of_runner(Runner *runner, Lab *lab, Error *error);

/* The command of a `command:` case. */
Specimen specimen_of_case(const Runner *runner, const Case *test, Arena *arena);

/* Whether the driver observes this under the case's `env`. If not, the error says so. */
bool trial_can_observe(Runner *runner, const Case *test, const char *what, Error *error);

/* Whether the run came to its end, and the program raised no error. */
bool trial_succeeded(const Observation *observation, Error *error);

/* Runs the program, and counts the instructions of the phase, or with NULL of the driver's whole
 * life. They are -1 if none were counted. The caller checks the observation, and frees it. */
bool trial_count(Runner *runner, const Case *test, const char *phase, Observation *observation,
                 double *instructions, Error *error);

/* The `timing` event of a call. If there is none, or it holds no time, the error says so. */
const Event *trial_timing(const Observation *observation, size_t call, Error *error);

/* The name of a call in tables: the case's, then the call's label. It lives in the arena. */
const char *trial_label(const Case *test, size_t call, Arena *arena);

/* Whether there is anything for a driver to time. */
bool trial_has_calls(const Case *test, Error *error);
