#include "kernels/cuda/gpu.h"

#include <stdlib.h>

#include "kernels/cuda/emulator/emulator.h"
#include "kernels/host.h"

enum {
    OLDEST_DRIVER = 12010, /* CUDA 12.1, which raised the limit on a kernel's parameters */
};

bool gpu_check(const Gpu *gpu, CUresult result, const char *call, Error *error) {
    if (result == CUDA_SUCCESS) {
        return true;
    }
    const char *text = NULL;
    if (gpu->api.cuGetErrorString(result, &text) != CUDA_SUCCESS) {
        text = "unknown error";
    }
    return error_raise(error, "RuntimeError", "CUDA error %d in %s: %s", result, call, text);
}

static bool load_libraries(Gpu *gpu, int ordinal, Error *error) {
    const char *mode = ordinal == HOST_EMULATED_GPU ? "emulate" : getenv("FUSEC_CUDA");
    if (!mode || !*mode || string_equal(mode, "gpu")) {
        return api_load_driver(&gpu->api, error);
    }
    gpu->is_emulated = string_equal(mode, "emulate");
    return gpu->is_emulated ? emulator_load(&gpu->api, error)
                            : error_raise(error, "RuntimeError",
                                          "FUSEC_CUDA is '%s', but must be gpu or emulate", mode);
}

static bool start_driver(const Gpu *gpu, Error *error) {
    CUresult result = gpu->api.cuInit(0);
    if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY) {
        return error_raise(error, "RuntimeError", CUDA_ABSENCE " GPU (CUDA error %d)", result);
    }
    return gpu_check(gpu, result, "cuInit", error);
}

static bool identify(Gpu *gpu, int ordinal, Error *error) {
    int version = 0;
    int major = 0;
    int minor = 0;
    if (!GPU_CALL(gpu, error, cuDriverGetVersion, &version) ||
        !GPU_CALL(gpu, error, cuDeviceGet, &gpu->device, ordinal) ||
        !GPU_CALL(gpu, error, cuDeviceGetName, gpu->name, sizeof gpu->name, gpu->device) ||
        !GPU_CALL(gpu, error, cuDeviceGetAttribute, &major,
                  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu->device) ||
        !GPU_CALL(gpu, error, cuDeviceGetAttribute, &minor,
                  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu->device)) {
        return false;
    }
    gpu->driver_major = version / 1000;
    gpu->architecture = major * 10 + minor;
    return version >= OLDEST_DRIVER ||
           error_raise(error, "RuntimeError",
                       "the NVIDIA driver supports CUDA %d.%d, but 12.1 or later is needed",
                       gpu->driver_major, version % 1000 / 10);
}

/* The primary context is the one that cuBLAS uses. */
bool gpu_open(Gpu *gpu, int ordinal, Error *error) {
    bool ok = load_libraries(gpu, ordinal, error) && start_driver(gpu, error) &&
              identify(gpu, ordinal == HOST_EMULATED_GPU ? 0 : ordinal, error) &&
              GPU_CALL(gpu, error, cuDevicePrimaryCtxRetain, &gpu->context, gpu->device) &&
              gpu_enter(gpu, error) &&
              GPU_CALL(gpu, error, cuStreamCreate, &gpu->own_stream, CU_STREAM_NON_BLOCKING);
    gpu->stream = gpu->own_stream;
    return ok;
}

bool gpu_enter(const Gpu *gpu, Error *error) {
    return GPU_CALL(gpu, error, cuCtxSetCurrent, gpu->context);
}

/* Here and in the other destructors, a failure leaves nothing to do and nobody to tell. */
void gpu_close(Gpu *gpu) {
    if (gpu->context) {
        gpu->api.cuCtxSetCurrent(gpu->context);
        if (gpu->own_stream) {
            gpu->api.cuStreamDestroy(gpu->own_stream);
        }
        gpu->api.cuDevicePrimaryCtxRelease(gpu->device);
    }
}
