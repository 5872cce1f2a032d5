#include "kernels/cpu/blas.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/memory.h"
#include "kernels/cpu/pool.h"
#include "kernels/cpu/target.h"

#define BLAS_LIBRARY "libopenblas.so.0"
#define BLAS_THREADS "OPENBLAS_NUM_THREADS"
#define BLAS_CORE "OPENBLAS_CORETYPE"

/* What OpenBLAS maps for each thread that calls it, with a little to spare. */
#define BLAS_BUFFER_BYTES ((size_t)129 << 20)

/* OpenBLAS reads its thread count while it loads, and starts that many threads at once. */
static void *open_without_threads(void) {
    const char *setting = getenv(BLAS_THREADS);
    char *previous = setting ? memory_string(setting) : NULL;
    setenv(BLAS_THREADS, "1", 1);
    void *library = dlopen(BLAS_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (previous) {
        setenv(BLAS_THREADS, previous, 1);
    } else {
        unsetenv(BLAS_THREADS);
    }
    free(previous);
    return library;
}

/* Left to itself, OpenBLAS goes by the processor's model number. On a model that it does not know,
 * release 0.3.21 falls back to the kernels of a Pentium 4, which are five times slower. */
static void *open_for_processor(void) {
    static const char *const cores[ISA_COUNT] = {[ISA_AVX2] = "Haswell", [ISA_AVX512] = "SkylakeX"};
    const char *core = cores[target_supported_set()];
    if (!core || getenv(BLAS_CORE)) {
        return open_without_threads();
    }
    setenv(BLAS_CORE, core, 1);
    void *library = open_without_threads();
    unsetenv(BLAS_CORE);
    return library;
}

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static bool has_room_for(size_t bytes) {
    void *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block != MAP_FAILED && munmap(block, bytes) == 0;
}

/* OpenBLAS retries for ever when it cannot map a buffer, and keeps those that it got. So under a
 * memory limit it is made to take them now. Returns how many threads may call it at once. */
static int reserve_buffers(void *library, int wanted) {
    void *(*take)(int) = dlsym(library, "blas_memory_alloc");
    void (*give)(void *) = dlsym(library, "blas_memory_free");
    if (!take || !give || !(is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))) {
        return POOL_MAX_THREADS;
    }
    void *buffers[POOL_MAX_THREADS];
    int count = 0;
    /* Threads beyond the first must leave tensors as much room as the buffers take. */
    while (count < wanted && has_room_for(BLAS_BUFFER_BYTES * (count ? count + 2 : 1))) {
        buffers[count++] = take(0);
    }
    for (int i = 0; i < count; i++) {
        give(buffers[i]);
    }
    return count;
}

/* A build without threads, such as Debian's libopenblas0-serial, hands out its buffers without a
 * lock, so two calls at once spoil each other's products. */
static bool is_serial(void *library) {
    int (*threading)(void) = (int (*)(void))dlsym(library, "openblas_get_parallel");
    return !threading || threading() == 0;
}

static bool find_routines(Blas *blas, void *library) {
    blas->sgemm = (Sgemm)dlsym(library, "cblas_sgemm");
    blas->dgemm = (Dgemm)dlsym(library, "cblas_dgemm");
    blas->sgemv = (Sgemv)dlsym(library, "cblas_sgemv");
    blas->dgemv = (Dgemv)dlsym(library, "cblas_dgemv");
    return blas->sgemm && blas->dgemm && blas->sgemv && blas->dgemv;
}

bool blas_load(Blas *blas, int thread_count, Error *error) {
    void *library = open_for_processor();
    blas->max_threads = library ? reserve_buffers(library, thread_count) : 0;
    if (library ? !blas->max_threads : !has_room_for(BLAS_BUFFER_BYTES)) {
        return error_raise(error, "RuntimeError",
                           "can't allocate memory: OpenBLAS needs %zu MiB for matrix products",
                           BLAS_BUFFER_BYTES >> 20);
    }
    if (!library || !find_routines(blas, library)) {
        const char *reason = dlerror();
        return error_raise(
            error, "RuntimeError",
            "matrix products need OpenBLAS (Debian package libopenblas0-pthread): %s",
            reason ? reason : "a CBLAS routine is missing");
    }
    blas->max_threads = is_serial(library) ? 1 : blas->max_threads;
    blas->library = library;
    return true;
}
