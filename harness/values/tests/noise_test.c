#include "harness/values/noise.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "harness/values/discrete.h"
#include "harness/values/imprinting.h"
#include "harness/values/tolerance.h"

#include "base/tests/testing.h"

enum {
    ROWS = 64,
    COLUMNS = 64,
    ELEMENTS = ROWS * COLUMNS,
};

/* A tensor as three runs computed it. Tests edit the numbers, and then measure. */
typedef struct {
    double exact[ELEMENTS];
    double eager[ELEMENTS];
    double found[ELEMENTS];
    double before[ELEMENTS];
    double sway[2][ELEMENTS];
    bool has_before;
    bool has_sway;
} Runs;

static double next_normal(uint64_t *state) {
    double sum = 0;
    for (int i = 0; i < 12; i++) {
        *state = *state * 6364136223846793005U + 1442695040888963407U;
        sum += (double)(*state >> 11) * 0x1p-53;
    }
    return sum - 6;
}

/* Eager has noise of this share of the scale, and the compiled run `ratio` times as much. */
static Runs *make_runs(double scale, double noise, double ratio) {
    Runs *runs = NEW(Runs);
    uint64_t state = 1;
    for (size_t i = 0; i < ELEMENTS; i++) {
        runs->exact[i] = scale * next_normal(&state);
        runs->eager[i] = runs->exact[i] + scale * noise * next_normal(&state);
        runs->found[i] = runs->exact[i] + scale * noise * ratio * next_normal(&state);
        runs->sway[0][i] = runs->sway[1][i] = runs->eager[i];
    }
    return runs;
}

static const StoredTensor *tensor_of(const double *values, ElementType type, Arena *arena) {
    StoredTensor tensor = {
        "", type, 2, {ROWS, COLUMNS}, arena_new(arena, ELEMENTS, sizeof(double))};
    for (int64_t i = 0; i < ELEMENTS; i++) {
        element_store(type, tensor.data, i, values[i]);
    }
    return arena_copy(arena, &tensor, sizeof tensor);
}

/* Frees the runs. */
static Measurement measure(Runs *runs) {
    Arena arena = {0};
    Samples samples = {.found = tensor_of(runs->found, ELEMENT_FLOAT32, &arena),
                       .eager = tensor_of(runs->eager, ELEMENT_FLOAT32, &arena),
                       .exact = tensor_of(runs->exact, ELEMENT_FLOAT64, &arena)};
    samples.eager_before =
        runs->has_before ? tensor_of(runs->before, ELEMENT_FLOAT32, &arena) : NULL;
    for (int side = 0; runs->has_sway && side < 2; side++) {
        samples.sway[side] = tensor_of(runs->sway[side], ELEMENT_FLOAT32, &arena);
    }
    Measurement measurement =
        noise_measure(&samples, (Setting){.epsilon = FLT_EPSILON, .input_scale = 1});
    arena_release(&arena);
    free(runs);
    return measurement;
}

static bool is_right(Runs *runs) {
    return measure(runs).standing == STANDING_RIGHT;
}

static void errors_are_held_to_eagers_at_any_scale(void **state) {
    (void)state;
    static const struct {
        const char *rule;
        double noise, ratio, factor;
        bool is_right;
    } rows[] = {
        {"another rounding", 1e-7, 1.5, 1, true},
        {"a plain loop for a cascade", 1e-6, 40, 1, true},
        {"a tenth of a percent in float32", 1e-7, 1, 1.001, false},
        {"bfloat16 inside float32", 1e-7, 3e4, 1, false},
        {"the noise of bfloat16", 0.02, 1.5, 1, true},
        {"four times that", 0.02, 4, 1, false},
        {"a gradient that is a third noise", 0.33, 1.5, 1, true},
        {"the same, doubled", 0.33, 0.5, 2, false},
        {"the same, half as large again", 0.33, 1, 1.5, false},
        {"the same, zeroed", 0.45, 1, 0, false},
    };
    static const double scales[] = {1e-20, 1, 1e20};
    for (size_t i = 0; i < COUNT(rows) * COUNT(scales); i++) {
        size_t row = i / COUNT(scales);
        Runs *runs = make_runs(scales[i % COUNT(scales)], rows[row].noise, rows[row].ratio);
        for (size_t k = 0; k < ELEMENTS; k++) {
            runs->found[k] *= rows[row].factor;
        }
        if (is_right(runs) != rows[row].is_right) {
            fail_msg("%s, at the scale %g", rows[row].rule, scales[i % COUNT(scales)]);
        }
    }
}

static void one_wrong_element_or_row_shows(void **state) {
    (void)state;
    Runs *runs = make_runs(1, 0.01, 1);
    runs->found[ELEMENTS - 1] += 0.5;
    Measurement measurement = measure(runs);
    assert_int_equal(measurement.wrong, 1);
    assert_int_equal(measurement.worst, ELEMENTS - 1);

    runs = make_runs(1, 0.1, 1);
    for (size_t i = 0; i < COLUMNS; i++) {
        runs->found[i] += i % 2 ? 0.7 : -0.7;
    }
    measurement = measure(runs);
    assert_int_equal(measurement.wrong, 0);
    assert_int_not_equal(measurement.standing, STANDING_RIGHT);
}

static void large_neighbours_excuse_nothing(void **state) {
    (void)state;
    for (int is_wrong = 0; is_wrong < 2; is_wrong++) {
        Runs *runs = make_runs(1, 1e-7, 1);
        for (size_t i = 0; i < ELEMENTS; i += 3) {
            runs->exact[i] += -1e9;
            runs->eager[i] = runs->found[i] = runs->exact[i];
        }
        runs->found[1] += is_wrong * 0.01;
        assert_int_equal(is_right(runs), !is_wrong);
    }
}

static void noise_around_a_true_zero_is_no_fault_and_no_check(void **state) {
    (void)state;
    static const struct {
        double eager, found;
        bool is_right;
    } rows[] = {{1e-6, 1e-5, true}, {0, 1e-8, true}, {1e-6, 1e-2, false}, {0, 1e-3, false}};
    for (size_t row = 0; row < COUNT(rows); row++) {
        Runs *runs = make_runs(1, 1, 1);
        for (size_t i = 0; i < ELEMENTS; i++) {
            runs->eager[i] *= rows[row].eager;
            runs->found[i] *= rows[row].found;
            runs->exact[i] *= 1e-16;
        }
        Measurement measurement = measure(runs);
        assert_int_equal(measurement.standing == STANDING_RIGHT, rows[row].is_right);
        assert_false(measurement.is_informative);
    }
    assert_true(measure(make_runs(1, 0.1, 1)).is_informative);
}

static void state_is_judged_by_its_change(void **state) {
    (void)state;
    for (int direction = -1; direction <= 1; direction++) {
        Runs *runs = make_runs(1, 0, 0);
        runs->has_before = true;
        for (size_t i = 0; i < ELEMENTS; i++) {
            runs->before[i] = (float)runs->exact[i];
            runs->exact[i] = runs->eager[i] = runs->before[i] + 2e-6;
            runs->found[i] = runs->before[i] + direction * 2e-6;
        }
        assert_int_equal(is_right(runs), direction == 1);
    }
}

static void special_values_must_be_the_same(void **state) {
    (void)state;
    static const struct {
        double exact, eager, found;
        bool is_right;
    } rows[] = {
        {NAN, NAN, NAN, true},
        {INFINITY, INFINITY, INFINITY, true},
        {-DBL_MAX, -FLT_MAX, -FLT_MAX, true}, /* a mask of finfo.min */
        {1, INFINITY, 1, true},               /* only eager overflowed on the way */
        {1, 1, NAN, false},
        {1, 1, INFINITY, false},
        {NAN, NAN, 1, false},
        {INFINITY, INFINITY, -INFINITY, false},
        {INFINITY, INFINITY, FLT_MAX, false},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Runs *runs = make_runs(1, 1e-7, 1);
        runs->exact[7] = rows[i].exact;
        runs->eager[7] = rows[i].eager;
        runs->found[7] = rows[i].found;
        assert_int_equal(measure(runs).standing,
                         rows[i].is_right ? STANDING_RIGHT : STANDING_WRONG);
    }
}

static void only_what_eager_shows_under_a_nudge_is_in_doubt(void **state) {
    (void)state;
    static const struct {
        const char *rule;
        size_t wrong, swaying;
        ValueStanding standing;
    } rows[] = {
        {"eager is steady", ELEMENTS, 0, STANDING_WRONG},
        {"a flip moves everything, in eager too", ELEMENTS, ELEMENTS, STANDING_DOUBTFUL},
        {"two ill-conditioned elements", 2, 2, STANDING_RIGHT},
        {"and a third that is not", 3, 2, STANDING_DOUBTFUL},
    };
    for (size_t row = 0; row < COUNT(rows); row++) {
        Runs *runs = make_runs(1, 1e-7, 1);
        runs->has_sway = true;
        for (size_t i = 0; i < rows[row].wrong; i++) {
            runs->found[i] += 0.01;
            runs->sway[0][i] += i < rows[row].swaying ? 0.01 : 0;
        }
        if (measure(runs).standing != rows[row].standing) {
            fail_msg("%s", rows[row].rule);
        }
    }
}

#define INTEGERS(a, b)                                                                             \
    &(StoredTensor) {                                                                              \
        "", ELEMENT_INT64, 1, {2}, (int64_t[]) {                                                   \
            a, b                                                                                   \
        }                                                                                          \
    }
#define FLOATS(a, b)                                                                               \
    &(StoredTensor) {                                                                              \
        "", ELEMENT_FLOAT32, 1, {2}, (float[]) {                                                   \
            a, b                                                                                   \
        }                                                                                          \
    }

static void integers_are_exact_unless_eager_flips(void **state) {
    (void)state;
    Samples samples = {.found = INTEGERS(1, INT64_MAX), .eager = INTEGERS(1, INT64_MAX - 1)};
    samples.sway[0] = samples.sway[1] = samples.eager;
    assert_int_equal(discrete_measure(&samples).standing, STANDING_WRONG);
    samples.sway[1] = samples.found;
    assert_int_equal(discrete_measure(&samples).standing, STANDING_RIGHT);
}

static void a_stated_tolerance_is_applied_as_written(void **state) {
    (void)state;
    Tolerance tolerance = {.has_rtol = true, .has_atol = true, .rtol = 0.1, .atol = 0.5};
    Samples samples = {.found = FLOATS(0.5F, 11.4F), .eager = FLOATS(0, 10), .exact = FLOATS(9, 9)};
    assert_int_equal(tolerance_measure(&samples, tolerance).standing, STANDING_RIGHT);
    samples.found = FLOATS(0.5F, 11.6F);
    assert_int_equal(tolerance_measure(&samples, tolerance).wrong, 1);
    samples.found = FLOATS(NAN, 10);
    assert_int_equal(tolerance_measure(&samples, tolerance).wrong, 1);

    Tolerance half =
        tolerance_for((Tolerance){.has_rtol = true}, FLOATS(50, 50), &(InputTensors){0});
    assert_true(half.rtol == 0 && half.atol == 1e-5 * 50);
}

typedef struct {
    double factor;
    size_t element; /* is off by `offset` */
    double offset;
} Fault;

/* Each `machine` has noise of its own. */
static void imprint_fault(Fault fault, double noise, uint64_t machine, Imprint *imprints) {
    Runs *runs = make_runs(1, noise, 0);
    for (size_t i = 0; i < ELEMENTS; i++) {
        runs->found[i] = runs->exact[i] * fault.factor + 1.5 * noise * next_normal(&machine);
    }
    runs->found[fault.element] += fault.offset;
    Arena arena = {0};
    Samples samples = {.found = tensor_of(runs->found, ELEMENT_FLOAT32, &arena),
                       .eager = tensor_of(runs->eager, ELEMENT_FLOAT32, &arena),
                       .exact = tensor_of(runs->exact, ELEMENT_FLOAT64, &arena)};
    imprints_take(&samples, imprints);
    arena_release(&arena);
    free(runs);
}

static bool look_alike(Fault a, Fault b, double noise, uint64_t machine) {
    Imprint old[IMPRINTS_OF_A_TENSOR];
    Imprint now[IMPRINTS_OF_A_TENSOR];
    imprint_fault(a, noise, machine, old);
    imprint_fault(b, noise, ~machine, now);
    return imprints_match((Imprints){old, COUNT(old)}, (Imprints){now, COUNT(now)});
}

static void imprints_tell_faults_apart_and_not_machines(void **state) {
    (void)state;
    static const struct {
        const char *rule;
        double noise;
        Fault known, other;
    } rows[] = {
        {"doubled or zeroed", 1e-7, {2, 0, 0}, {0, 0, 0}},
        {"the same, when a third is noise", 0.33, {2, 0, 0}, {0, 0, 0}},
        {"one element or another, in noise", 0.02, {1, 7, 1}, {1, 23, 1}},
        {"one NaN or another", 1e-7, {1, 7, NAN}, {1, 23, NAN}},
        {"a NaN or an infinity", 1e-7, {1, 7, NAN}, {1, 7, INFINITY}},
        {"a small error beside a NaN", 1e-7, {1, 7, NAN}, {1.001, 7, NAN}},
    };
    enum {
        MACHINES = 20
    };
    for (size_t i = 0; i < COUNT(rows) * MACHINES; i++) {
        size_t row = i / MACHINES;
        if (!look_alike(rows[row].known, rows[row].known, rows[row].noise, i + 2)) {
            fail_msg("%s: the known fault looks new on machine %zu", rows[row].rule, i);
        }
        if (look_alike(rows[row].known, rows[row].other, rows[row].noise, i + 2)) {
            fail_msg("%s: the other fault looks known on machine %zu", rows[row].rule, i);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_are_held_to_eagers_at_any_scale),
        cmocka_unit_test(one_wrong_element_or_row_shows),
        cmocka_unit_test(large_neighbours_excuse_nothing),
        cmocka_unit_test(noise_around_a_true_zero_is_no_fault_and_no_check),
        cmocka_unit_test(state_is_judged_by_its_change),
        cmocka_unit_test(special_values_must_be_the_same),
        cmocka_unit_test(only_what_eager_shows_under_a_nudge_is_in_doubt),
        cmocka_unit_test(integers_are_exact_unless_eager_flips),
        cmocka_unit_test(a_stated_tolerance_is_applied_as_written),
        cmocka_unit_test(imprints_tell_faults_apart_and_not_machines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
