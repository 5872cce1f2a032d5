/* Operations whose access to memory depends on the data. */
#pragma once

#include "compiler/ops/builder.h"

/* Puts the dimensions of `index`, an int64 tensor, in the place of `dim`, and takes the slice that
 * each of its elements names. */
Tensor *select_slices(Builder *builder, Tensor *source, int dim, Tensor *index);
