/* The body of a ProductKernels. The including file defines WORD_BITS, the table's name as PRODUCTS,
 * and PAIRS if its words are pairs of bfloat16. */
#pragma once

#include "kernels/cpu/micro/vector.h"

/* A tile's sums fill three quarters of the registers. */
#if defined(__AVX512F__) || defined(__aarch64__)
#define TILE_VECTORS 4
#define DOT_ROWS 4
#else
#define TILE_VECTORS 2
#define DOT_ROWS 2
#endif

enum {
    PANEL_COLUMNS = TILE_VECTORS * LANES,
    LINE_BYTES = 64,
    LINE_WORDS = LINE_BYTES / sizeof(Word),
    KEEP_IN_OUTER_CACHE = 2,
};

INLINED Vector multiply_add(Vector sum, Vector a, Vector b) {
#if defined(PAIRS) && defined(__AVX512BF16__)
    return (Vector)_mm512_dpbf16_ps((__m512)sum, (__m512bh)a, (__m512bh)b);
#else
    return sum + a * b;
#endif
}

/* A pair of bfloat16 is aligned only as one is. */
INLINED Word word_at(const char *address) {
    Word word;
    memcpy(&word, address, sizeof word);
    return word;
}

/* ---- Tiles ---- */

typedef Vector Sums[TILE_ROWS][TILE_VECTORS];

INLINED void store_sums(const Tile *tile, int64_t column, Sums sums, int rows, int vectors) {
    UNROLLED for (int v = 0; v < vectors; v++) {
        int64_t first = column + v * LANES;
        int64_t count = v + 1 < vectors ? LANES : tile->columns - first;
        Vector bias = tile->bias ? load_some((const Word *)tile->bias + first, count) : (Vector){0};
        UNROLLED for (int row = 0; row < rows; row++) {
            if (row < tile->rows) {
                Word *out = (Word *)tile->out[row] + first;
                Vector sum = sums[row][v] + bias;
                store_some(out, tile->accumulates ? sum + load_some(out, count) : sum, count);
            }
        }
    }
}

INLINED void add_word(Sums sums, const char *const *left, int64_t at, const char *right, int rows,
                      int vectors) {
    Vector across[TILE_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) {
        across[v] = load(right + v * sizeof(Vector));
    }
    UNROLLED for (int row = 0; row < rows; row++) {
        Vector factor = splat(word_at(left[row] + at));
        UNROLLED for (int v = 0; v < vectors; v++) {
            sums[row][v] = multiply_add(sums[row][v], factor, across[v]);
        }
    }
}

/* Where the tile has fewer than `rows`, its first row is computed again and not stored. */
INLINED void multiply_strip(const Tile *tile, int64_t strip, int rows, int vectors) {
    Sums sums;
    const char *left[TILE_ROWS];
    UNROLLED for (int row = 0; row < rows; row++) {
        int own = row < tile->rows ? row : 0;
        left[row] = tile->left[own];
        UNROLLED for (int v = 0; v < vectors; v++) {
            sums[row][v] = (Vector){0};
            __builtin_prefetch((Word *)tile->out[own] + strip * PANEL_COLUMNS + v * LANES, 1);
        }
    }
    const int64_t step = tile->step * (int64_t)sizeof(Word);
    const int64_t pitch = tile->right.pitch * (int64_t)sizeof(Word);
    const char *right = (char *)tile->right.data + strip * tile->right.stride * sizeof(Word);
    for (int64_t run = 0; run < tile->run_count; run++) {
        int64_t at = tile->runs[run] * (int64_t)sizeof(Word);
        int64_t rest = tile->depth;
        for (; rest >= LINE_WORDS; rest -= LINE_WORDS) {
            UNROLLED for (int row = 0; row < rows; row++) {
                uintptr_t next = (uintptr_t)left[row] + at + tile->ahead;
                __builtin_prefetch((const void *)next, 0, KEEP_IN_OUTER_CACHE);
            }
            for (int word = 0; word < LINE_WORDS; word++, at += step, right += pitch) {
                add_word(sums, left, at, right, rows, vectors);
            }
        }
        for (; rest > 0; rest--, at += step, right += pitch) {
            add_word(sums, left, at, right, rows, vectors);
        }
    }
    store_sums(tile, strip * PANEL_COLUMNS, sums, rows, vectors);
}

typedef void (*StripFunction)(const Tile *tile, int64_t strip);

#if TILE_VECTORS == 4
#define EACH_WIDTH(F, rows) F(rows, 1) F(rows, 2) F(rows, 3) F(rows, 4)
#else
#define EACH_WIDTH(F, rows) F(rows, 1) F(rows, 2)
#endif
#define EACH_SHAPE(F) EACH_WIDTH(F, 2) EACH_WIDTH(F, 4) EACH_WIDTH(F, 6)

#define DEFINE_STRIP(rows, vectors)                                                                \
    static void strip_##rows##_by_##vectors(const Tile *tile, int64_t strip) {                     \
        multiply_strip(tile, strip, (rows), (vectors));                                            \
    }
EACH_SHAPE(DEFINE_STRIP)

#define NAME_STRIP(rows, vectors) strip_##rows##_by_##vectors,
static const StripFunction strip_functions[] = {EACH_SHAPE(NAME_STRIP)};

INLINED void fetch_portion(Preview *given) {
    Preview preview = *given;
    for (int64_t done = 0; done < preview.portion && preview.rows > 0; done += LINE_BYTES) {
        __builtin_prefetch(preview.row + preview.fetched, 0, KEEP_IN_OUTER_CACHE);
        preview.fetched += LINE_BYTES;
        if (preview.fetched >= preview.length) {
            preview.row += --preview.rows ? preview.pitch : 0;
            preview.fetched = 0;
        }
    }
    *given = preview;
}

static void multiply(const Tile *tile) {
    const StripFunction *by_width = &strip_functions[(tile->rows - 1) / 2 * TILE_VECTORS];
    for (int64_t strip = 0; strip * PANEL_COLUMNS < tile->columns; strip++) {
        int64_t columns = least(tile->columns - strip * PANEL_COLUMNS, PANEL_COLUMNS);
        if (tile->preview) {
            fetch_portion(tile->preview);
        }
        by_width[(columns - 1) / LANES](tile, strip);
    }
}

/* ---- Dot products ---- */

enum {
    DOT_COUNT = DOT_ROWS * DOT_COLUMNS,
};

/* Adds up the lanes of each of the vectors, and overwrites them. */
INLINED void total_each(Vector *sums, Word *totals) {
    UNROLLED for (int first = 0; first < DOT_COUNT; first += LANES) {
        UNROLLED for (int count = LANES / 2; count > 0; count /= 2) {
            UNROLLED for (int i = 0; i < count; i++) {
                sums[first + i] = add_pairs(sums[first + 2 * i], sums[first + 2 * i + 1]);
            }
        }
        store(totals + first, sums[first]);
    }
}

typedef struct {
    const char *left[DOT_ROWS];
    const char *right[DOT_COLUMNS];
    uintptr_t ahead;
    int64_t ahead_bytes; /* to fetch in each step */
} DotBlock;

INLINED void dot_step(const DotBlock *block, int64_t word, int64_t count, Vector *sums) {
    Vector right[DOT_COLUMNS];
    UNROLLED for (int column = 0; column < DOT_COLUMNS; column++) {
        right[column] = load_some(block->right[column] + word * sizeof(Word), count);
    }
    UNROLLED for (int row = 0; row < DOT_ROWS; row++) {
        Vector left = load_some(block->left[row] + word * sizeof(Word), count);
        UNROLLED for (int column = 0; column < DOT_COLUMNS; column++) {
            Vector *sum = &sums[row * DOT_COLUMNS + column];
            *sum = multiply_add(*sum, left, right[column]);
        }
    }
}

INLINED void dot_block(DotBlock *block, int64_t depth, Word *totals) {
    Vector sums[DOT_COUNT];
    UNROLLED for (int i = 0; i < DOT_COUNT; i++) {
        sums[i] = (Vector){0};
    }
    int64_t word = 0;
    for (; word + LANES <= depth; word += LANES) {
        dot_step(block, word, LANES, sums);
        for (int64_t byte = 0; byte < block->ahead_bytes; byte += LINE_BYTES) {
            __builtin_prefetch((const void *)(block->ahead + byte));
        }
        block->ahead += block->ahead_bytes;
    }
    if (word < depth) {
        dot_step(block, word, depth - word, sums);
    }
    total_each(sums, totals);
}

INLINED void store_dots(const Dots *task, int64_t row, int64_t column, const Word *totals) {
    int64_t count = least(task->columns - column, DOT_COLUMNS);
    for (int64_t i = 0; i < DOT_ROWS && row + i < task->rows; i++) {
        Word *out = (Word *)task->out + (row + i) * task->out_stride + column;
        for (int64_t j = 0; j < count; j++) {
            Word bias = task->bias ? ((const Word *)task->bias)[column + j] : 0;
            out[j] = totals[i * DOT_COLUMNS + j] + bias;
        }
    }
}

/* The passes over some columns share the work of fetching later ones, so memory is never idle. */
static void dots(const Dots *task) {
    const int64_t left_bytes = task->left_stride * (int64_t)sizeof(Word);
    const int64_t right_bytes = task->right_stride * (int64_t)sizeof(Word);
    const int64_t passes = (task->rows - 1) / DOT_ROWS + 1;
    DotBlock block = {.ahead_bytes = DOT_COLUMNS * (int64_t)sizeof(Vector) / passes};
    for (int64_t column = 0; column < task->columns; column += DOT_COLUMNS) {
        UNROLLED for (int i = 0; i < DOT_COLUMNS; i++) {
            block.right[i] =
                (const char *)task->right + least(column + i, task->columns - 1) * right_bytes;
        }
        block.ahead = (uintptr_t)block.right[0] + 2 * DOT_COLUMNS * right_bytes;
        for (int64_t row = 0; row < task->rows; row += DOT_ROWS) {
            UNROLLED for (int i = 0; i < DOT_ROWS; i++) {
                block.left[i] =
                    (const char *)task->left + least(row + i, task->rows - 1) * left_bytes;
            }
            Word totals[DOT_COUNT];
            dot_block(&block, task->depth, totals);
            store_dots(task, row, column, totals);
        }
    }
}

/* ---- Packing ---- */

INLINED Word *first_row(const Packing *packing, uint64_t column) {
    const Panels *to = &packing->to;
    return (Word *)to->data + column / PANEL_COLUMNS * to->stride + column % PANEL_COLUMNS;
}

INLINED void put(const Packing *packing, Word *first, int64_t row, Vector vector, int64_t count) {
    int64_t place = packing->places ? packing->places[row] : row;
    if (place >= 0) {
        store_some(first + place * packing->to.pitch, vector, packing->pads ? LANES : count);
    }
}

INLINED Vector read_row(const Packing *packing, int64_t row, int64_t column) {
    int64_t count = packing->columns - column;
#if defined(PAIRS)
    typedef uint16_t Halves __attribute__((vector_size(sizeof(Vector) / 2)));
    typedef uint32_t Pairs __attribute__((vector_size(sizeof(Vector))));
    Pairs halves[2];
    UNROLLED for (int i = 0; i < 2; i++) {
        const uint16_t *from =
            (const uint16_t *)packing->from + (2 * row + i) * packing->stride + column;
        Halves narrow = {0};
        if (count >= LANES) {
            memcpy(&narrow, from, sizeof narrow);
        } else {
            memcpy(&narrow, from, (size_t)count * sizeof *from);
        }
        halves[i] = __builtin_convertvector(narrow, Pairs);
    }
    return (Vector)(halves[0] | halves[1] << 16);
#else
    return load_some((const Word *)packing->from + row * packing->stride + column, count);
#endif
}

static void pack_rows(const Packing *given) {
    enum {
        ROWS_AHEAD = 8,
    };
    const Packing packing = *given;
    uintptr_t ahead = (uintptr_t)packing.from + ROWS_AHEAD * packing.stride * sizeof(Word);
    for (int64_t row = 0; row < packing.depth; row++, ahead += packing.stride * sizeof(Word)) {
        for (int64_t column = 0; column < packing.columns; column += LANES) {
            __builtin_prefetch((const void *)(ahead + column * sizeof(Word)));
            put(&packing, first_row(&packing, column), row, read_row(&packing, row, column),
                packing.columns - column);
        }
    }
}

#define LOW_LANE(lane) ((lane) / 2 + (lane) % 2 * LANES)
#define HIGH_LANE(lane) (LOW_LANE(lane) + LANES / 2)

/* Each round interleaves the first half of the vectors with the second. */
INLINED void transpose_square(Vector *square) {
    UNROLLED for (int done = 1; done < LANES; done *= 2) {
        Vector next[LANES];
        UNROLLED for (int i = 0; i < LANES / 2; i++) {
            next[2 * i] = SHUFFLE(square[i], square[i + LANES / 2], LOW_LANE);
            next[2 * i + 1] = SHUFFLE(square[i], square[i + LANES / 2], HIGH_LANE);
        }
        UNROLLED for (int i = 0; i < LANES; i++) {
            square[i] = next[i];
        }
    }
}

/* The callers' constants leave few tests in the usual cases. */
INLINED void pack_square(const Packing *packing, int64_t row, int64_t column, int64_t rows,
                         int64_t columns) {
    const int64_t stride = packing->stride * (int64_t)sizeof(Word);
    uintptr_t from = (uintptr_t)packing->from + column * stride + row * sizeof(Word);
    Vector square[LANES];
    UNROLLED for (int i = 0; i < LANES; i++, from += stride) {
        square[i] = i < columns ? load_some((const void *)from, rows) : (Vector){0};
        __builtin_prefetch((const void *)(from + LANES * stride), 0, KEEP_IN_OUTER_CACHE);

        /* Or gcc keeps each of the addresses in a variable of its own. */
        __asm__("" : "+r"(from));
    }
    transpose_square(square);
    Word *to = first_row(packing, column);
    UNROLLED for (int i = 0; i < LANES; i++) {
        if (i < rows) {
            put(packing, to, row + i, square[i], columns);
        }
    }
}

static void pack_columns(const Packing *given) {
    const Packing packing = *given;
    for (int64_t column = 0; column < packing.columns; column += LANES) {
        int64_t columns = packing.columns - column;
        for (int64_t row = 0; row < packing.depth; row += LANES) {
            int64_t rows = packing.depth - row;
            if (rows >= LANES && columns >= LANES) {
                pack_square(&packing, row, column, LANES, LANES);
            } else if (columns >= LANES) {
                pack_square(&packing, row, column, least(rows, LANES - 1), LANES);
            } else {
                pack_square(&packing, row, column, rows, columns);
            }
        }
    }
}

const ProductKernels PRODUCTS = {.word_size = sizeof(Word),
                                 .lanes = LANES,
                                 .panel_columns = PANEL_COLUMNS,
                                 .multiply = multiply,
                                 .dots = dots,
                                 .pack_rows = pack_rows,
                                 .pack_columns = pack_columns};
