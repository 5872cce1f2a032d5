/* A sweep of 3 x 3 neighbouring taps, cut into *quads* of 2 x 2 pixels for Winograd's F(2 x 2, 3 x
 * 3). A quad takes 16 multiplications a channel, not 36, with about the rounding error of the plain
 * sum. Larger squares would save more, but lose a digit. At an odd edge, half a quad is left out.
 */
#pragma once

#include "kernels/cpu/sweep.h"

enum {
    TAP_SIDE = 3,
    POINTS = PATCH_SIDE * PATCH_SIDE,
    QUAD_COLUMNS = 64, /* the out channels that a task takes */
};

/* Whether the sweep has that form, and enough pixels and channels to gain by it. */
bool quads_suit(const Sweep *sweep);

int64_t quad_count(const Sweep *sweep);

/* Aims the patch and the quad at their pixels, from these channels on. The rest is left as it is.
 */
void quad_locate(const Sweep *sweep, int64_t number, int64_t source_channel, int64_t out_channel,
                 Patch *patch, Quad *quad);

/* Whether one of MOST_LANES alarms went off. The transforms turn an infinity into NaN, so the sweep
 * must then be computed in the plain way. */
bool has_alarm(const float *alarms);
