/* The list of indices that `index` and `index_put` take: a tensor or None for each dimension. */
#pragma once

#include "compiler/aten/parts.h"

typedef struct {
    int count;
    int dims[MAX_RANK];
    Tensor *indices[MAX_RANK]; /* int64, with the negative ones counted from the end */
    Layout index_shape;        /* that they broadcast to */

    /* The shape of what they select. The index's dimensions start at `first`: where the indexed
     * ones were if those are neighbours, and otherwise in front. */
    Layout shape;
    int first;
} Indices;

/* Refuses masks, whose result has a size that depends on the data. */
Indices indices_read(Request *request, int position, const Layout *indexed);

bool indices_cover(const Indices *indices, int dim);

/* The other way to name elements. These three arguments go by the memory of the first argument,
 * which must be dense and start its storage. */
#define STRIDED_VIEW "ints size, ints stride, int? storage_offset=None"

/* Reads them from `position` on, and returns that memory as a line. */
Tensor *strided_view_of(Request *request, int position, Layout *view);
