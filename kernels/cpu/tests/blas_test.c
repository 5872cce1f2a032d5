#include <dlfcn.h>
#include <stdlib.h>

#include "kernels/cpu/blas.h"
#include "kernels/cpu/target.h"

#include "base/tests/testing.h"

typedef const char *(*CoreName)(void);

/* OpenBLAS chooses while it loads, so each test unloads it again. */
static void assert_loads_core(const char *expected) {
    if (target_supported_set() == ISA_BASELINE) {
        skip();
    }
    Blas blas = {0};
    Error error;
    assert_true(blas_load(&blas, 1, &error));
    CoreName core_name = (CoreName)dlsym(blas.library, "openblas_get_corename");
    assert_string_equal(core_name(), expected);
    dlclose(blas.library);
}

static void kernels_suit_the_instruction_set(void **state) {
    (void)state;
    unsetenv("OPENBLAS_CORETYPE");
    assert_loads_core(target_supported_set() == ISA_AVX512 ? "SkylakeX" : "Haswell");
    assert_null(getenv("OPENBLAS_CORETYPE"));
}

static void the_users_choice_of_kernels_stands(void **state) {
    (void)state;
    setenv("OPENBLAS_CORETYPE", "Nehalem", 1);
    assert_loads_core("Nehalem");
    assert_string_equal(getenv("OPENBLAS_CORETYPE"), "Nehalem");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_suit_the_instruction_set),
        cmocka_unit_test(the_users_choice_of_kernels_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
