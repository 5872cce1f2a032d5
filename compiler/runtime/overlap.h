/* Finds, among many ranges of memory, one that is written and meets another. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uintptr_t space; /* ranges in different spaces never meet */
    int64_t start;
    int64_t end;
    size_t number; /* the caller's name for it */
    bool written;
} MemoryRange;

/* Sorts the ranges, and gives the numbers of such a pair if there is one. */
bool ranges_find_overlap(MemoryRange *ranges, size_t count, size_t *written, size_t *other);
