#include "harness/measure/growth.h"

#include <math.h>

#include "base/memory.h"
#include "base/tests/testing.h"

enum {
    SIZE_COUNT = 5,
};

static const double doubling[SIZE_COUNT] = {1000, 2000, 4000, 8000, 16000};
static const double uneven[SIZE_COUNT] = {100, 300, 1000, 1100, 16000};

/* start + linear * n + curved * n^power, for n as a share of the top size. */
typedef struct {
    double start, linear, curved, power;
} Cost;

static double cost_at(Cost cost, double size) {
    double n = size / 16000;
    return cost.start + cost.linear * n + cost.curved * pow(n, cost.power);
}

static void counts_are_judged_by_their_differences(void **state) {
    (void)state;
    static const struct {
        const char *why;
        const double *sizes;
        Cost cost;
        double jitter, exponent;
        Ruling ruling;
    } rows[] = {
        {"linear", doubling, {0, 1e6, 0, 0}, 0, 1, RULING_HELD},
        {"start-up hides no square", doubling, {1e9, 0, 1e6, 2}, 0, 2, RULING_TRIPPED},
        {"nor does a linear term", doubling, {1e6, 1e6, 1e6, 2}, 0, 1.515, RULING_TRIPPED},
        {"sizes need not double", uneven, {1e9, 0, 1e6, 1.5}, 0, 1.5, RULING_TRIPPED},
        {"nor for linear costs", uneven, {1e9, 1e6, 0, 0}, 0, 1, RULING_HELD},
        {"a constant cost does not grow", doubling, {1e6, 0, 0, 0}, 0, 0, RULING_HELD},
        {"nor does mere jitter", doubling, {1e6, 0, 40, 3}, 100, 0, RULING_HELD},
        {"jitter blurs a small rise", doubling, {1e6, 1e3, 0, 0}, 100, 1, RULING_INCONCLUSIVE},
        {"a cliff is steep", doubling, {1e6, 0, 1e6, 90}, 0, GROWTH_MAX_EXPONENT, RULING_TRIPPED},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        double costs[SIZE_COUNT];
        for (size_t j = 0; j < SIZE_COUNT; j++) {
            costs[j] = cost_at(rows[i].cost, rows[i].sizes[j]);
        }
        Growth got = growth_of_counts(rows[i].sizes, costs, SIZE_COUNT, rows[i].jitter, 1.3);
        if (got.ruling != rows[i].ruling ||
            fabs(got.exponent.estimate - rows[i].exponent) > 0.001) {
            fail_msg("%s: %s at %g", rows[i].why, ruling_name(got.ruling), got.exponent.estimate);
        }
    }
}

static void linear_counts_meet_a_limit_of_one(void **state) {
    (void)state;
    assert_int_equal(growth_of_counts(uneven, uneven, SIZE_COUNT, 0, 1).ruling, RULING_HELD);
}

static void a_cost_that_wanders_does_not_grow(void **state) {
    (void)state;
    double costs[SIZE_COUNT] = {750, 730, 680, 590, 650};
    assert_int_equal(growth_of_counts(doubling, costs, SIZE_COUNT, 0, 1.3).ruling, RULING_HELD);
    costs[4] = 6500;
    assert_int_equal(growth_of_counts(doubling, costs, SIZE_COUNT, 0, 1.3).ruling, RULING_TRIPPED);
}

static void timings_may_be_inconclusive(void **state) {
    (void)state;
    static const struct {
        const char *why;
        Cost cost;
        double noise;
        Ruling ruling;
    } rows[] = {
        {"linear after a long start", {0.5, 1, 0, 0}, 0.05, RULING_HELD},
        {"quadratic after a long start", {2, 0, 1, 2}, 0.02, RULING_TRIPPED},
        {"just past the limit, as caches can make it", {0, 0, 1, 1.35}, 0.01, RULING_INCONCLUSIVE},
        {"growth that noise drowns", {10, 0, 1, 2}, 0.5, RULING_INCONCLUSIVE},
        {"no growth that a clock can see", {1, 0, 0, 0}, 0.05, RULING_INCONCLUSIVE},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Dice dice = {{7, 8, 9}};
        Samples timings[SIZE_COUNT] = {{0}};
        for (size_t j = 0; j < 15 * SIZE_COUNT; j++) {
            double delay = rows[i].noise * (double)dice_roll(&dice, 1000) / 1000;
            double seconds = cost_at(rows[i].cost, doubling[j % SIZE_COUNT]) * (1 + delay);
            ARRAY_PUSH(&timings[j % SIZE_COUNT], j == 4 ? 20 * seconds : seconds); /* an outlier */
        }
        Growth got = growth_of_timings(doubling, timings, SIZE_COUNT, 1.3);
        for (size_t j = 0; j < SIZE_COUNT; j++) {
            ARRAY_FREE(&timings[j]);
        }
        if (got.ruling != rows[i].ruling) {
            fail_msg("%s: %s at %g (%g to %g)", rows[i].why, ruling_name(got.ruling),
                     got.exponent.estimate, got.exponent.low, got.exponent.high);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_judged_by_their_differences),
        cmocka_unit_test(linear_counts_meet_a_limit_of_one),
        cmocka_unit_test(a_cost_that_wanders_does_not_grow),
        cmocka_unit_test(timings_may_be_inconclusive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
