/* Judges how a run ended: a crash, a timeout, the program's own error, or a command's status. */
#pragma once

#include "harness/judge/outcome.h"
#include "harness/run/observation.h"

/* Reports an ending other than ENDING_DONE. `run` names the run, if it is not the one under test.
 */
void report_bad_ending(const Case *test, const Observation *observation, const char *run,
                       Outcome *outcome);

/* Reports an error of the program's that nobody expected. `cause_prefix` may be empty. */
void report_program_error(const Case *test, const Event *error, const char *cause_prefix,
                          Outcome *outcome);

/* Holds the run to `error` and `exit`. Returns whether it went far enough to be judged further. */
bool judge_ending(const Case *test, const Observation *observation, Outcome *outcome);
