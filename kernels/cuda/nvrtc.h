/* CUDA source to an image that the driver loads. */
#pragma once

#include "kernels/cache.h"
#include "kernels/cuda/api/api.h"

typedef struct {
    int architecture;
    bool is_virtual; /* PTX, which the driver compiles for any later card */
} NvrtcTarget;

/* Machine code if this NVRTC knows the card, else PTX for the newest card before it. */
bool nvrtc_choose_target(const CudaApi *api, int architecture, NvrtcTarget *target, Error *error);

/* Fills the empty `image`, and the optional `report` with the assembler's figures for each kernel.
 */
bool nvrtc_compile(const CudaApi *api, const Cache *cache, const char *source, NvrtcTarget target,
                   Text *image, Text *report, Error *error);
