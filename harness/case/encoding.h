/* Text files and their lines. What is read through here is UTF-8 with LF line ends. */
#pragma once

#include "base/unicode.h"

/* Reads and decodes a file. Errors are located in `path`, which must outlive them. */
bool text_file_read(const char *path, size_t limit, Text *out, Error *error);

/* Appends the lines, each after `prefix` and with a newline. */
void text_append_indented(Text *out, const char *prefix, const char *lines);

/* Returns the line after the one that starts at `line`, or the string's end. */
const char *line_next(const char *line);

/* Returns the length of the Python name that starts the text, or 0. */
size_t name_length(const char *text);
