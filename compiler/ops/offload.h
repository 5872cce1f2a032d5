/* Eager operations on a device whose memory the host cannot reach: the counterparts of the
 * reference loops, with the same contracts.
 *
 * Each call is a kernel of the loop IR whose sizes and strides are passed at launch, so one
 * compiled kernel serves every shape with the same pattern of broadcasts. All tensors are on one
 * device. */
#pragma once

#include "compiler/tensor/tensor.h"

static inline bool is_offloaded(const Tensor *tensor) {
    return tensor->layout.device != DEVICE_CPU;
}

bool offload_primitive(Primitive primitive, Tensor *const *operands, Tensor *result, Error *error);
bool offload_reduce(Reduction reduction, const Tensor *operand, Tensor *result, Error *error);
bool offload_iota(Tensor *result, Error *error);
bool offload_fill(Tensor *target, Number value, Error *error);

/* The two may overlap. */
bool offload_copy(Context *context, Tensor *target, const Tensor *source, Error *error);

/* `index` is NULL for a cumulative sum or a sort. */
bool offload_lines(LineTaskKind kind, const Attributes *attributes, const Tensor *values,
                   const Tensor *index, Tensor *result, Error *error);
