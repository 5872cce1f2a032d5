/* Matrix products, and what is built around one. Only op_matmul in them is not fusible. */
#pragma once

#include "compiler/functions/definition.h"

/* (input, mat1, mat2, beta, alpha) */
Tensor *matrix_addmm(Request *request);
