/* Formulas: compositions and derivatives, written as they would be on paper.
 *
 *     FORMULA(builder, "x, low -> gap = x - low; where(gap < 0, 0, gap * gap)", x, low)
 *
 * builds its primitives from left to right. A formula has
 *   - numbers, inf, and a few named constants (see formula.c), which take the dtype of what they
 *     meet, or else that of the first operand;
 *   - `|`, `&`, comparisons, `+ -`, `* /` and unary `- ~`, from loosest to tightest;
 *   - every primitive by name, and sum, mean, prod, amax and amin, which reduce a given set of
 *     dimensions to size 1.
 * Operands broadcast. Half types are widened to float32 when they are used, so the caller rounds
 * the result once. Formulas are part of the source, so a malformed one fails an assertion. */
#pragma once

#include "compiler/ops/builder.h"

enum {
    FORMULA_MAX_OPERANDS = 5,
};

Tensor *formula_build(Builder *builder, DimSet dims, const char *text, Tensor *const *operands);

#define FORMULA(builder, text, ...) formula_build((builder), 0, (text), (Tensor *[]){__VA_ARGS__})
#define FORMULA_OVER(builder, dims, text, ...)                                                     \
    formula_build((builder), (dims), (text), (Tensor *[]){__VA_ARGS__})

/* An operation defined by formulas, which reduce over its `dims`.
 *
 * A derivative may also name `grad` and `result`. What it names is what backward needs, so each
 * names no more than PyTorch's does: a program may write to the rest. */
typedef struct {
    Op op;
    const char *operands; /* such as "x, slope" */
    const char *value;    /* NULL for a primitive */
    const char *derivatives[FORMULA_MAX_OPERANDS];
} FormulaOp;

/* The `expand` and `derive` of a FormulaOp. Its result has the dtype of its first operand. */
Tensor *formula_expand(Builder *builder, const Call *call);
void formula_derive(Derivation *derivation);
