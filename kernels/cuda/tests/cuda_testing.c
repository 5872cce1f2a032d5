#include "kernels/cuda/tests/cuda_testing.h"
#include "kernels/cuda/device.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/tests/testing.h"

void expect_ok(bool ok, const Error *error) {
    if (!ok) {
        fail_msg("%s", error->message);
    }
}

int open_cuda(void **state) {
    setenv("FUSEC_CUDA", "emulate", 0);
    unsetenv("FUSEC_CUDA_ALSO_COMPILE"); /* toolkit_test gives NVRTC a sample of these kernels */
    Error error;
    *state = cuda_device_open(NULL, &error);
    expect_ok(*state, &error);
    return 0;
}

int open_cuda_reversed(void **state) {
    setenv("FUSEC_EMULATE_ORDER", "reverse", 1);
    open_cuda(state);
    return unsetenv("FUSEC_EMULATE_ORDER");
}

int close_cuda(void **state) {
    Device *device = *state;
    device->methods->close(device);
    return 0;
}

void lack_toolkit(const char *why) {
    const char *required = getenv("REQUIRE_CUDA_TOOLKIT");
    if (required && string_equal(required, "1")) {
        fail_msg("REQUIRE_CUDA_TOOLKIT is set, but: %s", why);
    }
    print_message("no CUDA toolkit: %s\n", why);
    skip();
}

enum {
    ROWS = 1,
    COLUMNS = 2,
    BOTH = 3,
};

static int input(Sample *sample, DType dtype, AxisSet axes) {
    int value = sample_load(sample, dtype, sample_dense(sample, axes));
    return dtype_is_half(dtype) ? sample_cast(sample, value, DTYPE_FLOAT32) : value;
}

static void output(Sample *sample, DType dtype, int value) {
    sample_output(sample, sample_cast(sample, value, dtype));
}

static int apply(Sample *sample, Primitive primitive, int first, int second) {
    return sample_apply(sample, primitive, first, second, 0);
}

static int constant_like(Sample *sample, int value, double constant) {
    return sample_constant(sample, sample->kernel.code.items[value].dtype, constant);
}

static int mean(Sample *sample, int value) {
    AxisSet over = sample->kernel.reduced;
    int count = constant_like(sample, value, (double)kernel_points(&sample->kernel, over));
    return apply(sample, PRIMITIVE_DIV, sample_reduce(sample, REDUCTION_SUM, value, over), count);
}

static int normalise(Sample *sample, int value) {
    int centred = apply(sample, PRIMITIVE_SUB, value, mean(sample, value));
    int variance = mean(sample, apply(sample, PRIMITIVE_MUL, centred, centred));
    int padded = apply(sample, PRIMITIVE_ADD, variance, constant_like(sample, value, 0.125));
    return apply(sample, PRIMITIVE_DIV, centred, apply(sample, PRIMITIVE_SQRT, padded, 0));
}

static int softmax(Sample *sample, int scores) {
    int mask = input(sample, DTYPE_BOOL, BOTH);
    int kept =
        sample_apply(sample, PRIMITIVE_WHERE, mask, constant_like(sample, scores, -9), scores);
    int peak = sample_reduce(sample, REDUCTION_MAX, kept, COLUMNS);
    int weight = apply(sample, PRIMITIVE_EXP, apply(sample, PRIMITIVE_SUB, kept, peak), 0);
    return apply(sample, PRIMITIVE_DIV, weight,
                 sample_reduce(sample, REDUCTION_SUM, weight, COLUMNS));
}

static int norm_backward(Sample *sample, DType dtype, int x) {
    int gradient = input(sample, dtype, BOTH);
    int scaled = apply(sample, PRIMITIVE_MUL, gradient, input(sample, dtype, COLUMNS));
    int unit = apply(sample, PRIMITIVE_MUL, x, input(sample, dtype, ROWS));
    int along = mean(sample, apply(sample, PRIMITIVE_MUL, scaled, unit));
    int terms = apply(sample, PRIMITIVE_MUL, gradient, unit);
    sample_output(sample, sample_reduce(sample, REDUCTION_SUM, terms, ROWS));
    sample_output(sample, sample_reduce(sample, REDUCTION_SUM, gradient, ROWS));
    int centred = apply(sample, PRIMITIVE_SUB, scaled, mean(sample, scaled));
    return apply(sample, PRIMITIVE_SUB, centred, apply(sample, PRIMITIVE_MUL, unit, along));
}

static int workload_result(Sample *sample, Workload workload, DType dtype, int x) {
    switch (workload) {
    case WORKLOAD_BIAS_GELU:
        x = apply(sample, PRIMITIVE_ADD, x, input(sample, dtype, COLUMNS));
        return apply(sample, PRIMITIVE_MUL, x, apply(sample, PRIMITIVE_ERF, x, 0));
    case WORKLOAD_ADAM:
        for (int i = 0; i < 3; i++) {
            x = apply(sample, PRIMITIVE_ADD, x, input(sample, dtype, BOTH));
            output(sample, dtype, x);
        }
        return apply(sample, PRIMITIVE_SQRT, apply(sample, PRIMITIVE_ABS, x, 0), 0);
    case WORKLOAD_MASKED_SOFTMAX:
        return softmax(sample, x);
    case WORKLOAD_LAYER_NORM:
        x = normalise(sample, apply(sample, PRIMITIVE_ADD, x, input(sample, dtype, BOTH)));
        return apply(sample, PRIMITIVE_MUL, x, input(sample, dtype, COLUMNS));
    case WORKLOAD_LAYER_NORM_BACKWARD:
        return norm_backward(sample, dtype, x);
    case WORKLOAD_COLUMN_STATISTICS:
        return normalise(sample, x);
    default:
        return sample_reduce(sample, REDUCTION_SUM, x, BOTH);
    }
}

Sample workload_sample(Workload workload, DType dtype, int64_t rows, int64_t columns) {
    static const struct {
        const char *name;
        AxisSet reduced;
    } workloads[WORKLOAD_COUNT] = {
        {"bias and GELU", 0},
        {"Adam", 0},
        {"softmax", COLUMNS},
        {"layer norm", COLUMNS},
        {"norm backward", COLUMNS},
        {"column statistics", ROWS},
        {"total", BOTH},
    };
    char name[64];
    snprintf(name, sizeof name, "%s, %s, %" PRId64 " by %" PRId64, workloads[workload].name,
             dtype_name(dtype), rows, columns);
    Sample sample = sample_new(name, (int64_t[]){rows, columns, 0}, workloads[workload].reduced);
    output(&sample, dtype, workload_result(&sample, workload, dtype, input(&sample, dtype, BOTH)));
    sample.tolerance = dtype_is_half(dtype) ? 1e-2 : 1e-4;
    sample.floor = 1;
    return sample;
}
