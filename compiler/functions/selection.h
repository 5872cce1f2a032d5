/* Operations whose access to memory depends on the data. */
#pragma once

#include "compiler/functions/definition.h"

/* The argument at that position, checked to be an index into `source`, as int64. */
Tensor *index_at(Request *request, int position, const Tensor *source);

/* Refuses the flag at that position, which asks for a sparse gradient. */
void check_dense_gradient(Request *request, int position);

/* Puts the dimensions of `index`, an int64 tensor, in the place of `dim`, and takes the slice that
 * each of its elements names. */
Tensor *select_slices(Builder *builder, Tensor *source, int dim, Tensor *index);
