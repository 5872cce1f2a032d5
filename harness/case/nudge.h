/* Moves floating values by a few units in their last place, to see which results depend on that.
 *
 * How far a value moves depends on its magnitude alone, so ties stay ties. Zeros, round numbers
 * such as 0.5 and 6, and values that a case spells out do not move. A fault that needs them stays.
 */
#pragma once

#include "harness/case/input.h"

typedef struct {
    double size;        /* the most that a value moves, as a share of itself; at least one unit */
    int64_t most_steps; /* and in units of its last place */
    int salt;           /* picks the direction and the distance */
    int sign;           /* -1 undoes what 1 does */
} Nudge;

typedef LIST(const Nudge) Nudges;

/* Makes a copy of the tensors that `inputs` describes, moved by each nudge in turn. */
bool inputs_nudge(const Inputs *inputs, const InputTensors *tensors, Nudges nudges,
                  InputTensors *moved, Error *error);
