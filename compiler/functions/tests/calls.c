#include "compiler/functions/tests/calls.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "compiler/eager/eager.h"
#include "compiler/eager/transfer.h"
#include "compiler/functions/catalog.h"
#include "compiler/functions/values.h"

#include "base/tests/testing.h"

enum {
    MAX_ITEMS = 16,
};

typedef struct {
    Bench *bench;
    const char *next;
    bool failed;
    Error *error;
} Reader;

typedef struct {
    Argument values[MAX_ITEMS];
    const char *keywords[MAX_ITEMS];
    size_t count;
    size_t keyword_count;
} Items;

static bool take(Reader *reader, const char *text) {
    reader->next += strspn(reader->next, " ");
    bool found = string_starts_with(reader->next, text);
    reader->next += found ? strlen(text) : 0;
    return found;
}

static size_t name_length(const char *text, bool dotted) {
    size_t length = 0;
    while (isalnum(text[length]) || text[length] == '_' || (dotted && text[length] == '.')) {
        length++;
    }
    return length;
}

static const char *read_name(Reader *reader, bool dotted) {
    size_t length = name_length(reader->next, dotted);
    reader->next += length;
    return arena_substring(&reader->bench->arena, reader->next - length, length);
}

/* Reads "name=" or "name = ", or else returns NULL. */
static const char *read_target(Reader *reader) {
    take(reader, "");
    const char *start = reader->next;
    const char *name = read_name(reader, false);
    if (*name && take(reader, "=")) {
        return name;
    }
    reader->next = start;
    return NULL;
}

static Argument call(Reader *reader, Scope scope, const char *name, const Items *items) {
    Bench *bench = reader->bench;
    const Function *function = function_find(bench->table, scope, name);
    if (!function) {
        fail_msg("there is no function %s", name);
    }
    Arguments arguments = {items->values, items->count, items->keywords, items->keyword_count};
    Argument result;
    reader->failed = reader->failed || !function_call(&bench->builder, function, &arguments,
                                                      &bench->arena, &result, reader->error);
    if (reader->failed) {
        return argument_none();
    }
    map_put_string(&bench->called, function->overloads[0]->definition->name, (void *)function);
    return result;
}

static Argument sequence(Reader *reader, ArgumentKind kind, const Argument *items, size_t count) {
    return argument_items(kind, arena_copy(&reader->bench->arena, items, count * sizeof *items),
                          count);
}

static Argument read_expression(Reader *reader);

static Argument read_item_or_slice(Reader *reader) {
    Argument parts[3] = {0};
    int count = 0;
    do {
        take(reader, "");
        parts[count++] = strchr(":,]", *reader->next) ? argument_none() : read_expression(reader);
    } while (count < 3 && take(reader, ":"));
    return count == 1 ? parts[0] : sequence(reader, ARGUMENT_SLICE, parts, 3);
}

static void read_items(Reader *reader, const char *closer, Items *items) {
    while (!take(reader, closer)) {
        assert_true(*reader->next && items->count < MAX_ITEMS);
        const char *keyword = read_target(reader);
        if (keyword) {
            items->keywords[items->keyword_count++] = keyword;
        }
        items->values[items->count++] = read_item_or_slice(reader);
        take(reader, ",");
    }
}

static Argument read_member(Reader *reader, Scope scope) {
    const char *name = read_name(reader, true);
    Argument dtype = {.kind = ARGUMENT_DTYPE};
    if (!take(reader, "(")) {
        assert_true(dtype_parse(name, &dtype.dtype));
        return dtype;
    }
    Items items = {0};
    read_items(reader, ")", &items);
    return call(reader, scope, name, &items);
}

static Argument read_word(Reader *reader) {
    const char *name = read_name(reader, false);
    if (string_equal(name, "True") || string_equal(name, "False")) {
        return argument_scalar(scalar_bool(name[0] == 'T'));
    }
    if (string_equal(name, "inf") || string_equal(name, "nan")) {
        return argument_scalar(scalar_float(name[0] == 'i' ? INFINITY : NAN));
    }
    const Argument *variable = map_get_string(&reader->bench->variables, name);
    if (!variable && !string_equal(name, "None")) {
        fail_msg("unknown name before `%s`", reader->next);
    }
    return variable ? *variable : argument_none();
}

static Argument read_atom(Reader *reader) {
    if (take(reader, "torch.")) {
        return read_member(reader, SCOPE_TORCH);
    }
    if (take(reader, "F.")) {
        return read_member(reader, SCOPE_FUNCTIONAL);
    }
    if (take(reader, "...")) {
        return (Argument){.kind = ARGUMENT_ELLIPSIS};
    }
    if (take(reader, "'")) {
        Argument string = {.kind = ARGUMENT_STRING, .string = read_name(reader, false)};
        take(reader, "'");
        return string;
    }
    if (take(reader, "[")) {
        Items items = {0};
        read_items(reader, "]", &items);
        return sequence(reader, ARGUMENT_LIST, items.values, items.count);
    }
    if (*reader->next != '-' && !isdigit(*reader->next)) {
        return read_word(reader);
    }
    char *real_end;
    char *integer_end;
    double real = strtod(reader->next, &real_end);
    int64_t integer = strtoll(reader->next, &integer_end, 10);
    reader->next = real_end;
    return argument_scalar(real_end == integer_end ? scalar_int(integer) : scalar_float(real));
}

/* Reads "= value" too, if that follows. */
static Argument read_subscript(Reader *reader, Argument owner) {
    Items indices = {0};
    read_items(reader, "]", &indices);
    if (argument_is_sequence(owner)) {
        return owner.items[indices.values[0].scalar.value.integer];
    }
    Items items = {{owner, sequence(reader, ARGUMENT_TUPLE, indices.values, indices.count)},
                   .count = 2};
    if (!take(reader, "=")) {
        return call(reader, SCOPE_METHOD, "__getitem__", &items);
    }
    items.values[items.count++] = read_expression(reader);
    return call(reader, SCOPE_METHOD, "__setitem__", &items);
}

static Argument read_attribute(Reader *reader, Argument owner) {
    const char *name = read_name(reader, false);
    Items items = {{owner}, .count = 1};
    if (take(reader, "(")) {
        read_items(reader, ")", &items);
        return call(reader, SCOPE_METHOD, name, &items);
    }
    if (take(reader, "=")) {
        items.values[items.count++] = read_expression(reader);
        return call(reader, SCOPE_SETTER, name, &items);
    }
    return call(reader, SCOPE_PROPERTY, name, &items);
}

static Argument read_expression(Reader *reader) {
    Argument value = read_atom(reader);
    for (;;) {
        if (take(reader, "[")) {
            value = read_subscript(reader, value);
        } else if (take(reader, ".")) {
            value = read_attribute(reader, value);
        } else {
            return value;
        }
    }
}

bool bench_run(Bench *bench, const char *program, Argument *result, Error *error) {
    Reader reader = {.bench = bench, .next = program, .error = error};
    do {
        const char *target = read_target(&reader);
        *result = read_expression(&reader);
        if (target) {
            map_put_string(&bench->variables, target,
                           arena_copy(&bench->arena, result, sizeof *result));
        }
    } while (take(&reader, ";"));
    if (*reader.next) {
        fail_msg("cannot read `%s`", reader.next);
    }
    return !reader.failed;
}

static Argument run_or_fail(Bench *bench, const char *program) {
    Argument result;
    Error error;
    if (!bench_run(bench, program, &result, &error)) {
        fail_msg("%s: %s", program, error.message);
    }
    return result;
}

Tensor *bench_tensor(Bench *bench, const char *program) {
    Argument result = run_or_fail(bench, program);
    assert_int_equal(result.kind, ARGUMENT_TENSOR);
    return result.tensor;
}

void bench_clear(Bench *bench) {
    builder_release(&bench->builder, 0);
    map_free(&bench->variables);
    bench->variables = (Map){0};
    arena_release(&bench->arena);
}

int bench_open(void **state) {
    Bench *bench = NEW(Bench);
    bench->context = context_new();
    bench->table = function_table_new();
    eager_builder_init(&bench->builder, bench->context);
    *state = bench;
    return 0;
}

int bench_close(void **state) {
    Bench *bench = *state;
    bench_clear(bench);
    builder_destroy(&bench->builder);
    function_table_free(bench->table);
    context_free(bench->context);
    map_free(&bench->called);
    free(bench);
    return 0;
}

static void describe_scalar(Scalar scalar, Text *out) {
    if (scalar.kind == SCALAR_BOOL) {
        text_append(out, scalar.value.integer ? "True" : "False");
    } else if (scalar.kind == SCALAR_INT) {
        text_format(out, "%lld", (long long)scalar.value.integer);
    } else {
        text_format(out, "%.4g", isnan(scalar.value.real) ? NAN : scalar.value.real);
    }
}

static void describe(Bench *bench, Argument value, Text *out) {
    if (value.kind == ARGUMENT_TENSOR) {
        HostTensor elements;
        Error error;
        assert_true(tensor_to_host(bench->context, value.tensor, &bench->arena, &elements, &error));
        layout_print(&value.tensor->layout, out);
        for (int64_t i = 0; i < host_tensor_count(&elements); i++) {
            text_append(out, " ");
            describe_scalar(stored_element(&elements, i), out);
        }
    } else if (argument_is_sequence(value)) {
        text_append(out, "(");
        for (size_t i = 0; i < value.count; i++) {
            text_append(out, i ? ", " : "");
            describe(bench, value.items[i], out);
        }
        text_append(out, ")");
    } else if (value.kind == ARGUMENT_SCALAR) {
        describe_scalar(value.scalar, out);
    } else if (value.kind == ARGUMENT_DTYPE) {
        text_append(out, dtype_name(value.dtype));
    } else if (value.kind == ARGUMENT_DEVICE) {
        text_append(out, device_kind_name(value.device));
    } else {
        text_append(out, value.kind == ARGUMENT_STRING ? value.string : "None");
    }
}

void bench_check_values(Bench *bench, const char *prelude, const CallRow *rows, size_t count) {
    for (const CallRow *row = rows; row < rows + count; row++) {
        run_or_fail(bench, prelude);
        Text found = {0};
        describe(bench, run_or_fail(bench, row->program), &found);
        if (!string_equal(text_string(&found), row->wanted)) {
            fail_msg("%s: wanted %s, found %s", row->program, row->wanted, text_string(&found));
        }
        text_free(&found);
        bench_clear(bench);
    }
}

void bench_check_errors(Bench *bench, const char *prelude, const CallRow *rows, size_t count) {
    for (const CallRow *row = rows; row < rows + count; row++) {
        run_or_fail(bench, prelude);
        Argument result;
        Error error;
        if (bench_run(bench, row->program, &result, &error)) {
            fail_msg("%s: wanted an error", row->program);
        }
        if (!strstr(error.message, row->wanted)) {
            fail_msg("%s: wanted `%s` in `%s`", row->program, row->wanted, error.message);
        }
        bench_clear(bench);
    }
}
