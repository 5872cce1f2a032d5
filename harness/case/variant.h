/* Params, and the matrix that makes variants of a case. */
#pragma once

#include "harness/case/case.h"

bool params_read(const Node *node, Arena *arena, Params *params, Error *error);

/* Adds a copy of `base` for each combination of the matrix, or just `base` if that is NULL. */
bool variants_add(const Case *base, const Node *matrix, Arena *arena, Cases *cases, Error *error);
