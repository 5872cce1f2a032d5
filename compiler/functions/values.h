/* Between tensors and Python's values. Reading a tensor's elements is what a graph cannot do. */
#pragma once

#include "compiler/functions/definition.h"

/* Whether the dtype holds bools, ints or floats. */
static inline ScalarKind dtype_kind(DType dtype) {
    if (dtype == DTYPE_BOOL) {
        return SCALAR_BOOL;
    }
    return dtype_is_floating(dtype) ? SCALAR_FLOAT : SCALAR_INT;
}

/* The kind of a Python number, or of a tensor's dtype. */
ScalarKind number_kind(Argument argument);

/* The dtype that holds a Python number exactly, and the one that PyTorch gives it by default. */
DType python_dtype(ScalarKind kind);
DType default_dtype(ScalarKind kind);

/* Whether the argument is that very number, whatever the symbols turn out to be. */
bool is_constant(Argument argument, double value);

/* While tracing, fails with ERROR_UNTRACEABLE, gives the reason, and returns true. */
bool breaks_graph(Request *request, const char *reason);

/* These break the graph, with that reason. */
bool read_elements(Request *request, const Tensor *tensor, const char *reason,
                   HostTensor *elements);
Scalar read_item(Request *request, const Tensor *tensor, const char *reason);

/* As read_item, for a size or a setting. For the result of item() it fails with ERROR_NEEDS_ITEM.
 */
Scalar read_setting(Request *request, const Tensor *tensor, const char *reason);

Scalar stored_element(const HostTensor *elements, int64_t index);

/* The only element, as a Python number: an `is_number` tensor if the builder keeps items. */
Argument item_of(Request *request, Tensor *tensor, const char *reason);

Argument values_and_indices(Request *request, Tensor *values, Tensor *indices);
