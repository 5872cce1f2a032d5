/* Host memory for tensors. Freed blocks are kept by size class, and the latest is reused first, as
 * it is the likeliest to be in cache. Large blocks ask for huge pages. */
#pragma once

#include <stddef.h>

#include "kernels/host.h"

#define HUGE_PAGE ((size_t)2 << 20)
#define LARGEST_BLOCK ((size_t)1 << 46)

/* AddressSanitizer sees misuse only if every block has its exact size and really is freed. */
#if defined(__SANITIZE_ADDRESS__)
#define KEEPS_BLOCKS 0
#elif defined(__has_feature)
#define KEEPS_BLOCKS !__has_feature(address_sanitizer)
#else
#define KEEPS_BLOCKS 1
#endif

enum {
    ALLOCATOR_ALIGNMENT = 64,
    ALLOCATOR_CLASS_COUNT = 256,
};

typedef struct FreeBlock FreeBlock;

/* A zeroed Allocator is empty and ready. */
typedef struct {
    HostAllocator host; /* if it is set, it serves every block, and none is kept */
    FreeBlock *kept[ALLOCATOR_CLASS_COUNT];
    size_t kept_bytes;
    size_t used_bytes;
    size_t peak_bytes;
    unsigned mapping_count;
} Allocator;

void *allocator_take(Allocator *allocator, size_t bytes, Error *error);

/* `bytes` is what the block was taken with. */
void allocator_give(Allocator *allocator, void *block, size_t bytes);

/* Returns the kept blocks to the system. */
void allocator_trim(Allocator *allocator);

/* Takes aligned room from a block that is yet to be allocated, and returns its offset. */
static inline size_t allocator_reserve(size_t *used, size_t bytes) {
    size_t offset = *used;
    *used += (bytes + ALLOCATOR_ALIGNMENT - 1) / ALLOCATOR_ALIGNMENT * ALLOCATOR_ALIGNMENT;
    return offset;
}
