/* Memory owned by a lifetime: allocate freely, release all at once.
 *
 * A zeroed Arena is empty and ready. Allocations are zeroed, aligned for any type, and never move.
 */
#pragma once

#include <stddef.h>

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *newest;
    size_t used; /* bytes taken from the newest block */
} Arena;

/* An arena that starts in the caller's memory, which must be aligned for any type. */
Arena arena_on(void *memory, size_t size);

void *arena_new(Arena *arena, size_t count, size_t item_size);
void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_string(Arena *arena, const char *text);
char *arena_substring(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Frees everything. The arena may be used again. */
void arena_release(Arena *arena);

#define ARENA_NEW(arena, type) ((type *)arena_new((arena), 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_new((arena), (count), sizeof(type)))
