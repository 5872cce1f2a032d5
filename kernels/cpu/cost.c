#include "kernels/cpu/cost.h"

#include "kernels/cpu/target.h"

enum {
    LEAST_VARYING_EXTENT = 64,

    COST_OF_MATHS = 18,
    COST_OF_LANE_LOOP = 60,
    COST_OF_MASKED_LOAD = 3,
    COST_OF_PACKING = 8,
    COST_OF_GATHER = 12,
    COST_OF_SCATTER = 16,
    COST_OF_CACHE_MISSES = 40,
    COST_OF_PART_VECTOR = 12,
    COST_OF_LOOP = 6,
    COST_OF_LANE_FOLD = 20,
};

int instruction_cost(const Instruction *instruction) {
    if (instruction->opcode != LOOP_APPLY) {
        return instruction->opcode == LOOP_FETCH ? COST_OF_MASKED_LOAD : 1;
    }
    int rounding = dtype_is_narrow(instruction->dtype) ? 3 : 0;
    switch (primitive_info[instruction->which].effort) {
    case EFFORT_SIMPLE:
        return 1 + rounding;
    case EFFORT_QUOTIENT:
        return 4 + rounding;
    case EFFORT_SERIES:
    case EFFORT_PERIODIC:
        return instruction->dtype == DTYPE_FLOAT64 ? COST_OF_LANE_LOOP : COST_OF_MATHS + rounding;
    case EFFORT_MODULAR:
    case EFFORT_POWER:
    case EFFORT_HASH:
        return COST_OF_LANE_LOOP;
    }
    UNREACHABLE();
}

int64_t planned_extent(const Kernel *kernel, int axis) {
    Quantity extent = kernel->extents[axis];
    return extent.parameter && extent.value < LEAST_VARYING_EXTENT ? LEAST_VARYING_EXTENT
                                                                   : extent.value;
}

double planned_points(const Kernel *kernel, AxisSet axes) {
    double points = 1;
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        points *= axis_in(axes, axis) ? (double)planned_extent(kernel, axis) : 1;
    }
    return points;
}

bool has_few_points(const Kernel *kernel, AxisSet axes, int64_t limit) {
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        if (axis_in(axes, axis) && kernel->extents[axis].parameter) {
            return false;
        }
    }
    return planned_points(kernel, axes) <= (double)limit;
}

static bool lanes_lie_apart(const Kernel *kernel, const Access *access, int axis) {
    int64_t size = (int64_t)dtype_size(kernel->buffers.items[access->buffer]);
    Quantity stride = access->strides[axis];
    return stride.value * size >= CACHE_LINE || (stride.parameter && stride.value > 1);
}

int packing_axis(const Kernel *kernel, const Access *access, int axis) {
    for (int dense = 0; dense < kernel->axis_count; dense++) {
        if (dense != axis && quantity_is(access->strides[dense], 1) &&
            planned_extent(kernel, dense) >= USUAL_LANES) {
            return lanes_lie_apart(kernel, access, axis) ? dense : NONE;
        }
    }
    return NONE;
}

static int access_cost(const Kernel *kernel, const Instruction *instruction, int axis) {
    const Access *access = &kernel->accesses.items[instruction->which];
    if (instruction->opcode == LOOP_FETCH) {
        bool is_indexed = axis_in(kernel->code.items[instruction->operands[0]].varies, axis);
        if (!is_indexed && quantity_is(access->strides[axis], 1)) {
            return COST_OF_MASKED_LOAD;
        }
        return 2 * COST_OF_GATHER +
               (lanes_lie_apart(kernel, access, axis) ? COST_OF_CACHE_MISSES : 0);
    }
    if (quantity_is(access->strides[axis], 1)) {
        return 1;
    }
    if (packing_axis(kernel, access, axis) != NONE) {
        return instruction->opcode == LOOP_LOAD ? COST_OF_PACKING : COST_OF_PACKING * 3 / 2;
    }
    return (instruction->opcode == LOOP_LOAD ? COST_OF_GATHER : COST_OF_SCATTER) +
           (lanes_lie_apart(kernel, access, axis) ? COST_OF_CACHE_MISSES : 0);
}

static double cost_along(const Kernel *kernel, const Residence *residences, int axis) {
    int64_t extent = planned_extent(kernel, axis);
    int64_t vectors = (extent + USUAL_LANES - 1) / USUAL_LANES;
    double total = 0;
    for (size_t i = 0; i < kernel->code.count; i++) {
        const Instruction *instruction = &kernel->code.items[i];
        AxisSet domain = instruction_domain(instruction);
        if (residences && !residences[i].needed) {
            continue;
        }
        double each_run = instruction_cost(instruction);
        if (axis_in(domain, axis)) {
            bool moves = instruction_uses_memory(instruction);
            each_run =
                (double)vectors * (moves ? access_cost(kernel, instruction, axis) : each_run);
            each_run += instruction->opcode == LOOP_STORE ? COST_OF_LOOP : 0;
            each_run += moves && extent % USUAL_LANES ? COST_OF_PART_VECTOR : 0;
            each_run += axis_in(instruction->over, axis) ? COST_OF_LANE_FOLD : 0;
        }
        total += each_run * planned_points(kernel, domain & ~(1U << axis));
    }
    return total;
}

int cheapest_vector_axis(const Kernel *kernel, const Residence *residences, AxisSet candidates) {
    int best = NONE;
    double least = 0;
    for (int axis = kernel->axis_count - 1; axis >= 0; axis--) {
        if (axis_in(candidates, axis)) {
            double cost = cost_along(kernel, residences, axis);
            /* The model is blind to locality, so an outer axis must win clearly. */
            if (best == NONE || cost < 0.8 * least) {
                best = axis;
                least = cost;
            }
        }
    }
    return best;
}
