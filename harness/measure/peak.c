#include "harness/measure/peak.h"

enum {
    ROUNDS = 1 << 18,
};

/* There are enough separate sums to fill every pipeline, and few enough to stay in registers. */
#define DEFINE_LOOP(name, lanes, count)                                                            \
    static double name(void) {                                                                     \
        typedef float Vector __attribute__((vector_size((lanes) * sizeof(float))));                \
        static volatile const float half = 0.5F;                                                   \
        Vector factor = (Vector){0} + half;                                                        \
        Vector sums[count];                                                                        \
        _Pragma("GCC unroll 32") for (int i = 0; i < (count); i++) {                               \
            sums[i] = factor + (float)i;                                                           \
        }                                                                                          \
        for (int round = 0; round < ROUNDS; round++) {                                             \
            _Pragma("GCC unroll 32") for (int i = 0; i < (count); i++) {                           \
                sums[i] = sums[i] * factor + factor;                                               \
            }                                                                                      \
        }                                                                                          \
        _Pragma("GCC unroll 32") for (int i = 0; i < (count); i++) {                               \
            volatile Vector kept = sums[i];                                                        \
            (void)kept;                                                                            \
        }                                                                                          \
        return 2.0 * ROUNDS * (lanes) * (count);                                                   \
    }

// clang-format off
#if defined(__x86_64__)
__attribute__((target("avx512f"))) DEFINE_LOOP(loop_in_avx512, 16, 24)
__attribute__((target("avx2,fma"))) DEFINE_LOOP(loop_in_avx2, 8, 12)
DEFINE_LOOP(loop_in_sse, 4, 12)

double peak_multiply_adds(void) {
    if (__builtin_cpu_supports("avx512f")) {
        return loop_in_avx512();
    }
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? loop_in_avx2()
                                                                           : loop_in_sse();
}
#else
DEFINE_LOOP(loop_in_128_bits, 4, 24)

double peak_multiply_adds(void) {
    return loop_in_128_bits();
}
#endif
// clang-format on
