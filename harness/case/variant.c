#include "harness/case/variant.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/map.h"
#include "harness/case/encoding.h"
#include "harness/case/field.h"
#include "harness/case/limits.h"

static void append_python_string(const char *text, Text *out) {
    text_append_char(out, '"');
    for (; *text; text++) {
        if ((unsigned char)*text < ' ') {
            text_format(out, "\\x%02x", *text);
        } else {
            text_format(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
        }
    }
    text_append_char(out, '"');
}

static void append_python_scalar(const Node *node, Text *out) {
    const char *text = node->text;
    int64_t integer = 0;
    double real = 0;
    bool flag = false;
    if (node_is_null(node) || (node->is_plain && string_equal(text, "None"))) {
        text_append(out, "None");
    } else if (node->is_plain && scalar_flag(node, &flag)) {
        text_append(out, flag ? "True" : "False");
    } else if (node->is_plain && scalar_integer(node, &integer)) {
        text_format(out, "%" PRId64, integer);
    } else if (node->is_plain && scalar_real(node, &real) && !isnan(real)) {
        /* Python has no name for infinity, but reads a number that overflows as one. */
        if (isinf(real)) {
            text_append(out, real < 0 ? "-1e999" : "1e999");
        } else {
            text_append_double(out, real);
        }
    } else {
        append_python_string(text, out);
    }
}

static void append_python(const Node *node, Text *out) {
    if (node->kind == NODE_SCALAR) {
        append_python_scalar(node, out);
        return;
    }
    text_append_char(out, node->kind == NODE_LIST ? '[' : '{');
    FOR_EACH(child, &node->children) {
        text_append(out, child == node->children.items ? "" : ", ");
        if (node->kind == NODE_MAPPING) {
            append_python_string(child->key, out);
            text_append(out, ": ");
        }
        append_python(child, out);
    }
    text_append_char(out, node->kind == NODE_LIST ? ']' : '}');
}

static bool read_param(const Node *node, Arena *arena, Param *param, Error *error) {
    Text literal = {0};
    append_python(node, &literal);
    *param = (Param){
        .name = node->key, .literal = arena_take(arena, &literal), .where = node->key_where};
    param->word = node->kind == NODE_SCALAR ? node->text : param->literal;
    return (*node->key && !node->key[name_length(node->key)]) ||
           error_at(error, node->key_where, "'%s' cannot name a param", node->key);
}

bool params_read(const Node *node, Arena *arena, Params *params, Error *error) {
    if (!node || !field_mapping(node, NULL, error)) {
        return !node;
    }
    LIST_RESERVE(params, arena, node->children.count);
    FOR_EACH(child, &node->children) {
        if (!read_param(child, arena, LIST_ADD(params), error)) {
            return false;
        }
    }
    return true;
}

static void set_param(Case *test, Param value, Arena *arena) {
    Params old = test->params;
    LIST_RESERVE(&test->params, arena, old.count + 1);
    FOR_EACH(param, &old) {
        if (!string_equal(param->name, value.name)) {
            *LIST_ADD(&test->params) = *param;
        }
    }
    *LIST_ADD(&test->params) = value;
}

Case case_with_param(const Case *test, const char *name, int64_t value, Arena *arena) {
    Case copy = *test;
    const char *text = arena_format(arena, "%" PRId64, value);
    Location where = test->scaling.where.line ? test->scaling.where : test->where;
    set_param(&copy, (Param){name, text, text, where}, arena);
    return copy;
}

Case case_at_bench_size(const Case *test, Arena *arena) {
    Case copy = *test;
    FOR_EACH(param, &test->bench.params) {
        set_param(&copy, *param, arena);
    }
    return copy;
}

Strings case_command(const Case *test, Arena *arena) {
    Strings words;
    LIST_RESERVE(&words, arena, test->command.count + 1);
    FOR_EACH(template, &test->command) {
        Text word = {0};
        for (const char *at = *template; *at; at++) {
            size_t length = *at == '{' ? name_length(at + 1) : 0;
            const Param *param =
                length && at[length + 1] == '}'
                    ? params_find(&test->params, arena_substring(arena, at + 1, length))
                    : NULL;
            if (param) {
                text_append(&word, param->word);
                at += length + 1;
            } else {
                text_append_char(&word, *at);
            }
        }
        *LIST_ADD(&words) = arena_take(arena, &word);
    }
    return words;
}

/* The variants would all be one run, under names that promise others. */
static bool refuse_idle_key(const Node *value, Error *error) {
    return error_at(
        error, value->key_where,
        "the matrix's '%s' applies to the inputs that set none, and there is no such input",
        value->key);
}

static bool apply_device(Case *test, const Node *value, Error *error) {
    const char *device = NULL;
    if (!field_choice(value, device_names, &device, error)) {
        return false;
    }
    test->needs_cuda |= string_equal(device, "cuda");
    bool is_used = false;
    FOR_EACH(input, &test->inputs) {
        is_used |= !input->device;
        input->device = input->device ? input->device : device;
    }
    return is_used || refuse_idle_key(value, error);
}

static bool apply_dtype(Case *test, const Node *value, Error *error) {
    ElementType dtype = ELEMENT_FLOAT32;
    if (!field_dtype(value, &dtype, error)) {
        return false;
    }
    bool is_used = false;
    FOR_EACH(input, &test->inputs) {
        is_used |= !input->has_dtype;
        input->dtype = input->has_dtype ? input->dtype : dtype;
        input->matrix_dtype = true;
    }
    return is_used || refuse_idle_key(value, error);
}

static bool apply_value(Case *test, const Node *value, Arena *arena, Error *error) {
    if (test->program && string_equal(value->key, "device")) {
        return apply_device(test, value, error);
    }
    if (test->program && string_equal(value->key, "dtype")) {
        return apply_dtype(test, value, error);
    }
    Param param;
    if (!read_param(value, arena, &param, error)) {
        return false;
    }
    test->needs_cuda |= string_equal(param.name, "device") && string_equal(param.word, "cuda");
    set_param(test, param, arena);
    return true;
}

/* The name becomes a file's, so it may hold no slash. */
static void append_label(const Node *value, Text *name) {
    Text label = {0};
    if (value->kind == NODE_SCALAR) {
        text_append(&label, value->text);
    } else {
        append_python(value, &label);
    }
    text_format(name, "%s=", value->key);
    for (const char *at = text_string(&label); *at; at++) {
        if (*at == '/' || *at == '%' || (unsigned char)*at < ' ') {
            text_format(name, "%%%02X", *at);
        } else if (*at != ' ' || value->kind == NODE_SCALAR) {
            text_append_char(name, *at);
        }
    }
    text_free(&label);
}

/* The last key varies fastest. */
static bool make_variant(const Node *matrix, size_t index, size_t total, Arena *arena, Case *test,
                         Error *error) {
    test->inputs.items = arena_copy(arena, test->inputs.items, test->inputs.count * sizeof(Input));
    Text name = {0};
    text_append(&name, test->base_name);
    bool ok = true;
    FOR_EACH(axis, &matrix->children) {
        total /= axis->children.count;
        Node value = axis->children.items[index / total % axis->children.count];
        value.key = axis->key;
        text_append_char(&name, axis == matrix->children.items ? '[' : ',');
        append_label(&value, &name);
        test->variant = node_with(arena, test->variant, axis->key, &value);
        ok = ok && apply_value(test, &value, arena, error);
    }
    text_append_char(&name, ']');
    if (ok && name.length > MAX_VARIANT_NAME_BYTES) {
        ok = error_at(error, matrix->key_where, "a variant's name passes the limit of %d bytes",
                      MAX_VARIANT_NAME_BYTES);
    }
    test->name = arena_take(arena, &name);
    return ok;
}

static bool count_variants(const Case *base, const Node *matrix, size_t *total, Error *error) {
    if (!field_mapping(matrix, NULL, error)) {
        return false;
    }
    if (matrix->children.count > MAX_MATRIX_KEYS) {
        return error_at(error, matrix->key_where, "the matrix passes the limit of %d keys",
                        MAX_MATRIX_KEYS);
    }
    *total = 1;
    FOR_EACH(axis, &matrix->children) {
        if (!field_list(axis, error)) {
            return false;
        }
        *total *= axis->children.count;
        if (!*total) {
            return error_at(error, axis->where, "'%s' has no values, so nothing would run",
                            axis->key);
        }
        if (*total > MAX_VARIANTS) {
            return error_at(error, axis->where, "the matrix passes the limit of %d variants",
                            MAX_VARIANTS);
        }
    }
    size_t settings = base->inputs.count + base->params.count + base->bench.params.count;
    return *total * settings <= MAX_VARIANT_SETTINGS ||
           error_at(error, matrix->key_where,
                    "over all variants, the inputs and params pass the limit of %d",
                    MAX_VARIANT_SETTINGS);
}

static bool command_mentions(const Case *test, const char *name, Arena *arena) {
    const char *placeholder = arena_format(arena, "{%s}", name);
    FOR_EACH(word, &test->command) {
        if (strstr(*word, placeholder)) {
            return true;
        }
    }
    return false;
}

/* Whether the program has a top-level `NAME = "...`. */
static bool assigns_text(const char *program, const char *name) {
    for (const char *line = program; *line; line = line_next(line)) {
        const char *sign = line + strcspn(line, "=\n");
        if (name_length(line) == strlen(name) && string_starts_with(line, name) && *sign == '=') {
            char first = sign[1 + strspn(sign + 1, " ")];
            return first == '"' || first == '\'';
        }
    }
    return false;
}

/* To YAML `off` is false, but a program that sets `MODE = "on"` would take that for neither. */
static bool is_ambiguous(const Case *test, const Param *param) {
    bool is_flag = string_equal(param->literal, "True") || string_equal(param->literal, "False");
    return is_flag && strcasecmp(param->word, param->literal) != 0 &&
           assigns_text(test->program, param->name);
}

/* A param that a command never mentions would make variants, or sizes, that are all the same. */
static bool check_params(const Case *test, Arena *arena, Error *error) {
    Case sized = test->scaling.param ? case_with_param(test, test->scaling.param, 1, arena) : *test;
    sized = case_at_bench_size(&sized, arena);
    FOR_EACH(param, &sized.params) {
        if (!test->program && !command_mentions(test, param->name, arena)) {
            return error_at(error, param->where, "the command has no {%s}", param->name);
        }
        if (test->program && is_ambiguous(test, param)) {
            return error_at(error, param->where,
                            "%s reads as %s, but the program's own %s is text\n"
                            "write \"%s\" in quotes for the text, or else %s",
                            param->word, param->literal, param->name, param->word, param->literal);
        }
    }
    return true;
}

bool variants_add(const Case *base, const Node *matrix, Arena *arena, Cases *cases, Error *error) {
    size_t total = 1;
    if (matrix && !count_variants(base, matrix, &total, error)) {
        return false;
    }
    Map names = {0};
    bool ok = true;
    for (size_t index = 0; ok && index < total; index++) {
        Case test = *base;
        ok = (!matrix || !matrix->children.count ||
              make_variant(matrix, index, total, arena, &test, error)) &&
             check_params(&test, arena, error);
        if (ok && total > 1) {
            ok = !map_get_string(&names, test.name) ||
                 error_at(error, matrix->key_where, "the matrix makes %s twice", test.name);
            map_put_string(&names, test.name, cases);
        }
        FOR_EACH(input, &test.inputs) {
            test.needs_cuda |= input->device && string_equal(input->device, "cuda");
        }
        ARRAY_PUSH(cases, test);
    }
    map_free(&names);
    return ok;
}

Case case_at_measured_size(const Case *test, const Case *model, Arena *arena) {
    if (model->bench.where.line || !model->scaling.where.line) {
        return case_at_bench_size(test, arena);
    }
    return case_with_param(test, test->scaling.param, ARRAY_LAST(&model->scaling.sizes), arena);
}
