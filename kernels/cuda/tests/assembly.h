/* What the real NVRTC makes of generated source. Each function fails the test in progress. */
#pragma once

#include "kernels/cuda/api/api.h"
#include "kernels/loop.h"

/* Skips the test if there is no toolkit. */
CudaApi real_nvrtc(void);

/* Appends the source of a typical launch, under names of its own. */
void append_kernel(const Kernel *kernel, Text *source);

/* These two compile for sm_80 and sm_90, and free the source. */
void compile_for_each_card(const CudaApi *api, Text *source);
void expect_no_spills(const CudaApi *api, Text *source);

/* The PTX has no atomic, and a 16-byte instruction for each access that covers the kernel's box. */
void expect_vector_accesses(const CudaApi *api, const Kernel *kernel);
