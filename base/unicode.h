/* UTF-8, and the ways into it from a file or from bytes of unknown origin. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

/* Appends the text of a UTF-8 file, with or without a byte-order mark, with any line ends. Text
 * that is not empty gains a final newline. Errors have only a line. */
bool text_decode(const char *bytes, size_t size, Text *out, Error *error);

/* Appends bytes of unknown origin so that any terminal or report can hold them: CRLF becomes LF,
 * and a control character or a byte that is not UTF-8 becomes "\x1b" or the like. */
void text_append_printable(Text *out, const char *bytes, size_t length);

/* The same as a JSON string. */
json_t *json_printable(const char *text);

/* Adds a newline, unless the text is empty or has one. */
void text_end_line(Text *text);

/* Returns how many bytes the character takes, or 0 if they are not UTF-8. */
size_t utf8_decode(const char *text, size_t available, uint32_t *code);

void utf8_append(Text *text, uint32_t character);

static inline bool utf8_starts_character(char byte) {
    return ((unsigned char)byte & 0xc0U) != 0x80;
}
