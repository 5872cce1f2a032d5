#include "kernels/cpu/emit_step.h"

#include "kernels/cpu/emit_reduction.h"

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
    int packed = emitter->stage->residences[index].packed;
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
                         emitter->stage->width),
    };
}

static const char *decoded(Emitter *emitter, int index, const char *lanes) {
    const char *coded = encoding_name(emitter->code[index].dtype);
    return coded ? FORMAT("decode_%s%c(%s)", coded, width_of(emitter, index), lanes) : lanes;
}

static const char *load_text(Emitter *emitter, int index, int copy) {
    const Instruction *instruction = &emitter->code[index];
    char width = width_of(emitter, index);
    const char *loaded = NULL;
    if (is_along_vector(emitter, index)) {
        Transfer transfer = transfer_of(emitter, index, copy);
        if (instruction->dtype == DTYPE_BFLOAT16 && !*transfer.stride && !*transfer.count) {
            return FORMAT("load_bf16%c(%s)", width, transfer.address);
        }
        loaded = FORMAT("%s%s(%s%s%s)", *transfer.stride ? "gather" : "load", transfer.suffix,
                        transfer.address, transfer.stride, transfer.count);
    } else {
        loaded = FORMAT("splat_%s%c(*(%s))", memory_type(instruction->dtype), width,
                        buffer_address(emitter, instruction, 0));
    }
    return decoded(emitter, index, loaded);
}

/* The lanes of a fetch, as they are in memory. An operand that is the same in all lanes is used as
 * a scalar, which leaves an ordinary load where only the row is looked up. */
static const char *fetched_lanes(Emitter *emitter, int index, int copy) {
    const Instruction *fetch = &emitter->code[index];
    char width = width_of(emitter, index);
    const char *type = FORMAT("%s%c", memory_type(fetch->dtype), width);
    const char *address = buffer_address(emitter, fetch, copy);
    const char *one_mask = FORMAT("%s[0]", value_name(emitter, fetch->operands[1], copy));
    const char *displaced =
        FORMAT("%s + %s[0]", address, value_name(emitter, fetch->operands[0], copy));
    if (!is_along_vector(emitter, index)) {
        return FORMAT("splat_%s(%s ? *(%s) : 0)", type, one_mask, displaced);
    }
    Quantity stride =
        emitter->kernel->accesses.items[fetch->which].strides[emitter->stage->vector_axis];
    bool is_run = quantity_is(stride, 1) && !is_along_vector(emitter, fetch->operands[0]);
    if (is_run && !is_along_vector(emitter, fetch->operands[1])) {
        Transfer transfer = transfer_of(emitter, index, copy);
        return FORMAT("(%s ? load%s(%s%s) : splat_%s(0))", one_mask, transfer.suffix, displaced,
                      transfer.count, type);
    }
    const char *mask = operand_text(emitter, index, 1, copy);
    mask = emitter->partial ? FORMAT("%s & live_bool%c(count)", mask, width) : mask;
    if (is_run) {
        return FORMAT("load_where_%s(%s, %s)", type, displaced, mask);
    }
    const char *step = quantity_text(emitter, stride);
    if (!is_along_vector(emitter, fetch->operands[0])) {
        return FORMAT("gather_where_%s(%s, %s, %s)", type, displaced, step, mask);
    }
    return FORMAT("fetch_%s(%s, %s, %s, %s)", type, address, step,
                  operand_text(emitter, index, 0, copy), mask);
}

/* Encoding rounds, so a cast from float32 that is computed beside its store need not. */
static int unrounded(const Emitter *emitter, int value) {
    const Instruction *cast = &emitter->code[value];
    bool narrows = cast->opcode == LOOP_APPLY && cast->which == PRIMITIVE_CAST &&
                   dtype_is_half(cast->dtype) &&
                   emitter->code[cast->operands[0]].dtype == DTYPE_FLOAT32;
    return narrows && emitter->stage->residences[value].slot == NONE ? cast->operands[0] : value;
}

static const char *stored_text(Emitter *emitter, int index, int copy) {
    const Instruction *store = &emitter->code[index];
    char width = width_of(emitter, index);
    int source = unrounded(emitter, store->operands[0]);
    const char *value = value_at_width(emitter, source, copy, width);
    if (emitter->code[source].dtype == DTYPE_BFLOAT16) {
        return FORMAT("encode_narrowed_bf16%c(%s)", width, value);
    }
    if (store->dtype == DTYPE_BFLOAT16 && emitter->short_nans[source]) {
        return FORMAT("encode_short_bf16%c(%s)", width, value);
    }
    const char *coded = encoding_name(store->dtype);
    return coded ? FORMAT("encode_%s%c(%s)", coded, width, value) : value;
}

static void emit_stream(Emitter *emitter, int index) {
    const Instruction *store = &emitter->code[index];
    const char *values = stored_text(emitter, index, 0);
    for (int copy = 1; copy < emitter->copies; copy++) {
        values = FORMAT("%s, %s", values, stored_text(emitter, index, copy));
    }
    char width = emitter->stage->width;
    emit_line(emitter, "%s v%d[] = {%s};",
              vector_type(emitter, encoding_name(store->dtype) ? DTYPE_INT32 : store->dtype, width),
              index, values);
    emit_line(emitter, "stream_x%d_%s%c(%s, v%d, stream_mask);", emitter->copies,
              memory_type(store->dtype), width, buffer_address(emitter, store, 0), index);
}

static void emit_store(Emitter *emitter, int index) {
    if (!is_along_vector(emitter, index)) {
        emit_line(emitter, "*(%s) = %s[0];", buffer_address(emitter, &emitter->code[index], 0),
                  stored_text(emitter, index, 0));
    } else if (emitter->stage->residences[index].streams && !emitter->partial) {
        emit_stream(emitter, index);
    } else {
        for (int copy = 0; copy < emitter->copies; copy++) {
            Transfer transfer = transfer_of(emitter, index, copy);
            emit_line(emitter, "%s%s(%s%s, %s%s);", *transfer.stride ? "scatter" : "store",
                      transfer.suffix, transfer.address, transfer.stride,
                      stored_text(emitter, index, copy), transfer.count);
        }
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
    const Instruction *instruction = &emitter->code[index];
    Primitive primitive = instruction->which;
    int count = instruction_operand_count(instruction);
    char width = width_of(emitter, index);
    const char *first = operand_text(emitter, index, 0, copy);
    const char *last = operand_text(emitter, index, count - 1, copy);
    DType taken = emitter->code[instruction->operands[count - 1]].dtype;
    const char *type =
        vector_type(emitter, primitive == PRIMITIVE_UNIFORM ? instruction->dtype : taken, width);
    const char *symbol = cpu_spelling(primitive)->symbol;
    if (symbol) {
        return count == 1 ? FORMAT("%s%s", symbol, first) : FORMAT("%s %s %s", first, symbol, last);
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
        arguments = FORMAT("%s, %s", arguments, operand_text(emitter, index, i, copy));
    }
    return FORMAT("%s_%s(%s)", primitive_info[primitive].name, type, arguments);
}

static const char *number_text(Emitter *emitter, int index) {
    const Instruction *instruction = &emitter->code[index];
    const char *number = FORMAT("box->scalars[%d].%s", instruction->which,
                                dtype_is_floating(instruction->dtype) ? "real" : "integer");
    if (instruction->opcode == LOOP_CONSTANT) {
        number = literal_text(emitter, instruction->dtype, instruction->constant);
    }
    number = instruction->dtype == DTYPE_BOOL ? FORMAT("-(%s != 0)", number) : number;
    return FORMAT("splat_%s(%s)",
                  vector_type(emitter, instruction->dtype, width_of(emitter, index)), number);
}

/* The function that rounds or wraps the instruction's result to its narrow dtype, or NULL if none
 * is needed. */
static const char *narrowing(const Emitter *emitter, int index) {
    const Instruction *instruction = &emitter->code[index];
    if (!dtype_is_narrow(instruction->dtype) || instruction_uses_memory(instruction)) {
        return NULL;
    }
    if (instruction->opcode == LOOP_APPLY && dtype_is_half(instruction->dtype) &&
        cpu_spelling(instruction->which)->keeps_half) {
        return NULL;
    }
    return emitter->short_nans[index] ? "narrow_short" : "narrow";
}

static const char *value_text(Emitter *emitter, int index, int copy) {
    switch (emitter->code[index].opcode) {
    case LOOP_LOAD:
        return load_text(emitter, index, copy);
    case LOOP_FETCH:
        return decoded(emitter, index, fetched_lanes(emitter, index, copy));
    case LOOP_INDEX:
        return index_value_text(emitter, index, copy);
    case LOOP_APPLY:
        return apply_text(emitter, index, copy);
    default:
        return number_text(emitter, index);
    }
}

static bool is_interleaved(const Emitter *emitter, int index) {
    const Instruction *instruction = &emitter->code[index];
    return emitter->copies > 1 && is_along_vector(emitter, index) &&
           instruction->opcode == LOOP_APPLY && primitive_is_transcendental(instruction->which) &&
           instruction->dtype != DTYPE_FLOAT64;
}

/* Computes all the copies at once, into an array. */
static void emit_interleaved(Emitter *emitter, int index) {
    const char *operands = operand_text(emitter, index, 0, 0);
    for (int copy = 1; copy < emitter->copies; copy++) {
        operands = FORMAT("%s, %s", operands, operand_text(emitter, index, 0, copy));
    }
    char width = emitter->stage->width;
    emit_line(emitter, "f32%c v%d[] = {%s};", width, index, operands);
    emit_line(emitter, "%s_x%d_f32%c(v%d);", primitive_info[emitter->code[index].which].name,
              emitter->copies, width, index);
}

static void emit_value(Emitter *emitter, StageStep step, int copy) {
    int index = step.instruction;
    const Instruction *instruction = &emitter->code[index];
    int slot = emitter->stage->residences[index].slot;
    char width = width_of(emitter, index);
    const char *type = vector_type(emitter, instruction->dtype, width);
    const char *name = value_name(emitter, index, copy);
    if (step.recalled) {
        emit_line(emitter, "%s %s = load_%s(%s);", type, name, type,
                  slot_address(emitter, slot, copy));
        return;
    }
    const char *value = is_interleaved(emitter, index) ? FORMAT("v%d[%d]", index, copy)
                                                       : value_text(emitter, index, copy);
    if (narrowing(emitter, index)) {
        value = FORMAT("%s_%s%c(%s)", narrowing(emitter, index), encoding_name(instruction->dtype),
                       width, value);
    }
    emit_line(emitter, "%s %s = %s;", type, name, value);
    if (slot != NONE) {
        emit_line(emitter, "store_%s(%s, %s);", type, slot_address(emitter, slot, copy), name);
    }
}

void emit_step(Emitter *emitter, StageStep step) {
    int index = step.instruction;
    LoopOpcode opcode = emitter->code[index].opcode;
    if (opcode == LOOP_REDUCE && !step.recalled) {
        emit_accumulate(emitter, index);
        return;
    }
    if (opcode == LOOP_STORE) {
        emit_store(emitter, index);
        return;
    }
    if (!step.recalled && is_interleaved(emitter, index)) {
        emit_interleaved(emitter, index);
    }
    for (int copy = 0; copy < (is_along_vector(emitter, index) ? emitter->copies : 1); copy++) {
        emit_value(emitter, step, copy);
    }
}
