#include "kernels/cpu/follower.h"

#include <string.h>

static const Pipeline *pipeline_of(const Epilogue *epilogue) {
    return (const Pipeline *)epilogue->executable;
}

/* The kernel has an axis of rows and one of columns, or one axis for both. */
static bool reads_in_order(const Epilogue *epilogue, const Instruction *instruction,
                           int64_t width) {
    const Kernel *kernel = &pipeline_of(epilogue)->kernel;
    const Access *access = &kernel->accesses.items[instruction->which];
    const int64_t *sizes = epilogue->launch.sizes;
    return (size_t)access->buffer != epilogue->result ||
           (instruction->opcode == LOOP_LOAD && quantity_at(access->offset, sizes) == 0 &&
            quantity_at(access->strides[kernel->axis_count - 1], sizes) == 1 &&
            (kernel->axis_count == 1 || quantity_at(access->strides[0], sizes) == width));
}

static bool can_be_cut_into_rows(const Pipeline *pipeline, const int64_t *sizes) {
    const Kernel *kernel = &pipeline->kernel;
    const Stage *stage = pipeline->stages.items;
    int last = kernel->axis_count - 1;
    if (pipeline->stages.count != 1 || kernel->reduced || pipeline->temporaries.count || last < 0 ||
        last > 1 || stage->axes != kernel_axes(kernel) || axis_in(stage->whole, 0) ||
        stage->vector_axis != last) {
        return false;
    }
    bool only_keeps = true;
    FOR_EACH(slot, &stage->slots) {
        only_keeps &= slot->kind == SLOT_KEPT;
    }
    Tiling tiling;
    tiling_choose(&tiling, pipeline, stage, sizes);
    return only_keeps && (last == 0 || tiling.boxes.at[1] == 1);
}

bool follower_suits(const Epilogue *epilogue, int64_t rows, int64_t width) {
    const Kernel *kernel = &pipeline_of(epilogue)->kernel;
    const int64_t *sizes = epilogue->launch.sizes;
    if (!can_be_cut_into_rows(pipeline_of(epilogue), sizes)) {
        return false;
    }
    /* Along its vectors, a kernel may only be cut at a multiple of VECTOR_QUANTUM. */
    int64_t outer = quantity_at(kernel->extents[0], sizes);
    bool suits = kernel->axis_count == 1
                     ? outer == rows * width && width % VECTOR_QUANTUM == 0
                     : outer == rows && quantity_at(kernel->extents[1], sizes) == width;
    FOR_EACH(instruction, &kernel->code) {
        suits &=
            instruction->opcode != LOOP_REDUCE &&
            (!instruction_uses_memory(instruction) || reads_in_order(epilogue, instruction, width));
    }
    return suits;
}

bool follower_open(Follower *follower, const Launcher *launcher, const Epilogue *epilogue,
                   int64_t width, Error *error) {
    const Pipeline *pipeline = pipeline_of(epilogue);
    const Launch *launch = &epilogue->launch;
    *follower = (Follower){
        epilogue, pipeline, width,
        .box = {launch->buffers, launch->sizes, launch->scalars, .stream_mask = UINTPTR_MAX}};
    tiling_choose(&follower->tiling, pipeline, pipeline->stages.items, launch->sizes);
    follower->slots = (Slots){&pipeline->kernel, pipeline->stages.items, &follower->tiling,
                              .box = &follower->box};
    follower->list_bytes =
        (size_t)launcher->thread_count * pipeline->kernel.buffers.count * sizeof(void *);
    follower->buffer_lists = allocator_take(launcher->allocator, follower->list_bytes, error);
    if (follower->buffer_lists &&
        slots_open(&follower->slots, launcher->allocator, launcher->thread_count, error)) {
        return true;
    }
    allocator_give(launcher->allocator, follower->buffer_lists, follower->list_bytes);
    return false;
}

bool follower_close(Follower *follower, const Launcher *launcher, Error *error) {
    slots_close(&follower->slots, launcher->allocator);
    allocator_give(launcher->allocator, follower->buffer_lists, follower->list_bytes);
    return launcher_report(follower->faults, error);
}

void follower_run(Follower *follower, int thread, const float *band, int64_t first, int64_t count) {
    const Kernel *kernel = &follower->pipeline->kernel;
    void **buffers = follower->buffer_lists + (size_t)thread * kernel->buffers.count;
    memcpy(buffers, follower->box.buffers, kernel->buffers.count * sizeof *buffers);

    /* The kernel counts from the result's first row, so that is placed before the band. */
    uintptr_t skipped = (uintptr_t)(first * follower->width) * sizeof *band;
    buffers[follower->epilogue->result] = (void *)((uintptr_t)band - skipped);
    Box box = follower->box;
    box.buffers = buffers;
    box.slots = slots_of_thread(&follower->slots, thread);
    box.end[1] = follower->width;
    int64_t points_per_row = kernel->axis_count == 1 ? follower->width : 1;
    int64_t end = (first + count) * points_per_row;
    unsigned faults = 0;
    for (box.begin[0] = first * points_per_row; box.begin[0] < end; box.begin[0] = box.end[0]) {
        int64_t most = box.begin[0] + follower->tiling.tile.at[0];
        box.end[0] = most < end ? most : end;
        faults |= follower->pipeline->stages.items->function(&box);
    }
    if (faults) {
        follower->faults |= faults;
    }
    if (first == 0) {
        follower->has_run = true;
    }
}
