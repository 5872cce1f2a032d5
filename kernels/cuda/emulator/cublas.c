/* Emulated cuBLAS: column-major products, with the checks that its manual lists. */
#include <string.h>

#include "base/memory.h"
#include "kernels/cuda/emulator/state.h"
#include "kernels/dtype.h"

enum {
    WORKSPACE_ALIGNMENT = 256,
};

struct cublasContext {
    CUstream stream;
    bool has_workspace;
};

/* A batch of matrices as the product sees them, after any transposition. */
typedef struct {
    CUdeviceptr address;
    int64_t rows;
    int64_t columns;
    int64_t row_stride;
    int64_t column_stride;
    int64_t batch_stride;
} Operand;

typedef struct {
    DType dtype;
    int batch;
    double alpha;
    double beta;
    Operand a;
    Operand b;
    Operand c;
} Product;

static const char *cublasGetStatusString(cublasStatus_t status) {
    CUcontext context = emulator_current();
    return context && status != CUBLAS_STATUS_NOT_INITIALIZED ? context->detail : "not initialised";
}

static cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    if (emulator_admit(emulator_current(), "cublasCreate")) {
        return CUBLAS_STATUS_NOT_INITIALIZED;
    }
    *handle = NEW(struct cublasContext);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

/* As the real one does, this forgets the workspace. */
static cublasStatus_t cublasSetStream(cublasHandle_t handle, CUstream stream) {
    *handle = (struct cublasContext){.stream = stream};
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes) {
    CUcontext context = emulator_current();
    CUdeviceptr address = (uintptr_t)workspace;
    if (address % WORKSPACE_ALIGNMENT || !emulator_reach(context, address, bytes)) {
        return emulator_refuse(context, CUBLAS_STATUS_INVALID_VALUE, "the workspace is invalid");
    }
    handle->has_workspace = true;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    (void)mode;
    return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

static char *reach_matrix(CUcontext context, DType dtype, const Operand *operand, int index) {
    size_t size = dtype_size(dtype);
    int64_t span = (operand->rows - 1) * operand->row_stride +
                   (operand->columns - 1) * operand->column_stride + 1;
    CUdeviceptr address = operand->address + (size_t)(index * operand->batch_stride) * size;
    return address % size ? NULL : emulator_reach(context, address, (size_t)span * size);
}

static int64_t place(const Operand *operand, int64_t row, int64_t column) {
    return row * operand->row_stride + column * operand->column_stride;
}

/* `dense` has room for a, and `totals` for a column of c. */
static void multiply(const Product *product, char *const *memory, double *restrict dense,
                     double *restrict totals) {
    DType dtype = product->dtype;
    int64_t rows = product->a.rows;
    for (int64_t k = 0; k < product->a.columns; k++) {
        for (int64_t row = 0; row < rows; row++) {
            dense[k * rows + row] = dtype_load(dtype, memory[0], place(&product->a, row, k)).real;
        }
    }
    for (int64_t column = 0; column < product->c.columns; column++) {
        memset(totals, 0, (size_t)rows * sizeof *totals);
        for (int64_t k = 0; k < product->a.columns; k++) {
            double factor = dtype_load(dtype, memory[1], place(&product->b, k, column)).real;
            for (int64_t row = 0; row < rows; row++) {
                totals[row] += dense[k * rows + row] * factor;
            }
        }
        for (int64_t row = 0; row < rows; row++) {
            int64_t at = place(&product->c, row, column);
            double old = product->beta ? product->beta * dtype_load(dtype, memory[2], at).real : 0;
            dtype_store(dtype, memory[2], at, (Number){.real = product->alpha * totals[row] + old});
        }
    }
}

static CUresult run_product(CUcontext context, const void *arguments) {
    const Product *product = arguments;
    size_t dense_count = (size_t)(product->a.rows * product->a.columns);
    double *dense = malloc((dense_count + (size_t)product->a.rows) * sizeof *dense);
    CUresult result =
        dense ? CUDA_SUCCESS : emulator_refuse(context, CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
    for (int i = 0; !result && i < product->batch; i++) {
        char *memory[] = {reach_matrix(context, product->dtype, &product->a, i),
                          reach_matrix(context, product->dtype, &product->b, i),
                          reach_matrix(context, product->dtype, &product->c, i)};
        if (memory[0] && memory[1] && memory[2]) {
            multiply(product, memory, dense, dense + dense_count);
        } else {
            result = emulator_refuse(context, CUDA_ERROR_ILLEGAL_ADDRESS,
                                     "a matrix is misaligned or out of bounds");
        }
    }
    free(dense);
    return result;
}

static bool describe(Operand *operand, const void *address, cublasOperation_t operation, int rows,
                     int columns, int leading, long long batch_stride) {
    bool plain = operation == CUBLAS_OP_N;
    *operand = (Operand){(uintptr_t)address,  rows,        columns, plain ? 1 : leading,
                         plain ? leading : 1, batch_stride};
    return rows > 0 && columns > 0 && leading >= (plain ? rows : columns);
}

static DType dtype_of(cudaDataType type) {
    switch (type) {
    case CUDA_R_16F:
        return DTYPE_FLOAT16;
    case CUDA_R_16BF:
        return DTYPE_BFLOAT16;
    case CUDA_R_32F:
        return DTYPE_FLOAT32;
    default:
        return DTYPE_FLOAT64;
    }
}

static cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation, int m,
    int n, int k, const void *alpha, const void *a, cudaDataType a_type, int a_leading,
    long long a_stride, const void *b, cudaDataType b_type, int b_leading, long long b_stride,
    const void *beta, void *c, cudaDataType c_type, int c_leading, long long c_stride, int batch,
    cublasComputeType_t compute_type, cublasGemmAlgo_t algorithm) {
    CUcontext context = emulator_current();
    if (emulator_admit(context, handle->has_workspace ? NULL : "a product without a workspace")) {
        return CUBLAS_STATUS_EXECUTION_FAILED;
    }
    bool is_double = c_type == CUDA_R_64F;
    if (a_type != c_type || b_type != c_type || algorithm != CUBLAS_GEMM_DEFAULT ||
        compute_type != (is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F)) {
        return emulator_refuse(context, CUBLAS_STATUS_NOT_SUPPORTED,
                               "the types do not go together");
    }
    DType factor_dtype = is_double ? DTYPE_FLOAT64 : DTYPE_FLOAT32;
    Product product = {.dtype = dtype_of(c_type),
                       .batch = batch,
                       .alpha = dtype_load(factor_dtype, alpha, 0).real,
                       .beta = dtype_load(factor_dtype, beta, 0).real};
    if (!describe(&product.a, a, a_operation, m, k, a_leading, a_stride) ||
        !describe(&product.b, b, b_operation, k, n, b_leading, b_stride) ||
        !describe(&product.c, c, CUBLAS_OP_N, m, n, c_leading, c_stride) || batch < 0) {
        return emulator_refuse(context, CUBLAS_STATUS_INVALID_VALUE,
                               "a size or a leading dimension is too small");
    }
    return emulator_enqueue(handle->stream, (Task){run_product, &product, sizeof product})
               ? CUBLAS_STATUS_EXECUTION_FAILED
               : CUBLAS_STATUS_SUCCESS;
}

void emulate_cublas(CudaApi *api) {
    CUBLAS_FUNCTIONS(EMULATOR_BIND)
}
