#include "compiler/cli/state.h"

#include <string.h>

enum {
    LONGEST_PATH = 200, /* a chain of a million lists would have paths of a million parts */
};

typedef struct {
    const char *name;
    Value value;
} Holder;

typedef struct {
    NamedTensors *found;
    ARRAY(Holder) pending;
    Map seen;
} Walk;

static void add(NamedTensors *found, const char *name, Tensor *tensor) {
    ARRAY_PUSH(&found->all, (NamedTensor){name, tensor_retain(tensor)});
}

static bool may_hold_tensors(Value value) {
    return value.kind == VALUE_TENSOR || value_is_object(value);
}

static void meet(Walk *walk, const char *name, Value value) {
    if (value.kind == VALUE_TENSOR) {
        add(walk->found, name, value.tensor);
        if (value.tensor->grad) {
            add(walk->found, arena_format(&walk->found->arena, "%s.grad", name),
                value.tensor->grad);
        }
    } else if (value_is_object(value) && !map_get_pointer(&walk->seen, value.object)) {
        map_put_pointer(&walk->seen, value.object, walk);
        ARRAY_PUSH(&walk->pending, (Holder){name, value});
    }
}

/* A compiled function's wrapper, and a cell, add nothing to a path. */
static const char *item_name(const Walk *walk, const Holder *holder, size_t index) {
    Arena *arena = &walk->found->arena;
    const Object *object = holder->value.object;
    if (object->kind == VALUE_COMPILED || object->kind == VALUE_CELL) {
        return holder->name;
    }
    if (strlen(holder->name) > LONGEST_PATH) {
        return arena_format(arena, "<item %zu of object %zu>", index, walk->seen.entries.count);
    }
    if (object->kind == VALUE_DICT && index % 2 && object->items[index - 1].kind == VALUE_STRING) {
        return arena_format(arena, "%s.%s", holder->name, object->items[index - 1].string->bytes);
    }
    size_t defaults =
        object->kind == VALUE_FUNCTION ? (size_t)object->code->default_count : SIZE_MAX;
    if (index >= defaults) {
        return arena_format(arena, "%s.%s", holder->name, object->code->captured[index - defaults]);
    }
    return arena_format(arena, "%s.%zu", holder->name, index);
}

static void finish(Walk *walk) {
    for (size_t next = 0; next < walk->pending.count; next++) {
        Holder holder = walk->pending.items[next];
        for (size_t i = 0; i < holder.value.object->count; i++) {
            Value item = holder.value.object->items[i];
            if (may_hold_tensors(item)) {
                meet(walk, item_name(walk, &holder, i), item);
            }
        }
    }
    ARRAY_FREE(&walk->pending);
    map_free(&walk->seen);
}

void state_find_in(Value value, const char *name, NamedTensors *found) {
    Walk walk = {.found = found};
    meet(&walk, arena_string(&found->arena, name), value);
    finish(&walk);
}

void state_find(const Interpreter *interpreter, NamedTensors *found) {
    Walk walk = {.found = found};
    for (size_t i = 0; i < interpreter->globals.count; i++) {
        meet(&walk, unit_global_name(&interpreter->unit, (int)i), interpreter->globals.items[i]);
    }
    finish(&walk);
}

void state_find_trained(const Interpreter *interpreter, NamedTensors *found) {
    NamedTensors state = {0};
    Map seen = {0};
    state_find(interpreter, &state);
    FOR_EACH(named, &state.all) {
        Tensor *tensor = named->tensor;
        if (tensor->requires_grad && !tensor->producer && !map_get_pointer(&seen, tensor)) {
            map_put_pointer(&seen, tensor, tensor);
            add(found, arena_string(&found->arena, named->name), tensor);
        }
    }
    map_free(&seen);
    named_tensors_free(&state);
}

void named_tensors_free(NamedTensors *tensors) {
    FOR_EACH(named, &tensors->all) {
        tensor_release(named->tensor);
    }
    ARRAY_FREE(&tensors->all);
    arena_release(&tensors->arena);
}
