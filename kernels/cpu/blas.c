#include "kernels/cpu/blas.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "kernels/cpu/pool.h"
#include "kernels/cpu/target.h"

#define BLAS_LIBRARY "libopenblas.so.0"

/* What OpenBLAS maps for each thread that calls it, with a little to spare. */
#define BLAS_BUFFER_BYTES ((size_t)129 << 20)

/* One OpenBLAS serves the whole process, so what guards it cannot belong to a device. Products
 * share this lock if OpenBLAS lets them run at once. */
static const pthread_rwlock_t free_turn = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_rwlock_t turn = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void take_turn_alone(void) {
    pthread_rwlock_wrlock(&turn);
}

static void end_turn(void) {
    pthread_rwlock_unlock(&turn);
}

static void reset_turn(void) {
    turn = free_turn;
}

/* A fork waits for the products in progress, or the child could inherit a lock inside OpenBLAS
 * without the thread that holds it. */
__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(take_turn_alone, end_turn, reset_turn);
}

/* While it loads, OpenBLAS starts a thread for each core that the loading thread may run on. */
static void *open_without_threads(void) {
    cpu_set_t allowed;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    bool is_confined = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                       sched_setaffinity(0, sizeof one, &one) == 0;
    void *library = dlopen(BLAS_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (is_confined) {
        sched_setaffinity(0, sizeof allowed, &allowed);
    }
    return library;
}

const char *blas_best_core(void) {
    static const char *const cores[ISA_COUNT] = {[ISA_AVX2] = "Haswell", [ISA_AVX512] = "SkylakeX"};
    return cores[target_supported_set()];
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
    take_turn_alone();
    void *library = open_without_threads();
    blas->max_threads = library ? reserve_buffers(library, thread_count) : 0;
    end_turn();
    if (library ? !blas->max_threads : !has_room_for(BLAS_BUFFER_BYTES)) {
        return error_no_memory(error,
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

void blas_enter(const Blas *blas) {
    if (blas->max_threads < POOL_MAX_THREADS) {
        take_turn_alone();
    } else {
        pthread_rwlock_rdlock(&turn);
    }
}

void blas_leave(void) {
    end_turn();
}
