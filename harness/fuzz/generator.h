/* Makes random programs. What it makes depends on the seed and the repertoire alone. */
#pragma once

#include "harness/fuzz/coverage.h"
#include "harness/fuzz/dice.h"
#include "harness/fuzz/program.h"

/* What the compiler under test can be given. */
typedef struct {
    unsigned lacks; /* forms with any of these traits are left out */
    bool on_cuda;
} Repertoire;

/* Zero all but the first two. */
typedef struct {
    Dice dice;
    Repertoire repertoire;
    Coverage coverage;
} Generator;

/* The next program, of MOST_PARTS parts at most. It prefers pairs of operations, layouts and dtypes
 * that the earlier ones lack. The caller frees it. */
Program *generator_next(Generator *generator);

void generator_free(Generator *generator);
