/* Device memory. Freed blocks are kept by size class, since cuMemAlloc is slow and cuMemFree waits
 * for the card. They go back to the driver when it runs out, or when they outweigh the peak use. */
#pragma once

#include "base/map.h"
#include "kernels/cuda/gpu.h"
#include "kernels/host.h"

/* Free blocks. A zeroed Shelf is empty. */
typedef struct {
    Map classes; /* from a size to its Blocks */
    size_t bytes;
} Shelf;

typedef struct {
    const Gpu *gpu;
    HostAllocator host; /* if it is set, it serves every block, and none is kept */
    bool is_exact;      /* sizes are not rounded up, so that a checker sees every overrun */
    Shelf common;

    /* While this is set, freed blocks go here and are reused first. A recording will use them
     * again at every replay, so nothing else may. */
    Shelf *reserved;

    size_t used_bytes;
    size_t peak_bytes;
} Heap;

/* Aligned to 256 bytes. */
void *heap_take(Heap *heap, size_t bytes, Error *error);

/* `bytes` is what the block was taken with. Accepts NULL. */
void heap_give(Heap *heap, void *block, size_t bytes);

/* Makes the blocks of a shelf that was reserved common again, and frees the shelf. */
void heap_absorb(Heap *heap, Shelf *shelf);

/* Returns the common blocks to the driver. */
void heap_trim(Heap *heap);
