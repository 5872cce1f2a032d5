/* A growable string. A zeroed Text is empty, and its bytes always end in a NUL. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *bytes;
    size_t length;
    size_t capacity;
} Text;

void text_append(Text *text, const char *string);
void text_append_bytes(Text *text, const void *bytes, size_t length);
void text_append_char(Text *text, char character);
void text_format(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vformat(Text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Appends the shortest digits that read back as `value`, laid out as Python's repr does. */
void text_append_double(Text *text, double value);

/* Never NULL; valid until the text next changes. */
const char *text_string(const Text *text);

void text_truncate(Text *text, size_t length);

/* Hands the bytes to the caller, who frees them, and leaves the text empty. */
char *text_take(Text *text);

void text_free(Text *text);

bool string_equal(const char *a, const char *b);
bool string_starts_with(const char *string, const char *prefix);
bool string_ends_with(const char *string, const char *suffix);

/* Returns the candidate that `word` most likely misspells, or NULL if none is close. */
const char *string_nearest(const char *word, const char *const *candidates, size_t count);
