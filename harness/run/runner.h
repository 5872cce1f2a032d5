/* Runs cases, one at a time, on one driver. Each thread has a runner of its own.
 *
 * The driver starts when it is first needed, stays warm, and is replaced when it dies. */
#pragma once

#include "harness/case/case.h"
#include "harness/run/interrupt.h"
#include "harness/run/observation.h"
#include "harness/run/request.h"

typedef struct Runner Runner;

/* Borrows all three; `interrupt` is optional. */
Runner *runner_new(const Suite *suite, const DriverSpec *driver, const Interrupt *interrupt);

/* Ends the driver and removes the scratch folder. Accepts NULL. */
void runner_free(Runner *runner);

/* Ends the driver now. Returns false if it fails on its way out, as one does that finds it has
 * leaked memory, and `failure` says why. */
bool runner_stop(Runner *runner, Observation *failure);

/* The same, for when it does not matter how. The next run gets a new process. */
void runner_restart(Runner *runner);

const Suite *runner_suite(const Runner *runner);
const DriverSpec *runner_driver(const Runner *runner);
const Interrupt *runner_interrupt(const Runner *runner);

/* A private folder that goes when the runner does. */
const char *runner_scratch_folder(Runner *runner, Error *error);

/* What the driver says of itself under the case's `env`; valid until the runner goes. Returns NULL
 * if it cannot start, and `failure` says why. */
const Hello *runner_hello(Runner *runner, const Case *test, Observation *failure);

/* The hello of the first driver that this runner started, or NULL. */
const Hello *runner_first_hello(const Runner *runner);

/* How a `command:` case is started. */
Command runner_command(const Runner *runner, const Case *test, const RunOptions *options,
                       Arena *arena);

/* Runs the case's program or command once. `observation` starts zeroed, and the caller frees it.
 * Returns whether its ending is ENDING_DONE. */
bool runner_observe(Runner *runner, const Case *test, const RunOptions *options,
                    Observation *observation);

/* Times again the program that the last run left held. Between samples the driver stands still. */
bool runner_sample(Runner *runner, const Case *test, const RunOptions *options,
                   Observation *observation);

/* Has the driver forget the program that it holds, if there is one. The next run does so too. */
void runner_release(Runner *runner);
