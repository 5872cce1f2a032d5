/* Heap allocation for bookkeeping.
 *
 * These calls never return NULL. When the system refuses, they abandon the thread's memory_attempt,
 * or if there is none call the handler that `main` installed, which must not return. Memory whose
 * size the user chooses (tensors, files) is checked against a limit or taken with plain malloc, so
 * that a refusal is an ordinary error. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef void (*OutOfMemoryHandler)(size_t bytes);

/* The handler serves Jansson too. */
void memory_on_exhaustion(OutOfMemoryHandler handler);

/* Calls `work`, for a library that must not end its host. Returns false as soon as an allocation in
 * it is refused. What the work had allocated is then lost, but every container of base is whole and
 * can be freed. Attempts nest. */
bool memory_attempt(void (*work)(void *argument), void *argument);

/* Returns zeroed room for `count` items. Release it with free(). */
void *memory_new(size_t count, size_t item_size);

/* Like realloc: what is added is not zeroed. */
void *memory_resize(void *block, size_t count, size_t item_size);

char *memory_string(const char *text);

#define NEW(type) ((type *)memory_new(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)memory_new((count), sizeof(type)))
