/* A stage is a loop over rows. In it, the values of a row alternate with sweeps along the row, and
 * after each sweep the threads exchange what they have folded. */
#include "kernels/cuda/emit/emit.h"

#include "kernels/cuda/emit/rewrite.h"
#include "kernels/cuda/emit/scalar.h"
#include "kernels/cuda/emit/sweep.h"

const char *emit_prelude(void) {
    static const char source[] = {
#include "kernels/cuda/emit/prelude.cuh.inc"
    };
    return source;
}

static const Instruction *instruction_at(const Writer *writer, int index) {
    return &writer->kernel->code.items[index];
}

static int instruction_count(const Writer *writer) {
    return (int)writer->kernel->code.count;
}

static int reductions_before(const Kernel *kernel, size_t index) {
    int count = 0;
    for (size_t i = 0; i < index; i++) {
        count += kernel->code.items[i].opcode == LOOP_REDUCE;
    }
    return count;
}

/* Work memory holds, for each reduction, a line of cells for each part and one for the totals. */
size_t emit_work_bytes(const Kernel *kernel, const Flow *flow, const Tiling *tiling, Grid grid,
                       const int64_t *sizes) {
    int64_t lines =
        tiling->split ? reductions_before(kernel, kernel->code.count) * (grid.parts + 1) : 0;
    return (size_t)(lines * points_at(kernel, flow->kept, sizes)) * sizeof(Number);
}

static const char *work_cell(Writer *writer, int index, const char *part) {
    const char *cell = PHRASE(writer, "(%d * (a.header.parts + 1) + %s) * rows + row",
                              reductions_before(writer->kernel, index), part);
    if (writer_has_lanes(writer, writer->flow->kept)) {
        cell = PHRASE(writer, "(%s) * %d + lane", cell, writer->tiling->width);
    }
    DType dtype = sweep_fold_dtype(writer, instruction_at(writer, index));
    return PHRASE(writer, "%s, a.header.work + %s", scalar_type(dtype), cell);
}

/* Declares a variable that has lanes if it varies along the innermost axis. */
static void write_variable(Writer *writer, DType dtype, const char *name, AxisSet varies,
                           const char *value) {
    if (writer_has_lanes(writer, varies)) {
        write_line(writer, "%s %s[%d];", scalar_type(dtype), name, writer->tiling->width);
        write_line(writer, "%s%s[lane] = %s;", writer_lane_loop(writer, varies), name, value);
    } else {
        write_line(writer, "%s %s = %s;", scalar_type(dtype), name, value);
    }
}

static void write_row_value(Writer *writer, int index, bool from_totals) {
    const Instruction *instruction = instruction_at(writer, index);
    AxisSet varies = instruction->varies;
    const char *name = PHRASE(writer, "v%d", index);
    if (instruction->opcode == LOOP_LOAD) {
        write_line(writer, "%s in%d;", writer_pack_type(writer, instruction), index);
        write_fetch(writer, index);
    }
    if (instruction->opcode != LOOP_REDUCE) {
        write_variable(writer, instruction->dtype, name, varies, writer_expression(writer, index));
        return;
    }
    const char *total = from_totals
                            ? PHRASE(writer, "LOAD(%s)", work_cell(writer, index, "a.header.parts"))
                            : sweep_fold(writer, index);
    total = scalar_narrow(&writer->arena, instruction->dtype, total);
    if (writer_has_lanes(writer, writer->flow->kept & ~varies)) {
        write_line(writer, "%s %s;", scalar_type(instruction->dtype), name);
        write_line(writer, "LANES(1) %s = %s;", name, total);
    } else {
        write_variable(writer, instruction->dtype, name, varies, total);
    }
}

static bool belongs_to_row(const Writer *writer, const Instruction *instruction) {
    return !flow_is_swept(writer->flow, instruction) &&
           !kernel_is_cross_sum(writer->kernel, instruction) &&
           !stores_cross_sum(writer->kernel, instruction);
}

static void write_row_values(Writer *writer, int level, bool from_totals) {
    for (int i = 0; i < instruction_count(writer); i++) {
        const Instruction *instruction = instruction_at(writer, i);
        if (writer->flow->levels[i] == level && instruction->opcode != LOOP_STORE &&
            belongs_to_row(writer, instruction)) {
            write_row_value(writer, i, from_totals);
        }
    }
}

static void write_row_stores(Writer *writer) {
    for (int i = 0; i < instruction_count(writer); i++) {
        const Instruction *store = instruction_at(writer, i);
        if (store->opcode == LOOP_STORE && belongs_to_row(writer, store)) {
            write_line(writer, "%s out%d;", writer_pack_type(writer, store), i);
            write_stage(writer, i, writer_lane_loop(writer, store->varies),
                        writer_value(writer, store->operands[0]));
            write_store(writer, i, writer->flow->kept, "leads && blockIdx.x == 0");
        }
    }
}

static void for_each_fold(Writer *writer, int pass, void (*write)(Writer *writer, int index)) {
    for (int i = 0; i < instruction_count(writer); i++) {
        if (flow_reduces_in(writer->flow, writer->kernel, i, pass)) {
            write(writer, i);
        }
    }
}

static const char *fold_lanes(Writer *writer) {
    return writer_lane_loop(writer, writer->flow->kept);
}

static void start_fold(Writer *writer, int index) {
    const Instruction *reduction = instruction_at(writer, index);
    DType dtype = sweep_fold_dtype(writer, reduction);
    write_variable(
        writer, dtype, PHRASE(writer, "fold%d", index), writer->flow->kept,
        scalar_literal(&writer->arena, dtype, reduction_identity(reduction->which, dtype)));
}

static void exchange_fold(Writer *writer, int index) {
    const Instruction *reduction = instruction_at(writer, index);
    DType dtype = sweep_fold_dtype(writer, reduction);
    int nearest = writer->flow->is_column ? writer->tiling->row_threads : 1;
    int end = nearest * writer->tiling->sweep_threads;
    const char *arguments =
        PHRASE(writer, "%s, %s, %s", scalar_type(dtype),
               scalar_fold(&writer->arena, reduction->which, dtype), sweep_fold(writer, index));
    int warp_end = end < WARP_THREADS ? end : WARP_THREADS;
    if (nearest < warp_end) {
        write_line(writer, "%sFOLD_IN_WARP(%s, %d, %d);", fold_lanes(writer), arguments, nearest,
                   warp_end);
        nearest = warp_end;
    }
    if (nearest < end) {
        write_line(writer, "%sFOLD_IN_BLOCK(%s, %d, %d);", fold_lanes(writer), arguments, nearest,
                   end);
    }
}

static void fold_part(Writer *writer, int index) {
    write_fold(writer, index, fold_lanes(writer), sweep_fold(writer, index),
               PHRASE(writer, "LOAD(%s)", work_cell(writer, index, "part")));
}

static void store_fold(Writer *writer, int index, const char *part) {
    write_line(writer, "if (leads) {");
    write_line(writer, "%sSTORE(%s, %s);", fold_lanes(writer), work_cell(writer, index, part),
               sweep_fold(writer, index));
    write_line(writer, "}");
}

static void store_part(Writer *writer, int index) {
    store_fold(writer, index, "blockIdx.x");
}

static void store_total(Writer *writer, int index) {
    store_fold(writer, index, "a.header.parts");
}

static void write_pass(Writer *writer, int pass, bool *fetched) {
    for_each_fold(writer, pass, start_fold);
    write_sweep(writer, pass, fetched);
    for_each_fold(writer, pass, exchange_fold);
}

static void write_all_passes(Writer *writer, bool *fetched) {
    write_row_values(writer, 0, false);
    for (int pass = 0; pass < writer->flow->pass_count; pass++) {
        write_pass(writer, pass, fetched);
        write_row_values(writer, pass + 1, false);
    }
    write_row_stores(writer);
}

static void write_split_pass(Writer *writer, GridPass stage, bool is_last, bool *fetched) {
    for (int level = 0; level <= stage.pass && (is_last || !stage.gathers); level++) {
        write_row_values(writer, level, true);
    }
    if (stage.gathers) {
        for_each_fold(writer, stage.pass, start_fold);
        write_line(writer, "for (u32 part = sweeper; part < a.header.parts; part += %d) {",
                   writer->tiling->sweep_threads);
        for_each_fold(writer, stage.pass, fold_part);
        write_line(writer, "}");
        for_each_fold(writer, stage.pass, exchange_fold);
    } else {
        write_pass(writer, stage.pass, fetched);
    }
    if (is_last) {
        write_row_values(writer, stage.pass + 1, false);
        write_row_stores(writer);
    } else {
        for_each_fold(writer, stage.pass, stage.gathers ? store_total : store_part);
    }
}

/* A thread past the last row repeats it, so that it can take part in exchanges. It neither stores
 * nor faults. */
static void open_rows(Writer *writer) {
    const Tiling *tiling = writer->tiling;
    const char *type = writer->index_type;
    bool is_column = writer->flow->is_column;
    int adjacent = is_column ? tiling->row_threads : tiling->sweep_threads;
    write_line(writer, "const %s length = %s;", type,
               writer_pack_count(writer, writer->flow->looped));
    write_line(writer, "const u32 sweeper = threadIdx.x %c %d;", is_column ? '/' : '%', adjacent);
    if (!writer->flow->reduces) {
        write_line(writer, "const i32 leads = sweeper == 0;");
        write_line(writer, "i32 *const fault = a.header.fault;");
        return;
    }
    write_line(writer, "__shared__ Cell exchange[%d];", tiling_threads(tiling));
    write_line(writer, "const %s rows = %s;", type, writer_pack_count(writer, writer->flow->kept));
    write_line(writer, "const u32 place = threadIdx.x %c %d;", is_column ? '%' : '/', adjacent);
    write_line(writer, "for (%s tile = blockIdx.y * %d; tile < rows; tile += gridDim.y * %d) {",
               type, tiling->row_threads, tiling->row_threads);
    write_line(writer, "const i32 live = tile + place < rows;");
    write_line(writer, "const i32 leads = live && sweeper == 0;");
    write_line(writer, "i32 *const fault = live ? a.header.fault : 0;");
    write_line(writer, "const %s row = live ? tile + place : rows - 1;", type);
    write_coordinates(writer, writer->flow->kept, "row");
}

/* Each thread has summed its own columns over all the rows that it has seen. */
static void write_partial_sums(Writer *writer) {
    write_line(writer, "const %s i%d = blockIdx.y * %d + place;", writer->index_type,
               slot_axis(writer->kernel), writer->tiling->row_threads);
    write_steps_open(writer, "sweeper", NULL);
    for (int i = 0; i < instruction_count(writer); i++) {
        const Instruction *store = instruction_at(writer, i);
        if (stores_cross_sum(writer->kernel, store)) {
            write_line(writer, "%s out%d;", writer_pack_type(writer, store), i);
            write_stage(writer, i, PHRASE(writer, "LANES(%d) ", writer->tiling->width),
                        PHRASE(writer, "cross%d[step][lane]", store->operands[0]));
            write_store(writer, i, 0, NULL);
        }
    }
    write_steps_close(writer, NULL);
}

static void write_stage_body(Writer *writer, GridPass stage, bool is_last) {
    for (int i = 0; i < instruction_count(writer); i++) {
        const Instruction *sum = instruction_at(writer, i);
        if (kernel_is_cross_sum(writer->kernel, sum)) {
            write_line(writer, "%s cross%d[%d][%d] = {{0}};", scalar_type(sum->dtype), i,
                       writer->tiling->steps, writer->tiling->width);
        }
    }
    bool *fetched = ARENA_ARRAY(&writer->arena, bool, writer->kernel->code.count);
    open_rows(writer);
    if (writer->tiling->split) {
        write_split_pass(writer, stage, is_last, fetched);
    } else {
        write_all_passes(writer, fetched);
    }
    if (writer->flow->reduces) {
        write_line(writer, "}");
    }
    if (writer->flow->cross_sum_count) {
        write_partial_sums(writer);
    }
}

static void write_arguments(Writer *writer, const char *name) {
    const Kernel *kernel = writer->kernel;
    write_line(writer, "typedef struct {");
    write_line(writer, "Header header;");
    for (size_t i = 0; i < kernel->buffers.count; i++) {
        write_line(writer, "%s *b%zu;", scalar_stored_type(kernel->buffers.items[i]), i);
    }
    for (int i = 0; i < kernel->size_count; i++) {
        write_line(writer, "i64 s%d;", i);
    }
    if (kernel->scalar_count) {
        write_line(writer, "Number scalars[%d];", kernel->scalar_count);
    }
    write_line(writer, "} %s_arguments;", name);
}

Stages emit_stages(const Kernel *kernel, const Flow *flow, const Tiling *tiling) {
    Stages stages = {0};
    for (int pass = 0; pass < (tiling->split ? flow->pass_count : 1); pass++) {
        ARRAY_PUSH(&stages, (GridPass){.pass = pass});
        if (tiling->split && flow_pass_reduces(flow, kernel, pass)) {
            ARRAY_PUSH(&stages, (GridPass){.pass = pass, .gathers = true});
        }
    }
    return stages;
}

void emit_kernel(const Kernel *kernel, const Flow *flow, const Tiling *tiling, const char *name,
                 Text *out) {
    Writer writer = {.kernel = kernel,
                     .flow = flow,
                     .tiling = tiling,
                     .index_type = tiling->wide ? "i64" : "u32",
                     .out = out};
    write_arguments(&writer, name);
    Stages stages = emit_stages(kernel, flow, tiling);
    for (size_t i = 0; i < stages.count; i++) {
        text_append_char(out, '\n');
        write_line(&writer, "KERNEL(%s_%zu, %d, %s_arguments, a) {", name, i,
                   tiling_threads(tiling), name);
        write_stage_body(&writer, stages.items[i], i + 1 == stages.count);
        write_line(&writer, "}");
    }
    ARRAY_FREE(&stages);
    arena_release(&writer.arena);
}
