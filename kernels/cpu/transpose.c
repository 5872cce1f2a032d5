#include "kernels/cpu/transpose.h"

#include <string.h>

#include "kernels/cpu/target.h"

#define INLINED static inline __attribute__((always_inline))

enum {
    SIDE = 4,
    ROWS_AHEAD = 16,
};

typedef uint32_t Quad __attribute__((vector_size(SIDE * sizeof(uint32_t))));

INLINED Quad low_pairs(Quad a, Quad b) {
    return (Quad){a[0], b[0], a[1], b[1]};
}

INLINED Quad high_pairs(Quad a, Quad b) {
    return (Quad){a[2], b[2], a[3], b[3]};
}

INLINED Quad load_quad(const char *from) {
    Quad quad;
    memcpy(&quad, from, sizeof quad);
    return quad;
}

INLINED void store_quad(char *to, Quad quad) {
    memcpy(to, &quad, sizeof quad);
}

/* Here pitches are in bytes. */
INLINED void transpose_quads(char *to, int64_t to_pitch, const char *from, int64_t from_pitch) {
    Quad a = load_quad(from);
    Quad b = load_quad(from + from_pitch);
    Quad c = load_quad(from + 2 * from_pitch);
    Quad d = load_quad(from + 3 * from_pitch);
    store_quad(to, low_pairs(low_pairs(a, c), low_pairs(b, d)));
    store_quad(to + to_pitch, high_pairs(low_pairs(a, c), low_pairs(b, d)));
    store_quad(to + 2 * to_pitch, low_pairs(high_pairs(a, c), high_pairs(b, d)));
    store_quad(to + 3 * to_pitch, high_pairs(high_pairs(a, c), high_pairs(b, d)));
}

INLINED void transpose_block(const Transposition *tile, int64_t row, int64_t column, int64_t size) {
    int64_t to_pitch = tile->to_pitch * size;
    int64_t from_pitch = tile->from_pitch * size;
    char *to = (char *)tile->to + column * to_pitch + row * size;
    const char *from = (const char *)tile->from + row * from_pitch + column * size;
    int64_t rows = tile->rows - row < SIDE ? tile->rows - row : SIDE;
    int64_t columns = tile->columns - column < SIDE ? tile->columns - column : SIDE;
    if (size == sizeof(uint32_t) && rows == SIDE && columns == SIDE) {
        transpose_quads(to, to_pitch, from, from_pitch);
        return;
    }
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0; j < columns; j++) {
            memcpy(to + j * to_pitch + i * size, from + i * from_pitch + j * size, (size_t)size);
        }
    }
}

/* The rows are too short for the processor to see what comes next. */
INLINED void prefetch_rows(const void *data, int64_t pitch, int64_t first, int64_t count,
                           int64_t bytes) {
    for (int64_t row = first; row < first + SIDE && row < count; row++) {
        for (int64_t offset = 0; offset < bytes; offset += CACHE_LINE) {
            __builtin_prefetch((const char *)data + row * pitch + offset);
        }
    }
}

/* Follows the rows of the far side, so that each of its lines is visited once. */
INLINED void transpose_sized(Transposition tile, int64_t size) {
    if (tile.from_is_far) {
        for (int64_t row = 0; row < tile.rows; row += SIDE) {
            prefetch_rows(tile.from, tile.from_pitch * size, row + ROWS_AHEAD, tile.rows,
                          tile.columns * size);
            for (int64_t column = 0; column < tile.columns; column += SIDE) {
                transpose_block(&tile, row, column, size);
            }
        }
        return;
    }
    for (int64_t column = 0; column < tile.columns; column += SIDE) {
        prefetch_rows(tile.to, tile.to_pitch * size, column + ROWS_AHEAD, tile.columns,
                      tile.rows * size);
        for (int64_t row = 0; row < tile.rows; row += SIDE) {
            transpose_block(&tile, row, column, size);
        }
    }
}

void transpose(const Transposition *tile) {
    switch (tile->element_size) {
    case 1:
        transpose_sized(*tile, 1);
        break;
    case 2:
        transpose_sized(*tile, 2);
        break;
    case 4:
        transpose_sized(*tile, 4);
        break;
    default:
        transpose_sized(*tile, 8);
        break;
    }
}
