/* Visits the elements of up to four real tensors of one shape, a short run at a time.
 *
 * Runs are loaded as Numbers, so each reference loop is written once for all floating dtypes and
 * once for the rest. A double holds enough digits that rounding its sum, product, quotient or root
 * to float32 gives the very bits of float32 arithmetic. */
#pragma once

#include "compiler/tensor/tensor.h"

enum {
    WALK_OPERANDS = 4,
    RUN_LENGTH = 256,
};

typedef struct {
    /* The current run: for each operand, its first element and the distance to the next. */
    int64_t length;
    int64_t offsets[WALK_OPERANDS];
    int64_t steps[WALK_OPERANDS];

    /* The dimensions, merged where possible, innermost first. */
    int operand_count;
    int rank;
    int64_t sizes[MAX_RANK];
    int64_t strides[MAX_RANK][WALK_OPERANDS];
    int64_t position[MAX_RANK];
} Walk;

/* The first layout gives the shape, and its memory is visited in order. */
void walk_start(Walk *walk, const Layout *const *layouts, int count);

/* Moves to the next run, or to the first. False when there is none. */
bool walk_next(Walk *walk);

/* The place of an operand's element `i` of the current run, from the start of its storage. */
static inline int64_t walk_place(const Walk *walk, int operand, int64_t i) {
    return walk->offsets[operand] + i * walk->steps[operand];
}

/* Read and write the current run of an operand, which is `tensor`. */
void walk_load(const Walk *walk, int operand, const Tensor *tensor, Number *values);
void walk_store(const Walk *walk, int operand, Tensor *tensor, const Number *values);
