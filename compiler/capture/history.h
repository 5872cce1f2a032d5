/* What a frame's earlier compilations saw of each value, by name. Whatever has been seen to change
 * becomes symbolic from then on. */
#pragma once

#include "compiler/tensor/layout.h"

#include "base/map.h"

/* A zeroed History is empty. */
typedef struct {
    Map observations;
    Arena arena;
    bool reads_positions; /* see the builder's */
} History;

typedef struct {
    DimSet sizes;
    DimSet strides;
} VaryingDims;

/* Both record the value, and say what has varied so far. Seeing it again changes nothing. */
bool history_number_varies(History *history, const char *name, Scalar number);
VaryingDims history_varying_dims(History *history, const char *name, const Layout *layout);

void history_free(History *history);
