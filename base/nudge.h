/* Moves floating values by a few units in their last place, to see which results depend on that.
 *
 * How far a value moves depends on its magnitude alone, so ties stay ties. Zeros and round numbers,
 * such as 0.5 and 6, do not move. So a fault that needs such values is still there afterwards. */
#pragma once

#include "base/tensor_file.h"

typedef struct {
    double size;        /* the most that a value moves, as a share of itself; at least one unit */
    int64_t most_steps; /* and in units of its last place */
    int salt;           /* picks the direction and the distance */
    int sign;           /* 1, or -1 for the opposite nudge */
} Nudge;

typedef struct {
    const Nudge *items;
    size_t count;
} Nudges;

/* Applies each in turn. A tensor of whole numbers, or of a type of 8 bits, stays as it is. */
void nudge_tensor(StoredTensor *tensor, Nudges nudges);
