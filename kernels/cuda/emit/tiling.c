#include "kernels/cuda/emit/tiling.h"

enum {
    BLOCK_THREADS = 256,
    SMALL_BLOCK_THREADS = 128,
    LARGE_BLOCK_THREADS = 512, /* leaves each thread 128 registers */
    BUSY_BLOCKS = 512,         /* about four for each multiprocessor of a large card */
    MAX_WIDTH = 8,
    MAX_GRID_SIDE = 65535,
    STREAM_REGISTERS = 32,   /* for loads in flight */
    RESIDENT_REGISTERS = 64, /* for a row and its cross sums */
    LONG_CODE = 256,         /* instructions that hide latency without being unrolled */
    TINY_POINTS = 4096,      /* below this, only the launch itself takes time */
    ROWS_PER_SLOT = 64,      /* at most, so that a float32 partial sum does not drift */
    NARROW_LIMIT = 1 << 30,  /* leaves room for a loop's last increment */
};

/* What the choice is made from, in packs. */
typedef struct {
    int64_t rows;
    int64_t length;
    int registers; /* that one step holds */
    int most_steps;
    bool is_constant;
} LaunchShape;

int64_t points_at(const Kernel *kernel, AxisSet axes, const int64_t *sizes) {
    int64_t points = 1;
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        if (axis_in(axes, axis)) {
            points *= quantity_at(kernel->extents[axis], sizes);
        }
    }
    return points;
}

int64_t access_span(const Kernel *kernel, const Access *access, const int64_t *sizes) {
    int64_t span = 1;
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        span += (quantity_at(kernel->extents[axis], sizes) - 1) *
                quantity_at(access->strides[axis], sizes);
    }
    return span;
}

bool extents_are_constant(const Kernel *kernel, AxisSet axes) {
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        if (axis_in(axes, axis) && kernel->extents[axis].parameter) {
            return false;
        }
    }
    return true;
}

bool access_is_packed(const Kernel *kernel, const Access *access, int width) {
    int innermost = kernel->axis_count - 1;
    if (width == 1 || !quantity_is(access->strides[innermost], 1)) {
        return false;
    }
    bool packed = access->offset.parameter || access->offset.value % width == 0;
    for (int axis = 0; axis < innermost; axis++) {
        packed &= access->strides[axis].parameter || access->strides[axis].value % width == 0;
    }
    return packed;
}

static const Access *memory_access(const Kernel *kernel, const Instruction *instruction) {
    bool moves = instruction->opcode == LOOP_LOAD || instruction->opcode == LOOP_STORE;
    return moves ? &kernel->accesses.items[instruction->which] : NULL;
}

static bool is_aligned(const Kernel *kernel, const Access *access, int width,
                       const Launch *launch) {
    size_t size = dtype_size(kernel->buffers.items[access->buffer]);
    size_t alignment = size * width < VECTOR_BYTES ? size * width : VECTOR_BYTES;
    uintptr_t first = (uintptr_t)launch->buffers[access->buffer] +
                      (uintptr_t)quantity_at(access->offset, launch->sizes) * size;
    bool aligned = first % alignment == 0;
    for (int axis = 0; axis < kernel->axis_count - 1; axis++) {
        aligned &= quantity_at(access->strides[axis], launch->sizes) % width == 0;
    }
    return aligned;
}

/* One vector of the widest dtype in the main traffic, if the launch allows it. */
static int choose_width(const Kernel *kernel, const Launch *launch) {
    size_t widest = 0;
    FOR_EACH(instruction, &kernel->code) {
        const Access *access = memory_access(kernel, instruction);
        if (access && instruction->varies == kernel_axes(kernel) &&
            quantity_is(access->strides[kernel->axis_count - 1], 1)) {
            size_t size = dtype_size(kernel->buffers.items[access->buffer]);
            widest = size > widest ? size : widest;
        }
    }
    int width = (int)clamp_count(VECTOR_BYTES / (widest ? widest : sizeof(float)), 1, MAX_WIDTH);
    bool possible =
        quantity_at(kernel->extents[kernel->axis_count - 1], launch->sizes) % width == 0;
    FOR_EACH(instruction, &kernel->code) {
        const Access *access = memory_access(kernel, instruction);
        if (possible && access && access_is_packed(kernel, access, width)) {
            possible = is_aligned(kernel, access, width, launch);
        }
    }
    return possible ? width : 1;
}

static bool needs_wide_indices(const Kernel *kernel, const int64_t *sizes) {
    bool wide = points_at(kernel, kernel_axes(kernel), sizes) > NARROW_LIMIT;
    FOR_EACH(instruction, &kernel->code) {
        const Access *access = memory_access(kernel, instruction);
        wide |= access && access_span(kernel, access, sizes) > INT32_MAX;
    }
    return wide;
}

static LaunchShape measure(const Kernel *kernel, const Flow *flow, int width,
                           const int64_t *sizes) {
    LaunchShape box = {.rows = points_at(kernel, flow->kept, sizes) / (flow->is_column ? width : 1),
                       .length =
                           points_at(kernel, flow->looped, sizes) / (flow->is_column ? 1 : width),
                       .is_constant = extents_are_constant(kernel, flow->looped)};
    FOR_EACH(instruction, &kernel->code) {
        int64_t size = (int64_t)dtype_size(instruction->dtype);
        if (kernel_is_cross_sum(kernel, instruction)) {
            box.registers += width * (int)divide_up(size, 4);
        } else if (instruction->opcode == LOOP_LOAD && flow_is_swept(flow, instruction)) {
            bool has_lanes = axis_in(instruction->varies, kernel->axis_count - 1);
            box.registers += (int)divide_up(size * (has_lanes ? width : 1), 4);
        }
    }
    box.registers = box.registers ? box.registers : 1;
    box.most_steps = flow->bulk > LONG_CODE ? 1 : width > 1 ? 4 : 8;
    return box;
}

static int power_of_two_from(int64_t wanted, int least, int most) {
    int power = least;
    while (power < wanted && power < most) {
        power *= 2;
    }
    return power;
}

static int streaming_steps(const LaunchShape *box) {
    return (int)clamp_count(STREAM_REGISTERS / box->registers, 1, box->most_steps);
}

static void tile_pointwise(const LaunchShape *box, Tiling *tiling) {
    tiling->sweep_threads = BLOCK_THREADS;
    tiling->row_threads = 1;
    tiling->split = true;
    bool fills_card = box->length >= (int64_t)BUSY_BLOCKS * BLOCK_THREADS * 2;
    tiling->steps = fills_card ? streaming_steps(box) : 1;
}

static void share_rows(const LaunchShape *box, Tiling *tiling) {
    int coalesced = power_of_two_from(box->length, 1, WARP_THREADS);
    int64_t wanted = divide_up(box->length, streaming_steps(box));
    tiling->sweep_threads = power_of_two_from(wanted, coalesced, LARGE_BLOCK_THREADS);
    tiling->row_threads = (int)divide_up(SMALL_BLOCK_THREADS, tiling->sweep_threads);
}

/* Few columns go to narrower blocks, down to a cache line, before any is split. */
static void share_columns(const LaunchShape *box, Tiling *tiling) {
    bool many = box->rows >= (int64_t)BUSY_BLOCKS * WARP_THREADS;
    int side = many || tiling->width == 1 ? WARP_THREADS : WARP_THREADS / 4;
    int most = BLOCK_THREADS / power_of_two_from(box->rows, 1, side);
    tiling->sweep_threads =
        power_of_two_from(divide_up(box->length, streaming_steps(box)), 1, most);
    tiling->row_threads = BLOCK_THREADS / tiling->sweep_threads;
}

static void tile_reduction(const Flow *flow, const LaunchShape *box, Tiling *tiling) {
    if (flow->is_column) {
        share_columns(box, tiling);
    } else {
        share_rows(box, tiling);
    }
    int64_t steps = divide_up(box->length, tiling->sweep_threads);
    bool revisits = flow->pass_count > 1 || flow->cross_sum_count;
    bool fits = steps == 1 ||
                (steps * box->registers <= RESIDENT_REGISTERS && steps <= 4 * box->most_steps);
    if (fits && (revisits || box->is_constant)) {
        tiling->resident = true;
        tiling->steps = (int)steps;
        return;
    }
    if (tiling->sweep_threads > BLOCK_THREADS) {
        tiling->sweep_threads = BLOCK_THREADS;
    }
    tiling->steps = streaming_steps(box);
    tiling->split = divide_up(box->rows, tiling->row_threads) <= BUSY_BLOCKS / 4 &&
                    box->length >= (int64_t)8 * tiling->steps * tiling->sweep_threads;
}

Tiling tiling_for_launch(const Kernel *kernel, const Flow *flow, const Launch *launch) {
    Tiling tiling = {.width = 1, .sweep_threads = 1, .row_threads = 1, .steps = 1};
    if (kernel->axis_count == 0) {
        return tiling;
    }
    AxisSet axes = kernel_axes(kernel);
    tiling.wide = needs_wide_indices(kernel, launch->sizes);
    /* All tiny launches of a kernel share one variant, since compiling is what would take time. */
    if (!extents_are_constant(kernel, axes) && !flow->cross_sum_count &&
        points_at(kernel, axes, launch->sizes) <= TINY_POINTS) {
        tiling.sweep_threads = flow->reduces ? WARP_THREADS : BLOCK_THREADS;
        tiling.split = !flow->reduces;
        return tiling;
    }
    tiling.width = choose_width(kernel, launch);
    LaunchShape box = measure(kernel, flow, tiling.width, launch->sizes);
    if (flow->reduces) {
        tile_reduction(flow, &box, &tiling);
    } else {
        tile_pointwise(&box, &tiling);
    }
    return tiling;
}

Grid tiling_grid(const Kernel *kernel, const Flow *flow, const Tiling *tiling,
                 const int64_t *sizes) {
    int64_t rows = points_at(kernel, flow->kept, sizes) / (flow->is_column ? tiling->width : 1);
    int64_t length = points_at(kernel, flow->looped, sizes) / (flow->is_column ? 1 : tiling->width);
    Grid grid = {.parts = 1, .tiles = divide_up(rows, tiling->row_threads)};
    if (tiling->split) {
        int64_t rounds = divide_up(length, tiling->steps * tiling->sweep_threads);
        grid.parts = flow->reduces ? clamp_count(BUSY_BLOCKS / grid.tiles, 1, rounds / 2) : rounds;
    }
    if (flow->cross_sum_count) {
        grid.tiles = divide_up(grid.tiles, clamp_count(grid.tiles / BUSY_BLOCKS, 1, ROWS_PER_SLOT));
    }
    grid.parts = clamp_count(grid.parts, 1, MAX_GRID_SIDE);
    grid.tiles = clamp_count(grid.tiles, 1, MAX_GRID_SIDE);
    return grid;
}
