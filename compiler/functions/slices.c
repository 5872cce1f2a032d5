#include "compiler/functions/slices.h"

#include <inttypes.h>

Size position_within(Request *request, const Layout *whole, int dim, Scalar index) {
    Size extent = whole->sizes[dim];
    Size position = scalar_to_size(index);
    bool from_end = size_holds(position, RELATION_LT, 0);
    position = from_end ? size_add(position, extent) : position;
    if (from_end ? size_holds(position, RELATION_LT, 0)
                 : size_holds(position, RELATION_GE, extent)) {
        builder_fail(request->builder, "IndexError",
                     "index %" PRId64 " is out of bounds for dimension %d with size %" PRId64,
                     index.value.integer, dim, size_hint(extent));
    }
    return position;
}

static Size slice_part(Request *request, Argument part, Size otherwise) {
    if (part.kind == ARGUMENT_NONE) {
        return otherwise;
    }
    if ((part.kind != ARGUMENT_SCALAR && part.kind != ARGUMENT_TENSOR) ||
        number_kind(part) == SCALAR_FLOAT) {
        builder_fail(request->builder, "TypeError", "slice indices must be integers or None");
        return otherwise;
    }
    return scalar_to_size(part.kind == ARGUMENT_SCALAR
                              ? part.scalar
                              : read_setting(request, part.tensor, "a tensor's value in a slice"));
}

static Size clamp_bound(Size bound, Size extent) {
    if (bound == INT64_MAX) {
        return extent;
    }
    if (size_holds(bound, RELATION_GE, 0)) {
        return size_holds(bound, RELATION_LE, extent) ? bound : extent;
    }
    bound = size_add(bound, extent);
    return size_holds(bound, RELATION_GE, 0) ? bound : 0;
}

Attributes slice_within(Request *request, const Layout *whole, int dim, const Argument *parts) {
    Size extent = whole->sizes[dim];
    Size start = clamp_bound(slice_part(request, parts[0], 0), extent);
    Size stop = clamp_bound(slice_part(request, parts[1], extent), extent);
    Size step = slice_part(request, parts[2], 1);
    Attributes slice = {.dim = dim, .slice = {0, extent, 1}};
    if (size_holds(step, RELATION_LE, 0)) {
        builder_fail(request->builder, "ValueError", "step must be greater than zero");
        return slice;
    }
    if (start == 0 && stop == extent && step == 1) {
        return slice;
    }

    Size length = size_sub(stop, start);
    if (size_holds(length, RELATION_LE, 0)) {
        length = 0;
    } else if (step != 1) {
        length = size_add(size_div(size_sub(length, 1), step), 1);
    }
    slice.slice.start = start;
    slice.slice.length = length = size_settle(length);
    slice.slice.step = size_hint(step) > INT32_MAX && (length == 0 || length == 1) ? 1 : step;
    return slice;
}

bool slice_is_whole(const Attributes *slice, const Layout *whole) {
    return slice->slice.start == 0 && slice->slice.length == whole->sizes[slice->dim] &&
           slice->slice.step == 1;
}
