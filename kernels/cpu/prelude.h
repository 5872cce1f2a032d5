/* The helpers that generated kernels call, written as templates in prelude/.
 *
 * A template starts with a line such as "//: floor ceil = f32 f64", which names what it defines
 * and for which element types. A use such as floor_f32v, of a name, a type and a width, brings in
 * one instance, so a file of kernels holds only the helpers that it needs. Within a template:
 *
 *   $0 the name             $N type and width, as in f32v     $W the width: z, v or h
 *   $S the type in memory   $T its vector in registers        $E one lane of $T
 *   $I, $U, $F the signed, unsigned and floating vectors that have the shape of $T
 *   $L the number of lanes  $f the C library's suffix         $$ a dollar sign
 *   $X, $Y the endings of x86 builtins and instructions for $F, as in ps256 and ps; $X is
 *          not for 16 lanes
 *
 * A name that ends in _x is used with a count, as in exp_x4_f32v. $K is that count, and each line
 * with an @ is repeated $K times, with 0, 1 and so on in its place. */
#pragma once

#include "base/text.h"

/* Appends everything that `code` needs before it. */
void prelude_append(const char *code, Text *out);
