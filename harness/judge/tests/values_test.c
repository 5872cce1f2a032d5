#include "harness/judge/values.h"

#include <math.h>

#include "base/memory.h"
#include "harness/case/tests/scratch_suite.h"

#include "base/tests/testing.h"

typedef struct {
    const char *name; /* NULL if the run has no such result */
    ElementType dtype;
    double values[2];
} Value;

static StoredTensor tensor_of(const Value *value, Arena *arena) {
    StoredTensor tensor = {value->name, value->dtype, 1, {2}, arena_new(arena, 2, sizeof(double))};
    for (int i = 0; i < 2; i++) {
        element_store(value->dtype, tensor.data, i, value->values[i]);
    }
    return tensor;
}

static void record(Observation *run, const Value *value, const char *structure) {
    Error error;
    assert_true(observation_add(run, json_pack("{ss si}", "event", "call", "index", 0), &error));
    assert_true(observation_add(run,
                                json_pack("{ss si ss si}", "event", "result", "index", 0,
                                          "structure", structure, "outputs", 0),
                                &error));
    if (value->name) {
        ARRAY_PUSH(&run->results, tensor_of(value, &run->arena));
        map_put_string(&run->results_by_name, value->name, run->results.items);
    }
}

/* Compares the runs, frees them, and checks the cause. The one input is x, float64 [1, 2]. */
static void check(Suite *suite, const char *expect, Observation runs[2],
                  void (*compare)(const Comparison *), const char *rule, const char *cause) {
    const char *text =
        arena_format(&suite->arena, "program: a\ncalls: [f(x)]\nexpect: {%s}", expect);
    const Case *test = scratch_cases(suite, "fusec", text).items;
    StoredTensor x = tensor_of(&(Value){"x", ELEMENT_FLOAT64, {1, 2}}, &suite->arena);
    Outcome outcome = outcome_begin(test, false);
    compare(&(Comparison){suite, test, &(InputTensors){{&x, 1, 0}}, &runs[0], &runs[1], "eager",
                          &outcome});
    const char *found = outcome.findings.count ? outcome.findings.items->cause : "";
    if (*cause ? !string_starts_with(found, cause) : *found) {
        fail_msg("%s: got \"%s\"", rule, found);
    }
    outcome_free(&outcome);
    observation_free(&runs[0]);
    observation_free(&runs[1]);
}

#define OUT(dtype, a, b)                                                                           \
    {                                                                                              \
        "call0.out0", ELEMENT_##dtype, {                                                           \
            a, b                                                                                   \
        }                                                                                          \
    }

static void results_are_compared(void **state) {
    static const char wrong[] = "an output has wrong values";
    static const struct {
        const char *rule;
        Value compiled;
        Value eager;
        const char *cause;
    } rows[] = {
        {"rounding is allowed", OUT(FLOAT32, 1, 2.0001), OUT(FLOAT32, 1, 2), ""},
        {"more is not, in the last element either", OUT(FLOAT32, 1, 2.001), OUT(FLOAT32, 1, 2),
         wrong},
        {"float64 is held tighter", OUT(FLOAT64, 1, 2.0001), OUT(FLOAT64, 1, 2), wrong},
        {"and bfloat16 looser", OUT(BFLOAT16, 1, 2.02), OUT(BFLOAT16, 1, 2), ""},
        {"a huge neighbour excuses nothing", OUT(FLOAT32, -1e9, 0.001), OUT(FLOAT32, -1e9, 0),
         wrong},
        {"NaN equals NaN", OUT(FLOAT32, NAN, INFINITY), OUT(FLOAT32, NAN, INFINITY), ""},
        {"a NaN that appears", OUT(FLOAT32, NAN, 1), OUT(FLOAT32, 1, 1), wrong},
        {"a NaN that vanishes", OUT(FLOAT32, 1, 1), OUT(FLOAT32, NAN, 1), wrong},
        {"an infinity is near nothing", OUT(FLOAT32, 1, 1), OUT(FLOAT32, INFINITY, 1), wrong},
        {"and has a sign", OUT(FLOAT32, -INFINITY, 1), OUT(FLOAT32, INFINITY, 1), wrong},
        {"integers are exact", OUT(INT64, 1, 1e9 + 1), OUT(INT64, 1, 1e9), wrong},
        {"dtypes are compared", OUT(FLOAT16, 1, 2), OUT(FLOAT32, 1, 2),
         "an output has the wrong dtype"},
        {"a lost gradient",
         {0},
         {"call0.grad.x", ELEMENT_FLOAT32, {0, 0}},
         "a gradient is missing"},
        {"an invented one",
         {"call0.grad.m.w", ELEMENT_FLOAT32, {0, 0}},
         {0},
         "a gradient should not exist"},
        {"an input that is left out is unchanged",
         {0},
         {"call0.input.x", ELEMENT_FLOAT64, {1, 2}},
         ""},
        {"so a lost write shows",
         {0},
         {"call0.input.x", ELEMENT_FLOAT64, {1, 3}},
         "a mutated input has wrong"},
        {"and so does a stray one",
         {"call0.input.x", ELEMENT_FLOAT64, {0, 2}},
         {0},
         "a mutated input has wrong"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Observation runs[2] = {0};
        record(&runs[0], &rows[i].compiled, "T");
        record(&runs[1], &rows[i].eager, "T");
        check(*state, "", runs, compare_results, rows[i].rule, rows[i].cause);
    }

    Observation runs[2] = {0};
    record(&runs[0], &rows[0].compiled, "T");
    record(&runs[1], &rows[0].eager, "T");
    check(*state, "tolerance: {rtol: 0, atol: 0}", runs, compare_results, "a stated tolerance",
          wrong);
    record(&runs[0], &rows[0].eager, "T");
    record(&runs[1], &rows[0].eager, "T");
    runs[0].results.items->sizes[0] = 1;
    check(*state, "", runs, compare_results, "shapes", "an output has the wrong shape");
    record(&runs[0], &rows[0].eager, "T");
    record(&runs[1], &rows[0].eager, "T");
    runs[0].results.items->sizes[runs[0].results.items->rank++] = 1;
    check(*state, "", runs, compare_results, "ranks", "an output has the wrong shape");
    record(&runs[0], &rows[0].eager, "[T]");
    record(&runs[1], &rows[0].eager, "(T,)");
    check(*state, "", runs, compare_results, "structures", "a result has the wrong structure");
}

static void a_sum_that_cancels_may_have_its_neighbours_error(void **state) {
    static const struct {
        float neighbours;
        const char *cause;
    } rows[] = {{50, ""}, {1, "an output has wrong values"}, {-1e9F, "an output has wrong values"}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        Observation runs[2] = {0};
        float data[2][3] = {{rows[i].neighbours, rows[i].neighbours, 2e-4F},
                            {rows[i].neighbours, rows[i].neighbours, 0}};
        for (int side = 0; side < 2; side++) {
            record(&runs[side], &(Value)OUT(FLOAT32, 0, 0), "T");
            runs[side].results.items->sizes[0] = 3;
            runs[side].results.items->data = data[side];
        }
        check(*state, "", runs, compare_results, "neighbours", rows[i].cause);
    }
}

static void printed_numbers_have_a_tolerance(void **state) {
    static const struct {
        const char *compiled;
        const char *eager;
        bool agree;
    } rows[] = {
        {"loss 1.0000001\n", "loss 1.0\n", true},
        {"[ 0.1235, -0.0000]\n", "[0.1234, 0.0000]\n", true},
        {"1.2e-09\n", "0.0\n", true},
        {"0.1237\n", "0.1234\n", false},
        {"0.5\n", "0.4\n", false},
        {"-1.5\n", "1.5\n", false},
        {"1000001\n", "1000000\n", false},
        {"nan\n", "1.0\n", false},
        {"True\n", "False\n", false},
        {"a\n", "a\nb\n", false},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Observation runs[2] = {0};
        text_append(&runs[0].output, rows[i].compiled);
        text_append(&runs[1].output, rows[i].eager);
        check(*state, "", runs, compare_printed, rows[i].compiled,
              rows[i].agree ? "" : "the script prints");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_compared),
        cmocka_unit_test(a_sum_that_cancels_may_have_its_neighbours_error),
        cmocka_unit_test(printed_numbers_have_a_tolerance),
    };
    return cmocka_run_group_tests(tests, scratch_suite_open, scratch_suite_close);
}
