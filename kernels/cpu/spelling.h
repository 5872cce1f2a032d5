/* How generated C writes each dtype and each primitive. */
#pragma once

#include "kernels/primitive.h"

/* The prelude's names for one element in registers, in memory, and for the encoding that leads
 * from the first to the second, which is NULL if they are the same. */
const char *lane_type(DType dtype);
const char *memory_type(DType dtype);
const char *encoding_name(DType dtype);

typedef struct {
    const char *symbol;  /* C's operator, or NULL to call the prelude's function of its name */
    bool keeps_half;     /* the result of half operands needs no rounding */
    bool passes_nans_on; /* a NaN in the result has an operand's payload, or the default one */
} CpuSpelling;

const CpuSpelling *cpu_spelling(Primitive primitive);
