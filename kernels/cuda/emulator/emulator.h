/* A stand-in for the CUDA driver, NVRTC and cuBLAS that needs only a C compiler.
 *
 * It runs the source that NVRTC would get, block by block and warp by warp, and refuses what a
 * device would refuse or get wrong:
 *   - device addresses mean nothing to the host, and host addresses nothing to kernels, unless
 *     they have been lent (see lent.h);
 *   - every access is checked against its allocation, and for alignment;
 *   - fresh device memory and shared memory hold NaNs, and a download arrives only on a wait;
 *   - launch sizes, divergent barriers and shuffles, and calls forbidden in a capture are errors.
 * As on a device, a kernel's error ends its context. cuGetErrorString has the details.
 *
 * FUSEC_EMULATE_ORDER=reverse runs blocks, warps and threads from last to first. */
#pragma once

#include "kernels/cuda/api/api.h"

bool emulator_load(CudaApi *api, Error *error);
