#include "kernels/cpu/short_nan.h"

#include "base/memory.h"
#include "kernels/cpu/spelling.h"

static bool is_short(const Kernel *kernel, const Stage *stage, const bool *known,
                     const Instruction *instruction) {
    if (instruction->opcode != LOOP_APPLY || !cpu_spelling(instruction->which)->passes_nans_on) {
        return false;
    }
    for (int i = 0; i < instruction_operand_count(instruction); i++) {
        const Instruction *operand = &kernel->code.items[instruction->operands[i]];
        bool is_shortened = operand->dtype == DTYPE_FLOAT32 &&
                            stage_is_along_vector(stage, instruction->varies) &&
                            !stage_is_along_vector(stage, operand->varies);
        bool is_safe = known[instruction->operands[i]] || operand->dtype == DTYPE_BFLOAT16 ||
                       !dtype_is_floating(operand->dtype);
        if (!is_safe && !is_shortened) {
            return false;
        }
    }
    return true;
}

static bool uses_bfloat16(const Kernel *kernel) {
    FOR_EACH(instruction, &kernel->code) {
        if (instruction->dtype == DTYPE_BFLOAT16) {
            return true;
        }
    }
    return false;
}

bool *find_short_nans(const Kernel *kernel, const Stage *stage) {
    bool *known = NEW_ARRAY(bool, kernel->code.count);
    if (!uses_bfloat16(kernel)) {
        return known;
    }
    for (size_t i = 0; i < kernel->code.count; i++) {
        const Instruction *instruction = &kernel->code.items[i];
        bool is_narrow =
            instruction->dtype == DTYPE_FLOAT32 || instruction->dtype == DTYPE_BFLOAT16;
        known[i] = is_narrow && is_short(kernel, stage, known, instruction);
    }
    return known;
}
