#include "kernels/cpu/emit_reduction.h"

static const char *identity_text(Emitter *emitter, const Instruction *reduction) {
    return literal_text(emitter, reduction->dtype,
                        reduction_identity(reduction->which, reduction->dtype));
}

static const char *combiner(Emitter *emitter, const Instruction *reduction) {
    Primitive primitive = reduction_info[reduction->which].combiner;
    return FORMAT("%s_%s", primitive_info[primitive].name,
                  vector_type(emitter, reduction->dtype, emitter->stage->width));
}

static const char *total_type(const Instruction *reduction) {
    return dtype_is_floating(reduction->dtype) ? "f64" : "i64";
}

static void emit_add_to_total(Emitter *emitter, int index, const char *value) {
    const Instruction *reduction = &emitter->code[index];
    int slot = emitter->stage->residences[index].slot;
    const char *total =
        slot == NONE ? FORMAT("total%d", index) : FORMAT("*(%s)", slot_address(emitter, slot, 0));
    const char *symbol = cpu_spelling(reduction_info[reduction->which].combiner)->symbol;
    if (symbol) {
        emit_line(emitter, "%s %s= %s;", total, symbol, value);
    } else {
        emit_line(emitter, "%s = %s_total_%sh(%s, %s);", total,
                  reduction_info[reduction->which].name, total_type(reduction), total, value);
    }
}

/* The copies are combined pairwise, so that an iteration waits on the accumulator only once. */
static void emit_accumulate_run(Emitter *emitter, int index) {
    const Instruction *reduction = &emitter->code[index];
    char width = emitter->stage->width;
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

void emit_accumulate(Emitter *emitter, int index) {
    const Instruction *reduction = &emitter->code[index];
    if (stage_is_along_vector(emitter->stage, reduction->over)) {
        emit_accumulate_run(emitter, index);
    } else if (is_along_vector(emitter, index)) {
        const char *type = vector_type(emitter, reduction->dtype, emitter->stage->width);
        for (int copy = 0; copy < emitter->copies; copy++) {
            const char *address =
                slot_address(emitter, emitter->stage->residences[index].slot, copy);
            emit_line(emitter, "store_%s(%s, %s(load_%s(%s), %s));", type, address,
                      combiner(emitter, reduction), type, address,
                      operand_text(emitter, index, 0, copy));
        }
    } else {
        emit_add_to_total(emitter, index, FORMAT("%s[0]", operand_text(emitter, index, 0, 0)));
    }
}

void emit_reduction_start(Emitter *emitter, int index) {
    const Instruction *reduction = &emitter->code[index];
    const Stage *stage = emitter->stage;
    if (pipeline_is_shared(emitter->pipeline, reduction)) {
        return;
    }
    if (!is_along_vector(emitter, index)) {
        emit_line(emitter, "%s total%d = %s;", total_type(reduction), index,
                  identity_text(emitter, reduction));
        return;
    }
    const char *type = vector_type(emitter, reduction->dtype, stage->width);
    int axis = stage->vector_axis;
    emit_line(emitter, "for (i64 i%d = begin%d; i%d < end%d; i%d += LANES) {", axis, axis, axis,
              axis, axis);
    emit_line(emitter, "store_%s(%s, splat_%s(%s));", type,
              slot_address(emitter, stage->residences[index].slot, 0), type,
              identity_text(emitter, reduction));
    emit_line(emitter, "}");
}

void emit_run_start(Emitter *emitter, int index) {
    const Instruction *reduction = &emitter->code[index];
    if (stage_is_along_vector(emitter->stage, reduction->over)) {
        const char *type = vector_type(emitter, reduction->dtype, emitter->stage->width);
        emit_line(emitter, "%s run%d = splat_%s(%s);", type, index, type,
                  identity_text(emitter, reduction));
    }
}

void emit_run_end(Emitter *emitter, int index, bool only_run) {
    const Instruction *reduction = &emitter->code[index];
    if (stage_is_along_vector(emitter->stage, reduction->over)) {
        const char *type = vector_type(emitter, reduction->dtype, emitter->stage->width);
        const char *value =
            FORMAT("across_%s(%s, run%d)", type, combiner(emitter, reduction), index);
        if (only_run && pipeline_is_local(emitter->pipeline, reduction)) {
            emit_line(emitter, "total%d = %s;", index, value);
        } else {
            emit_add_to_total(emitter, index, value);
        }
    }
}

void emit_reduction_end(Emitter *emitter, int index) {
    const Instruction *reduction = &emitter->code[index];
    if (pipeline_is_local(emitter->pipeline, reduction) && !is_along_vector(emitter, index)) {
        const char *type = vector_type(emitter, reduction->dtype, width_of(emitter, index));
        emit_line(emitter, "%s v%d = splat_%s(total%d);", type, index, type, index);
    }
}
