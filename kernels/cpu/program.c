/* Decides which reductions are shared, and groups the stores into stages. */
#include "kernels/cpu/program.h"

#include "base/memory.h"
#include "kernels/cpu/cost.h"
#include "kernels/cpu/rewrite.h"
#include "kernels/cpu/stage.h"

enum {
    LONG_ROW = 1 << 15,
    PLENTY_OF_ROWS = 64,
};

static bool should_split(const Kernel *kernel, AxisSet axes) {
    AxisSet reduced = kernel->reduced & axes;
    if (has_few_points(kernel, reduced, MAX_DEPTH)) {
        return false;
    }
    if (!axis_in(reduced, cheapest_vector_axis(kernel, NULL, axes))) {
        return true;
    }
    /* A size that varies may grow, and a lone row would then have one thread. */
    if (reduced == axes) {
        return !has_few_points(kernel, reduced, LONG_ROW);
    }
    double row = planned_points(kernel, reduced);
    return row > LONG_ROW &&
           (planned_points(kernel, axes & ~reduced) < PLENTY_OF_ROWS || row > 16 * LONG_ROW);
}

/* When an instruction can run, and what it ties together. */
typedef struct {
    int round;
    AxisSet spans; /* the axes of the reductions that must run in its stage */
} Timing;

static bool is_temporary(const Program *program, const Access *access) {
    return (size_t)access->buffer >= program->kernel.buffers.count - program->temporaries.count;
}

static int find_timings(const Program *program, Timing *timings) {
    const Kernel *kernel = &program->kernel;
    int last_round = 0;
    for (size_t i = 0; i < kernel->code.count; i++) {
        const Instruction *instruction = &kernel->code.items[i];
        Timing timing = {0, instruction->over};
        for (int j = 0; j < instruction_operand_count(instruction); j++) {
            Timing operand = timings[instruction->operands[j]];
            timing.round = operand.round > timing.round ? operand.round : timing.round;
            timing.spans |= operand.spans;
        }
        if (instruction->opcode == LOOP_LOAD &&
            is_temporary(program, &kernel->accesses.items[instruction->which])) {
            timing.round = timings[i - 1].round + 1; /* its store comes just before it */
        }
        timings[i] = timing;
        last_round = timing.round > last_round ? timing.round : last_round;
    }
    return last_round;
}

static Stage *stage_for(Program *program, int round, AxisSet axes) {
    FOR_EACH(stage, &program->stages) {
        if (stage->round == round && stage->axes == axes) {
            return stage;
        }
    }
    ARRAY_PUSH(&program->stages, (Stage){.round = round, .axes = axes});
    return &ARRAY_LAST(&program->stages);
}

static int compare_stages(const void *left, const void *right) {
    const Stage *a = left;
    const Stage *b = right;
    return a->round != b->round ? a->round - b->round : (int)a->axes - (int)b->axes;
}

/* A store in place must follow every load of what it replaces. One over all the axes joins the
 * last stage over all the axes, as only such stages can load its elements. Any other is a copy
 * from a temporary, after everything else. */
static void group_stores(Program *program, const Timing *timings, int last_round) {
    const Kernel *kernel = &program->kernel;
    int last_full_round = 0;
    for (size_t i = 0; i < kernel->code.count; i++) {
        const Instruction *store = &kernel->code.items[i];
        if (store->opcode == LOOP_STORE && (store->varies | timings[i].spans) == program->axes &&
            timings[i].round > last_full_round) {
            last_full_round = timings[i].round;
        }
    }
    for (size_t i = 0; i < kernel->code.count; i++) {
        const Instruction *store = &kernel->code.items[i];
        if (store->opcode == LOOP_STORE) {
            int round = timings[i].round;
            if (program_stores_in_place(program, store)) {
                round = store->varies == program->axes ? last_full_round : last_round + 1;
            }
            Stage *stage = stage_for(program, round, store->varies | timings[i].spans);
            ARRAY_PUSH(&stage->stores, (int)i);
        }
    }
    if (program->stages.count) {
        qsort(program->stages.items, program->stages.count, sizeof(Stage), compare_stages);
    }
}

bool program_stores_in_place(const Program *program, const Instruction *store) {
    const Access *access = &program->kernel.accesses.items[store->which];
    return !is_temporary(program, access) &&
           kernel_last_load(&program->kernel, access->buffer) != NONE;
}

void program_build(Program *program, const Kernel *kernel) {
    *program = (Program){0};
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        program->axes |= quantity_is(kernel->extents[axis], 1) ? 0 : 1U << axis;
    }
    program->split = should_split(kernel, program->axes);
    rewrite_kernel(program, kernel);

    Timing *timings = NEW_ARRAY(Timing, program->kernel.code.count);
    group_stores(program, timings, find_timings(program, timings));
    free(timings);
    FOR_EACH(stage, &program->stages) {
        stage_plan(stage, program);
    }
}

void program_free(Program *program) {
    FOR_EACH(stage, &program->stages) {
        stage_free(stage);
    }
    ARRAY_FREE(&program->stages);
    ARRAY_FREE(&program->temporaries);
    ARRAY_FREE(&program->products);
    kernel_free(&program->kernel);
}
