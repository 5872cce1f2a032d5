/* What the parts of the bytecode compiler share. Other code calls unit_compile.
 *
 * An emitter makes the code of one function. The first error sticks, and emitting carries on. */
#pragma once

#include "compiler/lang/code.h"

typedef struct {
    int position;
    int depth; /* of the stack at a jump to it; -1 until there is one */
} Label;

/* A construct that `break`, `continue` and `return` must leave in good order. */
typedef struct Enclosure {
    const struct Enclosure *outer;
    SyntaxKind kind; /* FOR, WHILE or WITH */
    int next;        /* a loop's labels */
    int end;
} Enclosure;

typedef struct BytecodeEmitter {
    struct BytecodeEmitter *outer;
    CodeUnit *unit;
    Code *code;
    bool *failed;
    Error *error;

    ARRAY(Bytecode) instructions;
    ARRAY(Label) labels;
    ARRAY(Variable) variables;
    Map slots;    /* names of locals; entry i is slot i */
    Map captured; /* names of outer functions' variables; entry i is cell i */
    Map globals;  /* names declared global */
    const Enclosure *enclosure;
    int depth;
    int loop_depth;
} BytecodeEmitter;

void emitter_fail(BytecodeEmitter *emitter, const Syntax *node, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* `growth` is what the instruction adds to the stack. The result is valid until the next call. */
Bytecode *emit(BytecodeEmitter *emitter, const Syntax *node, Opcode opcode, int operand,
               int growth);

/* Takes over `constant`. */
void emit_constant(BytecodeEmitter *emitter, const Syntax *node, Value constant);

int emitter_label(BytecodeEmitter *emitter);
void emit_jump(BytecodeEmitter *emitter, const Syntax *node, Opcode opcode, int label);
void emit_label(BytecodeEmitter *emitter, int label);

void emit_load(BytecodeEmitter *emitter, const Syntax *name);
void emit_store(BytecodeEmitter *emitter, const Syntax *name);

/* Pushes the function that a SYNTAX_FUNCTION or SYNTAX_COMPREHENSION stands for. */
void emit_function(BytecodeEmitter *emitter, const Syntax *node);

void emit_expression(BytecodeEmitter *emitter, const Syntax *node);

/* Jumps if the truth of `test` is `truth`. */
void emit_branch(BytecodeEmitter *emitter, const Syntax *test, bool truth, int label);

/* Pops a value into the target. */
void emit_assignment(BytecodeEmitter *emitter, const Syntax *target);

void emit_statement(BytecodeEmitter *emitter, const Syntax *node);
void emit_comprehension_body(BytecodeEmitter *emitter, const Syntax *node);
