#include "kernels/cuda/emit/sweep.h"

#include <string.h>

#include "kernels/cuda/emit/scalar.h"

/* A resident row gives a thread a few terms. Otherwise there is no bound, and float32 would drift.
 */
DType sweep_fold_dtype(const Writer *writer, const Instruction *reduction) {
    bool unbounded = reduction->which == REDUCTION_SUM && !writer->tiling->resident;
    return unbounded && dtype_is_floating(reduction->dtype) ? DTYPE_FLOAT64 : reduction->dtype;
}

const char *sweep_fold(Writer *writer, int index) {
    bool has_lanes = writer_has_lanes(writer, writer->flow->kept);
    return PHRASE(writer, "fold%d%s", index, has_lanes ? "[lane]" : "");
}

void write_fold(Writer *writer, int index, const char *loop, const char *fold, const char *term) {
    const Instruction *reduction = &writer->kernel->code.items[index];
    write_line(writer, "%s%s = %s(%s, %s);", loop, fold,
               scalar_fold(&writer->arena, reduction->which, sweep_fold_dtype(writer, reduction)),
               fold, term);
}

static bool steps_can_overrun(const Writer *writer) {
    const Tiling *tiling = writer->tiling;
    AxisSet looped = writer->flow->looped;
    if (!tiling->resident && tiling->steps == 1) {
        return false;
    }
    int width = writer_has_lanes(writer, looped) ? tiling->width : 1;
    return !extents_are_constant(writer->kernel, looped) ||
           kernel_points(writer->kernel, looped) % (width * tiling->steps * tiling->sweep_threads);
}

void write_steps_open(Writer *writer, const char *base, const char *condition) {
    write_line(writer, "STEPS(%d) {", writer->tiling->steps);
    write_line(writer, "const %s pack = %s + step * %d;", writer->index_type, base,
               writer->tiling->sweep_threads);
    if (steps_can_overrun(writer)) {
        write_line(writer, "if (%s%spack < length) {", condition ? condition : "",
                   condition ? " && " : "");
    } else if (condition) {
        write_line(writer, "if (%s) {", condition);
    }
    write_coordinates(writer, writer->flow->looped, "pack");
}

void write_steps_close(Writer *writer, const char *condition) {
    if (condition || steps_can_overrun(writer)) {
        write_line(writer, "}");
    }
    write_line(writer, "}");
}

static void write_lane(Writer *writer, int index) {
    const Instruction *instruction = &writer->kernel->code.items[index];
    if (instruction->opcode == LOOP_STORE) {
        write_stage(writer, index, "", writer_value(writer, instruction->operands[0]));
    } else if (instruction->opcode == LOOP_REDUCE) {
        const char *fold = kernel_is_cross_sum(writer->kernel, instruction)
                               ? PHRASE(writer, "cross%d[step][lane]", index)
                               : sweep_fold(writer, index);
        write_fold(writer, index, "", fold, writer_value(writer, instruction->operands[0]));
    } else {
        write_line(writer, "const %s v%d = %s;", scalar_type(instruction->dtype), index,
                   writer_expression(writer, index));
    }
}

static void write_step(Writer *writer, const bool *needed) {
    const Kernel *kernel = writer->kernel;
    int count = (int)kernel->code.count;
    for (int i = 0; i < count; i++) {
        if (needed[i] && kernel->code.items[i].opcode == LOOP_STORE) {
            write_line(writer, "%s out%d;", writer_pack_type(writer, &kernel->code.items[i]), i);
        }
    }
    write_line(writer, "LANES(%d) {", writer->tiling->width);
    for (int i = 0; i < count; i++) {
        if (needed[i]) {
            write_lane(writer, i);
        }
    }
    write_line(writer, "}");
    for (int i = 0; i < count; i++) {
        if (needed[i] && kernel->code.items[i].opcode == LOOP_STORE) {
            write_store(writer, i, kernel_axes(kernel), NULL);
        }
    }
}

/* Every step's loads are issued before the first is used. */
static void write_loads(Writer *writer, const bool *needed, bool *fetched, const char *base,
                        const char *condition) {
    ARRAY(int) loads = {0};
    for (int i = 0; i < (int)writer->kernel->code.count; i++) {
        const Instruction *instruction = &writer->kernel->code.items[i];
        if (needed[i] && !fetched[i] && instruction->opcode == LOOP_LOAD) {
            write_line(writer, "%s in%d[%d];", writer_pack_type(writer, instruction), i,
                       writer->tiling->steps);
            ARRAY_PUSH(&loads, i);
            fetched[i] = writer->tiling->resident;
        }
    }
    if (loads.count) {
        write_steps_open(writer, base, condition);
        FOR_EACH(index, &loads) {
            write_fetch(writer, *index);
        }
        write_steps_close(writer, condition);
    }
    ARRAY_FREE(&loads);
}

void write_sweep(Writer *writer, int pass, bool *fetched) {
    const Tiling *tiling = writer->tiling;
    size_t count = writer->kernel->code.count;
    bool *needed = ARENA_ARRAY(&writer->arena, bool, count);
    flow_mark_sweep(writer->flow, writer->kernel, pass, needed);
    if (!count || !memchr(needed, true, count)) {
        return;
    }
    bool rows_overrun = tiling->row_threads > 1;
    const char *base = tiling->resident ? "sweeper" : "base";
    const char *condition = tiling->resident && rows_overrun ? "live" : NULL;
    if (!tiling->resident) {
        int round = tiling->steps * tiling->sweep_threads;
        write_line(writer,
                   "for (%s base = blockIdx.x * %d + sweeper; %sbase < length; "
                   "base += gridDim.x * %d) {",
                   writer->index_type, round, rows_overrun ? "live && " : "", round);
    }
    write_loads(writer, needed, fetched, base, condition);
    write_steps_open(writer, base, condition);
    write_step(writer, needed);
    write_steps_close(writer, condition);
    if (!tiling->resident) {
        write_line(writer, "}");
    }
}
