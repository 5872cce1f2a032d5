#include "kernels/cpu/bundles.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum {
    BUNDLE = 256,
    COST_OF_ELEMENT = 16, /* in multiplications */
};

typedef struct {
    const LineTask *task;
    int across; /* the dimension along which lines are bundled, or -1 */
    int64_t bundle;
    int64_t counts[MAX_AXES]; /* of tasks along each dimension */
    atomic_bool has_faulted;
} Bundles;

/* Where one tensor's part of a bundle lies, in elements. */
typedef struct {
    void *data;
    int64_t first;
    int64_t along;
    int64_t across;
} Part;

static int64_t place(const Part *part, int64_t position, int64_t line) {
    return part->first + position * part->along + line * part->across;
}

static Part part_of(const Bundles *lines, const Strided *tensor, const int64_t *corner) {
    Part part = {tensor->data, 0, tensor->strides[lines->task->dim],
                 lines->across < 0 ? 0 : tensor->strides[lines->across]};
    for (int dim = 0; dim < lines->task->rank; dim++) {
        part.first += corner[dim] * tensor->strides[dim];
    }
    return part;
}

static Number combine(Reduction reduction, bool is_floating, Number a, Number b) {
    bool b_is_nan = is_floating && isnan(b.real);
    switch (reduction) {
    case REDUCTION_SUM:
        return is_floating ? (Number){.real = a.real + b.real}
                           : (Number){.integer = (int64_t)((uint64_t)a.integer + b.integer)};
    case REDUCTION_PROD:
        return is_floating ? (Number){.real = a.real * b.real}
                           : (Number){.integer = (int64_t)((uint64_t)a.integer * b.integer)};
    case REDUCTION_MAX:
        return b_is_nan || (is_floating ? b.real > a.real : b.integer > a.integer) ? b : a;
    case REDUCTION_MIN:
        return b_is_nan || (is_floating ? b.real < a.real : b.integer < a.integer) ? b : a;
    }
    UNREACHABLE();
}

static void scan(const LineTask *task, Part values, Part out, int64_t count) {
    DType dtype = task->dtype;
    int64_t length = task->sizes[task->dim];
    Number totals[BUNDLE];
    memset(totals, 0, (size_t)count * sizeof *totals);
    for (int64_t i = 0; i < length; i++) {
        int64_t position = task->reversed ? length - 1 - i : i;
        for (int64_t line = 0; line < count; line++) {
            int64_t from = place(&values, position, line);
            int64_t to = place(&out, position, line);
            if (dtype == DTYPE_FLOAT32) {
                totals[line].real += ((const float *)values.data)[from];
                ((float *)out.data)[to] = (float)totals[line].real;
            } else {
                totals[line] = combine(REDUCTION_SUM, dtype_is_floating(dtype), totals[line],
                                       dtype_load(dtype, values.data, from));
                dtype_store(dtype, out.data, to, totals[line]);
            }
        }
    }
}

static void start_totals(const LineTask *task, Part out, int64_t count) {
    int64_t size = (int64_t)dtype_size(task->dtype);
    Number identity = reduction_identity(task->reduction, task->dtype);
    if (task->reduction == REDUCTION_SUM && out.along == 1) {
        for (int64_t line = 0; line < count; line++) {
            memset((char *)out.data + place(&out, 0, line) * size, 0,
                   (size_t)(task->indexed_length * size));
        }
        return;
    }
    for (int64_t position = 0; position < task->indexed_length; position++) {
        if (task->reduction == REDUCTION_SUM && out.across == 1) {
            memset((char *)out.data + place(&out, position, 0) * size, 0, (size_t)(count * size));
            continue;
        }
        for (int64_t line = 0; line < count; line++) {
            dtype_store(task->dtype, out.data, place(&out, position, line), identity);
        }
    }
}

/* Returns false at an index that is out of range. */
static bool scatter(const LineTask *task, Part values, Part index, Part out, int64_t count) {
    DType dtype = task->dtype;
    bool adds_floats = dtype == DTYPE_FLOAT32 && task->reduction == REDUCTION_SUM;
    for (int64_t i = 0; i < task->sizes[task->dim]; i++) {
        for (int64_t line = 0; line < count; line++) {
            int64_t position = ((const int64_t *)index.data)[place(&index, i, line)];
            if (position < 0 || position >= task->indexed_length) {
                return false;
            }
            int64_t from = place(&values, i, line);
            int64_t to = place(&out, position, line);
            if (adds_floats) {
                ((float *)out.data)[to] += ((const float *)values.data)[from];
            } else {
                dtype_store(dtype, out.data, to,
                            combine(task->reduction, dtype_is_floating(dtype),
                                    dtype_load(dtype, out.data, to),
                                    dtype_load(dtype, values.data, from)));
            }
        }
    }
    return true;
}

static void run_bundle(void *context, int64_t number, int thread) {
    (void)thread;
    Bundles *lines = context;
    const LineTask *task = lines->task;
    int64_t corner[MAX_AXES];
    for (int dim = task->rank - 1; dim >= 0; dim--) {
        corner[dim] = number % lines->counts[dim] * (dim == lines->across ? lines->bundle : 1);
        number /= lines->counts[dim];
    }
    int64_t count = lines->across < 0 ? 1
                                      : smaller(lines->bundle,
                                                task->sizes[lines->across] - corner[lines->across]);
    Part values = part_of(lines, &task->values, corner);
    Part out = part_of(lines, &task->out, corner);
    if (task->kind == LINE_CUMSUM) {
        scan(task, values, out, count);
        return;
    }
    start_totals(task, out, count);
    if (!scatter(task, values, part_of(lines, &task->index, corner), out, count)) {
        lines->has_faulted = true;
    }
}

bool bundles_run(Workshop *workshop, const LineTask *task, Error *error) {
    Bundles lines = {task, .across = -1, .bundle = 1};
    int64_t line_count = 1;
    for (int dim = 0; dim < task->rank; dim++) {
        lines.counts[dim] = dim == task->dim ? 1 : task->sizes[dim];
        line_count *= lines.counts[dim];
        lines.across = lines.counts[dim] > 1 ? dim : lines.across;
    }
    double work = (double)line_count * (double)(task->sizes[task->dim] + task->indexed_length);
    int threads = workshop_threads(workshop, work * COST_OF_ELEMENT);
    int64_t task_count = line_count;
    if (lines.across >= 0) {
        /* Lines that are contiguous themselves gain only by overlapping their chains of sums. */
        int64_t extent = lines.counts[lines.across];
        int64_t widest = lines.across > task->dim ? BUNDLE : 4;
        int64_t parts = round_up(divide_up(extent, widest), line_count > extent ? 1 : threads);
        lines.bundle = divide_up(extent, parts);
        lines.counts[lines.across] = divide_up(extent, lines.bundle);
        task_count = line_count / extent * lines.counts[lines.across];
    }
    pool_run(workshop->pool, &(Job){run_bundle, &lines, task_count, threads});
    return !lines.has_faulted || device_fault(FAULT_INDEX, error);
}
