#include "compiler/passes/fusion/merge.h"

#include "compiler/ops/view.h"

enum {
    NODE_OWNER = 1 << MAX_MERGED_GROUPS,
    MAX_TRIAL_REDUCTIONS = 3 * MAX_MERGED_GROUPS + 1,

    /* Below this many elements a second kernel costs more than any recomputation. */
    LARGE_LOOP = 1 << 16,
};

typedef struct {
    Sequence axes;
    bool inner;
} TrialReduction;

typedef struct {
    Space space;
    int group_count;
    Group *groups[MAX_MERGED_GROUPS];
    Sequence group_axes[MAX_MERGED_GROUPS];
    Sequence node_axes;

    int reduction_count;
    TrialReduction reductions[MAX_TRIAL_REDUCTIONS];

    /* The outcome. */
    Sequence order;
    uint8_t positions[SPACE_CAPACITY];
    ReducedAxes reduced[2];
} Trial;

static void trial_init(Trial *trial) {
    space_init(&trial->space);
    trial->group_count = 0;
    trial->reduction_count = 0;
    trial->node_axes.count = 0;
}

static void note_reduction(Trial *trial, Sequence axes, bool inner) {
    trial->reductions[trial->reduction_count++] = (TrialReduction){axes, inner};
}

static void add_group(Trial *trial, Group *group) {
    int index = trial->group_count++;
    Sequence axes = space_add(&trial->space, group->extents, group->axis_count, 1U << index);
    trial->groups[index] = group;
    trial->group_axes[index] = axes;
    for (int set = 0; set < 2 && group->reduced[set].axes; set++) {
        Sequence reduced = {0};
        for (int axis = 0; axis < axes.count; axis++) {
            if (group->reduced[set].axes & (1U << axis)) {
                reduced.axes[reduced.count++] = axes.axes[axis];
            }
        }
        note_reduction(trial, reduced, group->reduced[set].inner);
    }
}

static Sequence member_axes(const Trial *trial, int index, const Member *member) {
    Sequence axes = member->axes;
    for (int i = 0; i < axes.count; i++) {
        axes.axes[i] = trial->group_axes[index].axes[axes.axes[i]];
    }
    return axes;
}

/* The axes that a reduction removes, or those that it keeps. */
static Sequence reduction_axes(Trial *trial, const Node *node, Sequence axes, bool removed) {
    DimSet dims = node->attributes->dims;
    return space_select(&trial->space, axes, member_shape(node), removed ? dims : ~dims);
}

/* Given the axes that cover a view, finds those that cover its operand. */
static Sequence look_through(Space *space, const Node *view, Sequence axes) {
    const Layout *operand = view->inputs[0]->layout;
    Sequence by_dim[MAX_RANK];
    if (view->op == &op_reshape) {
        space_deal(space, axes, operand, by_dim);
        return axes;
    }
    if (view->op == &op_expand) {
        DimSet kept = 0;
        for (int dim = 0; dim < operand->rank; dim++) {
            kept |= operand->sizes[dim] != 1 ? 1U << dim : 0;
        }
        return space_select(space, axes, view->layout, kept);
    }
    space_deal(space, axes, view->layout, by_dim);
    Sequence unpermuted[MAX_RANK];
    for (int dim = 0; dim < operand->rank; dim++) {
        unpermuted[view->attributes->sizes[dim]] = by_dim[dim];
    }
    Sequence result = {0};
    for (int dim = 0; dim < operand->rank; dim++) {
        space_append(space, &result, unpermuted[dim]);
    }
    return result;
}

static void bind_operand(Trial *trial, int index, const Node *user, const Node *operand,
                         const Member *producer) {
    Sequence wanted = trial->node_axes;
    for (; operand != producer->node; operand = operand->inputs[0]) {
        wanted = look_through(&trial->space, operand, wanted);
    }
    Sequence given = member_axes(trial, index, producer);
    if (operand->op->kind == OP_REDUCTION) {
        given = reduction_axes(trial, operand, given, false);
    }
    space_unify(&trial->space, wanted, given);

    const Member *reduction = producer->reduction;
    if (reduction && (!node_only_moves(user) || layout_repeats(user->inputs[0]->layout))) {
        Sequence axes = member_axes(trial, index, reduction);
        note_reduction(trial, reduction_axes(trial, reduction->node, axes, true), true);
    }
}

static Sequence axes_lacking(Trial *trial, Sequence axes, Owners owners) {
    Sequence lacking = {0};
    axes = space_leaves(&trial->space, axes);
    for (int i = 0; i < axes.count; i++) {
        if (!(trial->space.axes[axes.axes[i]].owners & owners)) {
            lacking.axes[lacking.count++] = axes.axes[i];
        }
    }
    return lacking;
}

/* No value passes along the axes that the operands left unbound, so any pairing of them is right.
 * `trial->order` grows to hold every axis so far. */
static void bind_leftovers(Trial *trial, int index, Owners earlier) {
    Sequence own = axes_lacking(trial, trial->group_axes[index], earlier);
    Sequence others = axes_lacking(trial, trial->order, 1U << index);
    if (own.count && others.count) {
        space_unify(&trial->space, others, own);
    } else if (own.count) {
        trial->order = trial->group_axes[index];
    }
}

static bool covers_all(Trial *trial, Sequence axes) {
    return space_leaves(&trial->space, axes).count == trial->order.count;
}

/* Keeps the numbering of the largest group if it can, so that its members need no change. */
static void number_axes(Trial *trial) {
    trial->order = space_leaves(&trial->space, trial->order);
    int largest = 0;
    for (int i = 0; i < trial->group_count; i++) {
        if (trial->groups[i]->size > largest && covers_all(trial, trial->group_axes[i])) {
            largest = trial->groups[i]->size;
            trial->order = space_leaves(&trial->space, trial->group_axes[i]);
        }
    }
    for (uint8_t i = 0; i < trial->order.count; i++) {
        trial->positions[trial->order.axes[i]] = i;
    }
}

static Sequence numbered(Trial *trial, Sequence axes) {
    axes = space_leaves(&trial->space, axes);
    for (int i = 0; i < axes.count; i++) {
        axes.axes[i] = trial->positions[axes.axes[i]];
    }
    return axes;
}

static bool combine_reductions(Trial *trial) {
    ReducedAxes *sets = trial->reduced;
    AxisSet all = (1U << trial->order.count) - 1;
    sets[0] = sets[1] = (ReducedAxes){0};
    for (int i = 0; i < trial->reduction_count; i++) {
        Sequence axes = numbered(trial, trial->reductions[i].axes);
        AxisSet set = 0;
        for (int j = 0; j < axes.count; j++) {
            set |= 1U << axes.axes[j];
        }
        bool is_first = !sets[0].axes || sets[0].axes == set;
        if (!is_first && set != (all & ~sets[0].axes)) {
            return false;
        }
        sets[!is_first].axes = set;
        sets[!is_first].inner |= trial->reductions[i].inner;
    }
    return !(sets[0].inner && sets[1].inner);
}

static bool is_large(const Trial *trial) {
    double count = 1;
    for (int i = 0; i < trial->order.count; i++) {
        count *= (double)size_hint(trial->space.axes[trial->order.axes[i]].extent);
    }
    return count >= LARGE_LOOP;
}

/* Whether the group would be evaluated again for each step of axes that are not its own. What does
 * not vary along the innermost axis is evaluated once a row, which is cheap enough. */
static bool repeats_too_much(Trial *trial, int index) {
    const Group *group = trial->groups[index];
    if (covers_all(trial, trial->group_axes[index])) {
        return false;
    }
    uint8_t innermost = trial->order.axes[trial->order.count - 1];
    bool varies_in_row = trial->space.axes[innermost].owners & (1U << index);
    return group->reduced[0].axes || (group->costly && varies_in_row && is_large(trial));
}

static bool conclude(Trial *trial) {
    if (trial->space.failed) {
        return false;
    }
    number_axes(trial);
    bool ok = !trial->space.failed;
    for (int i = 0; ok && i < trial->group_count; i++) {
        ok = !repeats_too_much(trial, i);
    }
    return ok && combine_reductions(trial) && !trial->space.failed;
}

static void renumber(Trial *trial, int index) {
    Group *group = trial->groups[index];
    Sequence axes = numbered(trial, trial->group_axes[index]);
    bool unchanged = axes.count == group->axis_count;
    for (int i = 0; i < axes.count; i++) {
        unchanged = unchanged && axes.axes[i] == i;
    }
    for (Member *member = group->first; member && !unchanged; member = member->next) {
        member->axes = numbered(trial, member_axes(trial, index, member));
    }
}

static void append(Group *group, Member *first, Member *last) {
    *(group->last ? &group->last->next : &group->first) = first;
    group->last = last;
    for (Member *member = first; member; member = member->next) {
        member->group = group;
        group->size++;
    }
}

static void commit(Trial *trial, Group *merged) {
    for (int i = 0; i < trial->group_count; i++) {
        renumber(trial, i);
    }
    for (int i = 0; i < trial->group_count; i++) {
        Group *group = trial->groups[i];
        if (group != merged) {
            append(merged, group->first, group->last);
            merged->costly |= group->costly;
        }
    }
    merged->axis_count = trial->order.count;
    for (int axis = 0; axis < merged->axis_count; axis++) {
        merged->extents[axis] = trial->space.axes[trial->order.axes[axis]].extent;
    }
    merged->reduced[0] = trial->reduced[0];
    merged->reduced[1] = trial->reduced[1];
}

static Group *largest_group(const Trial *trial) {
    Group *largest = NULL;
    for (int i = 0; i < trial->group_count; i++) {
        largest = largest && largest->size >= trial->groups[i]->size ? largest : trial->groups[i];
    }
    return largest;
}

static bool is_costly(const Node *node) {
    if (node->op->kind != OP_POINTWISE) {
        return false;
    }
    switch (primitive_info[node->op->which].effort) {
    case EFFORT_SIMPLE:
    case EFFORT_QUOTIENT:
    case EFFORT_MODULAR:
        return false;
    case EFFORT_SERIES:
    case EFFORT_PERIODIC:
    case EFFORT_POWER:
    case EFFORT_HASH:
        return true;
    }
    UNREACHABLE();
}

static void add_member(Fusion *fusion, Group *group, const Node *node, Sequence axes) {
    Member *member = &fusion->members[node->id];
    const Member *operand = &fusion->members[node->inputs[0]->base->id];
    member->axes = axes;
    if (node->op->kind == OP_REDUCTION) {
        member->reduction = member;
    } else if (node_only_moves(node) && operand->group == group) {
        member->reduction = operand->reduction;
    }
    append(group, member, member);
    group->costly |= is_costly(node);
}

/* Whether the node, a reduction, may join. If the merged loop has axes that its operand lacks, it
 * would be computed again at each step along them. That is accepted only where the kernel reduces
 * both ways, since one set of reductions then runs over just the axes that the other keeps. */
static bool has_room_for_reduction(Trial *trial) {
    return covers_all(trial, trial->node_axes) || trial->reduced[1].axes;
}

Group *merge_with_operands(Fusion *fusion, const Node *node, Group *const *groups, int count) {
    Trial trial;
    trial_init(&trial);
    const Layout *shape = member_shape(node);
    trial.node_axes = space_add(&trial.space, shape->sizes, shape->rank, NODE_OWNER);
    trial.order = trial.node_axes;

    for (int index = 0; index < count; index++) {
        add_group(&trial, groups[index]);
        for (int i = 0; i < member_read_count(node); i++) {
            const Member *producer = &fusion->members[node->inputs[i]->base->id];
            if (producer->group == groups[index]) {
                bind_operand(&trial, index, node, node->inputs[i], producer);
            }
        }
        bind_leftovers(&trial, index, NODE_OWNER | ((1U << index) - 1));
    }
    bool reduces = node->op->kind == OP_REDUCTION;
    if (reduces) {
        note_reduction(&trial, reduction_axes(&trial, node, trial.node_axes, true),
                       node->op->which != REDUCTION_SUM);
    }
    if (!conclude(&trial) || (reduces && !has_room_for_reduction(&trial))) {
        return NULL;
    }
    Group *merged = count ? largest_group(&trial) : ARENA_NEW(&fusion->arena, Group);
    commit(&trial, merged);
    add_member(fusion, merged, node, numbered(&trial, trial.node_axes));
    return merged;
}

Group *merge_siblings(const Member *a, const Member *b) {
    Trial trial;
    trial_init(&trial);
    add_group(&trial, a->group);
    add_group(&trial, b->group);
    trial.order = trial.group_axes[0];
    space_unify(&trial.space, member_axes(&trial, 0, a), member_axes(&trial, 1, b));
    bind_leftovers(&trial, 1, 1);
    if (!conclude(&trial) || !covers_all(&trial, trial.group_axes[0]) ||
        !covers_all(&trial, trial.group_axes[1])) {
        return NULL;
    }
    Group *merged = largest_group(&trial);
    commit(&trial, merged);
    return merged;
}

void merge_follower(Fusion *fusion, const Node *node, const Member *model) {
    add_member(fusion, model->group, node, model->axes);
}
