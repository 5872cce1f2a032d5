#include "kernels/cpu/multiply.h"

#include "kernels/cpu/convert.h"

enum {
    /* Words of depth that a tile sums before it adds to the result. */
    MOST_DEPTH = 768,

    /* With up to this many rows, the right operand is read in place. */
    FEW_ROWS = 4 * TILE_ROWS,

    /* Then each pass takes this many of its rows, which a prefetcher can follow. */
    STREAMED_DEPTH = 16,

    /* Of a half result, a block waits in float32 until it is complete. */
    MOST_WIDE_ROWS = 256,
};

/* ---- Integers ---- */

static void multiply_integer_row(void *context, int64_t task, int thread) {
    (void)thread;
    const MatrixProduct *product = context;
    const Matrices *left = &product->left;
    const Matrices *right = &product->right;
    int64_t batch = task / product->rows;
    int64_t row_start = batch * left->batch_stride + task % product->rows * left->row_stride;
    for (int64_t column = 0; column < product->columns; column++) {
        int64_t column_start = batch * right->batch_stride + column * right->column_stride;
        uint64_t sum = 0;
        for (int64_t k = 0; k < product->depth; k++) {
            Number a = dtype_load(product->dtype, left->data, row_start + k * left->column_stride);
            Number b =
                dtype_load(product->dtype, right->data, column_start + k * right->row_stride);
            sum += (uint64_t)a.integer * (uint64_t)b.integer;
        }
        dtype_store(product->dtype, product->out, task * product->columns + column,
                    (Number){.integer = (int64_t)sum});
    }
}

/* ---- One block of a floating result ---- */

typedef struct {
    Workshop *workshop;
    const ProductKernels *kernels;
    MatrixProduct product;
    DType read_as;    /* the dtype of the operands by the time that tasks run */
    int64_t per_word; /* elements */
    int64_t depth;    /* in words, as is the next */
    int64_t block_depth;
    bool reads_in_place;
    Blocking blocking;
    size_t panel_bytes;
} Multiplication;

/* A block, and where its operands and its sums begin. */
typedef struct {
    int64_t task;
    Block block;
    const char *left;
    const char *right;
    const char *bias;
    char *sums;
    int64_t sums_pitch; /* in words */
    void *panels;
} BlockWork;

static void multiply_by_dots(const Multiplication *job, const BlockWork *work) {
    const MatrixProduct *product = &job->product;
    job->kernels->dots(&(Dots){.left = work->left,
                               .right = work->right,
                               .out = work->sums,
                               .bias = work->bias,
                               .left_stride = product->left.row_stride / job->per_word,
                               .right_stride = product->right.column_stride / job->per_word,
                               .out_stride = work->sums_pitch,
                               .rows = work->block.rows,
                               .depth = job->depth,
                               .columns = work->block.columns});
}

/* Some depth of the block's right operand, from the word `first` on. */
static Panels right_panels(const Multiplication *job, const BlockWork *work, int64_t first,
                           int64_t depth) {
    const ProductKernels *kernels = job->kernels;
    const Matrices *right = &job->product.right;
    Packing packing = {.from = work->right + first * right->row_stride * kernels->word_size,
                       .stride = right->row_stride,
                       .depth = depth,
                       .columns = work->block.columns,
                       .to = panels_in(kernels, work->panels, depth),
                       .pads = true};
    if (right->row_stride == 1) {
        packing.stride = right->column_stride / job->per_word;
        kernels->pack_columns(&packing);
    } else if (job->reads_in_place && job->per_word == 1 && right->row_stride > 0 &&
               packing.columns % kernels->lanes == 0) {
        return panels_of_matrix(kernels, (void *)packing.from, right->row_stride);
    } else {
        kernels->pack_rows(&packing);
    }
    return packing.to;
}

/* What will be packed after the depth up to `done`. */
static Preview next_right(const Multiplication *job, const BlockWork *work, int64_t done) {
    Block next;
    if (job->reads_in_place ||
        !blocking_look_ahead(job->workshop, &job->blocking, work->task, job->depth, &next, &done)) {
        return (Preview){0};
    }
    const Matrices *right = &job->product.right;
    int64_t size = (int64_t)dtype_size(job->read_as);
    int64_t depth = smaller(job->block_depth, job->depth - done) * job->per_word;
    int64_t start = next.batch * right->batch_stride + next.column * right->column_stride +
                    done * job->per_word * right->row_stride;
    bool by_columns = right->row_stride == 1;
    return preview_during(
        job->kernels, &work->block, 1,
        (Preview){.row = (const char *)right->data + start * size,
                  .length = (by_columns ? depth : next.columns) * size,
                  .pitch = (by_columns ? right->column_stride : right->row_stride) * size,
                  .rows = by_columns ? next.columns : depth});
}

static void multiply_by_tiles(const Multiplication *job, const BlockWork *work) {
    const ProductKernels *kernels = job->kernels;
    const Block *block = &work->block;
    int64_t left_pitch = job->product.left.row_stride * (int64_t)dtype_size(job->read_as);
    int64_t sums_pitch = work->sums_pitch * kernels->word_size;
    for (int64_t first = 0; first < job->depth; first += job->block_depth) {
        int64_t depth = smaller(job->block_depth, job->depth - first);
        Tile tile = tile_of_depth(depth, right_panels(job, work, first, depth), block->columns);
        Preview preview = next_right(job, work, first + depth);
        tile.preview = &preview;
        tile.accumulates = first > 0;
        tile.bias = first == 0 ? work->bias : NULL;
        tile.ahead = TILE_ROWS * left_pitch;
        for (int64_t row = 0; row < block->rows; row += TILE_ROWS) {
            const char *left = work->left + row * left_pitch + first * kernels->word_size;
            tile_aim(&tile, block->rows - row, left, left_pitch, work->sums + row * sums_pitch,
                     sums_pitch);
            kernels->multiply(&tile);
        }
    }
}

static BlockWork locate_block(const Multiplication *job, int64_t task, int thread) {
    const MatrixProduct *product = &job->product;
    const Matrices *left = &product->left;
    const Matrices *right = &product->right;
    Block block = blocking_block(&job->blocking, task);
    int64_t size = (int64_t)dtype_size(job->read_as);
    int64_t left_start = block.batch * left->batch_stride + block.row * left->row_stride;
    int64_t right_start = block.batch * right->batch_stride + block.column * right->column_stride;
    const char *bias = product->bias;
    return (BlockWork){.task = task,
                       .block = block,
                       .left = (char *)left->data + left_start * size,
                       .right = (char *)right->data + right_start * size,
                       .bias = bias ? bias + block.column * job->kernels->word_size : NULL,
                       .panels = workshop_scratch(job->workshop, thread)};
}

static void multiply_block(void *context, int64_t task, int thread) {
    const Multiplication *job = context;
    const MatrixProduct *product = &job->product;
    BlockWork work = locate_block(job, task, thread);
    const Block *block = &work.block;
    int64_t size = (int64_t)dtype_size(product->dtype);
    int64_t first_row = block->batch * product->rows + block->row;
    char *out = (char *)product->out + (first_row * product->columns + block->column) * size;
    bool narrows = dtype_is_half(product->dtype);
    work.sums = narrows ? (char *)work.panels + job->panel_bytes : out;
    work.sums_pitch = narrows ? block->columns : product->columns;

    if (job->reads_in_place && product->right.row_stride == 1) {
        multiply_by_dots(job, &work);
    } else {
        multiply_by_tiles(job, &work);
    }
    for (int64_t row = 0; narrows && row < block->rows; row++) {
        narrow_floats(product->dtype, (uint16_t *)out + row * product->columns,
                      (const float *)work.sums + row * work.sums_pitch, block->columns);
    }
}

/* ---- Preparing the operands ---- */

static Matrices transposed(Matrices matrices) {
    return (Matrices){matrices.data, matrices.batch_stride, matrices.column_stride,
                      matrices.row_stride};
}

/* One column lies in memory as one row does, and few rows are the faster case. No step is taken
 * along a dimension of size 1, so it may as well be the contiguous one. */
static MatrixProduct normalized(MatrixProduct product) {
    if (product.columns == 1 && !product.bias) {
        Matrices left = product.left;
        product.left = transposed(product.right);
        product.right = transposed(left);
        product.columns = product.rows;
        product.rows = 1;
    }
    product.left.row_stride = product.rows == 1 ? 0 : product.left.row_stride;
    product.left.column_stride = product.depth == 1 ? 1 : product.left.column_stride;
    if (product.columns == 1) {
        product.right.column_stride = product.right.row_stride != 1;
    }
    return product;
}

/* Whether each pair of neighbours along the depth can be read as one word. */
static bool pairs_up(const MatrixProduct *product) {
    return product->depth % 2 == 0 &&
           (product->left.column_stride != 1 || product->left.row_stride % 2 == 0) &&
           (product->right.row_stride != 1 || product->right.column_stride % 2 == 0);
}

static void choose_kernels(Multiplication *job) {
    const Workshop *workshop = job->workshop;
    DType dtype = job->product.dtype;
    bool takes_pairs = dtype == DTYPE_BFLOAT16 && workshop->bfloat16 && pairs_up(&job->product);
    job->read_as = takes_pairs ? dtype : dtype_info[dtype].computed_in;
    job->per_word = takes_pairs ? 2 : 1;
    job->depth = job->product.depth / job->per_word;
    job->kernels = takes_pairs              ? workshop->bfloat16
                   : dtype == DTYPE_FLOAT64 ? workshop->float64
                                            : workshop->float32;
}

typedef struct {
    void *data;
    size_t bytes;
} Copy;

/* Replaces the matrices by a copy whose rows are contiguous, unless they already suit. */
static bool make_rows_readable(const Multiplication *job, Matrices *matrices, int64_t rows,
                               int64_t columns, Copy *copy, Error *error) {
    const MatrixProduct *product = &job->product;
    if (matrices->column_stride == 1 && job->read_as == product->dtype) {
        return true;
    }
    int64_t batch = matrices->batch_stride ? product->batch : 1;
    copy->bytes = (size_t)(batch * rows * columns) * dtype_size(job->read_as);
    copy->data = allocator_take(job->workshop->allocator, copy->bytes, error);
    if (!copy->data) {
        return false;
    }
    convert_matrices(job->workshop, (Conversion){*matrices, product->dtype, copy->data,
                                                 job->read_as, batch, rows, columns});
    *matrices = (Matrices){copy->data, batch > 1 ? rows * columns : 0, columns, 1};
    return true;
}

/* Packing reads a matrix that lies by columns as well as one that lies by rows. */
static bool make_right_readable(Multiplication *job, Copy *copy, Error *error) {
    MatrixProduct *product = &job->product;
    if (product->right.row_stride != 1 && product->columns > 1) {
        return make_rows_readable(job, &product->right, product->depth, product->columns, copy,
                                  error);
    }
    Matrices columns = transposed(product->right);
    bool ok = make_rows_readable(job, &columns, product->columns, product->depth, copy, error);
    product->right = transposed(columns);
    return ok;
}

static bool run_blocks(Multiplication *job, int thread_count, Error *error) {
    const MatrixProduct *product = &job->product;
    const ProductKernels *kernels = job->kernels;
    int64_t block_words = job->workshop->block_bytes / kernels->word_size;
    bool narrows = dtype_is_half(product->dtype);
    job->reads_in_place = product->rows <= FEW_ROWS;
    job->block_depth = job->reads_in_place && job->depth * product->columns > 1 << 16
                           ? STREAMED_DEPTH
                           : round_up(even_piece(job->depth, MOST_DEPTH), MOST_LANES);
    job->block_depth = smaller(job->block_depth, job->depth);
    Blocking *blocking = &job->blocking;
    *blocking = (Blocking){product->batch, product->rows, product->columns,
                           narrows ? MOST_WIDE_ROWS : product->rows,
                           block_words / (job->block_depth + (narrows ? MOST_WIDE_ROWS / 2 : 0))};
    blocking_choose(blocking, kernels, thread_count);

    job->panel_bytes = (size_t)(panels_size(kernels, job->block_depth, blocking->block_columns) *
                                kernels->word_size);
    size_t sums_bytes =
        narrows ? (size_t)(blocking->block_rows * blocking->block_columns) * sizeof(float) : 0;
    Job tasks = {multiply_block, job, blocking_task_count(blocking), thread_count};
    return workshop_run(job->workshop, &tasks, job->panel_bytes + sums_bytes, error);
}

bool multiply_matrices(Workshop *workshop, const MatrixProduct *product, Error *error) {
    Multiplication job = {workshop, .product = normalized(*product)};
    MatrixProduct *own = &job.product;

    /* Reading an element of the right operand takes as long as several multiplications by it. */
    double work = (double)own->batch * (double)(own->rows + 4) * own->depth * own->columns;
    int thread_count = workshop_threads(workshop, work);
    if (!dtype_is_floating(own->dtype)) {
        pool_run(workshop->pool,
                 &(Job){multiply_integer_row, own, own->batch * own->rows, thread_count});
        return true;
    }
    choose_kernels(&job);
    Copy left = {0};
    Copy right = {0};
    bool ok = make_rows_readable(&job, &own->left, own->rows, own->depth, &left, error) &&
              make_right_readable(&job, &right, error) && run_blocks(&job, thread_count, error);
    allocator_give(workshop->allocator, left.data, left.bytes);
    allocator_give(workshop->allocator, right.data, right.bytes);
    return ok;
}
