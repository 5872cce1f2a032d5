/* Runs a compiled pipeline: provides its temporaries and slots, and deals its boxes to threads. */
#pragma once

#include "kernels/cpu/allocator.h"
#include "kernels/cpu/pipeline.h"
#include "kernels/cpu/pool.h"
#include "kernels/device.h"

typedef struct {
    Allocator *allocator;
    Pool *pool;
    int thread_count;
    int64_t streaming_bytes; /* a stage that moves more than this streams its results to memory */
} Launcher;

bool launcher_run(const Launcher *launcher, const Pipeline *pipeline, const Launch *launch,
                  Error *error);

/* Makes an error of the first fault that a stage's function returned, if there is one. */
bool launcher_report(unsigned faults, Error *error);
