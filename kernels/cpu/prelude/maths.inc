//: exp = f64
/* The Taylor series to the 13th power, in two chains. The reduction and the scaling are those of
 * float32's, below. */
BULKY $T exp_$N($T x) {
    const f64 shift = 0x1.8p52 + 2046;
    $T r = at_most_$N(at_least_$N(x, splat_$N(-1416)), splat_$N(710));
    $T shifted = r * 1.4426950408889634 + shift;
    $T n = shifted - shift;
    r = r - n * 0x1.62e42ffp-1 + n * 4.2009150726810846e-11;
    $T square = r * r;
    $T even = square * (1.0 / 479001600) + 1.0 / 3628800;
    $T odd = square * (1.0 / 6227020800) + 1.0 / 39916800;
    even = even * square + 1.0 / 40320;
    odd = odd * square + 1.0 / 362880;
    even = even * square + 1.0 / 720;
    odd = odd * square + 1.0 / 5040;
    even = even * square + 1.0 / 24;
    odd = odd * square + 1.0 / 120;
    even = even * square + 1.0 / 2;
    odd = odd * square + 1.0 / 6;
    $T sum = (odd * r + even) * square + r + 1;
    $U half = ($U)shifted >> 1;
    return sum * ($T)(half << 52) * ($T)((($U)shifted - half) << 52);
}

//: exp2 expm1 log log2 log1p sin cos tanh erf = f64
/* The rest of float64 goes to the C library, which the host has loaded, a lane at a time. */
BULKY $T $0_$N($T x) {
#define LANE(lane) __builtin_$0(x[lane])
    return ($T){EACH_$W(LANE)};
#undef LANE
}

//: fmod_by_lane = f32 f64
RARE $T fmod_by_lane_$N($T a, $T b) {
#define LANE(lane) __builtin_fmod$f(a[lane], b[lane])
    return ($T){EACH_$W(LANE)};
#undef LANE
}

//: fmod = f64
#define fmod_$N fmod_by_lane_$N

//: fmod = f32
/* A small quotient is right or one too large, and a fused multiply-add gives its rest exactly. */
BULKY $T fmod_$N($T a, $T b) {
#if __AVX2__ || __aarch64__
    $T dividend = abs_$N(a);
    $T divisor = abs_$N(b);
    $T quotient = trunc_$N(dividend / divisor);
    if (!any_$I(~((quotient < 0x1p23f) & (divisor < (f32)INFINITY)))) {
        $T rest = fma_$N(-quotient, divisor, dividend);
        return with_sign_$N(select_$N(rest < 0, rest + divisor, rest), a);
    }
#endif
    return fmod_by_lane_$N(a, b);
}

//: pow = f64
BULKY $T pow_$N($T a, $T b) {
#define LANE(lane) __builtin_pow(a[lane], b[lane])
    return ($T){EACH_$W(LANE)};
#undef LANE
}

//: fma = f32
/* The polynomials below are minimax fits of the relative error. docs/kernels.md has their bounds. */
SMALL $T fma_$N($T a, $T b, $T c) {
#if __has_builtin(__builtin_elementwise_fma) && (__AVX2__ || __aarch64__)
    return __builtin_elementwise_fma(a, b, c);
#elif $L == 16
    enum { EVERY_LANE = 0xffff, USUAL_ROUNDING = 4 };
    return __builtin_ia32_vfmaddps512_mask(a, b, c, EVERY_LANE, USUAL_ROUNDING);
#elif __AVX2__
    return __builtin_ia32_vfmadd$X(a, b, c);
#elif __aarch64__
    __asm__("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
    return c;
#else
    return a * b + c;
#endif
}

//: horner = f32
#define horner_$N(sum, x, coefficient) fma_$N(sum, x, splat_$N(coefficient))

//: clamp = f32
SMALL $T clamp_$N($T x, f32 low, f32 high) {
    return at_most_$N(at_least_$N(x, splat_$N(low)), splat_$N(high));
}

//: with_sign = f32
SMALL $T with_sign_$N($T magnitude, $T x) {
    return ($T)(($U)magnitude | (($U)x & 0x80000000));
}

//: scale = f32
/* x * 2^n, where the low bits of `shifted` hold n + 254. Two factors reach denormals and infinity,
 * and n = -254 makes both zero, which spares some processors a slow underflow. */
SMALL $T scale_$N($T x, $T shifted) {
    $U half = ($U)shifted >> 1;
    return x * ($T)(half << 23) * ($T)((($U)shifted - half) << 23);
}

//: less_logarithms = f32
/* x - n log 2. The first product is exact. */
SMALL $T less_logarithms_$N($T x, $T n) {
    return fma_$N(n, splat_$N(-1.42860677e-6f), fma_$N(n, splat_$N(-0.693145752f), x));
}

//: exp exp2 expm1 log log2 log1p sin cos tanh erf = f32
/* Each function is written for several vectors at once, in place. A polynomial is one long chain
 * of dependent instructions, and a processor overlaps such chains only if they are interleaved. */
BULKY $T $0_$N($T x) {
    $0_x1_$N(&x);
    return x;
}

//: exp_x = f32
/* Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits. */
SMALL void exp_x$K_$N($T *x) {
    const f32 shift = 0x1.8p23f + 254;
    $T r@ = clamp_$N(x[@], -176, 89);
    $T shifted@ = horner_$N(r@, splat_$N(1.44269502f), shift);
    r@ = less_logarithms_$N(r@, shifted@ - shift);
    $T sum@ = horner_$N(splat_$N(0.0013820912f), r@, 0.00836867001f);
    sum@ = horner_$N(sum@, r@, 0.0416682623f);
    sum@ = horner_$N(sum@, r@, 0.166665211f);
    sum@ = horner_$N(sum@, r@, 0.49999994f);
    sum@ = horner_$N(sum@, r@, 1);
    sum@ = horner_$N(sum@, r@, 1);
    x[@] = scale_$N(sum@, shifted@);
}

//: exp2_x = f32
SMALL void exp2_x$K_$N($T *x) {
    const f32 shift = 0x1.8p23f + 254;
    $T r@ = clamp_$N(x[@], -254, 129);
    $T shifted@ = r@ + shift;
    r@ -= shifted@ - shift;
    $T sum@ = horner_$N(splat_$N(0.000153264627f), r@, 0.00133908063f);
    sum@ = horner_$N(sum@, r@, 0.00961850584f);
    sum@ = horner_$N(sum@, r@, 0.0555035993f);
    sum@ = horner_$N(sum@, r@, 0.240226477f);
    sum@ = horner_$N(sum@, r@, 0.693147182f);
    sum@ = horner_$N(sum@, r@, 1);
    x[@] = scale_$N(sum@, shifted@);
}

//: scaled_expm1_x = f32
/* (e^x - 1) * 2^power, for an x at which nothing overflows. */
SMALL void scaled_expm1_x$K_$N($T *x, int power) {
    const f32 shift = 0x1.8p23f + 127 + power;
    const $T one = ($T)splat_$I((127 + power) << 23);
    $T shifted@ = horner_$N(x[@], splat_$N(1.44269502f), shift);
    $T r@ = less_logarithms_$N(x[@], shifted@ - shift);
    $T sum@ = horner_$N(splat_$N(0.00138706458f), r@, 0.00836625881f);
    sum@ = horner_$N(sum@, r@, 0.0416674353f);
    sum@ = horner_$N(sum@, r@, 0.166665465f);
    sum@ = horner_$N(sum@, r@, 0.49999997f);
    sum@ = fma_$N(sum@, r@ * r@, r@);
    $T factor@ = ($T)(($U)shifted@ << 23);
    x[@] = fma_$N(sum@, factor@, factor@ - one);
}

//: expm1_x = f32
SMALL void expm1_x$K_$N($T *x) {
    $T half[$K];
    half[@] = clamp_$N(x[@], -20, 89);
    scaled_expm1_x$K_$N(half, -1);
    x[@] = select_$N(abs_$N(x[@]) < 0x1p-25f, x[@], half[@] + half[@]);
}

//: tanh_x = f32
SMALL void tanh_x$K_$N($T *x) {
    $T grown[$K];
    grown[@] = at_most_$N(abs_$N(x[@] + x[@]), splat_$N(20));
    scaled_expm1_x$K_$N(grown, 0);
    grown[@] /= grown[@] + 2;
    x[@] = with_sign_$N(grown[@], x[@]);
}

//: erf_x = f32
/* erf x = w / (1 + w), where 1 + w = (1 + x P(x))^8. Unlike a rational function of x, this stays
 * accurate as it nears 1, which GELU's tail needs, and never passes it. */
SMALL void erf_x$K_$N($T *x) {
    $T a@ = at_most_$N(abs_$N(x[@]), splat_$N(4.5f));
    $T square@ = a@ * a@;
    $T w@ = horner_$N(splat_$N(3.39742692e-05f), square@, 0.000447886181f);
    $T odd@ = horner_$N(splat_$N(-8.53236706e-05f), square@, 0.00117184292f);
    w@ = horner_$N(w@, square@, 0.00344284927f);
    odd@ = horner_$N(odd@, square@, 0.0245280135f);
    w@ = horner_$N(w@, square@, 0.0895254537f);
    w@ = fma_$N(odd@, a@, w@);
    w@ = fma_$N(w@, square@, a@ * 0.141047388f);
    w@ = fma_$N(w@, w@, w@ + w@);
    w@ = fma_$N(w@, w@, w@ + w@);
    w@ = fma_$N(w@, w@, w@ + w@);
    w@ /= w@ + 1;
    x[@] = with_sign_$N(w@, x[@]);
}

//: split = f32
/* For a positive finite x = 2^n (1 + f), with 1 + f within a factor of 2^0.5 of 1, sets n and
 * returns f. */
SMALL $T split_$N($T x, $T *n) {
    $I denormal = x < 0x1p-126f;
    $I bits = ($I)select_$N(denormal, x * 0x1p23f, x);
    $I exponent = (bits - 0x3f3504f3) >> 23;
    *n = CONVERT(exponent - (denormal & 23), $T);
    return ($T)(($U)bits - (($U)exponent << 23)) - 1;
}

//: log_parts_x = f32
/* The rest is log(1 + f) - f. */
SMALL void log_parts_x$K_$N(const $T *x, $T *n, $T *f, $T *rest) {
    f[@] = split_$N(x[@], &n[@]);
    $T sum@ = horner_$N(splat_$N(-0.0762317032f), f[@], 0.129147291f);
    sum@ = horner_$N(sum@, f[@], -0.132475004f);
    sum@ = horner_$N(sum@, f[@], 0.141805962f);
    sum@ = horner_$N(sum@, f[@], -0.166084304f);
    sum@ = horner_$N(sum@, f[@], 0.200020134f);
    sum@ = horner_$N(sum@, f[@], -0.250016093f);
    sum@ = horner_$N(sum@, f[@], 0.333333254f);
    sum@ = horner_$N(sum@, f[@], -0.499999881f);
    rest[@] = sum@ * (f[@] * f[@]);
}

//: log_limits = f32
SMALL $T log_limits_$N($T x, $T logarithm) {
    $T special = select_$N(x == 0, splat_$N(-INFINITY), ($T)(($I)x | (x < 0)));
    return select_$N((x > 0) & (x < (f32)INFINITY), logarithm, special);
}

//: log_from_parts = f32
SMALL $T log_from_parts_$N($T n, $T f, $T rest) {
    return fma_$N(n, splat_$N(0.693145752f), fma_$N(n, splat_$N(1.42860677e-6f), rest) + f);
}

//: log_x = f32
SMALL void log_x$K_$N($T *x) {
    $T n[$K], f[$K], rest[$K];
    log_parts_x$K_$N(x, n, f, rest);
    x[@] = log_limits_$N(x[@], log_from_parts_$N(n[@], f[@], rest[@]));
}

//: log1p_x = f32
SMALL void log1p_x$K_$N($T *x) {
    $T sum[$K], n[$K], f[$K], rest[$K];
    sum[@] = x[@] + 1;
    log_parts_x$K_$N(sum, n, f, rest);
    rest[@] += (x[@] - (sum[@] - 1)) / sum[@];
    rest[@] = log_limits_$N(sum[@], log_from_parts_$N(n[@], f[@], rest[@]));
    x[@] = select_$N(x[@] == 0, x[@], rest[@]);
}

//: log2_x = f32
SMALL void log2_x$K_$N($T *x) {
    $T n[$K], f[$K], rest[$K];
    log_parts_x$K_$N(x, n, f, rest);
    rest[@] = fma_$N(f[@], splat_$N(0.442695041f), rest[@] * 1.44269502f);
    x[@] = log_limits_$N(x[@], rest[@] + f[@] + n[@]);
}

//: positive_pow = f32
/* 2^(y log2 x). The exponent needs float64, and log(1 + f) is the series of 2 artanh s. */
SMALL $T positive_pow_$N($T x, $T y) {
    typedef VECTOR(f64, $L) Wide;
    $T n;
    Wide f = CONVERT(split_$N(x, &n), Wide);
    Wide s = f / (f + 2);
    $T square = CONVERT(s * s, $T);
    $T tail = horner_$N(splat_$N(1.0f / 13), square, 1.0f / 11);
    tail = horner_$N(horner_$N(tail, square, 1.0f / 9), square, 1.0f / 7);
    tail = horner_$N(tail, square, 1.0f / 5) * square;
    Wide series = ((CONVERT(tail, Wide) + 1.0 / 3) * (s * s) + 1) * (s * 2.8853900817779268);
    Wide exponent = (series + CONVERT(log_limits_$N(x, n), Wide)) * CONVERT(y, Wide);

    const f32 shift = 0x1.8p23f + 254;
    $T shifted = clamp_$N(CONVERT(exponent, $T), -254, 130) + shift;
    $T fraction = clamp_$N(CONVERT(exponent - CONVERT(shifted - shift, Wide), $T), -1, 1);
    return scale_$N(exp2_$N(fraction), shifted);
}

//: pow = f32
BULKY $T pow_$N($T x, $T y) {
    const f32 infinity = INFINITY;
    $I whole = trunc_$N(y) == y;
    $I odd = whole & (trunc_$N(y * 0.5f) != y * 0.5f);
    $T result = with_sign_$N(positive_pow_$N(abs_$N(x), y), ($T)(($I)x & odd));
    result = ($T)(($I)result | ((x < 0) & (x > -infinity) & ~whole));
    $I one = (y == 0) | (x == 1) | ((x == -1) & (abs_$N(y) == infinity));
    return select_$N(one, splat_$N(1), result);
}

//: turned_sin_x = f32
/* sin(x + quarters * pi / 2), for x up to 2^17. */
SMALL void turned_sin_x$K_$N(const $T *x, unsigned quarters, $T *result) {
    $T shifted@ = horner_$N(x[@], splat_$N(0.636619747f), 0x1.8p23f);
    $T n@ = shifted@ - 0x1.8p23f;
    $T r@ = fma_$N(n@, splat_$N(-0x1.921fb6p0f), x[@]);
    r@ = fma_$N(n@, splat_$N(0x1.777a5cp-25f), r@);
    r@ = fma_$N(n@, splat_$N(0x1.ee59dap-50f), r@);
    $T square@ = r@ * r@;
    $T sine@ = horner_$N(splat_$N(-0.0001950554f), square@, 0.00833209511f);
    sine@ = fma_$N(horner_$N(sine@, square@, -0.166666538f), square@ * r@, r@);
    $T cosine@ = horner_$N(splat_$N(2.44120802e-05f), square@, -0.00138871302f);
    cosine@ = horner_$N(cosine@, square@, 0.0416666418f);
    cosine@ = horner_$N(horner_$N(cosine@, square@, -0.5f), square@, 1);
    $U quadrant@ = ($U)shifted@ + quarters;
    $T value@ = select_$N(($I)(quadrant@ << 31) >> 31, cosine@, sine@);
    result[@] = ($T)(($U)value@ ^ ((quadrant@ >> 1) << 31));
}

//: is_far = f32
/* Huge arguments go to the C library, as do all if there is no fused multiply-add. */
SMALL $I is_far_$N($T x) {
#if __AVX2__ || __aarch64__
    return abs_$N(x) > 0x1p17f;
#else
    return x != 0;
#endif
}

//: far_wave = f32
RARE $T far_wave_$N($T x, unsigned quarters, $T near) {
    for (int lane = 0; lane < $L; lane++) {
        if (is_far_$N(x)[lane]) {
            near[lane] = quarters ? __builtin_cosf(x[lane]) : __builtin_sinf(x[lane]);
        }
    }
    return near;
}

//: sin_x cos_x = f32
SMALL void $0$K_$N($T *x) {
    enum { sin_x, cos_x };
    $T near[$K];
    turned_sin_x$K_$N(x, $0, near);
    near[@] = $0 == sin_x ? select_$N(x[@] == 0, x[@], near[@]) : near[@];
    x[@] = any_$I(is_far_$N(x[@])) ? far_wave_$N(x[@], $0, near[@]) : near[@];
}
