/* The machine that kernels are compiled for, as the running process sees it. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum {
    CACHE_LINE = 64,
    TARGET_MAX_FLAGS = 40,
};

typedef enum {
    ISA_BASELINE,
    ISA_AVX2,
    ISA_AVX512,
    ISA_COUNT,
} InstructionSet;

/* The most that the processor has. */
InstructionSet target_supported_set(void);

typedef struct {
    InstructionSet set;
    const char *compiler;                /* $FUSEC_CC, else cc */
    const char *flags[TARGET_MAX_FLAGS]; /* ends in NULL */
} Target;

/* $FUSEC_CPU_ISA, which may be baseline, avx2 or avx512, limits the instruction set. */
bool target_find(Target *target, Error *error);

/* Whether one instruction adds the products of two pairs of bfloat16. */
bool target_multiplies_bfloat16(const Target *target);

/* How many bytes a stage must move before it gains by storing its results past the cache. */
int64_t target_streaming_bytes(void);
