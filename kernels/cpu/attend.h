/* Attention on the CPU, forward and backward.
 *
 * Scores exist only for a few queries and a block of keys at a time. A softmax runs across the
 * blocks, and backward computes the scores again. Keys that causality or a mask of -inf hides from
 * all the queries of a tile are skipped, if no visible key of their block follows them. */
#pragma once

#include "kernels/cpu/workshop.h"
#include "kernels/device.h"

bool attend(Workshop *workshop, const Attention *attention, Error *error);
bool attend_backward(Workshop *workshop, const Attention *attention, Error *error);
