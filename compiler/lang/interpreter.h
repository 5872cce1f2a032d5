/* The interpreter: one bytecode loop, for eager runs and for tracing alike.
 *
 * It knows nothing of compilation but two tables of hooks. A Compiler is handed each frame that
 * runs under torch.compile. While that compiler traces, TracingHooks stand between the loop and the
 * real world, and the builder makes stand-ins. */
#pragma once

#include <stdio.h>

#include "compiler/lang/code.h"

enum {
    INTERPRETER_MAX_FRAMES = 1000,
};

/* The arguments of torch.compile, as bits. */
typedef enum {
    COMPILE_ON = 1 << 0,
    COMPILE_FULLGRAPH = 1 << 1,
    COMPILE_DYNAMIC = 1 << 2,
    COMPILE_STATIC = 1 << 3, /* dynamic=False */
    COMPILE_CUDA_GRAPHS = 1 << 4,
} CompileOptions;

typedef struct Frame {
    struct Frame *caller;
    const Code *code;
    Value *slots; /* the variables, and then the stack */
    Value *top;   /* just past the stack */
    int position; /* of the next instruction */
    const Bytecode *current;
    bool returned;      /* and left its result on top of the stack */
    bool captured;      /* it was handed to the compiler */
    const Stack *stack; /* while tracing: where it is, with its callers */
} Frame;

typedef struct Capture Capture;

typedef struct {
    Capture *capture;
    bool (*run)(Capture *capture, Frame *frame, Error *error); /* until the frame has returned */
    void (*reset)(Capture *capture);
} Compiler;

typedef struct Invocation Invocation;

/* Told of each call of a compiled function from outside any: before it, when `result` is NULL, and
 * after it. An eager run tells of the same calls. */
typedef struct {
    void *listener;
    bool (*tell)(void *listener, const Code *code, const Invocation *invocation,
                 const Value *result, Error *error);
} Witness;

typedef struct Tracing Tracing;

/* Values that the hooks return are borrowed from the trace. A hook that cannot do its work answers
 * None, and makes the next `step` fail. */
typedef struct {
    bool (*step)(Tracing *trace, Frame *frame, Error *error); /* before each instruction */
    void (*locate)(Tracing *trace, Frame *frame); /* a call has come back to this frame */

    /* These guard just what they reveal. */
    Value (*read)(Tracing *trace, Source *source);
    ValueKind (*read_kind)(Tracing *trace, Source *source);
    bool (*is_none)(Tracing *trace, Source *source);
    bool (*same_object)(Tracing *trace, Source *a, Source *b);
    Value (*find_key)(Tracing *trace, Source *dict, Value key); /* unbound if absent */

    /* Leaves an assertion to be checked after the graph. False if that cannot be done. */
    bool (*defer_assertion)(Tracing *trace, Tensor *condition);

    /* Has the effect of ERROR_NEEDS_ITEM once the instruction ends. */
    void (*break_for_item)(Tracing *trace, const char *reason);

    /* The shadow of a list, good only for pushing onto. */
    Object *(*list_to_grow)(Tracing *trace, Source *list);

    /* Where the trace keeps these, to read or write. The second is NULL unless it is an input. */
    Value *(*global)(Tracing *trace, int index);
    Value *(*gradient)(Tracing *trace, Tensor *tensor);
} TracingHooks;

typedef struct {
    Context *context;
    FunctionTable *table;
    FILE *output;
    ObjectHeap heap;
    CodeUnit unit;
    ARRAY(Value) globals;
    unsigned dtypes_made; /* a bit for the dtype of each tensor that an operation returned */
    Builder eager;
    Builder *builder; /* the eager one, unless tracing */

    Frame *frame; /* the innermost */
    int frame_count;
    ARRAY(Value) frame_memory[INTERPRETER_MAX_FRAMES]; /* kept, so that a call allocates nothing */
    int nesting;                                       /* of walks over nested values */
    ARRAY(Stack) traceback;                            /* of the last error, innermost first */

    Witness witness;          /* optional */
    Compiler compiler;        /* with none, a compiled function runs as it is written */
    CompileOptions compiling; /* of the innermost compiled call; 0 outside one */
    Map wrappers;             /* code that calls a built-in, for torch.compile to capture */
    const TracingHooks *hooks;
    Tracing *trace; /* NULL unless tracing */
} Interpreter;

/* Borrows its arguments. `print` writes to `output`. */
Interpreter *interpreter_new(Context *context, FunctionTable *table, FILE *output);
void interpreter_free(Interpreter *interpreter);

/* A replacement for a top-level `name = ...`. */
typedef struct {
    const char *name;
    const char *literal;
} Parameter;

typedef struct {
    const char *name; /* of the file, for messages */
    const char *bytes;
    size_t size;
    bool is_expression;
    const Parameter *parameters;
    size_t parameter_count;
} ProgramText;

/* Compiles text that shares the interpreter's globals. The code lives as long as the interpreter.
 */
const Code *interpreter_load(Interpreter *interpreter, const ProgramText *text, Error *error);

/* A program's result is None. After an error, `error->where` is its innermost place. */
bool interpreter_run(Interpreter *interpreter, const Code *code, Value *result, Error *error);

/* Takes over `value`. */
void interpreter_set_global(Interpreter *interpreter, const char *name, Value value);

/* Appends the last error as Python shows one, with the column too. */
void interpreter_describe_error(const Interpreter *interpreter, const Error *error, Text *out);

/* Brackets one level of a walk over a nested value. The first raises RecursionError. */
bool interpreter_descend(Interpreter *interpreter, Error *error);
void interpreter_ascend(Interpreter *interpreter);

/* ---- Frames ---- */

/* Makes `frame` the innermost, with every slot unbound. */
bool frame_enter(Interpreter *interpreter, Frame *frame, const Code *code, Error *error);
void frame_leave(Interpreter *interpreter, Frame *frame);

/* Runs one instruction, or all that remain. An error adds the frame to the traceback. */
bool frame_step(Interpreter *interpreter, Frame *frame, Error *error);
bool frame_run(Interpreter *interpreter, Frame *frame, Error *error);

/* ---- Looking at values ----
 *
 * Code may pass any value along, but must look at it through one of these, so that tracing guards
 * what was looked at and nothing else. Items of an object need the same care. */

Value value_read_traced(Interpreter *interpreter, Value value);

/* The result is borrowed, and neither lazy nor a template. A number may be symbolic. */
static inline Value value_read(Interpreter *interpreter, Value value) {
    return interpreter->trace ? value_read_traced(interpreter, value) : value;
}

ValueKind value_read_kind(Interpreter *interpreter, Value value);

/* The value of an int, a bool or an integer tensor of one element; TypeError for all else. */
bool value_read_integer(Interpreter *interpreter, Value value, int64_t *integer, Error *error);
