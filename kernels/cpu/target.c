#include "kernels/cpu/target.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "kernels/toolchain.h"

enum {
    GUESSED_CACHE_BYTES = 16 << 20,
};

/* Each set adds to those before it. */
static const struct {
    const char *name;
    const char *flags[4];
} instruction_sets[ISA_COUNT] = {
    {"baseline", {NULL}},
    {"avx2", {"-mavx2", "-mfma", "-mf16c"}},
    {"avx512", {"-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw"}},
};

static const char *const common_flags[] = {
    "-x",
    "c",
    "-O1",
    "-w",
    /* The meaning of the primitives. */
    "-ffp-contract=off",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    /* Passes of -O2 that pay for their time. */
    "-fexpensive-optimizations",
    /* A quick link. */
    "-nostdlib",
    "-pipe",
    "-fno-asynchronous-unwind-tables",
    "-fno-stack-protector",
};

/* Asking the processor, and not the compiler, gives the right answer under Valgrind too. Every
 * processor with AVX2 and FMA has F16C. */
InstructionSet target_supported_set(void) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        bool wide = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512bw");
        return wide ? ISA_AVX512 : ISA_AVX2;
    }
#endif
    return ISA_BASELINE;
}

bool target_find(Target *target, Error *error) {
    const char *limit = getenv("FUSEC_CPU_ISA");
    *target = (Target){.compiler = toolchain_default_program()};
    size_t count = 0;
    for (; count < COUNT(common_flags); count++) {
        target->flags[count] = common_flags[count];
    }
    for (InstructionSet set = 0; set < ISA_COUNT; set++) {
        target->set = set <= target_supported_set() ? set : target->set;
        for (size_t i = 0; set <= target_supported_set() && i < COUNT(instruction_sets[set].flags);
             i++) {
            if (instruction_sets[set].flags[i]) {
                target->flags[count++] = instruction_sets[set].flags[i];
            }
        }
        if (limit && string_equal(limit, instruction_sets[set].name)) {
            return true;
        }
    }
    return !limit || !*limit ||
           error_raise(error, "ValueError",
                       "FUSEC_CPU_ISA is '%s', but must be baseline, avx2 or avx512", limit);
}

bool target_multiplies_bfloat16(const Target *target) {
#if defined(__x86_64__)
    return target->set == ISA_AVX512 && __builtin_cpu_supports("avx512bf16");
#else
    (void)target;
    return false;
#endif
}

/* The system's word is taken, as cpuid counts the caches of a whole socket on some processors. */
static int64_t largest_cache_bytes(void) {
    Text size = {0};
    Error ignored;
    file_read("/sys/devices/system/cpu/cpu0/cache/index3/size", 64, &size, &ignored);
    int64_t kibibytes = strtoll(text_string(&size), NULL, 10);
    text_free(&size);
    return kibibytes > 0 ? kibibytes << 10 : GUESSED_CACHE_BYTES;
}

/* On Skylake servers and their refreshes, one core streams no faster than it stores. */
static bool streams_slowly(void) {
#if defined(__x86_64__)
    return __builtin_cpu_is("skylake-avx512") || __builtin_cpu_is("cascadelake") ||
           __builtin_cpu_is("cooperlake");
#else
    return false;
#endif
}

int64_t target_streaming_bytes(void) {
    return streams_slowly() ? INT64_MAX : largest_cache_bytes() / 4 * 3;
}
