#include "kernels/cpu/stage.h"

#include "base/memory.h"
#include "kernels/cpu/cost.h"

enum {
    SMALL_STAGE = 1 << 12,   /* points that are not worth cutting into boxes */
    HOT_WORK = 1 << 16,      /* points times cost */
    HOT_COST_LIMIT = 1500,   /* a longer body is slow to compile and overflows the decoded cache */
    CACHED_POINTS = 1 << 18, /* a result this small is never worth streaming */
    SHORT_AXIS = 1 << 12,
    WORTH_KEEPING = 3,  /* the least cost for which a slot beats computing again */
    WORTH_HOISTING = 4, /* the least number of times that a hoisted value must be used */
};

typedef struct {
    const Program *program;
    const Kernel *kernel;
    const Instruction *code;
    int count;
    Stage *stage;
    Placement *placements;
} Planner;

static void mark_needed(Planner *planner) {
    Stage *stage = planner->stage;
    FOR_EACH(store, &stage->stores) {
        int value = planner->code[*store].operands[0];
        bool shared = program_is_shared(planner->program, &planner->code[value]);
        planner->placements[shared ? value : *store].needed = true;
        if (shared) {
            ARRAY_PUSH(&stage->shared, *store);
        }
    }
    for (int i = planner->count - 1; i >= 0; i--) {
        const Instruction *instruction = &planner->code[i];
        Placement *placement = &planner->placements[i];
        placement->home = placement->slot = placement->packed = NONE;
        for (int j = 0; placement->needed && j < instruction_operand_count(instruction); j++) {
            planner->placements[instruction->operands[j]].needed = true;
        }
        stage->has_local |= placement->needed && program_is_local(planner->program, instruction);
    }
}

/* A local reduction's pass is that of the nest that accumulates it. Its users come one later. */
static void number_passes(Planner *planner) {
    int last_full_pass = 0;
    for (int i = 0; i < planner->count; i++) {
        const Instruction *instruction = &planner->code[i];
        Placement *placement = &planner->placements[i];
        for (int j = 0; placement->needed && j < instruction_operand_count(instruction); j++) {
            int operand = instruction->operands[j];
            int ready =
                planner->placements[operand].pass + (planner->code[operand].opcode == LOOP_REDUCE);
            placement->pass = ready > placement->pass ? ready : placement->pass;
        }
        if (instruction_domain(instruction) == planner->stage->axes &&
            placement->pass > last_full_pass) {
            last_full_pass = placement->pass;
        }
    }
    FOR_EACH(store, &planner->stage->stores) {
        if (program_stores_in_place(planner->program, &planner->code[*store])) {
            planner->placements[*store].pass = last_full_pass;
        }
    }
}

static void choose_vectors(Planner *planner) {
    Stage *stage = planner->stage;
    const Kernel *kernel = planner->kernel;
    /* Across rows, a local reduction adds one row after another, so it must be short. */
    bool along_rows = stage->has_local && !has_few_points(kernel, kernel->reduced, MAX_DEPTH);
    stage->vector_axis = cheapest_vector_axis(kernel, planner->placements,
                                              along_rows ? kernel->reduced : stage->axes);
    if (stage->has_local) {
        stage->outer = stage->axes & ~kernel->reduced & ~(1U << stage->vector_axis);
    }
    for (int i = 0; i < planner->count; i++) {
        const Instruction *instruction = &planner->code[i];
        if (planner->placements[i].needed) {
            bool varies = stage_is_along_vector(stage, instruction_domain(instruction));
            bool wide = dtype_size(instruction->dtype) == 8;
            stage->has_wide |= wide;
            stage->wide |= wide && varies;
            stage->point_cost += varies ? instruction_cost(instruction) : 0;
            bool moves = instruction->opcode == LOOP_LOAD || instruction->opcode == LOOP_STORE;
            stage->point_bytes += moves && instruction->varies == stage->axes
                                      ? (int)dtype_size(instruction->dtype)
                                      : 0;
        }
    }
    stage->hot = planned_points(kernel, stage->axes) * stage->point_cost >= HOT_WORK &&
                 stage->point_cost <= HOT_COST_LIMIT;
    stage->hot |=
        !has_few_points(kernel, stage->axes, INT64_MAX) && stage->point_cost <= HOT_COST_LIMIT;
}

static AxisSet nest_axes(const Planner *planner, int instruction) {
    return instruction_domain(&planner->code[instruction]) & ~planner->stage->outer;
}

static int add_slot(Planner *planner, SlotKind kind, int instruction, AxisSet axes) {
    DType dtype = planner->code[instruction].dtype;
    if (kind == SLOT_TOTAL) {
        dtype = dtype_is_floating(dtype) ? DTYPE_FLOAT64 : DTYPE_INT64;
    } else if (kind == SLOT_KEPT && dtype_is_half(dtype)) {
        dtype = DTYPE_FLOAT32;
    }
    ARRAY_PUSH(&planner->stage->slots, (Slot){kind, instruction, axes, dtype, NONE});
    return (int)planner->stage->slots.count - 1;
}

static void keep(Planner *planner, int value) {
    AxisSet axes = planner->code[value].varies & ~planner->stage->outer;
    planner->placements[value].slot = add_slot(planner, SLOT_KEPT, value, axes);
}

static void pack_if_transposed(Planner *planner, int index) {
    Stage *stage = planner->stage;
    const Instruction *instruction = &planner->code[index];
    bool loads = instruction->opcode == LOOP_LOAD;
    if (!loads && (instruction->opcode != LOOP_STORE || instruction->varies != stage->axes)) {
        return;
    }
    const Access *access = &planner->kernel->accesses.items[instruction->which];
    int dense = packing_axis(planner->kernel, access, stage->vector_axis);
    if (dense != NONE) {
        planner->placements[index].packed = add_slot(
            planner, loads ? SLOT_PACKED_LOAD : SLOT_PACKED_STORE, index, instruction->varies);
        ARRAY_LAST(&stage->slots).dense_axis = dense;
    }
}

static void add_required_slots(Planner *planner, int index) {
    const Stage *stage = planner->stage;
    const Instruction *instruction = &planner->code[index];
    Placement *placement = &planner->placements[index];
    bool varies = stage_is_along_vector(stage, instruction->varies);
    if (program_is_shared(planner->program, instruction)) {
        placement->slot =
            add_slot(planner, varies ? SLOT_PARTIAL : SLOT_TOTAL, index, instruction->varies);
    } else if (instruction->opcode == LOOP_REDUCE && varies) {
        keep(planner, index);
    } else if (varies && !has_few_points(planner->kernel, stage->axes, SMALL_STAGE)) {
        pack_if_transposed(planner, index);
    }
}

static bool is_gathered(const Planner *planner, int index) {
    const Instruction *instruction = &planner->code[index];
    return instruction->opcode == LOOP_LOAD && planner->placements[index].packed == NONE &&
           !quantity_is(planner->kernel->accesses.items[instruction->which]
                            .strides[planner->stage->vector_axis],
                        1);
}

/* Masks are never kept: their width differs with the lanes, and they are cheap to make again. */
static bool can_keep(const Planner *planner, int value) {
    const Instruction *instruction = &planner->code[value];
    return planner->placements[value].slot == NONE && instruction->dtype != DTYPE_BOOL &&
           stage_is_along_vector(planner->stage, instruction->varies);
}

/* A value that does not vary along the vector axis leaves the inner loop by itself. One that does,
 * but not along an axis further out, needs a nest of its own and a slot. */
static void hoist_operands(Planner *planner, int user) {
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

static bool leads_nest(const Planner *planner, int index) {
    LoopOpcode opcode = planner->code[index].opcode;
    return planner->placements[index].needed && (opcode == LOOP_STORE || opcode == LOOP_REDUCE ||
                                                 planner->placements[index].slot != NONE);
}

static int find_nest(const Planner *planner, int index) {
    FOR_EACH(nest, &planner->stage->nests) {
        if (nest->pass == planner->placements[index].pass &&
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

static void create_nests(Planner *planner) {
    Stage *stage = planner->stage;
    for (int i = 0; i < planner->count; i++) {
        if (leads_nest(planner, i) && find_nest(planner, i) == NONE) {
            ARRAY_PUSH(&stage->nests,
                       (Nest){planner->placements[i].pass, .axes = nest_axes(planner, i)});
        }
    }
    qsort(stage->nests.items, stage->nests.count, sizeof(Nest), compare_nests);
    for (int i = 0; i < planner->count; i++) {
        if (leads_nest(planner, i)) {
            planner->placements[i].home = find_nest(planner, i);
        }
    }
}

/* What each value would cost the inner loop of a later nest, up to WORTH_KEEPING. */
static void find_repeat_costs(const Planner *planner, int *costs) {
    for (int i = 0; i < planner->count; i++) {
        const Instruction *instruction = &planner->code[i];
        int cost = 0;
        if (planner->placements[i].slot != NONE) {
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
        Step first = nest->steps.items[i];
        nest->steps.items[i] = nest->steps.items[nest->steps.count - 1 - i];
        nest->steps.items[nest->steps.count - 1 - i] = first;
    }
}

/* Walks back from what the nest is for, as far as values that are cheaper to read back. */
static void fill_nest(Planner *planner, int number) {
    Nest *nest = &planner->stage->nests.items[number];
    bool *wanted = NEW_ARRAY(bool, (size_t)planner->count);
    int *costs = NEW_ARRAY(int, (size_t)planner->count);
    find_repeat_costs(planner, costs);
    for (int i = planner->count - 1; i >= 0; i--) {
        const Instruction *instruction = &planner->code[i];
        Placement *placement = &planner->placements[i];
        bool needs_loop = instruction->varies & ~planner->stage->outer;
        if (placement->home != number && !(wanted[i] && needs_loop)) {
            continue;
        }
        if (placement->home == NONE) {
            placement->home = number;
        } else if (placement->home != number && can_keep(planner, i) && costs[i] == WORTH_KEEPING) {
            keep(planner, i);
        }
        bool recalled = placement->home != number && placement->slot != NONE;
        ARRAY_PUSH(&nest->steps, (Step){i, recalled});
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

static void choose_whole_axes(Planner *planner) {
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
        if (has_few_points(kernel, 1U << axis, deep ? VECTOR_QUANTUM : SHORT_AXIS)) {
            stage->whole = 1U << axis;
        }
    }
    stage->whole = (stage->whole & ~must_cut) | (stage->has_local ? kernel->reduced : 0);
}

static void choose_streams(Planner *planner) {
    Stage *stage = planner->stage;
    FOR_EACH(index, &stage->stores) {
        const Instruction *store = &planner->code[*index];
        const Access *access = &planner->kernel->accesses.items[store->which];
        Placement *placement = &planner->placements[*index];
        placement->streams = stage->hot && store->dtype != DTYPE_BOOL && placement->needed &&
                             store->varies == stage->axes &&
                             !has_few_points(planner->kernel, stage->axes, CACHED_POINTS) &&
                             placement->packed == NONE &&
                             quantity_is(access->strides[stage->vector_axis], 1) &&
                             kernel_last_load(planner->kernel, access->buffer) == NONE;
        stage->streams |= placement->streams;
    }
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

static void choose_prefetches(Planner *planner) {
    Stage *stage = planner->stage;
    for (int i = 0; stage->hot && i < planner->count; i++) {
        const Instruction *load = &planner->code[i];
        if (planner->placements[i].needed && load->opcode == LOOP_LOAD &&
            !has_few_points(planner->kernel, load->varies, CACHED_POINTS) &&
            load->varies == stage->axes && planner->placements[i].packed == NONE &&
            !is_gathered(planner, i)) {
            ARRAY_PUSH(&least_burdened_nest(stage)->prefetches, i);
        }
    }
}

void stage_plan(Stage *stage, const Program *program) {
    const Kernel *kernel = &program->kernel;
    stage->placements = NEW_ARRAY(Placement, kernel->code.count);
    Planner planner = {program, kernel,           kernel->code.items, (int)kernel->code.count,
                       stage,   stage->placements};
    mark_needed(&planner);
    number_passes(&planner);
    choose_vectors(&planner);
    for (int i = 0; i < planner.count; i++) {
        if (stage->placements[i].needed) {
            add_required_slots(&planner, i);
        }
    }
    for (int i = 0; stage->hot && i < planner.count; i++) {
        if (stage->placements[i].needed) {
            hoist_operands(&planner, i);
        }
    }
    create_nests(&planner);
    for (size_t nest = 0; nest < stage->nests.count; nest++) {
        fill_nest(&planner, (int)nest);
    }
    choose_whole_axes(&planner);
    choose_streams(&planner);
    choose_prefetches(&planner);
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
    free(stage->placements);
}
