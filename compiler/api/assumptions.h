/* The checks before each run. A host has guards of its own, but they do not know what the plan took
 * for granted. */
#pragma once

#include "compiler/api/compiled.h"
#include "compiler/runtime/overlap.h"

/* What one run was given, in the compiler's terms. */
typedef struct {
    Number *slots;   /* every symbol and expression, evaluated */
    Layout *inputs;  /* as they lie */
    Layout *outputs; /* as the plan would store them */
    Layout *lent;    /* as the host's memory for them lies; set by assumptions_check_memory */
} Binding;

/* Reads the symbols, and checks them and the inputs' layouts. It looks at no `data`. */
bool assumptions_bind(const FusecProgram *program, const FusecRun *run, Arena *arena,
                      Binding *binding, Error *error);

/* Checks the outputs' layouts, every address, and that what is written overlaps nothing. */
bool assumptions_check_memory(const FusecProgram *program, const FusecRun *run, Arena *arena,
                              Binding *binding, Error *error);

/* Whether the run is to allocate the output. */
static inline bool is_left_to_run(const FusecRun *run, size_t output) {
    return run->allocates_outputs && !run->outputs[output].data;
}

/* Whether kernels may use a tensor of this layout at that address. */
bool is_usable_address(const void *data, const Layout *layout);

/* The bytes from a tensor's first element to the end of its last. */
MemoryRange range_of_bytes(const void *data, const Layout *layout);
