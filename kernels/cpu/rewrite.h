/* The first step in building a pipeline: a copy of the kernel that is easier to cut into stages. */
#pragma once

#include "kernels/cpu/pipeline.h"

/* Fills in all of the pipeline but its stages. `axes` and `split` are already set. */
void rewrite_kernel(Pipeline *pipeline, const Kernel *source);
