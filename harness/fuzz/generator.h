/* Makes random programs. What it makes depends on the seed and the repertoire alone. */
#pragma once

#include "base/map.h"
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
    Map tried; /* from each pairing that programs have had so far, to how often */
    Arena counts;
} Generator;

/* The next program, of MOST_PARTS parts at most. It prefers pairs of operations, layouts and dtypes
 * that the earlier ones lack. The caller frees it. */
Program *generator_next(Generator *generator);

void generator_free(Generator *generator);
