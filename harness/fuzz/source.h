/* A program as Python: the function `f`, and the calls of it. */
#pragma once

#include "base/text.h"
#include "harness/fuzz/program.h"

/* A shaken function moves each number that a right compiler could round otherwise, by a few units
 * in its last place, and picks the sign of each zero that it could sign otherwise. */
typedef enum {
    SHAKE_NONE = 0,
    SHAKE_UP = 1,
    SHAKE_DOWN = -1, /* the same moves, the other way */
} Shake;

void source_of_imports(Text *out);

void source_of_function(const Program *program, Shake shake, Text *out);

/* The arguments of one call, with commas between. */
void source_of_arguments(const Program *program, int call, Text *out);

/* The name of the stored tensor that an input is a view of in one call. */
void source_of_stored_name(const Value *input, int call, Text *out);

/* Appends "[4, 8]". */
void source_of_shape(Shape shape, Text *out);
