/* The eager builder: computes each operation at once, and records it on the tape.
 *
 * It is the oracle. On the CPU it is plain strided loops that share nothing with the emitters. */
#pragma once

#include "compiler/ops/builder.h"

/* Release it with builder_destroy. */
void eager_builder_init(Builder *builder, Context *context);

/* Copies between real tensors of one shape and dtype, on any devices, with any strides. It touches
 * neither version nor history. */
bool eager_copy(Context *context, Tensor *target, const Tensor *source, Error *error);

/* Gives every element of a real tensor the value, which is of its dtype. */
bool eager_fill(Context *context, Tensor *target, Number value, Error *error);

/* A real tensor with the stored value, and back. `stored->data` lives in `arena`. */
Tensor *tensor_from_host(Context *context, const HostTensor *stored, DeviceKind device,
                         Error *error);
bool tensor_to_host(Context *context, const Tensor *tensor, Arena *arena, HostTensor *stored,
                    Error *error);
