#include "compiler/eager/offload.h"

#include <string.h>

enum {
    MAX_TENSORS = 4,
    MAX_SIZES = MAX_AXES * (MAX_TENSORS + 1),
};

/* A kernel in the making. Tensor i is its buffer i and its access i, and the last is the result. */
typedef struct {
    Kernel kernel;
    const Tensor *tensors[MAX_TENSORS];
    int tensor_count;
    int64_t extents[MAX_AXES];
    int64_t strides[MAX_TENSORS][MAX_AXES];
    int64_t sizes[MAX_SIZES];
    Number scalar;
} Lowering;

static int64_t stride_along(const Tensor *tensor, int dim) {
    return tensor->layout.sizes[dim] == 1 ? 0 : tensor->layout.strides[dim];
}

/* Makes the dimension the innermost axis so far, or part of it if every tensor allows. */
static void add_axis(Lowering *lowering, int dim, int64_t extent, bool is_reduced) {
    Kernel *kernel = &lowering->kernel;
    int axis = kernel->axis_count - 1;
    bool merges = axis >= 0 && axis_in(kernel->reduced, axis) == is_reduced;
    for (int i = 0; merges && i < lowering->tensor_count; i++) {
        merges = lowering->strides[i][axis] == stride_along(lowering->tensors[i], dim) * extent;
    }
    axis = merges ? axis : kernel->axis_count++;
    lowering->extents[axis] = merges ? lowering->extents[axis] * extent : extent;
    kernel->reduced |= (AxisSet)is_reduced << axis;
    for (int i = 0; i < lowering->tensor_count; i++) {
        lowering->strides[i][axis] = stride_along(lowering->tensors[i], dim);
    }
}

/* With no typical value, the kernel is the same for all shapes. */
static Quantity pass_size(Lowering *lowering, int64_t value) {
    lowering->sizes[lowering->kernel.size_count++] = value;
    return (Quantity){.parameter = lowering->kernel.size_count};
}

static void add_access(Lowering *lowering, int index) {
    Kernel *kernel = &lowering->kernel;
    Access access = {.buffer = index};
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        int64_t stride = lowering->strides[index][axis];
        bool is_plain = stride == 0 || (stride == 1 && axis == kernel->axis_count - 1);
        access.strides[axis] = is_plain ? (Quantity){.value = stride} : pass_size(lowering, stride);
    }
    ARRAY_PUSH(&kernel->buffers, lowering->tensors[index]->layout.dtype);
    ARRAY_PUSH(&kernel->accesses, access);
}

/* The axes follow the memory of `box`, one of the tensors. Instruction i loads operand i. */
static void lower_tensors(Lowering *lowering, const Tensor *box) {
    const Layout *layout = &box->layout;
    const Layout *result = &lowering->tensors[lowering->tensor_count - 1]->layout;
    Kernel *kernel = &lowering->kernel;
    int order[MAX_RANK];
    layout_order(&layout, 1, order);
    for (int i = 0; i < layout->rank; i++) {
        int dim = order[i];
        if (layout->sizes[dim] != 1) {
            add_axis(lowering, dim, layout->sizes[dim], result->sizes[dim] == 1);
        }
    }
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        kernel->extents[axis] = pass_size(lowering, lowering->extents[axis]);
    }
    for (int i = 0; i < lowering->tensor_count; i++) {
        add_access(lowering, i);
    }
    for (int i = 0; i < lowering->tensor_count - 1; i++) {
        kernel_add(kernel, (Instruction){LOOP_LOAD, kernel->buffers.items[i], .which = i});
    }
}

/* Stores the last instruction's value, and runs the kernel. */
static bool launch(Lowering *lowering, Error *error) {
    Kernel *kernel = &lowering->kernel;
    int last = lowering->tensor_count - 1;
    kernel_add(kernel, (Instruction){LOOP_STORE, kernel->buffers.items[last], .which = last,
                                     .operands = {(int)kernel->code.count - 1}});
    void *buffers[MAX_TENSORS];
    for (int i = 0; i <= last; i++) {
        buffers[i] = tensor_data(lowering->tensors[i]);
    }
    Device *device = lowering->tensors[last]->storage->device;
    Executable *executable = NULL;
    Launch arguments = {buffers, lowering->sizes, .scalars = &lowering->scalar};
    bool ok =
        device->methods->compile(device, &(const Kernel *){kernel}, 1, &executable, NULL, error) &&
        device->methods->launch(device, executable, &arguments, error);
    kernel_free(kernel);
    return ok;
}

static bool apply_primitive(Primitive primitive, Tensor *const *operands, Tensor *result,
                            Error *error) {
    if (layout_is_empty(&result->layout)) {
        return true;
    }
    Lowering lowering = {0};
    Instruction apply = {LOOP_APPLY, result->layout.dtype, .which = primitive};
    for (int i = 0; i < primitive_info[primitive].operand_count; i++) {
        lowering.tensors[lowering.tensor_count++] = operands[i];
        apply.operands[i] = i;
    }
    lowering.tensors[lowering.tensor_count++] = result;
    lower_tensors(&lowering, result);
    kernel_add(&lowering.kernel, apply);
    return launch(&lowering, error);
}

static bool reduce(Reduction reduction, const Tensor *operand, Tensor *result, Error *error) {
    DType dtype = result->layout.dtype;
    if (layout_is_empty(&operand->layout)) {
        return offload_fill(result, reduction_identity(reduction, dtype), error);
    }
    Lowering lowering = {.tensors = {operand, result}, .tensor_count = 2};
    lower_tensors(&lowering, operand);
    kernel_add(&lowering.kernel, (Instruction){LOOP_REDUCE, dtype, .which = reduction,
                                               .over = lowering.kernel.reduced});
    return launch(&lowering, error);
}

/* The value is an instruction with no operands. As an index, it is the element's own position. */
static bool generate(Tensor *target, LoopOpcode opcode, Number scalar, Error *error) {
    if (layout_is_empty(&target->layout)) {
        return true;
    }
    Lowering lowering = {.tensors = {target}, .tensor_count = 1, .scalar = scalar};
    lowering.kernel.scalar_count = opcode == LOOP_SCALAR;
    lower_tensors(&lowering, target);
    kernel_add(&lowering.kernel, (Instruction){.opcode = opcode, .dtype = target->layout.dtype});
    return launch(&lowering, error);
}

bool offload_call(const Call *call, Tensor *result, Error *error) {
    if (call->op == &op_iota) {
        return generate(result, LOOP_INDEX, (Number){0}, error);
    }
    if (call->op->kind == OP_REDUCTION) {
        return reduce(call->op->which, call->inputs[0], result, error);
    }
    return apply_primitive(call->op->which, call->inputs, result, error);
}

bool offload_fill(Tensor *target, Number value, Error *error) {
    return generate(target, LOOP_SCALAR, value, error);
}

static bool copy_apart(Tensor *target, const Tensor *source, Error *error) {
    const Layout *layout = &target->layout;
    if (layout_is_dense(layout) && layout_same_strides(layout, &source->layout)) {
        Device *device = target->storage->device;
        size_t bytes = (size_t)layout_count(layout) * dtype_size(layout->dtype);
        return device->methods->copy(device, tensor_data(target), tensor_data(source), bytes,
                                     error);
    }
    Lowering lowering = {.tensors = {source, target}, .tensor_count = 2};
    lower_tensors(&lowering, target);
    return launch(&lowering, error);
}

bool offload_copy(Context *context, Tensor *target, const Tensor *source, Error *error) {
    if (!tensors_overlap(target, source)) {
        return copy_apart(target, source, error);
    }
    Layout dense = source->layout;
    layout_make_dense(&dense, NULL);
    Tensor *held = tensor_new(context, &dense, error);
    bool ok = held && copy_apart(held, source, error) && copy_apart(target, held, error);
    tensor_release(held);
    return ok;
}

static Strided strided(const Tensor *tensor) {
    Strided operand = {0};
    if (tensor) {
        operand.data = tensor_data(tensor);
        memcpy(operand.strides, tensor->layout.strides, sizeof operand.strides);
    }
    return operand;
}

bool offload_lines(LineTaskKind kind, const Call *call, Tensor *result, Error *error) {
    const Attributes *attributes = call->attributes;
    const Tensor *values = call->inputs[0];
    const Tensor *index = call->input_count > 1 ? call->inputs[1] : NULL;
    bool scatters = kind == LINE_SCATTER_ADD;
    if (scatters && !offload_fill(result, (Number){0}, error)) {
        return false;
    }
    const Layout *box = &(index ? index : values)->layout;
    if (layout_is_empty(box)) {
        return true;
    }
    LineTask task = {
        .kind = kind,
        .dtype = values->layout.dtype,
        .rank = box->rank,
        .dim = attributes->dim,
        .reversed = attributes->mode,
        .indexed_length = (scatters ? result : values)->layout.sizes[attributes->dim],
        .values = strided(values),
        .index = strided(index),
        .out = strided(result),
    };
    memcpy(task.sizes, box->sizes, sizeof task.sizes);
    Device *device = result->storage->device;
    return device->methods->run_lines(device, &task, error);
}
