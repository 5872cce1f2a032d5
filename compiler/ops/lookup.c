#include "compiler/ops/lookup.h"

#include <string.h>

#include "compiler/ops/emit.h"
#include "compiler/ops/formula.h"
#include "compiler/ops/view.h"

static void infer_fetch(const Attributes *attributes, const Layout *const *inputs, int count,
                        Layout *result) {
    infer_like_first(attributes, inputs + FETCH_MASK, count, result);
    result->dtype = inputs[FETCH_SOURCE]->dtype;
}

const Op op_fetch = {"fetch", OP_FETCH, .infer = infer_fetch};

Tensor *emit_pin(Builder *builder, Tensor *tensor, const Layout *like) {
    Attributes attributes = copy_attributes(like);
    return BUILD(builder, &op_pin, &attributes, tensor);
}

Lookup lookup_begin(Builder *builder, Tensor *source, int rank, const Size *sizes) {
    bool stays_put = source->storage->holds_input && source->storage->version == 0;
    Lookup lookup = {builder, stays_put ? source : emit_pin(builder, source, &source->layout),
                     .shape = {.device = source->layout.device, .rank = rank}};
    memcpy(lookup.shape.sizes, sizes, (size_t)rank * sizeof *sizes);
    return lookup;
}

static Size distance_along(const Lookup *lookup, int source_dim, Size steps) {
    return size_mul(steps, lookup->source->layout.strides[source_dim]);
}

void lookup_follow(Lookup *lookup, int source_dim, int dim, Size step) {
    Size *stride = &lookup->shape.strides[dim];
    *stride = size_add(*stride, distance_along(lookup, source_dim, step));
}

void lookup_shift(Lookup *lookup, int source_dim, Size distance) {
    Size *offset = &lookup->shape.offset;
    *offset = size_add(*offset, distance_along(lookup, source_dim, distance));
}

void lookup_move(Lookup *lookup, int source_dim, Tensor *distances) {
    Builder *builder = lookup->builder;
    Size stride = distance_along(lookup, source_dim, 1);
    Tensor *more = emit_cast(builder, distances, DTYPE_INT64);
    if (stride != 1) {
        more = emit_with_scalar(builder, PRIMITIVE_MUL, more, scalar_from_size(stride));
    }
    lookup->displacement = lookup->displacement
                               ? emit_binary(builder, PRIMITIVE_ADD, lookup->displacement, more)
                               : more;
}

void lookup_require(Lookup *lookup, Tensor *condition) {
    lookup->mask = lookup->mask
                       ? emit_binary(lookup->builder, PRIMITIVE_AND, lookup->mask, condition)
                       : condition;
}

static Tensor *is_within(Builder *builder, Tensor *index, Size extent) {
    Tensor *limit = emit_scalar(builder, scalar_from_size(extent), index);
    return FORMULA(builder, "i, n -> i >= 0 & i < n", index, limit);
}

Tensor *emit_checked_index(Builder *builder, Tensor *index, Size extent) {
    return emit_binary(builder, PRIMITIVE_CHECK_INDEX, index, is_within(builder, index, extent));
}

void lookup_index(Lookup *lookup, int source_dim, Tensor *index) {
    Builder *builder = lookup->builder;
    index = emit_cast(builder, index, DTYPE_INT64);
    Tensor *is_valid = is_within(builder, index, lookup->source->layout.sizes[source_dim]);
    lookup_require(lookup, is_valid);
    lookup_move(lookup, source_dim, emit_binary(builder, PRIMITIVE_CHECK_INDEX, index, is_valid));
}

static Tensor *spread(const Lookup *lookup, Tensor *given, DType dtype, int otherwise) {
    return given ? emit_broadcast(lookup->builder, given, &lookup->shape)
                 : build_constant(lookup->builder, scalar_int(otherwise), dtype, &lookup->shape);
}

Tensor *lookup_finish(Lookup *lookup) {
    Attributes attributes = {.scalar = scalar_from_size(lookup->shape.offset)};
    memcpy(attributes.strides, lookup->shape.strides, sizeof attributes.strides);
    Tensor *displacement = spread(lookup, lookup->displacement, DTYPE_INT64, 0);
    Tensor *mask = spread(lookup, lookup->mask, DTYPE_BOOL, true);
    return BUILD(lookup->builder, &op_fetch, &attributes, displacement, mask, lookup->source);
}
