/* Growable arrays of any type. A zeroed array is empty; items move when it grows.
 *
 * The macros take a pointer to the array and may evaluate it more than once. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Returns `items`, moved if need be so that it has room for `wanted` of them. */
void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define ARRAY_RESERVE(array, wanted)                                                               \
    ((void)((wanted) > (array)->capacity                                                           \
                ? (array)->items = array_grow((array)->items, &(array)->capacity, (wanted),        \
                                              sizeof *(array)->items)                              \
                : NULL))

/* The pushed expression must not itself push onto the same array. */
#define ARRAY_PUSH(array, ...)                                                                     \
    do {                                                                                           \
        ARRAY_RESERVE(array, (array)->count + 1);                                                  \
        (array)->items[(array)->count] = (__VA_ARGS__);                                            \
        (array)->count++;                                                                          \
    } while (0)

#define ARRAY_POP(array) ((array)->items[--(array)->count])
#define ARRAY_LAST(array) ((array)->items[(array)->count - 1])

#define ARRAY_FREE(array)                                                                          \
    do {                                                                                           \
        free((array)->items);                                                                      \
        (array)->items = NULL;                                                                     \
        (array)->count = 0;                                                                        \
        (array)->capacity = 0;                                                                     \
    } while (0)

/* Runs the body with `item` pointing at each item in turn. The body must not grow the array. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH(item, array)                                                                      \
    for (__typeof__(*(array)->items) *item = (array)->items;                                       \
         item && item < (array)->items + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
