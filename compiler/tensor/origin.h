/* Where in the user's program something came from. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

/* One frame of the user's call stack, innermost first. Stacks share their callers. */
typedef struct Stack {
    const struct Stack *caller;
    const char *function;
    Location where;
    const char *source; /* the text of the line, without its indentation */
} Stack;

/* One use of a source operation. Every node made for it, forward or backward, points here. */
typedef struct {
    const char *name; /* as the user wrote it, such as "softmax", or "mul" for `*` */
    const Stack *stack;
    int64_t tag;     /* a host's own number for it, or 0 */
    int index;       /* its place among the operations of its graph */
    bool tape_only;  /* only the tape differentiates it, so it ends a differentiable group */
    bool reads_item; /* the program asked for its result as a Python number */

    /* What its nodes turned out to be. With neither, the operation is only a view or an index
     * range. */
    bool computes;
    bool calls_library;
} Origin;

/* The innermost place, or an unknown one if there is no stack. */
Location stack_location(const Stack *stack);

/* Appends the frames as a Python traceback does: outermost first, two lines each. */
void stack_print(const Stack *stack, Text *out);
