/* Operations that the program's host computes.
 *
 * A node has one result, so an external call is one node for the call and one for each result. The
 * call's own result is a token with no meaning. The next call takes it as a last operand, which
 * keeps calls in their order. Neither has a derivative, and only a graph can hold them. */
#pragma once

#include "compiler/ops/op.h"

typedef struct External {
    const char *name;
    int operand_count;     /* without the token */
    const Layout *results; /* dense */
    int result_count;
} External;

/* (operands..., perhaps a token): the call of `external`. */
extern const Op op_external;

/* (token): result number `result_index` of `external`. */
extern const Op op_external_result;
