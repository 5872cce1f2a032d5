/* The device's own services: memory, products, work on lines and recordings. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/cuda/heap.h"
#include "kernels/cuda/tests/cuda_testing.h"

#include "base/tests/testing.h"

enum {
    CAPACITY = 4096,
    BYTES = CAPACITY * sizeof(Number),
};

/* Memory on both sides, all of one size. */
typedef struct {
    Number host[CAPACITY];
    void *card;
} Mirror;

static void send(Device *device, Mirror *mirror) {
    Error error;
    mirror->card = mirror->card ? mirror->card : device->methods->allocate(device, BYTES, &error);
    expect_ok(mirror->card &&
                  device->methods->upload(device, mirror->card, mirror->host, BYTES, &error),
              &error);
}

static void fetch(Device *device, Mirror *mirror) {
    Error error;
    expect_ok(device->methods->download(device, mirror->host, mirror->card, BYTES, &error), &error);
}

/* Integers from 0 to `bound` - 1, in no order. */
static void scatter_values(Device *device, Mirror *mirror, DType dtype, int bound) {
    for (int64_t i = 0; i < CAPACITY; i++) {
        int64_t value = (i * i / 3 + i * 7) % bound;
        dtype_store(dtype, mirror->host, i,
                    dtype_is_floating(dtype) ? (Number){.real = (double)value} : (Number){value});
    }
    send(device, mirror);
}

static double at(const Mirror *mirror, DType dtype, int64_t index) {
    Number value = dtype_load(dtype, mirror->host, index);
    return dtype_is_floating(dtype) ? value.real : (double)value.integer;
}

static void release_all(Device *device, Mirror *mirrors, size_t count) {
    for (size_t i = 0; i < count; i++) {
        device->methods->release(device, mirrors[i].card, BYTES);
    }
    assert_int_equal(device->live_bytes, 0);
}

static void check_product(const MatrixProduct *product, const Mirror *in, const Mirror *out) {
    const Matrices *left = &product->left;
    const Matrices *right = &product->right;
    for (int64_t i = 0; i < product->batch * product->rows * product->columns; i++) {
        int64_t column = i % product->columns;
        int64_t row = i / product->columns % product->rows;
        int64_t batch = i / product->columns / product->rows;
        double total = 0;
        for (int64_t k = 0; k < product->depth; k++) {
            total +=
                at(in, product->dtype,
                   batch * left->batch_stride + row * left->row_stride + k * left->column_stride) *
                at(in, product->dtype,
                   batch * right->batch_stride + k * right->row_stride +
                       column * right->column_stride);
        }
        assert_true(at(out, product->dtype, i) == total);
    }
}

static void products_take_any_strides(void **state) {
    static const Matrices layouts[] = {
        {NULL, 64, 8, 1}, {NULL, 64, 1, 8}, {NULL, 0, 16, 2}, {NULL, 9, 0, 1}, {NULL, 1, 0, 0},
    };
    Device *device = *state;
    Mirror mirrors[2] = {0};
    send(device, &mirrors[1]);
    for (int dtype = DTYPE_BOOL + 1; dtype < DTYPE_COUNT; dtype++) {
        scatter_values(device, &mirrors[0], dtype, 5);
        for (size_t i = 0; i < COUNT(layouts) * COUNT(layouts); i++) {
            MatrixProduct product = {dtype,
                                     2,
                                     i % 2 ? 3 : 1,
                                     i % 3 ? 5 : 1,
                                     i % 7 ? 4 : 1,
                                     layouts[i % COUNT(layouts)],
                                     layouts[i / COUNT(layouts)],
                                     .out = mirrors[1].card};
            product.left.data = mirrors[0].card;
            product.right.data = mirrors[0].card;
            Error error;
            expect_ok(device->methods->multiply(device, &product, &error), &error);
            fetch(device, &mirrors[1]);
            check_product(&product, &mirrors[0], &mirrors[1]);
        }
    }
    release_all(device, mirrors, 2);
}

enum {
    LINES = 3,
    LENGTH = 1001,
    TARGETS = 11,
};

/* The lines of `values` are interleaved, the index is shared, and those of `out` are contiguous. */
static bool run_lines(Device *device, LineTaskKind kind, bool reversed, Mirror *mirrors,
                      Error *error) {
    memset(mirrors[2].host, 0, BYTES);
    send(device, &mirrors[2]);
    LineTask task = {kind,
                     DTYPE_FLOAT32,
                     2,
                     1,
                     reversed,
                     REDUCTION_SUM,
                     {LINES, LENGTH},
                     TARGETS,
                     {mirrors[0].card, {1, LINES}},
                     {mirrors[1].card, {0, 1}},
                     {mirrors[2].card, {LENGTH, 1}}};
    bool ok = device->methods->run_lines(device, &task, error);
    fetch(device, &mirrors[2]);
    return ok;
}

static double value_at(const Mirror *values, int64_t line, int64_t place) {
    return at(values, DTYPE_FLOAT32, place * LINES + line);
}

static double expected(LineTaskKind kind, bool reversed, const Mirror *mirrors, int64_t line,
                       int64_t place) {
    const Number *index = mirrors[1].host;
    double total = 0;
    for (int64_t i = 0; i < LENGTH; i++) {
        bool counts = kind == LINE_GATHER    ? i == index[place].integer
                      : kind == LINE_SCATTER ? index[i].integer == place
                      : reversed             ? i >= place
                                             : i <= place;
        total += counts ? value_at(mirrors, line, i) : 0;
    }
    return total;
}

static void sums_and_indexing_along_lines(void **state) {
    static const LineTaskKind kinds[] = {LINE_CUMSUM, LINE_CUMSUM, LINE_GATHER, LINE_SCATTER};
    Device *device = *state;
    Mirror mirrors[3] = {0};
    Error error;
    scatter_values(device, &mirrors[0], DTYPE_FLOAT32, 23);
    scatter_values(device, &mirrors[1], DTYPE_INT64, TARGETS);
    for (size_t k = 0; k < COUNT(kinds); k++) {
        expect_ok(run_lines(device, kinds[k], k == 1, mirrors, &error), &error);
        for (int64_t i = 0; i < LINES * LENGTH; i++) {
            assert_true(at(&mirrors[2], DTYPE_FLOAT32, i) ==
                        expected(kinds[k], k == 1, mirrors, i / LENGTH, i % LENGTH));
        }
    }
    for (int i = 0; i < 4; i++) {
        mirrors[1].host[500].integer = i % 2 ? TARGETS : -1;
        send(device, &mirrors[1]);
        assert_false(run_lines(device, kinds[2 + i / 2], false, mirrors, &error));
        assert_true(error_is(&error, "IndexError"));
    }
    release_all(device, mirrors, 3);
}

static void the_sort_is_stable_with_nan_on_top(void **state) {
    Device *device = *state;
    Mirror mirrors[3] = {0};
    scatter_values(device, &mirrors[0], DTYPE_FLOAT32, 23);
    static const float odd[] = {NAN, -0.0F, -INFINITY, -NAN, -3, INFINITY, -0.0F, NAN};
    memcpy((float *)mirrors[0].host + 100, odd, sizeof odd);
    send(device, &mirrors[0]);
    for (int falling = 0; falling < 2; falling++) {
        Error error;
        expect_ok(run_lines(device, LINE_ARGSORT, falling, mirrors, &error), &error);
        for (int64_t i = 0; i < LINES * LENGTH; i++) {
            const Number *places = &mirrors[2].host[i];
            assert_in_range(places->integer, 0, LENGTH - 1);
            if (i % LENGTH) {
                double low = value_at(mirrors, i / LENGTH, places[falling ? 0 : -1].integer);
                double high = value_at(mirrors, i / LENGTH, places[falling ? -1 : 0].integer);
                bool tie = low == high || (isnan(low) && isnan(high));
                assert_true(tie ? places[-1].integer < places->integer : low < high || isnan(high));
            }
        }
    }
    release_all(device, mirrors, 3);
}

/* out = in / scalar, twice over, by way of a temporary that is released during the recording. */
static Recording *record_divisions(Device *device, Mirror *mirrors, void **temporary) {
    const DeviceMethods *methods = device->methods;
    Sample sample = sample_new("divide", (int64_t[]){CAPACITY, 0}, 0);
    int value = sample_load(&sample, DTYPE_INT64, sample_dense(&sample, 1));
    sample.kernel.scalar_count = 1;
    int divisor =
        kernel_add(&sample.kernel, (Instruction){.opcode = LOOP_SCALAR, .dtype = DTYPE_INT64});
    sample_output(&sample, sample_apply(&sample, PRIMITIVE_TRUNC_DIVIDE, value, divisor, 0));
    Error error;
    Executable *divide = NULL;
    methods->begin_recording(device);
    expect_ok(methods->compile(device, &(const Kernel *){&sample.kernel}, 1, &divide, NULL, &error),
              &error);
    *temporary = methods->allocate(device, BYTES, &error);
    void *buffers[] = {mirrors[0].card, *temporary, mirrors[1].card};
    for (int i = 0; i < 2; i++) {
        expect_ok(methods->launch(
                      device, divide,
                      &(Launch){buffers + i, NULL, &(Number){1}, (Number *)mirrors[3].card + i},
                      &error),
                  &error);
    }
    methods->release(device, *temporary, BYTES);
    assert_false(methods->synchronize(device, &error));
    Recording *recording = methods->end_recording(device, &error);
    expect_ok(recording, &error);
    sample_free(&sample);
    return recording;
}

static void a_replay_takes_new_scalars_and_reports_faults(void **state) {
    Device *device = *state;
    Mirror mirrors[4] = {0};
    scatter_values(device, &mirrors[0], DTYPE_INT64, 1000);
    send(device, &mirrors[1]);
    send(device, &mirrors[3]);
    void *temporary = NULL;
    Recording *recording = record_divisions(device, mirrors, &temporary);
    send(device, &mirrors[2]);
    assert_ptr_not_equal(mirrors[2].card, temporary);
    static const Number rounds[][2] = {{{2}, {3}}, {{2}, {3}}, {{5}, {0}}, {{1}, {7}}};
    for (size_t i = 0; i < COUNT(rounds); i++) {
        int64_t divisor = rounds[i][0].integer * rounds[i][1].integer;
        memcpy(mirrors[3].host, rounds[i], sizeof rounds[i]);
        send(device, &mirrors[3]);
        Error error;
        assert_int_equal(device->methods->replay(device, recording, &error), divisor != 0);
        fetch(device, &mirrors[1]);
        for (int k = 0; divisor && k < CAPACITY; k++) {
            assert_int_equal(mirrors[1].host[k].integer, mirrors[0].host[k].integer / divisor);
        }
    }
    device->methods->free_recording(device, recording);
    release_all(device, mirrors, 4);
}

static void the_heap_reuses_blocks_of_a_class(void **state) {
    (void)state;
    Gpu gpu = {0};
    Error error;
    expect_ok(gpu_open(&gpu, 0, &error), &error);
    Heap heap = {.gpu = &gpu};
    void *first = heap_take(&heap, 100000, &error);
    heap_give(&heap, first, 100000);
    void *larger = heap_take(&heap, 120000, &error);
    assert_ptr_not_equal(larger, first);
    assert_ptr_equal(heap_take(&heap, 101000, &error), first);
    heap_give(&heap, larger, 120000);

    assert_null(heap_take(&heap, (size_t)1 << 50, &error));
    assert_true(string_starts_with(error.message, "CUDA out of memory"));
    assert_int_equal(heap.common.bytes, 0);
    gpu_close(&gpu);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_take_any_strides),
        cmocka_unit_test(sums_and_indexing_along_lines),
        cmocka_unit_test(the_sort_is_stable_with_nan_on_top),
        cmocka_unit_test(a_replay_takes_new_scalars_and_reports_faults),
        cmocka_unit_test(the_heap_reuses_blocks_of_a_class),
    };
    return cmocka_run_group_tests_name("CUDA device", tests, open_cuda, close_cuda);
}
