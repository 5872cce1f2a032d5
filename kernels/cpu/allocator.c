#include "kernels/cpu/allocator.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Kept blocks may take this much, plus twice the most that was ever in use. */
#define KEPT_ALLOWANCE ((size_t)64 << 20)

/* Large blocks start at different places in their first page. Otherwise the streams of a kernel
 * would all fall into the same cache sets, and loads would seem to depend on unrelated stores. */
enum {
    COLOUR_COUNT = 16,
    COLOUR_STEP = 4096 + 256,
    COLOUR_ROOM = 128 << 10,
};

struct FreeBlock {
    FreeBlock *next;
};

/* Four classes for each power of two, from 64 bytes up. */
static int size_class(size_t bytes) {
    size_t last = bytes <= ALLOCATOR_ALIGNMENT ? ALLOCATOR_ALIGNMENT - 1 : bytes - 1;
    int exponent = 61 - __builtin_clzll(last);
    return exponent * 4 + (int)((last >> exponent) & 3);
}

static size_t class_bytes(int bin) {
    return (size_t)(5 + bin % 4) << (bin / 4);
}

static void *map_huge(size_t bytes, unsigned colour) {
    size_t length = bytes + COLOUR_ROOM;
    char *start =
        mmap(NULL, length + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        return NULL;
    }
    size_t lead = -(uintptr_t)start % HUGE_PAGE;
    if (lead) {
        munmap(start, lead);
    }
    munmap(start + lead + length, HUGE_PAGE - lead);
    madvise(start + lead, length, MADV_HUGEPAGE);
    return start + lead + colour % COLOUR_COUNT * COLOUR_STEP;
}

static void *system_take(Allocator *allocator, size_t bytes) {
    if (KEEPS_BLOCKS && bytes >= HUGE_PAGE) {
        return map_huge(bytes, 7 * allocator->mapping_count++);
    }
    void *block = NULL;
    return posix_memalign(&block, ALLOCATOR_ALIGNMENT, bytes ? bytes : 1) == 0 ? block : NULL;
}

static void system_give(void *block, size_t bytes) {
    if (KEEPS_BLOCKS && bytes >= HUGE_PAGE) {
        munmap((char *)block - (uintptr_t)block % HUGE_PAGE, bytes + COLOUR_ROOM);
    } else {
        free(block);
    }
}

static void *take_fresh(Allocator *allocator, size_t bytes) {
    if (allocator->kept_bytes > KEPT_ALLOWANCE + 2 * allocator->peak_bytes) {
        allocator_trim(allocator);
    }
    void *block = system_take(allocator, bytes);
    if (!block) {
        allocator_trim(allocator);
        block = system_take(allocator, bytes);
    }
    return block;
}

static void *take(Allocator *allocator, size_t bytes) {
    int bin = size_class(bytes);
    FreeBlock *block = allocator->kept[bin];
    if (!block) {
        return take_fresh(allocator, KEEPS_BLOCKS ? class_bytes(bin) : bytes);
    }
    allocator->kept[bin] = block->next;
    allocator->kept_bytes -= class_bytes(bin);
    return block;
}

void *allocator_take(Allocator *allocator, size_t bytes, Error *error) {
    if (allocator->host.allocate) {
        return host_allocate(&allocator->host, bytes, ALLOCATOR_ALIGNMENT, error);
    }
    void *block = bytes <= LARGEST_BLOCK ? take(allocator, bytes) : NULL;
    if (!block) {
        error_no_memory(error, "can't allocate memory: you tried to allocate %zu bytes", bytes);
        return NULL;
    }
    allocator->used_bytes += bytes;
    if (allocator->used_bytes > allocator->peak_bytes) {
        allocator->peak_bytes = allocator->used_bytes;
    }
    return block;
}

void allocator_give(Allocator *allocator, void *block, size_t bytes) {
    if (!block) {
        return;
    }
    if (allocator->host.allocate) {
        host_release(&allocator->host, block, bytes);
        return;
    }
    allocator->used_bytes -= bytes;
    if (!KEEPS_BLOCKS) {
        system_give(block, bytes);
        return;
    }
    int bin = size_class(bytes);
    FreeBlock *freed = block;
    freed->next = allocator->kept[bin];
    allocator->kept[bin] = freed;
    allocator->kept_bytes += class_bytes(bin);
}

void allocator_trim(Allocator *allocator) {
    for (int bin = 0; bin < ALLOCATOR_CLASS_COUNT; bin++) {
        while (allocator->kept[bin]) {
            FreeBlock *block = allocator->kept[bin];
            allocator->kept[bin] = block->next;
            system_give(block, class_bytes(bin));
        }
    }
    allocator->kept_bytes = 0;
}
