/* Runs a grid. Each thread of a block is a fiber, and a warp goes as far as it can, through its
 * shuffles and up to a barrier, before the next warp starts. So a missing barrier gives a wrong
 * result in one order or the other, every time. */
#pragma once

#include "kernels/cuda/emulator/boundary.h"
#include "kernels/cuda/emulator/state.h"

typedef struct Threads Threads;

/* After an error the context's threads must not run again. */
CUresult threads_run(CUcontext context, const Entry *entry, Triple grid, Triple block,
                     const void *arguments);

void threads_free(Threads *threads);
