/* The parts of NVIDIA's driver API, NVRTC and cuBLAS that we call, under NVIDIA's own names.
 *
 * The libraries are loaded at run time, so building needs no toolkit. Where there is one, a test
 * checks every row of these tables against its headers. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* name, our definition */
#define CUDA_TYPES(X)                                                                              \
    X(CUresult, int)                                                                               \
    X(CUdevice, int)                                                                               \
    X(CUdevice_attribute, int)                                                                     \
    X(CUstreamCaptureMode, int)                                                                    \
    X(CUdeviceptr, unsigned long long)                                                             \
    X(CUcontext, struct CUctx_st *)                                                                \
    X(CUmodule, struct CUmod_st *)                                                                 \
    X(CUfunction, struct CUfunc_st *)                                                              \
    X(CUstream, struct CUstream_st *)                                                              \
    X(CUgraph, struct CUgraph_st *)                                                                \
    X(CUgraphExec, struct CUgraphExec_st *)                                                        \
    X(nvrtcResult, int)                                                                            \
    X(nvrtcProgram, struct _nvrtcProgram *)                                                        \
    X(cublasStatus_t, int)                                                                         \
    X(cublasOperation_t, int)                                                                      \
    X(cublasMath_t, int)                                                                           \
    X(cublasComputeType_t, int)                                                                    \
    X(cublasGemmAlgo_t, int)                                                                       \
    X(cudaDataType, int)                                                                           \
    X(cublasHandle_t, struct cublasContext *)

#define CUDA_CONSTANTS(X)                                                                          \
    X(CUDA_SUCCESS, 0)                                                                             \
    X(CUDA_ERROR_INVALID_VALUE, 1)                                                                 \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                                                                 \
    X(CUDA_ERROR_NO_DEVICE, 100)                                                                   \
    X(CUDA_ERROR_INVALID_IMAGE, 200)                                                               \
    X(CUDA_ERROR_INVALID_CONTEXT, 201)                                                             \
    X(CUDA_ERROR_ILLEGAL_STATE, 401)                                                               \
    X(CUDA_ERROR_NOT_FOUND, 500)                                                                   \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                                             \
    X(CUDA_ERROR_ASSERT, 710)                                                                      \
    X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                                                          \
    X(CUDA_ERROR_LAUNCH_FAILED, 719)                                                               \
    X(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900)                                                  \
    X(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, 901)                                                  \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                            \
    X(CU_STREAM_NON_BLOCKING, 1)                                                                   \
    X(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, 1)                                                      \
    X(NVRTC_SUCCESS, 0)                                                                            \
    X(NVRTC_ERROR_INVALID_OPTION, 5)                                                               \
    X(CUBLAS_STATUS_SUCCESS, 0)                                                                    \
    X(CUBLAS_STATUS_NOT_INITIALIZED, 1)                                                            \
    X(CUBLAS_STATUS_INVALID_VALUE, 7)                                                              \
    X(CUBLAS_STATUS_EXECUTION_FAILED, 13)                                                          \
    X(CUBLAS_STATUS_NOT_SUPPORTED, 15)                                                             \
    X(CUBLAS_OP_N, 0)                                                                              \
    X(CUBLAS_OP_T, 1)                                                                              \
    X(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16)                                        \
    X(CUBLAS_COMPUTE_32F, 68)                                                                      \
    X(CUBLAS_COMPUTE_64F, 70)                                                                      \
    X(CUBLAS_GEMM_DEFAULT, -1)                                                                     \
    X(CUDA_R_32F, 0)                                                                               \
    X(CUDA_R_64F, 1)                                                                               \
    X(CUDA_R_16F, 2)                                                                               \
    X(CUDA_R_16BF, 14)

/* result, name, the suffix that the header adds to make the symbol, parameters */
#define CUDA_CONTEXT_FUNCTIONS(X)                                                                  \
    X(CUresult, cuInit, "", (unsigned))                                                            \
    X(CUresult, cuDriverGetVersion, "", (int *))                                                   \
    X(CUresult, cuGetErrorString, "", (CUresult, const char **))                                   \
    X(CUresult, cuDeviceGet, "", (CUdevice *, int))                                                \
    X(CUresult, cuDeviceGetName, "", (char *, int, CUdevice))                                      \
    X(CUresult, cuDeviceGetAttribute, "", (int *, CUdevice_attribute, CUdevice))                   \
    X(CUresult, cuDevicePrimaryCtxRetain, "", (CUcontext *, CUdevice))                             \
    X(CUresult, cuDevicePrimaryCtxRelease, "_v2", (CUdevice))                                      \
    X(CUresult, cuCtxSetCurrent, "", (CUcontext))

#define CUDA_MEMORY_FUNCTIONS(X)                                                                   \
    X(CUresult, cuMemAlloc, "_v2", (CUdeviceptr *, size_t))                                        \
    X(CUresult, cuMemFree, "_v2", (CUdeviceptr))                                                   \
    X(CUresult, cuMemcpyHtoDAsync, "_v2", (CUdeviceptr, const void *, size_t, CUstream))           \
    X(CUresult, cuMemcpyDtoHAsync, "_v2", (void *, CUdeviceptr, size_t, CUstream))                 \
    X(CUresult, cuMemcpyDtoDAsync, "_v2", (CUdeviceptr, CUdeviceptr, size_t, CUstream))            \
    X(CUresult, cuMemsetD8Async, "", (CUdeviceptr, unsigned char, size_t, CUstream))

#define CUDA_MODULE_FUNCTIONS(X)                                                                   \
    X(CUresult, cuModuleLoadData, "", (CUmodule *, const void *))                                  \
    X(CUresult, cuModuleUnload, "", (CUmodule))                                                    \
    X(CUresult, cuModuleGetFunction, "", (CUfunction *, CUmodule, const char *))                   \
    X(CUresult, cuLaunchKernel, "",                                                                \
      (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, \
       void **, void **))

#define CUDA_STREAM_FUNCTIONS(X)                                                                   \
    X(CUresult, cuStreamCreate, "", (CUstream *, unsigned))                                        \
    X(CUresult, cuStreamDestroy, "_v2", (CUstream))                                                \
    X(CUresult, cuStreamSynchronize, "", (CUstream))                                               \
    X(CUresult, cuStreamBeginCapture, "_v2", (CUstream, CUstreamCaptureMode))                      \
    X(CUresult, cuStreamEndCapture, "", (CUstream, CUgraph *))                                     \
    X(CUresult, cuGraphInstantiateWithFlags, "", (CUgraphExec *, CUgraph, unsigned long long))     \
    X(CUresult, cuGraphLaunch, "", (CUgraphExec, CUstream))                                        \
    X(CUresult, cuGraphDestroy, "", (CUgraph))                                                     \
    X(CUresult, cuGraphExecDestroy, "", (CUgraphExec))

#define DRIVER_FUNCTIONS(X)                                                                        \
    CUDA_CONTEXT_FUNCTIONS(X)                                                                      \
    CUDA_MEMORY_FUNCTIONS(X) CUDA_MODULE_FUNCTIONS(X) CUDA_STREAM_FUNCTIONS(X)

#define NVRTC_FUNCTIONS(X)                                                                         \
    X(nvrtcResult, nvrtcVersion, "", (int *, int *))                                               \
    X(const char *, nvrtcGetErrorString, "", (nvrtcResult))                                        \
    X(nvrtcResult, nvrtcGetNumSupportedArchs, "", (int *))                                         \
    X(nvrtcResult, nvrtcGetSupportedArchs, "", (int *))                                            \
    X(nvrtcResult, nvrtcCreateProgram, "",                                                         \
      (nvrtcProgram *, const char *, const char *, int, const char *const *, const char *const *)) \
    X(nvrtcResult, nvrtcDestroyProgram, "", (nvrtcProgram *))                                      \
    X(nvrtcResult, nvrtcCompileProgram, "", (nvrtcProgram, int, const char *const *))              \
    X(nvrtcResult, nvrtcGetProgramLogSize, "", (nvrtcProgram, size_t *))                           \
    X(nvrtcResult, nvrtcGetProgramLog, "", (nvrtcProgram, char *))                                 \
    X(nvrtcResult, nvrtcGetCUBINSize, "", (nvrtcProgram, size_t *))                                \
    X(nvrtcResult, nvrtcGetCUBIN, "", (nvrtcProgram, char *))                                      \
    X(nvrtcResult, nvrtcGetPTXSize, "", (nvrtcProgram, size_t *))                                  \
    X(nvrtcResult, nvrtcGetPTX, "", (nvrtcProgram, char *))

#define CUBLAS_FUNCTIONS(X)                                                                        \
    X(const char *, cublasGetStatusString, "", (cublasStatus_t))                                   \
    X(cublasStatus_t, cublasCreate, "_v2", (cublasHandle_t *))                                     \
    X(cublasStatus_t, cublasDestroy, "_v2", (cublasHandle_t))                                      \
    X(cublasStatus_t, cublasSetStream, "_v2", (cublasHandle_t, CUstream))                          \
    X(cublasStatus_t, cublasSetWorkspace, "_v2", (cublasHandle_t, void *, size_t))                 \
    X(cublasStatus_t, cublasSetMathMode, "", (cublasHandle_t, cublasMath_t))                       \
    X(cublasStatus_t, cublasGemmStridedBatchedEx, "",                                              \
      (cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void *,          \
       const void *, cudaDataType, int, long long, const void *, cudaDataType, int, long long,     \
       const void *, void *, cudaDataType, int, long long, int, cublasComputeType_t,               \
       cublasGemmAlgo_t))

#define CUDA_FUNCTIONS(X) DRIVER_FUNCTIONS(X) NVRTC_FUNCTIONS(X) CUBLAS_FUNCTIONS(X)

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier) */
#define CUDA_AS_TYPEDEF(name, definition) typedef definition name;
#define CUDA_AS_ENUM(name, value) name = value,
#define CUDA_AS_MEMBER(result, name, suffix, parameters) result(*name) parameters;

CUDA_TYPES(CUDA_AS_TYPEDEF)

enum {
    CUDA_CONSTANTS(CUDA_AS_ENUM)
};

typedef struct {
    CUDA_FUNCTIONS(CUDA_AS_MEMBER)
} CudaApi;
/* NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier) */

/* Limits that hold for every compute capability from 5.0 on. */
enum {
    CUDA_MAX_BLOCK_THREADS = 1024,
    CUDA_MAX_BLOCK_DEPTH = 64,
    CUDA_MAX_GRID_HEIGHT = 65535,
    CUDA_WARP_THREADS = 32,
};

/* Of a kernel's parameters, from CUDA 12.1 and compute capability 7.0 on. */
#define CUDA_MAX_PARAMETER_BYTES 32764

/* The major versions of the toolkit that these tables fit. */
enum {
    CUDA_OLDEST_MAJOR = 12,
    CUDA_NEWEST_MAJOR = 13,
};

/* How an error starts if it means that the machine has no GPU. */
#define CUDA_ABSENCE "found no NVIDIA"

/* Each fills one library's functions, and the library then stays loaded. A toolkit library is the
 * newest whose major version is at most `major`, from among those that the process has loaded,
 * as PyTorch does its own, and $CUDA_HOME. Without that, the loader's path and /usr/local/cuda. */
bool api_load_driver(CudaApi *api, Error *error);
bool api_load_nvrtc(CudaApi *api, int major, Error *error);
bool api_load_cublas(CudaApi *api, int major, Error *error);
