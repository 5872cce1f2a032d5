/* Tensors from Python's numbers and nested sequences. */
#pragma once

#include "compiler/functions/definition.h"

/* As torch.tensor: a copy with no history. If `dtype` is None it follows from the data. */
Tensor *tensor_literal(Request *request, Argument data, Argument dtype, DeviceKind device);
