/* The micro-kernels: the innermost loops of products, attention and convolution.
 *
 * They are written once, with vector extensions, and built with the library for each instruction
 * set. Sizes and strides count *words*. A word is a float32, a float64, or two bfloat16 that are
 * neighbours along the depth of a product, whose sums are then float32. No pointer need be aligned
 * to more than an element. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    TILE_ROWS = 6,
    DOT_COLUMNS = 4,
    MOST_LANES = 16,
    PATCH_SIDE = 4,
};

/* The right operand of a product, cut into strips of `panel_columns` columns. Each row of a strip
 * can be read in whole vectors. */
typedef struct {
    void *data;
    int64_t pitch;  /* from one row to the next */
    int64_t stride; /* from one strip to the next */
} Panels;

/* Rows of memory that will be packed next. They are fetched a few cache lines at a time, so that
 * memory works while the processor multiplies. All is in bytes. */
typedef struct {
    const char *row;
    int64_t length;
    int64_t pitch;
    int64_t rows;    /* that are left */
    int64_t fetched; /* of the first of them */
    int64_t portion; /* for each strip of a tile */
} Preview;

/* A few rows of a product. The depth of a left row lies in runs, which start at the same distances
 * from each row's pointer. A convolution has a run for each tap of its window. */
typedef struct {
    int rows;
    const void *left[TILE_ROWS];
    void *out[TILE_ROWS];
    int64_t columns;

    const int64_t *runs;
    int64_t run_count;
    int64_t depth; /* of each run */
    int64_t step;  /* between the words of a run */
    Panels right;

    const void *bias; /* optional: added to each row */
    bool accumulates; /* adds to what `out` holds */

    int64_t ahead;    /* from each left row to the one that the caller needs next, in bytes */
    Preview *preview; /* optional */
} Tile;

/* A matrix on its way into panels. */
typedef struct {
    const void *from;
    int64_t stride; /* along the dimension that is not contiguous */
    int64_t depth;
    int64_t columns;
    Panels to;
    const int32_t *places; /* optional: the row that each goes to, or -1 to leave it out */
    bool pads;             /* fills the last vector of each row with zeros */
} Packing;

/* out = left x right, where the depth of both is contiguous. It reads `right` once, in place. */
typedef struct {
    const void *left;
    const void *right;
    void *out;
    const void *bias;
    int64_t left_stride;
    int64_t right_stride;
    int64_t out_stride;
    int64_t rows;
    int64_t depth;
    int64_t columns;
} Dots;

typedef struct {
    int64_t word_size;
    int64_t lanes;
    int64_t panel_columns;
    void (*multiply)(const Tile *tile);
    void (*dots)(const Dots *dots);

    /* For bfloat16, each row of words comes from two rows of elements, `stride` elements apart. */
    void (*pack_rows)(const Packing *packing);
    void (*pack_columns)(const Packing *packing);
} ProductKernels;

/* One query's scores against some keys. The row has room for whole vectors. */
typedef struct {
    float *values;
    const float *mask; /* optional: added to the scaled scores */
    int64_t visible;   /* the keys from here on are hidden */
    int64_t count;
    float scale;
} Scores;

/* A row of pixels in a convolution where each channel is a group. Channels are contiguous. */
typedef struct {
    const float *source;
    int64_t source_step; /* between pixels */
    const int64_t *taps; /* where each reads the source */
    int64_t tap_count;
    float *weights; /* a row for each tap */
    int64_t weight_pitch;
    float *out;
    int64_t out_step;
    int64_t pixels;
    int64_t channels;
} Stencil;

/* The 4 x 4 pixels that Winograd's method turns into 16 points. Each point has room for whole
 * vectors of channels. */
typedef struct {
    const float *source;
    int64_t rows[PATCH_SIDE]; /* distances in the source, as are the next */
    int64_t columns[PATCH_SIDE];
    int64_t channels;
    float *points;
    int64_t stride;
} Patch;

/* The 16 products of those points, and the 2 x 2 pixels that they add up to. */
typedef struct {
    float *points;
    int64_t stride;
    float *out[4]; /* NULL leaves a pixel out */
    int64_t channels;
    bool accumulates;
    float *alarms; /* MOST_LANES of them; one becomes NaN if a result is not finite */
} Quad;

/* What only float32 has. */
typedef struct {
    /* Scales and masks the scores, and returns the greatest that is not NaN. */
    float (*mask_scores)(const Scores *scores);

    /* Replaces each masked score by exp(score - shift), and returns their sum. */
    float (*exponentiate)(const Scores *scores, float shift);

    /* Turns raw scores into the weights of softmax, and the weights' gradients into the scores'.
     * `expected` is the mean of those gradients under the weights. */
    void (*differentiate)(const Scores *scores, float log_total, float *gradients, float expected);

    /* How many of the values are left without the -inf at their end. */
    int64_t (*count_unmasked)(const float *mask, int64_t count);

    void (*scale)(float *values, int64_t count, float factor);

    /* The first computes `out`. The second reads its gradient there, and adds to the weights'. */
    void (*apply_stencil)(const Stencil *stencil);
    void (*correlate)(const Stencil *stencil);

    /* The first turns 9 rows of `count` weights, `stride` apart, into 16, in whole vectors. */
    void (*transform_weights)(float *weights, int64_t count, int64_t stride);
    void (*transform_patch)(const Patch *patch);
    void (*finish_quad)(const Quad *quad);

    /* For the weights' gradient: from pixels to points, and from points to 9 rows of taps. */
    void (*spread_quad)(const Quad *quad);
    void (*finish_taps)(const Quad *sums, float *taps, int64_t pitch);
} RowKernels;

/* Off x86, those for its extensions are the baseline again, and are never chosen. */
extern const ProductKernels float32_baseline, float32_avx2, float32_avx512;
extern const ProductKernels float64_baseline, float64_avx2, float64_avx512;
extern const ProductKernels bfloat16_avx512;
extern const RowKernels rows_baseline, rows_avx2, rows_avx512;
