//: splat = f32 f64 i32 i64 bool u8 u16
SMALL $T splat_$N($E value) {
#define LANE(lane) value
    return ($T){EACH_$W(LANE)};
#undef LANE
}

//: iota = i32 i64
SMALL $T iota_$N(void) {
#define LANE(lane) lane
    return ($T){EACH_$W(LANE)};
#undef LANE
}

//: live = f32 f64 i32 i64 bool
/* Which lanes are among the first `count`. */
SMALL $I live_$N(i64 count) {
    return iota_$I() < splat_$I(least(count, $L));
}

//: select = f32 f64 i32 i64 bool
SMALL $T select_$N($I mask, $T yes, $T no) {
#if __AVX2__ && $L < 16
    return ($T)__builtin_ia32_blendv$X(($F)no, ($F)yes, ($F)mask);
#else
    return ($T)((mask & ($I)yes) | (~mask & ($I)no));
#endif
}

//: any = i32 i64 bool
SMALL unsigned any_$N($T mask) {
#if $L == 16
    return __builtin_ia32_cvtd2mask512(mask) != 0;
#elif __AVX2__
    return __builtin_ia32_movmsk$X(($F)mask) != 0;
#else
    unsigned found = 0;
    for (int lane = 0; lane < $L; lane++) {
        found |= mask[lane] != 0;
    }
    return found;
#endif
}

//: swap = f32 f64 i32 i64
SMALL $T swap_$N($T x, int distance) {
#define LANE(lane) x[((lane) ^ distance) % $L]
    return ($T){EACH_$W(LANE)};
#undef LANE
}

//: across = f32 f64 i32 i64
/* Combines the lanes of the variable `x`, which is overwritten. */
#define across_$N(combine, x) \
    (x = $L > 8 ? combine(x, swap_$N(x, 8)) : x, x = $L > 4 ? combine(x, swap_$N(x, 4)) : x, \
     x = $L > 2 ? combine(x, swap_$N(x, 2)) : x, combine(x, swap_$N(x, 1))[0])

