#include "kernels/cuda/emit/rewrite.h"

#include "base/memory.h"
#include "kernels/cuda/emit/flow.h"

static int add_access(Kernel *kernel, Access access) {
    ARRAY_PUSH(&kernel->accesses, access);
    return (int)kernel->accesses.count - 1;
}

static int64_t add_buffer(Kernel *kernel, DType dtype) {
    ARRAY_PUSH(&kernel->buffers, dtype);
    return (int64_t)kernel->buffers.count - 1;
}

static int add_unary(Kernel *kernel, LoopOpcode opcode, int which, DType dtype, int operand) {
    return kernel_add(
        kernel,
        (Instruction){.opcode = opcode, .dtype = dtype, .which = which, .operands = {operand}});
}

static int add_cast(Kernel *kernel, int value, DType dtype) {
    if (kernel->code.items[value].dtype == dtype) {
        return value;
    }
    return add_unary(kernel, LOOP_APPLY, PRIMITIVE_CAST, dtype, value);
}

static int add_sum(Kernel *kernel, int value, AxisSet over) {
    return kernel_add(kernel, (Instruction){.opcode = LOOP_REDUCE,
                                            .dtype = kernel->code.items[value].dtype,
                                            .which = REDUCTION_SUM,
                                            .operands = {value},
                                            .over = over});
}

/* The axes of the reductions along rows; failing those, of the cross sums. */
static AxisSet axes_to_reduce(const Kernel *kernel) {
    AxisSet axes = 0;
    FOR_EACH(instruction, &kernel->code) {
        bool reduces = instruction->opcode == LOOP_REDUCE && instruction->over;
        if (reduces && (!axes || instruction->over == kernel->reduced)) {
            axes = instruction->over;
        }
    }
    return axes;
}

static int take_snapshot(Kernel *kernel, Access access, Snapshots *snapshots) {
    int64_t original = access.buffer;
    access.buffer = add_buffer(kernel, kernel->buffers.items[original]);
    int index = add_access(kernel, access);
    ARRAY_PUSH(snapshots, (BufferCopy){original, index});
    return index;
}

Kernel rewrite_normalise(const Kernel *kernel, Snapshots *snapshots) {
    Kernel result = kernel_copy_without_code(kernel);
    result.reduced = axes_to_reduce(kernel);
    bool *written = NEW_ARRAY(bool, kernel->buffers.count);
    FOR_EACH(instruction, &kernel->code) {
        if (instruction->opcode == LOOP_STORE) {
            written[kernel->accesses.items[instruction->which].buffer] = true;
        }
    }
    FOR_EACH(original, &kernel->code) {
        Instruction instruction = *original;
        if (instruction.opcode == LOOP_REDUCE && !instruction.over) {
            instruction.opcode = LOOP_APPLY;
            instruction.which = PRIMITIVE_CAST;
        } else if (instruction.opcode == LOOP_LOAD && instruction.varies != kernel_axes(kernel)) {
            Access access = kernel->accesses.items[instruction.which];
            if (written[access.buffer]) {
                instruction.which = take_snapshot(&result, access, snapshots);
            }
        }
        kernel_add(&result, instruction);
    }
    free(written);
    return result;
}

int slot_axis(const Kernel *kernel) {
    return __builtin_ctz(~kernel->reduced);
}

static bool scratch_has_axis(const Kernel *kernel, Detachment detachment, int axis) {
    return detachment == DETACH_TERMS || axis_in(kernel->reduced, axis) ||
           axis == slot_axis(kernel);
}

/* Adds a scratch buffer to `part`, and returns the access that covers it. */
static int add_scratch(const Kernel *kernel, Detachment detachment, DType dtype, Kernel *part) {
    Access access = {.buffer = add_buffer(part, dtype)};
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        if (scratch_has_axis(kernel, detachment, axis)) {
            bool innermost = axis == kernel->axis_count - 1;
            access.strides[axis] = (Quantity){1, innermost ? 0 : kernel->size_count + axis + 1};
        }
    }
    return add_access(part, access);
}

/* Ends the sum of `term` in the first kernel, and returns its total in the second. */
static int detach_sum(const Kernel *kernel, Detachment detachment, int term, Kernel *first,
                      Kernel *second) {
    DType dtype = first->code.items[term].dtype;
    DType wide = dtype_is_half(dtype) ? DTYPE_FLOAT32 : dtype;
    int value = add_cast(first, term, wide);
    if (detachment == DETACH_PARTIALS) {
        value = add_sum(first, value, second->reduced);
    }
    add_unary(first, LOOP_STORE, add_scratch(kernel, detachment, wide, first), wide, value);
    value = add_unary(second, LOOP_LOAD, add_scratch(kernel, detachment, wide, second), wide, 0);
    return add_cast(second, add_sum(second, value, second->reduced), dtype);
}

void rewrite_detach_sums(const Kernel *kernel, Detachment detachment, Kernel *first,
                         Kernel *second) {
    *first = kernel_copy_without_code(kernel);
    first->size_count += kernel->axis_count + 1;
    *second = kernel_copy_without_code(first);
    second->reduced = kernel_axes(kernel) & ~kernel->reduced;
    for (int axis = 0; detachment == DETACH_PARTIALS && axis < kernel->axis_count; axis++) {
        if (axis_in(second->reduced, axis)) {
            second->extents[axis] =
                (Quantity){1, axis == slot_axis(kernel) ? first->size_count : 0};
        }
    }
    int *moved = NEW_ARRAY(int, kernel->code.count);
    for (size_t i = 0; i < kernel->code.count; i++) {
        const Instruction *original = &kernel->code.items[i];
        Instruction instruction = *original;
        for (int k = 0; k < instruction_operand_count(original); k++) {
            instruction.operands[k] = moved[original->operands[k]];
        }
        if (kernel_is_cross_sum(kernel, original)) {
            moved[i] = detach_sum(kernel, detachment, instruction.operands[0], first, second);
        } else {
            moved[i] = kernel_add(stores_cross_sum(kernel, original) ? second : first, instruction);
        }
    }
    free(moved);
}

int64_t rewrite_scratch_sizes(const Kernel *kernel, Detachment detachment, int64_t slots,
                              int64_t *sizes) {
    int64_t elements = 1;
    for (int axis = kernel->axis_count - 1; axis >= 0; axis--) {
        sizes[kernel->size_count + axis] = elements;
        if (detachment == DETACH_PARTIALS && axis == slot_axis(kernel)) {
            elements *= slots;
        } else if (scratch_has_axis(kernel, detachment, axis)) {
            elements *= quantity_at(kernel->extents[axis], sizes);
        }
    }
    sizes[kernel->size_count + kernel->axis_count] = slots;
    return elements;
}
