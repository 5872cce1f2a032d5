#include "kernels/cpu/launch.h"

#include <stdatomic.h>

#include "kernels/cpu/slots.h"

enum {
    STREAM_ALIGNMENT = 32,
};

typedef struct {
    const Stage *stage;
    Box box; /* less its bounds and slots */
    Tiling tiling;
    Slots slots;
    atomic_uint faults;
} StageRun;

static void run_task(void *context, int64_t task, int thread) {
    StageRun *run = context;
    const Tiling *tiling = &run->tiling;
    int last = last_axis(run->stage->axes);
    BoxPlace place = {.views = slots_of_thread(&run->slots, thread)};
    Point first_box = {0};
    Point box_counts = tiling->boxes;
    for (int axis = last; axis >= 0 && tiling->task_count > 1; axis--) {
        int64_t parts = tiling->parts.at[axis];
        int64_t part = place.part.at[axis] = task % parts;
        task /= parts;
        first_box.at[axis] = tiling->boxes.at[axis] * part / parts;
        box_counts.at[axis] = tiling->boxes.at[axis] * (part + 1) / parts - first_box.at[axis];
    }
    Box box = run->box;
    box.slots = place.views;
    Point index = {0};
    unsigned faults = 0;
    do {
        for (int axis = 0; axis <= last; axis++) {
            int64_t tile = tiling->tile.at[axis];
            box.begin[axis] = place.first.at[axis] = (first_box.at[axis] + index.at[axis]) * tile;
            int64_t rest = tiling->extents.at[axis] - box.begin[axis];
            place.counts.at[axis] = rest < tile ? rest : tile;
            box.end[axis] = box.begin[axis] + place.counts.at[axis];
        }
        slots_prepare(&run->slots, &place);
        faults |= run->stage->function(&box);
        slots_drain(&run->slots, &place);
    } while (point_advance(&index, &box_counts, run->stage->axes));
#if defined(__x86_64__)
    __builtin_ia32_sfence(); /* streaming stores are not ordered by the pool's atomics */
#endif
    if (faults) {
        run->faults |= faults;
    }
}

bool launcher_report(unsigned faults, Error *error) {
    return !faults || device_fault((Fault)__builtin_ctz(faults), error);
}

static bool run_stage(const Launcher *launcher, const Pipeline *pipeline, const Stage *stage,
                      const Box *box, Error *error) {
    if (stage->whole == stage->axes && !stage->slots.count) {
        return launcher_report(stage->function(box), error);
    }
    StageRun run = {.stage = stage, .box = *box};
    run.slots = (Slots){&pipeline->kernel, stage, &run.tiling, .box = box};
    tiling_choose(&run.tiling, pipeline, stage, box->sizes);
    int64_t tasks = run.tiling.task_count;
    if (point_product(&run.tiling.extents, stage->axes) * stage->point_bytes >
        launcher->streaming_bytes) {
        run.box.stream_mask = STREAM_ALIGNMENT - 1;
    }
    Job job = {run_task, &run, tasks,
               tasks < launcher->thread_count ? (int)tasks : launcher->thread_count};
    if (!slots_open(&run.slots, launcher->allocator, job.thread_count, error)) {
        return false;
    }
    pool_run(launcher->pool, &job);
    slots_close(&run.slots, launcher->allocator);
    return launcher_report(run.faults, error);
}

static bool run_stages(const Launcher *launcher, const Pipeline *pipeline, const Launch *launch,
                       Error *error) {
    /* A stage that is called with this very box has its bounds in its source. */
    Box box = {launch->buffers, launch->sizes, launch->scalars, .stream_mask = UINTPTR_MAX};
    FOR_EACH(stage, &pipeline->stages) {
        if (!run_stage(launcher, pipeline, stage, &box, error)) {
            return false;
        }
    }
    return true;
}

/* Lays the temporaries out from `used` on, and returns where they end. `buffers` may be NULL. */
static size_t place_temporaries(const Pipeline *pipeline, const Point *extents, size_t used,
                                void **buffers) {
    size_t buffer = pipeline->kernel.buffers.count - pipeline->temporaries.count;
    FOR_EACH(axes, &pipeline->temporaries) {
        size_t size = dtype_size(pipeline->kernel.buffers.items[buffer]);
        size_t offset = allocator_reserve(&used, (size_t)point_product(extents, *axes) * size);
        if (buffers) {
            buffers[buffer] = (char *)buffers + offset;
        }
        buffer++;
    }
    return used;
}

/* One block holds the longer list of buffers, the longer list of sizes, and the temporaries. */
static bool run_with_temporaries(const Launcher *launcher, const Pipeline *pipeline,
                                 const Launch *launch, Error *error) {
    const Kernel *kernel = &pipeline->kernel;
    Point extents = {0};
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        extents.at[axis] = quantity_at(kernel->extents[axis], launch->sizes);
    }
    size_t list_bytes = 0;
    allocator_reserve(&list_bytes, kernel->buffers.count * sizeof(void *));
    size_t sizes_offset =
        allocator_reserve(&list_bytes, (size_t)kernel->size_count * sizeof(int64_t));
    size_t bytes = place_temporaries(pipeline, &extents, list_bytes, NULL);
    void **buffers = allocator_take(launcher->allocator, bytes, error);
    if (!buffers) {
        return false;
    }
    for (size_t i = 0; i < kernel->buffers.count - pipeline->temporaries.count; i++) {
        buffers[i] = launch->buffers[i];
    }
    place_temporaries(pipeline, &extents, list_bytes, buffers);

    int64_t *sizes = (int64_t *)((char *)buffers + sizes_offset);
    size_t size = 0;
    for (; size < (size_t)kernel->size_count - pipeline->products.count; size++) {
        sizes[size] = launch->sizes[size];
    }
    FOR_EACH(axes, &pipeline->products) {
        sizes[size++] = point_product(&extents, *axes);
    }
    bool ok = run_stages(launcher, pipeline, &(Launch){buffers, sizes, .scalars = launch->scalars},
                         error);
    allocator_give(launcher->allocator, buffers, bytes);
    return ok;
}

bool launcher_run(const Launcher *launcher, const Pipeline *pipeline, const Launch *launch,
                  Error *error) {
    if (pipeline->temporaries.count) {
        return run_with_temporaries(launcher, pipeline, launch, error);
    }
    return run_stages(launcher, pipeline, launch, error);
}
