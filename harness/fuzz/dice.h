/* Random choices that depend on a seed alone, and are the same on every machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <xxhash.h>

#include "base/memory.h"

typedef struct {
    uint64_t seed;
    uint64_t throws;
} Dice;

/* From 0 up to, and not including, `bound`. */
static inline int dice_below(Dice *dice, int bound) {
    uint64_t count = dice->throws++;
    return (int)(XXH64(&count, sizeof count, dice->seed) % (uint64_t)bound);
}

static inline bool dice_percent(Dice *dice, int chance) {
    return dice_below(dice, 100) < chance;
}

#define DICE_PICK(dice, array) ((array)[dice_below((dice), (int)COUNT(array))])
