/* Preloaded into a program, this makes one of its allocations fail. It needs glibc.
 *
 *   FAIL_ALLOCATION=N       the Nth allocation fails
 *   FAIL_ALLOCATION=N+      so do all that follow it
 *   ALLOCATION_LOG=FILE     each allocation appends a line, which holds its caller's address
 *
 * The program's children are spared: it finds LD_PRELOAD unset, and a fork counts nothing. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void *system_malloc(size_t size) __asm__("__libc_malloc");
void *system_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *system_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *system_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

enum {
    /* Above the descriptors that a program may expect to be given, or to find free. */
    LOWEST_LOG_DESCRIPTOR = 200,
};

static pid_t program;
static long first_failure;
static bool keeps_failing;
static int log_descriptor = -1;
static atomic_long allocation_count;
static atomic_int walks_being_opened;

static int open_log(const char *path) {
    int opened = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    int moved = fcntl(opened, F_DUPFD_CLOEXEC, LOWEST_LOG_DESCRIPTOR);
    close(opened);
    return moved;
}

__attribute__((constructor)) static void read_settings(void) {
    const char *failure = getenv("FAIL_ALLOCATION");
    const char *log = getenv("ALLOCATION_LOG");
    if (failure) {
        char *end = NULL;
        first_failure = strtol(failure, &end, 10);
        keeps_failing = *end == '+';
    }
    if (log) {
        log_descriptor = open_log(log);
    }
    unsetenv("LD_PRELOAD");
    program = getpid();
}

static void log_caller(const void *caller) {
    char line[32];
    int length = snprintf(line, sizeof line, "%p\n", caller);
    if (write(log_descriptor, line, (size_t)length) != length) {
        abort();
    }
}

static bool must_fail(const void *caller) {
    if (getpid() != program || walks_being_opened) {
        return false;
    }
    long number = ++allocation_count;
    if (log_descriptor >= 0) {
        log_caller(caller);
    }
    bool fails = keeps_failing ? number >= first_failure : number == first_failure;
    if (fails) {
        errno = ENOMEM;
    }
    return fails;
}

#define MUST_FAIL() must_fail(__builtin_return_address(0))

/* The parameters cannot have glibc's names, which are reserved. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

void *malloc(size_t size) {
    return MUST_FAIL() ? NULL : system_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return MUST_FAIL() ? NULL : system_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    return MUST_FAIL() ? NULL : system_realloc(block, size);
}

void *memalign(size_t alignment, size_t size) {
    return MUST_FAIL() ? NULL : system_memalign(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return MUST_FAIL() ? NULL : system_memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    void *taken = MUST_FAIL() ? NULL : system_memalign(alignment, size);
    if (!taken) {
        return ENOMEM;
    }
    *block = taken;
    return 0;
}

/* glibc 2.36 writes to a walk's root without checking that it was allocated, so it is spared. */
FTS *fts_open(char *const *roots, int options, int (*compare)(const FTSENT **, const FTSENT **)) {
    __typeof__(fts_open) *system_open = NULL;
    walks_being_opened++;
    *(void **)&system_open = dlsym(RTLD_NEXT, "fts_open");
    FTS *walk = system_open(roots, options, compare);
    walks_being_opened--;
    return walk;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
