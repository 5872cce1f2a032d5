/* A connection to one GPU, or to the emulator: its libraries, its context and one stream.
 *
 * All work goes through that stream, so memory may be reused as soon as its last use is queued. */
#pragma once

#include <stdint.h>

#include "kernels/cuda/api/api.h"

typedef struct {
    CudaApi api;
    bool is_emulated;
    int driver_major;
    int architecture; /* 90 for compute capability 9.0 */
    char name[256];
    CUdevice device;
    CUcontext context;
    CUstream own_stream;
    CUstream stream; /* its own, or a host's */
} Gpu;

/* `ordinal` may be HOST_EMULATED_GPU, which FUSEC_CUDA can also choose. `gpu` starts zeroed, and
 * must be closed even after a failure. */
bool gpu_open(Gpu *gpu, int ordinal, Error *error);
void gpu_close(Gpu *gpu);

/* Makes the context current, as any call into the libraries needs. */
bool gpu_enter(const Gpu *gpu, Error *error);

bool gpu_check(const Gpu *gpu, CUresult result, const char *call, Error *error);

#define GPU_CALL(gpu, error, function, ...)                                                        \
    gpu_check((gpu), (gpu)->api.function(__VA_ARGS__), #function, (error))

static inline CUdeviceptr gpu_address(const void *pointer) {
    return (uintptr_t)pointer;
}
