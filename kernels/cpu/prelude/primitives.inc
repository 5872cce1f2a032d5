//: add = f32 f64 i32 i64
#define add_$N(a, b) ((a) + (b))

//: mul = f32 f64 i32 i64
#define mul_$N(a, b) ((a) * (b))

//: eq = f32 f64 i32 i64 bool
#define eq_$N(a, b) CONVERT((a) == (b), bool$W)

//: ne = f32 f64 i32 i64 bool
#define ne_$N(a, b) CONVERT((a) != (b), bool$W)

//: lt = f32 f64 i32 i64
#define lt_$N(a, b) CONVERT((a) < (b), bool$W)

//: le = f32 f64 i32 i64
#define le_$N(a, b) CONVERT((a) <= (b), bool$W)

//: lt = bool
#define lt_$N(a, b) (~(a) & (b))

//: le = bool
#define le_$N(a, b) (~(a) | (b))

//: where = f32 f64 i32 i64 bool
#define where_$N(mask, yes, no) select_$N(CONVERT(mask, $I), yes, no)

//: abs = f32 f64
SMALL $T abs_$N($T x) {
    return ($T)(($I)x & ~($I)splat_$N(-0.0));
}

//: abs = i32 i64
SMALL $T abs_$N($T x) {
    return select_$N(x < 0, -x, x);
}

//: at_most = f32 f64
/* These two give x if either operand is NaN. */
SMALL $T at_most_$N($T x, $T limit) {
#if $L == 16
    $T result;
    __asm__("vminps %2, %1, %0" : "=v"(result) : "v"(limit), "v"(x));
    return result;
#elif __AVX2__
    return __builtin_ia32_min$X(limit, x);
#else
    return select_$N(limit < x, limit, x);
#endif
}

//: at_least = f32 f64
SMALL $T at_least_$N($T x, $T limit) {
#if $L == 16
    $T result;
    __asm__("vmaxps %2, %1, %0" : "=v"(result) : "v"(limit), "v"(x));
    return result;
#elif __AVX2__
    return __builtin_ia32_max$X(limit, x);
#else
    return select_$N(limit > x, limit, x);
#endif
}

//: minimum = f32 f64
/* A true lane, with all its bits set, is a NaN. */
SMALL $T minimum_$N($T a, $T b) {
    return ($T)(($I)at_most_$N(a, b) | (b != b));
}

//: maximum = f32 f64
SMALL $T maximum_$N($T a, $T b) {
    return ($T)(($I)at_least_$N(a, b) | (b != b));
}

//: minimum = i32 i64
SMALL $T minimum_$N($T a, $T b) {
    return select_$N(b < a, b, a);
}

//: maximum = i32 i64
SMALL $T maximum_$N($T a, $T b) {
    return select_$N(b > a, b, a);
}

//: minimum = bool
#define minimum_$N(a, b) ((a) & (b))

//: maximum = bool
#define maximum_$N(a, b) ((a) | (b))

//: sqrt = f32 f64
SMALL $T sqrt_$N($T x) {
#if __AVX2__
    __asm__("vsqrt$Y %0, %0" : "+v"(x));
#else
    for (int lane = 0; lane < $L; lane++) {
        x[lane] = __builtin_sqrt$f(x[lane]);
    }
#endif
    return x;
}

//: round floor ceil trunc = f32 f64
SMALL $T $0_$N($T x) {
    enum { round = 8, floor, ceil, trunc }; /* the modes of the x86 instruction */
#if $L == 16
    __asm__("vrndscaleps %1, %0, %0" : "+v"(x) : "i"($0));
    return x;
#elif __AVX2__
    return __builtin_ia32_round$X(x, $0);
#else
    for (int lane = 0; lane < $L; lane++) {
        x[lane] = $0 == round ? __builtin_nearbyint$f(x[lane]) : __builtin_$0$f(x[lane]);
    }
    return x;
#endif
}

//: to_i32 = f32 f64
SMALL i32$W to_i32_$N($T x) {
    $I fits = abs_$N(x) < ($E)0x1p31;
    return CONVERT(select_$N(fits, x, splat_$N(-0x1p31)), i32$W);
}

//: to_i64 = f32 f64
BULKY i64$W to_i64_$N($T x) {
    $I fits = abs_$N(x) < ($E)0x1p63;
    return CONVERT(select_$N(fits, x, splat_$N(-0x1p63)), i64$W);
}

//: trunc_divide = i32 i64
/* The caller reports a zero divisor. */
BULKY $T trunc_divide_$N($T a, $T b) {
    $T divisor = select_$N((b == 0) | (b == -1), splat_$N(1), b);
    return select_$N(b == -1, -a, a / divisor);
}

//: fmod = i32 i64
BULKY $T fmod_$N($T a, $T b) {
    return a - trunc_divide_$N(a, b) * b;
}

//: floor_divide = i32 i64
BULKY $T floor_divide_$N($T a, $T b) {
    $T quotient = trunc_divide_$N(a, b);
    return quotient + ((a != quotient * b) & ((a ^ b) < 0));
}

//: remainder = f32 f64 i32 i64
BULKY $T remainder_$N($T a, $T b) {
    $T rest = fmod_$N(a, b);
    return select_$N((rest != 0) & ((rest < 0) ^ (b < 0)), rest + b, rest);
}

//: floor_divide = f32 f64
BULKY $T floor_divide_$N($T a, $T b) {
    $T rest = fmod_$N(a, b);
    $T nearly = (a - rest) / b;
    nearly = select_$N((rest != 0) & ((rest < 0) ^ (b < 0)), nearly - 1, nearly);
    $T whole = floor_$N(nearly);
    whole = select_$N(nearly - whole > ($E)0.5, whole + 1, whole);
    $T zero = ($T)(($I)(a / b) & ($I)splat_$N(-0.0));
    return select_$N(b == 0, a / b, select_$N(nearly == 0, zero, whole));
}

//: pow = i32 i64
BULKY $T pow_$N($T base, $T exponent) {
    $T negative = exponent < 0;
    $T result = ~(negative & (base != 1) & (base != -1)) & 1;
    exponent = select_$N(negative, exponent & 1, exponent);
    for (; any_$N(exponent != 0); exponent >>= 1) {
        result = select_$N((exponent & 1) != 0, result * base, result);
        base *= base;
    }
    return result;
}

//: uniform = f32 f64
BULKY $T uniform_$N(i64h key, i64h index) {
    u64h z = (u64h)key + ((u64h)index + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    z ^= z >> 31;
    if (sizeof($E) == 4) {
        return CONVERT(CONVERT(z >> 40, i32h), $T) * ($E)0x1p-24;
    }
    return CONVERT((i64h)(z >> 11), $T) * ($E)0x1p-53;
}

//: max_total = f64 i64
SMALL $E max_total_$N($E a, $E b) {
    return a < b || b != b ? b : a;
}

//: min_total = f64 i64
SMALL $E min_total_$N($E a, $E b) {
    return a > b || b != b ? b : a;
}

