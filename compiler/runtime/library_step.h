/* A library call of a compiled plan. Where the CPU has a fast routine it runs that, and otherwise
 * what an eager run would. */
#pragma once

#include "compiler/ops/op.h"
#include "compiler/passes/planning/plan.h"

/* `results` has the call's own, and then each side result or NULL. Only a convolution may have an
 * epilogue. */
bool library_step_run(Context *context, const Call *call, Tensor *const *results,
                      const Epilogue *epilogue, Error *error);

/* The multiplications and additions that the call has by its definition, however few it makes. */
double library_step_flops(const Plan *plan, const Step *step);
