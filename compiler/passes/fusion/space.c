#include "compiler/passes/fusion/space.h"

void space_init(Space *space) {
    space->count = 0;
    space->failed = false;
}

static uint8_t add_axis(Space *space, Size extent, Owners owners) {
    if (space->count == SPACE_CAPACITY) {
        space->failed = true;
        return 0;
    }
    space->axes[space->count] = (SpaceAxis){.extent = extent, .owners = owners};
    return (uint8_t)space->count++;
}

static void push(Space *space, Sequence *sequence, uint8_t axis) {
    if (sequence->count == MAX_AXES) {
        space->failed = true;
        return;
    }
    sequence->axes[sequence->count++] = axis;
}

Sequence space_add(Space *space, const Size *extents, int count, Owners owners) {
    Sequence sequence = {0};
    for (int i = 0; i < count; i++) {
        if (extents[i] != 1) {
            push(space, &sequence, add_axis(space, extents[i], owners));
        }
    }
    return sequence;
}

static void push_leaves(Space *space, Sequence *sequence, uint8_t axis) {
    const SpaceAxis *whole = &space->axes[axis];
    if (whole->part_count == 0) {
        push(space, sequence, axis);
    }
    for (int i = 0; i < whole->part_count; i++) {
        push_leaves(space, sequence, whole->parts[i]);
    }
}

void space_append(Space *space, Sequence *sequence, Sequence more) {
    for (int i = 0; i < more.count; i++) {
        push_leaves(space, sequence, more.axes[i]);
    }
}

Sequence space_leaves(Space *space, Sequence sequence) {
    Sequence leaves = {0};
    space_append(space, &leaves, sequence);
    return leaves;
}

/* Splits off an inner part of the given extent, which is smaller than the axis. */
static void split(Space *space, uint8_t axis, Size inner) {
    SpaceAxis *whole = &space->axes[axis];
    Size outer = size_div(whole->extent, inner);
    if (!size_known_equal(size_mul(outer, inner), whole->extent)) {
        space->failed = true;
        return;
    }
    whole->parts[0] = add_axis(space, outer, whole->owners);
    whole->parts[1] = add_axis(space, inner, whole->owners);
    whole->part_count = space->failed ? 0 : 2;
}

static void identify(Space *space, uint8_t kept, uint8_t other) {
    SpaceAxis *a = &space->axes[kept];
    SpaceAxis *b = &space->axes[other];
    if ((a->owners & b->owners) || !size_known_equal(a->extent, b->extent)) {
        space->failed = true;
        return;
    }
    a->owners |= b->owners;
    b->part_count = 1;
    b->parts[0] = kept;
}

void space_unify(Space *space, Sequence a, Sequence b) {
    while (!space->failed && a.count && b.count) {
        a = space_leaves(space, a);
        b = space_leaves(space, b);
        uint8_t left = a.axes[a.count - 1];
        uint8_t right = b.axes[b.count - 1];
        Size left_extent = space->axes[left].extent;
        Size right_extent = space->axes[right].extent;
        if (size_hint(left_extent) > size_hint(right_extent)) {
            split(space, left, right_extent);
        } else if (size_hint(left_extent) < size_hint(right_extent)) {
            split(space, right, left_extent);
        } else {
            if (left != right) {
                identify(space, left, right);
            }
            a.count--;
            b.count--;
        }
    }
    space->failed |= a.count || b.count;
}

/* Takes from the inner end of the sequence the axes that cover `size`. */
static Sequence take(Space *space, Sequence *sequence, Size size) {
    int first = sequence->count;
    Size left = size;
    while (!space->failed && left != 1) {
        if (first == 0) {
            space->failed = true;
            break;
        }
        uint8_t axis = sequence->axes[first - 1];
        Size extent = space->axes[axis].extent;
        if (size_hint(extent) > size_hint(left)) {
            split(space, axis, left);
            *sequence = space_leaves(space, *sequence);
            first++;
            continue;
        }
        Size rest = size_known_equal(left, extent) ? 1 : size_div(left, extent);
        space->failed |= !size_known_equal(size_mul(rest, extent), left);
        left = rest;
        first--;
    }
    Sequence taken = {0};
    for (int i = first; !space->failed && i < sequence->count; i++) {
        push(space, &taken, sequence->axes[i]);
    }
    sequence->count -= taken.count;
    return taken;
}

void space_deal(Space *space, Sequence sequence, const Layout *shape, Sequence *by_dim) {
    sequence = space_leaves(space, sequence);
    for (int dim = shape->rank - 1; dim >= 0; dim--) {
        by_dim[dim] = take(space, &sequence, shape->sizes[dim]);
    }
    space->failed |= sequence.count > 0;
}

Sequence space_select(Space *space, Sequence sequence, const Layout *shape, DimSet dims) {
    Sequence by_dim[MAX_RANK];
    space_deal(space, sequence, shape, by_dim);
    Sequence selected = {0};
    for (int dim = 0; dim < shape->rank; dim++) {
        if (dims & (1U << dim)) {
            space_append(space, &selected, by_dim[dim]);
        }
    }
    return selected;
}
