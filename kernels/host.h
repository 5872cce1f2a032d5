/* What a program that embeds the compiler may supply in place of a device's own means. fusec.h says
 * what each callback must do. Any that is NULL leaves the work to the device. */
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct {
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *block, size_t bytes);
    void *user;
} HostAllocator;

typedef struct {
    void (*parallel)(void (*body)(void *data), void *data, unsigned threads, unsigned flags);
    int (*thread_number)(void);
} HostOpenMP;

typedef struct {
    void (*run)(void *user, int count, void (*task)(void *closure, int index), void *closure);
    void *user;
    HostOpenMP openmp; /* used if `run` is NULL */
} HostThreads;

enum {
    HOST_EMULATED_GPU = -1,
};

typedef struct {
    HostAllocator cpu_memory;
    HostAllocator cuda_memory;
    HostThreads threads;
    int gpu;          /* an ordinal, or HOST_EMULATED_GPU */
    bool never_waits; /* for the GPU; needs `cuda_memory` */
} Host;

/* Refuses a block that lacks the alignment, which kernels rely on. */
void *host_allocate(const HostAllocator *allocator, size_t bytes, size_t alignment, Error *error);

void host_release(const HostAllocator *allocator, void *block, size_t bytes);
