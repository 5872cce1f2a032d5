/* The code that has been loaded on a card. It stays there until the device closes.
 *
 * FUSEC_CUDA_ALSO_COMPILE=80,90 also puts each source through the real NVRTC for those
 * architectures, so that an emulated run proves that its kernels compile. FUSEC_CUDA_REPORT=FILE
 * gathers what ptxas then says of their registers and spills. */
#pragma once

#include "base/array.h"
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/nvrtc.h"

typedef struct {
    Gpu *gpu;
    Cache cache;
    NvrtcTarget target; /* chosen when NVRTC is first needed */
    CudaApi real_nvrtc;
    ARRAY(CUmodule) loaded;
} Modules;

/* `source` follows the prelude. */
CUmodule modules_load(Modules *modules, const char *source, Error *error);

void modules_free(Modules *modules);
