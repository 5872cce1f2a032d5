#include "compiler/eager/reference/walk.h"

/* Lists the dimensions that are longer than 1 by rising stride, and returns how many there are. */
static int order_by_stride(const Layout *layout, int *order) {
    int count = 0;
    for (int dim = layout->rank - 1; dim >= 0; dim--) {
        if (layout->sizes[dim] == 1) {
            continue;
        }
        int place = count++;
        while (place > 0 && layout->strides[order[place - 1]] > layout->strides[dim]) {
            order[place] = order[place - 1];
            place--;
        }
        order[place] = dim;
    }
    return count;
}

static bool continues_last_dimension(const Walk *walk, const Layout *const *layouts, int dim) {
    int last = walk->rank - 1;
    for (int i = 0; last >= 0 && i < walk->operand_count; i++) {
        if (layouts[i]->strides[dim] != walk->strides[last][i] * walk->sizes[last]) {
            return false;
        }
    }
    return last >= 0;
}

void walk_start(Walk *walk, const Layout *const *layouts, int count) {
    *walk = (Walk){.operand_count = count, .sizes[0] = 1};
    if (layout_is_empty(layouts[0])) {
        walk->sizes[0] = 0;
        return;
    }

    int order[MAX_RANK];
    int long_count = order_by_stride(layouts[0], order);
    for (int k = 0; k < long_count; k++) {
        int dim = order[k];
        if (continues_last_dimension(walk, layouts, dim)) {
            walk->sizes[walk->rank - 1] *= layouts[0]->sizes[dim];
            continue;
        }
        for (int i = 0; i < count; i++) {
            walk->strides[walk->rank][i] = layouts[i]->strides[dim];
        }
        walk->sizes[walk->rank++] = layouts[0]->sizes[dim];
    }
    for (int i = 0; i < count; i++) {
        walk->offsets[i] = layouts[i]->offset;
        walk->steps[i] = walk->strides[0][i];
    }
}

static void advance(Walk *walk, int dim, int64_t distance) {
    walk->position[dim] += distance;
    for (int i = 0; i < walk->operand_count; i++) {
        walk->offsets[i] += distance * walk->strides[dim][i];
    }
}

bool walk_next(Walk *walk) {
    advance(walk, 0, walk->length);
    for (int dim = 0; walk->position[dim] == walk->sizes[dim]; dim++) {
        if (dim + 1 >= walk->rank) {
            return false;
        }
        advance(walk, dim, -walk->sizes[dim]);
        advance(walk, dim + 1, 1);
    }
    int64_t left = walk->sizes[0] - walk->position[0];
    walk->length = left < RUN_LENGTH ? left : RUN_LENGTH;
    return true;
}

/* Both have a loop of its own for each common dtype, since a switch for every element would take
 * most of an eager run's time. */

void walk_load(const Walk *walk, int operand, const Tensor *tensor, Number *values) {
    const void *data = tensor->storage->data;
    int64_t first = walk->offsets[operand];
    int64_t step = walk->steps[operand];
    int64_t length = walk->length;
    DType dtype = tensor->layout.dtype;

    if (step == 0) {
        Number value = dtype_load(dtype, data, first);
        for (int64_t i = 0; i < length; i++) {
            values[i] = value;
        }
    } else if (dtype == DTYPE_FLOAT32) {
        for (int64_t i = 0; i < length; i++) {
            values[i].real = ((const float *)data)[first + i * step];
        }
    } else if (dtype_size(dtype) == sizeof(Number)) {
        for (int64_t i = 0; i < length; i++) {
            values[i] = ((const Number *)data)[first + i * step];
        }
    } else {
        for (int64_t i = 0; i < length; i++) {
            values[i] = dtype_load(dtype, data, first + i * step);
        }
    }
}

void walk_store(const Walk *walk, int operand, Tensor *tensor, const Number *values) {
    void *data = tensor->storage->data;
    int64_t first = walk->offsets[operand];
    int64_t step = walk->steps[operand];
    int64_t length = walk->length;
    DType dtype = tensor->layout.dtype;

    if (dtype == DTYPE_FLOAT32) {
        for (int64_t i = 0; i < length; i++) {
            ((float *)data)[first + i * step] = (float)values[i].real;
        }
    } else if (dtype_size(dtype) == sizeof(Number)) {
        for (int64_t i = 0; i < length; i++) {
            ((Number *)data)[first + i * step] = values[i];
        }
    } else {
        for (int64_t i = 0; i < length; i++) {
            dtype_store(dtype, data, first + i * step, values[i]);
        }
    }
}
