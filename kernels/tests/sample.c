#include "kernels/tests/sample.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/tests/interpreter.h"

enum {
    SENTINEL = 0xa5,
    SENTINEL_BYTES = 256,
};

Sample sample_new(const char *name, const int64_t *extents, AxisSet reduced) {
    Sample sample = {.kernel.reduced = reduced};
    snprintf(sample.name, sizeof sample.name, "%s", name);
    for (int axis = 0; axis < MAX_AXES && extents[axis]; axis++) {
        sample.kernel.extents[sample.kernel.axis_count++].value = extents[axis];
    }
    return sample;
}

void sample_free(Sample *sample) {
    FOR_EACH(buffer, &sample->buffers) {
        free(buffer->data);
    }
    ARRAY_FREE(&sample->buffers);
    ARRAY_FREE(&sample->sizes);
    ARRAY_FREE(&sample->scalars);
    kernel_free(&sample->kernel);
}

int64_t sample_random(Sample *sample, int64_t bound) {
    sample->random = primitive_random_bits(sample->random, 0);
    return (int64_t)(sample->random % (uint64_t)bound);
}

Quantity sample_size(Sample *sample, int64_t value) {
    ARRAY_PUSH(&sample->sizes, value);
    return (Quantity){value, ++sample->kernel.size_count};
}

int64_t sample_extent(const Sample *sample, int axis) {
    return quantity_at(sample->kernel.extents[axis], sample->sizes.items);
}

Access sample_dense(const Sample *sample, AxisSet axes) {
    Access access = {0};
    int64_t stride = 1;
    for (int axis = sample->kernel.axis_count - 1; axis >= 0; axis--) {
        if (axis_in(axes, axis)) {
            access.strides[axis].value = stride;
            stride *= sample_extent(sample, axis);
        }
    }
    return access;
}

int sample_buffer(Sample *sample, DType dtype, Access access) {
    int64_t count = quantity_at(access.offset, sample->sizes.items) + 1;
    for (int axis = 0; axis < sample->kernel.axis_count; axis++) {
        count += (sample_extent(sample, axis) - 1) *
                 quantity_at(access.strides[axis], sample->sizes.items);
    }
    SampleBuffer buffer = {memory_new((size_t)count, dtype_size(dtype)), count};
    for (int64_t i = 0; i < count; i++) {
        int64_t value =
            dtype == DTYPE_BOOL ? sample_random(sample, 2) : sample_random(sample, 17) - 8;
        dtype_store(dtype, buffer.data, i,
                    dtype_is_floating(dtype) ? (Number){.real = (double)value / 2}
                                             : (Number){.integer = value});
    }
    access.buffer = (int64_t)sample->buffers.count;
    ARRAY_PUSH(&sample->buffers, buffer);
    ARRAY_PUSH(&sample->kernel.buffers, dtype);
    ARRAY_PUSH(&sample->kernel.accesses, access);
    return (int)sample->kernel.accesses.count - 1;
}

static DType dtype_of(const Sample *sample, int value) {
    return sample->kernel.code.items[value].dtype;
}

int sample_load(Sample *sample, DType dtype, Access access) {
    return kernel_add(
        &sample->kernel,
        (Instruction){LOOP_LOAD, dtype, .which = sample_buffer(sample, dtype, access)});
}

int sample_store(Sample *sample, int value, Access access) {
    DType dtype = dtype_of(sample, value);
    return kernel_add(&sample->kernel,
                      (Instruction){LOOP_STORE, dtype, sample_buffer(sample, dtype, access),
                                    .operands = {value}});
}

int sample_constant(Sample *sample, DType dtype, double value) {
    Number number =
        dtype_is_floating(dtype) ? (Number){.real = value} : (Number){.integer = (int64_t)value};
    return kernel_add(&sample->kernel, (Instruction){LOOP_CONSTANT, dtype, .constant = number});
}

int sample_reduce(Sample *sample, Reduction reduction, int value, AxisSet over) {
    return kernel_add(
        &sample->kernel,
        (Instruction){LOOP_REDUCE, dtype_of(sample, value), reduction, {value}, .over = over});
}

int sample_cast(Sample *sample, int value, DType dtype) {
    return kernel_add(&sample->kernel,
                      (Instruction){LOOP_APPLY, dtype, PRIMITIVE_CAST, .operands = {value}});
}

bool sample_can_apply(Primitive primitive, DType dtype) {
    Typing typing = primitive_info[primitive].typing;
    return (typing == TYPING_SAME || typing == TYPING_COMPARES) &&
           primitive_takes(primitive, dtype);
}

int sample_apply(Sample *sample, Primitive primitive, int first, int second, int third) {
    int count = primitive_info[primitive].operand_count;
    DType dtype = dtype_of(sample, primitive == PRIMITIVE_WHERE ? second : first);
    bool compares = primitive_info[primitive].typing == TYPING_COMPARES;
    return kernel_add(
        &sample->kernel,
        (Instruction){LOOP_APPLY, compares ? DTYPE_BOOL : dtype, primitive,
                      .operands = {first, count > 1 ? second : 0, count > 2 ? third : 0}});
}

size_t sample_output(Sample *sample, int value) {
    sample_store(sample, value, sample_dense(sample, sample->kernel.code.items[value].varies));
    return sample->buffers.count - 1;
}

static size_t buffer_bytes(const Sample *sample, size_t buffer) {
    return (size_t)sample->buffers.items[buffer].count *
           dtype_size(sample->kernel.buffers.items[buffer]);
}

/* Some buffers are aligned to their element size and no more. */
static size_t lead_bytes(const Sample *sample, size_t buffer) {
    return SENTINEL_BYTES +
           (sample->random + buffer) % 2 * dtype_size(sample->kernel.buffers.items[buffer]);
}

static size_t block_bytes(const Sample *sample, size_t buffer) {
    return lead_bytes(sample, buffer) + buffer_bytes(sample, buffer) + SENTINEL_BYTES;
}

static void *send(const Sample *sample, size_t buffer, Device *device, Error *error) {
    size_t bytes = block_bytes(sample, buffer);
    char *image = memory_new(bytes, 1);
    memset(image, SENTINEL, bytes);
    memcpy(image + lead_bytes(sample, buffer), sample->buffers.items[buffer].data,
           buffer_bytes(sample, buffer));
    char *block = device->methods->allocate(device, bytes, error);
    if (block && !device->methods->upload(device, block, image, bytes, error)) {
        device->methods->release(device, block, bytes);
        block = NULL;
    }
    free(image);
    return block ? block + lead_bytes(sample, buffer) : NULL;
}

static bool fetch(Sample *sample, size_t buffer, const char *block, Device *device, Error *error) {
    size_t lead = lead_bytes(sample, buffer);
    size_t bytes = block_bytes(sample, buffer);
    unsigned char *image = memory_new(bytes, 1);
    bool ok = device->methods->download(device, image, block, bytes, error);
    for (size_t i = 0; ok && i < SENTINEL_BYTES; i++) {
        if (image[lead - 1 - i] != SENTINEL || image[bytes - 1 - i] != SENTINEL) {
            ok = error_set(error, "a store fell outside buffer %zu", buffer);
        }
    }
    memcpy(sample->buffers.items[buffer].data, image + lead, buffer_bytes(sample, buffer));
    free(image);
    return ok;
}

bool sample_run(Sample *sample, Device *device, Error *error) {
    const Kernel *kernel = &sample->kernel;
    Executable *executable = NULL;
    void **buffers = NEW_ARRAY(void *, sample->buffers.count);
    bool ok = device->methods->compile(device, &kernel, 1, &executable, NULL, error);
    for (size_t i = 0; ok && i < sample->buffers.count; i++) {
        buffers[i] = send(sample, i, device, error);
        ok = buffers[i] != NULL;
    }
    Launch launch = {buffers, sample->sizes.items, .scalars = sample->scalars.items};
    ok = ok && device->methods->launch(device, executable, &launch, error) &&
         device->methods->synchronize(device, error);
    for (size_t i = 0; i < sample->buffers.count && buffers[i]; i++) {
        char *block = (char *)buffers[i] - lead_bytes(sample, i);
        ok = ok && fetch(sample, i, block, device, error);
        device->methods->release(device, block, block_bytes(sample, i));
    }
    free(buffers);
    return ok;
}

static bool reals_agree(const Sample *sample, double got, double wanted) {
    if (isnan(got) || isnan(wanted)) {
        return isnan(got) && isnan(wanted);
    }
    if (sample->tolerance == 0 || isinf(wanted)) {
        return got == wanted && signbit(got) == signbit(wanted);
    }
    return fabs(got - wanted) <= sample->tolerance * (fabs(wanted) + sample->floor);
}

static bool compare_buffer(const Sample *sample, size_t buffer, const void *expected,
                           Error *error) {
    DType dtype = sample->kernel.buffers.items[buffer];
    const void *data = sample->buffers.items[buffer].data;
    if (memcmp(data, expected, buffer_bytes(sample, buffer)) == 0) {
        return true;
    }
    for (int64_t i = 0; i < sample->buffers.items[buffer].count; i++) {
        Number got = dtype_load(dtype, data, i);
        Number wanted = dtype_load(dtype, expected, i);
        got.integer = dtype == DTYPE_BOOL ? ((const uint8_t *)data)[i] : got.integer;
        if (dtype_is_floating(dtype) && !reals_agree(sample, got.real, wanted.real)) {
            return error_set(error, "b%zu[%" PRId64 "] is %.17g, not %.17g", buffer, i, got.real,
                             wanted.real);
        }
        if (!dtype_is_floating(dtype) && got.integer != wanted.integer) {
            return error_set(error, "b%zu[%" PRId64 "] is %" PRId64 ", not %" PRId64, buffer, i,
                             got.integer, wanted.integer);
        }
    }
    return true;
}

static bool is_one_of(unsigned faults, const Error *error) {
    for (Fault fault = FAULT_ZERO_DIVISION; fault <= FAULT_INDEX; fault++) {
        Error wanted;
        device_fault(fault, &wanted);
        if ((faults >> fault) & 1 && string_equal(wanted.message, error->message)) {
            return true;
        }
    }
    return false;
}

static bool check(Sample *sample, Device *device, Error *error) {
    size_t count = sample->buffers.count;
    void **expected = NEW_ARRAY(void *, count);
    for (size_t i = 0; i < count; i++) {
        expected[i] = memcpy(memory_new(buffer_bytes(sample, i), 1), sample->buffers.items[i].data,
                             buffer_bytes(sample, i));
    }
    unsigned faults =
        interpret_kernel(&sample->kernel, &(Launch){expected, sample->sizes.items,
                                                    .scalars = sample->scalars.items});
    bool ok = sample_run(sample, device, error);
    if (faults) {
        ok = ok ? error_set(error, "a fault was missed") : is_one_of(faults, error);
    }
    for (size_t i = 0; i < count; i++) {
        ok = ok && (faults || compare_buffer(sample, i, expected[i], error));
        free(expected[i]);
    }
    free(expected);
    return ok;
}

bool samples_check(Sample *samples, size_t count, Device *device, Error *error) {
    const Kernel **kernels = NEW_ARRAY(const Kernel *, count);
    Executable **executables = NEW_ARRAY(Executable *, count);
    for (size_t i = 0; i < count; i++) {
        kernels[i] = &samples[i].kernel;
    }
    bool ok = device->methods->compile(device, kernels, count, executables, NULL, error);
    for (size_t i = 0; ok && i < count; i++) {
        Error cause;
        if (!check(&samples[i], device, &cause)) {
            Text text = {0};
            kernel_print(kernels[i], &text);
            device->methods->print(kernels[i], &text);
            fputs(text_string(&text), stderr);
            text_free(&text);
            ok = error_set(error, "%s: %s", samples[i].name, cause.message);
        }
    }
    free(executables);
    free(kernels);
    return ok;
}
