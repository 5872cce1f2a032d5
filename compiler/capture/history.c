#include "compiler/capture/history.h"

#include <string.h>

typedef struct {
    bool seen;
    bool varies;
    int64_t bits;
} NumberSeen;

typedef struct {
    NumberSeen integer;
    NumberSeen real;
    const Layout *layout; /* the first */
    VaryingDims varying;
} Observation;

static Observation *observation_of(History *history, const char *name) {
    MapEntry *entry = map_entry(&history->observations, name, strlen(name));
    if (!entry->value) {
        entry->value = ARENA_NEW(&history->arena, Observation);
    }
    return entry->value;
}

bool history_number_varies(History *history, const char *name, Scalar number) {
    Observation *observation = observation_of(history, name);
    NumberSeen *last = number.kind == SCALAR_FLOAT ? &observation->real : &observation->integer;
    last->varies |= last->seen && last->bits != number.value.integer;
    last->seen = true;
    last->bits = number.value.integer;
    return last->varies;
}

VaryingDims history_varying_dims(History *history, const char *name, const Layout *layout) {
    Observation *observation = observation_of(history, name);
    if (!observation->layout) {
        observation->layout = arena_copy(&history->arena, layout, sizeof *layout);
    }
    const Layout *first = observation->layout;
    for (int dim = 0; dim < MAX_RANK; dim++) {
        bool new_rank = first->rank != layout->rank;
        observation->varying.sizes |= (DimSet)(new_rank || first->sizes[dim] != layout->sizes[dim])
                                      << dim;
        observation->varying.strides |=
            (DimSet)(new_rank || first->strides[dim] != layout->strides[dim]) << dim;
    }
    return observation->varying;
}

void history_free(History *history) {
    map_free(&history->observations);
    arena_release(&history->arena);
}
