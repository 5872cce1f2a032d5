#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/cpu/convert.h"
#include "kernels/cpu/device.h"
#include "kernels/tests/interpreter.h"

#include "base/tests/testing.h"

typedef enum {
    BY_ROWS,
    BY_COLUMNS,
    STEPPED,
    REPEATED, /* one row stands for all, in every matrix of the batch */
    LAYOUT_COUNT,
} MatrixOrder;

static Matrices make_operand(DType dtype, int64_t batch, int64_t rows, int64_t columns,
                             MatrixOrder layout) {
    Matrices layouts[LAYOUT_COUNT] = {{NULL, rows * columns, columns, 1},
                                      {NULL, rows * columns, 1, rows},
                                      {NULL, 3 * rows * columns, 3 * columns, 2},
                                      {NULL, 0, 0, 1}};
    Matrices matrices = layouts[layout];
    int64_t count = 3 * batch * rows * columns;
    matrices.data = memory_new((size_t)count, dtype_size(dtype));
    for (int64_t i = 0; i < count; i++) {
        int64_t value = (int64_t)(primitive_random_bits(rows, i) % 7) - 3;
        dtype_store(dtype, matrices.data, i,
                    dtype_is_floating(dtype) ? (Number){.real = (double)value}
                                             : (Number){.integer = value});
    }
    return matrices;
}

static double real_of(DType dtype, Number number) {
    return dtype_is_floating(dtype) ? number.real : (double)number.integer;
}

static double element(DType dtype, Matrices matrices, int64_t batch, int64_t row, int64_t column) {
    return real_of(dtype, dtype_load(dtype, matrices.data,
                                     batch * matrices.batch_stride + row * matrices.row_stride +
                                         column * matrices.column_stride));
}

static bool is_right(const MatrixProduct *product) {
    DType dtype = product->dtype;
    for (int64_t i = 0; i < product->batch * product->rows * product->columns; i++) {
        int64_t row = i / product->columns;
        int64_t column = i % product->columns;
        DType wide = dtype_info[dtype].computed_in;
        double sum = product->bias ? dtype_load(wide, product->bias, column).real : 0;
        for (int64_t k = 0; k < product->depth; k++) {
            sum += element(dtype, product->left, row / product->rows, row % product->rows, k) *
                   element(dtype, product->right, row / product->rows, k, column);
        }
        Number exact =
            dtype_is_floating(dtype) ? (Number){.real = sum} : (Number){.integer = (int64_t)sum};
        sum = real_of(dtype, round_to_dtype(dtype, exact));
        if (real_of(dtype, dtype_load(dtype, product->out, i)) != sum) {
            return false;
        }
    }
    return true;
}

typedef struct {
    const char *why;
    int64_t batch, rows, depth, columns;
} Shape;

static void check_product(Device *device, const Shape *shape, DType dtype, int layouts) {
    bool has_bias = dtype_is_floating(dtype) && layouts % 3 == 1;
    DType wide = dtype_info[dtype].computed_in;
    MatrixProduct product = {
        dtype,
        shape->batch,
        shape->rows,
        shape->depth,
        shape->columns,
        make_operand(dtype, shape->batch, shape->rows, shape->depth, layouts % LAYOUT_COUNT),
        make_operand(dtype, shape->batch, shape->depth, shape->columns, layouts / LAYOUT_COUNT),
        make_operand(dtype, shape->batch, shape->rows, shape->columns, BY_ROWS).data,
        has_bias ? make_operand(wide, 1, 1, shape->columns, BY_ROWS).data : NULL};
    Error error;
    assert_true(device->methods->multiply(device, &product, &error));
    if (!is_right(&product)) {
        fail_msg("%s: wrong in %s with layouts %d", shape->why, dtype_name(dtype), layouts);
    }
    free(product.left.data);
    free(product.right.data);
    free(product.out);
    free((void *)product.bias);
}

/* The state names the instruction set. */
static void products_are_exact_in_every_layout_and_dtype(void **state) {
    static const Shape shapes[] = {
        {"tiny", 2, 2, 3, 4},
        {"a batch", 5, 9, 7, 6},
        {"blocks of rows, and a ragged tile", 1, 101, 70, 21},
        {"blocks of columns, and a ragged strip", 1, 26, 18, 150},
        {"several blocks of depth", 1, 25, 1600, 3},
        {"few rows that stream whole vectors", 1, 3, 1100, 64},
        {"few rows, and a ragged vector", 1, 5, 500, 17},
        {"matrix times vector", 1, 513, 300, 1},
        {"vector times matrix", 1, 1, 300, 513},
        {"a dot product", 1, 1, 1000, 1},
        {"an outer product", 2, 30, 1, 20},
    };
    setenv("FUSEC_CPU_ISA", *state, true);
    Device *device = cpu_device_open(NULL);
    device->thread_count = 3;
    for (size_t i = 0; i < COUNT(shapes); i++) {
        for (int layouts = 0; layouts < LAYOUT_COUNT * LAYOUT_COUNT; layouts++) {
            DType other = (DType)(1 + (layouts + i) % (DTYPE_COUNT - 1));
            check_product(device, &shapes[i], DTYPE_FLOAT32, layouts);
            check_product(device, &shapes[i], other, layouts);
            if (layouts % LAYOUT_COUNT <= BY_COLUMNS && layouts / LAYOUT_COUNT <= BY_COLUMNS) {
                check_product(device, &shapes[i], DTYPE_BFLOAT16, layouts);
                check_product(device, &shapes[i], DTYPE_FLOAT64, layouts);
            }
        }
    }
    device->methods->close(device);
    unsetenv("FUSEC_CPU_ISA");
}

static void every_half_is_widened_exactly(void **state) {
    (void)state;
    enum {
        HALVES = 1 << 16
    };
    uint16_t *halves = NEW_ARRAY(uint16_t, HALVES);
    float *floats = NEW_ARRAY(float, HALVES);
    for (int i = 0; i < HALVES; i++) {
        halves[i] = (uint16_t)i;
    }
    Workshop workshop = {.pool = pool_new(), .thread_count = 2};
    for (DType dtype = DTYPE_FLOAT16; dtype <= DTYPE_BFLOAT16; dtype++) {
        convert_matrices(
            &workshop,
            (Conversion){{halves, 0, 256, 1}, dtype, floats, DTYPE_FLOAT32, 1, 256, 256});
        for (int i = 0; i < HALVES; i++) {
            float wanted =
                dtype == DTYPE_FLOAT16 ? float_from_half(halves[i]) : float_from_bfloat(halves[i]);
            assert_memory_equal(&floats[i], &wanted, sizeof wanted);
        }
    }
    pool_free(workshop.pool);
    free(floats);
    free(halves);
}

/* Every high half, with each kind of low half: none, either side of a tie, and the tie. */
static void results_are_narrowed_as_scalars_are(void **state) {
    (void)state;
    static const uint32_t lows[] = {0, 1, 0x7fff, 0x8000, 0x8001};
    enum {
        COLUMNS = 1 << 16,
        ROWS = COUNT(lows)
    };
    const size_t count = (size_t)ROWS * COLUMNS;
    float *floats = NEW_ARRAY(float, count);
    uint16_t *halves = NEW_ARRAY(uint16_t, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bits = (i % COLUMNS) << 16 | lows[i / COLUMNS];
        memcpy(&floats[i], &bits, sizeof bits);
    }
    narrow_floats(DTYPE_BFLOAT16, halves, floats, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(halves[i], bfloat_from_float(floats[i]));
    }
    free(halves);
    free(floats);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(products_are_exact_in_every_layout_and_dtype, "baseline"),
        cmocka_unit_test_prestate(products_are_exact_in_every_layout_and_dtype, "avx2"),
        cmocka_unit_test_prestate(products_are_exact_in_every_layout_and_dtype, "avx512"),
        cmocka_unit_test(every_half_is_widened_exactly),
        cmocka_unit_test(results_are_narrowed_as_scalars_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
