#include "kernels/cpu/launch.h"

#include <stdatomic.h>
#include <string.h>

#include "kernels/cpu/totals.h"
#include "kernels/cpu/transpose.h"

enum {
    STREAM_ALIGNMENT = 32,
    THREAD_GAP = 4096, /* keeps one thread's prefetches off the next one's slots */
};

typedef struct {
    SlotView view; /* less its data */
    size_t offset; /* within a thread's scratch */
    int64_t count;
    Totals totals; /* of a shared reduction */
} SlotPlan;

typedef struct {
    const Pipeline *pipeline;
    const Stage *stage;
    Box box; /* less its bounds and slots */
    Tiling tiling;
    SlotPlan *slots;
    char *scratch; /* for each thread, its SlotViews and then what they point at */
    size_t scratch_bytes;
    atomic_uint faults;
} StageRun;

/* Takes room from a block that is yet to be allocated, and returns its offset. */
static size_t reserve(size_t *used, size_t bytes) {
    size_t offset = *used;
    *used += (bytes + ALLOCATOR_ALIGNMENT - 1) / ALLOCATOR_ALIGNMENT * ALLOCATOR_ALIGNMENT;
    return offset;
}

static void move_packed(const StageRun *run, const Slot *slot, const SlotView *view,
                        const Point *first, const Point *counts) {
    const Kernel *kernel = &run->pipeline->kernel;
    const Instruction *instruction = &kernel->code.items[slot->instruction];
    int vector = run->stage->vector_axis;
    int dense = slot->dense_axis;
    size_t size = dtype_size(slot->dtype);
    int64_t strides[MAX_AXES];
    char *buffer =
        access_resolve(kernel, &kernel->accesses.items[instruction->which], &run->box, strides);
    buffer += point_offset(first, strides, slot->axes) * (int64_t)size;
    AxisSet others = slot->axes & ~(1U << vector | 1U << dense);
    Point index = {0};
    do {
        char *far = buffer + point_offset(&index, strides, others) * (int64_t)size;
        char *near =
            (char *)view->data + point_offset(&index, view->strides, others) * (int64_t)size;
        if (instruction->opcode == LOOP_LOAD) {
            transpose(&(Transposition){near, view->strides[dense], far, strides[vector],
                                       counts->at[vector], counts->at[dense], size, true});
        } else {
            transpose(&(Transposition){far, strides[vector], near, view->strides[dense],
                                       counts->at[dense], counts->at[vector], size, false});
        }
    } while (point_advance(&index, counts, others));
}

/* One box of a task. */
typedef struct {
    Point part;
    Point first;
    Point counts;
    SlotView *views;
} Place;

static void prepare_slots(const StageRun *run, const Place *place) {
    for (size_t i = 0; i < run->stage->slots.count; i++) {
        const Slot *slot = &run->stage->slots.items[i];
        const SlotPlan *plan = &run->slots[i];
        if (slot->kind == SLOT_TOTAL) {
            place->views[i].data =
                totals_at(&plan->totals, &run->tiling, &place->part, &place->first);
        } else if (slot->kind == SLOT_PARTIAL) {
            totals_clear_partial(&plan->totals, place->views[i].data, plan->count);
        } else if (slot->kind == SLOT_PACKED_LOAD) {
            move_packed(run, slot, &place->views[i], &place->first, &place->counts);
        }
    }
}

static void drain_slots(const StageRun *run, const Place *place) {
    for (size_t i = 0; i < run->stage->slots.count; i++) {
        const Slot *slot = &run->stage->slots.items[i];
        const Totals *totals = &run->slots[i].totals;
        if (slot->kind == SLOT_PARTIAL) {
            totals_add_partial(totals, totals_at(totals, &run->tiling, &place->part, &place->first),
                               &place->views[i], &place->counts);
        } else if (slot->kind == SLOT_PACKED_STORE) {
            move_packed(run, slot, &place->views[i], &place->first, &place->counts);
        }
    }
}

static SlotView *thread_views(const StageRun *run, int thread) {
    if (!run->scratch) {
        return NULL;
    }
    char *scratch = run->scratch + (size_t)thread * run->scratch_bytes;
    SlotView *views = (SlotView *)scratch;
    for (size_t i = 0; i < run->stage->slots.count; i++) {
        views[i] = run->slots[i].view;
        views[i].data = scratch + run->slots[i].offset;
    }
    return views;
}

static void run_task(void *context, int64_t task, int thread) {
    StageRun *run = context;
    const Tiling *tiling = &run->tiling;
    int last = last_axis(run->stage->axes);
    Place place = {.views = thread_views(run, thread)};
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
        prepare_slots(run, &place);
        faults |= run->stage->function(&box);
        drain_slots(run, &place);
    } while (point_advance(&index, &box_counts, run->stage->axes));
#if defined(__x86_64__)
    __builtin_ia32_sfence(); /* streaming stores are not ordered by the pool's atomics */
#endif
    if (faults) {
        run->faults |= faults;
    }
}

static bool is_shared(const Slot *slot) {
    return slot->kind == SLOT_PARTIAL || slot->kind == SLOT_TOTAL;
}

/* Returns the number of totals. */
static int64_t plan_slots(StageRun *run) {
    const Stage *stage = run->stage;
    int64_t total_count = 0;
    reserve(&run->scratch_bytes, stage->slots.count * sizeof(SlotView));
    for (size_t i = 0; i < stage->slots.count; i++) {
        const Slot *slot = &stage->slots.items[i];
        SlotPlan *plan = &run->slots[i];
        if (is_shared(slot)) {
            plan->totals = totals_plan(&run->pipeline->kernel.code.items[slot->instruction], stage,
                                       &run->tiling);
            total_count += plan->totals.size * plan->totals.copy_count;
        }
        if (slot->kind == SLOT_TOTAL) {
            memcpy(plan->view.strides, plan->totals.strides, sizeof plan->view.strides);
            plan->offset = 0;
            continue;
        }
        plan->count = tiling_lay_out_slot(&run->tiling, stage, slot, plan->view.strides);
        plan->offset = reserve(&run->scratch_bytes, (size_t)plan->count * dtype_size(slot->dtype));
    }
    reserve(&run->scratch_bytes, run->tiling.task_count > 1 ? THREAD_GAP : 0);
    return total_count;
}

static void start_totals(StageRun *run, Number *numbers) {
    for (size_t i = 0; i < run->stage->slots.count; i++) {
        Totals *totals = &run->slots[i].totals;
        if (is_shared(&run->stage->slots.items[i])) {
            totals->numbers = numbers;
            totals_clear(totals);
            numbers += totals->size * totals->copy_count;
        }
    }
}

static void finish_totals(const StageRun *run) {
    const Kernel *kernel = &run->pipeline->kernel;
    FOR_EACH(index, &run->stage->shared) {
        const Instruction *store = &kernel->code.items[*index];
        int64_t strides[MAX_AXES];
        char *to =
            access_resolve(kernel, &kernel->accesses.items[store->which], &run->box, strides);
        totals_finish(&run->slots[run->stage->placements[store->operands[0]].slot].totals,
                      &run->tiling, to, strides);
    }
}

static bool run_with_slots(const Launcher *launcher, StageRun *run, const Job *job, Error *error) {
    size_t plan_bytes = run->stage->slots.count * sizeof(SlotPlan);
    run->slots = allocator_take(launcher->allocator, plan_bytes, error);
    if (!run->slots) {
        return false;
    }
    size_t total_bytes = (size_t)plan_slots(run) * sizeof(Number);
    size_t scratch_bytes = run->scratch_bytes * (size_t)job->thread_count;
    run->scratch = allocator_take(launcher->allocator, scratch_bytes + total_bytes, error);
    if (run->scratch) {
        start_totals(run, (Number *)(run->scratch + scratch_bytes));
        pool_run(launcher->pool, job);
        finish_totals(run);
    }
    allocator_give(launcher->allocator, run->scratch, scratch_bytes + total_bytes);
    allocator_give(launcher->allocator, run->slots, plan_bytes);
    return run->scratch != NULL;
}

static bool report(unsigned faults, Error *error) {
    return !faults || device_fault((Fault)__builtin_ctz(faults), error);
}

static bool run_stage(const Launcher *launcher, const Pipeline *pipeline, const Stage *stage,
                      const Box *box, Error *error) {
    if (stage->whole == stage->axes && !stage->slots.count) {
        return report(stage->function(box), error);
    }
    StageRun run = {.pipeline = pipeline, .stage = stage, .box = *box};
    tiling_choose(&run.tiling, pipeline, stage, box->sizes);
    int64_t tasks = run.tiling.task_count;
    if (point_product(&run.tiling.extents, stage->axes) * stage->point_bytes >
        launcher->streaming_bytes) {
        run.box.stream_mask = STREAM_ALIGNMENT - 1;
    }
    Job job = {run_task, &run, tasks,
               tasks < launcher->thread_count ? (int)tasks : launcher->thread_count};
    if (!stage->slots.count) {
        pool_run(launcher->pool, &job);
    } else if (!run_with_slots(launcher, &run, &job, error)) {
        return false;
    }
    return report(run.faults, error);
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
        size_t offset = reserve(&used, (size_t)point_product(extents, *axes) * size);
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
    reserve(&list_bytes, kernel->buffers.count * sizeof(void *));
    size_t sizes_offset = reserve(&list_bytes, (size_t)kernel->size_count * sizeof(int64_t));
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
