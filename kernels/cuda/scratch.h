/* Device memory for the length of one operation. */
#pragma once

#include "kernels/cuda/heap.h"

typedef struct {
    void *block;
    size_t bytes;
} ScratchBlock;

typedef struct {
    Heap *heap;
    ARRAY(ScratchBlock) blocks;
} Scratch;

static inline void *scratch_take(Scratch *scratch, size_t bytes, Error *error) {
    void *block = heap_take(scratch->heap, bytes, error);
    ARRAY_PUSH(&scratch->blocks, (ScratchBlock){block, bytes});
    return block;
}

static inline void scratch_release(Scratch *scratch) {
    FOR_EACH(taken, &scratch->blocks) {
        heap_give(scratch->heap, taken->block, taken->bytes);
    }
    ARRAY_FREE(&scratch->blocks);
}

/* Declares scratch memory that is released with the enclosing block. */
#define SCRATCH(variable, from)                                                                    \
    Scratch variable __attribute__((cleanup(scratch_release))) = {(from), {0}}
