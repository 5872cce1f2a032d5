#include "kernels/cpu/convert.h"

#include <string.h>

#include "kernels/cpu/transpose.h"

enum {
    ELEMENTS_PER_TASK = 1 << 15,
    LEAST_ROWS = 64, /* of a task, so that transposing reads several cache lines at a time */
    LANES = 8,
};

typedef uint16_t Halves __attribute__((vector_size(LANES * sizeof(uint16_t))));
typedef uint32_t Words __attribute__((vector_size(LANES * sizeof(uint32_t))));
typedef float Floats __attribute__((vector_size(LANES * sizeof(float))));

/* This and the next convert whole vectors, and return how many elements they did. */
static int64_t widen_vectors(DType dtype, float *to, const uint16_t *from, int64_t count) {
    int64_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        Halves halves;
        memcpy(&halves, from + done, sizeof halves);
        Words bits = __builtin_convertvector(halves, Words);
        Words wide = bits << 16;
        if (dtype == DTYPE_FLOAT16) {
            Words finite = (Words)((Floats)((bits & 0x7fff) << 13) * 0x1p112F);
            Words special = -(((bits & 0x7c00) + 0x400) >> 15) & 0x7f800000;
            wide = finite | special | (wide & 0x80000000);
        }
        memcpy(to + done, &wide, sizeof wide);
    }
    return done;
}

/* As bfloat_from_float. NaN is found by subtraction, as gcc compares such vectors lane by lane. */
static int64_t narrow_to_bfloat_vectors(uint16_t *to, const float *from, int64_t count) {
    int64_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        Words bits;
        memcpy(&bits, from + done, sizeof bits);
        Words is_nan = -((0x7f800000 - (bits & 0x7fffffff)) >> 31);
        Words rounded = (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
        Halves halves = __builtin_convertvector((rounded & ~is_nan) | (is_nan & 0x7fc0), Halves);
        memcpy(to + done, &halves, sizeof halves);
    }
    return done;
}

void narrow_floats(DType dtype, uint16_t *to, const float *from, int64_t count) {
    bool is_bfloat = dtype == DTYPE_BFLOAT16;
    for (int64_t i = is_bfloat ? narrow_to_bfloat_vectors(to, from, count) : 0; i < count; i++) {
        to[i] = is_bfloat ? bfloat_from_float(from[i]) : half_from_float(from[i]);
    }
}

static void convert_row(const Conversion *conversion, void *to, const void *from) {
    int64_t stride = conversion->from.column_stride;
    int64_t column = 0;
    if (conversion->from_dtype != conversion->to_dtype && stride == 1) {
        column = widen_vectors(conversion->from_dtype, to, from, conversion->columns);
    }
    for (; column < conversion->columns; column++) {
        dtype_store(conversion->to_dtype, to, column,
                    dtype_load(conversion->from_dtype, from, column * stride));
    }
}

typedef struct {
    const Workshop *workshop;
    Conversion conversion;
    int64_t rows_per_task;
} Converting;

static void transpose_rows(const Converting *job, void *to, const void *from, int64_t rows) {
    const Conversion *conversion = &job->conversion;
    int64_t stride = conversion->from.column_stride;
    if (dtype_is_half(conversion->to_dtype)) {
        transpose(&(Transposition){to, conversion->columns, from, stride, conversion->columns, rows,
                                   sizeof(uint16_t), true});
        return;
    }
    const ProductKernels *kernels =
        conversion->to_dtype == DTYPE_FLOAT32 ? job->workshop->float32 : job->workshop->float64;
    kernels->pack_columns(&(Packing){from, stride, rows, conversion->columns,
                                     .to = panels_of_matrix(kernels, to, conversion->columns)});
}

static void convert_rows(void *context, int64_t task, int thread) {
    (void)thread;
    const Converting *job = context;
    const Conversion *conversion = &job->conversion;
    const Matrices *matrices = &conversion->from;
    int64_t tasks_per_matrix = divide_up(conversion->rows, job->rows_per_task);
    int64_t batch = task / tasks_per_matrix;
    int64_t first = task % tasks_per_matrix * job->rows_per_task;
    int64_t rows = smaller(job->rows_per_task, conversion->rows - first);
    int64_t from_size = (int64_t)dtype_size(conversion->from_dtype);
    int64_t to_pitch = conversion->columns * (int64_t)dtype_size(conversion->to_dtype);
    const char *from = (char *)matrices->data +
                       (batch * matrices->batch_stride + first * matrices->row_stride) * from_size;
    char *to = (char *)conversion->to + (batch * conversion->rows + first) * to_pitch;
    if (matrices->row_stride == 1 && conversion->from_dtype == conversion->to_dtype) {
        transpose_rows(job, to, from, rows);
        return;
    }
    for (int64_t row = 0; row < rows; row++) {
        convert_row(conversion, to + row * to_pitch, from + row * matrices->row_stride * from_size);
    }
}

void convert_matrices(const Workshop *workshop, Conversion conversion) {
    Converting job = {workshop, conversion,
                      round_up(divide_up(ELEMENTS_PER_TASK, conversion.columns), LEAST_ROWS)};
    int64_t task_count = conversion.batch * divide_up(conversion.rows, job.rows_per_task);
    pool_run(workshop->pool, &(Job){convert_rows, &job, task_count, workshop->thread_count});
}
