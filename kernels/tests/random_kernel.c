#include "kernels/tests/random_kernel.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"

typedef struct {
    Sample sample;
    ARRAY(int) values; /* that any instruction may use */
    ARRAY(int) loads;  /* that no store has replaced yet */
    bool symbolic;
    bool narrow; /* no 64-bit dtypes, so that a backend uses its widest vectors */
} Generator;

static int64_t below(Generator *generator, int64_t bound) {
    return sample_random(&generator->sample, bound);
}

static bool one_in(Generator *generator, int64_t odds) {
    return below(generator, odds) == 0;
}

static const Instruction *instruction_at(const Generator *generator, int index) {
    return &generator->sample.kernel.code.items[index];
}

/* A size's typical value may be far from the launch's. */
static Quantity some_quantity(Generator *generator, int64_t value) {
    if (!generator->symbolic || one_in(generator, 2)) {
        return (Quantity){.value = value};
    }
    Quantity size = sample_size(&generator->sample, value);
    size.value = one_in(generator, 3) ? 1 + below(generator, 5000) : value;
    return size;
}

static void choose_box(Generator *generator, int64_t max_points) {
    static const int axis_counts[] = {0, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 8};
    static const int64_t extents[] = {1,  2,  3,  3,  5,   8,    13,   16,
                                      32, 64, 65, 96, 257, 1024, 5000, 40000};
    Kernel *kernel = &generator->sample.kernel;
    kernel->axis_count = axis_counts[below(generator, COUNT(axis_counts))];
    kernel->reduced = (AxisSet)below(generator, 1 << kernel->axis_count);
    int64_t room = one_in(generator, 4) ? max_points / 64 + 1 : max_points;
    int first = (int)below(generator, MAX_AXES);
    for (int i = 0; i < kernel->axis_count; i++) {
        int64_t extent = extents[below(generator, kernel->axis_count > 4 ? 5 : COUNT(extents))];
        extent = extent > room ? room - below(generator, room / 2 + 1) : extent;
        kernel->extents[(first + i) % kernel->axis_count] = some_quantity(generator, extent);
        room /= extent;
    }
}

static AxisSet some_axes(Generator *generator) {
    AxisSet all = kernel_axes(&generator->sample.kernel);
    return one_in(generator, 3) ? (AxisSet)below(generator, all + 1) : all;
}

/* Mostly dense; otherwise permuted, sliced or stepped. No two points share an element. */
static Access some_access(Generator *generator, AxisSet axes) {
    int count = generator->sample.kernel.axis_count;
    int turn = one_in(generator, 4) ? (int)below(generator, MAX_AXES) : 0;
    bool gaps = one_in(generator, 4);
    Access access = {.offset = some_quantity(generator, gaps ? below(generator, 9) : 0)};
    int64_t stride = gaps ? 1 + below(generator, 2) : 1;
    for (int i = count - 1; i >= 0; i--) {
        int axis = (i + turn) % count;
        if (axis_in(axes, axis)) {
            access.strides[axis] =
                stride == 1 && !gaps ? (Quantity){.value = 1} : some_quantity(generator, stride);
            stride =
                stride * sample_extent(&generator->sample, axis) + (gaps ? below(generator, 3) : 0);
        }
    }
    return access;
}

static DType some_dtype(Generator *generator) {
    DType dtype = one_in(generator, 2) ? DTYPE_FLOAT32 : (DType)below(generator, DTYPE_COUNT);
    return generator->narrow && dtype_size(dtype) == 8 ? DTYPE_INT32 : dtype;
}

static int some_value(Generator *generator) {
    int64_t count = (int64_t)generator->values.count;
    return generator->values
        .items[count - 1 - below(generator, one_in(generator, 2) || count < 2 ? count : 2)];
}

static int as_dtype(Generator *generator, int value, DType dtype) {
    return instruction_at(generator, value)->dtype == dtype
               ? value
               : sample_cast(&generator->sample, value, dtype);
}

static int add_load(Generator *generator) {
    DType dtype = some_dtype(generator);
    int load = sample_load(&generator->sample, dtype, some_access(generator, some_axes(generator)));
    ARRAY_PUSH(&generator->loads, load);
    return load;
}

static int add_number(Generator *generator) {
    Sample *sample = &generator->sample;
    DType dtype = some_dtype(generator);
    double value =
        dtype == DTYPE_BOOL ? (double)below(generator, 2) : (double)(below(generator, 41) - 20) / 3;
    if (one_in(generator, 2)) {
        return sample_constant(sample, dtype, value);
    }
    ARRAY_PUSH(&sample->scalars, dtype_is_floating(dtype) ? (Number){.real = value}
                                                          : (Number){.integer = (int64_t)value});
    return kernel_add(&sample->kernel,
                      (Instruction){LOOP_SCALAR, dtype, .which = sample->kernel.scalar_count++});
}

static int add_index(Generator *generator) {
    Kernel *kernel = &generator->sample.kernel;
    Access access = some_access(generator, some_axes(generator));
    ARRAY_PUSH(&kernel->accesses, access);
    DType dtype = generator->narrow || one_in(generator, 2) ? DTYPE_INT32 : DTYPE_INT64;
    return kernel_add(kernel,
                      (Instruction){LOOP_INDEX, dtype, .which = (int)kernel->accesses.count - 1});
}

/* Where the mask is false, the displacement may point far outside the buffer. */
static int add_fetch(Generator *generator) {
    Sample *sample = &generator->sample;
    DType dtype = some_dtype(generator);
    Access access = some_access(generator, some_axes(generator));
    access.offset = (Quantity){.value = 3};
    int which = sample_buffer(sample, dtype, access);
    int mask = as_dtype(generator, some_value(generator), DTYPE_BOOL);
    int displacement = sample_constant(sample, DTYPE_INT64, -2);
    if (!generator->narrow && one_in(generator, 2)) {
        int bits = as_dtype(generator, some_value(generator), DTYPE_INT64);
        bits =
            sample_apply(sample, PRIMITIVE_OR, bits, sample_constant(sample, DTYPE_INT64, -3), 0);
        displacement = sample_apply(sample, PRIMITIVE_WHERE, mask, bits,
                                    sample_constant(sample, DTYPE_INT64, 1e13));
    }
    return kernel_add(&sample->kernel,
                      (Instruction){LOOP_FETCH, dtype, which, .operands = {displacement, mask}});
}

static Primitive some_primitive(Generator *generator, DType dtype) {
    for (;;) {
        Primitive primitive = one_in(generator, 3) ? below(generator, PRIMITIVE_DIV)
                                                   : below(generator, PRIMITIVE_UNIFORM);
        bool inexact = primitive_is_transcendental(primitive) ||
                       (primitive == PRIMITIVE_POW && dtype_is_floating(dtype));
        if (!inexact && primitive_takes(primitive, dtype)) {
            return primitive;
        }
    }
}

/* Most kernels should not fault, although a backend's dead lanes may well hold zeros. */
static int add_apply(Generator *generator) {
    Sample *sample = &generator->sample;
    int first = some_value(generator);
    DType dtype = instruction_at(generator, first)->dtype;
    Primitive primitive = some_primitive(generator, dtype);
    if (primitive == PRIMITIVE_CAST) {
        return sample_cast(sample, first, some_dtype(generator));
    }
    int second = as_dtype(generator, some_value(generator), dtype);
    if (primitive == PRIMITIVE_WHERE) {
        return sample_apply(sample, primitive,
                            as_dtype(generator, some_value(generator), DTYPE_BOOL), first, second);
    }
    if (primitive == PRIMITIVE_CHECK_INDEX) {
        second = as_dtype(generator, second, DTYPE_BOOL);
        int opposite = sample_apply(sample, PRIMITIVE_NOT, second, 0, 0);
        second =
            one_in(generator, 8) ? second : sample_apply(sample, PRIMITIVE_OR, second, opposite, 0);
    }
    if (instruction_fault(&(Instruction){LOOP_APPLY, dtype, .which = primitive}) ==
            FAULT_ZERO_DIVISION &&
        !one_in(generator, 8)) {
        second = sample_apply(sample, PRIMITIVE_OR, second, sample_constant(sample, dtype, 1), 0);
    }
    return sample_apply(sample, primitive, first, second, 0);
}

/* Floats become small integers for a sum, and signs for a product. An extreme must not depend on
 * which of two zeros comes first. */
static int make_reducible(Generator *generator, int value, Reduction reduction) {
    Sample *sample = &generator->sample;
    DType dtype = instruction_at(generator, value)->dtype;
    if (!dtype_is_floating(dtype)) {
        return value;
    }
    if (reduction == REDUCTION_MAX || reduction == REDUCTION_MIN) {
        return sample_apply(sample, PRIMITIVE_ADD, value, sample_constant(sample, dtype, 0), 0);
    }
    int bits = sample_cast(sample, value, DTYPE_INT32);
    bits =
        sample_apply(sample, PRIMITIVE_AND, bits,
                     sample_constant(sample, DTYPE_INT32, reduction == REDUCTION_SUM ? 7 : 2), 0);
    bits = sample_apply(sample, PRIMITIVE_SUB, bits, sample_constant(sample, DTYPE_INT32, 1), 0);
    return sample_cast(sample, bits, dtype);
}

static int add_reduction(Generator *generator, Reduction reduction, AxisSet over) {
    return sample_reduce(&generator->sample, reduction,
                         make_reducible(generator, some_value(generator), reduction), over);
}

static void add_store(Generator *generator, int value, bool may_cast) {
    const Instruction held = *instruction_at(generator, value);
    if (generator->loads.count && one_in(generator, 3)) {
        Instruction load = *instruction_at(generator, ARRAY_LAST(&generator->loads));
        if (!(held.varies & ~load.varies) && (may_cast || load.dtype == held.dtype)) {
            generator->loads.count--;
            value = as_dtype(generator, value, load.dtype);
            kernel_add(&generator->sample.kernel,
                       (Instruction){LOOP_STORE, load.dtype, load.which, .operands = {value}});
            return;
        }
    }
    AxisSet axes = held.varies | (one_in(generator, 6) ? some_axes(generator) : 0);
    sample_store(&generator->sample, value, some_access(generator, axes));
}

static void add_something(Generator *generator, bool reduces) {
    const Kernel *kernel = &generator->sample.kernel;
    int64_t choice = below(generator, reduces ? 16 : 12);
    int value = 0;
    if (choice < 6) {
        value = add_apply(generator);
    } else if (choice < 8) {
        value = one_in(generator, 3) ? add_fetch(generator) : add_load(generator);
    } else if (choice < 10) {
        value = choice == 8 ? add_number(generator) : add_index(generator);
    } else if (choice < 12) {
        add_store(generator, some_value(generator), true);
        return;
    } else if (choice < 15) {
        value = add_reduction(
            generator, one_in(generator, 2) ? REDUCTION_SUM : below(generator, REDUCTION_COUNT),
            kernel->reduced);
    } else {
        value = add_reduction(generator, REDUCTION_SUM, kernel_axes(kernel) & ~kernel->reduced);
        do {
            add_store(generator, value, false);
        } while (one_in(generator, 4));
        return;
    }
    ARRAY_PUSH(&generator->values, value);
}

/* Without this, most of a kernel would be dead. */
static void store_unused_values(Generator *generator) {
    size_t count = generator->sample.kernel.code.count;
    bool *used = NEW_ARRAY(bool, count);
    FOR_EACH(instruction, &generator->sample.kernel.code) {
        for (int i = 0; i < instruction_operand_count(instruction); i++) {
            used[instruction->operands[i]] = true;
        }
    }
    FOR_EACH(value, &generator->values) {
        if (!used[*value] && !one_in(generator, 8)) {
            add_store(generator, *value, true);
        }
    }
    free(used);
}

Sample random_kernel(uint64_t seed, int64_t max_points) {
    Generator generator = {.sample.random = seed};
    snprintf(generator.sample.name, sizeof generator.sample.name, "seed %" PRIu64, seed);
    generator.symbolic = one_in(&generator, 3);
    generator.narrow = !one_in(&generator, 3);
    choose_box(&generator, max_points);
    int first = add_load(&generator);
    ARRAY_PUSH(&generator.values, first);
    bool reduces = !one_in(&generator, 5);
    for (int64_t steps = 2 + below(&generator, 14); steps > 0; steps--) {
        add_something(&generator, reduces);
    }
    store_unused_values(&generator);
    ARRAY_FREE(&generator.values);
    ARRAY_FREE(&generator.loads);
    return generator.sample;
}
