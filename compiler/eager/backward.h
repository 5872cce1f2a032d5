/* The backward pass over the tape.
 *
 * It runs the nodes that lie between the roots and what is asked for, newest first, in time
 * O(n log n) and without recursion. Both calls take the eager builder, and report through it. */
#pragma once

#include "compiler/ops/builder.h"

typedef struct {
    Tensor *const *roots; /* each requires gradients */
    Tensor *const *seeds; /* one for each root, with its shape, dtype and device */
    size_t root_count;
    bool retain; /* keeps saved tensors for another pass */
} Backward;

/* Adds to the .grad of every leaf that the roots depend on. */
void backward_accumulate(Builder *builder, const Backward *backward);

/* Stores the gradient of each input, a pooled tensor, or NULL if the roots do not depend on it. */
void backward_gradients(Builder *builder, const Backward *backward, Tensor *const *inputs,
                        size_t input_count, Tensor **gradients);

/* Adds to the tensor's .grad, which never shares memory with anything that others can reach. */
void backward_add_to_grad(Builder *builder, Tensor *tensor, Tensor *gradient);
