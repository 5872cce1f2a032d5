#include "kernels/cpu/emitter.h"

#include <inttypes.h>
#include <math.h>

void emit_line(Emitter *emitter, const char *format, ...) {
    Text *out = emitter->out;
    emitter->depth -= *format == '}';
    text_format(out, "%*s", 4 * emitter->depth, "");
    va_list arguments;
    va_start(arguments, format);
    text_vformat(out, format, arguments);
    va_end(arguments);
    emitter->depth += out->bytes[out->length - 1] == '{';
    text_append_char(out, '\n');
}

bool is_along_vector(const Emitter *emitter, int index) {
    return stage_is_along_vector(emitter->stage, emitter->code[index].varies);
}

char width_of(const Emitter *emitter, int index) {
    const Stage *stage = emitter->stage;
    return stage->has_wide && !is_along_vector(emitter, index) ? 'h' : stage->width;
}

const char *vector_type(Emitter *emitter, DType dtype, char width) {
    return FORMAT("%s%c", lane_type(dtype), width);
}

const char *value_name(Emitter *emitter, int index, int copy) {
    bool unrolled = is_along_vector(emitter, index) && emitter->copies > 1;
    return unrolled ? FORMAT("v%d%c", index, 'a' + copy) : FORMAT("v%d", index);
}

const char *value_at_width(Emitter *emitter, int index, int copy, char width) {
    const char *name = value_name(emitter, index, copy);
    if (width_of(emitter, index) == width) {
        return name;
    }
    return FORMAT("splat_%s(%s[0])", vector_type(emitter, emitter->code[index].dtype, width), name);
}

const char *operand_text(Emitter *emitter, int user, int which, int copy) {
    int operand = emitter->code[user].operands[which];
    char width = width_of(emitter, user);
    const char *value = value_at_width(emitter, operand, copy, width);
    bool may_be_long = emitter->code[operand].dtype == DTYPE_FLOAT32 &&
                       emitter->code[operand].opcode != LOOP_CONSTANT &&
                       !emitter->short_nans[operand];
    return emitter->short_nans[user] && may_be_long ? FORMAT("shorten_nan_f32%c(%s)", width, value)
                                                    : value;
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

const char *offset_terms(Emitter *emitter, const Access *access, int copy) {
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

const char *literal_text(Emitter *emitter, DType dtype, Number number) {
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
