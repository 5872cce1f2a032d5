/* What each form has been tried with so far: which layouts, dtypes, contents, sizes and second
 * operands, and after which other forms. A zeroed Coverage has seen nothing. */
#pragma once

#include "base/map.h"
#include "harness/fuzz/program.h"

typedef struct {
    Map counts;
    Arena arena;
} Coverage;

/* How much that is new the program's last statement would try. */
int coverage_gain(Coverage *coverage, const Program *program);

void coverage_note(Coverage *coverage, const Program *program);

void coverage_free(Coverage *coverage);
