/* Small arithmetic on counts, which are never negative. */
#pragma once

#include <stdint.h>

static inline int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

static inline int64_t round_up(int64_t value, int64_t multiple) {
    return divide_up(value, multiple) * multiple;
}

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}
