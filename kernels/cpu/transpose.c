#include "kernels/cpu/transpose.h"

#include <string.h>

#include "kernels/cpu/target.h"

#define INLINED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16") /* so that a block stays in registers */

enum {
    VECTOR_BYTES = 16, /* a block is a square whose rows are one vector each */
    ROWS_AHEAD = 16,
};

typedef uint8_t Vector8 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t Vector16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t Vector32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t Vector64 __attribute__((vector_size(VECTOR_BYTES)));

#if __clang__
#define SHUFFLE(Type, a, b, ...) __builtin_shufflevector((Type)(a), (Type)(b), __VA_ARGS__)
#else
#define SHUFFLE(Type, a, b, ...) __builtin_shuffle((Type)(a), (Type)(b), (Type){__VA_ARGS__})
#endif

/* Takes elements from the first halves of a and b in turn. */
INLINED Vector8 interleave_low(Vector8 a, Vector8 b, int64_t size) {
    switch (size) {
    case 1:
        return SHUFFLE(Vector8, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    case 2:
        return (Vector8)SHUFFLE(Vector16, a, b, 0, 8, 1, 9, 2, 10, 3, 11);
    case 4:
        return (Vector8)SHUFFLE(Vector32, a, b, 0, 4, 1, 5);
    default:
        return (Vector8)SHUFFLE(Vector64, a, b, 0, 2);
    }
}

INLINED Vector8 interleave_high(Vector8 a, Vector8 b, int64_t size) {
    switch (size) {
    case 1:
        return SHUFFLE(Vector8, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    case 2:
        return (Vector8)SHUFFLE(Vector16, a, b, 4, 12, 5, 13, 6, 14, 7, 15);
    case 4:
        return (Vector8)SHUFFLE(Vector32, a, b, 2, 6, 3, 7);
    default:
        return (Vector8)SHUFFLE(Vector64, a, b, 1, 3);
    }
}

/* Each round moves one bit of an element's row into its column, and one the other way. */
INLINED void interleave_rows(Vector8 *rows, int64_t size) {
    int64_t half = VECTOR_BYTES / size / 2;
    Vector8 before[VECTOR_BYTES];
    memcpy(before, rows, 2 * (size_t)half * sizeof *rows);
    UNROLLED
    for (int64_t i = 0; i < half; i++) {
        rows[2 * i] = interleave_low(before[i], before[half + i], size);
        rows[2 * i + 1] = interleave_high(before[i], before[half + i], size);
    }
}

/* Here pitches are in bytes. */
INLINED void transpose_square(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                              int64_t size) {
    int64_t side = VECTOR_BYTES / size;
    Vector8 rows[VECTOR_BYTES];
    UNROLLED
    for (int64_t i = 0; i < side; i++) {
        memcpy(&rows[i], from + i * from_pitch, sizeof *rows);
    }
    UNROLLED
    for (int round = 0; round < __builtin_ctzll((uint64_t)side); round++) {
        interleave_rows(rows, size);
    }
    UNROLLED
    for (int64_t i = 0; i < side; i++) {
        memcpy(to + i * to_pitch, &rows[i], sizeof *rows);
    }
}

INLINED void transpose_block(const Transposition *tile, int64_t row, int64_t column, int64_t size) {
    int64_t side = VECTOR_BYTES / size;
    int64_t to_pitch = tile->to_pitch * size;
    int64_t from_pitch = tile->from_pitch * size;
    char *to = (char *)tile->to + column * to_pitch + row * size;
    const char *from = (const char *)tile->from + row * from_pitch + column * size;
    int64_t rows = tile->rows - row;
    int64_t columns = tile->columns - column;
    if (__builtin_expect(rows >= side && columns >= side, true)) {
        transpose_square(to, to_pitch, from, from_pitch, size);
        return;
    }
    for (int64_t i = 0; i < rows && i < side; i++) {
        for (int64_t j = 0; j < columns && j < side; j++) {
            memcpy(to + j * to_pitch + i * size, from + i * from_pitch + j * size, (size_t)size);
        }
    }
}

/* The rows are too short for the processor to see what comes next. */
INLINED void prefetch_rows(const void *data, int64_t pitch, int64_t first, int64_t count,
                           int64_t length, int64_t size) {
    for (int64_t row = first; row < first + VECTOR_BYTES / size && row < count; row++) {
        for (int64_t offset = 0; offset < length * size; offset += CACHE_LINE) {
            __builtin_prefetch((const char *)data + row * pitch * size + offset);
        }
    }
}

/* Follows the rows of the far side, so that each of its lines is visited once. */
INLINED void transpose_sized(Transposition tile, int64_t size) {
    int64_t side = VECTOR_BYTES / size;
    if (tile.from_is_far) {
        for (int64_t row = 0; row < tile.rows; row += side) {
            prefetch_rows(tile.from, tile.from_pitch, row + ROWS_AHEAD, tile.rows, tile.columns,
                          size);
            for (int64_t column = 0; column < tile.columns; column += side) {
                transpose_block(&tile, row, column, size);
            }
        }
        return;
    }
    for (int64_t column = 0; column < tile.columns; column += side) {
        prefetch_rows(tile.to, tile.to_pitch, column + ROWS_AHEAD, tile.columns, tile.rows, size);
        for (int64_t row = 0; row < tile.rows; row += side) {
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
