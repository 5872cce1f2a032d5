#include "kernels/cpu/convert.h"

#include <string.h>

enum {
    ELEMENTS_PER_TASK = 1 << 15,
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

static void convert_row(const Conversion *conversion, int64_t row) {
    const Matrices *matrices = &conversion->from;
    int64_t offset = row / conversion->rows * matrices->batch_stride +
                     row % conversion->rows * matrices->row_stride;
    const void *from =
        (char *)matrices->data + offset * (int64_t)dtype_size(conversion->from_dtype);
    void *to = (char *)conversion->to +
               row * conversion->columns * (int64_t)dtype_size(conversion->to_dtype);
    int64_t column = 0;
    if (dtype_is_half(conversion->from_dtype) && matrices->column_stride == 1) {
        column = widen_vectors(conversion->from_dtype, to, from, conversion->columns);
    } else if (conversion->to_dtype == DTYPE_BFLOAT16 && matrices->column_stride == 1) {
        column = narrow_to_bfloat_vectors(to, from, conversion->columns);
    }
    if (dtype_is_half(conversion->to_dtype)) {
        uint16_t (*narrow)(float) =
            conversion->to_dtype == DTYPE_FLOAT16 ? half_from_float : bfloat_from_float;
        for (; column < conversion->columns; column++) {
            ((uint16_t *)to)[column] =
                narrow(((const float *)from)[column * matrices->column_stride]);
        }
    }
    for (; column < conversion->columns; column++) {
        dtype_store(conversion->to_dtype, to, column,
                    dtype_load(conversion->from_dtype, from, column * matrices->column_stride));
    }
}

static int64_t rows_per_task(const Conversion *conversion) {
    return ELEMENTS_PER_TASK / conversion->columns + 1;
}

static void convert_rows(void *context, int64_t task, int thread) {
    (void)thread;
    const Conversion *conversion = context;
    int64_t end = (task + 1) * rows_per_task(conversion);
    for (int64_t row = task * rows_per_task(conversion);
         row < end && row < conversion->batch * conversion->rows; row++) {
        convert_row(conversion, row);
    }
}

void convert_matrices(Conversion conversion, Pool *pool, int thread_count) {
    int64_t task_count = (conversion.batch * conversion.rows - 1) / rows_per_task(&conversion) + 1;
    pool_run(pool, &(Job){convert_rows, &conversion, task_count, thread_count});
}
