#include "kernels/cuda/launch.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/cuda/scratch.h"

enum {
    /* Starting NVRTC costs as much as a few kernels, but its time grows faster than a module. */
    MODULE_KERNELS = 32,
    NAME_BYTES = 64,
};

static bool find_functions(const Gpu *gpu, CUmodule module, size_t number, const UnitLaunch *job,
                           Error *error) {
    Unit *unit = job->unit;
    Variant variant = {.tiling = job->tiling,
                       .stages = emit_stages(&unit->kernel, &unit->flow, &job->tiling)};
    variant.functions = NEW_ARRAY(void *, variant.stages.count);
    for (size_t stage = 0; stage < variant.stages.count; stage++) {
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "kernel%zu_%zu", number, stage);
        CUfunction function = NULL;
        if (!GPU_CALL(gpu, error, cuModuleGetFunction, &function, module, name)) {
            ARRAY_FREE(&variant.stages);
            free(variant.functions);
            return false;
        }
        variant.functions[stage] = function;
    }
    ARRAY_PUSH(&unit->variants, variant);
    return true;
}

static bool compile_module(Modules *modules, const UnitLaunch *jobs, size_t count, Error *error) {
    Text source = {0};
    for (size_t i = 0; i < count; i++) {
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "kernel%zu", i);
        emit_kernel(&jobs[i].unit->kernel, &jobs[i].unit->flow, &jobs[i].tiling, name, &source);
    }
    CUmodule module = modules_load(modules, source.bytes, error);
    text_free(&source);
    bool ok = module != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        ok = find_functions(modules->gpu, module, i, &jobs[i], error);
    }
    return ok;
}

bool launch_prepare(Modules *modules, Recipe *const *recipes, size_t count, Phase *phase,
                    Error *error) {
    ARRAY(UnitLaunch) missing = {0};
    for (size_t i = 0; i < count; i++) {
        const Kernel *kernel = &recipes[i]->whole.kernel;
        UnitLaunches jobs = kernel_points(kernel, kernel_axes(kernel)) ? recipe_plan(recipes[i])
                                                                       : (UnitLaunches){0};
        for (size_t k = 0; k < jobs.count; k++) {
            ARRAY_PUSH(&missing, jobs.items[k]);
            phase->work += (int64_t)jobs.items[k].unit->kernel.code.count;
        }
    }
    bool ok = true;
    for (size_t first = 0; ok && first < missing.count; first += MODULE_KERNELS) {
        size_t rest = missing.count - first;
        ok = compile_module(modules, missing.items + first,
                            rest < MODULE_KERNELS ? rest : MODULE_KERNELS, error);
    }
    ARRAY_FREE(&missing);
    return ok;
}

/* The copy starts at the first element reached, so its buffer starts `offset` before that. */
static bool take_snapshots(Queue *queue, Recipe *recipe, Scratch *scratch, Error *error) {
    const Kernel *kernel = &recipe->whole.kernel;
    FOR_EACH(snapshot, &recipe->snapshots) {
        const Access *access = &kernel->accesses.items[snapshot->access];
        int64_t size = (int64_t)dtype_size(kernel->buffers.items[access->buffer]);
        int64_t offset = quantity_at(access->offset, recipe->sizes) * size;
        size_t bytes = (size_t)(access_span(kernel, access, recipe->sizes) * size);
        char *copy = scratch_take(scratch, bytes, error);
        char *original = recipe->buffers[snapshot->original];
        if (!copy || !queue_copy(queue, copy, original + offset, bytes, error)) {
            return false;
        }
        recipe->buffers[access->buffer] = copy - offset;
    }
    return true;
}

static bool take_sum_buffers(Recipe *recipe, const UnitLaunches *jobs, Scratch *scratch,
                             Error *error) {
    const Kernel *kernel = &jobs->items[0].unit->kernel;
    for (size_t i = recipe->whole.kernel.buffers.count; i < kernel->buffers.count; i++) {
        size_t bytes = (size_t)jobs->scratch_elements * dtype_size(kernel->buffers.items[i]);
        recipe->buffers[i] = scratch_take(scratch, bytes, error);
        if (!recipe->buffers[i]) {
            return false;
        }
    }
    return true;
}

static void append_cells(Text *arguments, const void *cells, size_t count) {
    if (count) {
        text_append_bytes(arguments, cells, count * sizeof(Number));
    }
}

static bool run_job(Queue *queue, const UnitLaunch *job, Header header, const Launch *launch,
                    Scratch *scratch, Error *error) {
    const Kernel *kernel = &job->unit->kernel;
    const Flow *flow = &job->unit->flow;
    Grid grid = tiling_grid(kernel, flow, &job->tiling, launch->sizes);
    size_t work_bytes = emit_work_bytes(kernel, flow, &job->tiling, grid, launch->sizes);
    header.parts = grid.parts;
    header.work = work_bytes ? scratch_take(scratch, work_bytes, error) : NULL;
    bool ok = header.work || !work_bytes;

    Text arguments = {0};
    text_append_bytes(&arguments, &header, sizeof header);
    append_cells(&arguments, launch->buffers, kernel->buffers.count);
    append_cells(&arguments, launch->sizes, (size_t)kernel->size_count);
    append_cells(&arguments, launch->scalars, (size_t)kernel->scalar_count);
    const Variant *variant = job_variant(job);
    for (size_t i = 0; ok && i < variant->stages.count; i++) {
        int64_t parts = variant->stages.items[i].gathers ? 1 : grid.parts;
        ok = queue_launch(queue, variant->functions[i], parts, grid.tiles,
                          tiling_threads(&job->tiling), arguments.bytes, arguments.length, error);
    }
    text_free(&arguments);
    return ok;
}

bool launch_recipe(Queue *queue, Modules *modules, Recipe *recipe, const Launch *launch,
                   Error *error) {
    SCRATCH(scratch, &queue->heap);
    Header header = {.fault = queue->fault, .live_scalars = launch->live_scalars};
    recipe_set_launch(recipe, launch);
    if (!take_snapshots(queue, recipe, &scratch, error)) {
        return false;
    }
    UnitLaunches jobs = recipe_plan(recipe);
    Launch completed = {recipe->buffers, recipe->sizes, .scalars = launch->scalars};
    bool ok = take_sum_buffers(recipe, &jobs, &scratch, error);
    for (const UnitLaunch *job = jobs.items; ok && job < jobs.items + jobs.count; job++) {
        ok = (job_variant(job) || compile_module(modules, job, 1, error)) &&
             run_job(queue, job, header, &completed, &scratch, error);
    }
    return ok && (!recipe->whole.flow.can_fault || queue_check_fault(queue, error));
}
