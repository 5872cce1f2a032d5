#include "compiler/tensor/layout.h"

#include <inttypes.h>

void layout_make_dense(Layout *layout, const int *order) {
    Size stride = 1;
    for (int i = layout->rank - 1; i >= 0; i--) {
        int dim = order ? order[i] : i;
        layout->strides[dim] = stride;
        if (layout->sizes[dim] != 0) {
            stride = size_mul(stride, layout->sizes[dim]);
        }
    }
    layout->offset = 0;
}

Layout layout_contiguous(DType dtype, DeviceKind device, int rank, const Size *sizes) {
    Layout layout = {.dtype = dtype, .device = device, .rank = rank};
    for (int dim = 0; dim < rank; dim++) {
        layout.sizes[dim] = sizes[dim];
    }
    layout_make_dense(&layout, NULL);
    return layout;
}

/* Positive if `inner` should move outside `outer`, negative if not, and 0 if no operand says. */
static int compare_dims(const Layout *const *operands, int count, int inner, int outer) {
    for (int i = 0; i < count; i++) {
        int64_t inner_stride = size_hint(operands[i]->strides[inner]);
        int64_t outer_stride = size_hint(operands[i]->strides[outer]);
        if (inner_stride == 0 || outer_stride == 0) {
            continue;
        }
        if (inner_stride != outer_stride) {
            return inner_stride > outer_stride ? 1 : -1;
        }
        if (size_hint(operands[i]->sizes[inner]) > size_hint(operands[i]->sizes[outer])) {
            return 1;
        }
    }
    return 0;
}

void layout_order(const Layout *const *operands, int count, int *order) {
    int rank = operands[0]->rank;
    for (int i = 0; i < rank; i++) {
        order[i] = i;
    }

    /* An insertion sort from the inside out, which steps over dimensions that nothing ranks. */
    for (int start = rank - 2; start >= 0; start--) {
        int moving = start;
        for (int inner = start + 1; inner < rank; inner++) {
            int verdict = compare_dims(operands, count, order[inner], order[moving]);
            if (verdict < 0) {
                break;
            }
            if (verdict > 0) {
                int dim = order[inner];
                order[inner] = order[moving];
                order[moving] = dim;
                moving = inner;
            }
        }
    }
}

void layout_pack(Layout *layout) {
    int order[MAX_RANK];
    layout_order((const Layout *[]){layout}, 1, order);
    layout_make_dense(layout, order);
}

Size layout_count(const Layout *layout) {
    Size count = 1;
    for (int dim = 0; dim < layout->rank; dim++) {
        count = size_mul(count, layout->sizes[dim]);
    }
    return count;
}

bool layout_is_empty(const Layout *layout) {
    for (int dim = 0; dim < layout->rank; dim++) {
        if (layout->sizes[dim] == 0) {
            return true;
        }
    }
    return false;
}

static bool is_dense_in_order(const Layout *layout, const int *order) {
    if (layout_is_empty(layout)) {
        return true;
    }
    Size stride = 1;
    for (int i = layout->rank - 1; i >= 0; i--) {
        int dim = order ? order[i] : i;
        if (layout->sizes[dim] != 1 && !size_may_assume_equal(layout->strides[dim], stride)) {
            return false;
        }
        stride = size_mul(stride, layout->sizes[dim]);
    }
    return true;
}

bool layout_is_contiguous(const Layout *layout) {
    return is_dense_in_order(layout, NULL);
}

bool layout_is_dense(const Layout *layout) {
    int order[MAX_RANK];
    layout_order(&layout, 1, order);
    return is_dense_in_order(layout, order);
}

static void order_channels_last(int rank, int *order) {
    for (int i = 0; i < rank; i++) {
        order[i] = i == 0 ? 0 : i == rank - 1 ? 1 : i + 1;
    }
}

bool layout_is_channels_last(const Layout *layout) {
    if ((layout->rank != 4 && layout->rank != 5) || layout->strides[1] == 0 ||
        layout_is_empty(layout)) {
        return false;
    }

    /* PyTorch gives a new last dimension the stride 1, which rules this order out. */
    if (layout->sizes[layout->rank - 1] == 1) {
        return false;
    }
    int order[MAX_RANK];
    order_channels_last(layout->rank, order);
    int64_t covered = 0;
    for (int i = layout->rank - 1; i >= 0; i--) {
        int64_t stride = size_hint(layout->strides[order[i]]);

        /* With one element to a sample, either order fits, and the plain one wins. */
        bool is_ambiguous = i == 0 && covered == size_hint(layout->strides[1]);
        if (stride < covered || is_ambiguous) {
            return false;
        }
        covered = stride * size_hint(layout->sizes[order[i]]);
    }
    return true;
}

void layout_make_channels_last(Layout *layout) {
    int order[MAX_RANK];
    order_channels_last(layout->rank, order);
    layout_make_dense(layout, order);
}

bool layout_repeats(const Layout *layout) {
    for (int dim = 0; dim < layout->rank; dim++) {
        if (layout->strides[dim] == 0 && layout->sizes[dim] != 1) {
            return !layout_is_empty(layout);
        }
    }
    return false;
}

bool layout_same_shape(const Layout *a, const Layout *b) {
    bool same = a->rank == b->rank;
    for (int dim = 0; same && dim < a->rank; dim++) {
        same = size_known_equal(a->sizes[dim], b->sizes[dim]);
    }
    return same;
}

bool layout_same_type(const Layout *a, const Layout *b) {
    return a->dtype == b->dtype && a->device == b->device && layout_same_shape(a, b);
}

bool layout_same_strides(const Layout *a, const Layout *b) {
    bool same = a->rank == b->rank;
    for (int dim = 0; same && dim < a->rank; dim++) {
        same = a->sizes[dim] == 1 || size_known_equal(a->strides[dim], b->strides[dim]);
    }
    return same;
}

/* Evenly spaced elements that neighbouring dimensions cover together. */
typedef struct {
    Size count;
    Size stride;
} Stretch;

/* Lists the runs from the innermost, and returns how many there are. */
static int find_runs(const Layout *layout, Stretch *runs) {
    int count = 0;
    for (int dim = layout->rank - 1; dim >= 0; dim--) {
        if (layout->sizes[dim] == 1) {
            continue;
        }
        Stretch *last = count ? &runs[count - 1] : NULL;
        if (last &&
            size_may_assume_equal(layout->strides[dim], size_mul(last->count, last->stride))) {
            last->count = size_mul(last->count, layout->sizes[dim]);
        } else {
            runs[count++] = (Stretch){layout->sizes[dim], layout->strides[dim]};
        }
    }
    return count;
}

/* At other sizes, some other number of the dimensions up to `last` might fill the run exactly. */
static void guard_no_fit(const Size *sizes, int last, Size count) {
    Size covered = 1;
    for (int dim = last; dim >= 0; dim--) {
        covered = size_mul(covered, sizes[dim]);
        size_may_assume_equal(covered, count);
    }
}

bool layout_view_as(const Layout *layout, int rank, const Size *sizes, Layout *view) {
    Layout result = layout_contiguous(layout->dtype, layout->device, rank, sizes);
    result.offset = layout->offset;
    Stretch runs[MAX_RANK];
    int run_count = layout_is_empty(layout) ? 0 : find_runs(layout, runs);

    /* The new dimensions must share out each run exactly. The last then follows from the total. */
    int dim = rank - 1;
    for (int i = 0; i < run_count; i++) {
        Size covered = 1;
        int last = dim;
        while (dim >= 0 && (size_hint(covered) < size_hint(runs[i].count) || sizes[dim] == 1)) {
            result.strides[dim] = size_mul(covered, runs[i].stride);
            covered = size_mul(covered, sizes[dim]);
            dim--;
        }
        if (i + 1 < run_count && !size_may_assume_equal(covered, runs[i].count)) {
            guard_no_fit(sizes, last, runs[i].count);
            return false;
        }
    }
    *view = result;
    return true;
}

int64_t layout_span(const Layout *layout) {
    int64_t span = 1;
    for (int dim = 0; dim < layout->rank; dim++) {
        if (layout->sizes[dim] == 0) {
            return 0;
        }
        int64_t reach;
        if (__builtin_mul_overflow(size_hint(layout->sizes[dim]) - 1,
                                   size_hint(layout->strides[dim]), &reach) ||
            __builtin_add_overflow(span, reach, &span)) {
            return INT64_MAX;
        }
    }
    return span;
}

void layout_resolve(Layout *layout) {
    for (int dim = 0; dim < layout->rank; dim++) {
        layout->sizes[dim] = size_resolve(layout->sizes[dim]);
        layout->strides[dim] = size_resolve(layout->strides[dim]);
    }
    layout->offset = size_resolve(layout->offset);
}

void layout_evaluate(const Layout *layout, const Number *slots, Layout *concrete) {
    *concrete = *layout;
    for (int dim = 0; dim < layout->rank; dim++) {
        concrete->sizes[dim] = size_evaluate(layout->sizes[dim], slots);
        concrete->strides[dim] = size_evaluate(layout->strides[dim], slots);
    }
    concrete->offset = size_evaluate(layout->offset, slots);
}

void layout_print_shape(const Layout *layout, Text *out) {
    text_append(out, "[");
    for (int dim = 0; dim < layout->rank; dim++) {
        text_format(out, "%s%" PRId64, dim ? ", " : "", size_hint(layout->sizes[dim]));
    }
    text_append(out, "]");
}

void layout_print(const Layout *layout, Text *out) {
    text_format(out, "%s[", dtype_name(layout->dtype));
    for (int dim = 0; dim < layout->rank; dim++) {
        text_append(out, dim ? ", " : "");
        size_print(layout->sizes[dim], out);
    }
    text_append(out, "]");
    if (layout->device != DEVICE_CPU) {
        text_format(out, " on %s", device_kind_name(layout->device));
    }
}
