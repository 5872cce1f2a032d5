/* Between the public types and the compiler's own. Whatever comes in is checked. */
#pragma once

#include "compiler/api/boundary.h"
#include "compiler/functions/function.h"

/* The tensors and symbols that one graph has handed to its host. Zeroed, it is empty. */
typedef struct {
    Arena arena; /* also holds the items of what is converted */
    ARRAY(Tensor *) tensors;
} Handles;

void handles_free(Handles *handles);

bool import_argument(Handles *handles, FusecValue value, Argument *argument, Error *error);
bool import_tensor(Handles *handles, FusecValue value, Tensor **tensor, Error *error);

/* A bool, an int, a float or a symbol. */
bool import_number(Handles *handles, FusecValue value, Scalar *number, Error *error);

/* An int or an int symbol, which is not negative. It is not settled. */
bool import_size(Handles *handles, FusecValue value, Size *size, Error *error);

/* Settles the sizes and strides, which adds guards. */
bool import_type(Handles *handles, const FusecType *type, Layout *layout, Error *error);

/* What a symbol was made as, whatever guards have since equated it with. NULL for any other value.
 * The value must have been imported. */
const Expression *handle_symbol(FusecValue value);

/* These retain the tensors. */
FusecValue export_argument(Handles *handles, Argument argument);
FusecValue export_number(Handles *handles, Scalar number);
FusecValue export_tensor(Handles *handles, Tensor *tensor);
FusecType export_type(Handles *handles, const Layout *layout);

/* ---- In a run ---- */

/* The layout has no offset. `data` is not looked at. */
bool import_layout(const FusecTensor *tensor, Layout *layout, Error *error);

/* Sets all but `data`. */
void export_layout(const Layout *layout, FusecTensor *tensor);

FusecValue export_constant(Scalar number);
