/* Puts eager operations on the tape. */
#pragma once

#include "compiler/ops/builder.h"

/* Makes `result`, which has been computed, the output of a new node that differentiates `call`. */
void record_call(Builder *builder, const Call *call, Tensor *result);

/* Says that an in-place operation has stored `result` in `target`. From now on a write to the
 * target spoils the saved result, as it does in PyTorch, where the two are one tensor. */
void record_result_stored(const Tensor *result, const Tensor *target);

/* The attributes of the slice that the node differentiates; NULL for any other node. */
const Attributes *record_slice(const TapeNode *node);
