#include "base/arena.h"

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum {
    FIRST_BLOCK = 1024,
    LARGEST_BLOCK = 1 << 20,
};

struct ArenaBlock {
    ArenaBlock *older;
    size_t size;
    bool is_borrowed;
    max_align_t bytes[];
};

static void add_block(Arena *arena, size_t at_least) {
    size_t size = arena->newest ? arena->newest->size * 2 : FIRST_BLOCK;
    size = size > LARGEST_BLOCK ? LARGEST_BLOCK : size;
    size = size < at_least ? at_least : size;
    ArenaBlock *block = memory_resize(NULL, 1, sizeof *block + size);
    block->older = arena->newest;
    block->size = size;
    block->is_borrowed = false;
    arena->newest = block;
    arena->used = 0;
}

Arena arena_on(void *memory, size_t size) {
    ArenaBlock *block = memory;
    *block = (ArenaBlock){.size = size - sizeof *block, .is_borrowed = true};
    return (Arena){.newest = block};
}

void *arena_new(Arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2) {
        size = SIZE_MAX / 2; /* no system grants this, so the handler hears of it */
    }
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->newest || arena->newest->size - arena->used < size) {
        add_block(arena, size);
    }
    char *start = (char *)arena->newest->bytes + arena->used;
    arena->used += size;
    return memset(start, 0, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_new(arena, 1, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_substring(Arena *arena, const char *text, size_t length) {
    char *copy = arena_new(arena, length + 1, 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_string(Arena *arena, const char *text) {
    return arena_substring(arena, text, strlen(text));
}

char *arena_format(Arena *arena, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    char *copy = arena_string(arena, text_string(&text));
    text_free(&text);
    return copy;
}

void arena_release(Arena *arena) {
    while (arena->newest) {
        ArenaBlock *older = arena->newest->older;
        if (!arena->newest->is_borrowed) {
            free(arena->newest);
        }
        arena->newest = older;
    }
    arena->used = 0;
}
