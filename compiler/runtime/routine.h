/* A routine: one graph taken through the last passes to compiled kernels, ready to run.
 *
 * It knows nothing of gradients or aliasing. Both directions of a differentiable group are
 * routines. */
#pragma once

#include "compiler/ops/builder.h"
#include "compiler/passes/fusion/place.h"
#include "compiler/passes/planning/plan.h"

/* Where a buffer lies in one run. */
typedef struct {
    Storage *storage;
    int64_t offset;
} Memory;

typedef struct {
    Plan *plan;
    struct Replayer *replayer; /* NULL unless it runs as a CUDA graph */

    /* Scratch space, so that a run allocates nothing but tensors' memory. */
    Memory *buffers;
    void **pointers;
    int64_t *sizes;
    Number *scalars;
} Routine;

/* Frees the graph, whether it succeeds or not. */
Routine *routine_compile(Context *context, Graph *graph, const Placement *placements, Error *error);
void routine_free(Routine *routine);

/* The caller first puts the inputs, which stay borrowed, at the start of `buffers`. After a run
 * that succeeds it takes the outputs, then calls routine_finish. */
bool routine_run(Routine *routine, Builder *eager, const Number *slots, Error *error);

/* The same, step by step. `live_scalars` is NULL, or has for each step NULL or the device memory to
 * take its scalars from. */
bool routine_execute(Routine *routine, Builder *eager, const Number *slots,
                     const Number *const *live_scalars, Error *error);

/* Borrowed. The storage is NULL for a gradient that does not exist. */
Memory routine_output_memory(const Routine *routine, size_t index, const Number *slots);

/* A new reference, or NULL for a gradient that does not exist. */
Tensor *routine_output(const Routine *routine, size_t index, const Number *slots);

void routine_finish(Routine *routine);

static inline Memory tensor_memory(const Tensor *tensor) {
    return (Memory){tensor->storage, tensor->layout.offset};
}
