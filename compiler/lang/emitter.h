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

typedef struct Emitter {
    struct Emitter *outer;
    Unit *unit;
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
} Emitter;

void emitter_fail(Emitter *emitter, const Syntax *node, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* `growth` is what the instruction adds to the stack. The result is valid until the next call. */
Bytecode *emit(Emitter *emitter, const Syntax *node, Opcode opcode, int operand, int growth);

/* Takes over `constant`. */
void emit_constant(Emitter *emitter, const Syntax *node, Value constant);

int emitter_label(Emitter *emitter);
void emit_jump(Emitter *emitter, const Syntax *node, Opcode opcode, int label);
void emit_label(Emitter *emitter, int label);

void emit_load(Emitter *emitter, const Syntax *name);
void emit_store(Emitter *emitter, const Syntax *name);

/* Pushes the function that a SYNTAX_FUNCTION or SYNTAX_COMPREHENSION stands for. */
void emit_function(Emitter *emitter, const Syntax *node);

void emit_expression(Emitter *emitter, const Syntax *node);

/* Jumps if the truth of `test` is `truth`. */
void emit_branch(Emitter *emitter, const Syntax *test, bool truth, int label);

/* Pops a value into the target. */
void emit_assignment(Emitter *emitter, const Syntax *target);

void emit_statement(Emitter *emitter, const Syntax *node);
void emit_comprehension_body(Emitter *emitter, const Syntax *node);
