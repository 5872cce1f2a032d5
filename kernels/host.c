#include "kernels/host.h"

#include <stdint.h>

/* A host need not know what to do with no bytes. */
static size_t at_least_one(size_t bytes) {
    return bytes ? bytes : 1;
}

void *host_allocate(const HostAllocator *allocator, size_t bytes, size_t alignment, Error *error) {
    void *block = allocator->allocate(allocator->user, at_least_one(bytes));
    if (!block) {
        error_no_memory(error, "can't allocate memory: the host refused %zu bytes", bytes);
    } else if ((uintptr_t)block % alignment) {
        host_release(allocator, block, bytes);
        error_raise(error, "ValueError", "the host's allocator must align blocks to %zu bytes",
                    alignment);
        return NULL;
    }
    return block;
}

void host_release(const HostAllocator *allocator, void *block, size_t bytes) {
    allocator->release(allocator->user, block, at_least_one(bytes));
}
