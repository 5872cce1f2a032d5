/* Bytecode: what a function's body becomes, for a machine with variable slots and a stack.
 *
 * Slot 0 holds the function itself, and the parameters follow. A list comprehension is a function
 * of its first iterable. A `while` tests its condition once before the loop and once inside it. */
#pragma once

#include "compiler/lang/syntax/tree.h"
#include "compiler/lang/value.h"

/* Each comment shows the top of the stack before and after; n is the operand. */
typedef enum {
    OPCODE_CONSTANT,       /* -> constant */
    OPCODE_LOAD_LOCAL,     /* -> slot n */
    OPCODE_STORE_LOCAL,    /* value -> */
    OPCODE_LOAD_CELL,      /* -> what the cell in slot n holds */
    OPCODE_STORE_CELL,     /* value -> */
    OPCODE_SHARE_CELL,     /* -> the cell in slot n */
    OPCODE_LOAD_CAPTURED,  /* -> what the function's cell n holds */
    OPCODE_SHARE_CAPTURED, /* -> the function's cell n */
    OPCODE_LOAD_GLOBAL,    /* -> global n */
    OPCODE_STORE_GLOBAL,   /* value -> */
    OPCODE_MAKE_CELLS,     /* wraps the slots that inner functions capture */
    OPCODE_MAKE_FUNCTION,  /* n defaults and cells -> function */

    OPCODE_POP,  /* value -> */
    OPCODE_COPY, /* -> the value n from the top, counting from 1 */
    OPCODE_SWAP, /* exchanges the top with the value n from the top */
    OPCODE_JOIN, /* nothing: it names the value on which branches meet */

    OPCODE_BUILD,  /* n items -> object of `kind` */
    OPCODE_APPEND, /* item -> , added to the list n below it */
    OPCODE_EXTEND, /* list iterable -> list */
    OPCODE_FREEZE, /* list -> tuple */
    OPCODE_UNPACK, /* iterable -> n items, the first on top; item `star` takes the surplus */
    OPCODE_FORMAT, /* n values -> string; `names` has the format of each */

    OPCODE_UNARY,           /* operand -> result of Operator n */
    OPCODE_BINARY,          /* left right -> result */
    OPCODE_AUGMENT,         /* left right -> result, in place if the left allows */
    OPCODE_LOAD_ATTRIBUTE,  /* object -> attribute `name` */
    OPCODE_STORE_ATTRIBUTE, /* value object -> */
    OPCODE_LOAD_ITEM,       /* object index -> item */
    OPCODE_STORE_ITEM,      /* value object index -> */
    OPCODE_CALL,            /* callee, n arguments, keyword arguments -> result */
    OPCODE_CALL_SPREAD,     /* callee, iterable, keyword arguments -> result */

    OPCODE_JUMP,          /* to instruction n */
    OPCODE_JUMP_IF_FALSE, /* test -> */
    OPCODE_JUMP_IF_TRUE,  /* test -> */
    OPCODE_NEXT,          /* iterator -> iterator item; or pops it and jumps */
    OPCODE_ITERATE,       /* iterable -> iterator */
    OPCODE_ENTER,         /* no_grad -> the gradient mode to restore */
    OPCODE_EXIT,          /* mode -> */
    OPCODE_FAIL,          /* n messages -> AssertionError */
    OPCODE_RETURN,        /* value -> */
} Opcode;

typedef struct {
    Opcode opcode;
    int operand;
    union {
        Value constant;
        const Code *code;
        const char *name;
        ValueKind kind;
        int star;     /* or -1 */
        bool asserts; /* of a jump: not taking it raises AssertionError */
        struct {
            const char *const *names; /* of a call, its keywords */
            int name_count;
        };
    };
    bool in_loop;
    int depth; /* of the stack afterwards */
    Place place;
    int start; /* the text of the construct, as offsets in the script */
    int end;
} Bytecode;

typedef struct {
    const char *name;
    bool is_cell;
    int default_item; /* for a parameter: its item in the function, or -1 */
} Variable;

struct Code {
    const char *name;
    const Script *script;
    Place place;
    size_t index; /* among the codes of its unit */
    bool is_comprehension;

    const Bytecode *instructions;
    int instruction_count;
    int stack_size;

    const Variable *variables; /* one for each slot */
    int slot_count;
    int parameter_count;  /* in slots 1 and up, `*args` included */
    int positional_count; /* those before any `*` */
    bool has_rest;        /* `*args` follows them */
    int default_count;

    const char *const *captured; /* the names of the function's cells */
};

static inline bool opcode_jumps(Opcode opcode) {
    return opcode >= OPCODE_JUMP && opcode <= OPCODE_NEXT;
}

/* Whether the slot may be read again from this instruction on. */
bool code_slot_is_live(const Code *code, int slot, int position);

/* Appends the source text that produced what lies at `index` on the stack before `position`. */
void code_describe_operand(const Code *code, int position, int index, Text *out);

/* One frame of a traceback, with no caller. */
Stack code_stack(const Code *code, Place place);

/* ---- A program's code and the names of its globals ---- */

typedef struct {
    Arena arena; /* holds the scripts and codes */
    ARRAY(const Script *) scripts;
    ARRAY(Value) constants;
    Map globals; /* names to indices; entry i has the name of global i */
    size_t code_count;
} CodeUnit;

int unit_global(CodeUnit *unit, const char *name);
const char *unit_global_name(const CodeUnit *unit, int index);
void unit_free(CodeUnit *unit);

/* Compiles a program, or an expression whose value the code returns. The code lives as long as the
 * unit, and does not refer to the tree. */
const Code *unit_compile(CodeUnit *unit, const Script *script, const Syntax *tree, Error *error);
