/* ATen's operators, which are what PyTorch lowers any model to.
 *
 * They live in SCOPE_ATEN under the name that all their overloads share, and only a host's graph
 * can call them. Each gives ATen's values, dtypes and shapes. Its strides are ours to choose, so
 * `view` copies if it must. A form that we lack is refused with a NotImplementedError or a
 * TypeError, and the host then has PyTorch run it. */
#pragma once

#include "compiler/functions/function.h"

void aten_declare(FunctionTable *table);
