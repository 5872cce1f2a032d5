/* The inside of a FusecProgram. Nothing in it changes after compilation, so threads share it.
 *
 * Nothing in a host's graph needs a gradient, so it is at most one part, with one plan, whose
 * kernels store straight into the inputs that it writes. */
#pragma once

#include "compiler/api/interface.h"
#include "compiler/api/tenant.h"
#include "compiler/runtime/program_state.h"

struct FusecProgram {
    Tenant *tenant; /* its devices hold the kernels, and the literals */
    Interface interface;
    Program *program;
    const Part *part; /* NULL if there is nothing to do */
    bool uses_cuda;

    Arena arena;
    PlanTensor *outputs; /* where each of the host's outputs lies */
    bool *is_written;    /* for each of the host's inputs */
    bool *is_output;     /* for each buffer of the plan */
    ARRAY(FusecGroup) groups;
    ARRAY(FusecCounter) counters;
};
