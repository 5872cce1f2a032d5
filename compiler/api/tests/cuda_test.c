/* A host with its own CUDA memory and stream, on the emulator. Like a real host, it calls the
 * driver in the context that the library has made current. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/api/tests/hosting.h"
#include "kernels/cuda/emulator/emulator.h"

#include "base/tests/testing.h"

static CudaApi driver;
static int live_blocks;
static int allocations;

static void *allocate(void *user, size_t bytes) {
    (void)user;
    CUdeviceptr address;
    assert_int_equal(driver.cuMemAlloc(&address, bytes), CUDA_SUCCESS);
    live_blocks++;
    allocations++;
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static void release(void *user, void *block, size_t bytes) {
    (void)user;
    (void)bytes;
    assert_int_equal(driver.cuMemFree((uintptr_t)block), CUDA_SUCCESS);
    live_blocks--;
}

static int set_up(void **state) {
    Error error;
    setenv("FUSEC_CUDA", "emulate", 1);
    *state = host_context(&(FusecHost){.cuda_memory = {allocate, release, NULL}});
    return !emulator_load(&driver, &error);
}

static int set_up_never_waiting(void **state) {
    Error error;
    unsetenv("FUSEC_CUDA");
    *state = host_context(&(FusecHost){.cuda_memory = {allocate, release, NULL},
                                       .gpu = FUSEC_EMULATED_GPU,
                                       .never_waits_for_gpu = true});
    return !emulator_load(&driver, &error);
}

static int tear_down(void **state) {
    fusec_context_free(*state);
    return live_blocks;
}

static FusecType square_type(void) {
    FusecType type = matrix_of(fusec_int(2), fusec_int(2));
    type.device = FUSEC_CUDA;
    return type;
}

static FusecTensor upload(const float square[4]) {
    FusecTensor tensor = matrix_at(allocate(NULL, sizeof(float[4])), 2, 2);
    tensor.device = FUSEC_CUDA;
    assert_int_equal(
        driver.cuMemcpyHtoDAsync((uintptr_t)tensor.data, square, sizeof(float[4]), NULL),
        CUDA_SUCCESS);
    return tensor;
}

static const float *download(FusecTensor tensor) {
    static float square[4];
    assert_int_equal(driver.cuMemcpyDtoHAsync(square, (uintptr_t)tensor.data, sizeof square, NULL),
                     CUDA_SUCCESS);
    return square;
}

static bool copy_on_the_stream(void *user, const FusecExternalCall *call) {
    (void)user;
    return driver.cuMemcpyDtoDAsync((uintptr_t)call->results[0].data,
                                    (uintptr_t)call->operands[0].data, sizeof(float[4]),
                                    call->cuda_stream) == CUDA_SUCCESS;
}

static void intermediates_come_from_the_hosts_allocator(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecType type = square_type();
    FusecValue x = host_input(graph, "x", type);
    FusecValue negated = APPLY(graph, "torch.neg", x);
    FusecValue copied;
    FusecExternal copy = {"copy", copy_on_the_stream, .arguments = &negated, 1, &type, 1};
    assert_true(fusec_add_external(graph, &copy, &copied, NULL));
    host_output(graph, APPLY(graph, "torch.mm", copied, x));
    FusecProgram *program = host_compile(graph);

    FusecTensor input = upload((float[]){1, 2, 3, 4});
    FusecTensor output = upload((float[4]){0});
    int allocations_before = allocations;
    int live_before = live_blocks;
    host_run(program, run_of(&input, &output));
    EXPECT_FLOATS(download(output), -7, -10, -15, -22);
    assert_int_equal(allocations - allocations_before, 2);
    assert_int_equal(live_blocks, live_before);
    release(NULL, input.data, 0);
    release(NULL, output.data, 0);
    fusec_program_free(program);
}

/* A capture holds back the work on its stream, and only that. */
static void kernels_and_products_go_to_the_hosts_stream(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = host_input(graph, "x", square_type());
    host_output(graph, APPLY(graph, "torch.mm", x, x));
    host_output(graph, APPLY(graph, "torch.neg", x));
    FusecProgram *program = host_compile(graph);

    CUstream stream;
    assert_int_equal(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
    FusecTensor input = upload((float[]){1, 2, 3, 4});
    FusecTensor first[] = {upload((float[4]){0}), upload((float[4]){0})};
    FusecTensor second[] = {upload((float[4]){0}), upload((float[4]){0})};
    host_run(program, (FusecRun){&input, 1, .outputs = first, 2, .cuda_stream = stream});
    EXPECT_FLOATS(download(first[0]), 7, 10, 15, 22);
    EXPECT_FLOATS(download(first[1]), -1, -2, -3, -4);

    CUgraph captured;
    assert_int_equal(driver.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL),
                     CUDA_SUCCESS);
    host_run(program, (FusecRun){&input, 1, .outputs = second, 2, .cuda_stream = stream});
    assert_int_equal(driver.cuStreamEndCapture(stream, &captured), CUDA_SUCCESS);
    driver.cuGraphDestroy(captured);
    EXPECT_FLOATS(download(second[0]), 0, 0, 0, 0);
    EXPECT_FLOATS(download(second[1]), 0, 0, 0, 0);

    host_run(program, (FusecRun){&input, 1, .outputs = second, 2});
    driver.cuStreamDestroy(stream);
    EXPECT_FLOATS(download(second[0]), 7, 10, 15, 22);
    release(NULL, input.data, 0);
    for (int i = 0; i < 2; i++) {
        release(NULL, first[i].data, 0);
        release(NULL, second[i].data, 0);
    }
    fusec_program_free(program);
}

static FusecTensor lend(void *data, FusecDType dtype, int rank, size_t bytes) {
    assert_true(fusec_lend_to_emulator(data, bytes));
    return (FusecTensor){data, dtype, FUSEC_CUDA, rank, {2}, {1}};
}

/* floor(rand_like(x) * 2**20) + x[index], with the random key as its third input. */
static FusecProgram *noisy_lookup(FusecContext *context) {
    FusecGraph *graph = host_graph(context);
    FusecType type = {FUSEC_FLOAT32, FUSEC_CUDA, .rank = 1, .sizes = {fusec_int(2)}};
    FusecValue x = host_input(graph, "x", type);
    type.dtype = FUSEC_INT64;
    FusecValue index = host_input(graph, "index", type);
    assert_false(fusec_set_random_key(graph, index, NULL));
    type.rank = 0;
    assert_true(fusec_set_random_key(graph, host_input(graph, "key", type), NULL));
    FusecValue noise =
        APPLY(graph, "torch.mul", APPLY(graph, "torch.rand_like", x), fusec_int(1 << 20));
    FusecValue picked = APPLY(graph, "torch.index_select", x, fusec_int(0), index);
    host_output(graph, APPLY(graph, "torch.add", APPLY(graph, "torch.floor", noise), picked));
    return host_compile(graph);
}

/* The capture forbids waiting, which a checked index and a change of stream otherwise do. */
static void a_host_that_never_waits_can_capture_a_run(void **state) {
    FusecProgram *program = noisy_lookup(*state);
    float x[] = {0.25F, 0.5F};
    int64_t index[] = {1, 0};
    int64_t key = 7;
    float out[2];
    FusecTensor inputs[] = {lend(x, FUSEC_FLOAT32, 1, sizeof x),
                            lend(index, FUSEC_INT64, 1, sizeof index),
                            lend(&key, FUSEC_INT64, 0, sizeof key)};
    FusecTensor output = lend(out, FUSEC_FLOAT32, 1, sizeof out);
    FusecRun run = {inputs, 3, .outputs = &output, 1};
    host_run(program, run);
    float first = out[0];

    CUstream stream;
    CUgraph captured;
    CUgraphExec replay;
    assert_int_equal(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
    assert_int_equal(driver.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL),
                     CUDA_SUCCESS);
    run.cuda_stream = stream;
    host_run(program, run);
    assert_int_equal(driver.cuStreamEndCapture(stream, &captured), CUDA_SUCCESS);
    assert_int_equal(driver.cuGraphInstantiateWithFlags(&replay, captured, 0), CUDA_SUCCESS);

    index[0] = 0;
    assert_int_equal(driver.cuGraphLaunch(replay, stream), CUDA_SUCCESS);
    assert_true(out[0] == first - 0.25F);
    key++;
    assert_int_equal(driver.cuGraphLaunch(replay, stream), CUDA_SUCCESS);
    assert_true(out[0] != first - 0.25F);
    index[0] = 2;
    assert_int_equal(driver.cuGraphLaunch(replay, stream), CUDA_ERROR_ASSERT);

    driver.cuGraphExecDestroy(replay);
    driver.cuGraphDestroy(captured);
    fusec_program_free(program);
    fusec_context_free(*state);
    *state = NULL;
    driver.cuStreamDestroy(stream);
    void *loans[] = {x, index, &key, out};
    for (size_t i = 0; i < sizeof loans / sizeof *loans; i++) {
        fusec_lend_to_emulator(loans[i], 0);
    }
}

static void a_kernel_reaches_no_further_than_a_loan(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecType type = {FUSEC_FLOAT32, FUSEC_CUDA, .rank = 1, .sizes = {fusec_int(2)}};
    host_output(graph, APPLY(graph, "torch.neg", host_input(graph, "x", type)));
    FusecProgram *program = host_compile(graph);
    float data[4] = {0};
    FusecTensor input = lend(data, FUSEC_FLOAT32, 1, sizeof(float[2]));
    FusecTensor output = lend(data + 2, FUSEC_FLOAT32, 1, sizeof(float));
    FusecError error;
    FusecRun run = run_of(&input, &output);
    assert_false(fusec_run(program, &run, &error));
    assert_non_null(strstr(error.message, "writes"));
    fusec_lend_to_emulator(data, 0);
    fusec_lend_to_emulator(data + 2, 0);
    fusec_program_free(program);
}

static void a_child_is_told_that_cuda_is_lost(void **state) {
    FusecGraph *graph = host_graph(*state);
    FusecValue x = APPLY(graph, "x.cuda", host_input(graph, "x", vector_of(fusec_int(2))));
    host_output(graph, APPLY(graph, "x.cpu", APPLY(graph, "torch.neg", x)));
    FusecProgram *program = host_compile(graph);

    float data[] = {1, 2};
    float result[2];
    FusecTensor input = vector_at(data, 2);
    FusecTensor output = vector_at(result, 2);
    FusecRun run = run_of(&input, &output);
    pid_t child = fork();
    if (child == 0) {
        FusecError error;
        _exit(fusec_run(program, &run, &error) || error.status != FUSEC_FAILED);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    host_run(program, run);
    EXPECT_FLOATS(result, -1, -2);
    fusec_program_free(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(intermediates_come_from_the_hosts_allocator, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(kernels_and_products_go_to_the_hosts_stream, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_host_that_never_waits_can_capture_a_run,
                                        set_up_never_waiting, tear_down),
        cmocka_unit_test_setup_teardown(a_kernel_reaches_no_further_than_a_loan,
                                        set_up_never_waiting, tear_down),
        cmocka_unit_test_setup_teardown(a_child_is_told_that_cuda_is_lost, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
