/* The small language in which a table says what dtypes an operation takes and gives.
 *
 * A signature is a letter for each operand, then `>` and one for the result:
 *
 *   operand                            result
 *   x  any                             p  the operands' dtypes, promoted
 *   n  any but bool                    f  the same, or float32 if that is not floating
 *   f  floating                        s  the first operand's, or int64 if that is not floating
 *   w  float32 or float64              =  the first operand's
 *   i  an integer                      b  bool
 *   l  an integer or bool              k  int64
 *   b  bool                            t  the dtype that the statement names
 *   =  the first operand's
 *   k  indices below the size `n` */
#pragma once

#include "base/element.h"

typedef struct {
    ElementType dtype;
    bool has_dims; /* a tensor without any counts for less in a promotion */
} Typed;

bool dtype_suits(char letter, ElementType dtype, ElementType first);

/* Masks and indices take no part in a promotion. */
ElementType dtype_of_result(const char *signature, const Typed *operands, ElementType named);

/* Whether PyTorch lets a result of this dtype be written into a tensor of that one. */
bool dtype_fits_into(ElementType result, ElementType target);
