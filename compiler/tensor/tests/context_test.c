/* What a context keeps from one run to the next. */
#include "compiler/tensor/context.h"
#include "kernels/tests/random_kernel.h"

#include "base/tests/testing.h"

static Device *run_a_kernel(Context *context) {
    Error error;
    Device *cpu = context_device(context, DEVICE_CPU, &error);
    Sample sample = random_kernel(0, 100);
    assert_true(samples_check(&sample, 1, cpu, &error));
    sample_free(&sample);
    return cpu;
}

static void kernels_stay_loaded_until_there_are_too_many(void **state) {
    (void)state;
    Context *context = context_new();
    run_a_kernel(context);
    context_shed_kernels(context);
    assert_true(context->devices[DEVICE_CPU]->loaded_files > 0);

    context->devices[DEVICE_CPU]->loaded_files = MOST_KEPT_FILES + 1;
    context_shed_kernels(context);
    assert_int_equal(context->devices[DEVICE_CPU]->loaded_files, 0);
    assert_true(run_a_kernel(context)->loaded_files > 0);
    context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_stay_loaded_until_there_are_too_many),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
