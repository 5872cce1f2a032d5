/* Sources: their names, their paths and their guards. */
#include <string.h>

#include "compiler/capture/tracing.h"
#include "compiler/lang/format.h"

enum {
    LONGEST_PARENT_NAME = 120, /* or walking a linked list would take quadratic room */
};

Source *source_new(Tracing *trace, PathKind kind, Source *parent, size_t index, Value real) {
    Source *source = ARENA_NEW(&trace->arena, Source);
    *source =
        (Source){.kind = kind, .parent = parent, .index = index, .real = real, .path = NO_PATH};
    ARRAY_PUSH(&trace->sources, source);
    return source;
}

Value source_lazy(Tracing *trace, PathKind kind, Source *parent, size_t index, Value real) {
    if (real.kind == VALUE_UNBOUND) {
        return real;
    }
    return (Value){.kind = VALUE_LAZY, .source = source_new(trace, kind, parent, index, real)};
}

static void name_slot(const Frame *frame, int slot, Text *out) {
    const Code *code = frame->code;
    if (slot >= code->slot_count) {
        code_describe_operand(code, frame->position, slot - code->slot_count, out);
    } else {
        text_append(out, slot == 0 ? code->name : code->variables[slot].name);
    }
}

static void name_function_item(const Source *source, const char *function, Text *out) {
    const Code *code = source->parent->real.object->code;
    int item = (int)source->index;
    if (item < code->default_count) {
        const Variable *parameter = code->variables;
        while (parameter->default_item != item) {
            parameter++;
        }
        text_format(out, "%s (default of %s)", parameter->name, function);
        return;
    }
    text_append(out, code->captured[item - code->default_count]);
    if (source->parent->kind != PATH_SLOT || source->parent->index != 0) {
        text_format(out, " (captured by %s)", function);
    }
}

static void name_key(const char *dict, Value key, Text *out) {
    text_format(out, "%s[", dict);
    format_quoted(key.string->bytes, out);
    text_append_char(out, ']');
}

static void name_item(const Source *source, const char *parent, Text *out) {
    static const char *const bounds[] = {"start", "stop", "step"};
    const Object *object = source->parent->real.object;
    size_t index = source->index;
    switch (object->kind) {
    case VALUE_FUNCTION:
        name_function_item(source, parent, out);
        break;
    case VALUE_CELL:
    case VALUE_COMPILED:
        text_append(out, parent);
        break;
    case VALUE_METHOD:
        text_format(out, "%s.%s", parent, index == 0 ? "__func__" : "__self__");
        break;
    case VALUE_RANGE:
    case VALUE_SLICE:
        text_format(out, "%s.%s", parent, bounds[index]);
        break;
    case VALUE_DICT:
        if (index % 2) {
            name_key(parent, object->items[index - 1], out);
        } else {
            text_format(out, "list(%s)[%zu]", parent, index / 2);
        }
        break;
    default:
        text_format(out, "%s[%zu]", parent, index);
    }
}

/* A source is made by looking into its parent, which therefore has its name and path already. */
const char *source_name(Tracing *trace, Source *source) {
    if (source->name) {
        return source->name;
    }
    const char *parent = source->parent ? source_name(trace, source->parent) : "";
    parent = strlen(parent) > LONGEST_PARENT_NAME ? "..." : parent;
    Text name = {0};
    switch (source->kind) {
    case PATH_SLOT:
        name_slot(trace->real_frame, (int)source->index, &name);
        break;
    case PATH_GLOBAL:
        text_append(&name, unit_global_name(&trace->interpreter->unit, (int)source->index));
        break;
    case PATH_ITEM:
        name_item(source, parent, &name);
        break;
    case PATH_KEY:
        name_key(parent, source->key, &name);
        break;
    case PATH_GRADIENT:
        text_format(&name, "%s.grad", parent);
        break;
    }
    source->name = arena_string(symbols_arena(trace->entry->guards.symbols), text_string(&name));
    text_free(&name);
    return source->name;
}

size_t source_path(Tracing *trace, Source *source) {
    if (source->path == NO_PATH) {
        Path path = {.kind = source->kind,
                     .parent = source->parent ? source_path(trace, source->parent) : 0,
                     .index = source->index,
                     .key = entry_keep(trace->entry, source->key).string,
                     .name = source_name(trace, source)};
        source->path = trace->entry->guards.paths.count;
        ARRAY_PUSH(&trace->entry->guards.paths, path);
    }
    return source->path;
}

Guard *source_guard(Tracing *trace, Source *source, GuardKind kind, Value expected) {
    Guards *guards = &trace->entry->guards;
    Guard guard = {.kind = kind,
                   .path = source_path(trace, source),
                   .expected = expected,
                   .stack = trace->stack};
    ARRAY_PUSH(&guards->guards, guard);
    trace->phase->work++;
    return &ARRAY_LAST(&guards->guards);
}

Source *source_find_twin(Tracing *trace, Source *source) {
    MapEntry *entry = map_entry(&trace->by_address, &source->real.integer, sizeof(int64_t));
    Source *twin = entry->value;
    if (twin) {
        size_t other = source_path(trace, twin);
        source_guard(trace, source, GUARD_SAME, value_bool(true))->other = other;
    } else {
        entry->value = source;
    }
    return twin;
}
