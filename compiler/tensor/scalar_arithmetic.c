/* Python's arithmetic on constant scalars. */
#include <math.h>

#include "compiler/tensor/expression.h"

static bool divide_down(int64_t a, int64_t b, int64_t *quotient, int64_t *remainder) {
    if (b == 0 || (a == INT64_MIN && b == -1)) {
        return false;
    }
    bool rounded_up = a % b != 0 && (a % b < 0) != (b < 0);
    *quotient = a / b - rounded_up;
    *remainder = a % b + (rounded_up ? b : 0);
    return true;
}

static bool apply_to_integers(Arithmetic arithmetic, int64_t a, int64_t b, int64_t *result) {
    int64_t unused;
    switch (arithmetic) {
    case ARITHMETIC_ADD:
        return !__builtin_add_overflow(a, b, result);
    case ARITHMETIC_SUB:
        return !__builtin_sub_overflow(a, b, result);
    case ARITHMETIC_MUL:
        return !__builtin_mul_overflow(a, b, result);
    case ARITHMETIC_FLOOR_DIV:
        return divide_down(a, b, result, &unused);
    case ARITHMETIC_MOD:
        return divide_down(a, b == -1 ? 1 : b, &unused, result);
    case ARITHMETIC_MIN:
        *result = b < a ? b : a;
        return true;
    case ARITHMETIC_MAX:
        *result = b > a ? b : a;
        return true;
    case ARITHMETIC_NEG:
        return !__builtin_mul_overflow(a, -1, result);
    case ARITHMETIC_ABS:
        return !__builtin_mul_overflow(a, a < 0 ? -1 : 1, result);
    default:
        *result = a;
        return true;
    }
}

static double real_modulo(double a, double b) {
    double remainder = fmod(a, b);
    if (remainder == 0) {
        return copysign(0, b);
    }
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

static double real_divide_down(double a, double b) {
    double remainder = fmod(a, b);
    bool rounded_up = remainder != 0 && (remainder < 0) != (b < 0);
    double quotient = round((a - remainder) / b) - rounded_up;
    return quotient == 0 ? copysign(0, a / b) : quotient;
}

static double apply_to_reals(Arithmetic arithmetic, double a, double b) {
    switch (arithmetic) {
    case ARITHMETIC_ADD:
        return a + b;
    case ARITHMETIC_SUB:
        return a - b;
    case ARITHMETIC_MUL:
        return a * b;
    case ARITHMETIC_DIV:
        return a / b;
    case ARITHMETIC_FLOOR_DIV:
        return real_divide_down(a, b);
    case ARITHMETIC_MOD:
        return real_modulo(a, b);
    case ARITHMETIC_POW:
        return pow(a, b);
    case ARITHMETIC_MIN:
        return b < a ? b : a;
    case ARITHMETIC_MAX:
        return b > a ? b : a;
    case ARITHMETIC_NEG:
        return -a;
    case ARITHMETIC_ABS:
        return fabs(a);
    case ARITHMETIC_SQRT:
        return sqrt(a);
    case ARITHMETIC_EXP:
        return exp(a);
    case ARITHMETIC_LOG:
        return log(a);
    case ARITHMETIC_TRUNCATE:
        return trunc(a);
    case ARITHMETIC_CEIL:
        return ceil(a);
    case ARITHMETIC_ROUND:
        return nearbyint(a);
    default:
        return a;
    }
}

static bool always_gives_float(Arithmetic arithmetic) {
    return arithmetic == ARITHMETIC_DIV || arithmetic == ARITHMETIC_POW ||
           (arithmetic >= ARITHMETIC_SQRT && arithmetic <= ARITHMETIC_TO_FLOAT);
}

bool arithmetic_apply(Arithmetic arithmetic, Scalar a, Scalar b, Scalar *result) {
    bool has_float = a.kind == SCALAR_FLOAT || b.kind == SCALAR_FLOAT;
    if (!has_float && !always_gives_float(arithmetic)) {
        int64_t integer = 0;
        bool ok = apply_to_integers(arithmetic, a.value.integer, b.value.integer, &integer);
        *result = scalar_int(ok ? integer : 0);
        return ok;
    }
    double real = apply_to_reals(arithmetic, scalar_real(a), scalar_real(b));
    if (arithmetic < ARITHMETIC_TRUNCATE) {
        *result = scalar_float(real);
        return true;
    }
    bool fits = real >= -0x1p63 && real < 0x1p63;
    *result = scalar_int(fits ? (int64_t)real : 0);
    return fits;
}
