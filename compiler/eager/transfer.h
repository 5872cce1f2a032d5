/* Moves elements into and out of real tensors, whichever devices they are on. */
#pragma once

#include "compiler/tensor/tensor.h"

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
