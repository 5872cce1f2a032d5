/* A tensor as text, much as PyTorch prints one. */
#pragma once

#include "compiler/tensor/tensor.h"

/* `elements` holds the value of `tensor`. A large tensor shows only its edges. */
void repr_append(const Tensor *tensor, const HostTensor *elements, Text *out);
