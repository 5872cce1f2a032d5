/* The CPU against the interpreter. KERNEL_SEEDS=FIRST:COUNT chooses other random kernels. */
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/catalogue.h"
#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"
#include "kernels/tests/random_kernel.h"
#include "kernels/tests/suites.h"

#include "base/tests/testing.h"

enum {
    BATCH = 20,
    MAX_POINTS = 100000,
};

static int open_device(void **state) {
    Device *device = *state = cpu_device_open(NULL);
    device->thread_count = 3;
    return 0;
}

static int close_device(void **state) {
    Device *device = *state;
    device->methods->close(device);
    return 0;
}

static void require(bool ok, const Error *error) {
    if (!ok) {
        fail_msg("%s", error->message);
    }
}

static void primitives_are_right_on_awkward_values(void **state) {
    Error error;
    require(suite_primitives(*state, &error), &error);
}

static void only_live_lanes_fault(void **state) {
    Error error;
    require(suite_faults(*state, &error), &error);
}

static void every_schedule_computes_a_softmax(void **state) {
    Error error;
    require(suite_schedules(*state, &error), &error);
}

static void long_sums_do_not_drift(void **state) {
    Error error;
    require(suite_long_sums(*state, 6000000, &error), &error);
}

/* Sevenths fill their mantissas, so any change in the order of a sum shows. */
static Sample rounding_sums(Device *device, int thread_count) {
    Sample sample = sample_new("sums", (int64_t[]){3000, 200, 0}, 1);
    int value = sample_load(&sample, DTYPE_FLOAT64, sample_dense(&sample, 3));
    value =
        sample_apply(&sample, PRIMITIVE_DIV, value, sample_constant(&sample, DTYPE_FLOAT64, 7), 0);
    sample_output(&sample, sample_reduce(&sample, REDUCTION_SUM, value, 1));
    Error error;
    device->thread_count = thread_count;
    require(sample_run(&sample, device, &error), &error);
    return sample;
}

static void results_do_not_depend_on_threads(void **state) {
    Sample alone = rounding_sums(*state, 1);
    for (int thread_count = 7; thread_count >= 3; thread_count--) {
        Sample shared = rounding_sums(*state, thread_count);
        assert_memory_equal(shared.buffers.items[1].data, alone.buffers.items[1].data,
                            200 * sizeof(double));
        sample_free(&shared);
    }
    sample_free(&alone);
}

/* No test's data outgrows a real cache, so this launcher has none. The kernel copies its input,
 * by way of min(x, max(x)), in rows that start at every alignment. */
static void streamed_results_are_right(void **state) {
    (void)state;
    enum {
        ROWS = 600,
        COLUMNS = 515,
        BYTES = ROWS * COLUMNS * 8
    };
    Allocator allocator = {0};
    Launcher launcher = {&allocator, pool_new(), .thread_count = 2, .streaming_bytes = 0};
    Catalogue catalogue = {0};
    Error error;
    for (int dtype = DTYPE_BOOL + 1; dtype < DTYPE_COUNT; dtype++) {
        Sample sample = sample_new("copy", (int64_t[]){ROWS, COLUMNS, 0}, 2);
        int value = sample_load(&sample, dtype, sample_dense(&sample, 3));
        sample_output(&sample, sample_apply(&sample, PRIMITIVE_MINIMUM, value,
                                            sample_reduce(&sample, REDUCTION_MAX, value, 2), 0));
        const Kernel *kernel = &sample.kernel;
        Executable *executable = NULL;
        void *buffers[] = {sample.buffers.items[0].data, allocator_take(&allocator, BYTES, &error)};
        require(catalogue_compile(&catalogue, &kernel, 1, &executable, NULL, &error), &error);
        require(
            launcher_run(&launcher, (Pipeline *)executable, &(Launch){.buffers = buffers}, &error),
            &error);
        assert_memory_equal(buffers[0], buffers[1], dtype_size(dtype) * ROWS * COLUMNS);
        allocator_give(&allocator, buffers[1], BYTES);
        sample_free(&sample);
    }
    catalogue_free(&catalogue);
    pool_free(launcher.pool);
    allocator_trim(&allocator);
}

static void check_instruction_set(const char *name) {
    Error error;
    setenv("FUSEC_CPU_ISA", name, 1);
    Device *device = cpu_device_open(NULL);
    bool ok = suite_primitives(device, &error);
    device->methods->close(device);
    unsetenv("FUSEC_CPU_ISA");
    require(ok, &error);
}

/* The portable side of the prelude, which AArch64 shares. */
static void the_baseline_instruction_set_is_right_too(void **state) {
    (void)state;
    check_instruction_set("baseline");
}

/* No other test reaches this side of the prelude on a processor with AVX-512. */
static void avx2_is_right_too(void **state) {
    (void)state;
    check_instruction_set("avx2");
}

static void random_kernels_match_the_interpreter(void **state) {
    const char *setting = getenv("KERNEL_SEEDS");
    char *rest = NULL;
    uint64_t first = strtoull(setting ? setting : "0:100", &rest, 10);
    uint64_t count = *rest ? strtoull(rest + 1, NULL, 10) : 1;
    Error error;
    for (uint64_t done = 0; done < count; done += BATCH) {
        Sample samples[BATCH];
        size_t size = count - done < BATCH ? count - done : BATCH;
        for (size_t i = 0; i < size; i++) {
            samples[i] = random_kernel(first + done + i, MAX_POINTS);
        }
        require(samples_check(samples, size, *state, &error), &error);
        for (size_t i = 0; i < size; i++) {
            sample_free(&samples[i]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(primitives_are_right_on_awkward_values),
        cmocka_unit_test(only_live_lanes_fault),
        cmocka_unit_test(every_schedule_computes_a_softmax),
        cmocka_unit_test(long_sums_do_not_drift),
        cmocka_unit_test(results_do_not_depend_on_threads),
        cmocka_unit_test(random_kernels_match_the_interpreter),
        cmocka_unit_test(streamed_results_are_right),
        cmocka_unit_test(the_baseline_instruction_set_is_right_too),
        cmocka_unit_test(avx2_is_right_too),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
