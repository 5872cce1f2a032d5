/* The hooks through which traced code sees the world. Each guards just what it reveals. */
#include <string.h>

#include "compiler/capture/tracing.h"
#include "compiler/lang/dict.h"
#include "compiler/lang/tensors.h"

static bool is_mutable(ValueKind kind) {
    return kind == VALUE_LIST || kind == VALUE_DICT || kind == VALUE_CELL || kind == VALUE_ITERATOR;
}

static ValueKind read_kind(Tracing *trace, Source *source) {
    if (!source->kind_is_guarded) {
        source_guard(trace, source, GUARD_KIND, value_of_kind(source->real.kind));
        source->kind_is_guarded = true;
    }
    return source->real.kind;
}

static bool is_none(Tracing *trace, Source *source) {
    bool none = source->real.kind == VALUE_NONE;
    if (!source->kind_is_guarded && !source->none_is_guarded) {
        source_guard(trace, source, GUARD_NONE, value_bool(none));
        source->none_is_guarded = true;
    }
    return none;
}

static bool same_object(Tracing *trace, Source *a, Source *b) {
    bool same = a->real.object == b->real.object;
    if (a != b) {
        size_t other = source_path(trace, a);
        source_guard(trace, b, GUARD_SAME, value_bool(same))->other = other;
    }
    return same;
}

/* The shadow, which may not have its items yet. A mutable object has only one, so that a change
 * made through one name shows through all the others. */
static Object *shadow_of(Tracing *trace, Source *source) {
    if (source->shadow) {
        return source->shadow;
    }
    const Source *twin = is_mutable(source->real.kind) ? source_find_twin(trace, source) : NULL;
    if (twin) {
        source->shadow = value_retain(value_object(twin->shadow)).object;
        return source->shadow;
    }
    source->shadow = object_new_like(&trace->interpreter->heap, source->real.object, 0);
    source->shadow->source = source;
    if (is_mutable(source->real.kind)) {
        ARRAY_PUSH(&trace->objects, source);
    }
    return source->shadow;
}

static Value read_source(Tracing *trace, Source *source);

/* Puts the real items, lazily, before any that the trace has appended. */
static void open_shadow(Tracing *trace, Source *source) {
    const Object *real = source->real.object;
    Object *shadow = source->shadow;
    Guard *guard = source_guard(trace, source, GUARD_OBJECT, value_of_kind(real->kind));
    guard->code = real->code;
    guard->count = real->count;
    guard->variant = real->variant;
    source->opened = true;

    size_t appended = shadow->count;
    for (size_t i = 0; i < real->count; i++) {
        object_push(shadow, value_none());
    }
    memmove(shadow->items + real->count, shadow->items, appended * sizeof(Value));
    for (size_t i = 0; i < real->count; i++) {
        Value item = source_lazy(trace, PATH_ITEM, source, i, real->items[i]);
        bool is_key = real->kind == VALUE_DICT && i % 2 == 0;
        shadow->items[i] = is_key ? value_retain(read_source(trace, item.source)) : item;
    }
    trace->phase->work += (int64_t)real->count;
}

static Value read_source(Tracing *trace, Source *source) {
    if (source->traced.kind != VALUE_UNBOUND) {
        return source->traced;
    }
    Value real = source->real;
    if (real.kind == VALUE_INT || real.kind == VALUE_FLOAT) {
        source->traced = tracing_read_number(trace, source);
    } else if (real.kind == VALUE_TENSOR) {
        source->traced = tracing_read_tensor(trace, source);
    } else if (value_is_object(real)) {
        Object *shadow = shadow_of(trace, source);
        if (!shadow->source->opened) {
            open_shadow(trace, shadow->source);
        }
        source->traced = value_retain(value_object(shadow));
    } else {
        source_guard(trace, source, GUARD_CONSTANT, entry_keep(trace->entry, real));
        source->traced = value_retain(real);
    }
    source->kind_is_guarded = true;
    return source->traced;
}

static Value find_key(Tracing *trace, Source *source, Value key) {
    Object *shadow = shadow_of(trace, source);
    Source *dict = shadow->source;
    const Value *found = dict_find(dict->opened ? shadow : dict->real.object, key.string);
    Value value = found ? *found : value_of_kind(VALUE_UNBOUND);
    if (dict->opened) {
        return value;
    }
    Text identity = {0};
    text_append_bytes(&identity, &dict, sizeof dict);
    text_append(&identity, key.string->bytes);
    MapEntry *entry = map_entry(&trace->by_key, identity.bytes, identity.length);
    text_free(&identity);
    if (!entry->value) {
        Source *item = source_new(trace, PATH_KEY, dict, 0, value);
        item->key = key;
        source_guard(trace, item, GUARD_BOUND, value_bool(found != NULL));
        entry->value = item;
    }
    return found ? (Value){.kind = VALUE_LAZY, .source = entry->value} : value;
}

static Value *global(Tracing *trace, int index) {
    Value *place = &trace->globals[index];
    if (place->kind == VALUE_UNBOUND) {
        *place = source_lazy(trace, PATH_GLOBAL, NULL, (size_t)index,
                             trace->interpreter->globals.items[index]);
    }
    return place;
}

static Value *gradient(Tracing *trace, Tensor *stand_in) {
    Source *input = map_get_pointer(&trace->by_stand_in, stand_in);
    if (input && input->gradient.kind == VALUE_UNBOUND) {
        Tensor *real = input->real.tensor->grad;
        input->gradient =
            source_lazy(trace, PATH_GRADIENT, input, 0, real ? value_tensor(real) : value_none());
    }
    return input ? &input->gradient : NULL;
}

/* A failed assertion ends the program, so it does no harm that the rest of the graph has run. */
static bool defer_assertion(Tracing *trace, Tensor *condition) {
    if (layout_count(&condition->layout) != 1) {
        return false;
    }
    /* The value has to be the one of this moment, whatever is written to the tensor later. */
    Interpreter *interpreter = trace->interpreter;
    Value operands[] = {value_tensor(condition), value_int(0)};
    Value holds;
    Error error;
    if (!tensor_method(interpreter, "ne", operands, 2, &holds, &error)) {
        return false;
    }
    ARRAY_PUSH(&trace->entry->assertions, (Assertion){trace->outputs.count, trace->stack});
    ARRAY_PUSH(&trace->outputs, holds.tensor);
    return true;
}

const TracingHooks tracing_hooks = {
    .step = tracing_step,
    .locate = tracing_locate,
    .read = read_source,
    .read_kind = read_kind,
    .is_none = is_none,
    .same_object = same_object,
    .find_key = find_key,
    .defer_assertion = defer_assertion,
    .break_for_item = tracing_break_for_item,
    .list_to_grow = shadow_of,
    .global = global,
    .gradient = gradient,
};
