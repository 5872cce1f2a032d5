#include "kernels/cpu/quads.h"

#include <math.h>

enum {
    DOWN = PIXEL_DIMS - 2,
    ACROSS = PIXEL_DIMS - 1,

    /* With fewer channels, the transforms cost what they save. */
    FEWEST_CHANNELS = 32,

    /* In products for each pair of channels: a quad with its transforms, and the weights'. */
    COST_OF_QUAD = 20,
    COST_OF_WEIGHTS = 96,
};

int64_t quad_count(const Sweep *sweep) {
    const int64_t *extents = sweep->extents;
    return extents[0] * extents[1] * divide_up(extents[DOWN], 2) * divide_up(extents[ACROSS], 2);
}

bool quads_suit(const Sweep *sweep) {
    if (sweep->tap_count != TAP_SIDE * TAP_SIDE ||
        smaller(sweep->source_channels, sweep->out_channels) < FEWEST_CHANNELS) {
        return false;
    }
    const int64_t *steps = sweep->source.steps;
    bool is_square = true;
    for (int64_t tap = 0; tap < sweep->tap_count; tap++) {
        int64_t distance = tap / TAP_SIDE * steps[DOWN] + tap % TAP_SIDE * steps[ACROSS];
        is_square &= sweep->taps[tap] == sweep->taps[0] + distance;
    }
    return is_square && quad_count(sweep) * COST_OF_QUAD + COST_OF_WEIGHTS <
                            sweep_pixel_count(sweep) * sweep->tap_count;
}

static float *pixel_at(Pixels pixels, const int64_t *position) {
    for (int dim = 0; dim < PIXEL_DIMS; dim++) {
        pixels.origin += position[dim] * pixels.steps[dim];
    }
    return pixels.origin;
}

void quad_locate(const Sweep *sweep, int64_t number, int64_t source_channel, int64_t out_channel,
                 Patch *patch, Quad *quad) {
    const int64_t *extents = sweep->extents;
    int64_t across = divide_up(extents[ACROSS], 2);
    int64_t down = divide_up(extents[DOWN], 2);
    int64_t plane = number / across / down;
    int64_t position[PIXEL_DIMS] = {plane / extents[1], plane % extents[1],
                                    number / across % down * 2, number % across * 2};
    bool has_right = position[ACROSS] + 1 < extents[ACROSS];
    bool has_bottom = position[DOWN] + 1 < extents[DOWN];

    /* Only a pixel that is left out needs the last row or column, which may not exist then. */
    patch->source = pixel_at(sweep->source, position) + sweep->taps[0] + source_channel;
    for (int64_t i = 0; i < PATCH_SIDE; i++) {
        patch->rows[i] = smaller(i, 2 + has_bottom) * sweep->source.steps[DOWN];
        patch->columns[i] = smaller(i, 2 + has_right) * sweep->source.steps[ACROSS];
    }

    const int64_t *steps = sweep->out.steps;
    float *out = quad->out[0] = pixel_at(sweep->out, position) + out_channel;
    quad->out[1] = has_right ? out + steps[ACROSS] : NULL;
    quad->out[2] = has_bottom ? out + steps[DOWN] : NULL;
    quad->out[3] = has_right && has_bottom ? out + steps[DOWN] + steps[ACROSS] : NULL;
}

bool has_alarm(const float *alarms) {
    bool is_raised = false;
    for (int lane = 0; lane < MOST_LANES; lane++) {
        is_raised |= isnan(alarms[lane]) != 0;
    }
    return is_raised;
}
