#include "harness/judge/imprint.h"

#include <math.h>

/* Two imprints of one fault are apart by at most this share of it, and this many times the blur.
 * Each has noise of its own, and a compiler's may be more than eager's. */
static const double SAME_SHARE = 0.15;
static const double BLUR_FACTOR = 3;

uint64_t index_scramble(int64_t index) {
    uint64_t mixed = (uint64_t)index * 0x9E3779B97F4A7C15U;
    return (mixed ^ (mixed >> 31)) * 0xBF58476D1CE4E5B9U;
}

void imprint_add(Imprint *imprint, int64_t index, double error) {
    uint64_t signs = index_scramble(index) >> (64 - IMPRINT_SIZE);
    double share = error / sqrt(IMPRINT_SIZE); /* so that the imprint is as long as the errors */
    double terms[] = {share, -share};
    for (int i = 0; error != 0 && i < IMPRINT_SIZE; i++) {
        imprint->sums[i] += terms[(signs >> i) & 1];
    }
}

static double distance(const Imprint *a, const Imprint *b) {
    double length = 0;
    for (int i = 0; i < IMPRINT_SIZE; i++) {
        length = hypot(length, a->sums[i] - b->sums[i]);
    }
    return length;
}

static double length_of(const Imprint *imprint) {
    return distance(imprint, &(Imprint){0});
}

bool imprint_is_blank(const Imprint *imprint) {
    return length_of(imprint) == 0 && imprint->blur == 0;
}

bool imprints_match(Imprints old, Imprints now) {
    bool is_same = old.count == now.count;
    for (size_t i = 0; is_same && i < old.count; i++) {
        const Imprint *a = &old.items[i];
        const Imprint *b = &now.items[i];
        is_same =
            distance(a, b) <= SAME_SHARE * length_of(a) + BLUR_FACTOR * fmax(a->blur, b->blur);
    }
    return is_same;
}
