#include "kernels/cuda/lines.h"

#include <math.h>

#include "kernels/cuda/emit/scalar.h"
#include "kernels/cuda/emit/tiling.h"
#include "kernels/cuda/lines_arguments.h"
#include "kernels/cuda/scratch.h"

enum {
    MOST_BLOCKS = 1 << 16,
    BUSY_THREADS = 1 << 16,
    SHORTEST_SUM_RUN = 32,
    FIRST_SORT_RUN = 16, /* a power of two */
    SORT_ENTRY_BYTES = 16,
};

static const char arguments_source[] = {
#include "kernels/cuda/lines_arguments.h.inc"
};

static const char kernels_source[] = {
#include "kernels/cuda/lines.cuh.inc"
};

void lines_print(DType dtype, Text *out) {
    Arena arena = {0};
    bool floating = dtype_is_floating(dtype);
    const char *wide = floating ? "f64" : "i64";
    text_append(out, "#define COMBINE(first, second) (");
    for (Reduction reduction = 0; reduction < (Reduction)REDUCTION_COUNT; reduction++) {
        text_format(out, "a.reduction == %d ? %s(first, second) : ", reduction,
                    scalar_fold(&arena, reduction, floating ? DTYPE_FLOAT64 : DTYPE_INT64));
    }
    text_append(out, "0)\n");
    text_format(out,
                "typedef %s Stored;\ntypedef %s Wide;\n#define IS_FLOATING %d\n"
                "#define ADD add_%s\n#define MUL mul_%s\n"
                "#define WIDEN(value) ((Wide)%s)\n#define NARROW(value) ((Stored)%s)\n%s%s",
                scalar_stored_type(dtype), wide, floating, wide, wide,
                scalar_from_stored(&arena, dtype, "(value)"),
                scalar_to_stored(&arena, dtype, dtype == DTYPE_BOOL ? "(value != 0)" : "(value)"),
                arguments_source, kernels_source);
    arena_release(&arena);
}

/* Launches a thread for each of `places` places of each line. */
static bool launch(Lines *lines, DType dtype, const char *name, const LineArguments *arguments,
                   int64_t places, Error *error) {
    if (!lines->by_dtype[dtype]) {
        Text source = {0};
        lines_print(dtype, &source);
        lines->by_dtype[dtype] = modules_load(lines->modules, source.bytes, error);
        text_free(&source);
    }
    CUmodule module = lines->by_dtype[dtype];
    CUfunction function = NULL;
    int64_t blocks = divide_up(arguments->line_count * places, LINE_THREADS);
    return module &&
           GPU_CALL(lines->queue->gpu, error, cuModuleGetFunction, &function, module, name) &&
           queue_launch(lines->queue, function, clamp_count(blocks, 1, MOST_BLOCKS), 1,
                        LINE_THREADS, arguments, sizeof *arguments, error);
}

static LineArguments describe(const LineTask *task) {
    LineArguments arguments = {.line_count = 1,
                               .inner = 1,
                               .length = task->sizes[task->dim],
                               .limit = task->indexed_length,
                               .values = {task->values.data, task->values.strides[task->dim], {0}},
                               .index = {task->index.data, task->index.strides[task->dim], {0}},
                               .out = {task->out.data, task->out.strides[task->dim], {0}}};
    int axis = 0;
    for (int dim = task->rank - 1; dim >= 0; dim--) {
        if (dim != task->dim && task->sizes[dim] != 1) {
            arguments.sizes[axis] = task->sizes[dim];
            arguments.values.strides[axis] = task->values.strides[dim];
            arguments.index.strides[axis] = task->index.strides[dim];
            arguments.out.strides[axis] = task->out.strides[dim];
            arguments.line_count *= task->sizes[dim];
            arguments.inner *= dim > task->dim ? task->sizes[dim] : 1;
            axis++;
        }
    }
    return arguments;
}

static void reverse(LineOperand *operand, DType dtype, int64_t length) {
    operand->data = (char *)operand->data + (length - 1) * operand->step * dtype_size(dtype);
    operand->step = -operand->step;
}

/* A thread adds the totals of the runs before its own, so there are no more runs than their length.
 */
static bool cumsum(Lines *lines, DType dtype, LineArguments arguments, Error *error) {
    int64_t length = arguments.length;
    int64_t runs =
        clamp_count(BUSY_THREADS / arguments.line_count, 1, (int64_t)sqrt((double)length));
    arguments.run = clamp_count(divide_up(length, runs), SHORTEST_SUM_RUN, INT64_MAX);
    arguments.limit = divide_up(length, arguments.run);
    SCRATCH(scratch, &lines->queue->heap);
    if (arguments.limit > 1) {
        size_t bytes = (size_t)(arguments.line_count * arguments.limit) * sizeof(Number);
        arguments.to = scratch_take(&scratch, bytes, error);
        if (!arguments.to ||
            !launch(lines, dtype, "sum_runs", &arguments, arguments.limit, error)) {
            return false;
        }
    }
    arguments.from = arguments.to;
    return launch(lines, dtype, "cumsum", &arguments, arguments.limit, error);
}

static bool argsort(Lines *lines, DType dtype, LineArguments arguments, Error *error) {
    SCRATCH(scratch, &lines->queue->heap);
    size_t bytes = (size_t)(arguments.line_count * arguments.length) * SORT_ENTRY_BYTES;
    void *spare = NULL;
    for (int64_t sorted = FIRST_SORT_RUN;; sorted *= 2) {
        bool is_first = sorted == FIRST_SORT_RUN;
        bool is_last = sorted >= arguments.length;
        arguments.run = is_first ? sorted : sorted / 2;
        arguments.to = is_last ? NULL : spare ? spare : scratch_take(&scratch, bytes, error);
        bool ok =
            (is_last || arguments.to) && launch(lines, dtype, is_first ? "sort_runs" : "merge_runs",
                                                &arguments, arguments.length, error);
        if (!ok || is_last) {
            return ok;
        }
        spare = arguments.from;
        arguments.from = arguments.to;
    }
}

/* Lines that share their index, as the columns of an embedding do, share one sort of it. */
static bool scatter(Lines *lines, DType dtype, LineArguments arguments, Error *error) {
    LineArguments sort = {.line_count = 1,
                          .inner = 1,
                          .length = arguments.length,
                          .values = arguments.index,
                          .out = {.step = 1}};
    for (int axis = 0; axis < LINE_AXES && arguments.sizes[axis]; axis++) {
        bool is_shared = arguments.index.strides[axis] == 0;
        sort.sizes[axis] = is_shared ? 1 : arguments.sizes[axis];
        sort.out.strides[axis] = is_shared ? 0 : sort.line_count * sort.length;
        sort.line_count *= sort.sizes[axis];
    }
    SCRATCH(scratch, &lines->queue->heap);
    size_t bytes = (size_t)(sort.line_count * sort.length) * sizeof(int64_t);
    sort.out.data = scratch_take(&scratch, bytes, error);
    arguments.order = sort.out;
    return sort.out.data && argsort(lines, DTYPE_INT64, sort, error) &&
           launch(lines, dtype, "scatter", &arguments, arguments.length, error);
}

bool lines_run(Lines *lines, const LineTask *task, Error *error) {
    LineArguments arguments = describe(task);
    arguments.fault = lines->queue->fault;
    switch (task->kind) {
    case LINE_CUMSUM:
        if (task->reversed) {
            reverse(&arguments.values, task->dtype, arguments.length);
            reverse(&arguments.out, task->dtype, arguments.length);
        }
        return cumsum(lines, task->dtype, arguments, error);
    case LINE_ARGSORT:
        arguments.descending = task->reversed;
        return argsort(lines, task->dtype, arguments, error);
    case LINE_GATHER:
        return launch(lines, task->dtype, "gather", &arguments, arguments.length, error) &&
               queue_check_fault(lines->queue, error);
    case LINE_SCATTER:
        arguments.reduction = task->reduction;
        return scatter(lines, task->dtype, arguments, error) &&
               queue_check_fault(lines->queue, error);
    }
    UNREACHABLE();
}

bool lines_pack(Lines *lines, DType dtype, const Matrices *from, const int64_t sizes[3], void *to,
                Error *error) {
    LineTask task = {
        .rank = 3,
        .dim = 2,
        .sizes = {sizes[0], sizes[1], sizes[2]},
        .values = {from->data, {from->batch_stride, from->row_stride, from->column_stride}},
        .out = {to, {sizes[1] * sizes[2], sizes[2], 1}},
    };
    LineArguments arguments = describe(&task);
    return launch(lines, dtype, "copy_lines", &arguments, arguments.length, error);
}

bool lines_multiply(Lines *lines, const MatrixProduct *product, Error *error) {
    const Matrices *left = &product->left;
    const Matrices *right = &product->right;
    LineTask task = {
        .rank = 4,
        .dim = 3,
        .sizes = {product->batch, product->rows, product->columns, product->depth},
        .values = {left->data, {left->batch_stride, left->row_stride, 0, left->column_stride}},
        .index = {right->data, {right->batch_stride, 0, right->column_stride, right->row_stride}},
        .out = {product->out, {product->rows * product->columns, product->columns, 1, 0}},
    };
    LineArguments arguments = describe(&task);
    return launch(lines, product->dtype, "dot", &arguments, 1, error);
}
