/* Worker threads that start when first needed, spin briefly between jobs, and then sleep.
 *
 * Each thread begins on a contiguous share of the tasks, the same from job to job, so that data
 * stays in its cache, and then takes what the others have left. A job therefore never waits for a
 * thread to wake, and which thread runs a task must not affect the result. Every other job goes
 * through the shares backwards, and so starts on the data that the last one left in cache.
 *
 * A pool that is idle during a fork starts new workers in the child. */
#pragma once

#include <stdint.h>

#include "kernels/host.h"

enum {
    POOL_MAX_THREADS = 256,
};

typedef struct Pool Pool;

/* `thread` is below the job's thread count, and no two running tasks share one. */
typedef void (*TaskFunction)(void *context, int64_t task, int thread);

typedef struct {
    TaskFunction function;
    void *context;
    int64_t task_count;
    int thread_count; /* the caller included; at most POOL_MAX_THREADS */
} Job;

Pool *pool_new(void);
void pool_free(Pool *pool);

/* From now on the host's threads, if it has any, run each share of a job. */
void pool_use_host(Pool *pool, HostThreads threads);

/* Returns when every task has run. One thread at a time may call it. */
void pool_run(Pool *pool, const Job *job);

/* For a running task: the one that its thread will probably take next, or -1. */
int64_t pool_next_task(const Pool *pool, int64_t task, int64_t task_count);

/* $OMP_NUM_THREADS, else the number of cores. */
int pool_default_thread_count(void);
