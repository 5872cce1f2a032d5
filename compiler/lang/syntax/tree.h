/* The syntax tree, and the parser that makes it.
 *
 * The parser refuses by name whatever Python has and the language lacks. It bounds the height of
 * the tree, so that a walk may recurse. */
#pragma once

#include "compiler/lang/syntax/script.h"
#include "kernels/dtype.h"

enum {
    SYNTAX_MAX_HEIGHT = 3000,
};

typedef enum {
    OPERATOR_ADD,
    OPERATOR_SUB,
    OPERATOR_MUL,
    OPERATOR_DIV,
    OPERATOR_FLOOR_DIV,
    OPERATOR_MOD,
    OPERATOR_POW,
    OPERATOR_MATMUL,
    OPERATOR_AND,
    OPERATOR_OR,
    OPERATOR_XOR,
    OPERATOR_SHIFT_LEFT,
    OPERATOR_SHIFT_RIGHT,
    /* Comparisons; the first six are in the order of Relation. */
    OPERATOR_EQ,
    OPERATOR_NE,
    OPERATOR_LT,
    OPERATOR_LE,
    OPERATOR_GT,
    OPERATOR_GE,
    OPERATOR_IS,
    OPERATOR_IS_NOT,
    OPERATOR_IN,
    OPERATOR_NOT_IN,
    /* Unary. */
    OPERATOR_NEG,
    OPERATOR_POS,
    OPERATOR_INVERT,
    OPERATOR_NOT,
    OPERATOR_COUNT,
} Operator;

typedef struct {
    const char *symbol;
    const char *assignment; /* such as "+=", or NULL */
    int precedence;         /* of a left-associative binary operator; else 0 */
    const char *method;     /* the special methods of a tensor on the left, */
    const char *reflected;  /* on the right, */
    const char *in_place;   /* and assigned to */
} OperatorInfo;

extern const OperatorInfo operator_info[OPERATOR_COUNT];

/* Each comment lists the children. Those in brackets may be absent from the end. */
typedef enum {
    SYNTAX_NONE,
    SYNTAX_ELLIPSIS,
    SYNTAX_BOOL,
    SYNTAX_INT,
    SYNTAX_FLOAT,
    SYNTAX_STRING,
    SYNTAX_FORMAT, /* strings and fields */
    SYNTAX_FIELD,  /* value; `text` is the conversion and format, as in "!r:>8" */
    SYNTAX_NAME,
    SYNTAX_TUPLE,         /* items */
    SYNTAX_LIST,          /* items */
    SYNTAX_DICT,          /* key, value, key, value... */
    SYNTAX_STARRED,       /* value */
    SYNTAX_SLICE,         /* start, stop, step */
    SYNTAX_UNARY,         /* operand */
    SYNTAX_BINARY,        /* left, right */
    SYNTAX_COMPARISON,    /* first operand, links */
    SYNTAX_LINK,          /* the operand after `operation` */
    SYNTAX_AND,           /* operands */
    SYNTAX_OR,            /* operands */
    SYNTAX_CONDITIONAL,   /* test, value if true, value if false */
    SYNTAX_ATTRIBUTE,     /* object */
    SYNTAX_SUBSCRIPT,     /* object, index */
    SYNTAX_CALL,          /* callee, positional arguments, keywords */
    SYNTAX_KEYWORD,       /* value */
    SYNTAX_FUNCTION,      /* parameters, body; `text` is the name */
    SYNTAX_PARAMETER,     /* [default] */
    SYNTAX_REST,          /* `*args`, or a bare `*` if `text` is NULL */
    SYNTAX_COMPREHENSION, /* element, clauses */
    SYNTAX_FOR_CLAUSE,    /* target, iterable */
    SYNTAX_IF_CLAUSE,     /* test */

    SYNTAX_BLOCK,      /* statements */
    SYNTAX_EXPRESSION, /* value */
    SYNTAX_ASSIGN,     /* targets, value; `def` and `import` are assignments too */
    SYNTAX_AUGMENT,    /* target, value */
    SYNTAX_MODULE,     /* the value that an import binds; `text` is its dotted name */
    SYNTAX_IF,         /* test, block, test, block..., [else block] */
    SYNTAX_WHILE,      /* test, block */
    SYNTAX_FOR,        /* target, iterable, block */
    SYNTAX_WITH,       /* manager, block */
    SYNTAX_RETURN,     /* value */
    SYNTAX_ASSERT,     /* test, [message] */
    SYNTAX_GLOBAL,     /* names */
    SYNTAX_BREAK,
    SYNTAX_CONTINUE,
} SyntaxKind;

typedef struct Syntax {
    SyntaxKind kind;
    Operator operation;
    Place place; /* where an error in it is reported */
    int start;   /* its text is from this offset in the script, */
    int end;     /* up to this one */
    int height;
    Number number;
    const char *text;
    struct Syntax **children;
    int count;
    int capacity;
} Syntax;

/* Both return a tree that lives in `arena`: a block, or the one expression that the script is. */
Syntax *parse_program(Arena *arena, const Script *script, Error *error);
Syntax *parse_lone_expression(Arena *arena, const Script *script, Error *error);

/* Gives the first top-level `name = ...` the value of the Python literal; a bare word stands for a
 * string. An unknown name or a bad literal is a SettingError. */
bool syntax_replace_value(Arena *arena, Syntax *program, const char *name, const char *literal,
                          Error *error);
