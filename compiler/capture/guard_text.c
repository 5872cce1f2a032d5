/* Guards in words. */
#include "compiler/capture/guard.h"
#include "compiler/lang/print.h"

enum {
    LONGEST_VALUE = 80,
    LONGEST_SOURCE = 200,
};

typedef struct {
    const Guards *guards;
    Interpreter *interpreter;
    Text *out;
} Writer;

static const char *name_of(const Writer *writer, size_t path) {
    return writer->guards->paths.items[path].name;
}

static const char *truth_name(bool truth) {
    return truth ? "True" : "False";
}

/* Appends at most about `limit` bytes of the string, and no part of a character. */
static void write_shortened(Text *out, const char *string, size_t limit) {
    size_t length = 0;
    while (string[length] && (length < limit || !utf8_starts_character(string[length]))) {
        length++;
    }
    text_format(out, "%.*s%s", (int)length, string, string[length] ? "..." : "");
}

/* A constant as Python shows it; anything else by its type. */
static void write_value(const Writer *writer, Value value) {
    Text shown = {0};
    Error unused;
    if (value.kind == VALUE_UNBOUND) {
        text_append(&shown, "undefined");
    } else if (value.kind == VALUE_TENSOR || value_is_object(value)) {
        text_format(&shown, "a %s", value_kind_name(value.kind));
    } else {
        value_print(writer->interpreter, value, PRINT_REPR, &shown, &unused);
    }
    write_shortened(writer->out, text_string(&shown), LONGEST_VALUE);
    text_free(&shown);
}

static void write_options(Text *out, int64_t options) {
    text_format(out, "fullgraph=%s dynamic=%s mode=%s", truth_name(options & COMPILE_FULLGRAPH),
                options & COMPILE_DYNAMIC  ? "True"
                : options & COMPILE_STATIC ? "False"
                                           : "None",
                options & COMPILE_CUDA_GRAPHS ? "'reduce-overhead'" : "None");
}

static void write_code(Text *out, const Code *code) {
    text_format(out, "%s at line %d", code->name, code->place.line);
}

static void write_blame(Text *out, const Stack *stack) {
    if (stack) {
        text_format(out, "  # %s:%d: ", stack->where.file, stack->where.line);
        write_shortened(out, stack->source, LONGEST_SOURCE);
    }
}

static size_t length_of(ValueKind kind, size_t count) {
    return kind == VALUE_DICT ? count / 2 : count;
}

/* ---- What was assumed ---- */

static void write_tensor_assumption(const Writer *writer, const Guard *guard) {
    const Layout *layout = &guard->tensor->layout;
    text_format(writer->out, "tensor '%s' is ", name_of(writer, guard->path));
    layout_print(layout, writer->out);
    text_append(writer->out, ", strides [");
    for (int dim = 0; dim < layout->rank; dim++) {
        text_append(writer->out, dim ? ", " : "");
        size_print(layout->strides[dim], writer->out);
    }
    text_format(writer->out, "], requires_grad=%s", truth_name(guard->tensor->requires_grad));
}

static void write_object_assumption(const Writer *writer, const Guard *guard) {
    const char *name = name_of(writer, guard->path);
    ValueKind kind = guard->expected.kind;
    if (guard->code) {
        text_format(writer->out, "%s is the function ", name);
        write_code(writer->out, guard->code);
    } else if (kind <= VALUE_DICT) {
        text_format(writer->out, "len(%s) == %zu", name, length_of(kind, guard->count));
    } else {
        text_format(writer->out, "%s is the same kind of %s", name, value_kind_name(kind));
    }
}

static void write_value_assumption(const Writer *writer, const Guard *guard) {
    Text *out = writer->out;
    const char *name = name_of(writer, guard->path);
    const char *negation = guard->expected.integer ? "" : "not ";
    switch (guard->kind) {
    case GUARD_BOUND:
        text_format(out, "%s is %sdefined", name, negation);
        break;
    case GUARD_NONE:
        text_format(out, "%s is %sNone", name, negation);
        break;
    case GUARD_CONSTANT:
        text_format(out, "%s %s ", name, guard->expected.kind == VALUE_NONE ? "is" : "==");
        write_value(writer, guard->expected);
        break;
    case GUARD_OBJECT:
        write_object_assumption(writer, guard);
        break;
    case GUARD_TENSOR:
        write_tensor_assumption(writer, guard);
        break;
    case GUARD_SAME:
        text_format(out, "%s is %s%s", name_of(writer, guard->other), negation, name);
        break;
    case GUARD_OVERLAP:
        text_format(out, "'%s' shares memory with '%s'", name, name_of(writer, guard->other));
        break;
    default:
        text_format(out, "type(%s) is %s", name, value_kind_name(guard->expected.kind));
    }
}

static void write_assumption(const Writer *writer, const Guard *guard) {
    Text *out = writer->out;
    switch (guard->kind) {
    case GUARD_OPTIONS:
        write_options(out, guard->expected.integer);
        break;
    case GUARD_GRAD_MODE:
        text_format(out, "grad_mode == %s", truth_name(guard->expected.integer));
        break;
    case GUARD_DEFAULT_DEVICE:
        text_format(out, "default device == %s", device_kind_name(guard->expected.integer));
        break;
    case GUARD_DISTINCT:
        text_format(out, "the %zu %s are distinct", guard->distinct->count,
                    guard->expected.kind == VALUE_TENSOR ? "tensors" : "mutable objects");
        break;
    case GUARD_SEPARATE:
        text_append(out, "no input that is written to shares memory with another");
        break;
    default:
        write_value_assumption(writer, guard);
    }
}

/* What cannot fail, or is printed as part of something else. */
static bool is_routine(const Guards *guards, const Guard *guard) {
    bool is_own_function = guard->kind == GUARD_OBJECT &&
                           guards->paths.items[guard->path].kind == PATH_SLOT &&
                           guards->paths.items[guard->path].index == 0;
    return is_own_function || guard->kind == GUARD_STRIDES || guard->kind == GUARD_SYMBOLS ||
           guard->expected.kind == VALUE_CELL;
}

void guards_print(const Guards *guards, Interpreter *interpreter, Text *out) {
    Writer writer = {guards, interpreter, out};
    FOR_EACH(guard, &guards->guards) {
        if (!is_routine(guards, guard)) {
            text_append(out, "\n  ");
            write_assumption(&writer, guard);
            write_blame(out, guard->stack);
        }
    }
    size_t count;
    const SymbolGuard *assumptions = symbols_guards(guards->symbols, &count);
    for (size_t i = 0; i < count; i++) {
        text_append(out, "\n  ");
        symbol_guard_print(&assumptions[i], out);
        write_blame(out, assumptions[i].stack);
    }
}

/* ---- What was found instead ---- */

static void write_mismatch(const Writer *writer, const Guard *guard, Mismatch mismatch) {
    const Miss *miss = &writer->guards->miss;
    const Tensor *tensor = writer->guards->values.items[guard->path].tensor;
    const Layout *expected = &guard->tensor->layout;
    const Layout *actual = &tensor->layout;
    Text *out = writer->out;
    text_format(out, "tensor '%s' ", name_of(writer, guard->path));
    switch (mismatch) {
    case MISMATCH_DTYPE:
        text_format(out, "dtype mismatch. expected %s, actual %s", dtype_name(expected->dtype),
                    dtype_name(actual->dtype));
        break;
    case MISMATCH_DEVICE:
        text_format(out, "device mismatch. expected %s, actual %s",
                    device_kind_name(expected->device), device_kind_name(actual->device));
        break;
    case MISMATCH_RANK:
        text_format(out, "rank mismatch. expected %d, actual %d", expected->rank, actual->rank);
        break;
    case MISMATCH_SIZE:
        text_format(out, "size mismatch at index %zu. expected %lld, actual %lld", miss->first,
                    (long long)expected->sizes[miss->first], (long long)actual->sizes[miss->first]);
        break;
    case MISMATCH_STRIDE:
        text_format(
            out, "stride mismatch at index %zu. expected %lld, actual %lld", miss->second,
            (long long)size_evaluate(expected->strides[miss->second], writer->guards->slots.items),
            (long long)actual->strides[miss->second]);
        break;
    case MISMATCH_REQUIRES_GRAD:
        text_format(out, "requires_grad mismatch. expected %s, actual %s",
                    truth_name(guard->tensor->requires_grad), truth_name(tensor->requires_grad));
        break;
    }
}

static void write_mismatches(const Writer *writer, const Guard *guard, bool verbose) {
    for (unsigned left = writer->guards->miss.mismatches; left;) {
        write_mismatch(writer, guard, (Mismatch)(left & -left));
        write_blame(writer->out, guard->stack);
        left = verbose ? left & (left - 1) : 0;
        text_append(writer->out, left ? "\n" : "");
    }
}

static void write_actual_side(const Writer *writer, Scalar side, const char *before) {
    if (side.expression) {
        text_append(writer->out, before);
        scalar_print(side, writer->out);
        text_append(writer->out, " = ");
        scalar_print(scalar_evaluate(side, writer->guards->slots.items), writer->out);
    }
}

static void write_symbol_miss(const Writer *writer) {
    const Guards *guards = writer->guards;
    Text *out = writer->out;
    size_t count;
    const SymbolGuard *failed = symbols_guards(guards->symbols, &count);
    if (guards->miss.first == count) {
        text_append(out, "arithmetic on symbolic ints overflows, or divides by zero");
        return;
    }
    failed += guards->miss.first;
    symbol_guard_print(failed, out);
    text_append(out, " failed. ");
    if (failed->right.expression || !failed->holds) {
        write_actual_side(writer, failed->left, "actual ");
        write_actual_side(writer, failed->right, failed->left.expression ? ", " : "actual ");
    } else {
        const char *symbol = operator_info[OPERATOR_EQ + failed->relation].symbol;
        text_format(out, failed->relation == RELATION_EQ ? "expected %.0s" : "expected %s ",
                    symbol);
        scalar_print(failed->right, out);
        text_append(out, ", actual ");
        scalar_print(scalar_evaluate(failed->left, guards->slots.items), out);
    }
    write_blame(out, failed->stack);
}

static void write_object_difference(const Writer *writer, const Guard *guard,
                                    const Object *actual) {
    if (guard->code) {
        text_append(writer->out, "actual ");
        write_code(writer->out, actual->code);
    } else if (actual->kind <= VALUE_DICT) {
        text_format(writer->out, "expected %zu, actual %zu", length_of(actual->kind, guard->count),
                    length_of(actual->kind, actual->count));
    } else {
        text_append(writer->out, "it is another kind");
    }
}

static void write_value_miss(const Writer *writer, const Guard *guard) {
    Text *out = writer->out;
    Value actual = writer->guards->values.items[guard->path];
    bool is_typed =
        guard->kind == GUARD_KIND || (guard->kind >= GUARD_NUMBER && guard->kind <= GUARD_TENSOR);
    if (is_typed && actual.kind != guard->expected.kind) {
        text_format(out, "'%s' type mismatch. expected %s, actual %s", name_of(writer, guard->path),
                    value_kind_name(guard->expected.kind), value_kind_name(actual.kind));
        return;
    }
    write_assumption(writer, guard);
    text_append(out, " failed. ");
    if (guard->kind == GUARD_OBJECT) {
        write_object_difference(writer, guard, actual.object);
    } else if (guard->kind == GUARD_SAME) {
        text_append(out, guard->expected.integer ? "they are now two" : "they are now one");
    } else if (guard->kind == GUARD_OVERLAP) {
        text_append(out, "they no longer overlap as two tensors");
    } else {
        if (guard->kind == GUARD_CONSTANT) {
            text_append(out, "expected ");
            write_value(writer, guard->expected);
            text_append(out, ", ");
        }
        text_append(out, "actual ");
        write_value(writer, actual);
    }
}

void guards_explain_miss(const Guards *guards, Interpreter *interpreter, bool verbose, Text *out) {
    Writer writer = {guards, interpreter, out};
    const Miss *miss = &guards->miss;
    const Guard *guard = miss->guard;
    switch (guard->kind) {
    case GUARD_OPTIONS:
        text_append(out, "torch.compile options changed. expected ");
        write_options(out, guard->expected.integer);
        text_append(out, ", actual ");
        write_options(out, interpreter->compiling);
        break;
    case GUARD_GRAD_MODE:
        text_format(out, "grad_mode changed. expected %s, actual %s",
                    truth_name(guard->expected.integer), truth_name(!guard->expected.integer));
        break;
    case GUARD_DEFAULT_DEVICE:
        text_format(out, "default device changed. expected %s, actual %s",
                    device_kind_name(guard->expected.integer),
                    device_kind_name(interpreter->eager.default_device));
        break;
    case GUARD_SYMBOLS:
        write_symbol_miss(&writer);
        break;
    case GUARD_DISTINCT:
        text_format(out, "Duplicate %s found: '%s' and '%s' were two, and are now one",
                    guard->expected.kind == VALUE_TENSOR ? "tensors" : "objects",
                    name_of(&writer, miss->first), name_of(&writer, miss->second));
        break;
    case GUARD_SEPARATE:
        text_format(out, "tensor '%s' is written to, and now overlaps '%s' in memory",
                    name_of(&writer, miss->first), name_of(&writer, miss->second));
        break;
    default:
        if ((guard->kind == GUARD_TENSOR || guard->kind == GUARD_STRIDES) &&
            guards->values.items[guard->path].kind == VALUE_TENSOR) {
            write_mismatches(&writer, guard, verbose);
        } else {
            write_value_miss(&writer, guard);
            write_blame(out, guard->stack);
        }
    }
}
