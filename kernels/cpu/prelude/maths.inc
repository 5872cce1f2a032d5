//: exp exp2 expm1 log log2 log1p sin cos tanh erf = f64
/* float64 goes to the C library, which the host has loaded, a lane at a time. */
BULKY $T $0_$N($T x) {
#define LANE(lane) __builtin_$0(x[lane])
    return ($T){EACH_$W(LANE)};
#undef LANE
}

//: pow fmod = f32 f64
BULKY $T $0_$N($T a, $T b) {
#define LANE(lane) __builtin_$0$f(a[lane], b[lane])
    return ($T){EACH_$W(LANE)};
#undef LANE
}

//: fma = f32
/* The polynomials below are minimax fits of the relative error. docs/kernels.md has their bounds. */
SMALL $T fma_$N($T a, $T b, $T c) {
#if __has_builtin(__builtin_elementwise_fma) && (__AVX2__ || __aarch64__)
    return __builtin_elementwise_fma(a, b, c);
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

//: exp = f32
/* Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits. */
BULKY $T exp_$N($T x) {
    const f32 shift = 0x1.8p23f + 254;
    x = clamp_$N(x, -176, 89);
    $T shifted = horner_$N(x, splat_$N(1.44269502f), shift);
    $T r = less_logarithms_$N(x, shifted - shift);
    $T sum = horner_$N(splat_$N(0.0013820912f), r, 0.00836867001f);
    sum = horner_$N(sum, r, 0.0416682623f);
    sum = horner_$N(sum, r, 0.166665211f);
    sum = horner_$N(sum, r, 0.49999994f);
    sum = horner_$N(sum, r, 1);
    return scale_$N(horner_$N(sum, r, 1), shifted);
}

//: exp2 = f32
BULKY $T exp2_$N($T x) {
    const f32 shift = 0x1.8p23f + 254;
    x = clamp_$N(x, -254, 129);
    $T shifted = x + shift;
    $T r = x - (shifted - shift);
    $T sum = horner_$N(splat_$N(0.000153264627f), r, 0.00133908063f);
    sum = horner_$N(sum, r, 0.00961850584f);
    sum = horner_$N(sum, r, 0.0555035993f);
    sum = horner_$N(sum, r, 0.240226477f);
    sum = horner_$N(sum, r, 0.693147182f);
    return scale_$N(horner_$N(sum, r, 1), shifted);
}

//: scaled_expm1 = f32
/* (e^x - 1) * 2^power, for an x at which nothing overflows. */
SMALL $T scaled_expm1_$N($T x, int power) {
    const f32 shift = 0x1.8p23f + 127 + power;
    $T shifted = horner_$N(x, splat_$N(1.44269502f), shift);
    $T r = less_logarithms_$N(x, shifted - shift);
    $T sum = horner_$N(splat_$N(0.00138706458f), r, 0.00836625881f);
    sum = horner_$N(sum, r, 0.0416674353f);
    sum = horner_$N(sum, r, 0.166665465f);
    sum = horner_$N(sum, r, 0.49999997f);
    $T factor = ($T)(($U)shifted << 23);
    return fma_$N(fma_$N(sum, r * r, r), factor, factor - ($T)splat_$I((127 + power) << 23));
}

//: expm1 = f32
BULKY $T expm1_$N($T x) {
    $T half = scaled_expm1_$N(clamp_$N(x, -20, 89), -1);
    return select_$N(abs_$N(x) < 0x1p-25f, x, half + half);
}

//: tanh = f32
BULKY $T tanh_$N($T x) {
    $T magnitude = at_most_$N(abs_$N(x), splat_$N(10));
    $T grown = scaled_expm1_$N(magnitude + magnitude, 0);
    return with_sign_$N(grown / (grown + 2), x);
}

//: erf = f32
/* erf x = w / (1 + w), where 1 + w = (1 + x P(x))^8. Unlike a rational function of x, this stays
 * accurate as it nears 1, which GELU's tail needs, and never passes it. */
BULKY $T erf_$N($T x) {
    $T magnitude = at_most_$N(abs_$N(x), splat_$N(4.5f));
    $T sum = horner_$N(splat_$N(3.39742692e-05f), magnitude, -8.53236706e-05f);
    sum = horner_$N(sum, magnitude, 0.000447886181f);
    sum = horner_$N(sum, magnitude, 0.00117184292f);
    sum = horner_$N(sum, magnitude, 0.00344284927f);
    sum = horner_$N(sum, magnitude, 0.0245280135f);
    sum = horner_$N(sum, magnitude, 0.0895254537f);
    $T w = horner_$N(sum, magnitude, 0.141047388f) * magnitude;
    w = fma_$N(w, w, w + w);
    w = fma_$N(w, w, w + w);
    w = fma_$N(w, w, w + w);
    return with_sign_$N(w / (w + 1), x);
}

//: log_parts = f32
/* For a positive finite x = 2^n (1 + f), sets n and f, and returns log(1 + f) - f. */
SMALL $T log_parts_$N($T x, $T *n, $T *f) {
    $I denormal = x < 0x1p-126f;
    $I bits = ($I)select_$N(denormal, x * 0x1p23f, x);
    $I exponent = (bits - 0x3f3504f3) >> 23;
    *n = CONVERT(exponent - (denormal & 23), $T);
    *f = ($T)(($U)bits - (($U)exponent << 23)) - 1;
    $T sum = horner_$N(splat_$N(-0.0762317032f), *f, 0.129147291f);
    sum = horner_$N(sum, *f, -0.132475004f);
    sum = horner_$N(sum, *f, 0.141805962f);
    sum = horner_$N(sum, *f, -0.166084304f);
    sum = horner_$N(sum, *f, 0.200020134f);
    sum = horner_$N(sum, *f, -0.250016093f);
    sum = horner_$N(sum, *f, 0.333333254f);
    return horner_$N(sum, *f, -0.499999881f) * (*f * *f);
}

//: log_limits = f32
SMALL $T log_limits_$N($T x, $T logarithm) {
    $T special = select_$N(x == 0, splat_$N(-INFINITY), ($T)(($I)x | (x < 0)));
    return select_$N((x > 0) & (x < (f32)INFINITY), logarithm, special);
}

//: corrected_log = f32
/* log x + correction, for a correction far below 1. */
SMALL $T corrected_log_$N($T x, $T correction) {
    $T n;
    $T f;
    $T rest = log_parts_$N(x, &n, &f) + correction;
    rest = fma_$N(n, splat_$N(1.42860677e-6f), rest) + f;
    return log_limits_$N(x, fma_$N(n, splat_$N(0.693145752f), rest));
}

//: log = f32
BULKY $T log_$N($T x) {
    return corrected_log_$N(x, splat_$N(-0.0f));
}

//: log1p = f32
BULKY $T log1p_$N($T x) {
    $T sum = x + 1;
    return select_$N(x == 0, x, corrected_log_$N(sum, (x - (sum - 1)) / sum));
}

//: log2 = f32
BULKY $T log2_$N($T x) {
    $T n;
    $T f;
    $T rest = log_parts_$N(x, &n, &f) * 1.44269502f;
    return log_limits_$N(x, fma_$N(f, splat_$N(0.442695041f), rest) + f + n);
}

//: turned_sin = f32
/* sin(x + quarters * pi / 2), for x up to 2^17. */
SMALL $T turned_sin_$N($T x, unsigned quarters) {
    $T shifted = horner_$N(x, splat_$N(0.636619747f), 0x1.8p23f);
    $T n = shifted - 0x1.8p23f;
    $T r = fma_$N(n, splat_$N(-0x1.921fb6p0f), x);
    r = fma_$N(n, splat_$N(0x1.777a5cp-25f), r);
    r = fma_$N(n, splat_$N(0x1.ee59dap-50f), r);
    $T square = r * r;
    $T sine = horner_$N(splat_$N(-0.0001950554f), square, 0.00833209511f);
    sine = fma_$N(horner_$N(sine, square, -0.166666538f), square * r, r);
    $T cosine = horner_$N(splat_$N(2.44120802e-05f), square, -0.00138871302f);
    cosine = horner_$N(horner_$N(cosine, square, 0.0416666418f), square, -0.5f);
    cosine = horner_$N(cosine, square, 1);
    $U quadrant = ($U)shifted + quarters;
    $T value = select_$N(($I)(quadrant << 31) >> 31, cosine, sine);
    return ($T)(($U)value ^ ((quadrant >> 1) << 31));
}

//: sin cos = f32
RARE $T far_$0_$N($T x, $I far, $T others) {
    for (int lane = 0; lane < $L; lane++) {
        others[lane] = far[lane] ? __builtin_$0f(x[lane]) : others[lane];
    }
    return others;
}

/* Huge arguments go to the C library, as do all if there is no fused multiply-add. */
BULKY $T $0_$N($T x) {
    enum { sin, cos };
    $T near = turned_sin_$N(x, $0);
    near = $0 == sin ? select_$N(x == 0, x, near) : near;
#if __AVX2__ || __aarch64__
    $I far = abs_$N(x) > 0x1p17f;
#else
    $I far = x != 0;
#endif
    return any_$I(far) ? far_$0_$N(x, far, near) : near;
}
