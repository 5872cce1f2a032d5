/* Transposes a tile. Doing this in the host, once, keeps it out of every kernel's compile time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Pitches are the distances between rows, in elements of 1, 2, 4 or 8 bytes. */
typedef struct {
    void *to;
    int64_t to_pitch;
    const void *from;
    int64_t from_pitch;
    int64_t rows; /* of `from` */
    int64_t columns;
    size_t element_size;
    bool from_is_far; /* else `to` is the side that is not in cache */
} Transposition;

void transpose(const Transposition *tile);
