/* What can differ between two runs of a plan, besides its inputs' memory.
 *
 * A recording fixes every size, so sizes choose among recordings. It must fix no scalar, so its
 * kernels read those that vary from a table in device memory. */
#pragma once

#include "compiler/passes/planning/plan.h"

typedef struct {
    ARRAY(Size) sizes;           /* each symbolic one, once */
    ARRAY(Scalar) settings;      /* symbolic scalars of eager steps, which count as sizes */
    ARRAY(const Step *) readers; /* of the table, in its order */
    size_t cell_count;           /* of the table */
    bool *written;               /* for each input */
} Variables;

Variables variables_find(const Plan *plan);
void variables_free(Variables *variables);

/* Appends bytes that are equal for two runs only if one recording can serve both. */
void variables_key(const Variables *variables, const Number *slots, Text *key);

/* The cells of the table that one of its readers has. */
size_t variables_step_cells(const Plan *plan, const Step *step);

void variables_fill_table(const Variables *variables, const Plan *plan, const Number *slots,
                          Number *table);
