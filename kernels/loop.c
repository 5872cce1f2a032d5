#include "kernels/loop.h"

#include <stddef.h>

AxisSet kernel_axes(const Kernel *kernel) {
    return (1U << kernel->axis_count) - 1;
}

AxisSet access_axes(const Kernel *kernel, const Access *access) {
    AxisSet axes = 0;
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        if (!quantity_is(access->strides[axis], 0)) {
            axes |= 1U << axis;
        }
    }
    return axes;
}

int instruction_operand_count(const Instruction *instruction) {
    switch (instruction->opcode) {
    case LOOP_APPLY:
        return primitive_info[instruction->which].operand_count;
    case LOOP_FETCH:
        return 2;
    case LOOP_STORE:
    case LOOP_REDUCE:
        return 1;
    default:
        return 0;
    }
}

bool instruction_uses_memory(const Instruction *instruction) {
    return instruction->opcode == LOOP_LOAD || instruction->opcode == LOOP_FETCH ||
           instruction->opcode == LOOP_STORE;
}

bool instruction_has_access(const Instruction *instruction) {
    return instruction_uses_memory(instruction) || instruction->opcode == LOOP_INDEX;
}

Fault instruction_fault(const Instruction *instruction) {
    return instruction->opcode == LOOP_APPLY
               ? primitive_fault(instruction->which, instruction->dtype)
               : FAULT_NONE;
}

bool kernel_is_cross_sum(const Kernel *kernel, const Instruction *instruction) {
    return instruction->opcode == LOOP_REDUCE && instruction->over != kernel->reduced;
}

int kernel_add(Kernel *kernel, Instruction instruction) {
    AxisSet varies = 0;
    if (instruction_has_access(&instruction)) {
        varies = access_axes(kernel, &kernel->accesses.items[instruction.which]);
    }
    for (int i = 0; i < instruction_operand_count(&instruction); i++) {
        varies |= kernel->code.items[instruction.operands[i]].varies;
    }
    instruction.varies = varies & ~instruction.over;
    ARRAY_PUSH(&kernel->code, instruction);
    return (int)kernel->code.count - 1;
}

Schedule kernel_schedule(const Kernel *kernel) {
    bool reduces_innermost = false;
    bool keeps_innermost = false;
    FOR_EACH(instruction, &kernel->code) {
        if (instruction->opcode == LOOP_REDUCE && kernel->axis_count > 0) {
            bool innermost = axis_in(instruction->over, kernel->axis_count - 1);
            reduces_innermost |= innermost;
            keeps_innermost |= !innermost && instruction->over;
        }
    }
    if (reduces_innermost) {
        return keeps_innermost ? SCHEDULE_ROW_AND_COLUMN : SCHEDULE_ROW;
    }
    return keeps_innermost ? SCHEDULE_COLUMN : SCHEDULE_POINTWISE;
}

const char *schedule_name(Schedule schedule) {
    static const char *const names[] = {"pointwise", "row", "column", "row and column"};
    return names[schedule];
}

static void append_counted(Text *key, const void *items, size_t count, size_t item_size) {
    text_append_bytes(key, &count, sizeof count);
    if (count) {
        text_append_bytes(key, items, count * item_size);
    }
}

void kernel_key(const Kernel *kernel, Text *key) {
    int header[] = {(int)kernel->reduced, kernel->size_count, kernel->scalar_count};
    size_t axis_count = (size_t)kernel->axis_count;
    text_append_bytes(key, header, sizeof header);
    append_counted(key, kernel->extents, axis_count, sizeof(Quantity));
    append_counted(key, kernel->buffers.items, kernel->buffers.count, sizeof(DType));
    append_counted(key, kernel->code.items, kernel->code.count, sizeof(Instruction));
    FOR_EACH(access, &kernel->accesses) {
        text_append_bytes(key, access, offsetof(Access, strides) + axis_count * sizeof(Quantity));
    }
}

int64_t kernel_points(const Kernel *kernel, AxisSet axes) {
    int64_t points = 1;
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        if (axis_in(axes, axis)) {
            points *= kernel->extents[axis].value;
        }
    }
    return points;
}

int64_t kernel_traffic(const Kernel *kernel) {
    int64_t bytes = 0;
    FOR_EACH(instruction, &kernel->code) {
        if (instruction_uses_memory(instruction)) {
            const Access *access = &kernel->accesses.items[instruction->which];
            size_t size = dtype_size(kernel->buffers.items[access->buffer]);
            bytes += kernel_points(kernel, instruction->varies) * (int64_t)size;
        }
    }
    return bytes;
}

Kernel kernel_copy_without_code(const Kernel *kernel) {
    Kernel copy = {.axis_count = kernel->axis_count,
                   .reduced = kernel->reduced,
                   .size_count = kernel->size_count,
                   .scalar_count = kernel->scalar_count};
    for (int axis = 0; axis < MAX_AXES; axis++) {
        copy.extents[axis] = kernel->extents[axis];
    }
    FOR_EACH(dtype, &kernel->buffers) {
        ARRAY_PUSH(&copy.buffers, *dtype);
    }
    FOR_EACH(access, &kernel->accesses) {
        ARRAY_PUSH(&copy.accesses, *access);
    }
    return copy;
}

void kernel_free(Kernel *kernel) {
    ARRAY_FREE(&kernel->buffers);
    ARRAY_FREE(&kernel->accesses);
    ARRAY_FREE(&kernel->code);
}
