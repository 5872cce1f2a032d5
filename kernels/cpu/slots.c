#include "kernels/cpu/slots.h"

#include <string.h>

#include "kernels/cpu/totals.h"
#include "kernels/cpu/transpose.h"

enum {
    THREAD_GAP = 4096, /* keeps one thread's prefetches off the next one's slots */
};

struct SlotPlan {
    SlotView view; /* less its data */
    size_t offset; /* within a thread's scratch */
    int64_t count;
    SlotView buffer; /* the caller's side of a packed access, or of a shared reduction */
    bool has_totals;
    Totals totals;
};

static bool is_packed(const Slot *slot) {
    return slot->kind == SLOT_PACKED_LOAD || slot->kind == SLOT_PACKED_STORE;
}

static SlotView resolve(const Slots *slots, int instruction) {
    const Kernel *kernel = slots->kernel;
    const Access *access = &kernel->accesses.items[kernel->code.items[instruction].which];
    SlotView buffer = {0};
    buffer.data = access_resolve(kernel, access, slots->box, buffer.strides);
    return buffer;
}

/* A box that spans the reduced axes has its part of the result whole. Totals would be as large as
 * the data then, and one thread would have to clear and store them. */
static bool needs_totals(const Slots *slots, const Slot *slot) {
    AxisSet over = slots->kernel->code.items[slot->instruction].over;
    return slot->kind == SLOT_TOTAL ||
           (slot->kind == SLOT_PARTIAL && point_product(&slots->tiling->boxes, over) > 1);
}

static void plan_slot(Slots *slots, const Slot *slot, SlotPlan *plan) {
    plan->has_totals = needs_totals(slots, slot);
    if (plan->has_totals) {
        plan->totals =
            totals_plan(&slots->kernel->code.items[slot->instruction], slots->stage, slots->tiling);
    }
    if (is_packed(slot)) {
        plan->buffer = resolve(slots, slot->instruction);
    }
    if (slot->kind == SLOT_TOTAL) {
        memcpy(plan->view.strides, plan->totals.strides, sizeof plan->view.strides);
        plan->offset = 0;
        return;
    }
    plan->count = tiling_lay_out_slot(slots->tiling, slots->stage, slot, plan->view.strides);
    plan->offset =
        allocator_reserve(&slots->thread_bytes, (size_t)plan->count * dtype_size(slot->dtype));
}

/* Returns the number of totals. */
static int64_t plan_slots(Slots *slots) {
    const Stage *stage = slots->stage;
    int64_t total_count = 0;
    allocator_reserve(&slots->thread_bytes, stage->slots.count * sizeof(SlotView));
    for (size_t i = 0; i < stage->slots.count; i++) {
        SlotPlan *plan = &slots->plans[i];
        plan_slot(slots, &stage->slots.items[i], plan);
        total_count += plan->has_totals ? plan->totals.size * plan->totals.copy_count : 0;
    }
    FOR_EACH(store, &stage->shared) {
        int reduction = slots->kernel->code.items[*store].operands[0];
        slots->plans[stage->residences[reduction].slot].buffer = resolve(slots, *store);
    }
    allocator_reserve(&slots->thread_bytes, slots->tiling->task_count > 1 ? THREAD_GAP : 0);
    return total_count;
}

static void start_totals(Slots *slots, Number *numbers) {
    for (size_t i = 0; i < slots->stage->slots.count; i++) {
        Totals *totals = &slots->plans[i].totals;
        if (slots->plans[i].has_totals) {
            totals->numbers = numbers;
            totals_clear(totals);
            numbers += totals->size * totals->copy_count;
        }
    }
}

static size_t plan_bytes(const Slots *slots) {
    return slots->stage->slots.count * sizeof(SlotPlan);
}

bool slots_open(Slots *slots, Allocator *allocator, int thread_count, Error *error) {
    if (!slots->stage->slots.count) {
        return true;
    }
    slots->plans = allocator_take(allocator, plan_bytes(slots), error);
    if (!slots->plans) {
        return false;
    }
    size_t total_bytes = (size_t)plan_slots(slots) * sizeof(Number);
    size_t totals_offset = slots->thread_bytes * (size_t)thread_count;
    slots->scratch_bytes = totals_offset + total_bytes;
    slots->scratch = allocator_take(allocator, slots->scratch_bytes, error);
    if (!slots->scratch) {
        allocator_give(allocator, slots->plans, plan_bytes(slots));
        return false;
    }
    start_totals(slots, (Number *)(slots->scratch + totals_offset));
    return true;
}

void slots_close(Slots *slots, Allocator *allocator) {
    if (!slots->stage->slots.count) {
        return;
    }
    for (size_t i = 0; i < slots->stage->slots.count; i++) {
        const SlotPlan *plan = &slots->plans[i];
        if (plan->has_totals) {
            totals_finish(&plan->totals, slots->tiling, plan->buffer.data, plan->buffer.strides);
        }
    }
    allocator_give(allocator, slots->scratch, slots->scratch_bytes);
    allocator_give(allocator, slots->plans, plan_bytes(slots));
}

SlotView *slots_of_thread(const Slots *slots, int thread) {
    if (!slots->scratch) {
        return NULL;
    }
    char *scratch = slots->scratch + (size_t)thread * slots->thread_bytes;
    SlotView *views = (SlotView *)scratch;
    for (size_t i = 0; i < slots->stage->slots.count; i++) {
        views[i] = slots->plans[i].view;
        views[i].data = scratch + slots->plans[i].offset;
    }
    return views;
}

static char *element_at(const SlotView *view, const Slot *slot, const Point *index) {
    int64_t offset = point_offset(index, view->strides, slot->axes);
    return (char *)view->data + offset * (int64_t)dtype_size(slot->dtype);
}

/* The part of the slot's buffer that the box covers. */
static SlotView buffer_within(const Slots *slots, size_t which, const BoxPlace *place) {
    SlotView buffer = slots->plans[which].buffer;
    buffer.data = element_at(&buffer, &slots->stage->slots.items[which], &place->first);
    return buffer;
}

static void move_packed(const Slots *slots, size_t which, const BoxPlace *place) {
    const Slot *slot = &slots->stage->slots.items[which];
    const SlotView *view = &place->views[which];
    SlotView buffer = buffer_within(slots, which, place);
    const int64_t *counts = place->counts.at;
    int vector = slots->stage->vector_axis;
    int dense = slot->dense_axis;
    size_t size = dtype_size(slot->dtype);
    Point index = {0};
    do {
        char *far = element_at(&buffer, slot, &index);
        char *near = element_at(view, slot, &index);
        if (slot->kind == SLOT_PACKED_LOAD) {
            transpose(&(Transposition){near, view->strides[dense], far, buffer.strides[vector],
                                       counts[vector], counts[dense], size, true});
        } else {
            transpose(&(Transposition){far, buffer.strides[vector], near, view->strides[dense],
                                       counts[dense], counts[vector], size, false});
        }
    } while (point_advance(&index, &place->counts, slot->axes & ~(1U << vector | 1U << dense)));
}

static void store_whole_result(const Slots *slots, size_t which, const BoxPlace *place) {
    const Slot *slot = &slots->stage->slots.items[which];
    SlotView buffer = buffer_within(slots, which, place);
    int vector = slots->stage->vector_axis;
    size_t count = (size_t)place->counts.at[vector];
    size_t size = dtype_size(slot->dtype);
    size_t step = (size_t)buffer.strides[vector] * size;
    Point row = {0};
    do {
        char *to = element_at(&buffer, slot, &row);
        const char *from = element_at(&place->views[which], slot, &row);
        if (step == size) {
            memcpy(to, from, count * size);
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            memcpy(to + i * step, from + i * size, size);
        }
    } while (point_advance(&row, &place->counts, slot->axes & ~(1U << vector)));
}

void slots_prepare(const Slots *slots, const BoxPlace *place) {
    for (size_t i = 0; i < slots->stage->slots.count; i++) {
        const Slot *slot = &slots->stage->slots.items[i];
        const SlotPlan *plan = &slots->plans[i];
        if (slot->kind == SLOT_TOTAL) {
            place->views[i].data =
                totals_at(&plan->totals, slots->tiling, &place->part, &place->first);
        } else if (slot->kind == SLOT_PARTIAL) {
            totals_clear_partial(&slots->kernel->code.items[slot->instruction],
                                 place->views[i].data, plan->count);
        } else if (slot->kind == SLOT_PACKED_LOAD) {
            move_packed(slots, i, place);
        }
    }
}

void slots_drain(const Slots *slots, const BoxPlace *place) {
    for (size_t i = 0; i < slots->stage->slots.count; i++) {
        SlotKind kind = slots->stage->slots.items[i].kind;
        const SlotPlan *plan = &slots->plans[i];
        if (kind == SLOT_PARTIAL && plan->has_totals) {
            Number *first = totals_at(&plan->totals, slots->tiling, &place->part, &place->first);
            totals_add_partial(&plan->totals, first, &place->views[i], &place->counts);
        } else if (kind == SLOT_PARTIAL) {
            store_whole_result(slots, i, place);
        } else if (kind == SLOT_PACKED_STORE) {
            move_packed(slots, i, place);
        }
    }
}
