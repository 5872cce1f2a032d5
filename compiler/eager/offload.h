/* Eager operations on a device whose memory the host cannot reach: the counterparts of the
 * reference loops, with the same contracts.
 *
 * Each call is a kernel of the loop IR whose sizes and strides are passed at launch, so one
 * compiled kernel serves every shape with the same pattern of broadcasts. All tensors are on one
 * device. */
#pragma once

#include "compiler/ops/op.h"

static inline bool is_offloaded(const Tensor *tensor) {
    return tensor->layout.device != DEVICE_CPU;
}

/* For a primitive, a reduction or op_iota. */
bool offload_call(const Call *call, Tensor *result, Error *error);

/* Zeroed for NULL. */
Strided strided(const Tensor *tensor);

/* For the library operation of that kind. It serves the CPU too, as far as cpu/bundles.h goes. */
bool offload_lines(LineTaskKind kind, const Call *call, Tensor *result, Error *error);

bool offload_fill(Tensor *target, Number value, Error *error);

/* The two may overlap. */
bool offload_copy(Context *context, Tensor *target, const Tensor *source, Error *error);
