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
} KernelDraft;

static int64_t stride_along(const Tensor *tensor, int dim) {
    return tensor->layout.sizes[dim] == 1 ? 0 : tensor->layout.strides[dim];
}

/* Makes the dimension the innermost axis so far, or part of it if every tensor allows. */
static void add_axis(KernelDraft *draft, int dim, int64_t extent, bool is_reduced) {
    Kernel *kernel = &draft->kernel;
    int axis = kernel->axis_count - 1;
    bool merges = axis >= 0 && axis_in(kernel->reduced, axis) == is_reduced;
    for (int i = 0; merges && i < draft->tensor_count; i++) {
        merges = draft->strides[i][axis] == stride_along(draft->tensors[i], dim) * extent;
    }
    axis = merges ? axis : kernel->axis_count++;
    draft->extents[axis] = merges ? draft->extents[axis] * extent : extent;
    kernel->reduced |= (AxisSet)is_reduced << axis;
    for (int i = 0; i < draft->tensor_count; i++) {
        draft->strides[i][axis] = stride_along(draft->tensors[i], dim);
    }
}

/* With no typical value, the kernel is the same for all shapes. */
static Quantity pass_size(KernelDraft *draft, int64_t value) {
    draft->sizes[draft->kernel.size_count++] = value;
    return (Quantity){.parameter = draft->kernel.size_count};
}

static void add_access(KernelDraft *draft, int index) {
    Kernel *kernel = &draft->kernel;
    Access access = {.buffer = index};
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        int64_t stride = draft->strides[index][axis];
        bool is_plain = stride == 0 || (stride == 1 && axis == kernel->axis_count - 1);
        access.strides[axis] = is_plain ? (Quantity){.value = stride} : pass_size(draft, stride);
    }
    ARRAY_PUSH(&kernel->buffers, draft->tensors[index]->layout.dtype);
    ARRAY_PUSH(&kernel->accesses, access);
}

/* The axes follow the memory of `box`, one of the tensors. Instruction i loads operand i. */
static void lower_tensors(KernelDraft *draft, const Tensor *box) {
    const Layout *layout = &box->layout;
    const Layout *result = &draft->tensors[draft->tensor_count - 1]->layout;
    Kernel *kernel = &draft->kernel;
    int order[MAX_RANK];
    layout_order(&layout, 1, order);
    for (int i = 0; i < layout->rank; i++) {
        int dim = order[i];
        if (layout->sizes[dim] != 1) {
            add_axis(draft, dim, layout->sizes[dim], result->sizes[dim] == 1);
        }
    }
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        kernel->extents[axis] = pass_size(draft, draft->extents[axis]);
    }
    for (int i = 0; i < draft->tensor_count; i++) {
        add_access(draft, i);
    }
    for (int i = 0; i < draft->tensor_count - 1; i++) {
        kernel_add(kernel, (Instruction){LOOP_LOAD, kernel->buffers.items[i], .which = i});
    }
}

/* Stores the last instruction's value, and runs the kernel. */
static bool launch(KernelDraft *draft, Error *error) {
    Kernel *kernel = &draft->kernel;
    int last = draft->tensor_count - 1;
    kernel_add(kernel, (Instruction){LOOP_STORE, kernel->buffers.items[last], .which = last,
                                     .operands = {(int)kernel->code.count - 1}});
    void *buffers[MAX_TENSORS];
    for (int i = 0; i <= last; i++) {
        buffers[i] = tensor_data(draft->tensors[i]);
    }
    Device *device = draft->tensors[last]->storage->device;
    Executable *executable = NULL;
    Launch arguments = {buffers, draft->sizes, .scalars = &draft->scalar};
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
    KernelDraft draft = {0};
    Instruction apply = {LOOP_APPLY, result->layout.dtype, .which = primitive};
    for (int i = 0; i < primitive_info[primitive].operand_count; i++) {
        draft.tensors[draft.tensor_count++] = operands[i];
        apply.operands[i] = i;
    }
    draft.tensors[draft.tensor_count++] = result;
    lower_tensors(&draft, result);
    kernel_add(&draft.kernel, apply);
    return launch(&draft, error);
}

static bool reduce(Reduction reduction, const Tensor *operand, Tensor *result, Error *error) {
    DType dtype = result->layout.dtype;
    if (layout_is_empty(&operand->layout)) {
        return offload_fill(result, reduction_identity(reduction, dtype), error);
    }
    KernelDraft draft = {.tensors = {operand, result}, .tensor_count = 2};
    lower_tensors(&draft, operand);
    kernel_add(&draft.kernel,
               (Instruction){LOOP_REDUCE, dtype, .which = reduction, .over = draft.kernel.reduced});
    return launch(&draft, error);
}

/* The value is an instruction with no operands. As an index, it is the element's own position. */
static bool generate(Tensor *target, LoopOpcode opcode, Number scalar, Error *error) {
    if (layout_is_empty(&target->layout)) {
        return true;
    }
    KernelDraft draft = {.tensors = {target}, .tensor_count = 1, .scalar = scalar};
    draft.kernel.scalar_count = opcode == LOOP_SCALAR;
    lower_tensors(&draft, target);
    kernel_add(&draft.kernel, (Instruction){.opcode = opcode, .dtype = target->layout.dtype});
    return launch(&draft, error);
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
    KernelDraft draft = {.tensors = {source, target}, .tensor_count = 2};
    lower_tensors(&draft, target);
    return launch(&draft, error);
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

Strided strided(const Tensor *tensor) {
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
    bool scatters = kind == LINE_SCATTER;
    if (scatters && is_offloaded(result) &&
        !offload_fill(result, reduction_identity(attributes->reduction, result->layout.dtype),
                      error)) {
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
        .reversed = attributes->reversed,
        .reduction = attributes->reduction,
        .indexed_length = (scatters ? result : values)->layout.sizes[attributes->dim],
        .values = strided(values),
        .index = strided(index),
        .out = strided(result),
    };
    memcpy(task.sizes, box->sizes, sizeof task.sizes);
    Device *device = result->storage->device;
    return device->methods->run_lines(device, &task, error);
}
