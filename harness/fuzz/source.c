#include "harness/fuzz/source.h"

#include <string.h>

#include "harness/fuzz/dice.h"

/* A factor leaves zeros and infinities as they are, and shakes the gradient too. */
static const char shakers[] =
    "def factor(t):\n"
    "    units = 2e-16 if t.dtype == torch.float64 else 1e-7\n"
    "    units = 1e-3 if t.dtype == torch.float16 else 8e-3 if t.dtype == torch.bfloat16 else "
    "units\n"
    "    noise = torch.rand_like(t, dtype=torch.float64) - 0.5\n"
    "    return (1 + WAY * units * (noise.sign() + 3 * noise)).to(t.dtype)\n"
    "\n"
    "def shake(t):\n"
    "    return t * factor(t) if t.dtype.is_floating_point else t\n"
    "\n"
    "def shake_(t):\n"
    "    return t.mul_(factor(t)) if t.dtype.is_floating_point else t\n"
    "\n"
    "def blur(t):\n"
    "    wide = t if t.dtype == torch.float64 else t.float()\n"
    "    return (wide + (factor(wide) - 1)).to(t.dtype) if t.dtype.is_floating_point else t\n"
    "\n"
    "def either_zero(t):\n"
    "    return (t * WAY + 0.0) * WAY if t.dtype.is_floating_point else t\n"
    "\n"
    "def either_zero_(t):\n"
    "    return t.mul_(WAY).add_(0.0).mul_(WAY) if t.dtype.is_floating_point else t\n"
    "\n";

typedef struct {
    const Program *program;
    const Value *statement;
    bool shakes_operands;
    Dice dice;
    Text *out;
} Writer;

static void write_name(const Value *value, Text *out) {
    text_format(out, "%c%d", value->form ? 't' : 'x', value->name);
}

static void write_operand(const Writer *writer, int k) {
    bool shakes = writer->shakes_operands && !(k == 0 && value_has(writer->statement, WRITES));
    text_append(writer->out, shakes ? "shake(" : "");
    write_name(&writer->program->values[writer->statement->operands[k]], writer->out);
    text_append(writer->out, shakes ? ")" : "");
}

static void write_field(const Writer *writer, char field) {
    const Value *statement = writer->statement;
    if (field == 'n') {
        text_format(writer->out, "%d", statement->dim);
    } else if (field == ':') {
        text_format(writer->out, "%.*s", 3 * statement->dim, ":, :, :, :, :, ");
    } else if (field == 't') {
        text_format(writer->out, "torch.%s", element_info(statement->named_dtype)->name);
    } else if (field == 'v') {
        text_append(writer->out, "number");
    } else {
        write_operand(writer, field - 'a');
    }
}

/* `open` is at a brace. Returns the start of one of the alternatives. */
static const char *choose_alternative(Writer *writer, const char *open) {
    int count = 1;
    for (const char *at = open; *at != '}'; at++) {
        count += *at == '|';
    }
    for (int skipped = dice_below(&writer->dice, count); skipped > 0; skipped--) {
        open = strchr(open + 1, '|');
    }
    return open + 1;
}

static void write_text(Writer *writer, const char *text, const char *end) {
    for (const char *at = text; at < end; at++) {
        if (*at == '{') {
            const char *chosen = choose_alternative(writer, at);
            write_text(writer, chosen, strpbrk(chosen, "|}"));
            at = strchr(at, '}');
        } else if (*at == '$') {
            write_field(writer, *++at);
        } else {
            text_append_char(writer->out, *at);
        }
    }
}

static void write_shaking(const Program *program, const Value *statement, const char *shaker,
                          Text *out) {
    text_append(out, "    ");
    if (value_has(statement, WRITES)) {
        text_format(out, "%s_(", shaker);
        write_name(&program->values[statement->operands[0]], out);
    } else {
        write_name(statement, out);
        text_format(out, " = %s(", shaker);
        write_name(statement, out);
    }
    text_append(out, ")\n");
}

static void write_statement(const Program *program, const Value *statement, bool shakes,
                            Text *out) {
    const char *text = statement->form->text;
    bool rounds = shakes && !value_has(statement, EXACT);
    Writer writer = {program, statement, rounds, {.seed = statement->seed}, out};
    text_append(out, "    ");
    if (!value_has(statement, WRITES)) {
        write_name(statement, out);
        text_append(out, " = ");
    }
    write_text(&writer, text, text + strlen(text));
    text_append_char(out, '\n');
    if (rounds) {
        write_shaking(program, statement, "shake", out);
    }
    if (shakes && value_has(statement, CANCELS)) {
        write_shaking(program, statement, "blur", out);
    }
    if (shakes && !value_has(statement, SIGNED)) {
        write_shaking(program, statement, "either_zero", out);
    }
}

static void write_body(const Program *program, bool shakes, Text *out) {
    for (int i = 0; i < program->count; i++) {
        if (program->values[i].form) {
            write_statement(program, &program->values[i], shakes, out);
        }
    }
    const char *separator = "";
    text_append(out, "    return [");
    for (int i = 0; i < program->count; i++) {
        if (program->values[i].is_output) {
            text_append(out, separator);
            write_name(&program->values[i], out);
            separator = ", ";
        }
    }
    text_append(out, "]\n");
}

static bool takes_a_number(const Program *program) {
    Text body = {0};
    write_body(program, false, &body);
    bool takes = strstr(body.bytes, "number") != NULL;
    text_free(&body);
    return takes;
}

void source_of_imports(Text *out) {
    text_append(out, "import torch\nimport torch.nn.functional as F\n");
}

void source_of_function(const Program *program, Shake shake, Text *out) {
    if (shake) {
        text_format(out, "WAY = %d\n\n%s", shake, shakers);
    }
    const char *separator = "";
    text_append(out, "def f(");
    for (int i = 0; i < program->count; i++) {
        if (!program->values[i].form) {
            text_append(out, separator);
            write_name(&program->values[i], out);
            separator = ", ";
        }
    }
    text_append(out, takes_a_number(program) ? ", number: float):\n" : "):\n");
    write_body(program, shake != SHAKE_NONE, out);
}

void source_of_shape(Shape shape, Text *out) {
    text_append_char(out, '[');
    for (int dim = 0; dim < shape.rank; dim++) {
        text_format(out, "%s%d", dim ? ", " : "", shape.sizes[dim]);
    }
    text_append_char(out, ']');
}

void source_of_stored_name(const Value *input, int call, Text *out) {
    text_format(out, "%c%d", 'x' + call, input->name);
}

static void write_argument(const Program *program, const Value *input, int call, Text *out) {
    const Layout *layout = input->layout;
    source_of_stored_name(&program->values[input->memory], call, out);
    if (layout->text) {
        text_append(out,
                    input->twin != NO_VALUE && layout->overlap ? layout->overlap : layout->text);
    } else {
        text_append(out, ".expand(");
        source_of_shape(input->shapes[call], out);
        text_append_char(out, ')');
    }
}

void source_of_arguments(const Program *program, int call, Text *out) {
    static const char *const numbers[MOST_CALLS] = {", 0.75", ", 1.5"};
    const char *separator = "";
    for (int i = 0; i < program->count; i++) {
        if (!program->values[i].form) {
            text_append(out, separator);
            write_argument(program, &program->values[i], call, out);
            separator = ", ";
        }
    }
    text_append(out, takes_a_number(program) ? numbers[call] : "");
}
