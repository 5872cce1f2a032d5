/* Stands in for NVIDIA's driver and for NVRTC, to show how fusec meets their faults. It computes
 * nothing: every download gives zeros. faults.sh builds it under each library's name.
 *
 * As NVRTC, it has the version NVRTC_MAJOR, and compiles for sm_70 only if that is 12. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cuda/api/api.h"

#ifndef NVRTC_MAJOR
#define NVRTC_MAJOR 13
#endif

enum {
    FATAL_BYTES = 1 << 14, /* an allocation of this size kills the context */
};

#define AS_DECLARATION(result, name, suffix, parameters)                                           \
    result name parameters __asm__(#name suffix); /* NOLINT(bugprone-macro-parentheses) */
CUDA_FUNCTIONS(AS_DECLARATION)

static CUresult lasting_error;

static int number_in(const char *variable, int otherwise) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

CUresult cuInit(unsigned flags) {
    (void)flags;
    return number_in("INIT_RESULT", CUDA_SUCCESS);
}

CUresult cuDriverGetVersion(int *version) {
    *version = 13000;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult result, const char **text) {
    (void)result;
    *text = "a planted fault";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    (void)device;
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? number_in("CARD", 9) : 0;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    static CUdeviceptr next = 1U << 20;
    lasting_error = bytes == FATAL_BYTES ? CUDA_ERROR_ILLEGAL_ADDRESS : lasting_error;
    *address = next += 1U << 20;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    (void)from;
    memset(to, 0, bytes);
    return cuStreamSynchronize(stream);
}

CUresult cuStreamSynchronize(CUstream stream) {
    (void)stream;
    return lasting_error;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    (void)image;
    *module = (CUmodule)&lasting_error;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    (void)name;
    *function = (CUfunction)module;
    return CUDA_SUCCESS;
}

nvrtcResult nvrtcVersion(int *major, int *minor) {
    *major = NVRTC_MAJOR;
    *minor = 0;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *count) {
    *count = 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *architectures) {
    architectures[0] = NVRTC_MAJOR == 12 ? 70 : 90;
    return NVRTC_SUCCESS;
}

/* Like the real one, it asks the loader for its other half by name. */
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
    (void)program;
    (void)count;
    (void)options;
    const char *name =
        NVRTC_MAJOR == 12 ? "libnvrtc-builtins.so.12.0" : "libnvrtc-builtins.so.13.0";
    return dlopen(name, RTLD_LAZY | RTLD_NOLOAD) ? NVRTC_SUCCESS : NVRTC_ERROR_INVALID_OPTION;
}

const char *nvrtcGetErrorString(nvrtcResult result) {
    (void)result;
    return "the built-ins are missing";
}

/* The other functions only succeed. The linker makes each a name for this one. */
int succeed(void);
int succeed(void) {
    return 0;
}
