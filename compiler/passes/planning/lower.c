#include "compiler/passes/planning/lower.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "compiler/ops/lookup.h"
#include "compiler/passes/fusion/place.h"
#include "compiler/passes/planning/loop_order.h"
#include "compiler/passes/simplify/rounding.h"

/* By node. The two indices count only while their group is the one being lowered. */
typedef struct {
    const Node *owner;
    const Group *value_group;
    int value; /* the instruction that yields it */
    const Group *buffer_group;
    int buffer;
} Lowerable;

struct Lowering {
    const Fusion *fusion;
    Lowerable *nodes;
    const Group *group;

    /* The kernel in terms of the group's own axes, before loops are ordered and merged. */
    ARRAY(Instruction) code;
    ARRAY(GroupAccess) accesses;
    ARRAY(int) access_values; /* the load or index that each access yields, or -1 */

    Lowered lowered;
};

Lowering *lowering_new(const Graph *graph, const Fusion *fusion) {
    Lowering *lowering = NEW(Lowering);
    lowering->fusion = fusion;
    lowering->nodes = NEW_ARRAY(Lowerable, graph->nodes.count);
    FOR_EACH(item, &graph->nodes) {
        const Node *node = *item;
        const Node *host = node->op == &op_place      ? node->inputs[1]
                           : node->op == &op_assemble ? node->inputs[0]
                                                      : node->base;
        lowering->nodes[node->id].owner = host == node ? node : lowering->nodes[host->id].owner;
    }
    return lowering;
}

void lowering_free(Lowering *lowering) {
    free(lowering->nodes);
    ARRAY_FREE(&lowering->code);
    ARRAY_FREE(&lowering->accesses);
    ARRAY_FREE(&lowering->access_values);
    kernel_free(&lowering->lowered.kernel);
    ARRAY_FREE(&lowering->lowered.buffers);
    ARRAY_FREE(&lowering->lowered.sizes);
    ARRAY_FREE(&lowering->lowered.scalars);
    free(lowering);
}

const Node *lowering_owner(const Lowering *lowering, const Node *node) {
    return lowering->nodes[node->id].owner;
}

static int add(Lowering *lowering, Instruction instruction) {
    ARRAY_PUSH(&lowering->code, instruction);
    return (int)lowering->code.count - 1;
}

static int buffer_of(Lowering *lowering, const Node *node) {
    const Node *owner = lowering_owner(lowering, node);
    Lowerable *state = &lowering->nodes[owner->id];
    if (state->buffer_group != lowering->group) {
        state->buffer_group = lowering->group;
        state->buffer = (int)lowering->lowered.buffers.count;
        ARRAY_PUSH(&lowering->lowered.buffers, owner);
    }
    return state->buffer;
}

/* For each axis of the member, the dimension that it belongs to. */
static void find_dims(const Member *member, int *dims) {
    const Layout *shape = member_shape(member->node);
    int next = member->axes.count - 1;
    for (int dim = shape->rank - 1; dim >= 0; dim--) {
        for (int64_t covered = 1; covered < size_hint(shape->sizes[dim]); next--) {
            dims[next] = dim;
            covered *= size_hint(member->group->extents[member->axes.axes[next]]);
        }
    }
}

/* How the member's loop walks the memory of `node`. The layout has the member's shape, or its
 * reduced shape. */
static GroupAccess access_to(Lowering *lowering, const Member *member, const Node *node,
                             const Layout *layout) {
    GroupAccess access = {.offset = layout->offset};
    if (node->base->op != &op_iota) {
        access.buffer = buffer_of(lowering, node);
        access.weight = (int)dtype_size(layout->dtype);
    }
    int dims[MAX_AXES];
    find_dims(member, dims);
    Size stride = 0;
    for (int i = member->axes.count - 1; i >= 0; i--) {
        int axis = member->axes.axes[i];
        if (i == member->axes.count - 1 || dims[i] != dims[i + 1]) {
            stride = layout->sizes[dims[i]] == 1 ? 0 : layout->strides[dims[i]];
        }
        access.strides[axis] = stride;
        stride = size_mul(stride, lowering->group->extents[axis]);
    }
    return access;
}

static int add_access(Lowering *lowering, GroupAccess access, Instruction instruction) {
    instruction.which = (int)lowering->accesses.count;
    int value = add(lowering, instruction);
    ARRAY_PUSH(&lowering->accesses, access);
    ARRAY_PUSH(&lowering->access_values, instruction_operand_count(&instruction) ? -1 : value);
    return value;
}

static int load(Lowering *lowering, const Member *member, const Node *operand) {
    GroupAccess access = access_to(lowering, member, operand, operand->layout);
    Instruction instruction = {.opcode = access.weight ? LOOP_LOAD : LOOP_INDEX,
                               .dtype = operand->layout->dtype};
    for (size_t i = 0; i < lowering->accesses.count; i++) {
        const GroupAccess *known = &lowering->accesses.items[i];
        int value = lowering->access_values.items[i];
        if (known->buffer == access.buffer && value >= 0 && known->weight == access.weight &&
            known->offset == access.offset &&
            lowering->code.items[value].dtype == instruction.dtype &&
            memcmp(known->strides, access.strides, sizeof access.strides) == 0) {
            return value;
        }
    }
    return add_access(lowering, access, instruction);
}

/* Whether a constant is written into the kernel's source. Most are passed at launch, so that
 * kernels which differ only in them share code. 0, 1, -1 and the infinities are so common that
 * writing them costs little sharing, and a known integer divisor lets the C compiler avoid a
 * division. */
static bool belongs_in_source(Scalar scalar, const Node *user) {
    if (scalar.expression) {
        return false;
    }
    double value = scalar_real(scalar);
    bool divides = scalar.kind != SCALAR_FLOAT && user->op->kind == OP_POINTWISE &&
                   primitive_info[user->op->which].effort == EFFORT_MODULAR;
    return divides || value == 0 || fabs(value) == 1 || isinf(value);
}

static int constant(Lowering *lowering, const Node *node, const Node *user) {
    Scalar scalar = node->attributes->scalar;
    Instruction instruction = {.opcode = LOOP_CONSTANT, .dtype = node->layout->dtype};
    if (belongs_in_source(scalar, user)) {
        instruction.constant = scalar.value;
    } else {
        instruction.opcode = LOOP_SCALAR;
        instruction.which = (int)lowering->lowered.scalars.count;
        ARRAY_PUSH(&lowering->lowered.scalars, scalar);
    }
    return add(lowering, instruction);
}

static int operand_value(Lowering *lowering, const Member *member, const Node *operand) {
    Lowerable *state = &lowering->nodes[operand->base->id];
    if (state->value_group == lowering->group) {
        return state->value;
    }
    if (operand->base->op != &op_constant) {
        return load(lowering, member, operand);
    }
    state->value_group = lowering->group;
    state->value = constant(lowering, operand->base, member->node);
    return state->value;
}

static AxisSet reduced_axes(const Member *member) {
    int dims[MAX_AXES];
    find_dims(member, dims);
    AxisSet axes = 0;
    for (int i = 0; i < member->axes.count; i++) {
        axes |= ((member->node->attributes->dims >> dims[i]) & 1) << member->axes.axes[i];
    }
    return axes;
}

static int convert(Lowering *lowering, int value, DType dtype) {
    if (lowering->code.items[value].dtype == dtype) {
        return value;
    }
    return add(lowering, (Instruction){.opcode = LOOP_APPLY,
                                       .dtype = dtype,
                                       .which = PRIMITIVE_CAST,
                                       .operands = {value}});
}

/* Adds the instruction with float32 wherever it has bfloat16. */
static int add_widened(Lowering *lowering, const Node *node, Instruction instruction) {
    if (instruction.dtype == DTYPE_BFLOAT16) {
        instruction.dtype = DTYPE_FLOAT32;
    }
    if (node->op == op_primitive(PRIMITIVE_CAST)) {
        return convert(lowering, instruction.operands[0], instruction.dtype);
    }
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i]->layout->dtype == DTYPE_BFLOAT16) {
            instruction.operands[i] = convert(lowering, instruction.operands[i], DTYPE_FLOAT32);
        }
    }
    return add(lowering, instruction);
}

static int fetch(Lowering *lowering, const Member *member) {
    const Node *node = member->node;
    const Node *source = node->inputs[FETCH_SOURCE];
    Layout walked = *node->layout;
    memcpy(walked.strides, node->attributes->strides, sizeof walked.strides);
    walked.offset = size_add(source->layout->offset, scalar_to_size(node->attributes->scalar));
    Instruction instruction = {.opcode = LOOP_FETCH, .dtype = walked.dtype};
    for (int i = 0; i < FETCH_SOURCE; i++) {
        instruction.operands[i] = operand_value(lowering, member, node->inputs[i]);
    }
    return add_access(lowering, access_to(lowering, member, source, &walked), instruction);
}

static int compute(Lowering *lowering, const Member *member) {
    const Node *node = member->node;
    Instruction instruction = {
        .opcode = LOOP_APPLY, .dtype = node->layout->dtype, .which = node->op->which};

    /* What is stored is rounded for its users here too, so that all its users agree. */
    bool stays_wide = !member->stored && (node_may_skip_rounding(node) || node_only_moves(node));
    bool is_wide = stays_wide && !node_only_moves(node);
    for (int i = 0; i < member_read_count(node); i++) {
        instruction.operands[i] = operand_value(lowering, member, node->inputs[i]);
        is_wide |=
            lowering->code.items[instruction.operands[i]].dtype != node->inputs[i]->layout->dtype;
    }
    if (node->op->kind == OP_REDUCTION) {
        instruction.opcode = LOOP_REDUCE;
        instruction.over = reduced_axes(member);
    }
    int value = node_only_moves(node) ? instruction.operands[0]
                : is_wide             ? add_widened(lowering, node, instruction)
                                      : add(lowering, instruction);
    return stays_wide ? value : convert(lowering, value, node->layout->dtype);
}

static void store(Lowering *lowering, const Member *member) {
    Instruction instruction = {.opcode = LOOP_STORE,
                               .dtype = member->node->layout->dtype,
                               .operands = {lowering->nodes[member->node->id].value}};
    add_access(lowering, access_to(lowering, member, member->node, member->node->layout),
               instruction);
}

static Quantity parameter(Lowered *lowered, Size size, int64_t typical) {
    ARRAY_PUSH(&lowered->sizes, size);
    return (Quantity){typical, (int64_t)lowered->sizes.count};
}

static Quantity quantity(Lowered *lowered, Size size) {
    if (!size_is_symbolic(size)) {
        return (Quantity){.value = size};
    }
    for (size_t i = 0; i < lowered->sizes.count; i++) {
        if (lowered->sizes.items[i] == size) {
            return (Quantity){size_hint(size), (int64_t)i + 1};
        }
    }
    return parameter(lowered, size, size_hint(size));
}

static AxisSet choose_reduced(const Group *group, const LoopOrder *order) {
    AxisSet first = loop_order_map(order, group->reduced[0].axes);
    AxisSet second = loop_order_map(order, group->reduced[1].axes);
    if (group->reduced[0].inner || group->reduced[1].inner) {
        return group->reduced[0].inner ? first : second;
    }

    /* Both sets are sums that are only stored, so either may be the kernel's `reduced`. The set
     * with the innermost axis, which is the greater number, is the cheaper one. */
    return second > first ? second : first;
}

static void write_accesses(Lowering *lowering, const LoopOrder *order) {
    Lowered *lowered = &lowering->lowered;
    FOR_EACH(source, &lowering->accesses) {
        Access access = {.buffer = source->buffer};
        for (int loop = 0; loop < order->count; loop++) {
            access.strides[loop] = quantity(lowered, source->strides[order->innermost[loop]]);
        }
        ARRAY_PUSH(&lowered->kernel.accesses, access);
    }
    for (size_t i = 0; i < lowering->accesses.count; i++) {
        if (lowering->accesses.items[i].offset != 0) {
            lowered->kernel.accesses.items[i].offset =
                parameter(lowered, lowering->accesses.items[i].offset, 0);
        }
    }
}

static void write_kernel(Lowering *lowering) {
    Lowered *lowered = &lowering->lowered;
    Kernel *kernel = &lowered->kernel;
    LoopOrder order =
        loop_order_choose(lowering->group, lowering->accesses.items, lowering->accesses.count);
    kernel->axis_count = order.count;
    kernel->reduced = choose_reduced(lowering->group, &order);
    for (int loop = 0; loop < MAX_AXES; loop++) {
        kernel->extents[loop] =
            loop < order.count ? quantity(lowered, order.extents[loop]) : (Quantity){0};
    }
    FOR_EACH(buffer, &lowered->buffers) {
        ARRAY_PUSH(&kernel->buffers, (*buffer)->layout->dtype);
    }
    write_accesses(lowering, &order);
    kernel->size_count = (int)lowered->sizes.count;
    kernel->scalar_count = (int)lowered->scalars.count;
    FOR_EACH(instruction, &lowering->code) {
        instruction->over = loop_order_map(&order, instruction->over);
        kernel_add(kernel, *instruction);
    }
}

static void start(Lowering *lowering, const Group *group) {
    Lowered *lowered = &lowering->lowered;
    lowering->group = group;
    lowering->code.count = 0;
    lowering->accesses.count = 0;
    lowering->access_values.count = 0;
    lowered->buffers.count = 0;
    lowered->sizes.count = 0;
    lowered->scalars.count = 0;
    lowered->kernel.buffers.count = 0;
    lowered->kernel.accesses.count = 0;
    lowered->kernel.code.count = 0;
}

const Lowered *lower_group(Lowering *lowering, const Group *group) {
    start(lowering, group);
    for (const Member *member = group->first; member; member = member->next) {
        Lowerable *state = &lowering->nodes[member->node->id];
        state->value = (member->node->op->kind == OP_FETCH ? fetch : compute)(lowering, member);
        state->value_group = group;
        if (member->stored) {
            store(lowering, member);
        }
    }
    write_kernel(lowering);
    return &lowering->lowered;
}
