#include "harness/measure/statistics.h"

#include <math.h>

#include "base/memory.h"
#include "base/tests/testing.h"

/* The numbers 1 to `count`, out of order, so that each is its own rank. */
static Samples ranks(size_t count) {
    Samples samples = {0};
    for (size_t i = count; i > 0; i--) {
        ARRAY_PUSH(&samples, (double)i);
    }
    return samples;
}

static void quantiles_interpolate(void **state) {
    (void)state;
    Samples samples = ranks(4);
    assert_true(samples_median(&samples) == 2.5);
    assert_true(samples_quantile(&samples, 0) == 1);
    assert_true(samples_quantile(&samples, 0.25) == 1.75);
    assert_true(samples_quantile(&samples, 1) == 4);
    ARRAY_FREE(&samples);
}

static void intervals_follow_the_binomial_distribution(void **state) {
    (void)state;
    static const struct {
        const char *why;
        size_t count;
        double confidence, low, high;
    } rows[] = {
        {"ten tosses all fall one way too often", 10, 0.999, -INFINITY, INFINITY},
        {"eleven are the fewest that do not", 11, 0.999, 1, 11},
        {"twenty at 95%", 20, 0.95, 6, 15},
        {"a hundred at 95%", 100, 0.95, 40, 61},
        {"so many that 2 to the minus n underflows", 10000, 0.95, 4902, 5099},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Samples samples = ranks(rows[i].count);
        Interval got = samples_median_interval(&samples, rows[i].confidence);
        ARRAY_FREE(&samples);
        if (got.low != rows[i].low || got.high != rows[i].high) {
            fail_msg("%s: got ranks %g to %g", rows[i].why, got.low, got.high);
        }
    }
}

static void a_shuffle_puts_anything_anywhere(void **state) {
    (void)state;
    Dice dice = {{1, 2, 3}};
    int seen[3][3] = {{0}};
    for (int round = 0; round < 900; round++) {
        size_t order[3];
        dice_shuffle(&dice, order, 3);
        assert_int_equal((1 << order[0]) | (1 << order[1]) | (1 << order[2]), 7);
        for (int place = 0; place < 3; place++) {
            seen[place][order[place]]++;
        }
    }
    for (int i = 0; i < 9; i++) {
        assert_in_range(seen[i / 3][i % 3], 240, 360);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_interpolate),
        cmocka_unit_test(intervals_follow_the_binomial_distribution),
        cmocka_unit_test(a_shuffle_puts_anything_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
