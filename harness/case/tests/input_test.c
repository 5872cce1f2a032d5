#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "harness/case/tests/scratch_suite.h"

#include "base/tests/testing.h"

static bool make(Suite *suite, const char *inputs, uint64_t seed, InputTensors *made,
                 Error *error) {
    const char *text =
        arena_format(&suite->arena, "program: a\ncalls: [a]\nparams: {N: 3}\ninputs: {%s}", inputs);
    const Case *test = scratch_cases(suite, "fusec", text).items;
    assert_null(test->fault);
    return inputs_make(&test->inputs, &test->params, seed, made, error);
}

static void describe(const StoredTensor *tensor, Text *out) {
    text_append(out, element_info(tensor->type)->name);
    shape_describe(tensor, out);
    for (int64_t i = 0; i < stored_tensor_count(tensor); i++) {
        text_format(out, " %g", element_load(tensor->type, tensor->data, i));
    }
}

static void inputs_hold_what_they_say(void **state) {
    Suite *suite = *state;
    Error error;
    const char *file = arena_format(&suite->arena, "%s/t.safetensors", suite->folder);
    StoredTensor stored[] = {{"x", ELEMENT_FLOAT64, 1, {2}, (double[]){1, 2}},
                             {"y", ELEMENT_INT32, 0, {0}, (int32_t[]){7}}};
    assert_true(tensor_file_write(file, &(StoredTensors){stored, 2, 0}, &error));
    static const struct {
        const char *keys;
        const char *result;
    } rows[] = {
        {"shape: [N], fill: -1.5", "float32[3] -1.5 -1.5 -1.5"},
        {"values: [[1, .nan], [-.inf, 1e-5]]", "float32[2, 2] 1 nan -inf 1e-05"},
        {"values: [1, 2], shape: [2, 1], dtype: int32", "int32[2, 1] 1 2"},
        {"values: [True, false], dtype: bool", "bool[2] 1 0"},
        {"values: 4", "float32[] 4"},
        {"shape: [3], range: [5, 6], dtype: int64", "int64[3] 5 5 5"},
        {"file: ", "float64[2] 1 2"},
        {"tensor: y, dtype: float16, file: ", "float16[] 7"},
        {"tensor: z, file: ", "holds no tensor 'z'"},
        {"shape: [3], file: ", "another shape, [2]"},
        {"values: [[1], [2, 3]]", "differ in length"},
        {"values: [1, 2], shape: [3]", "do not fit its shape"},
        {"values: [0.5], dtype: int64", "int64 cannot hold 0.5"},
        {"shape: [1], dtype: int64, grad: true", "only floating inputs"},
        {"shape: [M]", "not 'M'"},
        {"shape: [100000, 100000]", "pass the limit"},
        {"shape: [4294967296, 4294967296]", "pass the limit"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        const char *path = string_ends_with(rows[i].keys, "file: ") ? file : "";
        InputTensors made = {0};
        Text said = {0};
        if (make(suite, arena_format(&suite->arena, "x: {%s%s}", rows[i].keys, path), 0, &made,
                 &error)) {
            describe(made.tensors.items, &said);
        } else {
            error_describe(&error, &said);
        }
        if (!strstr(said.bytes, rows[i].result)) {
            fail_msg("%s: wanted %s, got %s", rows[i].keys, rows[i].result, said.bytes);
        }
        text_free(&said);
        input_tensors_free(&made);
    }
}

static void random_inputs_depend_on_seed_and_name_alone(void **state) {
    enum {
        SIZE = 10000,
        BYTES = SIZE * sizeof(float)
    };
    InputTensors made[3] = {0};
    Error error;
    assert_true(make(*state, "x: {shape: [10000]}", 0, &made[0], &error));
    assert_true(make(*state, "w: {shape: [10000]}, x: {shape: [10000]}", 0, &made[1], &error));
    assert_true(make(*state, "x: {shape: [10000]}", 1, &made[2], &error));
    const StoredTensor *x = made[0].tensors.items;
    assert_memory_equal(x->data, made[1].tensors.items[1].data, BYTES);
    assert_memory_not_equal(x->data, made[1].tensors.items[0].data, BYTES);
    assert_memory_not_equal(x->data, made[2].tensors.items[0].data, BYTES);
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < SIZE; i++) {
        sum += element_load(x->type, x->data, i);
        squares += pow(element_load(x->type, x->data, i), 2);
    }
    assert_true(fabs(sum / SIZE) < 0.05 && fabs(squares / SIZE - 1) < 0.05);
    for (size_t i = 0; i < COUNT(made); i++) {
        input_tensors_free(&made[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_hold_what_they_say),
        cmocka_unit_test(random_inputs_depend_on_seed_and_name_alone),
    };
    return cmocka_run_group_tests(tests, scratch_suite_open, scratch_suite_close);
}
