#include "kernels/cpu/emit.h"

#include <inttypes.h>

#include "base/memory.h"
#include "kernels/cpu/cost.h"
#include "kernels/cpu/emit_reduction.h"
#include "kernels/cpu/emit_step.h"
#include "kernels/cpu/short_nan.h"

enum {
    LIGHT_NEST = 70,      /* up to this cost a loop is unrolled four times, and otherwise twice */
    WORTH_ALIGNING = 256, /* the least length of a row */
    PREFETCH_BYTES = 2048,
};

static void open_loop(Emitter *emitter, int axis) {
    emit_line(emitter, "for (i64 i%d = begin%d; i%d < end%d; i%d++) {", axis, axis, axis, axis,
              axis);
}

static void close_loops(Emitter *emitter, int depth) {
    while (emitter->depth > depth) {
        emit_line(emitter, "}");
    }
}

/* Prints the nest's steps that belong just inside the loop over `axis`; NONE means outside all. */
static void emit_steps(Emitter *emitter, const Nest *nest, int axis) {
    const Stage *stage = emitter->stage;
    FOR_EACH(step, &nest->steps) {
        const Instruction *instruction = &emitter->code[step->instruction];
        AxisSet axes = (step->recalled ? instruction->varies : instruction_domain(instruction)) &
                       ~stage->outer;
        if ((stage_is_along_vector(stage, axes) ? stage->vector_axis : last_axis(axes)) == axis) {
            emit_step(emitter, *step);
        }
    }
}

static bool accumulates(const Emitter *emitter, const StageStep *step) {
    return emitter->code[step->instruction].opcode == LOOP_REDUCE && !step->recalled;
}

static void each_reduction(Emitter *emitter, const Nest *nest, void (*emit)(Emitter *, int)) {
    FOR_EACH(step, &nest->steps) {
        if (accumulates(emitter, step)) {
            emit(emitter, step->instruction);
        }
    }
}

/* Even a long body gains by a second copy: its chains are too long for the processor to overlap
 * iterations, and one vector of 16-bit results is too little of a cache line to stream well. */
static int unroll_factor(const Emitter *emitter, const Nest *nest) {
    int copies = nest->cost <= LIGHT_NEST ? MAX_UNROLL : 2;
    while (copies > 1 &&
           copies * USUAL_LANES > planned_extent(emitter->kernel, emitter->stage->vector_axis)) {
        copies /= 2;
    }
    return emitter->stage->hot ? copies : 1;
}

/* In elements: a whole number of rows if they are short or have several passes. */
static const char *prefetch_distance(Emitter *emitter, const Instruction *load) {
    const Stage *stage = emitter->stage;
    int64_t ahead = PREFETCH_BYTES / (int64_t)dtype_size(load->dtype);
    int64_t row = planned_extent(emitter->kernel, stage->vector_axis);
    int across =
        last_axis(stage->has_local ? stage->outer : stage->axes & ~(1U << stage->vector_axis));
    if (across == NONE || (!stage->has_local && row > 2 * ahead)) {
        return quantity_text(emitter, (Quantity){.value = ahead});
    }
    const char *stride =
        quantity_text(emitter, emitter->kernel->accesses.items[load->which].strides[across]);
    return row >= ahead ? stride : FORMAT("%" PRId64 " * %s", ahead / row, stride);
}

static void emit_prefetches(Emitter *emitter, const Instruction *load) {
    for (int copy = 0; copy < emitter->copies; copy++) {
        emit_line(emitter, "PREFETCH(%s + %s, %d);", buffer_address(emitter, load, copy),
                  prefetch_distance(emitter, load), copy);
    }
}

static void emit_vector_loop(Emitter *emitter, const Nest *nest, const char *end, int copies,
                             bool partial) {
    int axis = emitter->stage->vector_axis;
    const char *step = copies > 1 ? FORMAT("%d * LANES", copies) : "LANES";
    if (partial) {
        emit_line(emitter, "for (; i%d < %s; i%d += LANES) {", axis, end, axis);
        emit_line(emitter, "i64 count = %s - i%d;", end, axis);
    } else {
        emit_line(emitter, "for (; i%d <= %s - %s; i%d += %s) {", axis, end, step, axis, step);
    }
    emitter->copies = copies;
    emitter->partial = partial;
    FOR_EACH(load, &nest->prefetches) {
        if (!partial) {
            emit_prefetches(emitter, &emitter->code[*load]);
        }
    }
    emit_steps(emitter, nest, axis);
    emitter->copies = 1;
    emitter->partial = false;
    emit_line(emitter, "}");
}

static int most_lanes(const Stage *stage) {
    return stage->width == 'z' ? MAX_LANES : USUAL_LANES;
}

static bool is_ragged(const Emitter *emitter) {
    Quantity extent = emitter->kernel->extents[emitter->stage->vector_axis];
    return extent.parameter || extent.value % most_lanes(emitter->stage);
}

/* A loop of full vectors, and one for what it leaves. Either goes if the other can do it all. */
static void emit_vector_loops(Emitter *emitter, const Nest *nest, const char *end, int copies) {
    Quantity extent = emitter->kernel->extents[emitter->stage->vector_axis];
    bool ragged = is_ragged(emitter);
    if (!ragged || (emitter->stage->hot && (extent.parameter || extent.value > USUAL_LANES))) {
        emit_vector_loop(emitter, nest, end, copies, false);
    }
    if (ragged || extent.value % (copies * most_lanes(emitter->stage))) {
        emit_vector_loop(emitter, nest, end, 1, ragged);
    }
}

static bool sums_along_vector(const Emitter *emitter, const Nest *nest) {
    FOR_EACH(step, &nest->steps) {
        const Instruction *instruction = &emitter->code[step->instruction];
        if (accumulates(emitter, step) && instruction->which == REDUCTION_SUM &&
            dtype_is_floating(instruction->dtype) &&
            stage_is_along_vector(emitter->stage, instruction->over)) {
            return true;
        }
    }
    return false;
}

/* The store to whose cache lines the nest's rows should be aligned, if there is one. A nest that
 * accumulates has none, as the order of its additions must not follow addresses. */
static const Instruction *store_to_align(const Emitter *emitter, const Nest *nest) {
    Quantity extent = emitter->kernel->extents[emitter->stage->vector_axis];
    if (!is_ragged(emitter) || extent.value < WORTH_ALIGNING) {
        return NULL;
    }
    const Instruction *store = NULL;
    FOR_EACH(step, &nest->steps) {
        if (accumulates(emitter, step)) {
            return NULL;
        }
        if (emitter->stage->residences[step->instruction].streams) {
            store = &emitter->code[step->instruction];
        }
    }
    return store;
}

/* The vector axis is one run, unless it is cut for one of two reasons. A long sum is folded into
 * its float64 total after each run, so that it does not drift. And a row that starts inside a cache
 * line first runs to the end of that line, since only aligned stores can bypass the cache. */
static void emit_runs(Emitter *emitter, const Nest *nest) {
    int axis = emitter->stage->vector_axis;
    int copies = unroll_factor(emitter, nest);
    int vectors = MAX_DEPTH * copies;
    const Instruction *aligned = store_to_align(emitter, nest);
    bool cut = aligned || (sums_along_vector(emitter, nest) &&
                           !has_few_points(emitter->kernel, 1U << axis, vectors * USUAL_LANES));
    const char *index = FORMAT("i%d", axis);
    const char *end = FORMAT("end%d", axis);
    emit_line(emitter, "{");
    emit_line(emitter, "i64 %s = begin%d;", index, axis);
    if (aligned) {
        emit_line(emitter, "i64 stop = least(%s + LEAD(%s, stream_mask), %s);", index,
                  buffer_address(emitter, aligned, 0), end);
        emit_line(emitter, "for (; %s < %s; %s = stop, stop = %s) {", index, end, index, end);
    } else if (cut) {
        emit_line(emitter, "while (%s < %s) {", index, end);
        emit_line(emitter, "i64 stop = least(%s + %d * LANES, %s);", index, vectors, end);
    }
    each_reduction(emitter, nest, emit_run_start);
    emit_vector_loops(emitter, nest, cut ? "stop" : end, copies);
    FOR_EACH(step, &nest->steps) {
        if (accumulates(emitter, step)) {
            emit_run_end(emitter, step->instruction, !cut && nest->axes == 1U << axis);
        }
    }
}

static void emit_nest(Emitter *emitter, const Nest *nest) {
    int depth = emitter->depth;
    each_reduction(emitter, nest, emit_reduction_start);
    emit_steps(emitter, nest, NONE);
    for (int axis = 0; axis < emitter->kernel->axis_count; axis++) {
        if (axis_in(nest->axes, axis) && axis != emitter->stage->vector_axis) {
            open_loop(emitter, axis);
            emit_steps(emitter, nest, axis);
        }
    }
    if (stage_is_along_vector(emitter->stage, nest->axes)) {
        emit_runs(emitter, nest);
    }
    close_loops(emitter, depth);
    each_reduction(emitter, nest, emit_reduction_end);
}

/* Prints the values that need no nest. Those of pass 0 go just inside the loop over `axis`. */
static void emit_loose_values(Emitter *emitter, int pass, int axis) {
    for (int i = 0; i < (int)emitter->kernel->code.count; i++) {
        const Residence *residence = &emitter->stage->residences[i];
        if (residence->needed && residence->home == NONE && residence->pass == pass &&
            (pass || last_axis(emitter->code[i].varies) == axis)) {
            emit_step(emitter, (StageStep){.instruction = i});
        }
    }
}

static void emit_loops(Emitter *emitter) {
    emit_loose_values(emitter, 0, NONE);
    for (int axis = 0; axis < emitter->kernel->axis_count; axis++) {
        if (axis_in(emitter->stage->outer, axis)) {
            open_loop(emitter, axis);
            emit_loose_values(emitter, 0, axis);
        }
    }
    int pass = 0;
    FOR_EACH(nest, &emitter->stage->nests) {
        while (pass < nest->pass) {
            emit_loose_values(emitter, ++pass, NONE);
        }
        emit_nest(emitter, nest);
    }
    close_loops(emitter, 1);
}

static void declare_bounds(Emitter *emitter) {
    for (int axis = 0; axis < emitter->kernel->axis_count; axis++) {
        if (axis_in(emitter->stage->whole, axis)) {
            emit_line(emitter, "const i64 begin%d = 0, end%d = %s;", axis, axis,
                      quantity_text(emitter, emitter->kernel->extents[axis]));
        } else if (axis_in(emitter->stage->axes, axis)) {
            emit_line(emitter, "const i64 begin%d = box->begin[%d], end%d = box->end[%d];", axis,
                      axis, axis, axis);
        }
    }
}

static void declare_buffers(Emitter *emitter) {
    const Kernel *kernel = emitter->kernel;
    bool *used = NEW_ARRAY(bool, kernel->buffers.count);
    for (size_t i = 0; i < kernel->code.count; i++) {
        const Instruction *instruction = &emitter->code[i];
        if (emitter->stage->residences[i].needed && instruction_uses_memory(instruction)) {
            used[kernel->accesses.items[instruction->which].buffer] = true;
        }
    }
    for (size_t i = 0; i < kernel->buffers.count; i++) {
        if (used[i]) {
            emit_line(emitter, "%s *b%zu = box->buffers[%zu];",
                      memory_type(kernel->buffers.items[i]), i, i);
        }
    }
    free(used);
}

static void declare_slots(Emitter *emitter) {
    const Stage *stage = emitter->stage;
    for (size_t i = 0; i < stage->slots.count; i++) {
        const Slot *slot = &stage->slots.items[i];
        emit_line(emitter, "%s *t%zu = box->slots[%zu].data;", memory_type(slot->dtype), i, i);
        for (int axis = 0; axis < emitter->kernel->axis_count; axis++) {
            if (axis_in(slot->axes, axis) && axis != stage->vector_axis) {
                emit_line(emitter, "i64 t%zu_%d = box->slots[%zu].strides[%d];", i, axis, i, axis);
            }
        }
    }
}

void emit_stage(const Pipeline *pipeline, const Stage *stage, const char *name, Text *out) {
    const Kernel *kernel = &pipeline->kernel;
    Text rest = {0};
    Emitter emitter = {.pipeline = pipeline,
                       .kernel = kernel,
                       .code = kernel->code.items,
                       .stage = stage,
                       .out = &rest,
                       .depth = 1,
                       .sizes_used = NEW_ARRAY(bool, (size_t)kernel->size_count),
                       .short_nans = find_short_nans(kernel, stage),
                       .copies = 1};
    declare_bounds(&emitter);
    declare_buffers(&emitter);
    declare_slots(&emitter);
    if (stage->streams) {
        emit_line(&emitter, "u64 stream_mask = box->stream_mask;");
    }
    emit_line(&emitter, "unsigned faults = 0;");
    emit_loops(&emitter);
    emit_line(&emitter, "return faults;");

    text_format(out, "%sunsigned %s(const Box *box) {\n", stage->hot ? "HOT " : "", name);
    text_format(out, "    enum { LANES = LANES_%c };\n", stage->width);
    for (int size = 0; size < kernel->size_count; size++) {
        if (emitter.sizes_used[size]) {
            text_format(out, "    const i64 s%d = box->sizes[%d];\n", size, size);
        }
    }
    text_format(out, "%s}\n", rest.bytes);
    text_free(&rest);
    free(emitter.sizes_used);
    free(emitter.short_nans);
    arena_release(&emitter.strings);
}
