/* The loop IR as text, for dumps. */
#include <inttypes.h>

#include "kernels/loop.h"

static void print_quantity(Quantity quantity, Text *out) {
    if (quantity.parameter) {
        text_format(out, "s%" PRId64, quantity.parameter - 1);
    } else {
        text_format(out, "%" PRId64, quantity.value);
    }
}

static void print_address(const Kernel *kernel, const Access *access, Text *out) {
    const char *separator = "";
    text_append_char(out, '[');
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        if (!quantity_is(access->strides[axis], 0)) {
            text_format(out, "%si%d", separator, axis);
            if (!quantity_is(access->strides[axis], 1)) {
                text_append_char(out, '*');
                print_quantity(access->strides[axis], out);
            }
            separator = " + ";
        }
    }
    if (!*separator || !quantity_is(access->offset, 0)) {
        text_append(out, separator);
        print_quantity(access->offset, out);
    }
    text_append_char(out, ']');
}

static void print_value(const Kernel *kernel, const Instruction *instruction, Text *out) {
    switch (instruction->opcode) {
    case LOOP_LOAD:
    case LOOP_FETCH:
        text_format(out, "b%" PRId64, kernel->accesses.items[instruction->which].buffer);
        print_address(kernel, &kernel->accesses.items[instruction->which], out);
        if (instruction->opcode == LOOP_FETCH) {
            text_format(out, "[v%d] if v%d", instruction->operands[0], instruction->operands[1]);
        }
        break;
    case LOOP_INDEX:
        text_append(out, "index");
        print_address(kernel, &kernel->accesses.items[instruction->which], out);
        break;
    case LOOP_CONSTANT:
        if (dtype_is_floating(instruction->dtype)) {
            text_append_double(out, instruction->constant.real);
        } else {
            text_format(out, "%" PRId64, instruction->constant.integer);
        }
        break;
    case LOOP_SCALAR:
        text_format(out, "scalar%d", instruction->which);
        break;
    case LOOP_REDUCE:
        text_format(out, "%s v%d over", reduction_info[instruction->which].name,
                    instruction->operands[0]);
        for (int axis = 0; axis < kernel->axis_count; axis++) {
            if (axis_in(instruction->over, axis)) {
                text_format(out, " i%d", axis);
            }
        }
        break;
    default:
        text_append(out, primitive_info[instruction->which].name);
        for (int i = 0; i < instruction_operand_count(instruction); i++) {
            text_format(out, "%s v%d", i ? "," : "", instruction->operands[i]);
        }
        break;
    }
}

void kernel_print(const Kernel *kernel, Text *out) {
    text_append(out, schedule_name(kernel_schedule(kernel)));
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        text_format(out, "%s i%d < ", axis ? "," : " for", axis);
        print_quantity(kernel->extents[axis], out);
    }
    text_append(out, ":\n");
    FOR_EACH(instruction, &kernel->code) {
        if (instruction->opcode == LOOP_STORE) {
            const Access *access = &kernel->accesses.items[instruction->which];
            text_format(out, "  b%" PRId64, access->buffer);
            print_address(kernel, access, out);
            text_format(out, " = v%d", instruction->operands[0]);
        } else {
            text_format(out, "  v%td: %s = ", instruction - kernel->code.items,
                        dtype_name(instruction->dtype));
            print_value(kernel, instruction, out);
        }
        text_append_char(out, '\n');
    }
}
