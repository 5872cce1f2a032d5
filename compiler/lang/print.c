#include "compiler/lang/print.h"

#include <string.h>

#include "compiler/lang/format.h"
#include "compiler/lang/iterate.h"
#include "compiler/lang/modules.h"
#include "compiler/lang/numbers.h"
#include "compiler/lang/tensors.h"

/* The objects being printed, innermost first, so that one which holds itself shows as [...]. */
typedef struct Open {
    const struct Open *outer;
    const Object *object;
} Open;

typedef struct {
    Interpreter *interpreter;
    Text *out;
    Object *template; /* takes the symbolic numbers; with none, they are fixed */
    const Open *open;
} Printer;

static const char text_needs_item[] = "a look at text that holds the result of item()";

static bool print(Printer *printer, Value value, PrintStyle style, Error *error);

static void flush_to_template(Printer *printer) {
    object_push(printer->template, value_string(text_string(printer->out)));
    text_truncate(printer->out, 0);
}

/* A number of the same kind, on which a format can be tried without a guard. */
static Value sample_number(Value number) {
    if (number.kind == VALUE_TENSOR) {
        return (Value){.kind = traced_number_kind(number)};
    }
    number.expression = NULL;
    return number;
}

static bool print_number(Printer *printer, Value number, const char *format, Error *error) {
    bool is_traced = value_is_traced_number(number);
    if (is_traced && !printer->template) {
        return error_raise(error, ERROR_NEEDS_ITEM, "%s", text_needs_item);
    }
    if (!is_traced && (!number.expression || !printer->template)) {
        return format_number(number_fix(number), format, printer->out, error);
    }
    flush_to_template(printer);
    object_push(printer->template, value_retain(number));
    object_push(printer->template, value_string(format));
    bool valid = format_number(sample_number(number), format, printer->out, error);
    text_truncate(printer->out, 0);
    return valid;
}

static bool print_items(Printer *printer, const Object *object, PrintStyle style, Error *error) {
    for (size_t i = 0; i < object->count; i++) {
        bool is_value = object->kind == VALUE_DICT && i % 2;
        text_append(printer->out, is_value ? ": " : i ? ", " : "");
        if (printer->out->length > STRING_MAX_BYTES) {
            return error_raise(error, "MemoryError", "the value is too large to print");
        }
        if (!print(printer, object->items[i], style, error)) {
            return false;
        }
    }
    return true;
}

static bool print_container(Printer *printer, const Object *object, const char *opener,
                            const char *closer, PrintStyle style, Error *error) {
    const Open *seen = printer->open;
    while (seen && seen->object != object) {
        seen = seen->outer;
    }
    if (!interpreter_descend(printer->interpreter, error)) {
        return false;
    }
    Open open = {printer->open, object};
    printer->open = &open;
    text_format(printer->out, "%s%s", opener, seen ? "..." : "");
    bool printed =
        seen || print_items(printer, object, style == PRINT_STR ? PRINT_REPR : style, error);
    text_append(printer->out, closer);
    printer->open = open.outer;
    interpreter_ascend(printer->interpreter);
    return printed;
}

static bool print_dict_view(Printer *printer, Value view, PrintStyle style, Error *error) {
    static const char *const openers[] = {"dict_keys([", "dict_values([", "dict_items(["};
    Value items;
    if (!iterable_items(printer->interpreter, view, &items, error)) {
        return false;
    }
    bool printed =
        print_container(printer, items.object, openers[view.object->variant], "])", style, error);
    value_release(items);
    return printed;
}

static bool print_object(Printer *printer, Value value, PrintStyle style, Error *error) {
    const Object *object = value.object;
    bool plain_tuple =
        value.kind == VALUE_TUPLE || (value_is_tuple(value) && style == PRINT_STRUCTURE);
    if (plain_tuple) {
        return print_container(printer, object, "(", object->count == 1 ? ",)" : ")", style, error);
    }
    switch (value.kind) {
    case VALUE_LIST:
        return print_container(printer, object, "[", "]", style, error);
    case VALUE_DICT:
        return print_container(printer, object, "{", "}", style, error);
    case VALUE_SHAPE:
        return print_container(printer, object, "torch.Size([", "])", style, error);
    case VALUE_VALUES_INDICES:
        return print_container(printer, object, "torch.return_types(", ")", style, error);
    case VALUE_DICT_VIEW:
        return print_dict_view(printer, value, style, error);
    case VALUE_RANGE: {
        Range range = range_read(printer->interpreter, value);
        text_format(printer->out, "range(%lld, %lld", (long long)range.start,
                    (long long)range.stop);
        if (range.step != 1) {
            text_format(printer->out, ", %lld", (long long)range.step);
        }
        text_append_char(printer->out, ')');
        return true;
    }
    case VALUE_FUNCTION:
        text_format(printer->out, "<function %s>", object->code->name);
        return true;
    default:
        text_format(printer->out, "<%s>", value_kind_name(value.kind));
        return true;
    }
}

static bool print_tensor(Printer *printer, Value tensor, Error *error) {
    Value text;
    if (!tensor_method(printer->interpreter, "__repr__", &tensor, 1, &text, error)) {
        return false;
    }
    text_append(printer->out, text.string->bytes);
    value_release(text);
    return true;
}

static void print_constant(Value value, PrintStyle style, Text *out) {
    bool is_gpu = value.integer == DEVICE_CUDA;
    switch (value.kind) {
    case VALUE_NONE:
        text_append(out, "None");
        break;
    case VALUE_ELLIPSIS:
        text_append(out, "Ellipsis");
        break;
    case VALUE_DTYPE:
        text_format(out, "torch.%s", dtype_name((DType)value.integer));
        break;
    case VALUE_DEVICE:
        text_append(out, style == PRINT_STR ? (is_gpu ? "cuda:0" : "cpu")
                         : is_gpu           ? "device(type='cuda', index=0)"
                                            : "device(type='cpu')");
        break;
    case VALUE_MODULE:
        text_format(out, "<module '%s'>", module_name(value.module));
        break;
    case VALUE_BUILTIN:
        text_format(out, value.builtin->instances ? "<class '%s'>" : "<built-in function %s>",
                    value.builtin->name);
        break;
    case VALUE_OPERATION:
        text_format(out, "<built-in function %s>", function_name(value.operation));
        break;
    default:
        text_format(out, "<%s>", value_kind_name(value.kind));
    }
}

static bool print(Printer *printer, Value value, PrintStyle style, Error *error) {
    value = value_read(printer->interpreter, value);
    if (style == PRINT_STRUCTURE && (value_is_number(value) || value.kind == VALUE_TENSOR)) {
        text_append_char(printer->out, value.kind == VALUE_TENSOR ? 'T' : 'N');
    } else if (value_is_number(value) || value_is_traced_number(value)) {
        return print_number(printer, value, "", error);
    } else if (value.kind == VALUE_TENSOR) {
        return print_tensor(printer, value, error);
    } else if (value_is_object(value)) {
        return print_object(printer, value, style, error);
    } else if (value.kind != VALUE_STRING) {
        print_constant(value, style, printer->out);
    } else if (style == PRINT_STR) {
        text_append(printer->out, value.string->bytes);
    } else {
        format_quoted(value.string->bytes, printer->out);
    }
    return true;
}

bool value_print(Interpreter *interpreter, Value value, PrintStyle style, Text *out, Error *error) {
    return print(&(Printer){.interpreter = interpreter, .out = out}, value, style, error);
}

/* A field with `!r` or `!s`. */
static bool print_converted(Printer *printer, Value value, const char *format, Error *error) {
    if (!format[1] || !strchr("rs", format[1]) || (format[2] && format[2] != ':')) {
        return error_raise(error, "ValueError", "fusec does not support the conversion '%s'",
                           format);
    }
    PrintStyle style = format[1] == 'r' ? PRINT_REPR : PRINT_STR;
    if (!format[2]) {
        return print(printer, value, style, error);
    }
    Text text = {0};
    bool printed = value_print(printer->interpreter, value, style, &text, error) &&
                   format_string(text_string(&text), format + 3, printer->out, error);
    text_free(&text);
    return printed;
}

static bool print_item(Printer *printer, Value tensor, const char *format, Error *error) {
    Value number;
    if (!tensor_method(printer->interpreter, "item", &tensor, 1, &number, error)) {
        return false;
    }
    bool printed = print_number(printer, number, format, error);
    value_release(number);
    return printed;
}

static bool print_field(Printer *printer, Value value, const char *format, Error *error) {
    if (*format == '!') {
        return print_converted(printer, value, format, error);
    }
    format += *format == ':';
    value = value_read(printer->interpreter, value);
    if (value.kind == VALUE_TENSOR && value.tensor->layout.rank == 0) {
        return print_item(printer, value, format, error);
    }
    if (value_is_number(value)) {
        return print_number(printer, value, format, error);
    }
    if (!*format) {
        return print(printer, value, PRINT_STR, error);
    }
    if (value.kind == VALUE_STRING) {
        return format_string(value.string->bytes, format, printer->out, error);
    }
    return error_raise(error, "TypeError", "unsupported format string passed to %s.__format__",
                       value_kind_name(value.kind));
}

bool format_values(Interpreter *interpreter, const Value *values, const char *const *formats,
                   int count, Value *result, Error *error) {
    Text text = {0};
    Object *template = object_new(&interpreter->heap, VALUE_TEMPLATE, 0);
    Printer printer = {.interpreter = interpreter, .out = &text, .template = template};
    bool printed = true;
    for (int i = 0; printed && i < count; i++) {
        printed = print_field(&printer, values[i], formats[i], error);
        if (printed && text.length > STRING_MAX_BYTES) {
            printed = error_raise(error, "MemoryError", "a string may have at most %d bytes",
                                  STRING_MAX_BYTES);
        }
    }
    if (printed) {
        flush_to_template(&printer);
        *result = value_retain(template->count == 1 ? template->items[0] : value_object(template));
    }
    value_release(value_object(template));
    text_free(&text);
    return printed;
}

Value template_fill(const Value *items, size_t count) {
    Text text = {0};
    for (size_t i = 0; i < count; i++) {
        if (items[i].kind == VALUE_STRING) {
            text_append(&text, items[i].string->bytes);
            continue;
        }
        Value number = number_fix(items[i]);
        Error checked_when_traced;
        format_number(number, items[++i].string->bytes, &text, &checked_when_traced);
    }
    Value string = value_string(text_string(&text));
    text_free(&text);
    return string;
}

Value template_fix(Interpreter *interpreter, Object *template) {
    for (size_t i = 0; i < template->count; i++) {
        if (value_is_traced_number(template->items[i])) {
            interpreter->hooks->break_for_item(interpreter->trace, text_needs_item);
            return template->items[0];
        }
    }
    if (template->count > 1) {
        Value string = template_fill(template->items, template->count);
        while (template->count) {
            value_release(template->items[--template->count]);
        }
        object_push(template, string);
    }
    return template->items[0];
}
