#include "compiler/passes/planning/epilogues.h"

static bool releases(const Plan *plan, const Step *step, int buffer) {
    int dead = step->first_release;
    while (dead != NO_BUFFER && dead != buffer) {
        dead = plan->buffers.items[dead].next_release;
    }
    return dead == buffer;
}

static bool is_operand(const Step *call, int buffer) {
    bool is_found = false;
    for (int i = 0; i < call->operand_count; i++) {
        is_found |= call->operands[i].buffer == buffer;
    }
    return is_found;
}

static bool can_follow(const Plan *plan, const Step *call, const Step *next) {
    const Kernel *kernel = &plan->kernels.items[next->kernel].kernel;
    int mentions = 0;
    for (size_t i = 0; i < kernel->buffers.count; i++) {
        mentions += next->buffers[i] == call->result;
    }
    bool spoils_an_operand = false;
    FOR_EACH(instruction, &kernel->code) {
        spoils_an_operand |=
            instruction->opcode == LOOP_STORE &&
            is_operand(call, next->buffers[kernel->accesses.items[instruction->which].buffer]);
    }
    return mentions == 1 && !kernel->reduced && !spoils_an_operand &&
           releases(plan, next, call->result);
}

void mark_epilogues(Plan *plan) {
    for (size_t i = 0; i + 1 < plan->steps.count; i++) {
        Step *call = &plan->steps.items[i];
        call->has_epilogue = call->kind == STEP_LIBRARY && call->op == &op_convolution &&
                             call[1].kind == STEP_KERNEL && can_follow(plan, call, call + 1);
    }
}
