/* Eager operations on CUDA against the reference loops, over layouts of every kind. */
#include "base/memory.h"
#include "compiler/eager/eager.h"
#include "compiler/eager/transfer.h"
#include "compiler/ops/library.h"
#include "compiler/ops/view.h"

#include "base/tests/testing.h"

typedef struct {
    const char *why;
    int rank;
    Size sizes[4];
    Size strides[4];
    Size offset;
} Shape;

static const Shape shapes[] = {
    {"one element", 1, {1}, {1}, 3},
    {"empty", 2, {3, 0}, {1, 1}, 0},
    {"dimensions merge", 3, {4, 5, 6}, {30, 6, 1}, 0},
    {"transposed", 3, {4, 5, 6}, {1, 24, 4}, 1},
    {"sliced, with a dimension of 1", 4, {3, 1, 4, 5}, {100, 7, 20, 2}, 5},
    {"expanded", 3, {4, 5, 6}, {6, 0, 1}, 0},
    {"large and aligned", 2, {70, 128}, {128, 1}, 0},
    {"large and misaligned", 2, {70, 128}, {128, 1}, 1},
};

enum {
    ELEMENTS = 9000,
    OPERATIONS = 7,
};

/* Small integers, so that no order of summation can change a result. */
static Tensor *operand(Builder *builder, const Shape *shape, DeviceKind device) {
    float values[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++) {
        values[i] = (float)(i * i % 17 - 8);
    }
    HostTensor stored = {.dtype = DTYPE_FLOAT32, .rank = 1, .sizes = {ELEMENTS}, .data = values};
    Error error;
    Tensor *flat = tensor_from_host(builder->context, &stored, device, &error);
    if (!flat) {
        fail_msg("%s", error.message);
    }
    Layout layout = {DTYPE_FLOAT32, device, shape->rank, .offset = shape->offset};
    for (int dim = 0; dim < shape->rank; dim++) {
        layout.sizes[dim] = shape->sizes[dim];
        layout.strides[dim] = shape->strides[dim];
    }
    return builder_keep(builder, tensor_on(builder_keep(builder, flat)->storage, &layout));
}

/* Each element moves one place up in the memory that it shares with the others. */
static Tensor *shift_in_place(Builder *builder, Tensor *x) {
    Tensor *target = builder_keep(builder, tensor_on(x->storage, &x->layout));
    target->layout.offset++;
    Error error;
    assert_true(layout_repeats(&x->layout) || eager_copy(builder->context, target, x, &error));
    return target;
}

static Tensor *operate(Builder *builder, int which, Tensor *x) {
    int last = x->layout.rank - 1;
    switch (which) {
    case 0:
        return BUILD(builder, op_primitive(PRIMITIVE_MUL), NULL, x, copy_contiguous(builder, x));
    case 1:
        return BUILD(builder, op_reduction(REDUCTION_SUM), &(Attributes){.dims = 1U << last}, x);
    case 2:
        return BUILD(builder, op_reduction(REDUCTION_MAX), &(Attributes){.dims = 1}, x);
    case 3:
        return BUILD(builder, op_reduction(REDUCTION_SUM), &(Attributes){.dims = 1 | 1U << last},
                     x);
    case 4:
        return BUILD(builder, &op_cumsum, (&(Attributes){.dim = last, .reversed = true}), x);
    case 5:
        return emit_gather(builder, x, 0, BUILD(builder, &op_argsort, &(Attributes){0}, x));
    default:
        return shift_in_place(builder, x);
    }
}

static void cuda_agrees_with_the_reference(void **state) {
    (void)state;
    setenv("FUSEC_CUDA", "emulate", 0);
    Context *context = context_new();
    Builder builder;
    eager_builder_init(&builder, context);
    for (size_t i = 0; i < COUNT(shapes) * OPERATIONS; i++) {
        const Shape *shape = &shapes[i / OPERATIONS];
        Arena arena = {0};
        HostTensor results[DEVICE_COUNT];
        Error error;
        for (DeviceKind device = 0; device < DEVICE_COUNT; device++) {
            Tensor *result = operate(&builder, i % OPERATIONS, operand(&builder, shape, device));
            if (!builder_take_error(&builder, &error) ||
                !tensor_to_host(context, result, &arena, &results[device], &error)) {
                fail_msg("%s: %s", shape->why, error.message);
            }
            assert_int_equal(result->layout.device, device);
        }
        size_t bytes = 0;
        host_tensor_bytes(&results[DEVICE_CPU], &bytes);
        for (size_t k = 0; k < bytes / sizeof(float); k++) {
            if (((float *)results[DEVICE_CPU].data)[k] != ((float *)results[DEVICE_CUDA].data)[k]) {
                fail_msg("%s: operation %zu differs at %zu", shape->why, i % OPERATIONS, k);
            }
        }
        arena_release(&arena);
        builder_release(&builder, 0);
    }
    builder_destroy(&builder);
    context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cuda_agrees_with_the_reference)};
    return cmocka_run_group_tests_name("eager CUDA", tests, NULL, NULL);
}
