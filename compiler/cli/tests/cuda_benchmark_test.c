/* The kernels that the GPU benchmark compiles, at its full size, as NVRTC builds them. None runs.
 */
#include "base/file.h"
#include "base/memory.h"
#include "compiler/cli/session.h"
#include "kernels/cuda/tests/assembly.h"
#include "kernels/cuda/tests/cuda_testing.h"

#include "base/tests/testing.h"

#define BENCHMARK "tools/gpu/bandwidth.py"

enum {
    LARGE_POINTS = 1 << 20,
};

/* A device that only looks at kernels. Memory is a token that is never used. */
typedef struct {
    Device device;
    CudaApi nvrtc;
    Text source;
    int kernel_count;
} Inspector;

static bool inspect(Device *device, const Kernel *const *kernels, size_t count,
                    Executable **executables, Timers *timers, Error *error) {
    (void)timers;
    (void)error;
    Inspector *inspector = (Inspector *)device;
    for (size_t i = 0; i < count; i++) {
        executables[i] = NULL;
        if (kernel_points(kernels[i], kernel_axes(kernels[i])) >= LARGE_POINTS) {
            expect_vector_accesses(&inspector->nvrtc, kernels[i]);
            append_kernel(kernels[i], &inspector->source);
            inspector->kernel_count++;
        }
    }
    return true;
}

static void *allocate(Device *device, size_t bytes, Error *error) {
    (void)bytes;
    (void)error;
    return device;
}

static void release(Device *device, void *block, size_t bytes) {
    (void)bytes;
    assert_ptr_equal(block, device);
}

static bool synchronize(Device *device, Error *error) {
    (void)device;
    (void)error;
    return true;
}

static bool launch(Device *device, const Executable *executable, const Launch *arguments,
                   Error *error) {
    (void)executable;
    (void)arguments;
    return synchronize(device, error);
}

static bool copy(Device *device, void *to, const void *from, size_t bytes, Error *error) {
    (void)to;
    (void)from;
    (void)bytes;
    return synchronize(device, error);
}

static bool run_lines(Device *device, const LineTask *task, Error *error) {
    (void)task;
    return synchronize(device, error);
}

static void benchmark_kernels_use_vectors_and_registers(void **state) {
    (void)state;
    static const DeviceMethods methods = {.allocate = allocate,
                                          .release = release,
                                          .upload = copy,
                                          .copy = copy,
                                          .compile = inspect,
                                          .launch = launch,
                                          .run_lines = run_lines,
                                          .synchronize = synchronize};
    static const Parameter parameters[] = {
        {"CALLS", "1"}, {"TIMED", "False"}, {"CHECKED", "False"}, {"LATENCY", "False"}};
    Inspector inspector = {{&methods, .kind = DEVICE_CUDA}, .nvrtc = real_nvrtc()};
    Error error;
    Text script = {0};
    expect_ok(file_read(BENCHMARK, 1 << 20, &script, &error), &error);
    ProgramText program = {.name = BENCHMARK,
                           .bytes = script.bytes,
                           .size = script.length,
                           .parameters = parameters,
                           .parameter_count = COUNT(parameters)};

    FunctionTable *table = function_table_new();
    Context *context = context_new();
    context->devices[DEVICE_CUDA] = &inspector.device;
    FILE *output = fopen("/dev/null", "w");
    Session session;
    expect_ok(session_open(&session, context, table, &(SessionOptions){.output = output}, &error) &&
                  session_run(&session, &program, &error),
              &error);
    session_close(&session);
    fclose(output);
    context->devices[DEVICE_CUDA] = NULL;
    context_free(context);
    function_table_free(table);
    text_free(&script);

    assert_true(inspector.kernel_count >= 15);
    expect_no_spills(&inspector.nvrtc, &inspector.source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(benchmark_kernels_use_vectors_and_registers)};
    return cmocka_run_group_tests_name("CUDA benchmark", tests, NULL, NULL);
}
