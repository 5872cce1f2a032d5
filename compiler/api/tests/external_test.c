/* External nodes, whose functions here stand for operations that only the host has. */
#include <string.h>

#include "compiler/api/tests/hosting.h"

#include "base/tests/testing.h"

static float element(const FusecTensor *vector, int64_t index) {
    return ((const float *)vector->data)[index * vector->strides[0]];
}

static void add_external(FusecGraph *graph, FusecExternal external, FusecValue *results) {
    FusecError error;
    expect_done(fusec_add_external(graph, &external, results, &error), &error);
}

/* ---- Any number of results ---- */

/* Result i is the operand, plus i times the number. */
static bool fan_out(void *user, const FusecExternalCall *call) {
    (void)user;
    for (size_t i = 0; i < call->result_count; i++) {
        float *result = call->results[i].data;
        for (int64_t k = 0; k < call->results[i].sizes[0]; k++) {
            result[k] =
                element(&call->operands[0], k) + (float)(call->numbers[0].integer * (int64_t)i);
        }
    }
    return true;
}

static void results_feed_kernels_and_outputs(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue length = host_size(graph, "n", 5);
    FusecType type = vector_of(length);
    FusecValue negated = APPLY(graph, "torch.neg", host_input(graph, "x", type));
    FusecValue fan[4];
    add_external(graph,
                 (FusecExternal){"fan_out", fan_out, .arguments = VALUES(negated, length), 2,
                                 (FusecType[]){type, type, type, type}, 4},
                 fan);
    host_output(graph, APPLY(graph, "torch.mul", fan[0], fan[3]));
    host_output(graph, fan[1]);
    FusecProgram *program = host_compile(graph);

    float data[] = {1, 2};
    float results[4];
    FusecTensor input = vector_at(data, 2);
    FusecTensor outputs[] = {vector_at(results, 2), vector_at(results + 2, 2)};
    FusecRun run = run_of(&input, outputs);
    run.output_count = 2;
    host_run(program, run);
    EXPECT_FLOATS(results, -5, -8, 1, 0);

    size_t count;
    const FusecGroup *groups = fusec_groups(program, &count);
    assert_int_equal(count, 3);
    assert_int_equal(groups[1].kind, FUSEC_GROUP_EXTERNAL);
    assert_string_equal(groups[1].operations[0].name, "fan_out");
    assert_int_equal(host_counter(program, "external_calls"), 1);
    fusec_program_free(program);
}

typedef struct {
    float seen[4];
    int count;
} Notes;

static bool note_first_element(void *user, const FusecExternalCall *call) {
    (void)user;
    Notes *notes = call->run_user;
    notes->seen[notes->count++] = call->operand_count ? element(&call->operands[0], 0) : -1;
    return true;
}

static void nodes_without_results_run_in_order_and_see_each_write(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", vector_of(fusec_int(2)));
    FusecExternal note = {"note", note_first_element, .arguments = &x, 1};
    add_external(graph, note, NULL);
    add_external(graph, (FusecExternal){"note", .function = note_first_element}, NULL);
    APPLY(graph, "x.add_", x, fusec_int(10));
    add_external(graph, note, NULL);
    add_external(graph, note, NULL);
    APPLY(graph, "x.zero_", x);
    FusecProgram *program = host_compile(graph);

    float data[] = {1, 2};
    FusecTensor input = vector_at(data, 2);
    Notes notes = {0};
    host_run(program, (FusecRun){&input, 1, .user = &notes});
    assert_int_equal(notes.count, 4);
    EXPECT_FLOATS(notes.seen, 1, -1, 11, 11);
    EXPECT_FLOATS(data, 0, 0);
    fusec_program_free(program);
}

/* ---- Results in the host's memory ---- */

typedef struct {
    int64_t stride;
    bool has_owner;
    bool fails;
    bool lies; /* about the size */

    float memory[4];
    int held;              /* results that have not been released */
    const void *later_saw; /* where the next node found the result */
} Lender;

static bool lend_five_and_six(void *user, const FusecExternalCall *call) {
    Lender *lender = user;
    lender->memory[0] = 5;
    lender->memory[lender->stride] = 6;
    call->results[0].data = lender->memory;
    call->results[0].strides[0] = lender->stride;
    call->results[0].sizes[0] += lender->lies;
    call->owners[0] = lender->has_owner ? lender->memory : NULL;
    lender->held += lender->has_owner;
    return !lender->fails;
}

static void take_back(void *user, void *owner) {
    Lender *lender = user;
    memset(owner, 0, sizeof lender->memory);
    lender->held--;
}

static bool note_address(void *user, const FusecExternalCall *call) {
    Lender *lender = user;
    lender->later_saw = call->operands[0].data;
    return true;
}

static FusecProgram *compile_loan(FusecContext *context, Lender *lender) {
    FusecGraph *graph = host_graph(context);
    FusecType type = vector_of(fusec_int(2));
    FusecValue lent;
    add_external(
        graph,
        (FusecExternal){"lend", lend_five_and_six, take_back, lender, .result_types = &type, 1},
        &lent);
    add_external(graph,
                 (FusecExternal){"look", note_address, NULL, lender, &lent, .argument_count = 1},
                 NULL);
    host_output(graph, APPLY(graph, "torch.neg", lent));
    return host_compile(graph);
}

static void memory_is_adopted_if_it_has_an_owner_and_the_right_strides(void **state) {
    Lender lender;
    FusecProgram *program = compile_loan(*state, &lender);
    for (int i = 0; i < 4; i++) {
        lender = (Lender){.stride = 1 + i / 2, .has_owner = i % 2};
        float result[2];
        FusecTensor output = vector_at(result, 2);
        host_run(program, (FusecRun){.outputs = &output, 1});
        EXPECT_FLOATS(result, -5, -6);
        assert_int_equal(lender.later_saw == lender.memory, lender.has_owner && lender.stride == 1);
        assert_int_equal(lender.held, 0);
    }
    fusec_program_free(program);
}

static void a_failure_stops_the_run_and_leaks_nothing(void **state) {
    Lender lender = {.stride = 1, .has_owner = true, .fails = true};
    FusecProgram *program = compile_loan(*state, &lender);
    float result[2];
    FusecTensor output = vector_at(result, 2);
    FusecRun run = {.outputs = &output, 1};
    expect_refusal(program, run, FUSEC_EXTERNAL_FAILED, "'lend' failed");
    lender.fails = false;
    lender.lies = true;
    expect_refusal(program, run, FUSEC_INVALID, "result 0 of the external node 'lend'");
    assert_null(lender.later_saw);
    assert_int_equal(lender.held, 0);

    lender.lies = false;
    host_run(program, run);
    EXPECT_FLOATS(result, -5, -6);
    fusec_program_free(program);
}

static bool return_the_operand(void *user, const FusecExternalCall *call) {
    call->results[0].data = call->operands[0].data;
    call->owners[0] = user;
    return true;
}

static void a_result_that_is_a_view_of_an_operand_misses_later_writes(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecType type = vector_of(fusec_int(2));
    FusecValue x = host_input(graph, "x", type);
    FusecValue alias;
    add_external(graph, (FusecExternal){"alias", return_the_operand, NULL, &type, &x, 1, &type, 1},
                 &alias);
    APPLY(graph, "x.add_", x, alias);
    add_external(
        graph, (FusecExternal){"note", note_first_element, .arguments = VALUES(alias, x), 2}, NULL);
    FusecProgram *program = host_compile(graph);

    float data[] = {1, 2};
    FusecTensor input = vector_at(data, 2);
    Notes notes = {0};
    host_run(program, (FusecRun){&input, 1, .user = &notes});
    EXPECT_FLOATS(notes.seen, 1);
    EXPECT_FLOATS(data, 2, 4);
    fusec_program_free(program);
}

/* ---- Calling the library again ---- */

static bool run_inner_program(void *user, const FusecExternalCall *call) {
    FusecRun run = run_of(call->operands, call->results);
    return fusec_run(user, &run, NULL);
}

static void a_node_may_run_another_program(void **state) {
    FusecType type = vector_of(fusec_int(2));
    FusecGraph *graph = host_graph(*state);
    host_output(graph, APPLY(graph, "torch.square", host_input(graph, "x", type)));
    FusecProgram *inner = host_compile(graph);

    graph = host_graph(*state);
    FusecValue more = APPLY(graph, "torch.add", host_input(graph, "x", type), fusec_int(1));
    FusecValue squared;
    add_external(graph,
                 (FusecExternal){"inner", run_inner_program, NULL, inner, &more, 1, &type, 1},
                 &squared);
    host_output(graph, APPLY(graph, "torch.sub", squared, more));
    FusecProgram *outer = host_compile(graph);

    float data[] = {1, 2};
    float result[2];
    FusecTensor input = vector_at(data, 2);
    FusecTensor output = vector_at(result, 2);
    host_run(outer, run_of(&input, &output));
    EXPECT_FLOATS(result, 2, 6);
    fusec_program_free(outer);
    fusec_program_free(inner);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_feed_kernels_and_outputs),
        cmocka_unit_test(nodes_without_results_run_in_order_and_see_each_write),
        cmocka_unit_test(memory_is_adopted_if_it_has_an_owner_and_the_right_strides),
        cmocka_unit_test(a_failure_stops_the_run_and_leaks_nothing),
        cmocka_unit_test(a_result_that_is_a_view_of_an_operand_misses_later_writes),
        cmocka_unit_test(a_node_may_run_another_program),
    };
    return cmocka_run_group_tests(tests, hosting_set_up, hosting_tear_down);
}
