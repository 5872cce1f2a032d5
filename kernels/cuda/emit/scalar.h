/* The CUDA C for one value: type names, literals and primitives, in terms of prelude.cuh.
 *
 * Results live in the arena. */
#pragma once

#include "base/arena.h"
#include "kernels/loop.h"

/* The type in registers: half types are floats, and bools are ints. */
const char *scalar_type(DType dtype);

/* The type in memory, and the conversions from and to it. */
const char *scalar_stored_type(DType dtype);
const char *scalar_from_stored(Arena *arena, DType dtype, const char *stored);
const char *scalar_to_stored(Arena *arena, DType dtype, const char *value);

/* Converts a float or double to the floating `dtype`, or an integer to any other. */
const char *scalar_narrow(Arena *arena, DType dtype, const char *value);

const char *scalar_literal(Arena *arena, DType dtype, Number value);

/* An expression that may report to the pointer named `fault`. The operands are plain names. With
 * `compact`, a math function is called and not inlined. */
const char *scalar_apply(Arena *arena, const Kernel *kernel, const Instruction *instruction,
                         const char *const *operands, bool compact);

/* The function that folds two values into one. */
const char *scalar_fold(Arena *arena, Reduction reduction, DType dtype);
