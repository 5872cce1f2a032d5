#include "base/nudge.h"

#include <math.h>
#include <string.h>

enum {
    ROUND_FRACTION_BITS = 2,
};

/* Counts and labels that happen to be stored as floats. */
static bool holds_only_integers(const StoredTensor *tensor) {
    for (int64_t i = 0; i < stored_tensor_parts(tensor); i++) {
        double value = element_load(tensor->type, tensor->data, i);
        if (value != floor(value)) {
            return false;
        }
    }
    return true;
}

static int64_t steps_for(uint64_t magnitude, const Nudge *nudge, int64_t most) {
    static const uint64_t mixer = 0x2545F4914F6CDD1DU;
    uint64_t mixed = (magnitude + (uint64_t)nudge->salt * 7919) * mixer;
    mixed = ((mixed ^ (mixed >> 32)) * mixer) >> 16;
    int64_t distance = 1 + (int64_t)((mixed >> 1) % (uint64_t)most);
    return nudge->sign * (mixed & 1 ? distance : -distance);
}

/* Neighbouring values of one sign have neighbouring bit patterns. */
static void move(StoredTensor *tensor, const Nudge *nudge) {
    const ElementInfo *part = element_info(element_info(tensor->type)->part);
    uint64_t sign_bit = (uint64_t)1 << (8 * part->size - 1);
    uint64_t binade = (uint64_t)1 << part->fraction_bits;
    uint64_t last_bits = (binade >> ROUND_FRACTION_BITS) - 1;
    double affordable = nudge->size / element_epsilon(tensor->type);
    int64_t most = (int64_t)fmax(1, fmin(affordable, (double)nudge->most_steps));

    for (int64_t i = 0; i < stored_tensor_parts(tensor); i++) {
        char *place = (char *)tensor->data + (size_t)i * part->size;
        uint64_t bits = 0;
        memcpy(&bits, place, part->size);
        uint64_t magnitude = bits & (sign_bit - 1);
        if ((magnitude & last_bits) && magnitude >= binade && magnitude < sign_bit - 2 * binade) {
            bits += (uint64_t)steps_for(magnitude, nudge, most);
            memcpy(place, &bits, part->size);
        }
    }
}

void nudge_tensor(StoredTensor *tensor, Nudges nudges) {
    if (element_is_floating(tensor->type) && element_info(tensor->type)->size > 1 &&
        !holds_only_integers(tensor)) {
        FOR_EACH(nudge, &nudges) {
            move(tensor, nudge);
        }
    }
}
