/* Order statistics. Timings have long tails, so nothing here assumes a distribution. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/array.h"
#include "base/text.h"

typedef ARRAY(double) Samples;

/* What a measurement says about its limit. A later one outranks an earlier one. */
typedef enum {
    RULING_HELD,
    RULING_INCONCLUSIVE,
    RULING_TRIPPED,
} Ruling;

typedef struct {
    double low;
    double estimate;
    double high;
} Interval;

/* "pass", "inconclusive" or "fail". */
const char *ruling_name(Ruling ruling);

/* The words that go between a figure and "the limit", such as "within". */
const char *ruling_relation(Ruling ruling);

Ruling ruling_worst(Ruling a, Ruling b);

/* The value that `share` of the samples lie below, interpolated. There must be at least one. */
double samples_quantile(const Samples *samples, double share);
double samples_median(const Samples *samples);

/* The median, between the two samples that hold the true one with at least this confidence. This is
 * the sign test, inverted. With too few samples for that the ends are infinite. */
Interval samples_median_interval(const Samples *samples, double confidence);

json_t *samples_to_json(const Samples *samples);

/* Appends seconds to three figures, in the unit that suits them: "1.52 ms". */
void seconds_describe(double seconds, Text *out);

/* The state of erand48(3). Any value will do as a seed. */
typedef struct {
    unsigned short state[3];
} Dice;

/* Dice that fall differently each time. */
Dice dice_new(void);

/* Returns one of 0 to `sides` - 1. */
size_t dice_roll(Dice *dice, size_t sides);

/* Fills `order` with 0 to `count` - 1, shuffled. */
void dice_shuffle(Dice *dice, size_t *order, size_t count);
