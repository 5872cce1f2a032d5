#include "kernels/cpu/nests.h"

#include "base/memory.h"
#include "kernels/cpu/cost.h"

enum {
    WORTH_PACKING = 1 << 12, /* points; a smaller stage gathers */
    WORTH_KEEPING = 3,       /* the least cost for which a slot beats computing again */
    WORTH_HOISTING = 4,      /* the least number of times that a hoisted value must be used */
};

bool planner_is_contiguous(const StagePlanner *planner, int index) {
    const Access *access = &planner->kernel->accesses.items[planner->code[index].which];
    return quantity_is(access->strides[planner->stage->vector_axis], 1);
}

static AxisSet nest_axes(const StagePlanner *planner, int instruction) {
    return instruction_domain(&planner->code[instruction]) & ~planner->stage->outer;
}

static int add_slot(StagePlanner *planner, SlotKind kind, int instruction, AxisSet axes) {
    DType dtype = planner->code[instruction].dtype;
    if (kind == SLOT_TOTAL) {
        dtype = dtype_is_floating(dtype) ? DTYPE_FLOAT64 : DTYPE_INT64;
    } else if (kind == SLOT_KEPT) {
        dtype = dtype_info[dtype].computed_in;
    }
    ARRAY_PUSH(&planner->stage->slots, (Slot){kind, instruction, axes, dtype, NONE});
    return (int)planner->stage->slots.count - 1;
}

static void keep(StagePlanner *planner, int value) {
    AxisSet axes = planner->code[value].varies & ~planner->stage->outer;
    planner->residences[value].slot = add_slot(planner, SLOT_KEPT, value, axes);
}

static void pack_if_transposed(StagePlanner *planner, int index) {
    Stage *stage = planner->stage;
    const Instruction *instruction = &planner->code[index];
    bool loads = instruction->opcode == LOOP_LOAD;
    if (!loads && (instruction->opcode != LOOP_STORE || instruction->varies != stage->axes)) {
        return;
    }
    const Access *access = &planner->kernel->accesses.items[instruction->which];
    int dense = packing_axis(planner->kernel, access, stage->vector_axis);
    if (dense != NONE) {
        planner->residences[index].packed = add_slot(
            planner, loads ? SLOT_PACKED_LOAD : SLOT_PACKED_STORE, index, instruction->varies);
        ARRAY_LAST(&stage->slots).dense_axis = dense;
    }
}

static void add_required_slots(StagePlanner *planner, int index) {
    const Stage *stage = planner->stage;
    const Instruction *instruction = &planner->code[index];
    Residence *residence = &planner->residences[index];
    bool varies = stage_is_along_vector(stage, instruction->varies);
    if (pipeline_is_shared(planner->pipeline, instruction)) {
        residence->slot =
            add_slot(planner, varies ? SLOT_PARTIAL : SLOT_TOTAL, index, instruction->varies);
    } else if (instruction->opcode == LOOP_REDUCE && varies) {
        keep(planner, index);
    } else if (varies && !has_few_points(planner->kernel, stage->axes, WORTH_PACKING)) {
        pack_if_transposed(planner, index);
    }
}

static bool is_gathered(const StagePlanner *planner, int index) {
    return planner->code[index].opcode == LOOP_LOAD && planner->residences[index].packed == NONE &&
           !planner_is_contiguous(planner, index);
}

/* Masks are never kept: their width differs with the lanes, and they are cheap to make again. */
static bool can_keep(const StagePlanner *planner, int value) {
    const Instruction *instruction = &planner->code[value];
    return planner->residences[value].slot == NONE && instruction->dtype != DTYPE_BOOL &&
           stage_is_along_vector(planner->stage, instruction->varies);
}

/* A value that does not vary along the vector axis leaves the inner loop by itself. One that does,
 * but not along an axis further out, needs a nest of its own and a slot. */
static void hoist_operands(StagePlanner *planner, int user) {
    const Instruction *instruction = &planner->code[user];
    for (int j = 0; j < instruction_operand_count(instruction); j++) {
        int value = instruction->operands[j];
        AxisSet repeats = nest_axes(planner, user) & ~nest_axes(planner, value);
        if (can_keep(planner, value) &&
            (planner->code[value].opcode == LOOP_APPLY || is_gathered(planner, value)) &&
            planned_points(planner->kernel, repeats) >= WORTH_HOISTING) {
            keep(planner, value);
        }
    }
}

static bool leads_nest(const StagePlanner *planner, int index) {
    LoopOpcode opcode = planner->code[index].opcode;
    return planner->residences[index].needed && (opcode == LOOP_STORE || opcode == LOOP_REDUCE ||
                                                 planner->residences[index].slot != NONE);
}

static int find_nest(const StagePlanner *planner, int index) {
    FOR_EACH(nest, &planner->stage->nests) {
        if (nest->pass == planner->residences[index].pass &&
            nest->axes == nest_axes(planner, index)) {
            return (int)(nest - planner->stage->nests.items);
        }
    }
    return NONE;
}

/* Within a pass, a set of axes sorts before those that contain it, and so before its users. */
static int compare_nests(const void *left, const void *right) {
    const Nest *a = left;
    const Nest *b = right;
    return a->pass != b->pass ? a->pass - b->pass : (int)a->axes - (int)b->axes;
}

static void create_nests(StagePlanner *planner) {
    Stage *stage = planner->stage;
    for (int i = 0; i < planner->count; i++) {
        if (leads_nest(planner, i) && find_nest(planner, i) == NONE) {
            ARRAY_PUSH(&stage->nests,
                       (Nest){planner->residences[i].pass, .axes = nest_axes(planner, i)});
        }
    }
    qsort(stage->nests.items, stage->nests.count, sizeof(Nest), compare_nests);
    for (int i = 0; i < planner->count; i++) {
        if (leads_nest(planner, i)) {
            planner->residences[i].home = find_nest(planner, i);
        }
    }
}

/* What each value would cost the inner loop of a later nest, up to WORTH_KEEPING. */
static void find_repeat_costs(const StagePlanner *planner, int *costs) {
    for (int i = 0; i < planner->count; i++) {
        const Instruction *instruction = &planner->code[i];
        int cost = 0;
        if (planner->residences[i].slot != NONE) {
            cost = 1;
        } else if (stage_is_along_vector(planner->stage, instruction->varies)) {
            cost = is_gathered(planner, i) ? WORTH_KEEPING : instruction_cost(instruction);
            for (int j = 0; j < instruction_operand_count(instruction); j++) {
                cost += costs[instruction->operands[j]];
            }
        }
        costs[i] = cost < WORTH_KEEPING ? cost : WORTH_KEEPING;
    }
}

static void reverse_steps(Nest *nest) {
    for (size_t i = 0; i < nest->steps.count / 2; i++) {
        StageStep first = nest->steps.items[i];
        nest->steps.items[i] = nest->steps.items[nest->steps.count - 1 - i];
        nest->steps.items[nest->steps.count - 1 - i] = first;
    }
}

/* Walks back from what the nest is for, as far as values that are cheaper to read back. */
static void fill_nest(StagePlanner *planner, int number) {
    Nest *nest = &planner->stage->nests.items[number];
    bool *wanted = NEW_ARRAY(bool, (size_t)planner->count);
    int *costs = NEW_ARRAY(int, (size_t)planner->count);
    find_repeat_costs(planner, costs);
    for (int i = planner->count - 1; i >= 0; i--) {
        const Instruction *instruction = &planner->code[i];
        Residence *residence = &planner->residences[i];
        bool needs_loop = instruction->varies & ~planner->stage->outer;
        if (residence->home != number && !(wanted[i] && needs_loop)) {
            continue;
        }
        if (residence->home == NONE) {
            residence->home = number;
        } else if (residence->home != number && can_keep(planner, i) && costs[i] == WORTH_KEEPING) {
            keep(planner, i);
        }
        bool recalled = residence->home != number && residence->slot != NONE;
        ARRAY_PUSH(&nest->steps, (StageStep){i, recalled});
        if (stage_is_along_vector(planner->stage, instruction_domain(instruction))) {
            nest->cost += recalled ? 1 : instruction_cost(instruction);
        }
        for (int j = 0; !recalled && j < instruction_operand_count(instruction); j++) {
            wanted[instruction->operands[j]] = true;
        }
    }
    reverse_steps(nest);
    free(costs);
    free(wanted);
}

void nests_plan(StagePlanner *planner) {
    Stage *stage = planner->stage;
    for (int i = 0; i < planner->count; i++) {
        if (stage->residences[i].needed) {
            add_required_slots(planner, i);
        }
    }
    for (int i = 0; stage->hot && i < planner->count; i++) {
        if (stage->residences[i].needed) {
            hoist_operands(planner, i);
        }
    }
    create_nests(planner);
    for (size_t nest = 0; nest < stage->nests.count; nest++) {
        fill_nest(planner, (int)nest);
    }
}
