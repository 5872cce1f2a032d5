/* The inside of symbolic.h, shared by the files that implement it.
 *
 * Expressions are interned, so equal ones are one pointer. Integer sums and products are kept as
 * polynomials in a canonical form, which is what lets `rows * columns` equal `columns * rows`. Any
 * other expression is an atom of those polynomials. */
#pragma once

#include "base/map.h"
#include "compiler/tensor/symbolic.h"

enum {
    MAX_DEGREE = 10,
    MAX_TERMS = 12,

    /* Deeper expressions are evaluated, but not rewritten, which bounds every recursion here. */
    MAX_EXPRESSION_DEPTH = 32,
};

/* Factors are atoms in order of slot; unused ones are NULL. With none, it is the constant term. */
typedef struct {
    int64_t coefficient;
    const Expression *factors[MAX_DEGREE];
} Term;

/* Terms are in a fixed order, with distinct factors and no zero coefficient. */
typedef struct {
    int count;
    Term terms[MAX_TERMS];
} Polynomial;

typedef enum {
    EXPRESSION_SYMBOL,
    EXPRESSION_POLYNOMIAL,
    EXPRESSION_OPERATION,
} ExpressionForm;

/* What guards have established about an expression. It grows while the expression stays the same.
 */
typedef struct {
    int64_t least; /* INT64_MIN if unknown */
    bool is_basic; /* stands in the replacement of its own operand, so it is never taken apart */
    bool replaced;
    Scalar replacement;
    size_t resolved_after; /* the count of replacements for which `resolved` is current */
    Scalar resolved;
} Knowledge;

struct Expression {
    Symbols *symbols;
    size_t slot;
    ExpressionForm form;
    ScalarKind kind;
    Number hint;
    int depth;
    Knowledge *knowledge;

    const char *name; /* a symbol's */

    const Term *terms; /* a polynomial's */
    int term_count;

    Arithmetic arithmetic; /* an operation's */
    Scalar operands[2];
};

struct Symbols {
    int references;
    Arena arena;
    ARRAY(const Expression *) expressions; /* by slot; operands come before their users */
    Map interned;
    ARRAY(SymbolGuard) guards;
    Map guarded; /* the questions that a guard already answers */
    size_t replacement_count;
    const Stack *stack;
    bool frozen;
};

/* A map key for an operation or a relation on two scalars. */
typedef struct {
    int64_t words[7];
} PairKey;

PairKey pair_key(Scalar a, int connective, Scalar b);

Scalar expression_scalar(const Expression *expression);

/* Gives a slot to a copy of the draft. */
const Expression *expression_add(Symbols *symbols, Expression draft);

/* Computes on constants. Returns false, with a zero, on integer overflow or division by zero. */
bool arithmetic_apply(Arithmetic arithmetic, Scalar a, Scalar b, Scalar *result);

int term_degree(const Term *term);
void polynomial_of(Scalar integer, Polynomial *polynomial);

/* Add, subtract, multiply, floor-divide or take the remainder. False if the result is no
 * polynomial, or too large a one. */
bool polynomial_compute(Arithmetic arithmetic, Scalar a, Scalar b, Scalar *result);

/* With NULL `slots`, at the hints. Returns false on overflow. */
bool terms_evaluate(const Term *terms, int count, const Number *slots, int64_t *value);

/* The least that an integer can be, or INT64_MIN if nothing is known. */
int64_t integer_least(Scalar integer);
