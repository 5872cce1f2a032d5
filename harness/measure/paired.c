#include "harness/measure/paired.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

enum {
    PAIRS_PER_BATCH = 4,
};

/* Each look at the data is another chance to be fooled by them, so looks grow ever rarer. */
#define LOOK_GROWTH 1.4

void comparison_judge(Comparison *comparison, double max_slowdown, bool is_final) {
    const Samples *base = &comparison->seconds[SIDE_BASE];
    const Samples *changed = &comparison->seconds[SIDE_NEW];
    const double tick = 1e-12; /* makes 0 over 0 a ratio of 1 */
    Samples ratios = {0};
    for (size_t i = 0; i < base->count; i++) {
        ARRAY_PUSH(&ratios, fmax(changed->items[i], tick) / fmax(base->items[i], tick));
    }
    Interval ratio = samples_median_interval(&ratios, PAIRED_CONFIDENCE);
    ARRAY_FREE(&ratios);

    double limit = 1 + max_slowdown;
    double slack = is_final ? max_slowdown : 0;
    comparison->ratio = ratio;
    if (ratio.estimate > limit && ratio.low > limit - slack) {
        comparison->ruling = RULING_TRIPPED;
    } else if (ratio.estimate <= limit && ratio.high <= limit + slack) {
        comparison->ruling = RULING_HELD;
    } else {
        comparison->ruling = RULING_INCONCLUSIVE;
    }
}

/* Each side goes first in half of the batch's pairs. */
static bool take_batch(const Contest *contest, Dice *dice, Comparison *comparisons, Error *error) {
    size_t order[PAIRS_PER_BATCH];
    Side sides[PAIRS_PER_BATCH * SIDE_COUNT];
    dice_shuffle(dice, order, PAIRS_PER_BATCH);
    for (size_t i = 0; i < PAIRS_PER_BATCH; i++) {
        sides[2 * i] = order[i] % 2 ? SIDE_NEW : SIDE_BASE;
        sides[2 * i + 1] = order[i] % 2 ? SIDE_BASE : SIDE_NEW;
    }
    Samples seconds = {0};
    bool timed = contest->time(contest->subject, sides, COUNT(sides), &seconds, error);
    for (size_t i = 0; timed && i < seconds.count; i++) {
        Comparison *comparison = &comparisons[i % contest->figure_count];
        ARRAY_PUSH(&comparison->seconds[sides[i / contest->figure_count]], seconds.items[i]);
    }
    ARRAY_FREE(&seconds);
    return timed;
}

static bool is_enough(Stopping stopping, const Comparison *comparison) {
    Interval ratio = comparison->ratio;
    return stopping.precision > 0
               ? ratio.high - ratio.low <= 2 * stopping.precision * ratio.estimate
               : comparison->ruling != RULING_INCONCLUSIVE;
}

static bool judge_all(const Contest *contest, Comparison *comparisons, bool is_final) {
    bool decided = true;
    for (size_t i = 0; i < contest->figure_count; i++) {
        comparison_judge(&comparisons[i], contest->stopping.max_slowdown, is_final);
        decided = decided && is_enough(contest->stopping, &comparisons[i]);
    }
    return decided;
}

bool contest_decide(const Contest *contest, Comparison *comparisons, Error *error) {
    double deadline = clock_seconds() + contest->stopping.seconds;
    Dice dice = dice_new();
    double next_look = PAIRED_MIN_PAIRS;
    memset(comparisons, 0, contest->figure_count * sizeof *comparisons);
    while (take_batch(contest, &dice, comparisons, error)) {
        double pairs = (double)comparisons->seconds[SIDE_BASE].count;
        bool is_final = pairs >= PAIRED_MIN_PAIRS && clock_seconds() >= deadline;
        if (is_final || pairs >= next_look) {
            if (judge_all(contest, comparisons, is_final) || is_final) {
                return true;
            }
            next_look = pairs * LOOK_GROWTH;
        }
    }
    for (size_t i = 0; i < contest->figure_count; i++) {
        comparison_free(&comparisons[i]);
    }
    return false;
}

void comparison_absorb(Comparison *comparison, Comparison *other, double max_slowdown) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        FOR_EACH(sample, &other->seconds[side]) {
            ARRAY_PUSH(&comparison->seconds[side], *sample);
        }
    }
    comparison_free(other);
    comparison_judge(comparison, max_slowdown, true);
}

void comparison_describe(const Comparison *comparison, double max_slowdown, Text *out) {
    seconds_describe(samples_median(&comparison->seconds[SIDE_BASE]), out);
    text_append(out, " -> ");
    seconds_describe(samples_median(&comparison->seconds[SIDE_NEW]), out);
    text_format(out, ", %.3fx (%.3f to %.3f, %zu pairs), %s the limit of %gx",
                comparison->ratio.estimate, comparison->ratio.low, comparison->ratio.high,
                comparison->seconds[SIDE_BASE].count, ruling_relation(comparison->ruling),
                1 + max_slowdown);
}

json_t *comparison_to_json(const Comparison *comparison, double max_slowdown) {
    return json_pack("{s:s, s:f, s:f, s:f, s:f, s:f, s:o, s:o}", "verdict",
                     ruling_name(comparison->ruling), "ratio", comparison->ratio.estimate, "low",
                     comparison->ratio.low, "high", comparison->ratio.high, "limit",
                     1 + max_slowdown, "confidence", PAIRED_CONFIDENCE, "base_seconds",
                     samples_to_json(&comparison->seconds[SIDE_BASE]), "new_seconds",
                     samples_to_json(&comparison->seconds[SIDE_NEW]));
}

void comparison_free(Comparison *comparison) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        ARRAY_FREE(&comparison->seconds[side]);
    }
}
