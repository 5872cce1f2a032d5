/* Generated kernels against the interpreter, in both thread orders. */
#include <string.h>

#include "base/memory.h"
#include "kernels/cuda/emit/recipe.h"
#include "kernels/cuda/tests/cuda_testing.h"
#include "kernels/tests/random_kernel.h"
#include "kernels/tests/suites.h"

#include "base/tests/testing.h"

enum {
    BATCH = 32,
};

static void check_and_free(Sample *samples, size_t count, Device *device) {
    Error error;
    bool ok = samples_check(samples, count, device, &error);
    for (size_t i = 0; i < count; i++) {
        sample_free(&samples[i]);
    }
    expect_ok(ok, &error);
}

/* RANDOM_BATCHES=100 makes a longer search. */
static void random_kernels(void **state) {
    const char *setting = getenv("RANDOM_BATCHES");
    long batches = setting ? strtol(setting, NULL, 10) : 4;
    for (long batch = 0; batch < batches; batch++) {
        Sample samples[BATCH];
        for (int i = 0; i < BATCH; i++) {
            samples[i] = random_kernel((uint64_t)(batch * BATCH + i), i % 4 ? 6000 : 60000);
        }
        check_and_free(samples, BATCH, *state);
    }
}

static void common_suites(void **state) {
    Error error;
    expect_ok(suite_primitives(*state, &error) && suite_faults(*state, &error) &&
                  suite_schedules(*state, &error) && suite_long_sums(*state, 600000, &error),
              &error);
}

static void schedules(void **state) {
    static const struct {
        const char *why;
        Workload workload;
        int rows;
        int columns;
        const char *tiling;
    } rows[] = {
        {"an odd length has no vectors", WORKLOAD_BIAS_GELU, 7, 333, "1x256x1x1 split"},
        {"a full card unrolls", WORKLOAD_BIAS_GELU, 1025, 1028, "4x256x1x4 split"},
        {"short rows share a warp", WORKLOAD_MASKED_SOFTMAX, 70, 12, "4x4x32x1 resident"},
        {"a warp holds a row", WORKLOAD_MASKED_SOFTMAX, 9, 500, "4x32x4x4 resident"},
        {"a block holds a row", WORKLOAD_LAYER_NORM, 3, 8192, "4x512x1x4 resident"},
        {"many long rows stream", WORKLOAD_MASKED_SOFTMAX, 129, 16387, "1x256x1x8"},
        {"few long rows split", WORKLOAD_LAYER_NORM, 2, 40000, "4x256x1x2 split"},
        {"so does a total", WORKLOAD_TOTAL, 300, 1000, "4x256x1x4 split"},
        {"short columns stay", WORKLOAD_COLUMN_STATISTICS, 100, 72, "4x32x8x4 resident"},
        {"long columns split", WORKLOAD_COLUMN_STATISTICS, 3000, 40, "4x32x8x4 split"},
        {"sums ride along rows", WORKLOAD_LAYER_NORM_BACKWARD, 4100, 128, "4x32x4x1 resident"},
        {"or are stored as terms", WORKLOAD_LAYER_NORM_BACKWARD, 3, 20000, "4x256x1x2 split"},
    };
    Sample samples[COUNT(rows)];
    for (size_t i = 0; i < COUNT(rows); i++) {
        samples[i] =
            workload_sample(rows[i].workload, DTYPE_FLOAT32, rows[i].rows, rows[i].columns);
        Recipe *recipe = recipe_new(&samples[i].kernel);
        Tiling tiling = recipe_plan(recipe).items[0].tiling;
        recipe_free(recipe);
        Text got = {0};
        text_format(&got, "%dx%dx%dx%d%s%s%s", tiling.width, tiling.sweep_threads,
                    tiling.row_threads, tiling.steps, tiling.resident ? " resident" : "",
                    tiling.split ? " split" : "", tiling.wide ? " wide" : "");
        if (!string_equal(got.bytes, rows[i].tiling)) {
            fail_msg("%s: want %s, got %s", rows[i].why, rows[i].tiling, got.bytes);
        }
        text_free(&got);
    }
    check_and_free(samples, COUNT(rows), *state);
}

static void a_long_chain_calls_its_math(void **state) {
    Sample sample = sample_new("sines", (int64_t[]){8, 0}, 0);
    int value = sample_load(&sample, DTYPE_FLOAT64, sample_dense(&sample, 1));
    for (int i = 0; i < 40; i++) {
        value = sample_apply(&sample, i % 2 ? PRIMITIVE_SIN : PRIMITIVE_ERF, value, 0, 0);
    }
    sample_output(&sample, value);
    sample.tolerance = 1e-12;
    Text source = {0};
    recipe_print(&sample.kernel, &source);
    assert_non_null(strstr(source.bytes, "call_sin("));
    text_free(&source);
    check_and_free(&sample, 1, *state);
}

/* Every block loads the bias, and one of them stores it. */
static void a_broadcast_load_sees_the_old_value(void **state) {
    Sample sample = sample_new("bias written in place", (int64_t[]){64, 64, 0}, 0);
    int bias = sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 2));
    int x = sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 3));
    sample_output(&sample, sample_apply(&sample, PRIMITIVE_ADD, x, bias, 0));
    int negated = sample_apply(&sample, PRIMITIVE_NEG, bias, 0, 0);
    kernel_add(&sample.kernel, (Instruction){LOOP_STORE, DTYPE_FLOAT32, .operands = {negated},
                                             .which = sample.kernel.code.items[bias].which});
    check_and_free(&sample, 1, *state);
}

static void indices_widen_beyond_four_gigabytes(void **state) {
    Device *device = *state;
    const DeviceMethods *methods = device->methods;
    const int64_t stride = (1LL << 31) + 5;
    Sample sample = sample_new("far apart", (int64_t[]){3, 0}, 0);
    sample_output(&sample, sample_load(&sample, DTYPE_BOOL, sample_dense(&sample, 1)));
    sample.kernel.accesses.items[0].strides[0] = sample_size(&sample, stride);
    Error error;
    size_t bytes = (size_t)(2 * stride + 1);
    char *far = methods->allocate(device, bytes, &error);
    char *near = methods->allocate(device, 3, &error);
    const char wanted[3] = {0, 1, 1};
    char got[3];
    bool ok = far && near;
    for (int i = 0; ok && i < 3; i++) {
        ok = methods->upload(device, far + i * stride, &wanted[i], 1, &error);
    }
    Executable *executable = NULL;
    Launch launch = {(void *[]){far, near}, .sizes = sample.sizes.items};
    expect_ok(ok &&
                  methods->compile(device, &(const Kernel *){&sample.kernel}, 1, &executable, NULL,
                                   &error) &&
                  methods->launch(device, executable, &launch, &error) &&
                  methods->download(device, got, near, 3, &error),
              &error);
    assert_memory_equal(got, wanted, 3);
    methods->release(device, far, bytes);
    methods->release(device, near, 3);
    sample_free(&sample);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_kernels),
        cmocka_unit_test(common_suites),
        cmocka_unit_test(schedules),
        cmocka_unit_test(a_long_chain_calls_its_math),
        cmocka_unit_test(a_broadcast_load_sees_the_old_value),
        cmocka_unit_test(indices_widen_beyond_four_gigabytes),
    };
    return cmocka_run_group_tests_name("CUDA kernels", tests, open_cuda, close_cuda) |
           cmocka_run_group_tests_name("CUDA kernels, reversed", tests, open_cuda_reversed,
                                       close_cuda);
}
