//: load = f32 f64 i32 i64
SMALL $T load_$N(const $S *from) {
    typedef $T Unaligned __attribute__((aligned(1), may_alias));
    return *(const Unaligned *)from;
}

//: store = f32 f64 i32 i64
SMALL void store_$N($S *to, $T x) {
    typedef $T Unaligned __attribute__((aligned(1), may_alias));
    *(Unaligned *)to = x;
}

//: load = u8 u16
/* Narrow elements are widened to 32 bits in registers. */
SMALL $T load_$N(const $S *from) {
    $T x;
#if __AVX2__
    typedef struct {
        $S lanes[$L];
    } Narrow;
    if (sizeof *from == 1) {
        __asm__("vpmovzxbd %1, %0" : "=v"(x) : "m"(*(const Narrow *)from));
    } else {
        __asm__("vpmovzxwd %1, %0" : "=v"(x) : "m"(*(const Narrow *)from));
    }
#else
#define LANE(lane) from[lane]
    x = ($T){EACH_$W(LANE)};
#undef LANE
#endif
    return x;
}

//: pack = u16
/* Every lane must fit in 16 bits. */
#if $L == 16
SMALL i16x16 pack_$N($T x) {
    return CONVERT(x, i16x16);
}
#elif __AVX2__
SMALL i16x8 pack_$N($T x) {
#if $L == 8
    return __builtin_ia32_packusdw128((i32x4){x[0], x[1], x[2], x[3]},
                                      __builtin_ia32_vextractf128_si256(x, 1));
#else
    return __builtin_ia32_packusdw128(x, x);
#endif
}
#endif

//: store = u8 u16
SMALL void store_$N($S *to, $T x) {
#if __AVX2__ && $L < 16
    i16x8 narrow = pack_u16$W(x);
    if (sizeof *to == 1) {
        narrow = (i16x8)__builtin_ia32_packuswb128(narrow, narrow);
    }
#else
    typedef VECTOR($S, $L) Narrow;
    Narrow narrow = CONVERT(x, Narrow);
#endif
    __builtin_memcpy(to, &narrow, sizeof *to * $L);
}

//: stream_x = f32 f64 i32 i64
/* Stores neighbouring vectors, past the cache if `to` is aligned and has no bit of the mask. */
SMALL void stream_x$K_$N($S *to, const $T *x, u64 mask) {
#if __AVX2__
    if (sizeof *to * $L >= 16 && !((u64)to & (mask | (sizeof *x - 1)))) {
        BYPASS(to + @ * $L, x[@]);
        return;
    }
#endif
    store_$N(to + @ * $L, x[@]);
}

//: stream_x = u16
/* Two vectors are packed into one register at a time. */
SMALL void stream_x$K_$N($S *to, const $T *x, u64 mask) {
#if __AVX2__ && $K % 2 == 0
    if (@ % 2 == 0) stream_pair_$N(to + @ * $L, x[@], x[@ | 1], mask);
#elif $L >= 8
    if (!((u64)to & mask)) {
        BYPASS(to + @ * $L, pack_$N(x[@]));
        return;
    }
    store_$N(to + @ * $L, x[@]);
#else
    store_$N(to + @ * $L, x[@]);
#endif
}

//: stream_pair = u16
#if __AVX2__
SMALL void stream_pair_$N($S *to, $T first, $T second, u64 mask) {
    $T pair;
    __asm__("vpackusdw %2, %1, %0" : "=v"(pair) : "v"(first), "v"(second));
#if $L == 16
    const VECTOR(i64, 8) places = {0, 2, 4, 6, 1, 3, 5, 7};
    __asm__("vpermq %0, %1, %0" : "+v"(pair) : "v"(places));
#elif $L == 8
    __asm__("vpermq $$0xd8, %0, %0" : "+x"(pair));
#endif
    stream_x1_$T((i32 *)to, &pair, mask);
}
#endif

//: gather = f32 f64 i32 i64 u8 u16
SMALL $T gather_$N(const $S *from, i64 stride) {
#define LANE(lane) from[(lane) * stride]
    return ($T){EACH_$W(LANE)};
#undef LANE
}

//: scatter = f32 f64 i32 i64 u8 u16
SMALL void scatter_$N($S *to, i64 stride, $T x) {
#define LANE(lane) to[(lane) * stride] = x[lane]
    EACH_$W(LANE);
#undef LANE
}

//: gather_part = f32 f64 i32 i64 u8 u16
/* Here and below, `count` is at least 1 and may exceed the lanes. */
BULKY $T gather_part_$N(const $S *from, i64 stride, i64 count) {
    $S lanes[$L] = {0};
    for (i64 lane = 0; lane < count && lane < $L; lane++) {
        lanes[lane] = from[lane * stride];
    }
    return load_$N(lanes);
}

//: scatter_part = f32 f64 i32 i64 u8 u16
BULKY void scatter_part_$N($S *to, i64 stride, $T x, i64 count) {
    $E lanes[$L];
    store_$T(lanes, x);
    for (i64 lane = 0; lane < count && lane < $L; lane++) {
        to[lane * stride] = lanes[lane];
    }
}

//: load_part = f32 f64 i32 i64
BULKY $T load_part_$N(const $S *from, i64 count) {
#if $L == 16
    return ($T)__builtin_ia32_loadups512_mask((const f32 *)from, ($F){0}, LIVE_BITS(count));
#elif __AVX2__
    return ($T)__builtin_ia32_maskload$X((const $F *)from, live_$N(count));
#else
    return count >= $L ? load_$N(from) : gather_part_$N(from, 1, count);
#endif
}

//: load_part = u8 u16
BULKY $T load_part_$N(const $S *from, i64 count) {
#if $L == 16
    typedef VECTOR(char, 16) Bytes;
    const void *start = from;
    if (sizeof *from == 1) {
        Bytes bytes = __builtin_ia32_loaddquqi128_mask(start, (Bytes){0}, LIVE_BITS(count));
        return load_$N((const $S *)&bytes);
    }
    i16x16 words = __builtin_ia32_loaddquhi256_mask(start, (i16x16){0}, LIVE_BITS(count));
    return load_$N((const $S *)&words);
#else
    return count >= $L ? load_$N(from) : gather_part_$N(from, 1, count);
#endif
}

//: store_part = f32 f64 i32 i64 u8 u16
/* AVX2's masked store would be several times slower on some processors. */
BULKY void store_part_$N($S *to, $T x, i64 count) {
#if $L == 16
    if (sizeof *to == 1) {
        __builtin_ia32_pmovdb512mem_mask((void *)to, ($I)x, LIVE_BITS(count));
    } else if (sizeof *to == 2) {
        __builtin_ia32_pmovdw512mem_mask((void *)to, ($I)x, LIVE_BITS(count));
    } else {
        __builtin_ia32_storeups512_mask((f32 *)to, ($F)x, LIVE_BITS(count));
    }
#else
    if (count >= $L) {
        store_$N(to, x);
        return;
    }
    $S lanes[$L];
    store_$N(lanes, x);
    if (count & 4 & ($L - 1)) {
        __builtin_memcpy(to, lanes, 4 * sizeof *to);
    }
    if (count & 2 & ($L - 1)) {
        __builtin_memcpy(to + (count & 4), lanes + (count & 4), 2 * sizeof *to);
    }
    to[count - 1] = lanes[count - 1];
#endif
}

//: gather_where = f32 f64 i32 i64 u8 u16
/* Here and below, a lane whose mask is false is 0, and touches no memory. */
BULKY $T gather_where_$N(const $S *from, i64 stride, bool$W mask) {
    $S lanes[$L];
    for (int lane = 0; lane < $L; lane++) {
        lanes[lane] = mask[lane] ? from[lane * stride] : 0;
    }
    return load_$N(lanes);
}

//: fetch = f32 f64 i32 i64 u8 u16
BULKY $T fetch_$N(const $S *from, i64 stride, i64h displacement, boolh mask) {
#define LANE(lane) (mask[lane] ? from[(lane) * stride + displacement[lane]] : 0)
    return ($T){EACH_h(LANE)};
#undef LANE
}

//: load_where = f32 f64 i32 i64
SMALL $T load_where_$N(const $S *from, bool$W mask) {
#if $L == 16
    return ($T)__builtin_ia32_loadups512_mask((const f32 *)from, ($F){0},
                                              __builtin_ia32_cvtd2mask512(mask));
#elif __AVX2__
    return ($T)__builtin_ia32_maskload$X((const $F *)from, CONVERT(mask, $I));
#else
    return gather_where_$N(from, 1, mask);
#endif
}

//: load_where = u8 u16
SMALL $T load_where_$N(const $S *from, bool$W mask) {
    if (!any_bool$W(~mask)) {
        return load_$N(from);
    }
    return any_bool$W(mask) ? gather_where_$N(from, 1, mask) : splat_$N(0);
}

//: decode = bool
SMALL $T decode_$N(i32$W bits) {
    return CONVERT(bits, $T) > 0;
}

//: encode = bool
SMALL i32$W encode_$N($T x) {
    return CONVERT(x, i32$W) & 1;
}

//: decode = u8
#define decode_$N(bits) (bits)

//: decode = i8 i16
/* Extends the sign. */
SMALL $T decode_$N($I bits) {
    return ($T)(($U)bits << (32 - 8 * sizeof($S))) >> (32 - 8 * (i32)sizeof($S));
}

//: encode = u8 i8 i16
/* A store saturates, so it is given the low bits alone. */
SMALL $I encode_$N($T x) {
    return x & ($E)($S)-1;
}

//: narrow = u8 i8 i16
SMALL $T narrow_$N($T x) {
    return decode_$N(encode_$N(x));
}

//: decode = bf16
SMALL $T decode_$N($I bits) {
    return ($T)(($U)bits << 16);
}

//: load = bf16
/* The broadcast is done by the load unit, which leaves one shuffle. */
SMALL $T load_$N(const u16 *from) {
#if __AVX2__ && $L == 8
    typedef struct {
        u16 lanes[8];
    } Narrow;
    const $U places = {0x01008080, 0x03028080, 0x05048080, 0x07068080,
                       0x09088080, 0x0b0a8080, 0x0d0c8080, 0x0f0e8080};
    $T x;
    __asm__("vbroadcasti128 %1, %0\n\tvpshufb %2, %0, %0"
            : "=&x"(x)
            : "m"(*(const Narrow *)from), "xm"(places));
    return x;
#else
    return decode_$N(load_u16$W(from));
#endif
}

//: shorten_nan = f32
/* See kernels/cpu/short_nan.h. */
SMALL $T shorten_nan_$N($T x) {
    return select_$N(x != x, splat_$N(NAN), x);
}

//: round_short = bf16
/* The high half is the nearest bfloat16, with ties to even. Any NaN must be short.
 * x86 saves instructions: it adds half a step unless x is an even bfloat16 or the tie above. */
SMALL $U round_short_$N($T x) {
#if __AVX512F__
    u16 moves;
    __asm__("vptestmd %2, %1, %0" : "=Yk"(moves) : "v"(x), "vm"(($I){0} + 0x17fff));
    __asm__("vpaddd %2, %0, %0%{%1%}" : "+v"(x) : "Yk"(moves), "vm"(($I){0} + 0x8000));
    return ($U)x;
#elif __AVX2__ && $L == 8
    return ($U)x + ($U)__builtin_ia32_psignd256(($I){0} + 0x8000, ($I)x & 0x17fff);
#else
    return ($U)x + 0x7fff + ((($U)x >> 16) & 1);
#endif
}

//: encode_short = bf16
SMALL $I encode_short_$N($T x) {
    return ($I)(round_short_$N(x) >> 16);
}

//: encode = bf16
SMALL $I encode_$N($T x) {
    return encode_short_$N(shorten_nan_$T(x));
}

//: decode = f16
BULKY $T decode_$N($I bits) {
#if $L == 16
    $T x;
    __asm__("vcvtph2ps %1, %0" : "=v"(x) : "v"(pack_u16$W(bits)));
    return x;
#elif __AVX2__
    return __builtin_ia32_vcvtph2$X(pack_u16$W(bits));
#else
    $I magnitude = (bits & 0x7fff) << 13;
    $I finite = ($I)(($T)magnitude * 0x1p112f);
    $I special = ((bits & 0x7c00) == 0x7c00) & 0x7f800000;
    return ($T)(finite | special | ($I)(($U)(bits & 0x8000) << 16));
#endif
}

//: encode = f16
BULKY $I encode_$N($T x) {
#if __AVX2__
    VECTOR(short, $L < 8 ? 8 : $L) narrow;
    $I bits;
    __asm__("vcvtps2ph $$0, %1, %0" : "=v"(narrow) : "v"(x));
    __asm__("vpmovzxwd %1, %0" : "=v"(bits) : "v"(narrow));
    return bits;
#else
    $T magnitude = abs_$T(x);
    $U bits = ($U)magnitude;
    $I normal = ($I)((bits + 0xfff + ((bits >> 13) & 1)) >> 13) - ((127 - 15) << 10);
    $I denormal = ($I)(magnitude + 0.5f) - 0x3f000000;
    $I result = select_$I(magnitude < 0x1p-14f, denormal, normal);
    result = select_$I(magnitude >= 65520.0f, splat_$I(0x7c00), result);
    return select_$I(x != x, splat_$I(0x7e00), result) | ($I)((($U)x >> 16) & 0x8000);
#endif
}

//: encode_narrowed = bf16
SMALL $I encode_narrowed_$N($T x) {
    return ($I)(($U)x >> 16);
}

//: narrow_short = bf16
SMALL $T narrow_short_$N($T x) {
    return ($T)(round_short_$N(x) & 0xffff0000);
}

//: narrow = bf16
BULKY $T narrow_$N($T x) {
    return narrow_short_$N(shorten_nan_$T(x));
}

//: narrow = f16
BULKY $T narrow_$N($T x) {
    return decode_$N(encode_$N(x));
}
