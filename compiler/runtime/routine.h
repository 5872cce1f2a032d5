/* A routine: a plan with compiled kernels, and the room to run it.
 *
 * It knows nothing of gradients or aliasing. Both directions of a differentiable group are
 * routines. */
#pragma once

#include "compiler/passes/planning/plan.h"

/* Where a buffer lies in one run. */
typedef struct {
    Storage *storage;
    int64_t offset;
} Memory;

typedef struct Routine {
    Plan *plan;
    struct Replayer *replayer; /* NULL unless it runs as a CUDA graph */

    /* Carries out an external step, whose operands and results all have memory. */
    bool (*call_external)(struct Routine *routine, const Step *step, Error *error);

    /* Optional: told of an input that no later step uses. */
    void (*spend_input)(struct Routine *routine, size_t input);

    /* Scratch space, so that a run allocates nothing but tensors' memory. */
    Memory *buffers;
    void **pointers;
    int64_t *sizes;
    Number *scalars;
    Tensor *operands;
    Tensor **operand_list;
} Routine;

/* Takes over the plan, whose kernels have been compiled. */
Routine *routine_new(Plan *plan);
void routine_free(Routine *routine);

/* A routine for the plan whose scratch space is in `arena`. A plan is only read while it runs, so
 * threads may share one if each has such a routine. */
Routine routine_in(Arena *arena, Plan *plan);

/* The caller first puts the inputs, which stay borrowed, at the start of `buffers`. After a run
 * that succeeds it takes the outputs, then calls routine_finish. */
bool routine_run(Routine *routine, Context *context, const Number *slots, Error *error);

/* The same, step by step. `live_scalars` is NULL, or has for each step NULL or the device memory to
 * take its scalars from. */
bool routine_execute(Routine *routine, Context *context, const Number *slots,
                     const Number *const *live_scalars, Error *error);

/* The tensor as it lies in this run. It holds no reference to its storage, and is not released. */
Tensor routine_borrow(const Routine *routine, PlanTensor tensor, const Number *slots);

/* Borrowed. The storage is NULL for a gradient that does not exist. */
Memory routine_output_memory(const Routine *routine, size_t index, const Number *slots);

/* A new reference, or NULL for a gradient that does not exist. */
Tensor *routine_output(const Routine *routine, size_t index, const Number *slots);

void routine_finish(Routine *routine);

static inline Memory tensor_memory(const Tensor *tensor) {
    return (Memory){tensor->storage, tensor->layout.offset};
}
