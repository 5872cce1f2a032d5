/* The text of a program, cleaned so that the lexer sees only UTF-8 and "\n". */
#pragma once

#include "base/arena.h"
#include "base/unicode.h"

enum {
    SCRIPT_MAX_BYTES = 64 << 20,
};

/* Lines and columns count from 1, and columns count characters. */
typedef struct {
    int offset;
    int line;
    int column;
} Place;

typedef struct {
    const char *name;
    const char *text; /* holds no NUL before its end */
    int length;
    const char **lines;
    int line_count;
} Script;

/* Accepts whatever text_decode does. The script lives in `arena`, as does the name in an error. */
const Script *script_new(Arena *arena, const char *name, const char *bytes, size_t size,
                         Error *error);

/* The text of a line, or "" if there is none. */
const char *script_line(const Script *script, int line);

/* Moves the place over that many bytes. */
void script_advance(const Script *script, Place *place, int bytes);

Location script_location(const Script *script, Place place);

/* Raises a SyntaxError, and returns false. */
bool script_error(const Script *script, Place place, Error *error, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The same for valid Python that lies outside the language. */
bool script_refuse(const Script *script, Place place, const char *construct, Error *error);
