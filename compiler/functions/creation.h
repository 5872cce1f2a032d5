/* What the functions that make new tensors have in common. */
#pragma once

#include "compiler/functions/definition.h"

/* Their last parameters. `options` below is the index of the first. Pinning changes no result. */
#define CREATION_OPTIONS                                                                           \
    ", *, dtype? dtype=None, device? device=None, bool requires_grad=False, bool pin_memory=False"

/* A contiguous layout with the sizes in that argument. */
Layout layout_of_sizes(Request *request, int sizes, int options, DType otherwise);

/* The layout of the first argument, with the dtype and device that the options ask for. */
Layout layout_like_input(Request *request, int options);

/* Makes the new tensor a leaf that needs gradients, if the options say so. */
Tensor *finish_creation(Request *request, Tensor *tensor, int options);
