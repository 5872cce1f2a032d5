/* A command whose cost is proportional to its argument, for measuring `fusecheck compare`.
 *   known_load compute|memory|threads UNITS
 * A unit takes some tenths of a millisecond. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    STEPS_PER_UNIT = 100000,
    BYTES_PER_UNIT = 1 << 20,
    MEMORY_SWEEPS = 4,
};

static volatile uint64_t sink;

static void *compute(void *units) {
    uint64_t state = 1;
    for (size_t step = 0; step < *(const size_t *)units * STEPS_PER_UNIT; step++) {
        state = (state ^ state >> 29) * 0x9e3779b97f4a7c15U;
    }
    sink = state;
    return NULL;
}

static int compute_on_two_threads(size_t units) {
    pthread_t other;
    if (pthread_create(&other, NULL, compute, &units) != 0) {
        return EXIT_FAILURE;
    }
    compute(&units);
    return pthread_join(other, NULL) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int sweep_memory(size_t units) {
    size_t bytes = units * BYTES_PER_UNIT;
    char *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) {
        return EXIT_FAILURE;
    }
    madvise(block, bytes, MADV_HUGEPAGE);
    for (int sweep = 0; sweep < MEMORY_SWEEPS; sweep++) {
        memset(block, sweep, bytes);
        sink = memchr(block, MEMORY_SWEEPS, bytes) != NULL;
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    size_t units = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (units && strcmp(argv[1], "compute") == 0) {
        compute(&units);
        return EXIT_SUCCESS;
    }
    if (units && strcmp(argv[1], "memory") == 0) {
        return sweep_memory(units);
    }
    if (units && strcmp(argv[1], "threads") == 0) {
        return compute_on_two_threads(units);
    }
    fputs("usage: known_load compute|memory|threads UNITS\n", stderr);
    return 2;
}
