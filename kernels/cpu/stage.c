#include "kernels/cpu/stage.h"

#include "base/memory.h"
#include "kernels/cpu/cost.h"
#include "kernels/cpu/nests.h"

enum {
    SMALL_STAGE = 1 << 12,   /* points that are not worth cutting into boxes */
    HOT_WORK = 1 << 16,      /* points times cost */
    HOT_COST_LIMIT = 1500,   /* a longer body is slow to compile and overflows the decoded cache */
    CACHED_POINTS = 1 << 18, /* so few are neither streamed nor prefetched */
    SHORT_AXIS = 1 << 12,    /* an innermost axis that is never cut */
    LONG_RUN = 128,          /* shorter ones lose more to 512-bit tails and folds than they gain */
};

static void mark_needed(StagePlanner *planner) {
    Stage *stage = planner->stage;
    FOR_EACH(store, &stage->stores) {
        int value = planner->code[*store].operands[0];
        bool shared = pipeline_is_shared(planner->pipeline, &planner->code[value]);
        planner->residences[shared ? value : *store].needed = true;
        if (shared) {
            ARRAY_PUSH(&stage->shared, *store);
        }
    }
    for (int i = planner->count - 1; i >= 0; i--) {
        const Instruction *instruction = &planner->code[i];
        Residence *residence = &planner->residences[i];
        residence->home = residence->slot = residence->packed = NONE;
        for (int j = 0; residence->needed && j < instruction_operand_count(instruction); j++) {
            planner->residences[instruction->operands[j]].needed = true;
        }
        stage->has_local |= residence->needed && pipeline_is_local(planner->pipeline, instruction);
    }
}

/* A local reduction's pass is that of the nest that accumulates it. Its users come one later. */
static void number_passes(StagePlanner *planner) {
    int last_full_pass = 0;
    for (int i = 0; i < planner->count; i++) {
        const Instruction *instruction = &planner->code[i];
        Residence *residence = &planner->residences[i];
        for (int j = 0; residence->needed && j < instruction_operand_count(instruction); j++) {
            int operand = instruction->operands[j];
            int ready =
                planner->residences[operand].pass + (planner->code[operand].opcode == LOOP_REDUCE);
            residence->pass = ready > residence->pass ? ready : residence->pass;
        }
        if (instruction_domain(instruction) == planner->stage->axes &&
            residence->pass > last_full_pass) {
            last_full_pass = residence->pass;
        }
    }
    FOR_EACH(store, &planner->stage->stores) {
        if (pipeline_stores_in_place(planner->pipeline, &planner->code[*store])) {
            planner->residences[*store].pass = last_full_pass;
        }
    }
}

static void choose_vectors(StagePlanner *planner) {
    Stage *stage = planner->stage;
    const Kernel *kernel = planner->kernel;
    /* Across rows, a local reduction adds one row after another, so it must be short. */
    bool along_rows = stage->has_local && !has_few_points(kernel, kernel->reduced, MAX_DEPTH);
    stage->vector_axis = cheapest_vector_axis(kernel, planner->residences,
                                              along_rows ? kernel->reduced : stage->axes);
    if (stage->has_local) {
        stage->outer = stage->axes & ~kernel->reduced & ~(1U << stage->vector_axis);
    }
}

static bool is_main_traffic(const StagePlanner *planner, int index) {
    const Instruction *instruction = &planner->code[index];
    return planner->residences[index].needed && instruction->varies == planner->stage->axes &&
           (instruction->opcode == LOOP_LOAD || instruction->opcode == LOOP_STORE);
}

static bool has_long_runs(const StagePlanner *planner) {
    int axis = planner->stage->vector_axis;
    if (axis == NONE) {
        return false;
    }
    Quantity extent = planner->kernel->extents[axis];
    bool has_no_tail = !planner->kernel->reduced && !extent.parameter &&
                       extent.value >= VECTOR_QUANTUM && extent.value % MAX_LANES == 0;
    return has_no_tail || planned_extent(planner->kernel, axis) >= LONG_RUN;
}

static void weigh(StagePlanner *planner) {
    Stage *stage = planner->stage;
    bool wide_varies = false;
    for (int i = 0; i < planner->count; i++) {
        const Instruction *instruction = &planner->code[i];
        if (planner->residences[i].needed) {
            bool varies = stage_is_along_vector(stage, instruction_domain(instruction));
            int size = (int)dtype_size(instruction->dtype);
            stage->has_wide |= size == 8;
            wide_varies |= size == 8 && varies;
            stage->point_cost += varies ? instruction_cost(instruction) : 0;
            stage->point_bytes += is_main_traffic(planner, i) ? size : 0;
        }
    }
    stage->width = (char)(wide_varies ? 'h' : has_long_runs(planner) ? 'z' : 'v');
    stage->hot = stage->point_cost && stage->point_cost <= HOT_COST_LIMIT &&
                 !has_few_points(planner->kernel, stage->axes, HOT_WORK / stage->point_cost);
}

static void choose_whole_axes(StagePlanner *planner) {
    Stage *stage = planner->stage;
    const Kernel *kernel = planner->kernel;
    AxisSet must_cut = 0;
    FOR_EACH(slot, &stage->slots) {
        AxisSet over = planner->code[slot->instruction].over;
        if (slot->kind == SLOT_PARTIAL && !has_few_points(kernel, over, MAX_DEPTH)) {
            must_cut |= over;
        } else if (slot->dense_axis != NONE) {
            must_cut |= slot->axes;
        }
    }
    if (has_few_points(kernel, stage->axes, SMALL_STAGE)) {
        stage->whole = stage->axes;
    } else {
        int axis = last_axis(stage->axes);
        bool deep = stage->has_local && !axis_in(kernel->reduced, axis);
        if (has_few_points(kernel, 1U << axis, deep ? USUAL_LANES * MAX_UNROLL : SHORT_AXIS)) {
            stage->whole = 1U << axis;
        }
    }
    stage->whole = (stage->whole & ~must_cut) | (stage->has_local ? kernel->reduced : 0);
}

/* The passes over a row share the work of fetching the next, so that memory is never idle. */
static Nest *least_burdened_nest(const Stage *stage) {
    Nest *best = NULL;
    FOR_EACH(nest, &stage->nests) {
        if (nest->axes == (stage->axes & ~stage->outer) &&
            (!best || nest->cost * (best->prefetches.count + 1) >
                          best->cost * (nest->prefetches.count + 1))) {
            best = nest;
        }
    }
    return best;
}

static void guide_traffic(StagePlanner *planner) {
    Stage *stage = planner->stage;
    for (int i = 0; i < planner->count; i++) {
        const Instruction *instruction = &planner->code[i];
        Residence *residence = &planner->residences[i];
        if (!is_main_traffic(planner, i) || !planner_is_contiguous(planner, i)) {
            continue;
        }
        if (instruction->opcode == LOOP_LOAD) {
            ARRAY_PUSH(&least_burdened_nest(stage)->prefetches, i);
        } else {
            int64_t buffer = planner->kernel->accesses.items[instruction->which].buffer;
            residence->streams = dtype_size(instruction->dtype) > 1 &&
                                 kernel_last_load(planner->kernel, buffer) == NONE;
            stage->streams |= residence->streams;
        }
    }
}

void stage_plan(Stage *stage, const Pipeline *pipeline) {
    const Kernel *kernel = &pipeline->kernel;
    stage->residences = NEW_ARRAY(Residence, kernel->code.count);
    StagePlanner planner = {pipeline, kernel,           kernel->code.items, (int)kernel->code.count,
                            stage,    stage->residences};
    mark_needed(&planner);
    number_passes(&planner);
    choose_vectors(&planner);
    weigh(&planner);
    nests_plan(&planner);
    choose_whole_axes(&planner);
    if (stage->hot && !has_few_points(kernel, stage->axes, CACHED_POINTS)) {
        guide_traffic(&planner);
    }
}

void stage_free(Stage *stage) {
    FOR_EACH(nest, &stage->nests) {
        ARRAY_FREE(&nest->steps);
        ARRAY_FREE(&nest->prefetches);
    }
    ARRAY_FREE(&stage->nests);
    ARRAY_FREE(&stage->slots);
    ARRAY_FREE(&stage->stores);
    ARRAY_FREE(&stage->shared);
    free(stage->residences);
}
