/* A host with its own CUDA memory and stream, on the emulator. Like a real host, it calls the
 * driver in the context that the library has made current. */
#include <stdlib.h>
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
        cmocka_unit_test_setup_teardown(a_child_is_told_that_cuda_is_lost, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
