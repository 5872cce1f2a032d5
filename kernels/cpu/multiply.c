#include "kernels/cpu/multiply.h"

#include <limits.h>
#include <string.h>

#include "kernels/cpu/convert.h"

/* Work is counted in multiplications. */
enum {
    TINY_WORK = 256,
    WORK_PER_THREAD = 1 << 17,
    SLICE_MULTIPLE = 8,
};

/* One matrix of a batch, or a slice of one. */
typedef struct {
    void *data;
    int64_t rows;
    int64_t columns;
    int64_t row_stride;
    int64_t column_stride;
} Matrix;

static Matrix transposed(Matrix matrix) {
    return (Matrix){matrix.data, matrix.columns, matrix.rows, matrix.column_stride,
                    matrix.row_stride};
}

/* The leading dimension with which BLAS can read the matrix by rows, or 0 if it cannot. */
static int leading(Matrix matrix) {
    int64_t step = matrix.rows == 1 ? matrix.columns : matrix.row_stride;
    bool dense = matrix.columns == 1 || matrix.column_stride == 1;
    return dense && step >= matrix.columns && step <= INT_MAX ? (int)step : 0;
}

typedef struct {
    int order;
    int leading;
} MatrixOrder;

static MatrixOrder layout_of(Matrix matrix) {
    if (leading(matrix)) {
        return (MatrixOrder){CBLAS_PLAIN, leading(matrix)};
    }
    return (MatrixOrder){CBLAS_TRANSPOSED, leading(transposed(matrix))};
}

static void multiply_by_loops(DType dtype, Matrix left, Matrix right, Matrix out) {
    bool floating = dtype_is_floating(dtype);
    for (int64_t row = 0; row < out.rows; row++) {
        for (int64_t column = 0; column < out.columns; column++) {
            Number sum = {0};
            for (int64_t k = 0; k < left.columns; k++) {
                Number a =
                    dtype_load(dtype, left.data, row * left.row_stride + k * left.column_stride);
                Number b = dtype_load(dtype, right.data,
                                      k * right.row_stride + column * right.column_stride);
                if (floating) {
                    sum.real += a.real * b.real;
                } else {
                    sum.integer = (int64_t)((uint64_t)sum.integer +
                                            (uint64_t)a.integer * (uint64_t)b.integer);
                }
            }
            dtype_store(dtype, out.data, row * out.row_stride + column, sum);
        }
    }
}

/* `vector` has one column, and `out` is contiguous. */
static void multiply_by_vector(const Blas *blas, DType dtype, Matrix matrix, Matrix vector,
                               void *out) {
    MatrixOrder layout = layout_of(matrix);
    Matrix stored = layout.order == CBLAS_PLAIN ? matrix : transposed(matrix);
    int step = vector.rows == 1 ? 1 : (int)vector.row_stride;
    if (dtype == DTYPE_FLOAT32) {
        blas->sgemv(CBLAS_ROW_MAJOR, layout.order, stored.rows, stored.columns, 1, matrix.data,
                    layout.leading, vector.data, step, 0, out, 1);
    } else {
        blas->dgemv(CBLAS_ROW_MAJOR, layout.order, stored.rows, stored.columns, 1, matrix.data,
                    layout.leading, vector.data, step, 0, out, 1);
    }
}

static void multiply_by_blas(const Blas *blas, DType dtype, Matrix left, Matrix right, Matrix out) {
    if (out.rows == 1 || out.row_stride == 1) {
        /* Some releases scale the old contents by zero, which would keep a stray NaN. */
        memset(out.data, 0, (size_t)(out.rows * out.columns) * dtype_size(dtype));
        bool by_column = out.row_stride == 1;
        multiply_by_vector(blas, dtype, by_column ? left : transposed(right),
                           by_column ? right : transposed(left), out.data);
        return;
    }
    MatrixOrder a = layout_of(left);
    MatrixOrder b = layout_of(right);
    if (dtype == DTYPE_FLOAT32) {
        blas->sgemm(CBLAS_ROW_MAJOR, a.order, b.order, out.rows, out.columns, left.columns, 1,
                    left.data, a.leading, right.data, b.leading, 0, out.data, out.row_stride);
    } else {
        blas->dgemm(CBLAS_ROW_MAJOR, a.order, b.order, out.rows, out.columns, left.columns, 1,
                    left.data, a.leading, right.data, b.leading, 0, out.data, out.row_stride);
    }
}

typedef struct {
    const Blas *blas; /* NULL for plain loops */
    const MatrixProduct *product;
    int64_t slice_size; /* along the longer side of the result */
    int64_t slice_count;
} Slicing;

static Matrix matrix_at(DType dtype, Matrices matrices, int64_t batch, int64_t row,
                        int64_t column) {
    int64_t offset =
        batch * matrices.batch_stride + row * matrices.row_stride + column * matrices.column_stride;
    return (Matrix){.data = (char *)matrices.data + offset * (int64_t)dtype_size(dtype),
                    .row_stride = matrices.row_stride,
                    .column_stride = matrices.column_stride};
}

static Matrices contiguous(void *data, int64_t rows, int64_t columns) {
    return (Matrices){data, rows * columns, columns, 1};
}

static void multiply_slice(void *context, int64_t task, int thread) {
    (void)thread;
    const Slicing *slicing = context;
    const MatrixProduct *product = slicing->product;
    DType dtype = product->dtype;
    int64_t batch = task / slicing->slice_count;
    int64_t first = task % slicing->slice_count * slicing->slice_size;
    bool by_rows = product->rows >= product->columns;
    int64_t row = by_rows ? first : 0;
    int64_t column = by_rows ? 0 : first;
    int64_t rest = (by_rows ? product->rows : product->columns) - first;
    int64_t size = rest < slicing->slice_size ? rest : slicing->slice_size;

    Matrix left = matrix_at(dtype, product->left, batch, row, 0);
    Matrix right = matrix_at(dtype, product->right, batch, 0, column);
    Matrix out = matrix_at(dtype, contiguous(product->out, product->rows, product->columns), batch,
                           row, column);
    out.rows = left.rows = by_rows ? size : product->rows;
    out.columns = right.columns = by_rows ? product->columns : size;
    left.columns = right.rows = product->depth;
    if (slicing->blas) {
        multiply_by_blas(slicing->blas, dtype, left, right, out);
    } else {
        multiply_by_loops(dtype, left, right, out);
    }
}

static double work_of(const MatrixProduct *product) {
    return (double)product->batch * product->rows * product->depth * product->columns;
}

static void multiply_in_slices(const Multiplier *multiplier, const MatrixProduct *product,
                               bool use_blas, int thread_count) {
    if (use_blas && thread_count > multiplier->blas.max_threads) {
        thread_count = multiplier->blas.max_threads;
    }
    double worthwhile = 1 + work_of(product) / WORK_PER_THREAD;
    int threads = worthwhile < thread_count ? (int)worthwhile : thread_count;
    int64_t side = product->rows >= product->columns ? product->rows : product->columns;
    int64_t slices = product->batch % threads == 0 || product->batch > 4 * threads ? 1 : threads;
    int64_t size = ((side - 1) / slices / SLICE_MULTIPLE + 1) * SLICE_MULTIPLE;
    Slicing slicing = {use_blas ? &multiplier->blas : NULL, product, size, (side - 1) / size + 1};
    pool_run(multiplier->pool,
             &(Job){multiply_slice, &slicing, product->batch * slicing.slice_count, threads});
}

/* A contiguous copy of an operand or of the result, in the dtype that BLAS computes in. */
typedef struct {
    void *data;
    size_t bytes;
} Copy;

static bool copy_reserve(Multiplier *multiplier, Copy *copy, DType dtype, int64_t count,
                         Error *error) {
    copy->bytes = (size_t)count * dtype_size(dtype);
    copy->data = allocator_take(multiplier->allocator, copy->bytes, error);
    return copy->data != NULL;
}

static DType blas_dtype(DType dtype) {
    return dtype_is_half(dtype) ? DTYPE_FLOAT32 : dtype;
}

static bool make_readable(Multiplier *multiplier, const MatrixProduct *product, int thread_count,
                          Matrices *operand, int64_t rows, int64_t columns, Copy *copy,
                          Error *error) {
    DType dtype = product->dtype;
    DType wide = blas_dtype(dtype);
    Matrix shape = {NULL, rows, columns, operand->row_stride, operand->column_stride};
    if (wide == dtype && layout_of(shape).leading) {
        return true;
    }
    int64_t batches = operand->batch_stride ? product->batch : 1;
    if (!copy_reserve(multiplier, copy, wide, batches * rows * columns, error)) {
        return false;
    }
    /* A matrix that lies by columns stays so, as BLAS reads either way. */
    bool by_columns = operand->row_stride == 1 && operand->column_stride != 1;
    Conversion conversion = {*operand, dtype, copy->data, wide, batches, rows, columns};
    *operand = contiguous(copy->data, rows, columns);
    if (by_columns) {
        conversion.from.row_stride = shape.column_stride;
        conversion.from.column_stride = 1;
        conversion.rows = columns;
        conversion.columns = rows;
        operand->row_stride = 1;
        operand->column_stride = rows;
    }
    convert_matrices(conversion, multiplier->pool, thread_count);
    operand->batch_stride *= batches > 1;
    return true;
}

static bool multiply_floats(Multiplier *multiplier, const MatrixProduct *product, int thread_count,
                            Error *error) {
    MatrixProduct wide = *product;
    wide.dtype = blas_dtype(product->dtype);
    int64_t count = product->batch * product->rows * product->columns;
    Copy left = {0};
    Copy right = {0};
    Copy out = {0};
    bool ok =
        make_readable(multiplier, product, thread_count, &wide.left, wide.rows, wide.depth, &left,
                      error) &&
        make_readable(multiplier, product, thread_count, &wide.right, wide.depth, wide.columns,
                      &right, error) &&
        (wide.dtype == product->dtype || copy_reserve(multiplier, &out, wide.dtype, count, error));
    if (ok) {
        wide.out = out.data ? out.data : product->out;
        blas_enter(&multiplier->blas);
        multiply_in_slices(multiplier, &wide, true, thread_count);
        blas_leave();
    }
    if (ok && out.data) {
        convert_matrices((Conversion){contiguous(out.data, wide.rows, wide.columns), wide.dtype,
                                      product->out, product->dtype, wide.batch, wide.rows,
                                      wide.columns},
                         multiplier->pool, thread_count);
    }
    allocator_give(multiplier->allocator, left.data, left.bytes);
    allocator_give(multiplier->allocator, right.data, right.bytes);
    allocator_give(multiplier->allocator, out.data, out.bytes);
    return ok;
}

bool multiplier_run(Multiplier *multiplier, const MatrixProduct *product, int thread_count,
                    Error *error) {
    bool fits =
        product->rows <= INT_MAX && product->depth <= INT_MAX && product->columns <= INT_MAX;
    if (!dtype_is_floating(product->dtype) || work_of(product) <= TINY_WORK || !fits) {
        multiply_in_slices(multiplier, product, false, thread_count);
        return true;
    }
    return (multiplier->blas.library || blas_load(&multiplier->blas, thread_count, error)) &&
           multiply_floats(multiplier, product, thread_count, error);
}
