/* The values that one run produced or changed, as its result file holds them.
 *
 * The file is mapped and never copied, since a model's may be larger than memory. "Results" in
 * docs/protocol.md defines the names and the facts. */
#pragma once

#include "base/map.h"
#include "base/tensor_file.h"

typedef struct {
    const char *name; /* such as "call2.grad.x" */
    const StoredTensor *tensor;
    bool is_optional; /* another run of the case may lack it */
    bool is_required; /* it is the program's own state, which no compiler may add */

    /* The rest is there only if the driver told it. */
    const StoredTensor *before; /* what it held before; `tensor` itself if it is unchanged */
    const char *form;           /* its true layout, dtype and shape, if the file cannot hold them */
    const char *path;           /* how the user would get at it */
    const char *file;           /* of a probe */
    int line;
    bool has_layout;
    bool has_free_strides;     /* its memory is compared for overlaps alone */
    int64_t strides[MAX_RANK]; /* in elements */
    uint64_t address;          /* of its first element */
} RunValue;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    MappedTensors file;
    ARRAY(RunValue) all; /* in the order in which they came about */
    Map by_name;
} RunValues;

bool run_values_read(const char *path, RunValues *values, Error *error);
const RunValue *run_values_find(const RunValues *values, const char *name);
void run_values_free(RunValues *values);
