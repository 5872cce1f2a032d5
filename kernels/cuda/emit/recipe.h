/* A kernel made ready for a GPU: the one or two kernels that a launch of it runs, and how. */
#pragma once

#include "kernels/cuda/emit/emit.h"
#include "kernels/cuda/emit/rewrite.h"

/* Compiled code for one tiling. The device fills in a function for each stage. */
typedef struct {
    Tiling tiling;
    Stages stages;
    void **functions;
} Variant;

typedef struct {
    Kernel kernel;
    Flow flow;
    ARRAY(Variant) variants;
} Unit;

typedef struct {
    Unit whole;
    Snapshots snapshots;
    Unit detached[DETACH_COUNT][2]; /* if it has cross sums */

    /* The current launch, with room for what the rewrites add. Added buffers start as NULL. */
    void **buffers;
    int64_t *sizes;
    size_t given_buffer_count;
} Recipe;

typedef struct {
    Unit *unit;
    Tiling tiling;
} UnitLaunch;

typedef struct {
    UnitLaunch items[2];
    size_t count;
    int64_t scratch_elements; /* of each buffer that the jobs have beyond those of `whole` */
} UnitLaunches;

/* The current launch starts as a typical one, with aligned buffers. */
Recipe *recipe_new(const Kernel *kernel);
void recipe_free(Recipe *recipe);

void recipe_set_launch(Recipe *recipe, const Launch *launch);

/* Plans the current launch, and completes its sizes. */
UnitLaunches recipe_plan(Recipe *recipe);

/* NULL until the job has been compiled. */
Variant *job_variant(const UnitLaunch *job);

/* Appends the source of a typical launch. */
void recipe_print(const Kernel *kernel, Text *out);
