/* The widest vector of the instruction set that the including file is built for. That file first
 * defines WORD_BITS as 32 or 64. */
#pragma once

#include <string.h>
#if defined(__AVX2__)
#include <immintrin.h>
#endif

#include "kernels/cpu/micro/micro.h"

#if defined(__AVX512F__)
#define VECTOR_BITS 512
#elif defined(__AVX2__)
#define VECTOR_BITS 256
#else
#define VECTOR_BITS 128
#endif
#define LANES (VECTOR_BITS / WORD_BITS)

#if WORD_BITS == 32
typedef float Word;
typedef int32_t WordBits;
#else
typedef double Word;
typedef int64_t WordBits;
#endif

typedef Word Vector __attribute__((vector_size(VECTOR_BITS / 8)));
typedef WordBits Lanes __attribute__((vector_size(VECTOR_BITS / 8)));

/* A comma-separated list of F(0), F(1)... with an item for each lane. */
#if LANES == 2
#define EACH_LANE(F) F(0), F(1)
#elif LANES == 4
#define EACH_LANE(F) F(0), F(1), F(2), F(3)
#elif LANES == 8
#define EACH_LANE(F) F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7)
#else
#define EACH_LANE(F)                                                                               \
    F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7), F(8), F(9), F(10), F(11), F(12), F(13), F(14), \
        F(15)
#endif

#if defined(__clang__)
#define SHUFFLE(a, b, F) __builtin_shufflevector((a), (b), EACH_LANE(F))
#define UNROLLED _Pragma("clang loop unroll(full)")
#pragma clang diagnostic ignored "-Wpass-failed" /* below -O2 some loops stay, which is only slow  \
                                                  */
#else
#define SHUFFLE(a, b, F) __builtin_shuffle((a), (b), (Lanes){EACH_LANE(F)})
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* Arrays of vectors stay in registers only if their loops have constant bounds. */
#define INLINED static inline __attribute__((always_inline))

INLINED int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

INLINED Vector splat(Word word) {
#define THE_WORD(lane) word
    return (Vector){EACH_LANE(THE_WORD)};
#undef THE_WORD
}

/* All the bits of the first `count` lanes. The count may be negative, or exceed the lanes. */
INLINED Lanes first_lanes(int64_t count) {
#define ITS_NUMBER(lane) (lane)
    return (Lanes){EACH_LANE(ITS_NUMBER)} < (WordBits)least(count < 0 ? 0 : count, LANES);
#undef ITS_NUMBER
}

INLINED Vector choose(Lanes mask, Vector chosen, Vector other) {
    return (Vector)((mask & (Lanes)chosen) | (~mask & (Lanes)other));
}

INLINED Vector load(const void *from) {
    Vector vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINED void store(void *to, Vector vector) {
    memcpy(to, &vector, sizeof vector);
}

#if defined(__AVX512F__)
INLINED __mmask16 first_bits(int64_t count) {
    return (__mmask16)((1U << count * WORD_BITS / 32) - 1);
}
#endif

/* These two touch only the first `count` words, which is at least 1 and may exceed the lanes. */
INLINED Vector load_some(const void *from, int64_t count) {
    if (count >= LANES) {
        return load(from);
    }
#if defined(__AVX512F__)
    return (Vector)_mm512_maskz_loadu_ps(first_bits(count), from);
#elif defined(__AVX2__)
    return (Vector)_mm256_maskload_ps(from, (__m256i)first_lanes(count));
#else
    Vector vector = {0};
    memcpy(&vector, from, (size_t)count * sizeof(Word));
    return vector;
#endif
}

INLINED void store_some(void *to, Vector vector, int64_t count) {
    if (count >= LANES) {
        store(to, vector);
        return;
    }
#if defined(__AVX512F__)
    _mm512_mask_storeu_ps(to, first_bits(count), (__m512)vector);
#else
    memcpy(to, &vector, (size_t)count * sizeof(Word));
#endif
}

#define EVEN_LANE(lane) ((lane)*2)
#define ODD_LANE(lane) ((lane)*2 + 1)

/* The sums of neighbouring lanes: first those of `a`, then those of `b`. */
INLINED Vector add_pairs(Vector a, Vector b) {
    return SHUFFLE(a, b, EVEN_LANE) + SHUFFLE(a, b, ODD_LANE);
}
