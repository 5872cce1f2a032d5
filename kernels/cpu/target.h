/* The machine that kernels are compiled for, as the running process sees it. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum {
    CACHE_LINE = 64,
    TARGET_MAX_FLAGS = 40,
};

typedef struct {
    const char *compiler;                /* $FUSEC_CC, else cc */
    const char *flags[TARGET_MAX_FLAGS]; /* ends in NULL */
} Target;

/* $FUSEC_CPU_ISA, which may be baseline, avx2 or avx512, limits the instruction set. */
bool target_find(Target *target, Error *error);

/* The size of the largest cache, or a guess. */
int64_t target_cache_bytes(void);
