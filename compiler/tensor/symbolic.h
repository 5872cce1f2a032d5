/* Numbers that may be known only when compiled code runs.
 *
 * A Size or Scalar is a constant, or an expression over the symbols of one compilation. The same
 * calls serve both, so shape rules are written once for eager and traced tensors. An expression
 * always has a hint: its value in the call being traced. Asking a question of an expression answers
 * from the hint, and records a guard unless the answer follows from what is already known.
 *
 * A symbolic size in a shape is always at least 2 (see size_settle), so whether a dimension
 * broadcasts, or a tensor is empty, never needs a guard. */
#pragma once

#include "base/array.h"
#include "compiler/tensor/origin.h"
#include "kernels/dtype.h"

typedef struct Expression Expression;

/* The symbols, expressions and guards of one compilation. Reference counted. */
typedef struct Symbols Symbols;

typedef enum {
    RELATION_EQ,
    RELATION_NE,
    RELATION_LT,
    RELATION_LE,
    RELATION_GT,
    RELATION_GE,
} Relation;

/* ---- Sizes: extents, strides and offsets ---- */

/* A plain integer, unless it is below SIZE_LEAST: then it stands for an expression. The sizes of a
 * real tensor are always plain. Elsewhere, only `== 0` and `== 1` on an extent are safe in C. */
typedef int64_t Size;

#define SIZE_LEAST (INT64_MIN / 2)

static inline bool size_is_symbolic(Size size) {
    return size < SIZE_LEAST;
}

int64_t size_hint(Size size);
Size size_add(Size a, Size b);
Size size_sub(Size a, Size b);
Size size_mul(Size a, Size b);

/* Rounds down. `b` must not be 0. */
Size size_div(Size a, Size b);
Size size_mod(Size a, Size b);

/* Answers from the hints and guards the answer. Guarding an equality also unifies the two sides. */
bool size_holds(Size a, Relation relation, Size b);

/* Whether the two are equal in every call that passes the guards so far. Adds no guard. */
bool size_known_equal(Size a, Size b);

/* For a choice that is right either way: guards like size_holds while tracing, and falls back to
 * size_known_equal once the symbols are frozen. */
bool size_may_assume_equal(Size a, Size b);

/* Makes a non-negative size fit for a shape: the constant 0 or 1, or guarded to be at least 2. */
Size size_settle(Size size);

/* Guards the size to its hint, and returns that. */
int64_t size_fix(Size size);

/* The same value, rewritten with what guards have established since it was made. */
Size size_resolve(Size size);

void size_print(Size size, Text *out);

/* ---- Scalars: Python's numbers ---- */

typedef enum {
    SCALAR_BOOL, /* never symbolic */
    SCALAR_INT,
    SCALAR_FLOAT,
} ScalarKind;

typedef struct {
    ScalarKind kind;
    Number value;                 /* the hint, if symbolic */
    const Expression *expression; /* NULL for a constant */
} Scalar;

static inline Scalar scalar_bool(bool value) {
    return (Scalar){.kind = SCALAR_BOOL, .value.integer = value};
}

static inline Scalar scalar_int(int64_t value) {
    return (Scalar){.kind = SCALAR_INT, .value.integer = value};
}

static inline Scalar scalar_float(double value) {
    return (Scalar){.kind = SCALAR_FLOAT, .value.real = value};
}

/* The value, or hint, whatever the kind. */
static inline double scalar_real(Scalar scalar) {
    return scalar.kind == SCALAR_FLOAT ? scalar.value.real : (double)scalar.value.integer;
}

Scalar scalar_from_size(Size size);

/* For an int or bool. A constant below SIZE_LEAST is raised to it. */
Size scalar_to_size(Scalar scalar);

typedef enum {
    ARITHMETIC_ADD,
    ARITHMETIC_SUB,
    ARITHMETIC_MUL,
    ARITHMETIC_DIV, /* always gives a float, as do POW and the functions */
    ARITHMETIC_FLOOR_DIV,
    ARITHMETIC_MOD,
    ARITHMETIC_POW,
    ARITHMETIC_MIN,
    ARITHMETIC_MAX,
    /* These ignore their second operand. */
    ARITHMETIC_NEG,
    ARITHMETIC_ABS,
    ARITHMETIC_SQRT,
    ARITHMETIC_EXP,
    ARITHMETIC_LOG,
    ARITHMETIC_TO_FLOAT,
    ARITHMETIC_TRUNCATE, /* to an int, as do the two below */
    ARITHMETIC_CEIL,
    ARITHMETIC_ROUND,
} Arithmetic;

/* Python's arithmetic on ints and IEEE's on floats; an int with a float gives a float. It raises
 * nothing, so the caller first rules out, with scalar_holds, what Python would refuse. Integer
 * overflow or division by zero gives 0 here, and makes symbols_evaluate fail in a later call. */
Scalar scalar_compute(Arithmetic arithmetic, Scalar a, Scalar b);

/* Whether scalar_compute would overflow, or divide an integer by zero, at the hints. */
bool scalar_overflows(Arithmetic arithmetic, Scalar a, Scalar b);

bool scalar_holds(Scalar a, Relation relation, Scalar b);
Scalar scalar_fix(Scalar scalar);
Scalar scalar_resolve(Scalar scalar);
void scalar_print(Scalar scalar, Text *out);

/* ---- The symbols of one compilation ---- */

typedef struct {
    Scalar left;
    Relation relation;
    Scalar right;
    bool holds;         /* false only for a float comparison that failed, as NaN has no opposite */
    const Stack *stack; /* the line that made the assumption */
} SymbolGuard;

Symbols *symbols_new(void);
Symbols *symbols_retain(Symbols *symbols);
void symbols_release(Symbols *symbols);

/* For what must live as long as the compiled code, such as stacks. */
Arena *symbols_arena(Symbols *symbols);

/* Later guards are blamed on this stack. */
void symbols_set_stack(Symbols *symbols, const Stack *stack);

/* A new symbol with the kind and value of `hint`. `name` is the user's, such as "x.size(0)". */
Scalar symbols_add_scalar(Symbols *symbols, const char *name, Scalar hint);

/* A new symbol for an extent. The hint is at least 2, and a guard says so. */
Size symbols_add_size(Symbols *symbols, const char *name, int64_t hint);

/* Ends tracing. Passes may still make expressions, but no more guards: a question is then answered
 * from the hints alone, so they must ask only what tracing has already settled. */
void symbols_freeze(Symbols *symbols);

/* In the order in which they were made. */
const SymbolGuard *symbols_guards(const Symbols *symbols, size_t *count);
void symbol_guard_print(const SymbolGuard *guard, Text *out);

/* ---- Values in one call ----
 *
 * Every expression has a slot. The caller sets those of the symbols and evaluates the rest. */

size_t symbols_slot_count(const Symbols *symbols);
size_t expression_slot(const Expression *expression);

/* Returns false on integer overflow or division by zero. The other slots are still filled. */
bool symbols_evaluate(const Symbols *symbols, Number *slots);

bool symbol_guard_passes(const SymbolGuard *guard, const Number *slots);
int64_t size_evaluate(Size size, const Number *slots);
Scalar scalar_evaluate(Scalar scalar, const Number *slots);
