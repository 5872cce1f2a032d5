/* Compiles any text, and runs it for a bounded number of steps on values of bounded size. */
#include <string.h>

#include "base/tests/fuzzing.h"
#include "compiler/lang/call.h"

enum {
    MOST_STEPS = 3000,
    LARGEST_OPERAND = 2000,
};

/* It stands in for the compiler, since that is handed every frame. */
struct Capture {
    Interpreter *interpreter;
    int steps;
};

static bool is_large(Value value) {
    if (value.kind == VALUE_STRING) {
        return value.string->length > LARGEST_OPERAND;
    }
    if (value.kind == VALUE_INT) {
        return value.integer > LARGEST_OPERAND || value.integer < -LARGEST_OPERAND;
    }
    return value_is_object(value) && value.object->count > LARGEST_OPERAND;
}

/* Arithmetic may be as large as it likes, but not what it repeats or counts through. */
static bool may_run_long(const Frame *frame) {
    bool has_large = false;
    bool has_sequence = false;
    for (const Value *value = frame->slots + frame->code->slot_count; value < frame->top; value++) {
        has_large |= is_large(*value);
        has_sequence |= value->kind >= VALUE_STRING ||
                        (value->kind == VALUE_BUILTIN && value->builtin->instances == VALUE_RANGE);
    }
    return has_large && has_sequence;
}

static bool run_bounded(Capture *capture, Frame *frame, Error *error) {
    while (!frame->returned) {
        if (++capture->steps > MOST_STEPS || may_run_long(frame)) {
            return error_set(error, "enough");
        }
        if (!frame_step(capture->interpreter, frame, error)) {
            return false;
        }
    }
    return true;
}

static bool run(Interpreter *interpreter, const Code *code, Error *error) {
    Capture capture = {.interpreter = interpreter};
    interpreter->compiler = (Compiler){.capture = &capture, .run = run_bounded};
    interpreter->compiling = COMPILE_ON;
    Frame frame;
    frame_enter(interpreter, &frame, code, error);
    bool finished = run_bounded(&capture, &frame, error);
    frame_leave(interpreter, &frame);
    return finished;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *output = fopen("/dev/null", "w");
    Context *context = context_new();
    Interpreter *interpreter = interpreter_new(context, NULL, output);
    Error error;
    ProgramText text = {"fuzz.py", size ? (const char *)data : "", .size = size};
    const Code *code = interpreter_load(interpreter, &text, &error);

    /* Tensors have a generator of their own, and no table of functions is made for them here. */
    if (!code || (!strstr(code->script->text, "torch") && !run(interpreter, code, &error))) {
        Text traceback = {0};
        interpreter_describe_error(interpreter, &error, &traceback);
        text_free(&traceback);
    }
    interpreter_free(interpreter);
    context_free(context);
    fclose(output);
    return 0;
}
