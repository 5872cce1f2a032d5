/* Lengths, ranges and iteration. */
#pragma once

#include "compiler/lang/interpreter.h"

typedef enum {
    ITERATOR_KEYS, /* these three are also the variants of a dict view */
    ITERATOR_VALUES,
    ITERATOR_ITEMS,
    ITERATOR_FORWARD,
    ITERATOR_BACKWARD,
    ITERATOR_ENUMERATE,
    ITERATOR_ZIP,
} IteratorKind;

typedef struct {
    int64_t start;
    int64_t stop;
    int64_t step;
    int64_t length;
} Range;

/* `step` is not 0. A length beyond an int is cut to the largest one. */
Range range_of(int64_t start, int64_t stop, int64_t step);
Range range_read(Interpreter *interpreter, Value range);
Value range_value(ObjectHeap *heap, Range range);

static inline int64_t range_item(Range range, int64_t index) {
    return (int64_t)((uint64_t)range.start + (uint64_t)index * (uint64_t)range.step);
}

/* The length of a value that has been read; -1 for a tensor, and for what has none. */
int64_t container_length(Interpreter *interpreter, Value container);

/* The characters of a string, as a tuple. */
bool string_characters(ObjectHeap *heap, const String *string, Value *result, Error *error);

bool iterator_new(Interpreter *interpreter, Value iterable, Value *result, Error *error);
bool iterator_reversed(Interpreter *interpreter, Value iterable, Value *result, Error *error);
bool iterator_enumerate(Interpreter *interpreter, Value iterable, int64_t start, Value *result,
                        Error *error);
bool iterator_zip(Interpreter *interpreter, const Value *iterables, size_t count, Value *result,
                  Error *error);

/* After the last item, `item` is unbound. */
bool iterator_next(Interpreter *interpreter, Value iterator, Value *item, Error *error);

/* A list or tuple with all the items: the iterable itself if it is one. */
bool iterable_items(Interpreter *interpreter, Value iterable, Value *result, Error *error);
