#include "harness/fuzz/case_text.h"

#include "harness/case/encoding.h"
#include "harness/fuzz/dice.h"

enum {
    VALUES_IN_A_LINE = 16,
};

static void write_ties(const Value *input, int special_percent, Dice *dice, Text *out) {
    static const char *const floats[] = {"0.0", "0.0",  "-0.0", "1.0",  "1.0", "-1.0",
                                         "0.5", "-0.5", "2.0",  "-2.5", "3.0", "-3.0"};
    static const char *const specials[] = {".nan", ".nan", ".inf", "-.inf"};
    bool is_special = dice_percent(dice, special_percent) && input->content == CONTENT_SPECIAL;
    text_append(out, is_special ? DICE_PICK(dice, specials) : DICE_PICK(dice, floats));
}

/* Some inputs have few special values, so that a reduction of them is not all NaN. */
static void write_values(const Value *input, long long count, Text *out) {
    Dice dice = {.seed = input->seed};
    int special_percent = count > 64 && dice_percent(&dice, 50) ? 4 : 25;
    text_append(out, ", values: [");
    for (long long i = 0; i < count; i++) {
        text_append(out, i == 0 ? "" : i % VALUES_IN_A_LINE ? ", " : ",\n    ");
        write_ties(input, special_percent, &dice, out);
    }
    text_append_char(out, ']');
}

/* Large enough to overflow `exp` or a narrower type. The product of two fits int32 or int64. */
static long long largest_of(const Value *input) {
    if (input->content != CONTENT_LARGE) {
        return input->content == CONTENT_ORDINARY ? 9 : 2;
    }
    if (element_is_floating(input->dtype) || element_info(input->dtype)->size == 1) {
        return 120;
    }
    return input->dtype == ELEMENT_INT64 ? 3000000000 : 30000;
}

static void write_content(const Value *input, int call, Shape stored, Text *out) {
    bool is_floating = element_is_floating(input->dtype);
    bool is_listed = input->content == CONTENT_TIES || input->content == CONTENT_SPECIAL;
    if (input->content == CONTENT_INDICES) {
        text_format(out, ", range: [0, %d]", input->index_bounds[call]);
    } else if (is_floating && is_listed && shape_elements(stored)) {
        write_values(input, shape_elements(stored), out);
    } else if (is_floating ? input->content == CONTENT_LARGE : input->dtype != ELEMENT_BOOL) {
        long long largest = largest_of(input);
        text_format(out, ", range: [%lld, %lld]", input->dtype == ELEMENT_UINT8 ? 0 : -largest,
                    largest + 1);
    }
}

static void write_input(const Program *program, const Value *input, int call, Text *out) {
    Shape stored;
    input_stored_shape(input, call, &stored);
    text_append(out, "  ");
    source_of_stored_name(input, call, out);
    text_append(out, ": {shape: ");
    source_of_shape(stored, out);
    if (input->dtype != ELEMENT_FLOAT32) {
        text_format(out, ", dtype: %s", element_info(input->dtype)->name);
    }
    text_append(out, program->on_cuda ? ", device: cuda" : "");
    text_append(out, input->wants_gradient ? ", grad: true" : "");
    write_content(input, call, stored, out);
    text_append(out, "}\n");
}

static void write_program(const Program *program, Shake shake, Text *out) {
    Text source = {0};
    source_of_imports(&source);
    text_append_char(&source, '\n');
    if (!shake) {
        text_append(&source,
                    program->is_dynamic ? "@torch.compile(dynamic=True)\n" : "@torch.compile\n");
    }
    source_of_function(program, shake, &source);
    text_append(out, "program: |\n");
    for (const char *line = source.bytes; *line; line = line_next(line)) {
        text_append(out, *line == '\n' ? "" : "  ");
        text_append_bytes(out, line, (size_t)(line_next(line) - line));
    }
    text_free(&source);
}

void case_text_write(const Program *program, Shake shake, Text *out) {
    write_program(program, shake, out);
    text_append(out, "inputs:\n");
    for (int call = 0; call < program->call_count; call++) {
        for (int i = 0; i < program->count; i++) {
            if (!program->values[i].form && program->values[i].twin == NO_VALUE) {
                write_input(program, &program->values[i], call, out);
            }
        }
    }
    text_append(out, "calls:\n");
    for (int call = 0; call < program->call_count; call++) {
        text_append(out, "  - f(");
        source_of_arguments(program, call, out);
        text_append(out, ")\n");
    }
    text_append(out, "expect: {nan: true}\ngolden: false\n");
}
