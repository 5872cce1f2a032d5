/* A library call of a compiled plan. Where the CPU has a fast routine it runs that, and otherwise
 * what an eager run would. */
#pragma once

#include "compiler/ops/op.h"

/* `results` has the call's own, and then each side result or NULL. */
bool library_step_run(Context *context, const Call *call, Tensor *const *results, Error *error);
