#include "kernels/tests/suites.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "kernels/tests/sample.h"

typedef ARRAY(Sample) Samples;

static bool check_and_free(Samples *samples, Device *device, Error *error) {
    bool ok = samples_check(samples->items, samples->count, device, error);
    FOR_EACH(sample, samples) {
        sample_free(sample);
    }
    ARRAY_FREE(samples);
    return ok;
}

static const double awkward_reals[] = {
    0,       -0.0,     1,      -1,    0.5,      -2.5,       3,    -7,     0.1,
    1e-40,   -6e-8,    1e-310, 65519, 65520,    1.00390625, 1e10, 0x1p31, -0x1p63,
    FLT_MAX, -DBL_MAX, 88.5,   -100,  INFINITY, -INFINITY,  NAN};
static const int64_t awkward_integers[COUNT(awkward_reals)] = {1,
                                                               -1,
                                                               2,
                                                               -2,
                                                               3,
                                                               -7,
                                                               8,
                                                               63,
                                                               64,
                                                               -100,
                                                               257,
                                                               2049,
                                                               65520,
                                                               16777217,
                                                               16842753,
                                                               INT32_MAX,
                                                               INT32_MIN,
                                                               0x100000001,
                                                               -0x100000003,
                                                               0x20000020000001,
                                                               INT64_MAX,
                                                               INT64_MIN + 1,
                                                               5,
                                                               -5,
                                                               0};

enum {
    AWKWARD_COUNT = COUNT(awkward_reals),
    LONG_ROW = 7 * AWKWARD_COUNT, /* for backends that keep their widest vectors for long rows */
};

/* The values repeat. The last integer is 0, which a divisor leaves out, so any other that would
 * wrap to 0 becomes an extreme of the dtype. */
static int load_awkward(Sample *sample, DType dtype, int axis) {
    int load = sample_load(sample, dtype, sample_dense(sample, 1U << axis));
    for (int64_t i = 0; i < sample_extent(sample, axis); i++) {
        int64_t which = i % AWKWARD_COUNT;
        Number value = dtype_is_floating(dtype) ? (Number){.real = awkward_reals[which]}
                                                : (Number){.integer = awkward_integers[which]};
        value.integer =
            dtype == DTYPE_INT64 && value.integer == INT64_MIN + 1 ? INT64_MIN : value.integer;
        if (dtype_is_integer(dtype) && value.integer && !dtype_round(dtype, value).integer) {
            value.integer = dtype_least_integer(dtype) ? dtype_least_integer(dtype) : 255;
        }
        dtype_store(dtype, ARRAY_LAST(&sample->buffers).data, i, value);
    }
    return load;
}

static bool is_inexact(Primitive primitive, DType dtype) {
    return primitive_is_transcendental(primitive) ||
           (primitive == PRIMITIVE_POW && dtype_is_floating(dtype));
}

static Sample primitives_sample(DType dtype, int64_t columns, bool inexact) {
    static const double tolerances[DTYPE_COUNT][2] = {[DTYPE_FLOAT16] = {0x1p-10, 0x1p-14},
                                                      [DTYPE_BFLOAT16] = {0x1p-7, FLT_MIN},
                                                      [DTYPE_FLOAT32] = {1e-6, FLT_MIN},
                                                      [DTYPE_FLOAT64] = {1e-15, DBL_MIN}};
    bool divides_integers = dtype_is_integer(dtype);
    Sample sample =
        sample_new(dtype_name(dtype), (int64_t[]){AWKWARD_COUNT - divides_integers, columns, 0}, 0);
    sample.tolerance = inexact ? tolerances[dtype][0] : 0;
    sample.floor = tolerances[dtype][1];
    int first = load_awkward(&sample, dtype, 1);
    int second = load_awkward(&sample, dtype, 0);
    for (int primitive = 0; primitive < PRIMITIVE_COUNT; primitive++) {
        if (sample_can_apply(primitive, dtype) && is_inexact(primitive, dtype) == inexact) {
            sample_output(&sample, sample_apply(&sample, primitive, first, second, 0));
        }
    }
    if (dtype_is_floating(dtype)) {
        /* Whatever NaN a backend makes must survive the next primitive's rounding. */
        int greater = sample_apply(&sample, PRIMITIVE_MAXIMUM, first, second, 0);
        sample_output(&sample, sample_apply(&sample, PRIMITIVE_ADD, greater, first, 0));
    }
    return sample;
}

/* Kept apart from those to 64 bits, the others run at a backend's widest vectors. */
static Sample casts_sample(DType from, int64_t count, bool wide) {
    Sample sample = sample_new(dtype_name(from), (int64_t[]){count, 0}, 0);
    int value = load_awkward(&sample, from, 0);
    for (int to = 0; to < DTYPE_COUNT; to++) {
        if (wide || dtype_size(to) < 8) {
            sample_output(&sample, sample_cast(&sample, value, to));
        }
    }
    return sample;
}

/* Each tie and its neighbours, beside odd and even bfloat16 values of every exponent and sign. */
static Sample ties_sample(void) {
    static const uint32_t low_halves[] = {0, 1, 0x7fff, 0x8000, 0x8001, 0xffff};
    static const uint32_t mantissas[] = {0, 1, 0x7e, 0x7f};
    const size_t per_exponent = COUNT(low_halves) * COUNT(mantissas);
    const size_t count = 512 * per_exponent;
    Sample sample = sample_new("ties", (int64_t[]){(int64_t)count, 0}, 0);
    int value = sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 1));
    uint32_t *bits = sample.buffers.items[0].data;
    for (size_t i = 0; i < count; i++) {
        bits[i] = (uint32_t)(i / per_exponent) << 23 |
                  mantissas[i % per_exponent / COUNT(low_halves)] << 16 |
                  low_halves[i % COUNT(low_halves)];
    }
    int rounded = sample_cast(&sample, value, DTYPE_BFLOAT16);
    sample_output(&sample, rounded);
    sample_output(&sample, sample_cast(&sample, rounded, DTYPE_FLOAT32));
    return sample;
}

static Sample uniform_sample(void) {
    Sample sample = sample_new("uniform", (int64_t[]){AWKWARD_COUNT, AWKWARD_COUNT, 0}, 0);
    int key = load_awkward(&sample, DTYPE_INT64, 0);
    int index = load_awkward(&sample, DTYPE_INT64, 1);
    for (DType dtype = DTYPE_FLOAT32; dtype <= DTYPE_FLOAT64; dtype++) {
        sample_output(&sample,
                      kernel_add(&sample.kernel, (Instruction){LOOP_APPLY, dtype, PRIMITIVE_UNIFORM,
                                                               .operands = {key, index}}));
    }
    return sample;
}

/* One NaN, in the last place, must win wherever the reduction runs. */
static Sample extremes_sample(int64_t rows, int64_t columns, AxisSet over) {
    Sample sample = sample_new("NaN wins", (int64_t[]){rows, columns, 0}, over);
    int value = sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 3));
    ((float *)sample.buffers.items[0].data)[0] = NAN;
    ((float *)sample.buffers.items[0].data)[rows * columns - 1] = NAN;
    sample.tolerance = DBL_MIN;
    sample_output(&sample, sample_reduce(&sample, REDUCTION_MAX, value, over));
    sample_output(&sample, sample_reduce(&sample, REDUCTION_MIN, value, over));
    return sample;
}

static void add_primitives(Samples *samples, DType dtype, int64_t columns) {
    ARRAY_PUSH(samples, primitives_sample(dtype, columns, false));
    if (dtype_is_floating(dtype)) {
        ARRAY_PUSH(samples, primitives_sample(dtype, columns, true));
    }
    ARRAY_PUSH(samples, casts_sample(dtype, columns, false));
}

bool suite_primitives(Device *device, Error *error) {
    Samples samples = {0};
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        add_primitives(&samples, dtype, AWKWARD_COUNT);
        if (dtype_size(dtype) < 8) {
            add_primitives(&samples, dtype, LONG_ROW);
        }
        ARRAY_PUSH(&samples, casts_sample(dtype, AWKWARD_COUNT, true));
    }
    ARRAY_PUSH(&samples, ties_sample());
    ARRAY_PUSH(&samples, uniform_sample());
    for (AxisSet over = 1; over <= 3; over++) {
        ARRAY_PUSH(&samples, extremes_sample(5, 37, over));
        ARRAY_PUSH(&samples, extremes_sample(700, 300, over));
    }
    return check_and_free(&samples, device, error);
}

/* All elements are 1, except that the one at `zero_at`, if there is one, is 0. */
static Sample fault_sample(Primitive primitive, int64_t count, int64_t zero_at, bool used) {
    Sample sample = sample_new(primitive_info[primitive].name, (int64_t[]){count, 0}, 0);
    DType dtype = primitive == PRIMITIVE_CHECK_INDEX ? DTYPE_BOOL : DTYPE_INT32;
    int value = sample_load(&sample, dtype, sample_dense(&sample, 1));
    for (int64_t i = 0; i < count; i++) {
        dtype_store(dtype, sample.buffers.items[0].data, i, (Number){.integer = i != zero_at});
    }
    int result = sample_apply(&sample, primitive, value, value, 0);
    sample_output(&sample, used ? result : value);
    return sample;
}

bool suite_faults(Device *device, Error *error) {
    static const Primitive primitives[] = {PRIMITIVE_FLOOR_DIVIDE, PRIMITIVE_FMOD,
                                           PRIMITIVE_CHECK_INDEX};
    static const int64_t counts[] = {1, 11, 100003};
    Samples samples = {0};
    for (size_t i = 0; i < COUNT(primitives); i++) {
        for (size_t j = 0; j < COUNT(counts); j++) {
            ARRAY_PUSH(&samples, fault_sample(primitives[i], counts[j], -1, true));
            ARRAY_PUSH(&samples, fault_sample(primitives[i], counts[j], 0, true));
            ARRAY_PUSH(&samples, fault_sample(primitives[i], counts[j], counts[j] - 1, true));
        }
        ARRAY_PUSH(&samples, fault_sample(primitives[i], 11, 3, false));
    }
    return check_and_free(&samples, device, error);
}

static int binary(Sample *sample, Primitive primitive, int first, int second) {
    return sample_apply(sample, primitive, first, second, 0);
}

/* Three passes, with a costly value, a result for each row, a cross sum and a store in place. */
static void add_softmax(Sample *sample, int x) {
    AxisSet reduced = sample->kernel.reduced;
    int peak = sample_reduce(sample, REDUCTION_MAX, x, reduced);
    int grown = sample_apply(sample, PRIMITIVE_EXP, binary(sample, PRIMITIVE_SUB, x, peak), 0, 0);
    int total = sample_reduce(sample, REDUCTION_SUM, grown, reduced);
    int share = binary(sample, PRIMITIVE_DIV, grown, total);
    kernel_add(&sample->kernel,
               (Instruction){LOOP_STORE, DTYPE_FLOAT32, sample->kernel.code.items[x].which,
                             .operands = {grown}});
    sample_output(sample, share);
    sample_output(sample, sample_apply(sample, PRIMITIVE_SQRT, total, 0, 0));
    sample_output(sample, sample_reduce(sample, REDUCTION_SUM, share,
                                        kernel_axes(&sample->kernel) & ~reduced));
}

bool suite_schedules(Device *device, Error *error) {
    static const struct {
        const char *why;
        int64_t extents[MAX_AXES];
        AxisSet reduced;
        bool transposed;
    } rows[] = {
        {"rows", {130, 1024}, 2, false},
        {"rows with tails", {77, 1001}, 2, false},
        {"rows of 3", {30001, 3}, 2, false},
        {"few long rows", {2, 100003}, 2, false},
        {"one row", {200000}, 1, false},
        {"columns", {1000, 130}, 1, false},
        {"short columns", {7, 20001}, 1, false},
        {"3 columns", {30001, 3}, 1, false},
        {"a middle axis", {5, 20, 700}, 2, false},
        {"all but the channels", {6, 10, 1500}, 5, false},
        {"transposed rows", {301, 403}, 2, true},
        {"transposed columns", {301, 403}, 1, true},
        {"transposed, with nothing reduced", {301, 403}, 0, true},
    };
    Samples samples = {0};
    for (size_t i = 0; i < COUNT(rows); i++) {
        Sample sample = sample_new(rows[i].why, rows[i].extents, rows[i].reduced);
        sample.tolerance = 2e-6;
        Access access = sample_dense(&sample, kernel_axes(&sample.kernel));
        if (rows[i].transposed) {
            access.strides[0].value = 1;
            access.strides[1].value = rows[i].extents[0];
        }
        add_softmax(&sample, sample_load(&sample, DTYPE_FLOAT32, access));
        ARRAY_PUSH(&samples, sample);
    }
    return check_and_free(&samples, device, error);
}

/* Equal terms are the worst case, as their roundings all lean one way. */
static bool check_long_sum(Device *device, int64_t rows, int64_t columns, AxisSet over,
                           Error *error) {
    const float term = 0.1F;
    Sample sample = sample_new("long sum", (int64_t[]){rows, columns, 0}, over);
    int value = sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 3));
    for (int64_t i = 0; i < rows * columns; i++) {
        ((float *)sample.buffers.items[0].data)[i] = term;
    }
    size_t output = sample_output(&sample, sample_reduce(&sample, REDUCTION_SUM, value, over));
    double wanted = (double)term * (double)kernel_points(&sample.kernel, over);
    bool ok = sample_run(&sample, device, error);
    for (int64_t i = 0; ok && i < sample.buffers.items[output].count; i++) {
        double got = ((float *)sample.buffers.items[output].data)[i];
        if (!(fabs(got - wanted) <= 1e-6 * wanted)) {
            ok = error_set(error, "a sum over axes %u of %ld by %ld is %.9g, not %.9g", over,
                           (long)rows, (long)columns, got, wanted);
        }
    }
    sample_free(&sample);
    return ok;
}

bool suite_long_sums(Device *device, int64_t count, Error *error) {
    return check_long_sum(device, 1, count, 2, error) &&
           check_long_sum(device, count / 3, 3, 1, error) &&
           check_long_sum(device, count / 64, 64, 1, error) &&
           check_long_sum(device, count / 30000 + 1, 30000, 2, error);
}
