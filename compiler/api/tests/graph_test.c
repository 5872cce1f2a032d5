/* Building graphs through fusec.h, and what their programs compute and report. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "compiler/api/tests/hosting.h"

#include "base/tests/testing.h"

static void one_program_serves_every_size(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue rows = host_size(graph, "rows", 2);
    FusecValue columns = host_size(graph, "columns", 3);
    FusecValue x = host_input(graph, "x", matrix_of(rows, columns));
    FusecValue count;
    assert_true(fusec_compute(graph, rows, "*", columns, &count, NULL));
    FusecValue flat = APPLY(graph, "x.view", x, count);
    host_output(graph, APPLY(graph, "torch.add", flat, rows));
    FusecProgram *program = host_compile(graph);

    float data[] = {0, 1, 2, 3, 4, 5, 6, 7};
    float result[8];
    FusecTensor input = matrix_at(data, 4, 2);
    FusecTensor output = {.data = result};
    FusecRun run = run_of(&input, &output);
    assert_true(fusec_describe_outputs(program, &run, NULL));
    assert_int_equal(output.rank, 1);
    assert_int_equal(output.sizes[0], 8);
    host_run(program, run);
    EXPECT_FLOATS(result, 4, 5, 6, 7, 8, 9, 10, 11);
    fusec_program_free(program);
}

static void inputs_and_outputs_may_lie_anywhere(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecType type = matrix_of(fusec_int(2), fusec_int(2));
    type.strides[0] = host_size(graph, "down", 2);
    type.strides[1] = host_size(graph, "across", 4);
    host_output(graph, APPLY(graph, "torch.neg", host_input(graph, "x", type)));
    FusecProgram *program = host_compile(graph);

    float data[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    float result[7] = {0};
    FusecTensor input = {data + 1, FUSEC_FLOAT32, FUSEC_CPU, 2, {2, 2}, {2, 5}};
    FusecTensor output = {.data = result + 1};
    FusecRun run = run_of(&input, &output);
    assert_true(fusec_describe_outputs(program, &run, NULL));
    host_run(program, run);
    EXPECT_FLOATS(result, 0, -1, -3, -6, -8, 0, 0);

    memset(result, 0, sizeof result);
    output = (FusecTensor){result, FUSEC_FLOAT32, FUSEC_CPU, 2, {2, 2}, {4, 2}};
    host_run(program, run);
    EXPECT_FLOATS(result, -1, 0, -6, 0, -3, 0, -8);
    fusec_program_free(program);
}

static void an_output_is_stored_in_the_order_asked_for(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", matrix_of(fusec_int(2), fusec_int(3)));
    FusecValue negated = APPLY(graph, "torch.neg", x);
    assert_true(fusec_add_output(graph, negated, VALUES(fusec_int(1), fusec_int(100)), NULL));
    FusecProgram *program = host_compile(graph);

    float data[] = {1, 2, 3, 4, 5, 6};
    float result[6];
    FusecTensor input = matrix_at(data, 2, 3);
    FusecTensor output = {.data = result};
    FusecRun run = run_of(&input, &output);
    assert_true(fusec_describe_outputs(program, &run, NULL));
    host_run(program, run);
    EXPECT_FLOATS(result, -1, -4, -2, -5, -3, -6);
    assert_int_equal(host_counter(program, "kernels"), 1);
    fusec_program_free(program);
}

static void outputs_share_memory_with_nothing(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", vector_of(fusec_int(2)));
    FusecValue doubled = APPLY(graph, "torch.mul", x, fusec_int(2));
    host_output(graph, x);
    host_output(graph, doubled);
    host_output(graph, doubled);
    host_output(graph, APPLY(graph, "x.view", doubled, fusec_int(2)));
    host_output(graph, APPLY(graph, "torch.mul", x, fusec_int(2)));
    host_output(graph, APPLY(graph, "torch.mul", x, fusec_int(1)));
    host_output(graph, APPLY(graph, "x.add_", doubled, fusec_int(1)));
    FusecProgram *program = host_compile(graph);

    float data[] = {1, 2};
    float results[14] = {0};
    FusecTensor input = vector_at(data, 2);
    FusecTensor outputs[7];
    for (size_t i = 0; i < COUNT(outputs); i++) {
        outputs[i] = vector_at(results + 2 * i, 2);
    }
    FusecRun run = run_of(&input, outputs);
    run.output_count = COUNT(outputs);
    host_run(program, run);
    EXPECT_FLOATS(results, 1, 2, 2, 4, 2, 4, 2, 4, 2, 4, 1, 2, 3, 5);
    fusec_program_free(program);
}

static void a_write_through_a_view_reaches_the_input(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", matrix_of(fusec_int(2), fusec_int(2)));
    host_output(graph, x);
    static const FusecValue nones[3];
    FusecValue all = {FUSEC_KIND_SLICE, .items = nones, 3};
    FusecValue second_column = {FUSEC_KIND_TUPLE, .items = VALUES(all, fusec_int(1)), 2};
    APPLY(graph, "x.add_", APPLY(graph, "x.__getitem__", x, second_column), fusec_int(10));
    FusecProgram *program = host_compile(graph);

    float data[] = {1, 2, 3, 4};
    float before[4];
    FusecTensor input = matrix_at(data, 2, 2);
    FusecTensor output = matrix_at(before, 2, 2);
    host_run(program, run_of(&input, &output));
    EXPECT_FLOATS(data, 1, 12, 3, 14);
    EXPECT_FLOATS(before, 1, 2, 3, 4);
    fusec_program_free(program);
}

static void a_call_takes_keywords_and_gives_several_results(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", matrix_of(fusec_int(2), fusec_int(2)));
    FusecCall call = {"torch.max", VALUES(x, fusec_int(1)), 2, (const char *[]){"dim"}, 1};
    FusecValue pair;
    assert_true(fusec_apply(graph, &call, &pair, NULL));
    assert_int_equal(pair.kind, FUSEC_KIND_TUPLE);
    assert_int_equal(pair.count, 2);
    FusecType type;
    assert_true(fusec_type_of(graph, pair.items[1], &type, NULL));
    assert_int_equal(type.dtype, FUSEC_INT64);
    host_output(graph, pair.items[0]);
    host_output(graph, pair.items[1]);
    FusecProgram *program = host_compile(graph);

    float data[] = {1, 5, 7, 2};
    float values[2];
    int64_t positions[2];
    FusecTensor input = matrix_at(data, 2, 2);
    FusecTensor outputs[] = {{.data = values}, {.data = positions}};
    FusecRun run = run_of(&input, outputs);
    run.output_count = 2;
    assert_true(fusec_describe_outputs(program, &run, NULL));
    host_run(program, run);
    EXPECT_FLOATS(values, 5, 7);
    assert_memory_equal(positions, ((int64_t[]){1, 0}), sizeof positions);
    fusec_program_free(program);
}

static void numbers_and_literals_reach_the_kernels(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue scale = host_number(graph, "scale", fusec_float(1));
    FusecValue list = fusec_list(VALUES(fusec_float(1), fusec_float(2), fusec_float(4)), 3);
    host_output(graph, APPLY(graph, "torch.mul", APPLY(graph, "torch.tensor", list), scale));
    FusecProgram *program = host_compile(graph);

    float result[3];
    FusecTensor output = vector_at(result, 3);
    host_run(program, (FusecRun){.numbers = VALUES(fusec_float(0.5)), 1, &output, 1});
    EXPECT_FLOATS(result, 0.5, 1, 2);
    fusec_program_free(program);
}

static void the_seed_alone_decides_random_numbers(void **state) {
    FusecGraph *graph = host_graph(*state);
    host_output(graph, APPLY(graph, "torch.rand", fusec_int(4)));
    FusecProgram *program = host_compile(graph);

    float results[3][4];
    const uint64_t seeds[] = {7, 8, 7};
    for (size_t i = 0; i < COUNT(seeds); i++) {
        FusecTensor output = vector_at(results[i], 4);
        host_run(program, (FusecRun){.outputs = &output, 1, .seed = seeds[i]});
    }
    assert_memory_not_equal(results[0], results[1], sizeof results[0]);
    assert_memory_equal(results[0], results[2], sizeof results[0]);
    fusec_program_free(program);
}

static void empty_graphs_and_tensors_run(void **state) {
    FusecProgram *program = host_compile(host_graph(*state));
    host_run(program, (FusecRun){0});
    assert_int_equal(host_counter(program, "kernels"), 0);
    fusec_program_free(program);

    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", matrix_of(fusec_int(2), fusec_int(0)));
    host_output(graph, APPLY(graph, "torch.exp", x));
    host_output(graph, APPLY(graph, "torch.sum", x, fusec_int(1)));
    program = host_compile(graph);

    float sums[] = {1, 1};
    FusecTensor input = matrix_at(NULL, 2, 0);
    FusecTensor outputs[] = {matrix_at(NULL, 2, 0), vector_at(sums, 2)};
    FusecRun run = run_of(&input, outputs);
    run.output_count = 2;
    host_run(program, run);
    EXPECT_FLOATS(sums, 0, 0);
    fusec_program_free(program);
}

static void groups_name_the_source_operations(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", matrix_of(fusec_int(4), fusec_int(4)));
    FusecValue product = APPLY(graph, "torch.matmul", x, x);
    assert_true(fusec_set_source(graph, &(FusecSource){"aten.square_sum", "model.py", 7, 0}, NULL));
    FusecValue sum = APPLY(graph, "x.sum", APPLY(graph, "x.mul", product, product), fusec_int(1));
    assert_true(fusec_set_source(graph, &(FusecSource){0}, NULL));
    host_output(graph, APPLY(graph, "torch.sqrt", sum));
    FusecProgram *program = host_compile(graph);

    size_t count;
    const FusecGroup *groups = fusec_groups(program, &count);
    assert_int_equal(count, 2);
    assert_int_equal(groups[0].kind, FUSEC_GROUP_LIBRARY);
    assert_string_equal(groups[0].operations[0].name, "matmul");
    assert_int_equal(groups[1].kind, FUSEC_GROUP_KERNEL);
    assert_string_equal(groups[1].schedule, "row");
    assert_int_equal(groups[1].operation_count, 2);
    assert_string_equal(groups[1].operations[0].name, "aten.square_sum");
    assert_string_equal(groups[1].operations[0].file, "model.py");
    assert_int_equal(groups[1].operations[0].line, 7);
    assert_string_equal(groups[1].operations[1].name, "sqrt");

    assert_int_equal(host_counter(program, "operations"), 3);
    assert_int_equal(host_counter(program, "kernels"), 1);
    assert_int_equal(host_counter(program, "library_calls"), 1);
    assert_true(host_counter(program, "work.fuse") > 0);
    fusec_program_free(program);
}

static void collect(void *user, const char *text) {
    text_append(user, text);
}

static void options_reach_the_passes_and_the_log(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", vector_of(fusec_int(4)));
    host_output(graph, APPLY(graph, "torch.sin", APPLY(graph, "torch.exp", x)));
    Text heard = {0};
    FusecCompileOptions options = {.id = "3/1",
                                   .dumps = "fuse",
                                   .disable = "fuse:exp",
                                   .on_log = collect,
                                   .on_event = collect,
                                   .user = &heard};
    FusecError error;
    FusecProgram *program = fusec_compile(graph, &options, &error);
    expect_done(program, &error);
    assert_int_equal(host_counter(program, "kernels"), 1);
    assert_int_equal(host_counter(program, "library_calls"), 1);
    assert_non_null(strstr(text_string(&heard), "[3/1]"));
    assert_non_null(strstr(text_string(&heard), "\"event\":\"plan\""));

    expect_error(fusec_add_output(graph, x, NULL, &error), &error, FUSEC_INVALID, "only be freed");
    expect_error(fusec_compile(graph, NULL, &error), &error, FUSEC_INVALID, "only be freed");
    fusec_program_free(program);
    fusec_graph_free(graph);
    text_free(&heard);
}

static void expect_call_to_fail(FusecGraph *graph, const char *function, FusecValue left,
                                FusecValue right, FusecStatus status, const char *words) {
    FusecError error;
    FusecCall call = {function, VALUES(left, right), 2, NULL, 0};
    expect_error(fusec_apply(graph, &call, NULL, &error), &error, status, words);
}

static void a_graph_survives_bad_calls(void **state) {
    FusecGraph *other = host_graph(*state);
    FusecValue stranger = host_input(other, "stranger", vector_of(fusec_int(2)));
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", vector_of(fusec_int(2)));
    FusecValue longer = APPLY(graph, "torch.ones", fusec_int(3));
    FusecValue endless = fusec_list(&endless, 1);

    expect_call_to_fail(graph, "torch.add", x, longer, FUSEC_INVALID, "must match the size");
    expect_call_to_fail(graph, "torch.add", x, stranger, FUSEC_INVALID, "not one of this graph's");
    expect_call_to_fail(graph, "torch.add", x, (FusecValue){.kind = 99}, FUSEC_INVALID,
                        "FusecKind");
    expect_call_to_fail(graph, "x.view", x, endless, FUSEC_INVALID, "nested");
    expect_call_to_fail(graph, "torch.kron", x, x, FUSEC_UNSUPPORTED, "torch.kron");

    FusecError error;
    FusecCall item = {"x.item", VALUES(APPLY(graph, "x.sum", x)), 1, NULL, 0};
    expect_error(fusec_apply(graph, &item, NULL, &error), &error, FUSEC_UNSUPPORTED, "item");
    FusecCall sum = {"x.sum", VALUES(x, fusec_int(5)), 2, NULL, 0};
    assert_false(fusec_apply(graph, &sum, NULL, &error));
    assert_string_equal(error.kind, "IndexError");

    host_output(graph, APPLY(graph, "torch.neg", x));
    FusecProgram *program = host_compile(graph);
    float data[] = {1, 2};
    float result[2];
    FusecTensor input = vector_at(data, 2);
    FusecTensor output = vector_at(result, 2);
    host_run(program, run_of(&input, &output));
    EXPECT_FLOATS(result, -1, -2);
    fusec_program_free(program);
    fusec_graph_free(other);
}

static void expect_bad_type(FusecGraph *graph, FusecType type, const char *words) {
    FusecError error;
    FusecValue x;
    expect_error(fusec_add_input(graph, "x", &type, &x, &error), &error, FUSEC_INVALID, words);
}

static void bad_types_and_symbols_are_refused(void **state) {
    FusecGraph *graph = host_graph(*state);
    expect_bad_type(graph, (FusecType){.rank = FUSEC_MAX_RANK + 1}, "dimensions");
    expect_bad_type(graph, (FusecType){.dtype = 99}, "FusecDType");
    expect_bad_type(graph, (FusecType){.device = 99}, "FusecDevice");
    expect_bad_type(graph, vector_of(fusec_int(-1)), "negative");
    expect_bad_type(graph, vector_of(fusec_float(2)), "must be an int");
    expect_bad_type(graph, matrix_of(fusec_int(1L << 40), fusec_int(1L << 40)), "2**56");

    FusecError error;
    FusecValue size = host_size(graph, "unused", 5);
    FusecValue result;
    expect_error(fusec_compute(graph, size, "//", fusec_int(0), &result, &error), &error,
                 FUSEC_INVALID, "division by zero");
    expect_error(fusec_compute(graph, size, "*", fusec_int(INT64_MAX), &result, &error), &error,
                 FUSEC_INVALID, "64 bits");
    expect_error(fusec_compute(graph, size, "@", size, &result, &error), &error, FUSEC_INVALID,
                 "not an operator");
    expect_error(fusec_compile(graph, NULL, &error), &error, FUSEC_INVALID,
                 "no input has 'unused'");
    fusec_graph_free(graph);

    graph = host_graph(*state);
    expect_error(fusec_compile(graph, &(FusecCompileOptions){.disable = "nonsense"}, &error),
                 &error, FUSEC_INVALID, "nonsense");
    fusec_graph_free(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_program_serves_every_size),
        cmocka_unit_test(inputs_and_outputs_may_lie_anywhere),
        cmocka_unit_test(an_output_is_stored_in_the_order_asked_for),
        cmocka_unit_test(outputs_share_memory_with_nothing),
        cmocka_unit_test(a_write_through_a_view_reaches_the_input),
        cmocka_unit_test(a_call_takes_keywords_and_gives_several_results),
        cmocka_unit_test(numbers_and_literals_reach_the_kernels),
        cmocka_unit_test(the_seed_alone_decides_random_numbers),
        cmocka_unit_test(empty_graphs_and_tensors_run),
        cmocka_unit_test(groups_name_the_source_operations),
        cmocka_unit_test(options_reach_the_passes_and_the_log),
        cmocka_unit_test(a_graph_survives_bad_calls),
        cmocka_unit_test(bad_types_and_symbols_are_refused),
    };
    return cmocka_run_group_tests(tests, hosting_set_up, hosting_tear_down);
}
