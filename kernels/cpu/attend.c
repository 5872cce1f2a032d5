#include "kernels/cpu/attend.h"

#include <math.h>
#include <string.h>

enum {
    FORWARD_KEYS = 512,
    BACKWARD_KEYS = 256,
    QUERY_BLOCK = 16 * TILE_ROWS,
    TASKS_PER_THREAD = 4,
};

/* ---- One head ---- */

/* Rows of floats. */
typedef struct {
    float *data;
    int64_t pitch;
} Rows;

static float *row_at(Rows rows, int64_t row) {
    return rows.data + row * rows.pitch;
}

static Rows rows_from(Rows rows, int64_t row) {
    return (Rows){row_at(rows, row), rows.pitch};
}

typedef struct {
    const Attention *attention;
    const ProductKernels *products;
    const RowKernels *kernels;
    int64_t batch;
    int64_t head;
    int64_t key_head;
    float *scratch; /* what has not been taken yet */

    /* The block of keys in progress. */
    int64_t first_key;
    int64_t key_count;
} Head;

typedef struct {
    Workshop *workshop;
    const Attention *attention;
    int64_t queries_per_task;
} Attending;

static Head open_head(const Attending *job, int64_t number, int thread) {
    const Attention *attention = job->attention;
    int64_t head = number % attention->heads;
    return (Head){.attention = attention,
                  .products = job->workshop->float32,
                  .kernels = job->workshop->rows,
                  .batch = number / attention->heads,
                  .head = head,
                  .key_head = head / (attention->heads / attention->key_heads),
                  .scratch = workshop_scratch(job->workshop, thread)};
}

static Rows rows_in(const Strided *tensor, int64_t batch, int64_t head) {
    float *data = tensor->data;
    return (Rows){data + batch * tensor->strides[0] + head * tensor->strides[1],
                  tensor->strides[2]};
}

static Rows own_rows(const Head *head, const Strided *tensor) {
    return rows_in(tensor, head->batch, head->head);
}

/* The current block of the keys or values, which a group of heads shares. */
static Rows shared_rows(const Head *head, const Strided *tensor) {
    return rows_from(rows_in(tensor, head->batch, head->key_head), head->first_key);
}

static float *take_scratch(Head *head, int64_t count) {
    float *taken = head->scratch;
    head->scratch += round_up(count, MOST_LANES);
    return taken;
}

/* An odd number of cache lines, so that a column of scores spreads over the cache. */
static int64_t score_pitch(int64_t keys) {
    return (divide_up(keys, MOST_LANES) | 1) * MOST_LANES;
}

static Panels pack_as_rows(Head *head, Rows from, int64_t count) {
    int64_t features = head->attention->features;
    float *room = take_scratch(head, panels_size(head->products, count, features));
    Packing packing = {
        from.data,   from.pitch, count, features, panels_in(head->products, room, count),
        .pads = true};
    head->products->pack_rows(&packing);
    return packing.to;
}

static Panels pack_as_columns(Head *head, Rows from, int64_t count) {
    int64_t features = head->attention->features;
    float *room = take_scratch(head, panels_size(head->products, features, count));
    Packing packing = {
        from.data,   from.pitch, features, count, panels_in(head->products, room, features),
        .pads = true};
    head->products->pack_columns(&packing);
    return packing.to;
}

/* Scratch enough for that many rows in either form. */
static int64_t packed_size(const ProductKernels *products, int64_t count, int64_t features) {
    int64_t as_rows = panels_size(products, count, features);
    int64_t as_columns = panels_size(products, features, count);
    return round_up(as_rows > as_columns ? as_rows : as_columns, MOST_LANES);
}

static void multiply_rows(const Head *head, Tile tile, int64_t rows, Rows left, Rows out) {
    tile_aim(&tile, rows, left.data, left.pitch * (int64_t)sizeof(float), out.data,
             out.pitch * (int64_t)sizeof(float));
    head->products->multiply(&tile);
}

static Tile accumulating(Tile tile) {
    tile.accumulates = true;
    return tile;
}

static void clear_rows(Rows rows, int64_t count, int64_t length) {
    for (int64_t row = 0; row < count; row++) {
        memset(row_at(rows, row), 0, (size_t)length * sizeof(float));
    }
}

/* ---- Masks ---- */

/* Of the first `count` keys of the block, how many causality lets the query see. */
static int64_t causal_count(const Head *head, int64_t query, int64_t count) {
    int64_t visible = query + 1 - head->first_key;
    return !head->attention->is_causal ? count : visible < 0 ? 0 : smaller(visible, count);
}

static const float *mask_row(const Head *head, int64_t query) {
    const Strided *mask = &head->attention->mask;
    return mask->data ? row_at(own_rows(head, mask), query) + head->first_key : NULL;
}

/* How many keys of the block any of these queries needs. */
static int64_t keys_needed(const Head *head, int64_t first, int64_t queries) {
    int64_t count = causal_count(head, first + queries - 1, head->key_count);
    if (!head->attention->mask.data) {
        return count;
    }
    bool is_shared = head->attention->mask.strides[2] == 0;
    int64_t needed = 0;
    for (int64_t query = first + queries - 1; query >= first; query -= is_shared ? queries : 1) {
        needed += head->kernels->count_unmasked(mask_row(head, query) + needed, count - needed);
    }
    return needed;
}

static Scores scores_of(const Head *head, float *values, int64_t query, int64_t count) {
    return (Scores){values, mask_row(head, query), causal_count(head, query, count), count,
                    head->attention->scale};
}

/* ---- Forward ---- */

/* The softmax of one query so far. */
typedef struct {
    float peak;
    float total; /* of exp(score - peak) */
} Running;

static float shift_for(float peak) {
    return peak == -INFINITY ? 0 : peak;
}

/* Turns the tile's scores into weights, and brings what has been summed so far to their scale. */
static void weigh(const Head *head, Rows scores, int64_t first, int64_t queries, int64_t count,
                  Running *running) {
    const RowKernels *kernels = head->kernels;
    Rows out = own_rows(head, &head->attention->out);
    Scores rows[TILE_ROWS];
    float peaks[TILE_ROWS];
    for (int64_t i = 0; i < queries; i++) {
        rows[i] = scores_of(head, row_at(scores, i), first + i, count);
        peaks[i] = kernels->mask_scores(&rows[i]);
    }
    for (int64_t i = 0; i < queries; i++) {
        if (peaks[i] > running[i].peak && running[i].peak > -INFINITY) {
            float factor = expf(running[i].peak - peaks[i]);
            running[i].total *= factor;
            kernels->scale(row_at(out, first + i), head->attention->features, factor);
        }
        running[i].peak = peaks[i] > running[i].peak ? peaks[i] : running[i].peak;
        running[i].total += kernels->exponentiate(&rows[i], shift_for(running[i].peak));
    }
}

static void attend_to_block(Head head, int64_t first, int64_t end, Running *running) {
    const Attention *attention = head.attention;
    Rows queries = own_rows(&head, &attention->query);
    Rows out = own_rows(&head, &attention->out);
    head.key_count = causal_count(&head, end - 1, head.key_count);
    Panels keys = pack_as_columns(&head, shared_rows(&head, &attention->key), head.key_count);
    Panels values = pack_as_rows(&head, shared_rows(&head, &attention->value), head.key_count);
    Rows scores = {head.scratch, score_pitch(head.key_count)};
    for (int64_t query = first; query < end; query += TILE_ROWS) {
        int64_t rows = smaller(TILE_ROWS, end - query);
        int64_t count = keys_needed(&head, query, rows);
        if (count > 0) {
            int64_t whole_vectors = round_up(count, head.products->lanes);
            multiply_rows(&head, tile_of_depth(attention->features, keys, whole_vectors), rows,
                          rows_from(queries, query), scores);
            weigh(&head, scores, query, rows, count, running + (query - first));
            multiply_rows(&head, accumulating(tile_of_depth(count, values, attention->features)),
                          rows, scores, rows_from(out, query));
        }
    }
}

/* A query that sees no key gets zeros, and a total of 1. */
static void finish_query(const Head *head, int64_t query, Running running) {
    const Attention *attention = head->attention;
    float total = running.total == 0 ? 1 : running.total;
    head->kernels->scale(row_at(own_rows(head, &attention->out), query), attention->features,
                         1 / total);
    if (attention->log_totals.data) {
        *row_at(own_rows(head, &attention->log_totals), query) =
            shift_for(running.peak) + logf(total);
    }
}

static void attend_task(void *context, int64_t task, int thread) {
    const Attending *job = context;
    const Attention *attention = job->attention;
    int64_t parts = divide_up(attention->queries, job->queries_per_task);
    Head head = open_head(job, task / parts, thread);
    int64_t first = task % parts * job->queries_per_task;
    int64_t count = smaller(job->queries_per_task, attention->queries - first);
    Running *running = (Running *)take_scratch(&head, 2 * count);
    for (int64_t i = 0; i < count; i++) {
        running[i] = (Running){-INFINITY, 0};
    }
    clear_rows(rows_from(own_rows(&head, &attention->out), first), count, attention->features);
    for (; head.first_key < attention->keys; head.first_key += FORWARD_KEYS) {
        head.key_count = smaller(FORWARD_KEYS, attention->keys - head.first_key);
        attend_to_block(head, first, first + count, running);
    }
    for (int64_t i = 0; i < count; i++) {
        finish_query(&head, first + i, running[i]);
    }
}

static int threads_for(const Workshop *workshop, const Attention *attention) {
    double heads = (double)(attention->batch * attention->heads);
    return workshop_threads(workshop, 2 * heads * (double)(attention->queries + TILE_ROWS) *
                                          (double)(attention->keys * attention->features));
}

/* Each task packs the keys again, so a head is cut only if threads would otherwise wait. */
bool attend(Workshop *workshop, const Attention *attention, Error *error) {
    int threads = threads_for(workshop, attention);
    int64_t heads = attention->batch * attention->heads;
    int64_t parts = heads % threads ? divide_up(TASKS_PER_THREAD * threads, heads) + 1 : 1;
    Attending job = {workshop, attention,
                     round_up(divide_up(attention->queries, parts), QUERY_BLOCK)};
    int64_t keys = smaller(FORWARD_KEYS, attention->keys);
    int64_t floats = round_up(2 * job.queries_per_task, MOST_LANES) +
                     2 * packed_size(workshop->float32, keys, attention->features) +
                     TILE_ROWS * score_pitch(keys);
    Job tasks = {attend_task, &job, heads * divide_up(attention->queries, job.queries_per_task),
                 threads};
    return workshop_run(workshop, &tasks, (size_t)floats * sizeof(float), error);
}

/* ---- Backward ---- */

/* A block of keys, and the weights and score gradients of a block of queries against it. */
typedef struct {
    Panels key_columns;
    Panels value_columns;
    Panels key_rows;
    Rows weights;
    Rows slopes;
} KeyBlock;

/* Fills some rows of the block, from `row` on, and adds to the gradients of their queries. */
static void differentiate_tile(const Head *head, const KeyBlock *block, int64_t row, int64_t query,
                               int64_t rows, int64_t count) {
    const Attention *attention = head->attention;
    Rows weights = rows_from(block->weights, row);
    Rows slopes = rows_from(block->slopes, row);
    int64_t whole_vectors = round_up(count, head->products->lanes);
    multiply_rows(head, tile_of_depth(attention->features, block->key_columns, whole_vectors), rows,
                  rows_from(own_rows(head, &attention->query), query), weights);
    multiply_rows(head, tile_of_depth(attention->features, block->value_columns, whole_vectors),
                  rows, rows_from(own_rows(head, &attention->out), query), slopes);
    for (int64_t i = 0; i < rows; i++) {
        Scores scores = scores_of(head, row_at(weights, i), query + i, count);
        head->kernels->differentiate(
            &scores, *row_at(own_rows(head, &attention->log_totals), query + i), row_at(slopes, i),
            *row_at(own_rows(head, &attention->expectations), query + i));
    }
    multiply_rows(head, accumulating(tile_of_depth(count, block->key_rows, attention->features)),
                  rows, slopes, rows_from(own_rows(head, &attention->query_gradient), query));
}

/* gradient[key] += the sum over the queries of factors[query][key] * operand[query]. `counts` has
 * the keys that each tile of queries has filled in. The rest are zeros. */
static void add_transposed(Head head, Rows factors, Rows operand, int64_t queries,
                           const int64_t *counts, int64_t keys, const Strided *gradient) {
    if (!gradient->data) {
        return;
    }
    Panels packed = pack_as_rows(&head, operand, queries);
    Rows out = rows_from(own_rows(&head, gradient), head.first_key);
    int64_t skipped = 0;
    for (int64_t key = 0; key < keys; key += TILE_ROWS) {
        while (counts[skipped / TILE_ROWS] <= key) {
            skipped += TILE_ROWS;
        }
        Panels rest = packed;
        rest.data = (float *)packed.data + skipped * packed.pitch;
        Tile tile = accumulating(tile_of_depth(queries - skipped, rest, head.attention->features));
        tile.step = factors.pitch;
        multiply_rows(&head, tile, keys - key, (Rows){row_at(factors, skipped) + key, 1},
                      rows_from(out, key));
    }
}

static void differentiate_block(const Head *head, const KeyBlock *block, int64_t first) {
    const Attention *attention = head->attention;
    int64_t queries = smaller(QUERY_BLOCK, attention->queries - first);
    int64_t counts[QUERY_BLOCK / TILE_ROWS];
    int64_t keys = 0;
    for (int64_t row = 0; row < queries; row += TILE_ROWS) {
        int64_t count = keys_needed(head, first + row, smaller(TILE_ROWS, queries - row));
        counts[row / TILE_ROWS] = count;
        keys = count > keys ? count : keys;
    }
    if (keys == 0) {
        return;
    }
    for (int64_t row = 0; row < queries; row += TILE_ROWS) {
        int64_t rows = smaller(TILE_ROWS, queries - row);
        int64_t count = counts[row / TILE_ROWS];
        if (count > 0) {
            differentiate_tile(head, block, row, first + row, rows, count);
        }
        int64_t pitch = block->weights.pitch;
        clear_rows((Rows){row_at(block->weights, row) + count, pitch}, rows, keys - count);
        clear_rows((Rows){row_at(block->slopes, row) + count, pitch}, rows, keys - count);
    }
    add_transposed(*head, block->weights, rows_from(own_rows(head, &attention->out), first),
                   queries, counts, keys, &attention->value_gradient);
    add_transposed(*head, block->slopes, rows_from(own_rows(head, &attention->query), first),
                   queries, counts, keys, &attention->key_gradient);
}

static void differentiate_keys(Head head) {
    const Attention *attention = head.attention;
    Rows keys = shared_rows(&head, &attention->key);
    int64_t pitch = score_pitch(head.key_count);
    KeyBlock block;
    block.key_columns = pack_as_columns(&head, keys, head.key_count);
    block.key_rows = pack_as_rows(&head, keys, head.key_count);
    block.value_columns =
        pack_as_columns(&head, shared_rows(&head, &attention->value), head.key_count);
    block.weights = (Rows){take_scratch(&head, QUERY_BLOCK * pitch), pitch};
    block.slopes = (Rows){take_scratch(&head, QUERY_BLOCK * pitch), pitch};
    for (int64_t first = 0; first < attention->queries; first += QUERY_BLOCK) {
        differentiate_block(&head, &block, first);
    }
}

static void clear_gradient(const Head *head, const Strided *gradient, int64_t rows) {
    if (gradient->data) {
        clear_rows(own_rows(head, gradient), rows, head->attention->features);
    }
}

static void differentiate_head(void *context, int64_t task, int thread) {
    Head head = open_head(context, task, thread);
    const Attention *attention = head.attention;
    clear_gradient(&head, &attention->query_gradient, attention->queries);
    clear_gradient(&head, &attention->key_gradient, attention->keys);
    clear_gradient(&head, &attention->value_gradient, attention->keys);
    for (; head.first_key < attention->keys; head.first_key += BACKWARD_KEYS) {
        head.key_count = smaller(BACKWARD_KEYS, attention->keys - head.first_key);
        differentiate_keys(head);
    }
}

bool attend_backward(Workshop *workshop, const Attention *attention, Error *error) {
    int64_t keys = smaller(BACKWARD_KEYS, attention->keys);
    int64_t floats = 3 * packed_size(workshop->float32, keys, attention->features) +
                     packed_size(workshop->float32, QUERY_BLOCK, attention->features) +
                     2 * QUERY_BLOCK * score_pitch(keys);
    Attending job = {workshop, attention, attention->queries};
    Job tasks = {differentiate_head, &job, attention->batch * attention->heads,
                 threads_for(workshop, attention)};
    return workshop_run(workshop, &tasks, (size_t)floats * sizeof(float), error);
}
