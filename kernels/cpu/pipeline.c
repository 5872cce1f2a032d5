/* Decides which reductions are shared, and groups the stores into stages. */
#include "kernels/cpu/pipeline.h"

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

static bool is_temporary(const Pipeline *pipeline, const Access *access) {
    return (size_t)access->buffer >= pipeline->kernel.buffers.count - pipeline->temporaries.count;
}

static int find_timings(const Pipeline *pipeline, Timing *timings) {
    const Kernel *kernel = &pipeline->kernel;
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
            is_temporary(pipeline, &kernel->accesses.items[instruction->which])) {
            timing.round = timings[i - 1].round + 1; /* its store comes just before it */
        }
        timings[i] = timing;
        last_round = timing.round > last_round ? timing.round : last_round;
    }
    return last_round;
}

static Stage *stage_for(Pipeline *pipeline, int round, AxisSet axes) {
    FOR_EACH(stage, &pipeline->stages) {
        if (stage->round == round && stage->axes == axes) {
            return stage;
        }
    }
    ARRAY_PUSH(&pipeline->stages, (Stage){.round = round, .axes = axes});
    return &ARRAY_LAST(&pipeline->stages);
}

static int compare_stages(const void *left, const void *right) {
    const Stage *a = left;
    const Stage *b = right;
    return a->round != b->round ? a->round - b->round : (int)a->axes - (int)b->axes;
}

/* A store in place must follow every load of what it replaces. One over all the axes joins the
 * last stage over all the axes, as only such stages can load its elements. Any other is a copy
 * from a temporary, after everything else. */
static void group_stores(Pipeline *pipeline, const Timing *timings, int last_round) {
    const Kernel *kernel = &pipeline->kernel;
    int last_full_round = 0;
    for (size_t i = 0; i < kernel->code.count; i++) {
        const Instruction *store = &kernel->code.items[i];
        if (store->opcode == LOOP_STORE && (store->varies | timings[i].spans) == pipeline->axes &&
            timings[i].round > last_full_round) {
            last_full_round = timings[i].round;
        }
    }
    for (size_t i = 0; i < kernel->code.count; i++) {
        const Instruction *store = &kernel->code.items[i];
        if (store->opcode == LOOP_STORE) {
            int round = timings[i].round;
            if (pipeline_stores_in_place(pipeline, store)) {
                round = store->varies == pipeline->axes ? last_full_round : last_round + 1;
            }
            Stage *stage = stage_for(pipeline, round, store->varies | timings[i].spans);
            ARRAY_PUSH(&stage->stores, (int)i);
        }
    }
    if (pipeline->stages.count) {
        qsort(pipeline->stages.items, pipeline->stages.count, sizeof(Stage), compare_stages);
    }
}

bool pipeline_stores_in_place(const Pipeline *pipeline, const Instruction *store) {
    const Access *access = &pipeline->kernel.accesses.items[store->which];
    return !is_temporary(pipeline, access) &&
           kernel_last_load(&pipeline->kernel, access->buffer) != NONE;
}

void pipeline_build(Pipeline *pipeline, const Kernel *kernel) {
    *pipeline = (Pipeline){0};
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        pipeline->axes |= quantity_is(kernel->extents[axis], 1) ? 0 : 1U << axis;
    }
    pipeline->split = should_split(kernel, pipeline->axes);
    rewrite_kernel(pipeline, kernel);

    Timing *timings = NEW_ARRAY(Timing, pipeline->kernel.code.count);
    group_stores(pipeline, timings, find_timings(pipeline, timings));
    free(timings);
    FOR_EACH(stage, &pipeline->stages) {
        stage_plan(stage, pipeline);
    }
}

void pipeline_free(Pipeline *pipeline) {
    FOR_EACH(stage, &pipeline->stages) {
        stage_free(stage);
    }
    ARRAY_FREE(&pipeline->stages);
    ARRAY_FREE(&pipeline->temporaries);
    ARRAY_FREE(&pipeline->products);
    kernel_free(&pipeline->kernel);
}
