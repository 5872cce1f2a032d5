/* The reference loops that work along one dimension: cumsum, argsort, gather and scatter-add. */
#include "compiler/eager/reference/reference.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "compiler/eager/reference/walk.h"

typedef struct {
    Number key;
    int64_t position;
} SortItem;

/* Visits the first element of each line along `dim`, in two tensors of one shape. */
static void walk_line_starts(Walk *walk, const Tensor *operand, const Tensor *result, int dim) {
    Layout starts = result->layout;
    starts.sizes[dim] = starts.sizes[dim] == 0 ? 0 : 1;
    walk_start(walk, (const Layout *[]){&starts, &operand->layout}, 2);
}

void reference_cumsum(const Tensor *operand, int dim, bool reversed, Tensor *result) {
    DType dtype = result->layout.dtype;
    int64_t length = result->layout.sizes[dim];
    Walk walk;
    walk_line_starts(&walk, operand, result, dim);
    while (walk_next(&walk)) {
        for (int64_t line = 0; line < walk.length; line++) {
            Number total = {0};
            for (int64_t i = 0; i < length; i++) {
                int64_t position = reversed ? length - 1 - i : i;
                int64_t to = walk_place(&walk, 0, line) + position * result->layout.strides[dim];
                int64_t from = walk_place(&walk, 1, line) + position * operand->layout.strides[dim];
                Number value = dtype_load(dtype, operand->storage->data, from);
                if (dtype_is_floating(dtype)) {
                    total.real += value.real;
                } else {
                    total.integer = (int64_t)((uint64_t)total.integer + (uint64_t)value.integer);
                }
                dtype_store(dtype, result->storage->data, to, total);
            }
        }
    }
}

/* An integer that orders as the value does, with one NaN above all and one zero. */
static Number sort_key(DType dtype, Number value, bool descending) {
    Number key = value;
    if (dtype_is_floating(dtype)) {
        key.real = fabs(value.real);
        key.integer = value.real < 0 ? -key.integer : key.integer;
        key.integer = isnan(value.real) ? INT64_MAX : key.integer;
    }
    key.integer = descending ? ~key.integer : key.integer;
    return key;
}

static int compare_items(const void *left, const void *right) {
    const SortItem *a = left;
    const SortItem *b = right;
    if (a->key.integer != b->key.integer) {
        return a->key.integer < b->key.integer ? -1 : 1;
    }
    return (a->position > b->position) - (a->position < b->position);
}

bool reference_argsort(const Tensor *operand, int dim, bool descending, Tensor *result,
                       Error *error) {
    DType dtype = operand->layout.dtype;
    int64_t length = result->layout.sizes[dim];
    int64_t *positions = result->storage->data;
    SortItem *items = calloc((size_t)length + 1, sizeof *items);
    if (!items) {
        return error_no_memory(error, "not enough memory for a sort");
    }

    Walk walk;
    walk_line_starts(&walk, operand, result, dim);
    while (walk_next(&walk)) {
        for (int64_t line = 0; line < walk.length; line++) {
            for (int64_t i = 0; i < length; i++) {
                int64_t from = walk_place(&walk, 1, line) + i * operand->layout.strides[dim];
                Number value = dtype_load(dtype, operand->storage->data, from);
                items[i] = (SortItem){sort_key(dtype, value, descending), i};
            }
            qsort(items, (size_t)length, sizeof *items, compare_items);
            for (int64_t i = 0; i < length; i++) {
                int64_t to = walk_place(&walk, 0, line) + i * result->layout.strides[dim];
                positions[to] = items[i].position;
            }
        }
    }
    free(items);
    return true;
}

enum {
    LISTED,  /* the tensor that has the shape of the index */
    INDEX,   /* the index */
    INDEXED, /* the tensor that the index points into */
};

static void walk_indexed(Walk *walk, const Tensor *listed, const Tensor *index,
                         const Tensor *indexed, int dim) {
    Layout line_starts = indexed->layout;
    line_starts.strides[dim] = 0;
    walk_start(walk, (const Layout *[]){&listed->layout, &index->layout, &line_starts}, 3);
}

/* Finds where in `indexed` each index of the current run points. */
static bool find_places(const Walk *walk, const Tensor *index, const Layout *indexed, int dim,
                        Number *places, Error *error) {
    walk_load(walk, INDEX, index, places);
    for (int64_t i = 0; i < walk->length; i++) {
        int64_t position = places[i].integer;
        if (position < 0 || position >= indexed->sizes[dim]) {
            return error_raise(error, "IndexError",
                               "index %" PRId64 " is out of bounds for dimension %d with size "
                               "%" PRId64,
                               position, dim, indexed->sizes[dim]);
        }
        places[i].integer = walk_place(walk, INDEXED, i) + position * indexed->strides[dim];
    }
    return true;
}

bool reference_gather(const Tensor *source, int dim, const Tensor *index, Tensor *result,
                      Error *error) {
    Walk walk;
    Number places[RUN_LENGTH];
    Number values[RUN_LENGTH];
    walk_indexed(&walk, result, index, source, dim);
    while (walk_next(&walk)) {
        if (!find_places(&walk, index, &source->layout, dim, places, error)) {
            return false;
        }
        for (int64_t i = 0; i < walk.length; i++) {
            values[i] = dtype_load(source->layout.dtype, source->storage->data, places[i].integer);
        }
        walk_store(&walk, LISTED, result, values);
    }
    return true;
}

bool reference_scatter_add(const Tensor *values, int dim, const Tensor *index, Tensor *result,
                           Error *error) {
    DType dtype = result->layout.dtype;
    if (!layout_is_empty(&result->layout)) {
        memset(tensor_data(result), 0, (size_t)layout_count(&result->layout) * dtype_size(dtype));
    }

    Walk walk;
    Number places[RUN_LENGTH];
    Number addends[RUN_LENGTH];
    walk_indexed(&walk, values, index, result, dim);
    while (walk_next(&walk)) {
        if (!find_places(&walk, index, &result->layout, dim, places, error)) {
            return false;
        }
        walk_load(&walk, LISTED, values, addends);
        for (int64_t i = 0; i < walk.length; i++) {
            Number total = dtype_load(dtype, result->storage->data, places[i].integer);
            total.real += addends[i].real;
            dtype_store(dtype, result->storage->data, places[i].integer, total);
        }
    }
    return true;
}
