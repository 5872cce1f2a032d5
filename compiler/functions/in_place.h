/* In-place forms: the function's ordinary result, written to its first argument. */
#pragma once

#include "compiler/functions/definition.h"

/* Returns the first argument. */
Tensor *compute_in_place(Request *request);

/* What `target` is to hold after being overwritten with `value`, which may have any dtype and
 * device and must broadcast to it. As in PyTorch, the old value gets a gradient of zero. */
Tensor *replacement_for(Request *request, Tensor *target, Argument value);
