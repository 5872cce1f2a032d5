#include "kernels/cuda/emit/flow.h"

#include <string.h>

#include "base/memory.h"

/* A launch that can fault makes the host wait, so division by a safe constant does not count. */
static bool can_fault(const Kernel *kernel, const Instruction *instruction) {
    Fault fault = instruction_fault(instruction);
    if (fault != FAULT_ZERO_DIVISION) {
        return fault != FAULT_NONE;
    }
    const Instruction *divisor = &kernel->code.items[instruction->operands[1]];
    return divisor->opcode != LOOP_CONSTANT ||
           dtype_round(divisor->dtype, divisor->constant).integer == 0;
}

static int bulk_of(const Instruction *instruction) {
    if (instruction->opcode != LOOP_APPLY) {
        return 1;
    }
    int words = dtype_size(instruction->dtype) == sizeof(double) ? 2 : 1;
    switch (primitive_info[instruction->which].effort) {
    case EFFORT_SIMPLE:
        return 1;
    case EFFORT_QUOTIENT:
    case EFFORT_SERIES:
    case EFFORT_HASH:
        return 20 * words;
    case EFFORT_PERIODIC:
    case EFFORT_MODULAR:
    case EFFORT_POWER:
        return 100 * words;
    }
    UNREACHABLE();
}

bool stores_cross_sum(const Kernel *kernel, const Instruction *instruction) {
    return instruction->opcode == LOOP_STORE &&
           kernel_is_cross_sum(kernel, &kernel->code.items[instruction->operands[0]]);
}

bool flow_is_swept(const Flow *flow, const Instruction *instruction) {
    return instruction->varies & flow->looped;
}

/* Whether the last sweep runs the instruction for its own sake. */
static bool has_swept_effect(const Flow *flow, const Kernel *kernel,
                             const Instruction *instruction) {
    if (kernel_is_cross_sum(kernel, instruction)) {
        return true;
    }
    bool stores = instruction->opcode == LOOP_STORE && !stores_cross_sum(kernel, instruction);
    return flow_is_swept(flow, instruction) && (stores || can_fault(kernel, instruction));
}

Flow flow_analyse(const Kernel *kernel) {
    Flow flow = {.reduces = kernel->reduced != 0, .pass_count = 1};
    flow.looped = flow.reduces ? kernel->reduced : kernel_axes(kernel);
    flow.kept = kernel_axes(kernel) & ~flow.looped;
    flow.is_column = flow.reduces && axis_in(flow.kept, kernel->axis_count - 1);
    flow.levels = NEW_ARRAY(int, kernel->code.count);
    for (size_t i = 0; i < kernel->code.count; i++) {
        const Instruction *instruction = &kernel->code.items[i];
        int level = 0;
        for (int k = 0; k < instruction_operand_count(instruction); k++) {
            int earlier = flow.levels[instruction->operands[k]];
            level = earlier > level ? earlier : level;
        }
        bool crosses = kernel_is_cross_sum(kernel, instruction);
        bool ends_pass = instruction->opcode == LOOP_REDUCE && !crosses;
        if (level >= flow.pass_count &&
            (ends_pass || has_swept_effect(&flow, kernel, instruction))) {
            flow.pass_count = level + 1;
        }
        flow.levels[i] = level + ends_pass;
        flow.bulk += bulk_of(instruction);
        flow.cross_sum_count += crosses;
        flow.can_fault |= can_fault(kernel, instruction);
    }
    return flow;
}

void flow_free(Flow *flow) {
    free(flow->levels);
    flow->levels = NULL;
}

bool flow_reduces_in(const Flow *flow, const Kernel *kernel, size_t index, int pass) {
    const Instruction *instruction = &kernel->code.items[index];
    return instruction->opcode == LOOP_REDUCE && !kernel_is_cross_sum(kernel, instruction) &&
           flow->levels[index] == pass + 1;
}

bool flow_pass_reduces(const Flow *flow, const Kernel *kernel, int pass) {
    for (size_t i = 0; i < kernel->code.count; i++) {
        if (flow_reduces_in(flow, kernel, i, pass)) {
            return true;
        }
    }
    return false;
}

void flow_mark_sweep(const Flow *flow, const Kernel *kernel, int pass, bool *needed) {
    memset(needed, 0, kernel->code.count);
    bool is_last = pass == flow->pass_count - 1;
    for (size_t i = kernel->code.count; i-- > 0;) {
        const Instruction *instruction = &kernel->code.items[i];
        needed[i] |= flow_reduces_in(flow, kernel, i, pass) ||
                     (is_last && has_swept_effect(flow, kernel, instruction));
        for (int k = 0; needed[i] && k < instruction_operand_count(instruction); k++) {
            int operand = instruction->operands[k];
            needed[operand] |= flow_is_swept(flow, &kernel->code.items[operand]);
        }
    }
}
