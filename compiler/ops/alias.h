/* Writes, and what they mean for the tensors that share the memory.
 *
 * A write is described without mutation: the tensor that owns the memory takes on a new value, made
 * by scattering the written one back through the chain of views, and each view is taken again when
 * it is next used. For real tensors that keeps histories right. For stand-ins it makes the graph
 * free of side effects. */
#pragma once

#include "compiler/ops/builder.h"

/* target[...] = value, with PyTorch's errors. The value has the target's shape, dtype and device.
 * The target's old history is dropped, unless the value was computed from it. */
void alias_write(Builder *builder, Tensor *target, Tensor *value);

/* Raises PyTorch's error if an in-place operation's operand partly overlaps its target. */
void alias_check_overlap(Builder *builder, const Tensor *target, const Tensor *operand);

/* Brings a view's requires_grad, history and node up to date. `build` does so for its operands;
 * other code must before it reads one of those. */
void alias_refresh(Builder *builder, Tensor *tensor);

/* Makes a view of a temporary own the memory, so that the user gets a tensor that is no view. */
void alias_forget_parent(Tensor *tensor);

/* For t_ and its kin: the tensor becomes `view`, which has just been taken of it in one step. */
void alias_become_view(Builder *builder, Tensor *tensor, Tensor *view);

/* Marks the fresh stand-in `copy` as what an eager run has for a view of `source`. Writing to it,
 * or using it after a write to its source, then sets the builder's `copy_shows`. */
void alias_note_copied_view(Tensor *copy, const Tensor *source);

/* So does a copy among the graph's outputs, if the program can reach its source in another way. */
void alias_check_escapes(Builder *builder, Tensor *const *outputs, size_t count);
