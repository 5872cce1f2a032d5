#include "compiler/runtime/routine.h"

#include "compiler/runtime/replay.h"

static size_t most_arguments(const Plan *plan) {
    size_t most = 0;
    FOR_EACH(entry, &plan->kernels) {
        const Kernel *kernel = &entry->kernel;
        size_t arguments =
            kernel->buffers.count + (size_t)(kernel->size_count + kernel->scalar_count);
        most = arguments > most ? arguments : most;
    }
    return most;
}

static size_t most_operands(const Plan *plan) {
    int most = 0;
    FOR_EACH(step, &plan->steps) {
        most = step->operand_count > most ? step->operand_count : most;
    }
    return (size_t)most;
}

Routine routine_in(Arena *arena, Plan *plan) {
    size_t arguments = most_arguments(plan);
    size_t operands = most_operands(plan);
    return (Routine){.plan = plan,
                     .buffers = ARENA_ARRAY(arena, Memory, plan->buffers.count),
                     .pointers = ARENA_ARRAY(arena, void *, arguments),
                     .sizes = ARENA_ARRAY(arena, int64_t, arguments),
                     .scalars = ARENA_ARRAY(arena, Number, arguments),
                     .operands = ARENA_ARRAY(arena, Tensor, operands),
                     .operand_list = ARENA_ARRAY(arena, Tensor *, operands)};
}

Routine *routine_new(Plan *plan) {
    Routine routine = routine_in(&plan->arena, plan);
    return arena_copy(&plan->arena, &routine, sizeof routine);
}

void routine_free(Routine *routine) {
    if (routine) {
        replayer_free(routine->replayer);
        plan_free(routine->plan);
    }
}

bool routine_run(Routine *routine, Context *context, const Number *slots, Error *error) {
    return routine->replayer ? replayer_run(routine->replayer, routine, context, slots, error)
                             : routine_execute(routine, context, slots, NULL, error);
}
