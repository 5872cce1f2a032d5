#include "compiler/lang/call.h"

#include "compiler/lang/tensors.h"

Value builtin_find(const Builtin *table, const char *name) {
    for (; table->name; table++) {
        if (string_equal(table->name, name)) {
            return (Value){.kind = VALUE_BUILTIN, .builtin = table};
        }
    }
    return value_of_kind(VALUE_UNBOUND);
}

static bool refuse_count(const char *name, size_t least, size_t most, size_t given, Error *error) {
    size_t bound = given < least ? least : most;
    return error_raise(error, "TypeError",
                       "%s() takes %s%zu positional argument%s but %zu %s given", name,
                       least == most   ? ""
                       : given < least ? "at least "
                                       : "at most ",
                       bound, bound == 1 ? "" : "s", given, given == 1 ? "was" : "were");
}

static bool refuse_keyword(const char *name, const char *keyword, Error *error) {
    return error_raise(error, "TypeError", "%s() got an unexpected keyword argument '%s'", name,
                       keyword);
}

static bool bind_option(BuiltinCall *call, const char *keyword, Value value, Error *error) {
    const Builtin *builtin = call->builtin;
    for (int i = 0; i < BUILTIN_MAX_OPTIONS && builtin->options[i]; i++) {
        if (string_equal(builtin->options[i], keyword)) {
            call->options[i] = value;
            return true;
        }
    }
    return refuse_keyword(builtin->name, keyword, error);
}

static bool call_builtin(Interpreter *interpreter, const Builtin *builtin,
                         const Invocation *invocation, Value *result, Error *error) {
    if (!builtin->run) {
        return error_raise(error, "TypeError", "fusec does not support calling %s", builtin->name);
    }
    if (builtin->breaks && interpreter->trace) {
        return error_raise(error, ERROR_UNTRACEABLE, "%s", builtin->breaks);
    }
    if (invocation->count < builtin->least || invocation->count > builtin->most) {
        return refuse_count(builtin->name, builtin->least, builtin->most, invocation->count, error);
    }
    BuiltinCall call = {.interpreter = interpreter,
                        .builtin = builtin,
                        .self = invocation->self ? *invocation->self : value_none(),
                        .values = invocation->values,
                        .count = invocation->count};
    for (size_t i = 0; i < invocation->keyword_count; i++) {
        if (!bind_option(&call, invocation->keywords[i], invocation->keyword_values[i], error)) {
            return false;
        }
    }
    *result = value_none();
    return builtin->run(&call, result, error);
}

static bool bind_keyword(Frame *frame, const char *keyword, Value value, Error *error) {
    const Code *code = frame->code;
    for (int slot = 1; slot <= code->parameter_count; slot++) {
        bool is_rest = code->has_rest && slot == code->positional_count + 1;
        if (is_rest || !string_equal(code->variables[slot].name, keyword)) {
            continue;
        }
        if (frame->slots[slot].kind != VALUE_UNBOUND) {
            return error_raise(error, "TypeError", "%s() got multiple values for argument '%s'",
                               code->name, keyword);
        }
        frame->slots[slot] = value_retain(value);
        return true;
    }
    return refuse_keyword(code->name, keyword, error);
}

static bool bind_arguments(Interpreter *interpreter, Frame *frame, const Object *function,
                           const Invocation *invocation, Error *error) {
    const Code *code = frame->code;
    size_t room = (size_t)code->positional_count;
    size_t named = invocation->count < room ? invocation->count : room;
    for (size_t i = 0; i < named; i++) {
        frame->slots[1 + i] = value_retain(invocation->values[i]);
    }
    if (code->has_rest) {
        frame->slots[1 + room] = object_of(&interpreter->heap, VALUE_TUPLE,
                                           invocation->values + named, invocation->count - named);
    } else if (invocation->count > room) {
        return refuse_count(code->name, code->default_count ? 0 : room, room, invocation->count,
                            error);
    }
    for (size_t i = 0; i < invocation->keyword_count; i++) {
        if (!bind_keyword(frame, invocation->keywords[i], invocation->keyword_values[i], error)) {
            return false;
        }
    }
    for (int slot = 1 + (int)named; slot <= code->parameter_count; slot++) {
        const Variable *parameter = &code->variables[slot];
        if (frame->slots[slot].kind != VALUE_UNBOUND) {
            continue;
        }
        if (parameter->default_item < 0) {
            return error_raise(error, "TypeError", "%s() missing required argument '%s'",
                               code->name, parameter->name);
        }
        frame->slots[slot] = value_retain(function->items[parameter->default_item]);
    }
    return true;
}

static bool call_function(Interpreter *interpreter, Value function, const Invocation *invocation,
                          Value *result, Error *error) {
    Frame frame;
    if (!frame_enter(interpreter, &frame, function.object->code, error)) {
        return false;
    }
    frame.slots[0] = value_retain(function);
    frame.captured = interpreter->compiling && !interpreter->trace;
    const Compiler *compiler = &interpreter->compiler;
    bool finished = bind_arguments(interpreter, &frame, function.object, invocation, error) &&
                    (frame.captured ? compiler->run(compiler->capture, &frame, error)
                                    : frame_run(interpreter, &frame, error));
    if (finished) {
        *result = *--frame.top;
    }
    frame_leave(interpreter, &frame);
    if (finished && interpreter->trace) {
        interpreter->hooks->locate(interpreter->trace, interpreter->frame);
    }
    return finished;
}

/* The function that calls a built-in, so that there is a frame to capture. Each built-in gets code
 * of its own, and with it a cache of its own. */
static bool wrap_builtin(Interpreter *interpreter, Value builtin, Value *result, Error *error) {
    static const char source[] = "lambda function: lambda *args: function(*args)";
    const void *key = builtin.kind == VALUE_METHOD ? NULL : builtin.builtin;
    const Code *code = map_get_pointer(&interpreter->wrappers, key);
    if (!code) {
        ProgramText text = {"<torch.compile>", source, sizeof source - 1, .is_expression = true};
        code = interpreter_load(interpreter, &text, error);
        map_put_pointer(&interpreter->wrappers, key, (void *)code);
    }
    CompileOptions outer = interpreter->compiling;
    interpreter->compiling = 0;
    Value maker = value_none();
    Invocation invocation = {.values = &builtin, .count = 1};
    bool wrapped = code && interpreter_run(interpreter, code, &maker, error) &&
                   call_function(interpreter, maker, &invocation, result, error);
    interpreter->compiling = outer;
    value_release(maker);
    return wrapped;
}

/* Calls what `torch.compile(fullgraph=...)` returned. Inlined, it would add its locals to every
 * level of a program's recursion, and the deepest would overflow the stack under ASan. */
__attribute__((noinline)) static bool decorate(Interpreter *interpreter, const Object *decorator,
                                               const Invocation *invocation, Value *result,
                                               Error *error) {
    if (invocation->count != 1 || invocation->keyword_count) {
        return refuse_count("torch.compile", 1, 1, invocation->count, error);
    }
    Value function = value_read(interpreter, invocation->values[0]);
    while (function.kind == VALUE_COMPILED && function.object->count) {
        function = value_read(interpreter, function.object->items[0]);
    }
    bool is_builtin = function.kind == VALUE_BUILTIN || function.kind == VALUE_OPERATION ||
                      function.kind == VALUE_METHOD;
    if (!is_builtin && function.kind != VALUE_FUNCTION) {
        return error_raise(error, "TypeError", "torch.compile() needs a function, not a '%s'",
                           value_kind_name(function.kind));
    }
    if (!interpreter->compiler.run && !interpreter->witness.listener) {
        *result = value_retain(function);
        return true;
    }
    if (!is_builtin) {
        value_retain(function);
    } else if (!wrap_builtin(interpreter, function, &function, error)) {
        return false;
    }
    *result = value_object(object_new_like(&interpreter->heap, decorator, 1));
    object_push(result->object, function);
    return true;
}

static bool call_compiled(Interpreter *interpreter, const Object *compiled,
                          const Invocation *invocation, Value *result, Error *error) {
    CompileOptions outer = interpreter->compiling;
    interpreter->compiling = interpreter->compiler.run ? (CompileOptions)compiled->variant : 0;
    bool called = value_call(interpreter, compiled->items[0], invocation, result, error);
    interpreter->compiling = outer;
    return called;
}

/* The witness is away for the length of the call, so that it hears of no call inside. */
static bool call_witnessed(Interpreter *interpreter, const Object *compiled,
                           const Invocation *invocation, Value *result, Error *error) {
    Witness witness = interpreter->witness;
    const Code *code = compiled->items[0].object->code;
    interpreter->witness.tell = NULL;
    bool called = witness.tell(witness.listener, code, invocation, NULL, error) &&
                  call_compiled(interpreter, compiled, invocation, result, error);
    interpreter->witness = witness;
    if (called && !witness.tell(witness.listener, code, invocation, result, error)) {
        value_release(*result);
        return false;
    }
    return called;
}

bool value_call(Interpreter *interpreter, Value callee, const Invocation *invocation, Value *result,
                Error *error) {
    callee = value_read(interpreter, callee);
    switch (callee.kind) {
    case VALUE_FUNCTION:
        return call_function(interpreter, callee, invocation, result, error);
    case VALUE_COMPILED:
        if (!callee.object->count) {
            return decorate(interpreter, callee.object, invocation, result, error);
        }
        return (interpreter->witness.tell ? call_witnessed : call_compiled)(
            interpreter, callee.object, invocation, result, error);
    case VALUE_BUILTIN:
        return call_builtin(interpreter, callee.builtin, invocation, result, error);
    case VALUE_OPERATION:
        return tensor_call(interpreter, callee.operation, invocation, result, error);
    case VALUE_METHOD: {
        Invocation bound = *invocation;
        bound.self = &callee.object->items[1];
        return value_call(interpreter, callee.object->items[0], &bound, result, error);
    }
    case VALUE_NO_GRAD:
        return error_raise(error, "TypeError",
                           "fusec does not support torch.no_grad() as a decorator; use 'with'");
    default:
        return error_raise(error, "TypeError", "'%s' object is not callable",
                           value_kind_name(callee.kind));
    }
}
