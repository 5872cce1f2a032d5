/* The option -j, and the threads that it asks for. */
#pragma once

#include "harness/cli/options.h"

extern const Option job_options[];

bool jobs_asked(const Invocation *invocation, size_t *count, Error *error);

/* Calls `work` on that many threads, and waits for them. The caller's thread is one of them, so the
 * work goes on even if no other can be started. */
void jobs_run(size_t count, void *(*work)(void *shared), void *shared);
