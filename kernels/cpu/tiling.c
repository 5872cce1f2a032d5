#include "kernels/cpu/tiling.h"

#include "base/integer.h"
#include "kernels/cpu/target.h"

enum {
    BOX_POINTS = 1 << 14,
    SLOT_RUN = 1 << 11,   /* along the vector axis, so that slots stay in the first cache */
    STRIDED_RUN = 1 << 8, /* likewise the lines that are visited again for their other elements */
    PACKED_SIDE = 64,
    PACKED_POINTS = 1 << 16,
    LEAST_DEPTH = 32, /* rows to a box, over which to spread the cost of a slot */
    MAX_TASKS = 128,
    WORK_PER_TASK = 1 << 17, /* points times cost: about five microseconds */
};

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
    value = value < low ? low : value;
    return value > high ? high : value;
}

int64_t point_product(const Point *counts, AxisSet axes) {
    int64_t product = 1;
    for (; axes; axes &= axes - 1) {
        product *= counts->at[__builtin_ctz(axes)];
    }
    return product;
}

bool point_advance(Point *index, const Point *counts, AxisSet axes) {
    for (int axis = last_axis(axes); axis >= 0; axis--) {
        if (axis_in(axes, axis)) {
            if (++index->at[axis] < counts->at[axis]) {
                return true;
            }
            index->at[axis] = 0;
        }
    }
    return false;
}

int64_t point_offset(const Point *index, const int64_t *strides, AxisSet axes) {
    int64_t offset = 0;
    for (; axes; axes &= axes - 1) {
        offset += index->at[__builtin_ctz(axes)] * strides[__builtin_ctz(axes)];
    }
    return offset;
}

int64_t point_lay_out(const Point *counts, AxisSet axes, int inner, int64_t pitch,
                      int64_t *strides) {
    int64_t size = 1;
    if (inner != NONE && axis_in(axes, inner)) {
        strides[inner] = 1;
        size = pitch;
    }
    for (int axis = last_axis(axes); axis >= 0; axis--) {
        if (axis_in(axes, axis) && axis != inner) {
            strides[axis] = size;
            size *= counts->at[axis];
        }
    }
    return size;
}

char *access_resolve(const Kernel *kernel, const Access *access, const Box *box, int64_t *strides) {
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        strides[axis] = quantity_at(access->strides[axis], box->sizes);
    }
    int64_t size = (int64_t)dtype_size(kernel->buffers.items[access->buffer]);
    return (char *)box->buffers[access->buffer] + quantity_at(access->offset, box->sizes) * size;
}

/* What the slots of a stage ask of its boxes. */
typedef struct {
    int64_t run;    /* the most along the vector axis */
    AxisSet dense;  /* along these, packed accesses are contiguous */
    AxisSet spread; /* along these, a slot's cost is shared */
} Needs;

static Needs find_needs(const Stage *stage) {
    Needs needs = {.run = stage->vector_axis == last_axis(stage->axes) ? BOX_POINTS : STRIDED_RUN};
    FOR_EACH(slot, &stage->slots) {
        int64_t run = slot->kind == SLOT_TOTAL ? BOX_POINTS : SLOT_RUN;
        if (slot->dense_axis != NONE) {
            needs.dense |= 1U << slot->dense_axis;
            run = STRIDED_RUN;
        } else if (slot->kind != SLOT_TOTAL) {
            needs.spread |=
                stage->axes & ~slot->axes & (slot->kind == SLOT_KEPT ? ~stage->outer : ~0U);
        }
        needs.run = run < needs.run ? run : needs.run;
    }
    return needs;
}

/* A float32 partial sum takes at most MAX_DEPTH additions. */
static void limit_depth(Tiling *tiling, const Stage *stage, AxisSet over) {
    int64_t room = MAX_DEPTH / point_product(&tiling->tile, over & stage->whole);
    for (int axis = last_axis(over); axis >= 0; axis--) {
        if (axis_in(over & ~stage->whole, axis)) {
            tiling->tile.at[axis] = clamp(room, 1, tiling->tile.at[axis]);
            room /= tiling->tile.at[axis];
        }
    }
}

static void choose_tile(Tiling *tiling, const Pipeline *pipeline, const Stage *stage) {
    Needs needs = find_needs(stage);
    const int64_t *extents = tiling->extents.at;
    int64_t *tile = tiling->tile.at;
    AxisSet chosen = stage->whole;
    int vector = stage->vector_axis;
    if (vector != NONE && !axis_in(chosen, vector)) {
        int64_t room = BOX_POINTS / point_product(&tiling->tile, chosen);
        int64_t run = clamp(room, needs.run < STRIDED_RUN ? needs.run : STRIDED_RUN, needs.run);
        int64_t even = divide_up(extents[vector], divide_up(extents[vector], run));
        tile[vector] = clamp(round_up(even, VECTOR_QUANTUM), 1, extents[vector]);
        chosen |= 1U << vector;
    }
    for (AxisSet rest = needs.dense & ~chosen; rest; rest &= rest - 1) {
        int64_t room = PACKED_POINTS / point_product(&tiling->tile, chosen);
        int axis = __builtin_ctz(rest);
        tile[axis] = clamp(clamp(room / 16 * 16, 16, PACKED_SIDE), 1, extents[axis]);
        chosen |= 1U << axis;
    }
    for (int axis = last_axis(stage->axes); axis >= 0; axis--) {
        if (axis_in(stage->axes & ~chosen, axis)) {
            int64_t room = BOX_POINTS / point_product(&tiling->tile, chosen);
            int64_t depth = point_product(&tiling->tile, chosen & needs.spread);
            tile[axis] =
                clamp(room, axis_in(needs.spread, axis) ? divide_up(LEAST_DEPTH, depth) : 1,
                      extents[axis]);
            chosen |= 1U << axis;
        }
    }
    FOR_EACH(slot, &stage->slots) {
        if (slot->kind == SLOT_PARTIAL) {
            limit_depth(tiling, stage, pipeline->kernel.code.items[slot->instruction].over);
        }
    }
}

/* Each part along the axes of a shared reduction needs totals of its own. This many parts keep the
 * totals small beside the work. */
static int64_t affordable_parts(const Tiling *tiling, AxisSet over) {
    int64_t points = point_product(&tiling->extents, over);
    return clamp(points / 256, clamp(points / LEAST_DEPTH, 1, 8), MAX_TASKS);
}

static void choose_parts(Tiling *tiling, const Pipeline *pipeline, const Stage *stage,
                         int64_t wanted) {
    for (int axis = 0; axis < pipeline->kernel.axis_count; axis++) {
        int64_t parts = axis_in(stage->axes, axis) ? wanted / tiling->task_count : 1;
        FOR_EACH(slot, &stage->slots) {
            AxisSet over = pipeline->kernel.code.items[slot->instruction].over;
            if (slot->kind != SLOT_KEPT && axis_in(over, axis)) {
                int64_t room = affordable_parts(tiling, over) / point_product(&tiling->parts, over);
                parts = room < parts ? room : parts;
            }
        }
        tiling->parts.at[axis] = clamp(parts, 1, tiling->boxes.at[axis]);
        tiling->task_count *= tiling->parts.at[axis];
    }
}

void tiling_choose(Tiling *tiling, const Pipeline *pipeline, const Stage *stage,
                   const int64_t *sizes) {
    static const Point ones = {{1, 1, 1, 1, 1, 1, 1, 1}};
    const Kernel *kernel = &pipeline->kernel;
    *tiling = (Tiling){ones, ones, ones, ones, .task_count = 1};
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        if (axis_in(stage->axes, axis)) {
            tiling->extents.at[axis] = quantity_at(kernel->extents[axis], sizes);
        }
    }
    tiling->tile = tiling->extents;
    if (stage->whole == stage->axes) {
        return;
    }
    choose_tile(tiling, pipeline, stage);
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        if (tiling->tile.at[axis] < tiling->extents.at[axis]) {
            tiling->boxes.at[axis] = divide_up(tiling->extents.at[axis], tiling->tile.at[axis]);
        }
    }
    double work = (double)point_product(&tiling->extents, stage->axes) * stage->point_cost;
    if (work >= 2 * WORK_PER_TASK) {
        choose_parts(tiling, pipeline, stage,
                     work < (double)MAX_TASKS * WORK_PER_TASK ? (int64_t)(work / WORK_PER_TASK)
                                                              : MAX_TASKS);
    }
}

/* The last vector of a row may start anywhere, so there is room for one more. An odd number of
 * cache lines spreads a column over all the sets of a cache, which transposing depends on. */
int64_t tiling_lay_out_slot(const Tiling *tiling, const Stage *stage, const Slot *slot,
                            int64_t *strides) {
    int64_t per_line = CACHE_LINE / (int64_t)dtype_size(slot->dtype);
    int64_t lines = divide_up(tiling->tile.at[stage->vector_axis] + MAX_LANES, per_line) | 1;
    return point_lay_out(&tiling->tile, slot->axes, stage->vector_axis, lines * per_line, strides);
}
