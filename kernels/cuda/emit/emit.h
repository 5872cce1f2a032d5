/* CUDA C for one kernel under one tiling.
 *
 * The source is also C, given the few built-ins that the emulator supplies. It defines the
 * functions NAME_0, NAME_1 and so on, one for each stage, to be launched in order with the same
 * arguments: a Header, then eight bytes for each buffer, size and scalar. */
#pragma once

#include "kernels/cuda/emit/tiling.h"

/* Mirrors the struct of this name in prelude.cuh. */
typedef struct {
    void *fault; /* an int32 Fault; needed only if the kernel can fault */
    const Number
        *live_scalars; /* if not NULL, the scalars are read from this device memory instead */
    void *work;        /* emit_work_bytes of scratch memory */
    int64_t parts;
} Header;

typedef struct {
    int pass;
    bool gathers; /* it folds the parts of a split pass, and is launched with one part */
} GridPass;

typedef ARRAY(GridPass) Stages;

/* What every module starts with. */
const char *emit_prelude(void);

/* Cross sums must have been detached. Those that remain need a resident tiling of rows. */
void emit_kernel(const Kernel *kernel, const Flow *flow, const Tiling *tiling, const char *name,
                 Text *out);

Stages emit_stages(const Kernel *kernel, const Flow *flow, const Tiling *tiling);

size_t emit_work_bytes(const Kernel *kernel, const Flow *flow, const Tiling *tiling, Grid grid,
                       const int64_t *sizes);
