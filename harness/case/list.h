/* Lists of fixed length whose items live in an arena. FOR_EACH walks them. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/text.h"

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count;                                                                              \
    }

/* Leaves the list empty, with room for LIST_ADD to add `room` items. */
#define LIST_RESERVE(list, arena, room)                                                            \
    ((list)->items = arena_new((arena), (room), sizeof *(list)->items), (list)->count = 0)

/* The next item, zeroed. */
#define LIST_ADD(list) (&(list)->items[(list)->count++])

typedef LIST(const char *) Strings;

static inline bool strings_contain(const Strings *strings, const char *wanted) {
    FOR_EACH(string, strings) {
        if (string_equal(*string, wanted)) {
            return true;
        }
    }
    return false;
}

/* Returns the parts one after another, with a NULL at the end. */
static inline const char **strings_concatenate(Arena *arena, const Strings *parts,
                                               size_t part_count) {
    size_t total = 1;
    for (size_t i = 0; i < part_count; i++) {
        total += parts[i].count;
    }
    Strings all;
    LIST_RESERVE(&all, arena, total);
    for (size_t i = 0; i < part_count; i++) {
        FOR_EACH(word, &parts[i]) {
            *LIST_ADD(&all) = *word;
        }
    }
    return all.items;
}

/* Appends "a, b, c". */
static inline void strings_join(const Strings *strings, Text *out) {
    FOR_EACH(string, strings) {
        text_format(out, "%s%s", string == strings->items ? "" : ", ", *string);
    }
}

/* Moves the text into the arena, and leaves it empty. */
static inline char *arena_take(Arena *arena, Text *text) {
    char *copy = arena_substring(arena, text_string(text), text->length);
    text_free(text);
    return copy;
}
