/* Runs random programs. RANDOM_FIRST, RANDOM_COUNT and RANDOM_CUDA_COUNT choose the seeds.
 *
 * Nearly all of a program's time goes to the C compiler, so by default only one program in
 * RANDOM_NATIVE_EVERY gets real kernels, and the others have their loop IR interpreted. */
#include <inttypes.h>

#include "base/memory.h"
#include "compiler/cli/session.h"
#include "compiler/cli/tests/random_program.h"
#include "kernels/tests/interpreter.h"

#include "base/tests/testing.h"

static uint64_t setting(const char *name, uint64_t fallback) {
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 10) : fallback;
}

static bool keep_kernels(Device *device, const Kernel *const *kernels, size_t count,
                         Executable **executables, Timers *timers, Error *error) {
    (void)device;
    (void)timers;
    (void)error;
    for (size_t i = 0; i < count; i++) {
        executables[i] = (Executable *)kernels[i];
    }
    return true;
}

static bool interpret(Device *device, const Executable *executable, const Launch *launch,
                      Error *error) {
    (void)device;
    return !interpret_kernel((const Kernel *)executable, launch) || error_set(error, "a fault");
}

typedef enum {
    INTERPRETED,
    NATIVE,
    ON_CUDA,
} Backend;

static bool run_program(FunctionTable *table, uint64_t seed, Backend backend) {
    Text source = {0};
    random_program(seed, backend == ON_CUDA, &source);

    Error error;
    Context *context = context_new();
    Device *cpu = context_device(context, DEVICE_CPU, &error);
    DeviceMethods methods = *cpu->methods;
    if (backend == INTERPRETED) {
        methods.compile = keep_kernels;
        methods.launch = interpret;
    }
    cpu->methods = &methods;

    Session session;
    SessionOptions options = {.output = stdout, .verify = true};
    ProgramText program = {.name = "random.py", .bytes = source.bytes, .size = source.length};
    bool ok = session_open(&session, context, table, &options, &error) &&
              session_run(&session, &program, &error);
    if (!ok) {
        Text traceback = {0};
        interpreter_describe_error(session.interpreter, &error, &traceback);
        fprintf(stderr, "# seed %" PRIu64 "\n%s\n%s\n", seed, source.bytes, traceback.bytes);
        text_free(&traceback);
    }
    session_close(&session);
    context_free(context);
    text_free(&source);
    return ok;
}

static void compiled_programs_behave_as_eager_ones(void **state) {
    (void)state;
    uint64_t first = setting("RANDOM_FIRST", 0);
    uint64_t count = setting("RANDOM_COUNT", 500);
    uint64_t native_every = setting("RANDOM_NATIVE_EVERY", 20);
    FunctionTable *table = function_table_new();
    int failures = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        bool native = native_every && seed % native_every == 0;
        failures += !run_program(table, seed, native ? NATIVE : INTERPRETED);
    }
    function_table_free(table);
    assert_int_equal(failures, 0);
}

static void so_do_cuda_graphs(void **state) {
    (void)state;
    setenv("FUSEC_CUDA", "emulate", 0);
    unsetenv("FUSEC_CUDA_ALSO_COMPILE");
    uint64_t first = setting("RANDOM_FIRST", 0);
    FunctionTable *table = function_table_new();
    int failures = 0;
    for (uint64_t seed = first; seed < first + setting("RANDOM_CUDA_COUNT", 6); seed++) {
        failures += !run_program(table, seed, ON_CUDA);
    }
    function_table_free(table);
    assert_int_equal(failures, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiled_programs_behave_as_eager_ones),
        cmocka_unit_test(so_do_cuda_graphs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
