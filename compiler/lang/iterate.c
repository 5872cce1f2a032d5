/* The items of an iterator, by kind:
 *   a dict's     the dict, a position, and the dict's length at the start
 *   a sequence's the sequence or range, and a position
 *   enumerate    an iterator, and the next number
 *   zip          iterators */
#include "compiler/lang/iterate.h"

#include "compiler/lang/numbers.h"
#include "compiler/lang/tensors.h"

static int64_t integer_item(Interpreter *interpreter, const Object *object, size_t index) {
    return number_fix(value_read(interpreter, object->items[index])).integer;
}

Range range_of(int64_t start, int64_t stop, int64_t step) {
    Range range = {start, stop, step, 0};
    if (step > 0 ? start < stop : start > stop) {
        uint64_t span =
            step > 0 ? (uint64_t)stop - (uint64_t)start : (uint64_t)start - (uint64_t)stop;
        uint64_t steps = (span - 1) / (step > 0 ? (uint64_t)step : 0 - (uint64_t)step);
        range.length = steps < INT64_MAX ? (int64_t)steps + 1 : INT64_MAX;
    }
    return range;
}

Range range_read(Interpreter *interpreter, Value range) {
    int64_t start = integer_item(interpreter, range.object, 0);
    int64_t stop = integer_item(interpreter, range.object, 1);
    return range_of(start, stop, integer_item(interpreter, range.object, 2));
}

Value range_value(ObjectHeap *heap, Range range) {
    Value items[] = {value_int(range.start), value_int(range.stop), value_int(range.step)};
    return object_of(heap, VALUE_RANGE, items, 3);
}

int64_t container_length(Interpreter *interpreter, Value container) {
    switch (container.kind) {
    case VALUE_STRING:
        return (int64_t)container.string->characters;
    case VALUE_DICT:
        return (int64_t)container.object->count / 2;
    case VALUE_DICT_VIEW:
        return container_length(interpreter, value_read(interpreter, container.object->items[0]));
    case VALUE_RANGE:
        return range_read(interpreter, container).length;
    default:
        return value_is_sequence(container) ? (int64_t)container.object->count : -1;
    }
}

bool string_characters(ObjectHeap *heap, const String *string, Value *result, Error *error) {
    if (!object_check_count(string->characters, error)) {
        return false;
    }
    Object *tuple = object_new(heap, VALUE_TUPLE, string->characters);
    for (size_t start = 0, end = 1; start < string->length; end++) {
        if (utf8_starts_character(string->bytes[end])) {
            object_push(tuple, value_substring(string->bytes + start, end - start));
            start = end;
        }
    }
    *result = value_object(tuple);
    return true;
}

/* ---- Making iterators ---- */

/* Takes over `subject`. */
static Value iterator_on(Interpreter *interpreter, int kind, Value subject, int64_t position) {
    Object *iterator = object_new(&interpreter->heap, VALUE_ITERATOR, 3);
    iterator->variant = kind;
    object_push(iterator, subject);
    object_push(iterator, value_int(position));
    return value_object(iterator);
}

static Value dict_iterator(Interpreter *interpreter, int kind, Value dict) {
    Value iterator = iterator_on(interpreter, kind, value_retain(dict), 0);
    object_push(iterator.object, value_int(container_length(interpreter, dict)));
    return iterator;
}

bool iterator_new(Interpreter *interpreter, Value iterable, Value *result, Error *error) {
    iterable = value_read(interpreter, iterable);
    Value sequence = iterable;
    bool made = true;
    switch (iterable.kind) {
    case VALUE_ITERATOR:
        *result = value_retain(iterable);
        return true;
    case VALUE_DICT:
        *result = dict_iterator(interpreter, ITERATOR_KEYS, iterable);
        return true;
    case VALUE_DICT_VIEW:
        *result = dict_iterator(interpreter, iterable.object->variant,
                                value_read(interpreter, iterable.object->items[0]));
        return true;
    case VALUE_STRING:
        made = string_characters(&interpreter->heap, iterable.string, &sequence, error);
        break;
    case VALUE_TENSOR:
        made = tensor_method(interpreter, "__iter__", &iterable, 1, &sequence, error);
        break;
    default:
        if (!value_is_sequence(iterable) && iterable.kind != VALUE_RANGE) {
            return error_raise(error, "TypeError", "'%s' object is not iterable",
                               value_kind_name(iterable.kind));
        }
        value_retain(sequence);
    }
    if (made) {
        *result = iterator_on(interpreter, ITERATOR_FORWARD, sequence, 0);
    }
    return made;
}

bool iterator_reversed(Interpreter *interpreter, Value iterable, Value *result, Error *error) {
    Value sequence = value_read(interpreter, iterable);
    if (sequence.kind != VALUE_TENSOR && container_length(interpreter, sequence) < 0) {
        return error_raise(error, "TypeError", "'%s' object is not reversible",
                           value_kind_name(sequence.kind));
    }
    if (sequence.kind != VALUE_RANGE && !iterable_items(interpreter, sequence, &sequence, error)) {
        return false;
    }
    *result = iterator_on(interpreter, ITERATOR_BACKWARD,
                          sequence.kind == VALUE_RANGE ? value_retain(sequence) : sequence,
                          container_length(interpreter, sequence) - 1);
    return true;
}

bool iterator_enumerate(Interpreter *interpreter, Value iterable, int64_t start, Value *result,
                        Error *error) {
    Value inner;
    if (!iterator_new(interpreter, iterable, &inner, error)) {
        return false;
    }
    *result = iterator_on(interpreter, ITERATOR_ENUMERATE, inner, start);
    return true;
}

bool iterator_zip(Interpreter *interpreter, const Value *iterables, size_t count, Value *result,
                  Error *error) {
    Object *zip = object_new(&interpreter->heap, VALUE_ITERATOR, count);
    zip->variant = ITERATOR_ZIP;
    for (size_t i = 0; i < count; i++) {
        Value inner;
        if (!iterator_new(interpreter, iterables[i], &inner, error)) {
            value_release(value_object(zip));
            return false;
        }
        object_push(zip, inner);
    }
    *result = value_object(zip);
    return true;
}

/* ---- Advancing them ---- */

static Value next_in_sequence(Interpreter *interpreter, Object *iterator) {
    Value sequence = value_read(interpreter, iterator->items[0]);
    int64_t position = integer_item(interpreter, iterator, 1);
    bool is_range = sequence.kind == VALUE_RANGE;
    Range indices = is_range ? range_read(interpreter, sequence)
                             : (Range){.step = 1, .length = (int64_t)sequence.object->count};
    if (position < 0 || position >= indices.length) {
        iterator->items[1] = value_int(-1); /* it stays finished, even if the list grows */
        return value_of_kind(VALUE_UNBOUND);
    }
    iterator->items[1] = value_int(position + (iterator->variant == ITERATOR_FORWARD ? 1 : -1));
    return is_range ? value_int(range_item(indices, position))
                    : value_retain(sequence.object->items[position]);
}

static bool next_in_dict(Interpreter *interpreter, Object *iterator, Value *item, Error *error) {
    const Object *dict = value_read(interpreter, iterator->items[0]).object;
    int64_t position = integer_item(interpreter, iterator, 1);
    int64_t length = integer_item(interpreter, iterator, 2);
    if (length != (int64_t)dict->count / 2) {
        return error_raise(error, "RuntimeError", "dictionary changed size during iteration");
    }
    if (position < length) {
        const Value *pair = dict->items + 2 * position;
        iterator->items[1] = value_int(position + 1);
        *item = iterator->variant == ITERATOR_ITEMS
                    ? object_of(&interpreter->heap, VALUE_TUPLE, pair, 2)
                    : value_retain(pair[iterator->variant == ITERATOR_VALUES]);
    }
    return true;
}

static bool next_tuple(Interpreter *interpreter, Object *iterator, Value *item, Error *error) {
    bool numbered = iterator->variant == ITERATOR_ENUMERATE;
    size_t width = iterator->count;
    Object *tuple = object_new(&interpreter->heap, VALUE_TUPLE, width);
    if (numbered) {
        object_push(tuple, value_int(integer_item(interpreter, iterator, 1)));
    }
    bool advanced = true;
    for (size_t i = 0; i + numbered < width; i++) {
        Value part;
        advanced = iterator_next(interpreter, iterator->items[i], &part, error);
        if (!advanced || part.kind == VALUE_UNBOUND) {
            break;
        }
        object_push(tuple, part);
    }
    bool whole = width > 0 && tuple->count == width;
    if (whole && numbered) {
        advanced = whole =
            number_operate(OPERATOR_ADD, tuple->items[0], value_int(1), &iterator->items[1], error);
    }
    if (whole) {
        *item = value_object(tuple);
    } else {
        value_release(value_object(tuple));
    }
    return advanced;
}

bool iterator_next(Interpreter *interpreter, Value iterator, Value *item, Error *error) {
    Object *state = value_read(interpreter, iterator).object;
    *item = value_of_kind(VALUE_UNBOUND);
    if (state->variant <= ITERATOR_ITEMS) {
        return next_in_dict(interpreter, state, item, error);
    }
    if (state->variant <= ITERATOR_BACKWARD) {
        *item = next_in_sequence(interpreter, state);
        return true;
    }
    if (!interpreter_descend(interpreter, error)) {
        return false;
    }
    bool advanced = next_tuple(interpreter, state, item, error);
    interpreter_ascend(interpreter);
    return advanced;
}

bool iterable_items(Interpreter *interpreter, Value iterable, Value *result, Error *error) {
    iterable = value_read(interpreter, iterable);
    if (value_is_sequence(iterable)) {
        *result = value_retain(iterable);
        return true;
    }
    int64_t length = container_length(interpreter, iterable);
    Value iterator;
    if ((length > 0 && !object_check_count((uint64_t)length, error)) ||
        !iterator_new(interpreter, iterable, &iterator, error)) {
        return false;
    }
    Value list = value_object(object_new(&interpreter->heap, VALUE_LIST, 0));
    Value item;
    bool going;
    while ((going = object_check_count(list.object->count, error) &&
                    iterator_next(interpreter, iterator, &item, error)) &&
           item.kind != VALUE_UNBOUND) {
        object_push(list.object, item);
    }
    value_release(iterator);
    if (going) {
        *result = list;
    } else {
        value_release(list);
    }
    return going;
}
