#include "kernels/cuda/emit/writer.h"

#include <inttypes.h>

#include "kernels/cuda/emit/scalar.h"

enum {
    /* NVRTC's time grows much faster than the code, and so do misses in the instruction cache. */
    MOST_INLINED_BULK = 5000,
};

void write_line(Writer *writer, const char *format, ...) {
    writer->depth -= format[0] == '}';
    text_format(writer->out, "%*s", 4 * writer->depth, "");
    va_list arguments;
    va_start(arguments, format);
    text_vformat(writer->out, format, arguments);
    va_end(arguments);
    writer->depth += writer->out->bytes[writer->out->length - 1] == '{';
    text_append_char(writer->out, '\n');
}

bool writer_has_lanes(const Writer *writer, AxisSet varies) {
    return writer->tiling->width > 1 && axis_in(varies, writer->kernel->axis_count - 1);
}

const char *writer_lane_loop(Writer *writer, AxisSet varies) {
    return writer_has_lanes(writer, varies) ? PHRASE(writer, "LANES(%d) ", writer->tiling->width)
                                            : "";
}

static const char *quantity(Writer *writer, Quantity quantity, const char *type) {
    if (quantity.parameter) {
        return PHRASE(writer, "(%s)a.s%" PRId64, type, quantity.parameter - 1);
    }
    return PHRASE(writer, "%" PRId64, quantity.value);
}

/* `whole`, which may be NULL, followed by one more part. */
static const char *join(Writer *writer, const char *whole, const char *separator,
                        const char *part) {
    return whole ? PHRASE(writer, "%s%s%s", whole, separator, part) : part;
}

const char *writer_pack_count(Writer *writer, AxisSet axes) {
    const Kernel *kernel = writer->kernel;
    int width = writer_has_lanes(writer, axes) ? writer->tiling->width : 1;
    if (extents_are_constant(kernel, axes)) {
        return PHRASE(writer, "%" PRId64, kernel_points(kernel, axes) / width);
    }
    const char *product = NULL;
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        if (axis_in(axes, axis)) {
            product = join(writer, product, " * ", quantity(writer, kernel->extents[axis], "i64"));
        }
    }
    return width > 1 ? PHRASE(writer, "(%s)(%s / %d)", writer->index_type, product, width)
                     : PHRASE(writer, "(%s)(%s)", writer->index_type, product);
}

void write_coordinates(Writer *writer, AxisSet axes, const char *flat) {
    const Kernel *kernel = writer->kernel;
    for (int axis = kernel->axis_count - 1; axis >= 0; axis--) {
        if (!axis_in(axes, axis)) {
            continue;
        }
        const char *count = writer_pack_count(writer, 1U << axis);
        bool is_outermost = !(axes & ((1U << axis) - 1));
        const char *place = is_outermost ? flat : PHRASE(writer, "%s %% %s", flat, count);
        if (writer_has_lanes(writer, 1U << axis)) {
            place = PHRASE(writer, "%s * %d", place, writer->tiling->width);
        }
        write_line(writer, "const %s i%d = %s;", writer->index_type, axis, place);
        flat = PHRASE(writer, "%s / %s", flat, count);
    }
}

/* The offset is added apart from the rest, in 64 bits, because it may be negative. */
static const char *position(Writer *writer, const Access *access, bool of_lane, bool as_value) {
    const char *sum = NULL;
    for (int axis = 0; axis < writer->kernel->axis_count; axis++) {
        Quantity stride = access->strides[axis];
        if (quantity_is(stride, 0)) {
            continue;
        }
        bool moves = of_lane && writer_has_lanes(writer, 1U << axis);
        const char *term =
            moves ? PHRASE(writer, "(i%d + lane)", axis) : PHRASE(writer, "i%d", axis);
        term = as_value ? PHRASE(writer, "(i64)%s", term) : term;
        if (!quantity_is(stride, 1)) {
            const char *type = as_value ? "i64" : writer->index_type;
            term = join(writer, term, " * ", quantity(writer, stride, type));
        }
        sum = join(writer, sum, " + ", term);
    }
    const char *offset = quantity(writer, access->offset, "i64");
    if (!sum) {
        return offset;
    }
    return quantity_is(access->offset, 0) ? PHRASE(writer, "(%s)", sum)
                                          : PHRASE(writer, "%s + (%s)", offset, sum);
}

static const Access *access_of(const Writer *writer, const Instruction *instruction) {
    return &writer->kernel->accesses.items[instruction->which];
}

static DType stored_dtype(const Writer *writer, const Instruction *instruction) {
    return writer->kernel->buffers.items[access_of(writer, instruction)->buffer];
}

const char *writer_pack_type(Writer *writer, const Instruction *instruction) {
    return PHRASE(writer, "%sx%d", scalar_stored_type(stored_dtype(writer, instruction)),
                  writer_has_lanes(writer, instruction->varies) ? writer->tiling->width : 1);
}

static const char *lane_of(const Writer *writer, const Instruction *instruction) {
    return writer_has_lanes(writer, instruction->varies) ? "lane" : "0";
}

const char *writer_value(Writer *writer, int index) {
    const Instruction *instruction = &writer->kernel->code.items[index];
    bool is_array =
        !flow_is_swept(writer->flow, instruction) && writer_has_lanes(writer, instruction->varies);
    return PHRASE(writer, "v%d%s", index, is_array ? "[lane]" : "");
}

static const char *loaded_pack(Writer *writer, int index) {
    bool swept = flow_is_swept(writer->flow, &writer->kernel->code.items[index]);
    return PHRASE(writer, "in%d%s", index, swept ? "[step]" : "");
}

static const char *fetch_expression(Writer *writer, const Instruction *fetch) {
    const Access *access = access_of(writer, fetch);
    const char *element =
        PHRASE(writer, "LOAD(%s, a.b%" PRId64 " + (%s + %s))", scalar_stored_type(fetch->dtype),
               access->buffer, position(writer, access, true, true),
               writer_value(writer, fetch->operands[0]));
    return PHRASE(writer, "%s ? %s : 0", writer_value(writer, fetch->operands[1]),
                  scalar_from_stored(&writer->arena, fetch->dtype, element));
}

const char *writer_expression(Writer *writer, int index) {
    const Instruction *instruction = &writer->kernel->code.items[index];
    Arena *arena = &writer->arena;
    DType dtype = instruction->dtype;
    switch (instruction->opcode) {
    case LOOP_LOAD:
        return scalar_from_stored(
            arena, dtype,
            PHRASE(writer, "%s.at[%s]", loaded_pack(writer, index), lane_of(writer, instruction)));
    case LOOP_FETCH:
        return fetch_expression(writer, instruction);
    case LOOP_CONSTANT:
        return scalar_literal(arena, dtype, instruction->constant);
    case LOOP_SCALAR:
        return scalar_narrow(arena, dtype,
                             PHRASE(writer, "SCALAR(%d).%s", instruction->which,
                                    dtype_is_floating(dtype) ? "real" : "integer"));
    case LOOP_INDEX:
        return PHRASE(writer, "(%s)(%s)", scalar_type(dtype),
                      position(writer, access_of(writer, instruction), true, true));
    default:
        break;
    }
    const char *operands[PRIMITIVE_MAX_OPERANDS] = {0};
    for (int i = 0; i < instruction_operand_count(instruction); i++) {
        operands[i] = writer_value(writer, instruction->operands[i]);
    }
    int64_t unrolled = (int64_t)writer->flow->bulk * writer->tiling->width * writer->tiling->steps;
    return scalar_apply(arena, writer->kernel, instruction, operands, unrolled > MOST_INLINED_BULK);
}

static void write_move(Writer *writer, const Instruction *instruction, const char *pack) {
    const Access *access = access_of(writer, instruction);
    bool packed = access_is_packed(writer->kernel, access, writer->tiling->width);
    const char *loop = packed ? "" : writer_lane_loop(writer, instruction->varies);
    const char *type = packed ? writer_pack_type(writer, instruction)
                              : scalar_stored_type(stored_dtype(writer, instruction));
    const char *held =
        packed ? pack : PHRASE(writer, "%s.at[%s]", pack, lane_of(writer, instruction));
    const char *address = PHRASE(writer, "a.b%" PRId64 " + %s", access->buffer,
                                 position(writer, access, !packed, false));
    if (instruction->opcode == LOOP_LOAD) {
        write_line(writer, "%s%s = LOAD(%s, %s);", loop, held, type, address);
    } else {
        write_line(writer, "%sSTORE(%s, %s, %s);", loop, type, address, held);
    }
}

void write_fetch(Writer *writer, int index) {
    write_move(writer, &writer->kernel->code.items[index], loaded_pack(writer, index));
}

void write_stage(Writer *writer, int index, const char *loop, const char *value) {
    const Instruction *store = &writer->kernel->code.items[index];
    write_line(writer, "%sout%d.at[%s] = %s;", loop, index, lane_of(writer, store),
               scalar_to_stored(&writer->arena, stored_dtype(writer, store), value));
}

void write_store(Writer *writer, int index, AxisSet axes, const char *condition) {
    const Instruction *store = &writer->kernel->code.items[index];
    for (int axis = 0; axis < writer->kernel->axis_count; axis++) {
        if (axis_in(axes & ~store->varies, axis)) {
            condition = join(writer, condition, " && ", PHRASE(writer, "i%d == 0", axis));
        }
    }
    if (condition) {
        write_line(writer, "if (%s) {", condition);
    }
    write_move(writer, store, PHRASE(writer, "out%d", index));
    if (condition) {
        write_line(writer, "}");
    }
}
