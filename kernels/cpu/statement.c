/* The C statements for one instruction. */
#include <inttypes.h>
#include <math.h>

#include "kernels/cpu/emitter.h"

#define FORMAT(...) arena_format(&emitter->strings, __VA_ARGS__)

static const struct {
    const char *lane;
    const char *memory;
    const char *coded; /* the name of its encoding, if the two differ */
} types[DTYPE_COUNT] = {
    [DTYPE_BOOL] = {"bool", "u8", "bool"},     [DTYPE_INT32] = {"i32", "i32", NULL},
    [DTYPE_INT64] = {"i64", "i64", NULL},      [DTYPE_FLOAT16] = {"f32", "u16", "f16"},
    [DTYPE_BFLOAT16] = {"f32", "u16", "bf16"}, [DTYPE_FLOAT32] = {"f32", "f32", NULL},
    [DTYPE_FLOAT64] = {"f64", "f64", NULL},
};

const char *lane_type(DType dtype) {
    return types[dtype].lane;
}

const char *memory_type(DType dtype) {
    return types[dtype].memory;
}

char stage_width(const Stage *stage) {
    return stage->wide ? 'h' : 'v';
}

static bool is_along_vector(const Emitter *emitter, int index) {
    return stage_is_along_vector(emitter->stage, emitter->code[index].varies);
}

static char width_of(const Emitter *emitter, int index) {
    if (is_along_vector(emitter, index)) {
        return stage_width(emitter->stage);
    }
    return emitter->stage->has_wide ? 'h' : 'v';
}

static const char *vector_type(Emitter *emitter, DType dtype, char width) {
    return FORMAT("%s%c", lane_type(dtype), width);
}

static const char *value_name(Emitter *emitter, int index, int copy) {
    bool unrolled = is_along_vector(emitter, index) && emitter->copies > 1;
    return unrolled ? FORMAT("v%d%c", index, 'a' + copy) : FORMAT("v%d", index);
}

static const char *value_at_width(Emitter *emitter, int index, int copy, char width) {
    const char *name = value_name(emitter, index, copy);
    if (width_of(emitter, index) == width) {
        return name;
    }
    return FORMAT("splat_%s(%s[0])", vector_type(emitter, emitter->code[index].dtype, width), name);
}

static const char *operand(Emitter *emitter, int user, int which, int copy) {
    return value_at_width(emitter, emitter->code[user].operands[which], copy,
                          width_of(emitter, user));
}

const char *quantity_text(Emitter *emitter, Quantity quantity) {
    if (quantity.parameter) {
        emitter->sizes_used[quantity.parameter - 1] = true;
        return FORMAT("s%" PRId64, quantity.parameter - 1);
    }
    return FORMAT("%" PRId64, quantity.value);
}

static const char *index_text(Emitter *emitter, int axis, int copy) {
    if (copy && axis == emitter->stage->vector_axis) {
        return FORMAT("(i%d + %d * LANES)", axis, copy);
    }
    return FORMAT("i%d", axis);
}

/* The terms of an access, each after " + ". */
static const char *offset_terms(Emitter *emitter, const Access *access, int copy) {
    const char *terms = "";
    for (int axis = 0; axis < emitter->kernel->axis_count; axis++) {
        Quantity stride = access->strides[axis];
        if (quantity_is(stride, 1)) {
            terms = FORMAT("%s + %s", terms, index_text(emitter, axis, copy));
        } else if (!quantity_is(stride, 0)) {
            terms = FORMAT("%s + %s * %s", terms, index_text(emitter, axis, copy),
                           quantity_text(emitter, stride));
        }
    }
    return quantity_is(access->offset, 0)
               ? terms
               : FORMAT("%s + %s", terms, quantity_text(emitter, access->offset));
}

const char *buffer_address(Emitter *emitter, const Instruction *instruction, int copy) {
    const Access *access = &emitter->kernel->accesses.items[instruction->which];
    return FORMAT("b%" PRId64 "%s", access->buffer, offset_terms(emitter, access, copy));
}

const char *slot_address(Emitter *emitter, int slot, int copy) {
    const Stage *stage = emitter->stage;
    const char *address = FORMAT("t%d", slot);
    for (int axis = 0; axis < emitter->kernel->axis_count; axis++) {
        if (axis_in(stage->slots.items[slot].axes, axis)) {
            const char *index = index_text(emitter, axis, copy);
            index = axis_in(stage->whole, axis) ? index : FORMAT("(%s - begin%d)", index, axis);
            address = axis == stage->vector_axis
                          ? FORMAT("%s + %s", address, index)
                          : FORMAT("%s + %s * t%d_%d", address, index, slot, axis);
        }
    }
    return address;
}

static const char *literal(Emitter *emitter, DType dtype, Number number) {
    if (!dtype_is_floating(dtype)) {
        return number.integer == INT64_MIN ? "-9223372036854775807 - 1"
                                           : FORMAT("%" PRId64, number.integer);
    }
    if (!isfinite(number.real)) {
        return isnan(number.real) ? "NAN" : number.real < 0 ? "-INFINITY" : "INFINITY";
    }
    Text digits = {0};
    text_append_double(&digits, number.real);
    const char *kept = arena_string(&emitter->strings, digits.bytes);
    text_free(&digits);
    return kept;
}

/* The operands and the stride of a load or store along the vector axis. */
typedef struct {
    const char *address;
    const char *stride; /* with a comma before it, or "" if the lanes are neighbours */
    const char *count;  /* likewise, or "" if all lanes are live */
    const char *suffix;
} Transfer;

static Transfer transfer_of(Emitter *emitter, int index, int copy) {
    const Instruction *instruction = &emitter->code[index];
    const Access *access = &emitter->kernel->accesses.items[instruction->which];
    Quantity stride = access->strides[emitter->stage->vector_axis];
    int packed = emitter->stage->placements[index].packed;
    bool partial = emitter->partial && packed == NONE;
    return (Transfer){
        .address = packed == NONE ? buffer_address(emitter, instruction, copy)
                                  : slot_address(emitter, packed, copy),
        .stride = packed != NONE || quantity_is(stride, 1)
                      ? ""
                      : FORMAT(", %s", quantity_text(emitter, stride)),
        .count = partial ? ", count" : "",
        .suffix = FORMAT("%s_%s%c", partial ? "_part" : "",
                         memory_type(emitter->kernel->buffers.items[access->buffer]),
                         stage_width(emitter->stage)),
    };
}

static const char *load_text(Emitter *emitter, int index, int copy) {
    const Instruction *instruction = &emitter->code[index];
    char width = width_of(emitter, index);
    const char *loaded = NULL;
    if (is_along_vector(emitter, index)) {
        Transfer transfer = transfer_of(emitter, index, copy);
        loaded = FORMAT("%s%s(%s%s%s)", *transfer.stride ? "gather" : "load", transfer.suffix,
                        transfer.address, transfer.stride, transfer.count);
    } else {
        loaded = FORMAT("splat_%s%c(*(%s))", memory_type(instruction->dtype), width,
                        buffer_address(emitter, instruction, 0));
    }
    const char *coded = types[instruction->dtype].coded;
    return coded ? FORMAT("decode_%s%c(%s)", coded, width, loaded) : loaded;
}

/* Encoding rounds, so a cast from float32 that is computed beside its store need not. */
static int unrounded(const Emitter *emitter, int value) {
    const Instruction *cast = &emitter->code[value];
    bool narrows = cast->opcode == LOOP_APPLY && cast->which == PRIMITIVE_CAST &&
                   dtype_is_half(cast->dtype) &&
                   emitter->code[cast->operands[0]].dtype == DTYPE_FLOAT32;
    return narrows && emitter->stage->placements[value].slot == NONE ? cast->operands[0] : value;
}

static void emit_store(Emitter *emitter, int index, int copy) {
    const Instruction *store = &emitter->code[index];
    char width = width_of(emitter, index);
    const char *value =
        value_at_width(emitter, unrounded(emitter, store->operands[0]), copy, width);
    const char *coded = types[emitter->code[store->operands[0]].dtype].coded;
    value = coded ? FORMAT("encode_%s%c(%s)", coded, width, value) : value;
    if (!is_along_vector(emitter, index)) {
        emit_line(emitter, "*(%s) = %s[0];", buffer_address(emitter, store, 0), value);
        return;
    }
    Transfer transfer = transfer_of(emitter, index, copy);
    if (emitter->stage->placements[index].streams && !emitter->partial) {
        emit_line(emitter, "stream%s(%s, %s, stream_mask);", transfer.suffix, transfer.address,
                  value);
    } else {
        emit_line(emitter, "%s%s(%s%s, %s%s);", *transfer.stride ? "scatter" : "store",
                  transfer.suffix, transfer.address, transfer.stride, value, transfer.count);
    }
}

static const char *index_value_text(Emitter *emitter, int index, int copy) {
    const Instruction *instruction = &emitter->code[index];
    const Access *access = &emitter->kernel->accesses.items[instruction->which];
    const char *type = vector_type(emitter, instruction->dtype, width_of(emitter, index));
    const char *first = FORMAT("splat_%s(0%s)", type, offset_terms(emitter, access, copy));
    if (!is_along_vector(emitter, index)) {
        return first;
    }
    return FORMAT("%s + iota_%s() * splat_%s(%s)", first, type, type,
                  quantity_text(emitter, access->strides[emitter->stage->vector_axis]));
}

static const char *cast_text(Emitter *emitter, DType from, DType to, char width,
                             const char *value) {
    const char *source = vector_type(emitter, from, width);
    const char *target = vector_type(emitter, to, width);
    if (string_equal(source, target)) {
        return value;
    }
    if (to == DTYPE_BOOL) {
        return FORMAT("ne_%s(%s, splat_%s(0))", source, value, source);
    }
    if (from == DTYPE_BOOL) {
        return FORMAT("where_%s(%s, splat_%s(1), splat_%s(0))", target, value, target, target);
    }
    if (dtype_is_floating(from) && !dtype_is_floating(to)) {
        return FORMAT("to_%s_%s(%s)", lane_type(to), source, value);
    }
    return FORMAT("CONVERT(%s, %s)", value, target);
}

static void emit_fault(Emitter *emitter, int index, Fault fault, const char *wrong) {
    char width = width_of(emitter, index);
    if (emitter->partial && is_along_vector(emitter, index)) {
        wrong = FORMAT("%s & live_bool%c(count)", wrong, width);
    }
    emit_line(emitter, "faults |= any_bool%c(%s) << %d;", width, wrong, fault);
}

static const char *apply_text(Emitter *emitter, int index, int copy) {
    static const char *const operators[PRIMITIVE_COUNT] = {
        [PRIMITIVE_ADD] = "+", [PRIMITIVE_SUB] = "-", [PRIMITIVE_MUL] = "*",
        [PRIMITIVE_DIV] = "/", [PRIMITIVE_AND] = "&", [PRIMITIVE_OR] = "|",
        [PRIMITIVE_XOR] = "^", [PRIMITIVE_NEG] = "-", [PRIMITIVE_NOT] = "~"};
    const Instruction *instruction = &emitter->code[index];
    Primitive primitive = instruction->which;
    int count = instruction_operand_count(instruction);
    char width = width_of(emitter, index);
    const char *first = operand(emitter, index, 0, copy);
    const char *last = operand(emitter, index, count - 1, copy);
    DType taken = emitter->code[instruction->operands[count - 1]].dtype;
    const char *type =
        vector_type(emitter, primitive == PRIMITIVE_UNIFORM ? instruction->dtype : taken, width);
    if (operators[primitive]) {
        return count == 1 ? FORMAT("%s%s", operators[primitive], first)
                          : FORMAT("%s %s %s", first, operators[primitive], last);
    }
    if (primitive == PRIMITIVE_CAST) {
        return cast_text(emitter, taken, instruction->dtype, width, first);
    }
    if (primitive == PRIMITIVE_CHECK_INDEX) {
        emit_fault(emitter, index, FAULT_INDEX, FORMAT("~%s", last));
        return first;
    }
    if (instruction_fault(instruction) == FAULT_ZERO_DIVISION) {
        emit_fault(emitter, index, FAULT_ZERO_DIVISION,
                   FORMAT("eq_%s(%s, splat_%s(0))", type, last, type));
    }
    const char *arguments = first;
    for (int i = 1; i < count; i++) {
        arguments = FORMAT("%s, %s", arguments, operand(emitter, index, i, copy));
    }
    return FORMAT("%s_%s(%s)", primitive_info[primitive].name, type, arguments);
}

static const char *number_text(Emitter *emitter, int index) {
    const Instruction *instruction = &emitter->code[index];
    const char *number = FORMAT("box->scalars[%d].%s", instruction->which,
                                dtype_is_floating(instruction->dtype) ? "real" : "integer");
    if (instruction->opcode == LOOP_CONSTANT) {
        number = literal(emitter, instruction->dtype, instruction->constant);
    }
    number = instruction->dtype == DTYPE_BOOL ? FORMAT("-(%s != 0)", number) : number;
    return FORMAT("splat_%s(%s)",
                  vector_type(emitter, instruction->dtype, width_of(emitter, index)), number);
}

static bool needs_rounding(const Instruction *instruction) {
    static const bool exact[PRIMITIVE_COUNT] = {
        [PRIMITIVE_NEG] = true,     [PRIMITIVE_ABS] = true,   [PRIMITIVE_MINIMUM] = true,
        [PRIMITIVE_MAXIMUM] = true, [PRIMITIVE_WHERE] = true, [PRIMITIVE_CHECK_INDEX] = true};
    return dtype_is_half(instruction->dtype) && instruction->opcode != LOOP_LOAD &&
           !(instruction->opcode == LOOP_APPLY && exact[instruction->which]);
}

static const char *value_text(Emitter *emitter, int index, int copy) {
    switch (emitter->code[index].opcode) {
    case LOOP_LOAD:
        return load_text(emitter, index, copy);
    case LOOP_INDEX:
        return index_value_text(emitter, index, copy);
    case LOOP_APPLY:
        return apply_text(emitter, index, copy);
    default:
        return number_text(emitter, index);
    }
}

static void emit_value(Emitter *emitter, Step step, int copy) {
    int index = step.instruction;
    const Instruction *instruction = &emitter->code[index];
    int slot = emitter->stage->placements[index].slot;
    char width = width_of(emitter, index);
    const char *type = vector_type(emitter, instruction->dtype, width);
    const char *name = value_name(emitter, index, copy);
    if (step.recalled) {
        emit_line(emitter, "%s %s = load_%s(%s);", type, name, type,
                  slot_address(emitter, slot, copy));
        return;
    }
    const char *value = value_text(emitter, index, copy);
    if (needs_rounding(instruction)) {
        value = FORMAT("narrow_%s%c(%s)", types[instruction->dtype].coded, width, value);
    }
    emit_line(emitter, "%s %s = %s;", type, name, value);
    if (slot != NONE) {
        emit_line(emitter, "store_%s(%s, %s);", type, slot_address(emitter, slot, copy), name);
    }
}

static const char *identity_text(Emitter *emitter, const Instruction *reduction) {
    return literal(emitter, reduction->dtype,
                   reduction_identity(reduction->which, reduction->dtype));
}

static const char *combiner(Emitter *emitter, const Instruction *reduction) {
    static const char *const names[REDUCTION_COUNT] = {"add", "mul", "maximum", "minimum"};
    return FORMAT("%s_%s", names[reduction->which],
                  vector_type(emitter, reduction->dtype, stage_width(emitter->stage)));
}

static const char *total_type(const Instruction *reduction) {
    return dtype_is_floating(reduction->dtype) ? "f64" : "i64";
}

static void emit_add_to_total(Emitter *emitter, int index, const char *value) {
    const Instruction *reduction = &emitter->code[index];
    int slot = emitter->stage->placements[index].slot;
    const char *total =
        slot == NONE ? FORMAT("total%d", index) : FORMAT("*(%s)", slot_address(emitter, slot, 0));
    if (reduction->which == REDUCTION_SUM || reduction->which == REDUCTION_PROD) {
        emit_line(emitter, "%s %c= %s;", total, reduction->which == REDUCTION_SUM ? '+' : '*',
                  value);
    } else {
        emit_line(emitter, "%s = %s_total_%sh(%s, %s);", total, reduction_name(reduction->which),
                  total_type(reduction), total, value);
    }
}

/* The copies are combined pairwise, so that an iteration waits on the accumulator only once. */
static void emit_accumulate_run(Emitter *emitter, int index) {
    const Instruction *reduction = &emitter->code[index];
    char width = stage_width(emitter->stage);
    const char *type = vector_type(emitter, reduction->dtype, width);
    const char *combine = combiner(emitter, reduction);
    const char *terms[MAX_UNROLL] = {NULL};
    for (int copy = 0; copy < emitter->copies; copy++) {
        terms[copy] = value_at_width(emitter, reduction->operands[0], copy, width);
    }
    for (int count = emitter->copies; count > 1; count /= 2) {
        for (int i = 0; i < count / 2; i++) {
            terms[i] = FORMAT("%s(%s, %s)", combine, terms[2 * i], terms[2 * i + 1]);
        }
    }
    if (emitter->partial) {
        terms[0] = FORMAT("select_%s(live_%s(count), %s, splat_%s(%s))", type, type, terms[0], type,
                          identity_text(emitter, reduction));
    }
    emit_line(emitter, "run%d = %s(run%d, %s);", index, combine, index, terms[0]);
}

static void emit_accumulate(Emitter *emitter, int index) {
    const Instruction *reduction = &emitter->code[index];
    if (stage_is_along_vector(emitter->stage, reduction->over)) {
        emit_accumulate_run(emitter, index);
    } else if (is_along_vector(emitter, index)) {
        const char *type = vector_type(emitter, reduction->dtype, stage_width(emitter->stage));
        for (int copy = 0; copy < emitter->copies; copy++) {
            const char *address =
                slot_address(emitter, emitter->stage->placements[index].slot, copy);
            emit_line(emitter, "store_%s(%s, %s(load_%s(%s), %s));", type, address,
                      combiner(emitter, reduction), type, address,
                      operand(emitter, index, 0, copy));
        }
    } else {
        emit_add_to_total(emitter, index, FORMAT("%s[0]", operand(emitter, index, 0, 0)));
    }
}

void emit_step(Emitter *emitter, Step step) {
    int index = step.instruction;
    LoopOpcode opcode = emitter->code[index].opcode;
    if (opcode == LOOP_REDUCE && !step.recalled) {
        emit_accumulate(emitter, index);
        return;
    }
    for (int copy = 0; copy < (is_along_vector(emitter, index) ? emitter->copies : 1); copy++) {
        if (opcode == LOOP_STORE) {
            emit_store(emitter, index, copy);
        } else {
            emit_value(emitter, step, copy);
        }
    }
}

void emit_reduction_start(Emitter *emitter, int index) {
    const Instruction *reduction = &emitter->code[index];
    const Stage *stage = emitter->stage;
    if (program_is_shared(emitter->program, reduction)) {
        return;
    }
    if (!is_along_vector(emitter, index)) {
        emit_line(emitter, "%s total%d = %s;", total_type(reduction), index,
                  identity_text(emitter, reduction));
        return;
    }
    const char *type = vector_type(emitter, reduction->dtype, stage_width(stage));
    int axis = stage->vector_axis;
    emit_line(emitter, "for (i64 i%d = begin%d; i%d < end%d; i%d += LANES) {", axis, axis, axis,
              axis, axis);
    emit_line(emitter, "store_%s(%s, splat_%s(%s));", type,
              slot_address(emitter, stage->placements[index].slot, 0), type,
              identity_text(emitter, reduction));
    emit_line(emitter, "}");
}

void emit_run_start(Emitter *emitter, int index) {
    const Instruction *reduction = &emitter->code[index];
    if (stage_is_along_vector(emitter->stage, reduction->over)) {
        const char *type = vector_type(emitter, reduction->dtype, stage_width(emitter->stage));
        emit_line(emitter, "%s run%d = splat_%s(%s);", type, index, type,
                  identity_text(emitter, reduction));
    }
}

void emit_run_end(Emitter *emitter, int index, bool only_run) {
    const Instruction *reduction = &emitter->code[index];
    if (stage_is_along_vector(emitter->stage, reduction->over)) {
        const char *type = vector_type(emitter, reduction->dtype, stage_width(emitter->stage));
        const char *value =
            FORMAT("across_%s(%s, run%d)", type, combiner(emitter, reduction), index);
        if (only_run && program_is_local(emitter->program, reduction)) {
            emit_line(emitter, "total%d = %s;", index, value);
        } else {
            emit_add_to_total(emitter, index, value);
        }
    }
}

void emit_reduction_end(Emitter *emitter, int index) {
    const Instruction *reduction = &emitter->code[index];
    if (program_is_local(emitter->program, reduction) && !is_along_vector(emitter, index)) {
        const char *type = vector_type(emitter, reduction->dtype, width_of(emitter, index));
        emit_line(emitter, "%s v%d = splat_%s(total%d);", type, index, type, index);
    }
}
