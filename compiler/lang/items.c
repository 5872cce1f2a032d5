/* Subscripts. */
#include "compiler/lang/access.h"
#include "compiler/lang/dict.h"
#include "compiler/lang/iterate.h"
#include "compiler/lang/modules.h"
#include "compiler/lang/print.h"
#include "compiler/lang/tensors.h"

static Object *list_to_grow(Interpreter *interpreter, Value list) {
    return list.kind == VALUE_LAZY
               ? interpreter->hooks->list_to_grow(interpreter->trace, list.source)
               : list.object;
}

bool list_append(Interpreter *interpreter, Value list, Value item, Error *error) {
    Object *grown = list_to_grow(interpreter, list);
    if (!object_check_count(grown->count + 1, error)) {
        return false;
    }
    object_push(grown, value_retain(item));
    return true;
}

bool list_extend(Interpreter *interpreter, Value list, Value iterable, Error *error) {
    Value items;
    if (!iterable_items(interpreter, iterable, &items, error)) {
        return false;
    }
    size_t count = items.object->count; /* the two may be one list */
    Object *grown = list_to_grow(interpreter, list);
    bool fits = object_check_count(grown->count + count, error);
    for (size_t i = 0; fits && i < count; i++) {
        object_push(grown, value_retain(items.object->items[i]));
    }
    value_release(items);
    return fits;
}

Value dict_lookup(Interpreter *interpreter, Value dict, Value key) {
    key = value_read(interpreter, key);
    if (key.kind != VALUE_STRING) {
        return value_of_kind(VALUE_UNBOUND);
    }
    if (dict.kind == VALUE_LAZY) {
        return interpreter->hooks->find_key(interpreter->trace, dict.source, key);
    }
    const Value *found = dict_find(dict.object, key.string);
    return found ? *found : value_of_kind(VALUE_UNBOUND);
}

static bool load_key(Interpreter *interpreter, Value dict, Value key, Value *result, Error *error) {
    *result = value_retain(dict_lookup(interpreter, dict, key));
    if (result->kind != VALUE_UNBOUND) {
        return true;
    }
    Text shown = {0};
    if (value_print(interpreter, key, PRINT_REPR, &shown, error)) {
        error_raise(error, "KeyError", "%s", text_string(&shown));
    }
    text_free(&shown);
    return false;
}

static bool read_position(Interpreter *interpreter, Value sequence, Value index, int64_t *position,
                          Error *error) {
    int64_t length = container_length(interpreter, sequence);
    if (!value_read_integer(interpreter, index, position, error)) {
        return false;
    }
    if (*position < -length || *position >= length) {
        return error_raise(error, "IndexError", "%s index out of range (index %lld, length %lld)",
                           value_kind_name(sequence.kind), (long long)*position, (long long)length);
    }
    *position += *position < 0 ? length : 0;
    return true;
}

static bool read_bound(Interpreter *interpreter, Value given, int64_t length, bool backward,
                       int64_t *bound, Error *error) {
    if (value_read(interpreter, given).kind == VALUE_NONE) {
        return true;
    }
    if (!value_read_integer(interpreter, given, bound, error)) {
        return false;
    }
    *bound += *bound < 0 ? length : 0;
    *bound = *bound < 0 ? -backward : *bound >= length ? length - backward : *bound;
    return true;
}

/* The positions that the slice selects. */
static bool read_slice(Interpreter *interpreter, const Object *slice, int64_t length,
                       Range *positions, Error *error) {
    int64_t step = 1;
    if (value_read(interpreter, slice->items[2]).kind != VALUE_NONE &&
        !value_read_integer(interpreter, slice->items[2], &step, error)) {
        return false;
    }
    if (step == 0) {
        return error_raise(error, "ValueError", "slice step cannot be zero");
    }
    int64_t start = step > 0 ? 0 : length - 1;
    int64_t stop = step > 0 ? length : -1;
    if (!read_bound(interpreter, slice->items[0], length, step < 0, &start, error) ||
        !read_bound(interpreter, slice->items[1], length, step < 0, &stop, error)) {
        return false;
    }
    *positions = range_of(start, stop, step);
    return true;
}

static bool select_characters(ObjectHeap *heap, const String *string, Range positions,
                              Value *result, Error *error) {
    Value characters = value_none();
    bool is_ascii = string->characters == string->length;
    if (!is_ascii && !string_characters(heap, string, &characters, error)) {
        return false;
    }
    Text text = {0};
    for (int64_t i = 0; i < positions.length; i++) {
        int64_t position = range_item(positions, i);
        if (is_ascii) {
            text_append_char(&text, string->bytes[position]);
        } else {
            text_append(&text, characters.object->items[position].string->bytes);
        }
    }
    *result = value_string(text_string(&text));
    text_free(&text);
    value_release(characters);
    return true;
}

static bool load_slice(Interpreter *interpreter, Value sequence, const Object *slice, Value *result,
                       Error *error) {
    ObjectHeap *heap = &interpreter->heap;
    Range positions = {0};
    if (!read_slice(interpreter, slice, container_length(interpreter, sequence), &positions,
                    error)) {
        return false;
    }
    if (sequence.kind == VALUE_STRING) {
        return select_characters(heap, sequence.string, positions, result, error);
    }
    if (sequence.kind == VALUE_RANGE) {
        Range range = range_read(interpreter, sequence);
        Range part = {range_item(range, positions.start), range_item(range, positions.stop), 0, 0};
        if (__builtin_mul_overflow(range.step, positions.step, &part.step)) {
            return error_raise(error, "OverflowError", "the step does not fit in a 64-bit int");
        }
        *result = range_value(heap, part);
        return true;
    }
    ValueKind kind = sequence.kind == VALUE_VALUES_INDICES ? VALUE_TUPLE : sequence.kind;
    *result = value_object(object_new(heap, kind, (size_t)positions.length));
    for (int64_t i = 0; i < positions.length; i++) {
        object_push(result->object, value_retain(sequence.object->items[range_item(positions, i)]));
    }
    return true;
}

bool item_load(Interpreter *interpreter, Value object, Value index, Value *result, Error *error) {
    if (value_read_kind(interpreter, object) == VALUE_DICT) {
        return load_key(interpreter, object, index, result, error);
    }
    object = value_read(interpreter, object);
    index = value_read(interpreter, index);
    if (object.kind == VALUE_TENSOR) {
        return tensor_method(interpreter, "__getitem__", (Value[]){object, index}, 2, result,
                             error);
    }
    if (object.kind == VALUE_MODULE && module_is_annotation(object.module)) {
        *result = object;
        return true;
    }
    if (!value_is_sequence(object) && object.kind != VALUE_STRING && object.kind != VALUE_RANGE) {
        return error_raise(error, "TypeError", "'%s' object is not subscriptable",
                           value_kind_name(object.kind));
    }
    if (index.kind == VALUE_SLICE) {
        return load_slice(interpreter, object, index.object, result, error);
    }
    int64_t position;
    if (!read_position(interpreter, object, index, &position, error)) {
        return false;
    }
    if (object.kind == VALUE_STRING) {
        return select_characters(&interpreter->heap, object.string,
                                 range_of(position, position + 1, 1), result, error);
    }
    *result = object.kind == VALUE_RANGE
                  ? value_int(range_item(range_read(interpreter, object), position))
                  : value_retain(object.object->items[position]);
    return true;
}

bool item_store(Interpreter *interpreter, Value object, Value index, Value value, Error *error) {
    object = value_read(interpreter, object);
    index = value_read(interpreter, index);
    if (object.kind == VALUE_TENSOR) {
        Value nothing = value_none();
        bool stored = tensor_method(interpreter, "__setitem__", (Value[]){object, index, value}, 3,
                                    &nothing, error);
        value_release(nothing);
        return stored;
    }
    if (object.kind == VALUE_DICT) {
        if (index.kind != VALUE_STRING) {
            return error_raise(error, "TypeError",
                               "fusec supports only str keys in a dict, not '%s'",
                               value_kind_name(index.kind));
        }
        dict_store(object.object, index, value_retain(value));
        return true;
    }
    if (object.kind != VALUE_LIST) {
        return error_raise(error, "TypeError", "'%s' object does not support item assignment",
                           value_kind_name(object.kind));
    }
    if (index.kind == VALUE_SLICE) {
        return error_raise(error, "TypeError", "fusec does not support assigning to a list slice");
    }
    int64_t position;
    if (!read_position(interpreter, object, index, &position, error)) {
        return false;
    }
    value_store(&object.object->items[position], value_retain(value));
    return true;
}
