#include "kernels/cuda/emulator/emulator.h"

#include <stdio.h>

#include "base/memory.h"
#include "kernels/cuda/emulator/state.h"
#include "kernels/cuda/emulator/threads.h"

#define ORDER_VARIABLE "FUSEC_EMULATE_ORDER"

static CUresult cuInit(unsigned flags) {
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult cuDriverGetVersion(int *version) {
    *version = CUDA_NEWEST_MAJOR * 1000;
    return CUDA_SUCCESS;
}

static CUresult cuGetErrorString(CUresult result, const char **text) {
    CUcontext context = emulator_current();
    *text =
        context && result != CUDA_ERROR_INVALID_CONTEXT ? context->detail : "no context is current";
    return CUDA_SUCCESS;
}

static CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return ordinal ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    snprintf(name, (size_t)size, "emulated");
    return device ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    bool is_major = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
    bool is_known = is_major || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
    *value = is_major ? 9 : 0;
    return is_known && !device ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* Each caller gets a card of its own, and releases it while it is current. */
static CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    if (device) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    const char *order = getenv(ORDER_VARIABLE);
    *context = NEW(struct CUctx_st);
    (*context)->reversed = order && string_equal(order, "reverse");
    return CUDA_SUCCESS;
}

static CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    CUcontext context = emulator_current();
    if (device || !context) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    FOR_EACH(allocation, &context->allocations) {
        free(allocation->bytes);
    }
    ARRAY_FREE(&context->allocations);
    ARRAY_FREE(&context->free_numbers);
    threads_free(context->threads);
    free(context);
    emulator_set_current(NULL);
    return CUDA_SUCCESS;
}

static CUresult cuCtxSetCurrent(CUcontext context) {
    emulator_set_current(context);
    return CUDA_SUCCESS;
}

bool emulator_load(CudaApi *api, Error *error) {
    const char *order = getenv(ORDER_VARIABLE);
    if (order && *order && !string_equal(order, "forward") && !string_equal(order, "reverse")) {
        return error_raise(error, "RuntimeError",
                           ORDER_VARIABLE " is '%s', but must be forward or reverse", order);
    }
    CUDA_CONTEXT_FUNCTIONS(EMULATOR_BIND)
    emulate_memory(api);
    emulate_modules(api);
    emulate_streams(api);
    emulate_nvrtc(api);
    emulate_cublas(api);
    return true;
}
