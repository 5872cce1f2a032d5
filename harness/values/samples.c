#include "harness/values/samples.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    SHORTEST_ROW = 16,
};

/* What the exact run fills new memory with; see "Results" in docs/protocol.md. */
static const double NEVER_WRITTEN = 0x1.5a5a5ap-100;

/* The last axes, as many as it takes to make a row that has statistics of its own. */
static int64_t row_length(const StoredTensor *tensor) {
    int64_t length = element_info(tensor->type)->family == ELEMENTS_COMPLEX ? 2 : 1;
    for (int axis = tensor->rank - 1; axis >= 0 && length < SHORTEST_ROW; axis--) {
        length *= tensor->sizes[axis];
    }
    return length;
}

/* A long row is cut into stretches of nearly one length, so that none is too short. */
static size_t next_length(const StoredTensor *tensor, int64_t first) {
    int64_t row = row_length(tensor);
    int64_t left = row - first % row;
    return (size_t)(left / ((left + STRETCH_CAPACITY - 1) / STRETCH_CAPACITY));
}

/* Gives `otherwise` if there is no such tensor. */
static const double *load(const StoredTensor *tensor, const Stretch *stretch, double *room,
                          const double *otherwise) {
    if (!tensor) {
        return otherwise;
    }
    elements_load(tensor->type, tensor->data, stretch->first, stretch->length, room);
    return room;
}

/* These have no branches, so that their loops become vector code. */
static inline bool is_same(double a, double b) {
    bool is_a_nan = isunordered(a, a);
    bool is_b_nan = isunordered(b, b);
    return (a == b) | (is_a_nan & is_b_nan);
}

static inline bool is_finite(double value) {
    return fabs(value) <= DBL_MAX;
}

static inline double finite_size(double value) {
    return is_finite(value) ? fabs(value) : 0;
}

/* A mask of `finfo(dtype).min` is another number in float64, and no more exact for it. */
static inline double choose_right(double found, double eager, double exact, bool has_pair) {
    bool is_in_range = fabs(exact) <= FLT_MAX;
    bool is_found_finite = is_finite(found);
    bool is_usable = is_in_range & (is_finite(eager) | is_found_finite);
    bool is_eager_nearer = has_pair & (fabs(found - eager) <= fabs(found - exact));
    return (is_usable & !is_eager_nearer) ? exact : eager;
}

double rounded_to(ElementType type, double value) {
    double room;
    element_store(type, &room, 0, value);
    return element_load(type, &room, 0);
}

static void read_values(const Samples *samples, Stretch *stretch, const double *found,
                        const double *eager) {
    double room[2][STRETCH_CAPACITY];
    const double *exact = load(samples->exact, stretch, room[0], eager);
    bool has_pair = samples->pair[0] != NULL;
    for (size_t i = 0; i < stretch->length; i++) {
        double right = choose_right(found[i], eager[i], exact[i], has_pair);
        double error = found[i] - right;
        double special_error = is_same(found[i], right) ? 0 : INFINITY;
        stretch->error[i] = is_finite(error) ? error : special_error;
        stretch->noise[i] = finite_size(eager[i] - right);
        stretch->right[i] = is_finite(right) ? right : 0;
        stretch->signal[i] = finite_size(right);
    }
    /* Eager may stay just inside a type's range where the right value, rounded, does not. */
    for (size_t i = 0; i < stretch->length; i++) {
        if (isinf(found[i]) && rounded_to(samples->found->type, stretch->right[i]) == found[i]) {
            stretch->error[i] = 0;
        }
    }
    const double *above = load(samples->pair[0], stretch, room[0], eager);
    const double *below = load(samples->pair[1], stretch, room[1], eager);
    for (size_t i = 0; has_pair && i < stretch->length; i++) {
        stretch->noise[i] = finite_size((above[i] + below[i]) / 2 - eager[i]);
    }
}

static void read_sway(const Samples *samples, Stretch *stretch, const double *eager) {
    double room[2][STRETCH_CAPACITY];
    const double *above = load(samples->sway[0], stretch, room[0], eager);
    const double *below = load(samples->sway[1], stretch, room[1], eager);
    for (size_t i = 0; i < stretch->length; i++) {
        stretch->sway[i] =
            larger(finite_size(above[i] - eager[i]), finite_size(below[i] - eager[i]));
        stretch->bend[i] = finite_size(above[i] + below[i] - 2 * eager[i]);
    }
}

/* What was never written to may be `torch.empty`'s, and differ from run to run. */
static void read_changes(const Samples *samples, Stretch *stretch, const double *found,
                         const double *eager) {
    double room[2][STRETCH_CAPACITY];
    double exact_room[STRETCH_CAPACITY];
    const double *exact = load(samples->exact, stretch, exact_room, NULL);
    const double *eager_before = load(samples->eager_before, stretch, room[0], NULL);
    const double *found_before = load(samples->found_before, stretch, room[1], eager_before);
    for (size_t i = 0; eager_before && i < stretch->length; i++) {
        double change = fabs(stretch->right[i] - eager_before[i]);
        stretch->signal[i] = smaller(change, stretch->signal[i]);
    }
    for (size_t i = 0; i < stretch->length; i++) {
        bool is_left_alone = eager_before && is_same(found[i], found_before[i]) &&
                             is_same(eager[i], eager_before[i]);
        if (is_left_alone || (exact && exact[i] == NEVER_WRITTEN)) {
            stretch->right[i] = stretch->signal[i] = stretch->noise[i] = stretch->error[i] = 0;
            stretch->counted--;
        }
    }
}

bool samples_next(const Samples *samples, Stretch *stretch) {
    stretch->first += (int64_t)stretch->length;
    if (stretch->first >= stored_tensor_parts(samples->eager)) {
        return false;
    }
    stretch->counted = stretch->length = next_length(samples->eager, stretch->first);
    double found[STRETCH_CAPACITY];
    double eager[STRETCH_CAPACITY];
    load(samples->found, stretch, found, NULL);
    load(samples->eager, stretch, eager, NULL);
    read_values(samples, stretch, found, eager);
    read_changes(samples, stretch, found, eager);
    if (samples->sway[0]) {
        read_sway(samples, stretch, eager);
    }
    return true;
}

double samples_right_value(const Samples *samples, int64_t index) {
    return choose_right(stored_tensor_load(samples->found, index),
                        stored_tensor_load(samples->eager, index),
                        stored_tensor_load(samples->exact ? samples->exact : samples->eager, index),
                        samples->pair[0] != NULL);
}

bool samples_eager_is_exact(const Samples *samples) {
    bool is_exact = samples->exact != NULL;
    for (int64_t i = 0; is_exact && i < stored_tensor_parts(samples->eager); i++) {
        is_exact =
            is_same(stored_tensor_load(samples->eager, i), stored_tensor_load(samples->exact, i));
    }
    return is_exact;
}

bool tensor_is_all_zero(const StoredTensor *tensor) {
    for (int64_t i = 0; i < stored_tensor_parts(tensor); i++) {
        if (stored_tensor_load(tensor, i) != 0) {
            return false;
        }
    }
    return true;
}
