#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool error_vraise(Error *error, const char *kind, const char *format, va_list arguments) {
    /* Built aside, so that a caller may quote the old message in the new one. */
    Error raised = {.kind = kind};
    vsnprintf(raised.message, sizeof raised.message, format, arguments);
    *error = raised;
    return false;
}

bool error_raise(Error *error, const char *kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vraise(error, kind, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vraise(error, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool error_at(Error *error, Location where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vraise(error, NULL, format, arguments);
    va_end(arguments);
    error->where = where;
    return false;
}

bool error_system(Error *error, const char *format, ...) {
    const char *reason = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    error_vraise(error, NULL, format, arguments);
    va_end(arguments);
    return error_set(error, "%s: %s", error->message, reason);
}

bool error_no_memory(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vraise(error, "RuntimeError", format, arguments);
    va_end(arguments);
    error->out_of_memory = true;
    return false;
}

bool error_is(const Error *error, const char *kind) {
    return error->kind && string_equal(error->kind, kind);
}

void error_describe(const Error *error, Text *out) {
    if (error->where.file) {
        text_format(out, "%s:", error->where.file);
        if (error->where.line) {
            text_format(out, "%d:", error->where.line);
        }
        if (error->where.line && error->where.column) {
            text_format(out, "%d:", error->where.column);
        }
        text_append_char(out, ' ');
    }
    if (error->kind) {
        text_format(out, "%s: ", error->kind);
    }
    text_append(out, error->message);
}

void error_detach(Error *error) {
    Text described = {0};
    error_describe(error, &described);
    error_set(error, "%s", text_string(&described));
    text_free(&described);
}
