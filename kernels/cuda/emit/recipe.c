#include "kernels/cuda/emit/recipe.h"

#include <string.h>

#include "base/memory.h"

static void note_typical(Quantity quantity, int64_t *sizes) {
    if (quantity.parameter) {
        sizes[quantity.parameter - 1] = quantity.value;
    }
}

static void fill_typical_sizes(const Kernel *kernel, int64_t *sizes) {
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        FOR_EACH(access, &kernel->accesses) {
            note_typical(access->offset, sizes);
            note_typical(access->strides[axis], sizes);
        }
    }
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        note_typical(kernel->extents[axis], sizes);
    }
}

Recipe *recipe_new(const Kernel *kernel) {
    Recipe *recipe = NEW(Recipe);
    Unit *whole = &recipe->whole;
    whole->kernel = rewrite_normalise(kernel, &recipe->snapshots);
    whole->flow = flow_analyse(&whole->kernel);
    for (int way = 0; whole->flow.cross_sum_count && way < DETACH_COUNT; way++) {
        Unit *units = recipe->detached[way];
        rewrite_detach_sums(&whole->kernel, way, &units[0].kernel, &units[1].kernel);
        units[0].flow = flow_analyse(&units[0].kernel);
        units[1].flow = flow_analyse(&units[1].kernel);
    }
    recipe->given_buffer_count = kernel->buffers.count;
    recipe->buffers = NEW_ARRAY(void *, whole->kernel.buffers.count + whole->flow.cross_sum_count);
    recipe->sizes = NEW_ARRAY(int64_t, kernel->size_count + MAX_AXES + 1);
    fill_typical_sizes(kernel, recipe->sizes);
    return recipe;
}

static void unit_free(Unit *unit) {
    FOR_EACH(variant, &unit->variants) {
        ARRAY_FREE(&variant->stages);
        free(variant->functions);
    }
    ARRAY_FREE(&unit->variants);
    flow_free(&unit->flow);
    kernel_free(&unit->kernel);
}

void recipe_free(Recipe *recipe) {
    unit_free(&recipe->whole);
    for (int way = 0; way < DETACH_COUNT; way++) {
        unit_free(&recipe->detached[way][0]);
        unit_free(&recipe->detached[way][1]);
    }
    ARRAY_FREE(&recipe->snapshots);
    free(recipe->buffers);
    free(recipe->sizes);
    free(recipe);
}

void recipe_set_launch(Recipe *recipe, const Launch *launch) {
    const Unit *whole = &recipe->whole;
    for (size_t i = 0; i < whole->kernel.buffers.count + whole->flow.cross_sum_count; i++) {
        recipe->buffers[i] = i < recipe->given_buffer_count ? launch->buffers[i] : NULL;
    }
    for (int i = 0; i < whole->kernel.size_count; i++) {
        recipe->sizes[i] = launch->sizes[i];
    }
}

static UnitLaunch plan_job(const Recipe *recipe, Unit *unit) {
    Launch launch = {.buffers = recipe->buffers, .sizes = recipe->sizes};
    return (UnitLaunch){unit, tiling_for_launch(&unit->kernel, &unit->flow, &launch)};
}

/* A thread can keep partial sums in registers if it always works on the same columns. */
static bool can_sum_in_registers(const UnitLaunch *job) {
    const Kernel *kernel = &job->unit->kernel;
    const Flow *flow = &job->unit->flow;
    bool possible = job->tiling.resident && !flow->is_column;
    FOR_EACH(instruction, &kernel->code) {
        possible &= !stores_cross_sum(kernel, instruction) || !(instruction->varies & flow->kept);
    }
    return possible;
}

UnitLaunches recipe_plan(Recipe *recipe) {
    Unit *whole = &recipe->whole;
    UnitLaunch job = plan_job(recipe, whole);
    if (!whole->flow.cross_sum_count) {
        return (UnitLaunches){.items = {job}, .count = 1};
    }
    Detachment way = can_sum_in_registers(&job) ? DETACH_PARTIALS : DETACH_TERMS;
    Grid grid = tiling_grid(&whole->kernel, &whole->flow, &job.tiling, recipe->sizes);
    int64_t slots = grid.tiles * job.tiling.row_threads;
    UnitLaunches jobs = {.count = 2};
    jobs.scratch_elements = rewrite_scratch_sizes(&whole->kernel, way, slots, recipe->sizes);
    Unit *units = recipe->detached[way];
    jobs.items[0] =
        way == DETACH_PARTIALS ? (UnitLaunch){units, job.tiling} : plan_job(recipe, units);
    jobs.items[1] = plan_job(recipe, &units[1]);
    return jobs;
}

Variant *job_variant(const UnitLaunch *job) {
    FOR_EACH(variant, &job->unit->variants) {
        if (memcmp(&variant->tiling, &job->tiling, sizeof(Tiling)) == 0) {
            return variant;
        }
    }
    return NULL;
}

void recipe_print(const Kernel *kernel, Text *out) {
    Recipe *recipe = recipe_new(kernel);
    UnitLaunches jobs = recipe_plan(recipe);
    for (size_t i = 0; i < jobs.count; i++) {
        const UnitLaunch *job = &jobs.items[i];
        text_append(out, i ? "\n" : "");
        emit_kernel(&job->unit->kernel, &job->unit->flow, &job->tiling, i ? "sums" : "kernel", out);
    }
    recipe_free(recipe);
}
