/* Where an operation really is: in which groups, kernels and library calls. */
#pragma once

#include "harness/judge/scope.h"

/* Each is true if it holds for any occurrence of the name. */
typedef struct {
    bool is_differentiated;
    bool is_fusible;    /* in a kernel inside a differentiable group */
    bool is_nonfusible; /* in a differentiable group, outside its kernels */
} Standing;

Standing standing_in_plan(const Event *plan, const char *name);
Standing standing_in_scope(const Scope *scope, const char *name);

/* Appends "kernel (row): mul, add" or "library: matmul". */
void step_describe(const Step *step, Text *out);

/* Appends a line for each place of the name in the plans of one direction, or one that says why it
 * has none. */
void whereabouts_describe(const Scope *scope, const char *name, bool backward, Text *out);

/* The cause that every failure shares when an operation drops out of autodiff. */
void describe_undifferentiated(const char *name, Text *out);
