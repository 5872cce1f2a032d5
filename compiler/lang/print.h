/* Values as text: str, repr and the fields of f-strings.
 *
 * While tracing, text with a symbolic number or the graph's own item() in it becomes a template: a
 * row of strings, and of numbers each followed by its format. So a message such as f"step {i}"
 * needs no guard on `i`, unless the traced code goes on to look at it. */
#pragma once

#include "compiler/lang/interpreter.h"

typedef enum {
    PRINT_STR,
    PRINT_REPR,
    PRINT_STRUCTURE, /* as repr, with T for each tensor and N for each number */
} PrintStyle;

bool value_print(Interpreter *interpreter, Value value, PrintStyle style, Text *out, Error *error);

/* Joins the values, each with a format such as "", ":.3f" or "!r". */
bool format_values(Interpreter *interpreter, const Value *values, const char *const *formats,
                   int count, Value *result, Error *error);

/* Guards the template's numbers, and returns its string, which is borrowed. If only the graph knows
 * one of them, the trace breaks. */
Value template_fix(Interpreter *interpreter, Object *template);

/* The string that a template's items give. It fixes any number that is still symbolic. */
Value template_fill(const Value *items, size_t count);
