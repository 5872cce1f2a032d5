#include "kernels/cpu/totals.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK = 8, /* loops of a fixed length are vectorised at -O2 */
};

Totals totals_plan(const Instruction *reduction, const Stage *stage, const Tiling *tiling) {
    AxisSet axes = reduction->varies;
    int inner = stage_is_along_vector(stage, axes) ? stage->vector_axis : last_axis(axes);
    Totals totals = {reduction, .inner_axis = inner,
                     .copy_count = point_product(&tiling->parts, reduction->over)};
    totals.size = point_lay_out(&tiling->extents, axes, inner,
                                inner == NONE ? 1 : tiling->extents.at[inner], totals.strides);
    return totals;
}

static void fill(const Instruction *reduction, DType dtype, void *data, int64_t count) {
    if (reduction->which == REDUCTION_SUM) {
        memset(data, 0, (size_t)count * dtype_size(dtype));
        return;
    }
    size_t size = dtype_size(dtype);
    size_t bytes = (size_t)count * size;
    dtype_store(dtype, data, 0, reduction_identity(reduction->which, reduction->dtype));
    for (size_t done = size; done < bytes; done *= 2) {
        memcpy((char *)data + done, data, done < bytes - done ? done : bytes - done);
    }
}

static DType number_dtype(const Instruction *reduction) {
    return dtype_is_floating(reduction->dtype) ? DTYPE_FLOAT64 : DTYPE_INT64;
}

void totals_clear(const Totals *totals) {
    fill(totals->reduction, number_dtype(totals->reduction), totals->numbers,
         totals->size * totals->copy_count);
}

void totals_clear_partial(const Instruction *reduction, void *partial, int64_t count) {
    fill(reduction, reduction->dtype, partial, count);
}

Number *totals_at(const Totals *totals, const Tiling *tiling, const Point *part,
                  const Point *first) {
    int64_t copy_strides[MAX_AXES];
    AxisSet over = totals->reduction->over;
    point_lay_out(&tiling->parts, over, NONE, 1, copy_strides);
    return totals->numbers + point_offset(part, copy_strides, over) * totals->size +
           point_offset(first, totals->strides, totals->reduction->varies);
}

static double combine_reals(Reduction reduction, double a, double b) {
    switch (reduction) {
    case REDUCTION_SUM:
        return a + b;
    case REDUCTION_PROD:
        return a * b;
    case REDUCTION_MAX:
        return a < b || isnan(b) ? b : a;
    case REDUCTION_MIN:
        return a > b || isnan(b) ? b : a;
    }
    UNREACHABLE();
}

static int64_t combine_integers(Reduction reduction, int64_t a, int64_t b) {
    switch (reduction) {
    case REDUCTION_SUM:
        return (int64_t)((uint64_t)a + (uint64_t)b);
    case REDUCTION_PROD:
        return (int64_t)((uint64_t)a * (uint64_t)b);
    case REDUCTION_MAX:
        return a < b ? b : a;
    case REDUCTION_MIN:
        return a > b ? b : a;
    }
    UNREACHABLE();
}

/* Returns how many it added. */
static int64_t add_blocks(double *restrict into, const void *restrict from, DType dtype,
                          int64_t count) {
    int64_t done = 0;
    for (; dtype == DTYPE_FLOAT32 && done + BLOCK <= count; done += BLOCK) {
        for (int i = 0; i < BLOCK; i++) {
            into[done + i] += ((const float *)from)[done + i];
        }
    }
    for (; dtype == DTYPE_FLOAT64 && done + BLOCK <= count; done += BLOCK) {
        for (int i = 0; i < BLOCK; i++) {
            into[done + i] += ((const double *)from)[done + i];
        }
    }
    return done;
}

static void combine_row(Reduction reduction, Number *into, const void *from, DType dtype,
                        int64_t count) {
    int64_t i = reduction == REDUCTION_SUM ? add_blocks(&into->real, from, dtype, count) : 0;
    for (; i < count; i++) {
        if (dtype == DTYPE_FLOAT32) {
            into[i].real = combine_reals(reduction, into[i].real, ((const float *)from)[i]);
        } else if (dtype == DTYPE_FLOAT64) {
            into[i].real = combine_reals(reduction, into[i].real, ((const double *)from)[i]);
        } else {
            into[i].integer =
                combine_integers(reduction, into[i].integer, dtype_load(dtype, from, i).integer);
        }
    }
}

void totals_add_partial(const Totals *totals, Number *first, const SlotView *partial,
                        const Point *counts) {
    const Instruction *reduction = totals->reduction;
    AxisSet rows = reduction->varies & ~(1U << totals->inner_axis);
    int64_t size = (int64_t)dtype_size(reduction->dtype);
    Point row = {0};
    do {
        combine_row(reduction->which, first + point_offset(&row, totals->strides, rows),
                    (char *)partial->data + point_offset(&row, partial->strides, rows) * size,
                    reduction->dtype, counts->at[totals->inner_axis]);
    } while (point_advance(&row, counts, rows));
}

void totals_finish(const Totals *totals, const Tiling *tiling, char *to, const int64_t *strides) {
    const Instruction *reduction = totals->reduction;
    for (int64_t copy = 1; copy < totals->copy_count; copy++) {
        combine_row(reduction->which, totals->numbers, totals->numbers + copy * totals->size,
                    number_dtype(reduction), totals->size);
    }
    int inner = totals->inner_axis;
    AxisSet rows = inner == NONE ? 0 : reduction->varies & ~(1U << inner);
    int64_t count = inner == NONE ? 1 : tiling->extents.at[inner];
    int64_t step = inner == NONE ? 0 : strides[inner];
    Point row = {0};
    do {
        const Number *from = totals->numbers + point_offset(&row, totals->strides, rows);
        int64_t offset = point_offset(&row, strides, rows);
        for (int64_t i = 0; i < count; i++) {
            if (reduction->dtype == DTYPE_FLOAT32) {
                ((float *)to)[offset + i * step] = (float)from[i].real;
            } else {
                dtype_store(reduction->dtype, to, offset + i * step, from[i]);
            }
        }
    } while (point_advance(&row, &tiling->extents, rows));
}
