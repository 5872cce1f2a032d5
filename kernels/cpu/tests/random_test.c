/* Random kernels against the interpreter. KERNEL_SEEDS=FIRST:COUNT chooses other seeds. */
#include <stdlib.h>

#include "kernels/tests/random_kernel.h"

#include "base/tests/testing.h"

enum {
    BATCH = 20,
    MAX_POINTS = 100000,
};

static void random_kernels_match_the_interpreter(void **state) {
    (void)state;
    const char *setting = getenv("KERNEL_SEEDS");
    char *rest = NULL;
    uint64_t first = strtoull(setting ? setting : "0:120", &rest, 10);
    uint64_t count = *rest ? strtoull(rest + 1, NULL, 10) : 1;
    Error error;
    Device *device = device_open(DEVICE_CPU, &error);
    device->thread_count = 3;
    for (uint64_t done = 0; done < count; done += BATCH) {
        Sample samples[BATCH];
        size_t size = count - done < BATCH ? count - done : BATCH;
        for (size_t i = 0; i < size; i++) {
            samples[i] = random_kernel(first + done + i, MAX_POINTS);
        }
        if (!samples_check(samples, size, device, &error)) {
            fail_msg("%s", error.message);
        }
        for (size_t i = 0; i < size; i++) {
            sample_free(&samples[i]);
        }
    }
    device->methods->close(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_kernels_match_the_interpreter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
