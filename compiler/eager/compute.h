/* Computes one operation on real tensors: by the reference loops on the CPU, and by a kernel of its
 * own on any other device. */
#pragma once

#include "compiler/ops/op.h"

/* The operation is neither a view nor a composite, and its operands have any strides. `result` has
 * been allocated, with the layout that the operation's shape rule gives. */
bool eager_compute(Context *context, const Call *call, Tensor *result, Error *error);
