#include "compiler/lang/interpreter.h"

#include <string.h>

#include "base/memory.h"
#include "compiler/eager/eager.h"
#include "compiler/lang/builtins.h"
#include "compiler/lang/collector.h"
#include "compiler/lang/print.h"
#include "compiler/lang/tensors.h"

enum {
    REPEATED_FRAMES_SHOWN = 3,
    WIDEST_SOURCE_LINE = 400,
};

Interpreter *interpreter_new(Context *context, FunctionTable *table, FILE *output) {
    Interpreter *interpreter = NEW(Interpreter);
    interpreter->context = context;
    interpreter->table = table;
    interpreter->output = output;
    heap_init(&interpreter->heap);
    eager_builder_init(&interpreter->eager, context);
    interpreter->builder = &interpreter->eager;
    interpreter_set_global(interpreter, "__name__", value_string("__main__"));
    return interpreter;
}

void interpreter_free(Interpreter *interpreter) {
    FOR_EACH(global, &interpreter->globals) {
        value_release(*global);
    }
    heap_collect(&interpreter->heap);
    for (int i = 0; i < INTERPRETER_MAX_FRAMES; i++) {
        ARRAY_FREE(&interpreter->frame_memory[i]);
    }
    ARRAY_FREE(&interpreter->globals);
    ARRAY_FREE(&interpreter->traceback);
    map_free(&interpreter->wrappers);
    builder_destroy(&interpreter->eager);
    unit_free(&interpreter->unit);
    free(interpreter);
}

/* A global starts out as the built-in of its name, so shadowing one is an ordinary assignment. */
static void add_new_globals(Interpreter *interpreter) {
    while (interpreter->globals.count < interpreter->unit.globals.entries.count) {
        const char *name = unit_global_name(&interpreter->unit, (int)interpreter->globals.count);
        ARRAY_PUSH(&interpreter->globals, builtin_find(python_builtins, name));
    }
}

void interpreter_set_global(Interpreter *interpreter, const char *name, Value value) {
    int index = unit_global(&interpreter->unit, name);
    add_new_globals(interpreter);
    value_store(&interpreter->globals.items[index], value);
}

const Code *interpreter_load(Interpreter *interpreter, const ProgramText *text, Error *error) {
    CodeUnit *unit = &interpreter->unit;
    interpreter->traceback.count = 0;
    const Script *script = script_new(&unit->arena, text->name, text->bytes, text->size, error);
    if (!script) {
        return NULL;
    }
    ARRAY_PUSH(&unit->scripts, script);
    Arena scratch = {0};
    Syntax *tree = text->is_expression ? parse_lone_expression(&scratch, script, error)
                                       : parse_program(&scratch, script, error);
    for (size_t i = 0; tree && i < text->parameter_count; i++) {
        const Parameter *parameter = &text->parameters[i];
        if (!syntax_replace_value(&scratch, tree, parameter->name, parameter->literal, error)) {
            tree = NULL;
        }
    }
    const Code *code = tree ? unit_compile(unit, script, tree, error) : NULL;
    arena_release(&scratch);
    add_new_globals(interpreter);
    return code;
}

bool interpreter_run(Interpreter *interpreter, const Code *code, Value *result, Error *error) {
    Frame frame;
    interpreter->traceback.count = 0;
    if (!frame_enter(interpreter, &frame, code, error)) {
        return false;
    }
    bool finished = frame_run(interpreter, &frame, error);
    if (finished) {
        *result = *--frame.top;
    } else {
        error->where = interpreter->traceback.items[0].where;
    }
    frame_leave(interpreter, &frame);
    return finished;
}

/* ---- Errors ---- */

static const char *line_at(const Interpreter *interpreter, Location where) {
    FOR_EACH(script, &interpreter->unit.scripts) {
        if ((*script)->name == where.file) {
            return script_line(*script, where.line);
        }
    }
    return "";
}

/* Shows the line, if it is short enough to be of use, and under it a caret with the location. */
static void describe_line(const Interpreter *interpreter, Location where, bool pointed, Text *out) {
    const char *line = line_at(interpreter, where);
    int indent = (int)strspn(line, " \t");
    bool shown = line[indent] && strlen(line) <= WIDEST_SOURCE_LINE;
    if (shown) {
        text_format(out, "    %s\n", line + indent);
    }
    if (pointed && where.column > 0) {
        int offset = shown && where.column > indent ? where.column - indent - 1 : 0;
        text_format(out, "    %*s^ %s:%d:%d\n", offset, "", where.file, where.line, where.column);
    }
}

static void describe_traceback(const Interpreter *interpreter, Text *out) {
    const Stack *frames = interpreter->traceback.items;
    text_append(out, "Traceback (most recent call last):\n");
    int repeats = 0;
    for (size_t i = interpreter->traceback.count; i-- > 0;) {
        if (repeats++ < REPEATED_FRAMES_SHOWN) {
            text_format(out, "  File \"%s\", line %d, in %s\n", frames[i].where.file,
                        frames[i].where.line, frames[i].function);
            describe_line(interpreter, frames[i].where, i == 0, out);
        }
        if (i == 0 || frames[i - 1].source != frames[i].source ||
            frames[i - 1].function != frames[i].function) {
            if (repeats > REPEATED_FRAMES_SHOWN) {
                text_format(out, "  [Previous line repeated %d more times]\n",
                            repeats - REPEATED_FRAMES_SHOWN);
            }
            repeats = 0;
        }
    }
}

void interpreter_describe_error(const Interpreter *interpreter, const Error *error, Text *out) {
    if (interpreter->traceback.count) {
        describe_traceback(interpreter, out);
    } else if (error->where.file) {
        text_format(out, "  File \"%s\", line %d\n", error->where.file, error->where.line);
        describe_line(interpreter, error->where, true, out);
    }
    text_format(out, "%s%s%s\n", error->kind ? error->kind : "RuntimeError",
                *error->message ? ": " : "", error->message);
}

bool interpreter_descend(Interpreter *interpreter, Error *error) {
    if (interpreter->nesting == VALUE_MAX_NESTING) {
        return error_raise(error, "RecursionError", "a value is nested deeper than the limit of %d",
                           VALUE_MAX_NESTING);
    }
    interpreter->nesting++;
    return true;
}

void interpreter_ascend(Interpreter *interpreter) {
    interpreter->nesting--;
}

/* ---- Frames ---- */

bool frame_enter(Interpreter *interpreter, Frame *frame, const Code *code, Error *error) {
    if (interpreter->frame_count == INTERPRETER_MAX_FRAMES) {
        return error_raise(error, "RecursionError", "maximum recursion depth exceeded (%d calls)",
                           INTERPRETER_MAX_FRAMES);
    }
    int level = interpreter->frame_count++;
    ARRAY_RESERVE(&interpreter->frame_memory[level], (size_t)(code->slot_count + code->stack_size));
    Value *slots = interpreter->frame_memory[level].items;
    memset(slots, 0, (size_t)code->slot_count * sizeof(Value));
    *frame = (Frame){.caller = interpreter->frame,
                     .code = code,
                     .slots = slots,
                     .top = slots + code->slot_count,
                     .current = code->instructions};
    interpreter->frame = frame;
    return true;
}

void frame_leave(Interpreter *interpreter, Frame *frame) {
    while (frame->top > frame->slots) {
        value_release(*--frame->top);
    }
    interpreter->frame = frame->caller;
    interpreter->frame_count--;
}

/* ---- Looking at values ---- */

Value value_read_traced(Interpreter *interpreter, Value value) {
    if (value.kind == VALUE_LAZY) {
        return interpreter->hooks->read(interpreter->trace, value.source);
    }
    return value.kind == VALUE_TEMPLATE ? template_fix(interpreter, value.object) : value;
}

ValueKind value_read_kind(Interpreter *interpreter, Value value) {
    if (value.kind == VALUE_LAZY) {
        return interpreter->hooks->read_kind(interpreter->trace, value.source);
    }
    return value.kind == VALUE_TEMPLATE ? VALUE_STRING : value.kind;
}

bool value_read_integer(Interpreter *interpreter, Value value, int64_t *integer, Error *error) {
    value = value_read(interpreter, value);
    if (value.kind == VALUE_TENSOR &&
        !tensor_to_number(interpreter, "__index__", value, &value, error)) {
        return false;
    }
    if (value.kind != VALUE_INT && value.kind != VALUE_BOOL) {
        return error_raise(error, "TypeError", "'%s' object cannot be interpreted as an integer",
                           value_kind_name(value.kind));
    }
    *integer = value.expression ? scalar_fix(value_scalar(value)).value.integer : value.integer;
    return true;
}
