/* The transforms of Winograd's F(2 x 2, 3 x 3), for a RowKernels. Each works on whole vectors of
 * channels, first down the columns of its square and then along the rows. */
#pragma once

#include "kernels/cpu/micro/vector.h"

INLINED void spread_taps(Vector first, Vector middle, Vector last, Vector *four) {
    Vector ends = first + last;
    four[0] = first;
    four[1] = (ends + middle) * 0.5F;
    four[2] = (ends - middle) * 0.5F;
    four[3] = last;
}

static void transform_weights(float *weights, int64_t count, int64_t stride) {
    for (float *at = weights; at < weights + count; at += LANES) {
        Vector columns[3][PATCH_SIDE];
        UNROLLED for (int x = 0; x < 3; x++) {
            spread_taps(load(at + x * stride), load(at + (3 + x) * stride),
                        load(at + (6 + x) * stride), columns[x]);
        }
        UNROLLED for (int y = 0; y < PATCH_SIDE; y++) {
            Vector row[PATCH_SIDE];
            spread_taps(columns[0][y], columns[1][y], columns[2][y], row);
            UNROLLED for (int x = 0; x < PATCH_SIDE; x++) {
                store(at + (y * PATCH_SIDE + x) * stride, row[x]);
            }
        }
    }
}

INLINED void mix_pixels(Vector a, Vector b, Vector c, Vector d, Vector *four) {
    four[0] = a - c;
    four[1] = b + c;
    four[2] = c - b;
    four[3] = b - d;
}

INLINED void transform_patch_channels(const Patch *patch, int64_t channel, int64_t count) {
    Vector columns[PATCH_SIDE][PATCH_SIDE];
    UNROLLED for (int x = 0; x < PATCH_SIDE; x++) {
        const float *top = patch->source + patch->columns[x] + channel;
        mix_pixels(load_some(top + patch->rows[0], count), load_some(top + patch->rows[1], count),
                   load_some(top + patch->rows[2], count), load_some(top + patch->rows[3], count),
                   columns[x]);
    }
    UNROLLED for (int y = 0; y < PATCH_SIDE; y++) {
        Vector row[PATCH_SIDE];
        mix_pixels(columns[0][y], columns[1][y], columns[2][y], columns[3][y], row);
        UNROLLED for (int x = 0; x < PATCH_SIDE; x++) {
            store(patch->points + (y * PATCH_SIDE + x) * patch->stride + channel, row[x]);
        }
    }
}

static void transform_patch(const Patch *given) {
    const Patch patch = *given;
    int64_t channel = 0;
    for (; channel + LANES <= patch.channels; channel += LANES) {
        transform_patch_channels(&patch, channel, LANES);
    }
    if (channel < patch.channels) {
        transform_patch_channels(&patch, channel, patch.channels - channel);
    }
}

INLINED void sum_points(Vector a, Vector b, Vector c, Vector d, Vector *two) {
    two[0] = a + b + c;
    two[1] = b - c - d;
}

/* Returns the sum of what it stored. */
INLINED Vector finish_quad_channels(const Quad *quad, int64_t channel, int64_t count) {
    Vector columns[PATCH_SIDE][2];
    const int64_t down = PATCH_SIDE * quad->stride;
    UNROLLED for (int x = 0; x < PATCH_SIDE; x++) {
        const float *top = quad->points + x * quad->stride + channel;
        sum_points(load_some(top, count), load_some(top + down, count),
                   load_some(top + 2 * down, count), load_some(top + 3 * down, count), columns[x]);
    }
    Vector total = {0};
    UNROLLED for (int y = 0; y < 2; y++) {
        Vector row[2];
        sum_points(columns[0][y], columns[1][y], columns[2][y], columns[3][y], row);
        UNROLLED for (int x = 0; x < 2; x++) {
            float *out = quad->out[2 * y + x];
            if (out) {
                row[x] += quad->accumulates ? load_some(out + channel, count) : (Vector){0};
                store_some(out + channel, row[x], count);
                total += row[x];
            }
        }
    }
    return total;
}

static void finish_quad(const Quad *given) {
    const Quad quad = *given;
    Vector total = {0};
    int64_t channel = 0;
    for (; channel + LANES <= quad.channels; channel += LANES) {
        total += finish_quad_channels(&quad, channel, LANES);
    }
    if (channel < quad.channels) {
        total += finish_quad_channels(&quad, channel, quad.channels - channel);
    }
    store(quad.alarms, load(quad.alarms) + total * 0.0F);
}

/* ---- For the weights' gradient: the transposes of finish_quad and transform_weights ---- */

INLINED void spread_pair(Vector a, Vector b, Vector *four) {
    four[0] = a;
    four[1] = a + b;
    four[2] = a - b;
    four[3] = -b;
}

static void spread_quad(const Quad *given) {
    const Quad quad = *given;
    for (int64_t channel = 0; channel < quad.channels; channel += LANES) {
        Vector pixels[4];
        UNROLLED for (int i = 0; i < 4; i++) {
            pixels[i] = quad.out[i] ? load_some(quad.out[i] + channel, quad.channels - channel)
                                    : (Vector){0};
        }
        Vector columns[2][PATCH_SIDE];
        spread_pair(pixels[0], pixels[2], columns[0]);
        spread_pair(pixels[1], pixels[3], columns[1]);
        UNROLLED for (int y = 0; y < PATCH_SIDE; y++) {
            Vector row[PATCH_SIDE];
            spread_pair(columns[0][y], columns[1][y], row);
            UNROLLED for (int x = 0; x < PATCH_SIDE; x++) {
                store(quad.points + (y * PATCH_SIDE + x) * quad.stride + channel, row[x]);
            }
        }
    }
}

INLINED void sum_into_taps(Vector a, Vector b, Vector c, Vector d, Vector *three) {
    Vector middle = (b + c) * 0.5F;
    three[0] = a + middle;
    three[1] = (b - c) * 0.5F;
    three[2] = middle + d;
}

static void finish_taps(const Quad *given, float *taps, int64_t pitch) {
    const Quad sums = *given;
    const int64_t down = PATCH_SIDE * sums.stride;
    Vector total = {0};
    for (int64_t channel = 0; channel < sums.channels; channel += LANES) {
        int64_t count = sums.channels - channel;
        Vector columns[PATCH_SIDE][3];
        UNROLLED for (int x = 0; x < PATCH_SIDE; x++) {
            const float *top = sums.points + x * sums.stride + channel;
            sum_into_taps(load_some(top, count), load_some(top + down, count),
                          load_some(top + 2 * down, count), load_some(top + 3 * down, count),
                          columns[x]);
        }
        UNROLLED for (int y = 0; y < 3; y++) {
            Vector row[3];
            sum_into_taps(columns[0][y], columns[1][y], columns[2][y], columns[3][y], row);
            UNROLLED for (int x = 0; x < 3; x++) {
                store(taps + (3 * y + x) * pitch + channel, row[x]);
                total += row[x];
            }
        }
    }
    store(sums.alarms, load(sums.alarms) + total * 0.0F);
}
