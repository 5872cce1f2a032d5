#include "compiler/passes/planning/loop_order.h"

typedef struct {
    const Group *group;
    const GroupAccess *accesses;
    size_t count;
} Traffic;

static double bytes_of(const Group *group, const GroupAccess *access) {
    double bytes = access->weight;
    for (int axis = 0; axis < group->axis_count; axis++) {
        bytes *= access->strides[axis] != 0 ? (double)size_hint(group->extents[axis]) : 1;
    }
    return bytes;
}

/* Each access votes, with its bytes, for the axis along which it takes the longer steps. */
static bool belongs_outside(const Traffic *traffic, int axis, int other) {
    double votes = 0;
    for (size_t i = 0; i < traffic->count; i++) {
        const GroupAccess *access = &traffic->accesses[i];
        int64_t own = size_hint(access->strides[axis]);
        int64_t others = size_hint(access->strides[other]);
        if (own && others && own != others) {
            votes += (own > others ? 1 : -1) * bytes_of(traffic->group, access);
        }
    }
    return votes > 0;
}

static bool can_merge(const Traffic *traffic, int outer, int inner) {
    AxisSet reduced = traffic->group->reduced[0].axes;
    if (((reduced >> outer) & 1) != ((reduced >> inner) & 1)) {
        return false;
    }
    for (size_t i = 0; i < traffic->count; i++) {
        const Size *strides = traffic->accesses[i].strides;
        if (!size_known_equal(strides[outer],
                              size_mul(strides[inner], traffic->group->extents[inner]))) {
            return false;
        }
    }
    return true;
}

LoopOrder loop_order_choose(const Group *group, const GroupAccess *accesses, size_t count) {
    Traffic traffic = {group, accesses, count};
    int sorted[MAX_AXES];
    for (int axis = 0; axis < group->axis_count; axis++) {
        int at = axis;
        for (; at > 0 && belongs_outside(&traffic, axis, sorted[at - 1]); at--) {
            sorted[at] = sorted[at - 1];
        }
        sorted[at] = axis;
    }

    LoopOrder order = {0};
    for (int i = 0; i < group->axis_count; i++) {
        if (i == 0 || !can_merge(&traffic, sorted[i - 1], sorted[i])) {
            order.extents[order.count++] = 1;
        }
        int loop = order.count - 1;
        order.extents[loop] = size_mul(order.extents[loop], group->extents[sorted[i]]);
        order.innermost[loop] = sorted[i];
    }
    return order;
}

AxisSet loop_order_map(const LoopOrder *order, AxisSet axes) {
    AxisSet loops = 0;
    for (int loop = 0; loop < order->count; loop++) {
        loops |= ((axes >> order->innermost[loop]) & 1) << loop;
    }
    return loops;
}
