/* Errors that know their place.
 *
 * A function that can fail takes an `Error *` last, and fills it when it returns false or NULL.
 * The setters return false, so that `return error_set(...)` reads well. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>

#include "base/text.h"

/* Lines and columns count from 1; 0 means unknown. `file` is borrowed and may be NULL. */
typedef struct {
    const char *file;
    int line;
    int column;
} Location;

typedef struct {
    const char *kind; /* a static name such as "TypeError", or NULL */
    Location where;
    bool out_of_memory; /* whatever the kind says */
    char message[1024];
} Error;

bool error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool error_at(Error *error, Location where, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool error_raise(Error *error, const char *kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool error_vraise(Error *error, const char *kind, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

/* Like error_set, and adds what errno says. */
bool error_system(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A RuntimeError, as PyTorch raises for a tensor that does not fit, with `out_of_memory` set. */
bool error_no_memory(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool error_is(const Error *error, const char *kind);

/* Appends "file:line:column: Kind: message", less the parts that are unknown. */
void error_describe(const Error *error, Text *out);

/* Moves the location and the kind into the message, so that the error borrows nothing. */
void error_detach(Error *error);
