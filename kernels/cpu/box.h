/* What passes between the host and generated code. prelude/base.inc declares the same types. */
#pragma once

#include "kernels/loop.h"

/* An array that the host provides. `data` stands for the first point of the box. */
typedef struct {
    void *data;
    int64_t strides[MAX_AXES];
} SlotView;

/* The part of a stage's axes that one call computes. */
typedef struct {
    void *const *buffers;
    const int64_t *sizes;
    const Number *scalars;
    const SlotView *slots;
    uintptr_t stream_mask; /* a store bypasses the cache if its address has none of these bits */
    int64_t begin[MAX_AXES];
    int64_t end[MAX_AXES];
} Box;

/* Returns a set of faults: bit n stands for Fault n. */
typedef unsigned (*StageFunction)(const Box *box);

enum {
    MAX_LANES = 16,  /* the most that width z has */
    USUAL_LANES = 8, /* the most that the others have, and what the cost model assumes */
    MAX_UNROLL = 4,
    /* Boxes start at multiples of this along the vector axis. */
    VECTOR_QUANTUM = MAX_LANES * MAX_UNROLL,
    /* The most additions that a float32 accumulator takes before it is folded into a float64. */
    MAX_DEPTH = 64,
};
