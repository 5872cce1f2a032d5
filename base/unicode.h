/* UTF-8, and the way into it from whatever an editor saved. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Appends the text of a file's bytes: UTF-8, UTF-16 or UTF-32, with or without a byte-order mark,
 * with any line ends. Text that is not empty gains a final newline. Errors have only a line. */
bool text_decode(const char *bytes, size_t size, Text *out, Error *error);

/* Adds a newline, unless the text is empty or has one. */
void text_end_line(Text *text);

/* Returns how many bytes the character takes, or 0 if they are not UTF-8. */
size_t utf8_decode(const char *text, size_t available, uint32_t *code);

void utf8_append(Text *text, uint32_t character);

static inline bool utf8_starts_character(char byte) {
    return ((unsigned char)byte & 0xc0U) != 0x80;
}
