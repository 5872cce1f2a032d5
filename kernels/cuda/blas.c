#include "kernels/cuda/blas.h"

#include <limits.h>

#include "kernels/cuda/scratch.h"

enum {
    /* What NVIDIA advises for Hopper. With its own workspace, cuBLAS allocates nothing in a graph.
     */
    WORKSPACE_BYTES = 32 << 20,
};

#define BLAS_CALL(api, error, function, ...)                                                       \
    check((api), (api)->function(__VA_ARGS__), #function, (error))

/* A row-major matrix, as column-major cuBLAS reads its transpose. */
typedef struct {
    const void *data;
    cublasOperation_t operation;
    int leading;
    int64_t batch_stride;
} Operand;

typedef struct {
    cublasHandle_t handle;
    MatrixProduct product;
    Operand left;
    Operand right;
} Gemm;

static bool check(const CudaApi *api, cublasStatus_t status, const char *call, Error *error) {
    return status == CUBLAS_STATUS_SUCCESS ||
           error_raise(error, "RuntimeError", "cuBLAS error %d in %s: %s", status, call,
                       api->cublasGetStatusString(status));
}

/* Setting the stream resets the workspace, so it comes first. */
bool blas_follow_stream(Blas *blas, Error *error) {
    const Gpu *gpu = blas->lines->queue->gpu;
    const CudaApi *api = &gpu->api;
    return !blas->handle || (BLAS_CALL(api, error, cublasSetStream, blas->handle, gpu->stream) &&
                             BLAS_CALL(api, error, cublasSetWorkspace, blas->handle,
                                       blas->workspace, WORKSPACE_BYTES));
}

/* The workspace bypasses the heap, which could hand out a block that an open recording has freed.
 */
static bool start(Blas *blas, Error *error) {
    Gpu *gpu = blas->lines->queue->gpu;
    CudaApi *api = &gpu->api;
    CUdeviceptr workspace = 0;
    bool ok = (api->cublasCreate || api_load_cublas(api, gpu->driver_major, error)) &&
              GPU_CALL(gpu, error, cuMemAlloc, &workspace, WORKSPACE_BYTES);
    blas->workspace = (void *)(uintptr_t)workspace;
    ok = ok && BLAS_CALL(api, error, cublasCreate, &blas->handle) &&
         blas_follow_stream(blas, error) &&
         BLAS_CALL(api, error, cublasSetMathMode, blas->handle,
                   CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    if (!ok) {
        blas_free(blas);
    }
    return ok;
}

void blas_free(Blas *blas) {
    const CudaApi *api = &blas->lines->queue->gpu->api;
    if (blas->handle) {
        api->cublasDestroy(blas->handle);
    }
    if (blas->workspace) {
        api->cuMemFree(gpu_address(blas->workspace));
    }
    *blas = (Blas){.lines = blas->lines};
}

/* The distance between `count` dense runs of `length` elements, or 0 if cuBLAS cannot take them. */
static int leading(int64_t count, int64_t stride, int64_t length, int64_t step) {
    stride = count == 1 ? length : stride;
    return (length == 1 || step == 1) && stride >= length && stride <= INT_MAX ? (int)stride : 0;
}

static bool make_operand(Blas *blas, const MatrixProduct *product, const Matrices *matrices,
                         int64_t rows, int64_t columns, Scratch *scratch, Operand *operand,
                         Error *error) {
    int plain = leading(rows, matrices->row_stride, columns, matrices->column_stride);
    int turned = leading(columns, matrices->column_stride, rows, matrices->row_stride);
    if (plain || turned) {
        *operand = (Operand){matrices->data, plain ? CUBLAS_OP_N : CUBLAS_OP_T,
                             plain ? plain : turned, matrices->batch_stride};
        return true;
    }
    int64_t sizes[] = {matrices->batch_stride ? product->batch : 1, rows, columns};
    size_t bytes = (size_t)(sizes[0] * rows * columns) * dtype_size(product->dtype);
    void *packed = scratch_take(scratch, bytes, error);
    *operand = (Operand){packed, CUBLAS_OP_N, (int)columns, sizes[0] > 1 ? rows * columns : 0};
    return packed && lines_pack(blas->lines, product->dtype, matrices, sizes, packed, error);
}

static cudaDataType cublas_type(DType dtype) {
    switch (dtype) {
    case DTYPE_FLOAT16:
        return CUDA_R_16F;
    case DTYPE_BFLOAT16:
        return CUDA_R_16BF;
    case DTYPE_FLOAT32:
        return CUDA_R_32F;
    case DTYPE_FLOAT64:
        return CUDA_R_64F;
    case DTYPE_BOOL:
    case DTYPE_UINT8:
    case DTYPE_INT8:
    case DTYPE_INT16:
    case DTYPE_INT32:
    case DTYPE_INT64:
        break;
    }
    UNREACHABLE();
}

/* In column-major terms, the transposed result is the transposed right times the transposed left.
 */
static bool issue_gemm(Queue *queue, const void *arguments, Error *error) {
    static const float floats[] = {0, 1};
    static const double doubles[] = {0, 1};
    const Gemm *gemm = arguments;
    const MatrixProduct *product = &gemm->product;
    const Operand *left = &gemm->left;
    const Operand *right = &gemm->right;
    cudaDataType type = cublas_type(product->dtype);
    bool is_double = product->dtype == DTYPE_FLOAT64;
    const void *zero = is_double ? (const void *)&doubles[0] : &floats[0];
    const void *one = is_double ? (const void *)&doubles[1] : &floats[1];
    return BLAS_CALL(&queue->gpu->api, error, cublasGemmStridedBatchedEx, gemm->handle,
                     right->operation, left->operation, (int)product->columns, (int)product->rows,
                     (int)product->depth, one, right->data, type, right->leading,
                     right->batch_stride, left->data, type, left->leading, left->batch_stride, zero,
                     product->out, type, (int)product->columns, product->rows * product->columns,
                     (int)product->batch, is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                     CUBLAS_GEMM_DEFAULT);
}

bool blas_multiply(Blas *blas, const MatrixProduct *product, Error *error) {
    Queue *queue = blas->lines->queue;
    bool fits = (product->batch | product->rows | product->depth | product->columns) <= INT_MAX;
    bool card_lacks_dtype = product->dtype == DTYPE_BFLOAT16 && queue->gpu->architecture < 80;
    if (!dtype_is_floating(product->dtype) || card_lacks_dtype || !fits) {
        return lines_multiply(blas->lines, product, error);
    }
    if (!blas->handle && !start(blas, error)) {
        return false;
    }
    SCRATCH(scratch, &queue->heap);
    Gemm gemm = {.handle = blas->handle, .product = *product};
    return make_operand(blas, product, &product->left, product->rows, product->depth, &scratch,
                        &gemm.left, error) &&
           make_operand(blas, product, &product->right, product->depth, product->columns, &scratch,
                        &gemm.right, error) &&
           queue_submit(queue, (Work){issue_gemm, &gemm, sizeof gemm}, error);
}
