/* A host's guards do not know what a plan assumed, so each run has to check it. */
#include "compiler/api/tests/hosting.h"

#include "base/tests/testing.h"

static FusecProgram *compile_negation(FusecContext *context, int64_t length) {
    FusecGraph *graph = host_graph(context);
    FusecValue x = host_input(graph, "x", vector_of(host_size(graph, "n", length)));
    host_output(graph, APPLY(graph, "torch.neg", x));
    return host_compile(graph);
}

static void an_input_must_have_its_type(void **state) {
    FusecProgram *program = compile_negation(*state, 4);
    float data[8] = {0};
    float result[] = {9, 9, 9, 9};
    FusecTensor input = vector_at(data, 4);
    FusecTensor output = vector_at(result, 4);
    FusecRun run = run_of(&input, &output);

    input.strides[0] = 2;
    expect_refusal(program, run, FUSEC_MISMATCH, "with strides [2]");
    input = vector_at(data, 4);
    input.dtype = FUSEC_INT32;
    expect_refusal(program, run, FUSEC_MISMATCH, "assumes that 'x' is");
    input = vector_at(data, 4);
    input.device = FUSEC_CUDA;
    expect_refusal(program, run, FUSEC_MISMATCH, "cuda");
    input = matrix_at(data, 4, 1);
    expect_refusal(program, run, FUSEC_MISMATCH, "assumes that 'x' is");
    input = vector_at(data, -4);
    expect_refusal(program, run, FUSEC_INVALID, "'x': a size or a stride is negative");
    run.input_count = 0;
    expect_refusal(program, run, FUSEC_INVALID, "has 1 inputs, but the run has 0");
    EXPECT_FLOATS(result, 9, 9, 9, 9);
    fusec_program_free(program);
}

static void sizes_of_zero_and_one_are_special(void **state) {
    float data[2] = {0};
    float result[2];
    for (int example = 0; example <= 2; example++) {
        FusecProgram *program = compile_negation(*state, example);
        for (int length = 0; length <= 2; length++) {
            FusecTensor input = vector_at(data, length);
            FusecTensor output = vector_at(result, length);
            FusecRun run = run_of(&input, &output);
            if (length == example) {
                host_run(program, run);
            } else {
                expect_refusal(program, run, FUSEC_MISMATCH, "assumes that n ");
            }
        }
        fusec_program_free(program);
    }
}

static void what_an_operation_asked_of_symbols_must_stay_true(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", vector_of(host_size(graph, "n", 4)));
    FusecValue y = host_input(graph, "y", vector_of(host_size(graph, "m", 4)));
    FusecValue sum = APPLY(graph, "torch.add", x, y);
    host_output(graph, APPLY(graph, "x.view", sum, fusec_int(-1), fusec_int(2)));
    FusecProgram *program = host_compile(graph);

    float data[] = {1, 2, 3, 4, 5, 6};
    float result[6];
    FusecTensor inputs[] = {vector_at(data, 6), vector_at(data, 4)};
    FusecTensor output = matrix_at(result, 3, 2);
    FusecRun run = run_of(inputs, &output);
    run.input_count = 2;
    expect_refusal(program, run, FUSEC_MISMATCH, "==");
    inputs[0] = inputs[1] = vector_at(data, 5);
    expect_refusal(program, run, FUSEC_MISMATCH, "assumes that");
    inputs[0] = inputs[1] = vector_at(data, 6);
    host_run(program, run);
    EXPECT_FLOATS(result, 2, 4, 6, 8, 10, 12);
    fusec_program_free(program);
}

static void a_number_must_keep_its_kind_and_its_range(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", matrix_of(fusec_int(4), fusec_int(2)));
    FusecValue row = host_number(graph, "row", fusec_int(2));
    host_output(graph, APPLY(graph, "x.__getitem__", x, row));
    FusecProgram *program = host_compile(graph);

    float data[] = {0, 1, 2, 3, 4, 5, 6, 7};
    float result[2];
    FusecTensor input = matrix_at(data, 4, 2);
    FusecTensor output = vector_at(result, 2);
    FusecValue number = fusec_float(3);
    FusecRun run = {&input, 1, &number, 1, &output, .output_count = 1};
    expect_refusal(program, run, FUSEC_MISMATCH, "'row' must be an int");
    number = fusec_int(4);
    expect_refusal(program, run, FUSEC_MISMATCH, "row");
    number = fusec_int(3);
    host_run(program, run);
    EXPECT_FLOATS(result, 6, 7);
    fusec_program_free(program);
}

static void an_output_needs_memory_of_its_own(void **state) {
    FusecProgram *program = compile_negation(*state, 4);
    float data[8] = {1, 2, 3, 4};
    FusecTensor input = vector_at(data, 4);
    FusecTensor output = vector_at(data + 3, 4);
    FusecRun run = run_of(&input, &output);
    expect_refusal(program, run, FUSEC_OVERLAP,
                   "output 0 is written, and its memory meets that of 'x'");
    output = vector_at(data + 4, 3);
    expect_refusal(program, run, FUSEC_INVALID, "output 0: it has not the type");
    output = vector_at(NULL, 4);
    expect_refusal(program, run, FUSEC_INVALID, "NULL");
    output = vector_at((char *)data + 17, 4);
    expect_refusal(program, run, FUSEC_INVALID, "not aligned");
    output = vector_at(data + 4, 4);
    output.strides[0] = 0;
    expect_refusal(program, run, FUSEC_OVERLAP, "keep its elements apart");
    output.strides[0] = 1;
    host_run(program, run);
    EXPECT_FLOATS(data, 1, 2, 3, 4, -1, -2, -3, -4);
    fusec_program_free(program);
}

static void a_written_input_needs_memory_of_its_own(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", vector_of(fusec_int(2)));
    APPLY(graph, "x.add_", x, host_input(graph, "y", vector_of(fusec_int(2))));
    FusecProgram *program = host_compile(graph);

    float data[] = {1, 2, 3, 4};
    FusecTensor inputs[] = {vector_at(data + 1, 2), vector_at(data, 2)};
    FusecRun run = {.inputs = inputs, .input_count = 2};
    expect_refusal(program, run, FUSEC_OVERLAP, "'x' is written, and its memory meets that of 'y'");
    inputs[0].data = data + 2;
    host_run(program, run);
    EXPECT_FLOATS(data, 1, 2, 4, 6);
    fusec_program_free(program);
}

static void a_bad_index_fails_only_its_own_run(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", vector_of(fusec_int(2)));
    FusecValue index =
        host_input(graph, "i", (FusecType){FUSEC_INT64, .rank = 1, .sizes = {fusec_int(1)}});
    host_output(graph, APPLY(graph, "torch.index_select", x, fusec_int(0), index));
    FusecProgram *program = host_compile(graph);

    float data[] = {5, 6};
    int64_t position = 2;
    float result;
    FusecTensor inputs[] = {vector_at(data, 2), {&position, FUSEC_INT64, FUSEC_CPU, 1, {1}, {1}}};
    FusecTensor output = vector_at(&result, 1);
    FusecRun run = run_of(inputs, &output);
    run.input_count = 2;
    expect_refusal(program, run, FUSEC_FAILED, "out of");
    position = 1;
    host_run(program, run);
    EXPECT_FLOATS(&result, 6);
    fusec_program_free(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_input_must_have_its_type),
        cmocka_unit_test(sizes_of_zero_and_one_are_special),
        cmocka_unit_test(what_an_operation_asked_of_symbols_must_stay_true),
        cmocka_unit_test(a_number_must_keep_its_kind_and_its_range),
        cmocka_unit_test(an_output_needs_memory_of_its_own),
        cmocka_unit_test(a_written_input_needs_memory_of_its_own),
        cmocka_unit_test(a_bad_index_fails_only_its_own_run),
    };
    return cmocka_run_group_tests(tests, hosting_set_up, hosting_tear_down);
}
