/* Python's rules for a position and for a slice along one dimension. */
#pragma once

#include "compiler/functions/operands.h"

/* Counts a negative index from the end, and refuses one that is out of range. */
Size position_within(Request *request, const Layout *whole, int dim, Scalar index);

/* The attributes of op_slice for a start, a stop and a step, any of which may be None. */
Attributes slice_within(Request *request, const Layout *whole, int dim, const Argument *parts);

bool slice_is_whole(const Attributes *slice, const Layout *whole);
