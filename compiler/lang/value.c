#include "compiler/lang/value.h"

#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"

Value value_from_scalar(Scalar scalar) {
    Value value = {.kind = VALUE_BOOL + scalar.kind, .expression = scalar.expression};
    value.integer = scalar.value.integer;
    return value;
}

Scalar value_scalar(Value number) {
    return (Scalar){.kind = (ScalarKind)(number.kind - VALUE_BOOL),
                    .value.integer = number.integer,
                    .expression = number.expression};
}

static String *string_new(size_t length) {
    String *string = memory_new(1, sizeof(String) + length + 1);
    string->references = 1;
    string->length = length;
    return string;
}

Value value_substring(const char *text, size_t length) {
    String *string = string_new(length);
    for (size_t i = 0; i < length; i++) {
        string->bytes[i] = text[i];
        string->characters += utf8_starts_character(text[i]);
    }
    return (Value){.kind = VALUE_STRING, .string = string};
}

Value value_joined_strings(const String *first, size_t repeats, const String *last) {
    size_t start_of_last = first->length * repeats;
    String *string = string_new(start_of_last + last->length);
    string->characters = first->characters * repeats + last->characters;
    for (size_t start = 0; start < start_of_last; start += first->length) {
        memcpy(string->bytes + start, first->bytes, first->length);
    }
    memcpy(string->bytes + start_of_last, last->bytes, last->length);
    return (Value){.kind = VALUE_STRING, .string = string};
}

Value value_string(const char *text) {
    return value_substring(text, strlen(text));
}

bool value_identical(Value a, Value b) {
    if (a.kind != b.kind) {
        return false;
    }
    return a.kind == VALUE_STRING ? strings_equal(a.string, b.string) : a.integer == b.integer;
}

const char *value_kind_name(ValueKind kind) {
    static const char *const names[VALUE_KIND_COUNT] = {
        [VALUE_UNBOUND] = "undefined",
        [VALUE_NONE] = "NoneType",
        [VALUE_ELLIPSIS] = "ellipsis",
        [VALUE_BOOL] = "bool",
        [VALUE_INT] = "int",
        [VALUE_FLOAT] = "float",
        [VALUE_DTYPE] = "torch.dtype",
        [VALUE_DEVICE] = "torch.device",
        [VALUE_MODULE] = "module",
        [VALUE_BUILTIN] = "builtin_function_or_method",
        [VALUE_OPERATION] = "builtin_function_or_method",
        [VALUE_NO_GRAD] = "no_grad",
        [VALUE_LAZY] = "unread value",
        [VALUE_TENSOR] = "Tensor",
        [VALUE_STRING] = "str",
        [VALUE_TUPLE] = "tuple",
        [VALUE_SHAPE] = "torch.Size",
        [VALUE_VALUES_INDICES] = "torch.return_types",
        [VALUE_LIST] = "list",
        [VALUE_DICT] = "dict",
        [VALUE_DICT_VIEW] = "dict view",
        [VALUE_RANGE] = "range",
        [VALUE_SLICE] = "slice",
        [VALUE_CELL] = "cell",
        [VALUE_FUNCTION] = "function",
        [VALUE_METHOD] = "method",
        [VALUE_COMPILED] = "compiled function",
        [VALUE_ITERATOR] = "iterator",
        [VALUE_TEMPLATE] = "str",
    };
    return names[kind];
}

/* ---- Objects ---- */

Object *object_new(ObjectHeap *heap, ValueKind kind, size_t capacity) {
    Object *object = memory_resize(NULL, 1, sizeof(Object) + capacity * sizeof(Value));
    *object = (Object){.kind = kind, .references = 1, .items = object->room, .capacity = capacity};
    link_append(&heap->objects, &object->link);
    heap->credit -= heap->credit > 0;
    return object;
}

Object *object_new_like(ObjectHeap *heap, const Object *model, size_t capacity) {
    Object *object = object_new(heap, model->kind, capacity);
    object->variant = model->variant;
    object->code = model->code;
    return object;
}

Value object_of(ObjectHeap *heap, ValueKind kind, const Value *items, size_t count) {
    Object *object = object_new(heap, kind, count);
    for (; object->count < count; object->count++) {
        object->items[object->count] = value_retain(items[object->count]);
    }
    return value_object(object);
}

void object_push(Object *object, Value item) {
    if (object->count == object->capacity) {
        bool in_room = object->items == object->room;
        object->capacity = object->capacity * 2 + 4;
        object->items =
            memory_resize(in_room ? NULL : object->items, object->capacity, sizeof(Value));
        if (in_room) {
            memcpy(object->items, object->room, object->count * sizeof(Value));
        }
    }
    object->items[object->count++] = item;
}

bool object_check_count(uint64_t count, Error *error) {
    return count <= OBJECT_MAX_ITEMS ||
           error_raise(error, "MemoryError", "a list or tuple may have at most %d items",
                       OBJECT_MAX_ITEMS);
}

static void object_free(Object *object) {
    HeapLink dying;
    link_empty(&dying);
    link_move(&dying, &object->link);
    for (HeapLink *link = dying.next; link != &dying;) {
        object = (Object *)link;
        for (size_t i = 0; i < object->count; i++) {
            Value item = object->items[i];
            if (!value_is_object(item)) {
                value_release(item);
            } else if (--item.object->references == 0) {
                link_move(&dying, &item.object->link);
            }
        }
        if (object->index) {
            map_free(object->index);
            free(object->index);
        }
        if (object->items != object->room) {
            free(object->items);
        }
        link = link->next;
        link_remove(&object->link);
        free(object);
    }
}

void value_release_counted(Value value) {
    if (value.kind == VALUE_TENSOR) {
        tensor_release(value.tensor);
    } else if (value.kind == VALUE_STRING) {
        if (--value.string->references == 0) {
            free(value.string);
        }
    } else if (--value.object->references == 0) {
        object_free(value.object);
    }
}
