#include "harness/measure/paired.h"

#include "base/memory.h"
#include "base/tests/testing.h"

/* A machine on paper, so that no verdict here depends on a clock. */
typedef struct {
    double slowdown;
    double noise;         /* each run takes up to this share longer */
    double drift;         /* and this share longer than the one before */
    double second_faster; /* the second of a pair finds warm caches */
    size_t failing_run;   /* 0 for none */
    size_t runs;
    Dice dice;
} Model;

/* The second figure never differs between the sides. */
static bool time_model(void *subject, const Side *sides, size_t count, Samples *seconds,
                       Error *error) {
    Model *model = subject;
    for (size_t i = 0; i < count; i++) {
        if (++model->runs == model->failing_run) {
            return error_set(error, "it broke");
        }
        double time = 1 + model->drift * (double)model->runs - model->second_faster * (i % 2);
        time *= 1 + model->noise * (double)dice_roll(&model->dice, 1000) / 1000;
        time *= dice_roll(&model->dice, 20) == 0 ? 3 : 1; /* preempted */
        ARRAY_PUSH(seconds, sides[i] == SIDE_NEW ? time * (1 + model->slowdown) : time);
        ARRAY_PUSH(seconds, 1);
    }
    return true;
}

static void contests_find_only_real_slowdowns(void **state) {
    (void)state;
    static const struct {
        const char *why;
        Model model;
        double seconds;
        Ruling ruling;
    } rows[] = {
        {"the same on both sides", {.noise = 0.05}, 60, RULING_HELD},
        {"faster", {.slowdown = -0.2, .noise = 0.05}, 60, RULING_HELD},
        {"slower, but under the floor", {.slowdown = 0.01}, 60, RULING_HELD},
        {"slower by less than the noise", {.slowdown = 0.08, .noise = 0.1}, 60, RULING_TRIPPED},
        {"a machine that slows down", {.noise = 0.02, .drift = 0.01}, 60, RULING_HELD},
        {"going second is no excuse", {.slowdown = 0.1, .second_faster = 0.04}, 60, RULING_TRIPPED},
        {"no time to outlast the noise", {.noise = 5}, 0, RULING_INCONCLUSIVE},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Model model = rows[i].model;
        model.dice = (Dice){{4, 5, 6}};
        Contest contest = {time_model, &model, 2, {0.025, .seconds = rows[i].seconds}};
        Comparison got[2];
        Error error;
        assert_true(contest_decide(&contest, got, &error));
        if (got[0].ruling != rows[i].ruling) {
            fail_msg("%s: %s at %g", rows[i].why, ruling_name(got[0].ruling),
                     got[0].ratio.estimate);
        }
        assert_true(got[0].seconds[SIDE_NEW].count >= PAIRED_MIN_PAIRS);
        assert_int_equal(got[1].ruling, RULING_HELD);
        comparison_free(&got[0]);
        comparison_free(&got[1]);
    }
}

static void the_last_look_settles_for_a_tight_interval(void **state) {
    (void)state;
    static const struct {
        const char *why;
        double low, middle, high;
        Ruling ruling;
    } rows[] = {
        {"surely slower, and likely too slow", 1.01, 1.06, 1.2, RULING_TRIPPED},
        {"likely too slow, but perhaps not slower", 0.99, 1.06, 1.2, RULING_INCONCLUSIVE},
        {"likely fine, and surely under twice the limit", 0.9, 1.04, 1.09, RULING_HELD},
        {"likely fine, but perhaps far off", 0.9, 1.04, 1.11, RULING_INCONCLUSIVE},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Comparison comparison = {0};
        for (int pair = 0; pair < PAIRED_MIN_PAIRS; pair++) {
            double ratios[] = {rows[i].low, rows[i].middle, rows[i].high};
            ARRAY_PUSH(&comparison.seconds[SIDE_BASE], 1);
            ARRAY_PUSH(&comparison.seconds[SIDE_NEW], ratios[pair % 3]);
        }
        comparison_judge(&comparison, 0.05, false);
        assert_int_equal(comparison.ruling, RULING_INCONCLUSIVE);
        comparison_judge(&comparison, 0.05, true);
        if (comparison.ruling != rows[i].ruling) {
            fail_msg("%s: %s", rows[i].why, ruling_name(comparison.ruling));
        }
        comparison_free(&comparison);
    }
}

static void a_failed_run_ends_the_contest(void **state) {
    (void)state;
    Model model = {.failing_run = 11};
    Contest contest = {time_model, &model, 2, {0.025, .seconds = 60}};
    Comparison got[2];
    Error error;
    assert_false(contest_decide(&contest, got, &error));
    assert_string_equal(error.message, "it broke");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contests_find_only_real_slowdowns),
        cmocka_unit_test(the_last_look_settles_for_a_tight_interval),
        cmocka_unit_test(a_failed_run_ends_the_contest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
