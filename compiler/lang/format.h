/* Python's format specifications: [[fill]align][sign][0][width][.precision][type]. */
#pragma once

#include "compiler/lang/value.h"

/* `number` is not symbolic. An error depends only on the format and the kind of the value. */
bool format_number(Value number, const char *format, Text *out, Error *error);
bool format_string(const char *string, const char *format, Text *out, Error *error);

/* Appends the string as repr quotes it. */
void format_quoted(const char *string, Text *out);
