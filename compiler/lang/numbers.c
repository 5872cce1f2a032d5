#include "compiler/lang/numbers.h"

#include <math.h>

enum {
    LARGEST_SYMBOLIC_EXPONENT = 8,
    MOST_DECIMALS = 340, /* more leave every double as it is */
};

#define INT64_BOUND 0x1p63

/* Arithmetic treats a bool as an int. */
static Scalar operand_of(Value number) {
    return number.kind == VALUE_BOOL ? scalar_int(number.integer) : value_scalar(number);
}

static bool give(Scalar scalar, Value *result) {
    *result = value_from_scalar(scalar);
    return true;
}

static bool refuse_overflow(Error *error) {
    return error_raise(error, "OverflowError", "the result does not fit in a 64-bit int");
}

bool refuse_operands(Operator operation, Value left, Value right, Error *error) {
    return error_raise(error, "TypeError", "unsupported operand type(s) for %s: '%s' and '%s'",
                       operator_info[operation].symbol, value_kind_name(left.kind),
                       value_kind_name(right.kind));
}

Value number_fix(Value number) {
    return number.expression ? value_from_scalar(scalar_fix(value_scalar(number))) : number;
}

/* A long double holds every int and every float exactly. */
static long double exactly(Value number) {
    return number.kind == VALUE_FLOAT ? (long double)number.real : (long double)number.integer;
}

bool number_compare(Value left, Relation relation, Value right) {
    if (left.expression || right.expression) {
        return scalar_holds(operand_of(left), relation, operand_of(right));
    }
    long double a = exactly(left);
    long double b = exactly(right);
    const bool answers[] = {
        [RELATION_EQ] = (a == b), [RELATION_NE] = (a != b), [RELATION_LT] = (a < b),
        [RELATION_LE] = (a <= b), [RELATION_GT] = (a > b),  [RELATION_GE] = (a >= b)};
    return answers[relation];
}

static bool overflows(Arithmetic arithmetic, int64_t a, int64_t b) {
    int64_t unused;
    switch (arithmetic) {
    case ARITHMETIC_ADD:
        return __builtin_add_overflow(a, b, &unused);
    case ARITHMETIC_SUB:
        return __builtin_sub_overflow(a, b, &unused);
    case ARITHMETIC_MUL:
        return __builtin_mul_overflow(a, b, &unused);
    case ARITHMETIC_FLOOR_DIV:
        return a == INT64_MIN && b == -1;
    case ARITHMETIC_NEG:
    case ARITHMETIC_ABS:
        return a == INT64_MIN;
    default:
        return false;
    }
}

static bool compute(Arithmetic arithmetic, Value left, Value right, Value *result, Error *error) {
    if (left.kind != VALUE_FLOAT && right.kind != VALUE_FLOAT &&
        overflows(arithmetic, left.integer, right.integer)) {
        return refuse_overflow(error);
    }
    return give(scalar_compute(arithmetic, operand_of(left), operand_of(right)), result);
}

static bool is_infinite(Value number) {
    return number.kind == VALUE_FLOAT &&
           scalar_holds(scalar_compute(ARITHMETIC_ABS, value_scalar(number), scalar_int(0)),
                        RELATION_EQ, scalar_float(INFINITY));
}

static bool integer_power(Value base, int64_t exponent, Value *result, Error *error) {
    base = exponent > LARGEST_SYMBOLIC_EXPONENT ? number_fix(base) : base;
    *result = value_int(1);
    for (; exponent > 0; exponent /= 2) {
        if ((exponent % 2 && !compute(ARITHMETIC_MUL, *result, base, result, error)) ||
            (exponent > 1 && !compute(ARITHMETIC_MUL, base, base, &base, error))) {
            return false;
        }
    }
    return true;
}

static bool power(Value base, Value exponent, Value *result, Error *error) {
    Value zero = value_int(0);
    if (base.kind != VALUE_FLOAT && exponent.kind != VALUE_FLOAT &&
        number_compare(exponent, RELATION_GE, zero)) {
        return integer_power(base, number_fix(exponent).integer, result, error);
    }
    if (number_compare(exponent, RELATION_LT, zero) && number_compare(base, RELATION_EQ, zero) &&
        !is_infinite(exponent)) {
        return error_raise(error, "ZeroDivisionError", "0.0 cannot be raised to a negative power");
    }
    if (exponent.kind == VALUE_FLOAT && number_compare(base, RELATION_LT, zero) &&
        !is_infinite(base) && floor(exponent.real) < number_fix(exponent).real) {
        return error_raise(error, "ValueError", "fusec does not support complex numbers, %s",
                           "which a negative number to a fractional power gives");
    }
    compute(ARITHMETIC_POW, base, exponent, result, error);
    if (is_infinite(*result) && !is_infinite(base) && !is_infinite(exponent)) {
        return error_raise(error, "OverflowError", "Numerical result out of range");
    }
    return true;
}

static bool shift(Operator operation, int64_t bits, int64_t count, Value *result, Error *error) {
    if (count < 0) {
        return error_raise(error, "ValueError", "negative shift count");
    }
    int distance = count < 63 ? (int)count : 63;
    if (operation == OPERATOR_SHIFT_RIGHT) {
        *result = value_int(bits >> distance);
        return true;
    }
    *result = value_int((int64_t)((uint64_t)bits << distance));
    return (result->integer >> distance == bits && (count < 64 || bits == 0)) ||
           refuse_overflow(error);
}

static bool operate_on_bits(Operator operation, Value left, Value right, Value *result,
                            Error *error) {
    if (left.kind == VALUE_FLOAT || right.kind == VALUE_FLOAT || operation == OPERATOR_MATMUL) {
        return refuse_operands(operation, left, right, error);
    }
    int64_t a = number_fix(left).integer;
    int64_t b = number_fix(right).integer;
    if (operation == OPERATOR_SHIFT_LEFT || operation == OPERATOR_SHIFT_RIGHT) {
        return shift(operation, a, b, result, error);
    }
    *result = value_int(operation == OPERATOR_AND  ? a & b
                        : operation == OPERATOR_OR ? a | b
                                                   : a ^ b);
    result->kind = left.kind == VALUE_BOOL && right.kind == VALUE_BOOL ? VALUE_BOOL : VALUE_INT;
    return true;
}

bool number_operate(Operator operation, Value left, Value right, Value *result, Error *error) {
    static const Arithmetic arithmetics[] = {
        [OPERATOR_ADD] = ARITHMETIC_ADD,
        [OPERATOR_SUB] = ARITHMETIC_SUB,
        [OPERATOR_MUL] = ARITHMETIC_MUL,
        [OPERATOR_DIV] = ARITHMETIC_DIV,
        [OPERATOR_FLOOR_DIV] = ARITHMETIC_FLOOR_DIV,
        [OPERATOR_MOD] = ARITHMETIC_MOD,
    };
    if (operation == OPERATOR_POW) {
        return power(left, right, result, error);
    }
    if (operation > OPERATOR_POW) {
        return operate_on_bits(operation, left, right, result, error);
    }
    if (operation >= OPERATOR_DIV && number_compare(right, RELATION_EQ, value_int(0))) {
        return error_raise(error, "ZeroDivisionError", "%s by zero",
                           operation == OPERATOR_MOD ? "modulo" : "division");
    }
    return compute(arithmetics[operation], left, right, result, error);
}

static bool to_integer(Arithmetic arithmetic, Value number, Value *result, Error *error) {
    if (number.kind != VALUE_FLOAT) {
        return give(operand_of(number), result);
    }
    if (isnan(number.real)) {
        return error_raise(error, "ValueError", "cannot convert float NaN to integer");
    }
    if (isinf(number.real)) {
        return error_raise(error, "OverflowError", "cannot convert float infinity to integer");
    }
    if (number.real >= INT64_BOUND || number.real < -INT64_BOUND) {
        return refuse_overflow(error);
    }
    return compute(arithmetic, number, value_int(0), result, error);
}

bool number_apply(Arithmetic arithmetic, Value operand, Value *result, Error *error) {
    Value zero = value_int(0);
    if (arithmetic >= ARITHMETIC_TRUNCATE) {
        return to_integer(arithmetic, operand, result, error);
    }
    if ((arithmetic == ARITHMETIC_SQRT && number_compare(operand, RELATION_LT, zero)) ||
        (arithmetic == ARITHMETIC_LOG && number_compare(operand, RELATION_LE, zero))) {
        return error_raise(error, "ValueError", "math domain error");
    }
    if (!compute(arithmetic, operand, zero, result, error)) {
        return false;
    }
    if (arithmetic == ARITHMETIC_EXP && is_infinite(*result) && !is_infinite(operand)) {
        return error_raise(error, "OverflowError", "math range error");
    }
    return true;
}

/* Knuth's two-sum, which has no branch to guard. */
void number_add_lost(Value a, Value b, Value sum, Value *lost) {
    Scalar b_share = scalar_compute(ARITHMETIC_SUB, operand_of(sum), operand_of(a));
    Scalar a_share = scalar_compute(ARITHMETIC_SUB, operand_of(sum), b_share);
    Scalar here =
        scalar_compute(ARITHMETIC_ADD, scalar_compute(ARITHMETIC_SUB, operand_of(a), a_share),
                       scalar_compute(ARITHMETIC_SUB, operand_of(b), b_share));
    give(scalar_compute(ARITHMETIC_ADD, operand_of(*lost), here), lost);
}

Value number_restore_lost(Value sum, Value lost) {
    bool is_finite = number_compare(lost, RELATION_EQ, lost) && !is_infinite(lost);
    if (!is_finite || (!lost.expression && lost.real == 0)) {
        return sum;
    }
    return value_from_scalar(scalar_compute(ARITHMETIC_ADD, operand_of(sum), operand_of(lost)));
}

/* Rounds to a multiple of a power of ten, ties to even. */
static long double round_to_tens(long double number, int64_t zeros) {
    if (zeros > MOST_DECIMALS) {
        return 0 * number;
    }
    long double unit = powl(10, (long double)zeros);
    return copysignl(number - remainderl(number, unit), number);
}

bool number_round(Value number, int64_t digits, Value *result, Error *error) {
    number = number_fix(number);
    digits = digits < -MOST_DECIMALS ? -MOST_DECIMALS - 1 : digits;
    if (number.kind != VALUE_FLOAT) {
        long double rounded =
            digits < 0 ? round_to_tens(exactly(number), -digits) : exactly(number);
        if (rounded >= INT64_BOUND || rounded < -INT64_BOUND) {
            return refuse_overflow(error);
        }
        *result = value_int((int64_t)rounded);
    } else if (!isfinite(number.real) || digits > MOST_DECIMALS) {
        *result = number;
    } else if (digits < 0) {
        *result = value_float((double)round_to_tens(number.real, -digits));
    } else {
        /* printf rounds the exact binary value, as Python does. */
        Text decimal = {0};
        text_format(&decimal, "%.*f", (int)digits, number.real);
        *result = value_float(strtod(text_string(&decimal), NULL));
        text_free(&decimal);
    }
    return true;
}
