/* A heap for tensors, which any thread may use, also in the child of a fork.
 *
 * It gives out the lowest block that fits and joins freed neighbours, so a training step reuses the
 * memory of its activations for its gradients, whatever their sizes. Memory stays with the heap,
 * in huge pages, since taking it from the system again costs more than most kernels do. */
#pragma once

#include "kernels/host.h"

typedef struct Chunk Chunk;

/* Zeroed, it is empty. */
typedef struct {
    Chunk *chunks;
    size_t used_bytes;
    size_t peak_bytes;
} TensorHeap;

/* The heap must not move while this is in use. */
HostAllocator tensor_heap_allocator(TensorHeap *heap);

/* The most bytes that blocks have held at once, since this was last called. */
size_t tensor_heap_take_peak(TensorHeap *heap);

/* Returns to the system the memory that no block uses. */
void tensor_heap_trim(TensorHeap *heap);
