#include <dlfcn.h>
#include <stdlib.h>

#include "base/process.h"
#include "kernels/cpu/blas.h"
#include "kernels/cpu/target.h"

#include "base/tests/testing.h"

static Blas load(void) {
    Blas blas = {0};
    Error error;
    assert_true(blas_load(&blas, 1, &error));
    return blas;
}

/* OpenBLAS makes its choices while it loads, so each test unloads it again. */
static void openblas_knows_the_best_core_by_that_name(void **state) {
    (void)state;
    if (target_supported_set() == ISA_BASELINE) {
        skip();
    }
    setenv(BLAS_CORE_VARIABLE, blas_best_core(), true);
    Blas blas = load();
    const char *(*core_name)(void) =
        (const char *(*)(void))dlsym(blas.library, "openblas_get_corename");
    assert_string_equal(core_name(), target_supported_set() == ISA_AVX512 ? "SkylakeX" : "Haswell");
    dlclose(blas.library);
}

static void loading_starts_no_thread_and_keeps_the_affinity(void **state) {
    (void)state;
    setenv("OPENBLAS_NUM_THREADS", "4", true);
    int cores = process_usable_cores();
    Blas blas = load();
    int (*thread_count)(void) = (int (*)(void))dlsym(blas.library, "openblas_get_num_threads");
    assert_int_equal(thread_count(), 1);
    assert_int_equal(process_usable_cores(), cores);
    dlclose(blas.library);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(openblas_knows_the_best_core_by_that_name),
        cmocka_unit_test(loading_starts_no_thread_and_keeps_the_affinity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
