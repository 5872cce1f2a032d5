/* Sizes: integer scalars packed into one word, with fast paths for plain ones. */
#include "compiler/tensor/expression.h"

static const Expression *expression_of(Size size) {
    return (const Expression *)(uintptr_t)(size - INT64_MIN);
}

Scalar scalar_from_size(Size size) {
    return size_is_symbolic(size) ? expression_scalar(expression_of(size)) : scalar_int(size);
}

Size scalar_to_size(Scalar scalar) {
    if (scalar.expression) {
        return INT64_MIN + (intptr_t)scalar.expression;
    }
    return scalar.value.integer < SIZE_LEAST ? SIZE_LEAST : scalar.value.integer;
}

int64_t size_hint(Size size) {
    return size_is_symbolic(size) ? expression_of(size)->hint.integer : size;
}

int64_t size_evaluate(Size size, const Number *slots) {
    return size_is_symbolic(size) ? slots[expression_of(size)->slot].integer : size;
}

static Size compute(Arithmetic arithmetic, Size a, Size b) {
    return scalar_to_size(scalar_compute(arithmetic, scalar_from_size(a), scalar_from_size(b)));
}

/* Whether plain C arithmetic on the two is exact. */
static bool both_small(Size a, Size b) {
    return (uint64_t)(a | b) <= INT32_MAX;
}

Size size_add(Size a, Size b) {
    return both_small(a, b) ? a + b : compute(ARITHMETIC_ADD, a, b);
}

Size size_sub(Size a, Size b) {
    return both_small(a, b) ? a - b : compute(ARITHMETIC_SUB, a, b);
}

Size size_mul(Size a, Size b) {
    return both_small(a, b) ? a * b : compute(ARITHMETIC_MUL, a, b);
}

Size size_div(Size a, Size b) {
    return compute(ARITHMETIC_FLOOR_DIV, size_resolve(a), size_resolve(b));
}

Size size_mod(Size a, Size b) {
    return compute(ARITHMETIC_MOD, size_resolve(a), size_resolve(b));
}

bool size_holds(Size a, Relation relation, Size b) {
    return scalar_holds(scalar_from_size(a), relation, scalar_from_size(b));
}

Size size_resolve(Size size) {
    return size_is_symbolic(size) ? scalar_to_size(scalar_resolve(scalar_from_size(size))) : size;
}

Size size_settle(Size size) {
    if (!size_is_symbolic(size)) {
        return size;
    }
    int64_t hint = size_hint(size);
    if (hint < 2) {
        size_holds(size, RELATION_EQ, hint);
        return hint;
    }
    size_holds(size, RELATION_GE, 2);
    return size_resolve(size);
}

int64_t size_fix(Size size) {
    return scalar_fix(scalar_from_size(size)).value.integer;
}

void size_print(Size size, Text *out) {
    scalar_print(scalar_from_size(size), out);
}
