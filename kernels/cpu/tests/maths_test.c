/* Holds the float32 maths to the bounds in docs/kernels.md, against the C library in float64.
 *
 * It takes every 8191st bit pattern. MATHS_STEP=N takes every Nth, and prints the worst errors. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/cpu/device.h"
#include "kernels/tests/sample.h"

#include "base/tests/testing.h"

enum {
    BLOCK = 1 << 14,
    POWER_COUNT = 1 << 20,
};

static const struct {
    Primitive primitive;
    double (*reference)(double);
    double bound; /* in units of the last place */
} functions[] = {
    {PRIMITIVE_EXP, exp, 1.5}, {PRIMITIVE_EXP2, exp2, 1.5}, {PRIMITIVE_EXPM1, expm1, 2},
    {PRIMITIVE_LOG, log, 1.5}, {PRIMITIVE_LOG2, log2, 2},   {PRIMITIVE_LOG1P, log1p, 2},
    {PRIMITIVE_SIN, sin, 2},   {PRIMITIVE_COS, cos, 2},     {PRIMITIVE_TANH, tanh, 3},
    {PRIMITIVE_ERF, erf, 7},
};

/* NaN, infinities and the signs of zeros must be exactly right. */
static double error_in_ulps(float got, double exact) {
    float nearest = (float)exact;
    if (isnan(exact) || isnan(got)) {
        return isnan(exact) && isnan(got) ? 0 : INFINITY;
    }
    if (isinf(nearest) || exact == 0 || !signbit(got) != !signbit(exact)) {
        return got == nearest && !signbit(got) == !signbit(exact) ? 0 : INFINITY;
    }
    int exponent = ilogb(exact);
    return ldexp(fabs(got - exact), 23 - (exponent < -126 ? -126 : exponent));
}

typedef struct {
    double ulps;
    float at;
} Worst;

static void measure_block(Device *device, Sample *sample, Worst *worst) {
    Error error;
    if (!sample_run(sample, device, &error)) {
        fail_msg("%s", error.message);
    }
    const float *inputs = sample->buffers.items[0].data;
    for (size_t i = 0; i < COUNT(functions); i++) {
        const float *outputs = sample->buffers.items[i + 1].data;
        for (int j = 0; j < BLOCK; j++) {
            double ulps = error_in_ulps(outputs[j], functions[i].reference(inputs[j]));
            worst[i] = ulps > worst[i].ulps ? (Worst){ulps, inputs[j]} : worst[i];
        }
    }
}

static void errors_stay_within_their_bounds(void **state) {
    (void)state;
    static const float special[] = {
        0,          -0.0F,           INFINITY,  -INFINITY, NAN,     1,   -1,   0x1p-149F,
        -0x1p-149F, 0x1.fffffep127F, 88.72283F, 88.72284F, -103.9F, 128, -149, 3.14159274F};
    const char *setting = getenv("MATHS_STEP");
    uint64_t step = setting ? strtoull(setting, NULL, 10) : 8191;
    Device *device = cpu_device_open(NULL);
    Sample sample = sample_new("maths", (int64_t[]){BLOCK, 0}, 0);
    int input = sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 1));
    for (size_t i = 0; i < COUNT(functions); i++) {
        sample_output(&sample, sample_apply(&sample, functions[i].primitive, input, 0, 0));
    }
    Worst worst[COUNT(functions)] = {0};
    memcpy(sample.buffers.items[0].data, special, sizeof special);
    measure_block(device, &sample, worst);
    for (uint64_t bits = 0; step && bits <= UINT32_MAX;) {
        for (int i = 0; i < BLOCK; i++, bits += step) {
            ((uint32_t *)sample.buffers.items[0].data)[i] = (uint32_t)bits;
        }
        measure_block(device, &sample, worst);
    }
    sample_free(&sample);
    device->methods->close(device);
    bool within = true;
    for (size_t i = 0; i < COUNT(functions); i++) {
        within &= worst[i].ulps <= functions[i].bound;
        if (setting || worst[i].ulps > functions[i].bound) {
            printf("%-5s %.2f ULP at %.9g\n", primitive_info[functions[i].primitive].name,
                   worst[i].ulps, worst[i].at);
        }
    }
    assert_true(within);
}

/* The exponents are spread so that the results cover all of float32, and a little more. */
static void powers_stay_within_their_bound(void **state) {
    (void)state;
    Error error;
    Device *device = cpu_device_open(NULL);
    Sample sample = sample_new("pow", (int64_t[]){POWER_COUNT, 0}, 0);
    int base = sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 1));
    int exponent = sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 1));
    sample_output(&sample, sample_apply(&sample, PRIMITIVE_POW, base, exponent, 0));
    float *x = sample.buffers.items[0].data;
    float *y = sample.buffers.items[1].data;
    for (int i = 0; i < POWER_COUNT; i++) {
        double mantissa = 0.6 + (double)sample_random(&sample, 1 << 24) * 0x1p-24;
        x[i] = (float)ldexp(mantissa, i % 2 ? 0 : (int)sample_random(&sample, 274) - 147);
        y[i] = (float)(((double)sample_random(&sample, 1 << 24) * 0x1p-24 * 290 - 155) /
                       log2((double)x[i]));
    }
    assert_true(sample_run(&sample, device, &error));
    double worst = 0;
    for (int i = 0; i < POWER_COUNT; i++) {
        worst = fmax(worst, error_in_ulps(((float *)sample.buffers.items[2].data)[i],
                                          pow((double)x[i], (double)y[i])));
    }
    sample_free(&sample);
    device->methods->close(device);
    if (getenv("MATHS_STEP")) {
        printf("pow   %.2f ULP\n", worst);
    }
    assert_true(worst <= 2);
}

static void float64_exp_stays_within_its_bound(void **state) {
    (void)state;
    Error error;
    Device *device = cpu_device_open(NULL);
    Sample sample = sample_new("exp", (int64_t[]){POWER_COUNT, 0}, 0);
    int input = sample_load(&sample, DTYPE_FLOAT64, sample_dense(&sample, 1));
    sample_output(&sample, sample_apply(&sample, PRIMITIVE_EXP, input, 0, 0));
    double *x = sample.buffers.items[0].data;
    for (int i = 0; i < POWER_COUNT; i++) {
        x[i] = (double)i / POWER_COUNT * 1460.1 - 750.4;
    }
    assert_true(sample_run(&sample, device, &error));
    double worst = 0;
    for (int i = 0; i < POWER_COUNT; i++) {
        double exact = exp(x[i]);
        double got = ((double *)sample.buffers.items[1].data)[i];
        double ulps = fabs(got - exact) / (nextafter(exact, INFINITY) - exact);
        worst = ulps <= worst ? worst : ulps;
        assert_false(isnan(ulps));
    }
    sample_free(&sample);
    device->methods->close(device);
    assert_true(worst <= 1);
}

/* Dividends lie at and beside multiples of the divisor, where a rounded quotient is wrong. */
static void fmod_is_exact(void **state) {
    (void)state;
    Error error;
    Device *device = cpu_device_open(NULL);
    Sample sample = sample_new("fmod", (int64_t[]){POWER_COUNT, 0}, 0);
    int dividend = sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 1));
    int divisor = sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 1));
    sample_output(&sample, sample_apply(&sample, PRIMITIVE_FMOD, dividend, divisor, 0));
    float *a = sample.buffers.items[0].data;
    float *b = sample.buffers.items[1].data;
    for (int i = 0; i < POWER_COUNT; i++) {
        int exponent = (int)sample_random(&sample, 240) - 170;
        b[i] = ldexpf((float)(sample_random(&sample, 1 << 23) + (1 << 23)), exponent);
        a[i] = b[i] * (float)sample_random(&sample, 2 << (i / 64 % 26)) * (i % 2 ? 1.0F : -1.0F);
        a[i] = i % 3 ? nextafterf(a[i], i % 3 == 1 ? INFINITY : -INFINITY) : a[i];
    }
    assert_true(sample_run(&sample, device, &error));
    for (int i = 0; i < POWER_COUNT; i++) {
        float got = ((float *)sample.buffers.items[2].data)[i];
        assert_true(error_in_ulps(got, fmodf(a[i], b[i])) == 0);
    }
    sample_free(&sample);
    device->methods->close(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_stay_within_their_bounds),
        cmocka_unit_test(powers_stay_within_their_bound),
        cmocka_unit_test(float64_exp_stays_within_its_bound),
        cmocka_unit_test(fmod_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
