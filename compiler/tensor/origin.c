#include "compiler/tensor/origin.h"

#include "base/array.h"

Location stack_location(const Stack *stack) {
    return stack ? stack->where : (Location){0};
}

void stack_print(const Stack *stack, Text *out) {
    ARRAY(const Stack *) frames = {0};
    for (; stack; stack = stack->caller) {
        ARRAY_PUSH(&frames, stack);
    }
    while (frames.count) {
        const Stack *frame = ARRAY_POP(&frames);
        text_format(out, "  File \"%s\", line %d, in %s\n    %s\n", frame->where.file,
                    frame->where.line, frame->function, frame->source);
    }
    ARRAY_FREE(&frames);
}
