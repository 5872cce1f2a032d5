#include "harness/measure/statistics.h"

#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

const char *ruling_name(Ruling ruling) {
    static const char *const names[] = {
        [RULING_HELD] = "pass",
        [RULING_INCONCLUSIVE] = "inconclusive",
        [RULING_TRIPPED] = "fail",
    };
    return names[ruling];
}

const char *ruling_relation(Ruling ruling) {
    static const char *const relations[] = {
        [RULING_HELD] = "within",
        [RULING_INCONCLUSIVE] = "too uncertain to hold against",
        [RULING_TRIPPED] = "above",
    };
    return relations[ruling];
}

Ruling ruling_worst(Ruling a, Ruling b) {
    return a > b ? a : b;
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double *sorted_copy(const Samples *samples) {
    assert(samples->count > 0);
    double *sorted = NEW_ARRAY(double, samples->count);
    memcpy(sorted, samples->items, samples->count * sizeof *sorted);
    qsort(sorted, samples->count, sizeof *sorted, compare_doubles);
    return sorted;
}

double samples_quantile(const Samples *samples, double share) {
    double *sorted = sorted_copy(samples);
    double position = share * (double)(samples->count - 1);
    double below = sorted[(size_t)floor(position)];
    double above = sorted[(size_t)ceil(position)];
    free(sorted);
    return below + (above - below) * (position - floor(position));
}

double samples_median(const Samples *samples) {
    return samples_quantile(samples, 0.5);
}

/* The largest k for which fewer than k heads in `tosses` have a chance of at most `tail`. */
static size_t rare_head_count(size_t tosses, double tail) {
    double log_chance = -(double)tosses * M_LN2; /* the chance itself underflows */
    double total = exp(log_chance);
    size_t heads = 0;
    while (total <= tail) {
        log_chance += log((double)(tosses - heads) / (double)(heads + 1));
        total += exp(log_chance);
        heads++;
    }
    return heads;
}

Interval samples_median_interval(const Samples *samples, double confidence) {
    Interval interval = {-INFINITY, samples_median(samples), INFINITY};
    size_t rank = rare_head_count(samples->count, (1 - confidence) / 2);
    if (rank > 0) {
        double *sorted = sorted_copy(samples);
        interval.low = sorted[rank - 1];
        interval.high = sorted[samples->count - rank];
        free(sorted);
    }
    return interval;
}

json_t *samples_to_json(const Samples *samples) {
    json_t *list = json_array();
    FOR_EACH(sample, samples) {
        json_array_append_new(list, json_real(*sample));
    }
    return list;
}

void seconds_describe(double seconds, Text *out) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds < 1 && unit < 3; unit++) {
        seconds *= 1000;
    }
    text_format(out, "%.*f %s", (seconds < 100) + (seconds < 10), seconds, units[unit]);
}

Dice dice_new(void) {
    uint64_t now = (uint64_t)(clock_seconds() * 1e9);
    return (Dice){{(unsigned short)now, (unsigned short)(now >> 16), (unsigned short)(now >> 32)}};
}

size_t dice_roll(Dice *dice, size_t sides) {
    return (size_t)(erand48(dice->state) * (double)sides);
}

void dice_shuffle(Dice *dice, size_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t other = dice_roll(dice, i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}
