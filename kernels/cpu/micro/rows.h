/* The body of a RowKernels. The including file defines WORD_BITS as 32, and the table's name as
 * ROWS. */
#pragma once

#include <math.h>

#include "kernels/cpu/micro/transforms.h"
#include "kernels/cpu/micro/vector.h"

/* ---- Softmax ---- */

/* Within two units in the last place, for x up to 88. What would be denormal is 0. */
INLINED Vector exponential(Vector x) {
    /* Adding this leaves the nearest integer in the low bits, with the exponent's bias. */
    const float rounder = 0x1.8p23F + 127;
    Vector shifted = x * (float)M_LOG2E + rounder;
    Vector whole = shifted - rounder;

    /* The first part of ln 2 has so few bits that its product is exact. */
    Vector rest = x - whole * 0x1.62e4p-1F - whole * 0x1.7f7d1cp-20F;
    Vector series = splat(1.0F / 5040);
    static const float terms[] = {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1, 1};
    UNROLLED for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) {
        series = series * rest + terms[i];
    }
    typedef uint32_t Bits __attribute__((vector_size(sizeof(Vector))));
    Vector power = (Vector)((Bits)shifted << 23);
    return choose(x < -87.0F, (Vector){0}, series * power);
}

/* A NaN in `a` is passed over. */
INLINED Vector greater(Vector a, Vector b) {
#if defined(__AVX512F__)
    return (Vector)_mm512_max_ps((__m512)a, (__m512)b);
#else
    return choose(a > b, a, b);
#endif
}

/* The scaled and masked scores from `first` on. */
INLINED Vector masked(const Scores *scores, int64_t first) {
    Vector values = load(scores->values + first) * scores->scale;
    if (scores->mask) {
        values += load_some(scores->mask + first, scores->count - first);
    }
    if (first + LANES > scores->visible) {
        values = choose(first_lanes(scores->visible - first), values, splat(-INFINITY));
    }
    return values;
}

static float mask_scores(const Scores *given) {
    const Scores scores = *given;
    Vector peak = splat(-INFINITY);
    for (int64_t i = 0; i < scores.count; i += LANES) {
        Vector values = masked(&scores, i);
        store(scores.values + i, values);
        peak = greater(values, peak);
    }
    UNROLLED for (int done = 1; done < LANES; done *= 2) {
        peak = greater(SHUFFLE(peak, peak, EVEN_LANE), SHUFFLE(peak, peak, ODD_LANE));
    }
    return peak[0];
}

static float exponentiate(const Scores *given, float shift) {
    const Scores scores = *given;
    Vector total = {0};
    for (int64_t i = 0; i < scores.count; i += LANES) {
        Vector weights = exponential(load(scores.values + i) - shift);
        store(scores.values + i, weights);
        total += weights;
    }
    UNROLLED for (int done = 1; done < LANES; done *= 2) {
        total = add_pairs(total, total);
    }
    return total[0];
}

static void differentiate(const Scores *given, float log_total, float *gradients, float expected) {
    const Scores scores = *given;
    for (int64_t i = 0; i < scores.count; i += LANES) {
        Vector weights = exponential(masked(&scores, i) - log_total);
        store(scores.values + i, weights);
        store(gradients + i, weights * (load(gradients + i) - expected) * scores.scale);
    }
}

static int64_t count_unmasked(const float *mask, int64_t count) {
    const Vector hidden = splat(-INFINITY);
    while (count >= LANES) {
        uint64_t words[sizeof(Vector) / sizeof(uint64_t)];
        store(words, (Vector)((Lanes)load(mask + count - LANES) ^ (Lanes)hidden));
        uint64_t differences = 0;
        UNROLLED for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
            differences |= words[i];
        }
        if (differences) {
            break;
        }
        count -= LANES;
    }
    while (count > 0 && mask[count - 1] == -INFINITY) {
        count--;
    }
    return count;
}

static void scale(float *values, int64_t count, float factor) {
    for (int64_t i = 0; i < count; i += LANES) {
        store_some(values + i, load_some(values + i, count - i) * factor, count - i);
    }
}

/* ---- Stencils ---- */

enum {
    PIXELS_AT_ONCE = 8,
    TAPS_AT_ONCE = 9,
};

INLINED void stencil_pixels(const Stencil *stencil, int64_t first, int pixels, int64_t channel,
                            int64_t count) {
    Vector sums[PIXELS_AT_ONCE];
    UNROLLED for (int i = 0; i < pixels; i++) {
        sums[i] = (Vector){0};
    }
    const float *source = stencil->source + first * stencil->source_step + channel;
    for (int64_t tap = 0; tap < stencil->tap_count; tap++) {
        Vector weight = load(stencil->weights + tap * stencil->weight_pitch + channel);
        const float *from = source + stencil->taps[tap];
        UNROLLED for (int i = 0; i < pixels; i++) {
            sums[i] += weight * load_some(from + i * stencil->source_step, count);
        }
    }
    UNROLLED for (int i = 0; i < pixels; i++) {
        store_some(stencil->out + (first + i) * stencil->out_step + channel, sums[i], count);
    }
}

/* The last few pixels overlap those before them, which gives the same values again. */
INLINED void stencil_row(const Stencil *stencil, int pixels) {
    for (int64_t next = 0; next < stencil->pixels; next += pixels) {
        int64_t first = least(next, stencil->pixels - pixels);
        int64_t channel = 0;
        for (; channel + LANES <= stencil->channels; channel += LANES) {
            stencil_pixels(stencil, first, pixels, channel, LANES);
        }
        if (channel < stencil->channels) {
            stencil_pixels(stencil, first, pixels, channel, stencil->channels - channel);
        }
    }
}

static void apply_stencil(const Stencil *given) {
    const Stencil stencil = *given;
    if (stencil.pixels >= PIXELS_AT_ONCE) {
        stencil_row(&stencil, PIXELS_AT_ONCE);
    } else if (stencil.pixels >= PIXELS_AT_ONCE / 2) {
        stencil_row(&stencil, PIXELS_AT_ONCE / 2);
    } else {
        stencil_row(&stencil, 1);
    }
}

INLINED void correlate_taps(const Stencil *stencil, int64_t first, int64_t channel, int64_t count) {
    Vector sums[TAPS_AT_ONCE];
    const float *sources[TAPS_AT_ONCE];
    UNROLLED for (int i = 0; i < TAPS_AT_ONCE; i++) {
        sums[i] = (Vector){0};
        sources[i] =
            stencil->source + stencil->taps[least(first + i, stencil->tap_count - 1)] + channel;
    }
    for (int64_t pixel = 0; pixel < stencil->pixels; pixel++) {
        Vector gradient = load_some(stencil->out + pixel * stencil->out_step + channel, count);
        UNROLLED for (int i = 0; i < TAPS_AT_ONCE; i++) {
            sums[i] += gradient * load_some(sources[i] + pixel * stencil->source_step, count);
        }
    }
    UNROLLED for (int i = 0; i < TAPS_AT_ONCE; i++) {
        if (first + i < stencil->tap_count) {
            float *total = stencil->weights + (first + i) * stencil->weight_pitch + channel;
            store(total, load(total) + sums[i]);
        }
    }
}

static void correlate(const Stencil *given) {
    const Stencil stencil = *given;
    for (int64_t channel = 0; channel < stencil.channels; channel += LANES) {
        for (int64_t tap = 0; tap < stencil.tap_count; tap += TAPS_AT_ONCE) {
            if (channel + LANES <= stencil.channels) {
                correlate_taps(&stencil, tap, channel, LANES);
            } else {
                correlate_taps(&stencil, tap, channel, stencil.channels - channel);
            }
        }
    }
}

const RowKernels ROWS = {.mask_scores = mask_scores,
                         .exponentiate = exponentiate,
                         .differentiate = differentiate,
                         .count_unmasked = count_unmasked,
                         .scale = scale,
                         .apply_stencil = apply_stencil,
                         .correlate = correlate,
                         .transform_weights = transform_weights,
                         .transform_patch = transform_patch,
                         .finish_quad = finish_quad,
                         .spread_quad = spread_quad,
                         .finish_taps = finish_taps};
