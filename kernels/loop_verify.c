/* The verifier of the loop IR. Each check returns what is wrong, or NULL. */
#include "kernels/loop.h"

static bool quantity_is_valid(const Kernel *kernel, Quantity quantity, int64_t least) {
    if (quantity.parameter) {
        return quantity.parameter > 0 && quantity.parameter <= kernel->size_count;
    }
    return quantity.value >= least;
}

static const char *check_box(const Kernel *kernel) {
    if (kernel->axis_count < 0 || kernel->axis_count > MAX_AXES) {
        return "the number of axes is out of range";
    }
    if (kernel->reduced & ~kernel_axes(kernel)) {
        return "a reduced axis does not exist";
    }
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        if (!quantity_is_valid(kernel, kernel->extents[axis], 1)) {
            return "an extent is below 1, or names no size";
        }
    }
    return NULL;
}

static DType operand_dtype(const Kernel *kernel, const Instruction *instruction, int operand) {
    return kernel->code.items[instruction->operands[operand]].dtype;
}

static bool has_fetch_operands(const Kernel *kernel, const Instruction *fetch) {
    return operand_dtype(kernel, fetch, 0) == DTYPE_INT64 &&
           operand_dtype(kernel, fetch, 1) == DTYPE_BOOL;
}

static const char *check_access(const Kernel *kernel, const Instruction *instruction) {
    if (instruction->which < 0 || (size_t)instruction->which >= kernel->accesses.count) {
        return "the access does not exist";
    }
    const Access *access = &kernel->accesses.items[instruction->which];
    bool valid = quantity_is_valid(kernel, access->offset, INT64_MIN);
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        valid &= quantity_is_valid(kernel, access->strides[axis], 0);
    }
    if (!valid) {
        return "a stride is negative, or the access names no size";
    }
    if (instruction->opcode == LOOP_INDEX) {
        bool integral = instruction->dtype == DTYPE_INT32 || instruction->dtype == DTYPE_INT64;
        return integral ? NULL : "an index is neither int32 nor int64";
    }
    if (access->buffer < 0 || (size_t)access->buffer >= kernel->buffers.count) {
        return "the buffer does not exist";
    }
    DType held = kernel->buffers.items[access->buffer];
    if (instruction->opcode == LOOP_FETCH && !has_fetch_operands(kernel, instruction)) {
        return "a fetch needs an int64 displacement, and a bool mask";
    }
    if (instruction->opcode != LOOP_STORE) {
        return held == instruction->dtype ? NULL : "the load has not its buffer's dtype";
    }
    const Instruction *value = &kernel->code.items[instruction->operands[0]];
    if (value->varies & ~access_axes(kernel, access)) {
        return "the store has stride 0 along an axis where its value varies";
    }
    return held == value->dtype ? NULL : "the stored value has not its buffer's dtype";
}

static bool dtypes_agree(const Kernel *kernel, const Instruction *instruction) {
    DType result = instruction->dtype;
    DType first = operand_dtype(kernel, instruction, 0);
    DType last = operand_dtype(kernel, instruction, instruction_operand_count(instruction) - 1);
    switch (primitive_info[instruction->which].typing) {
    case TYPING_SAME:
        return first == result && last == result && primitive_takes(instruction->which, result);
    case TYPING_COMPARES:
        return first == last && result == DTYPE_BOOL;
    case TYPING_CHOOSES:
        return first == DTYPE_BOOL && operand_dtype(kernel, instruction, 1) == result &&
               last == result;
    case TYPING_CHECKS:
        return first == result && last == DTYPE_BOOL;
    case TYPING_CONVERTS:
        return true;
    case TYPING_DRAWS:
        return first == DTYPE_INT64 && last == DTYPE_INT64 && dtype_is_floating(result) &&
               !dtype_is_narrow(result);
    }
    UNREACHABLE();
}

static const char *check_reduction(const Kernel *kernel, const Instruction *instruction) {
    if (instruction->which < 0 || instruction->which >= REDUCTION_COUNT) {
        return "the reduction does not exist";
    }
    if (operand_dtype(kernel, instruction, 0) != instruction->dtype) {
        return "the reduction has not its operand's dtype";
    }
    if (kernel_is_cross_sum(kernel, instruction) &&
        (instruction->which != REDUCTION_SUM ||
         instruction->over != (kernel_axes(kernel) & ~kernel->reduced))) {
        return "the reduction is neither over the reduced axes nor a sum over the others";
    }
    return NULL;
}

static const char *check_operands(const Kernel *kernel, const Instruction *instruction) {
    for (int i = 0; i < instruction_operand_count(instruction); i++) {
        int index = instruction->operands[i];
        if (index < 0 || index >= instruction - kernel->code.items) {
            return "an operand is not an earlier instruction";
        }
        const Instruction *operand = &kernel->code.items[index];
        if (operand->opcode == LOOP_STORE) {
            return "an operand is a store";
        }
        if (kernel_is_cross_sum(kernel, operand) && instruction->opcode != LOOP_STORE) {
            return "only a store may use a sum over the other axes";
        }
    }
    return NULL;
}

static const char *check_instruction(const Kernel *kernel, const Instruction *instruction) {
    int which = instruction->which;
    if (instruction->opcode == LOOP_APPLY && (which < 0 || which >= PRIMITIVE_COUNT)) {
        return "the primitive does not exist";
    }
    const char *problem = check_operands(kernel, instruction);
    if (problem) {
        return problem;
    }
    switch (instruction->opcode) {
    case LOOP_CONSTANT:
        return NULL;
    case LOOP_SCALAR:
        return which >= 0 && which < kernel->scalar_count ? NULL : "the scalar does not exist";
    case LOOP_APPLY:
        return dtypes_agree(kernel, instruction) ? NULL
                                                 : "the primitive does not take these dtypes";
    case LOOP_REDUCE:
        return check_reduction(kernel, instruction);
    default:
        return check_access(kernel, instruction);
    }
}

bool kernel_verify(const Kernel *kernel, Error *error) {
    const char *problem = check_box(kernel);
    if (problem) {
        return error_set(error, "invalid kernel: %s", problem);
    }
    for (size_t i = 0; i < kernel->code.count; i++) {
        problem = check_instruction(kernel, &kernel->code.items[i]);
        if (problem) {
            return error_set(error, "invalid kernel: at v%zu, %s", i, problem);
        }
    }
    return true;
}
