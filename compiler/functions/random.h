/* Random numbers. Each is a hash of its operation's key and its own row-major position, so eager
 * and fused runs agree, on every device and with any number of threads. */
#pragma once

#include "compiler/functions/definition.h"

/* Returns the input itself when it drops nothing. */
Tensor *random_dropout(Request *request, Tensor *input, Scalar probability, bool training);

/* Numbers in [0, 1), with the shape, the device and the widened dtype of `like`. */
Tensor *random_chances(Builder *builder, const Layout *like);
