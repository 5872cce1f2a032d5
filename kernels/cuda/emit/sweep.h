/* One pass of a block's threads along their rows. */
#pragma once

#include "kernels/cuda/emit/writer.h"

/* The dtype of foldN, in which a thread accumulates reduction N. */
DType sweep_fold_dtype(const Writer *writer, const Instruction *reduction);

/* foldN in the current lane. */
const char *sweep_fold(Writer *writer, int index);

/* Folds `term` into `fold`, the accumulator of reduction N, in a statement after `loop`. */
void write_fold(Writer *writer, int index, const char *loop, const char *fold, const char *term);

/* Opens a scope for each step that lies inside the row, with the coordinates of its pack. The steps
 * start at `base`. `condition` is optional. */
void write_steps_open(Writer *writer, const char *base, const char *condition);
void write_steps_close(Writer *writer, const char *condition);

/* Loads what the pass needs and `fetched` lacks, feeds its folds, and in the last pass stores. */
void write_sweep(Writer *writer, int pass, bool *fetched);
