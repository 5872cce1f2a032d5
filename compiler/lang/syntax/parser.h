/* What the parts of the parser share. Other code uses tree.h.
 *
 * The first error sticks, and from then on the current token is TOKEN_END, so every rule unwinds by
 * itself and always returns a node. */
#pragma once

#include "compiler/lang/syntax/lexer.h"
#include "compiler/lang/syntax/tree.h"

typedef struct {
    Arena *arena;
    const Script *script;
    Lexer *lexer;
    Token token;
    int previous_end; /* of the token before it */
    int depth;
    bool failed;
    Error *error;
} Parser;

void parser_advance(Parser *parser);
bool parser_sees(const Parser *parser, const char *fixed);
bool parser_accept(Parser *parser, const char *fixed);
void parser_expect(Parser *parser, const char *fixed);
const char *parser_name(Parser *parser);

void parser_fail(Parser *parser, Place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void parser_fail_expecting(Parser *parser, const char *expected);
void parser_refuse(Parser *parser, Place place, const char *construct);

/* A node that starts at the current token, or with `first` as its first child. */
Syntax *parser_node(Parser *parser, SyntaxKind kind);
Syntax *parser_wrap(Parser *parser, SyntaxKind kind, Syntax *first);

/* Returns `parent`, which now ends at the last token read. */
Syntax *parser_add(Parser *parser, Syntax *parent, Syntax *child);
Syntax *parser_end(const Parser *parser, Syntax *node);

/* Parses the script between the two points as an expression. */
Syntax *parse_range(Parser *parser, Place start, int end);

Syntax *parse_expression(Parser *parser);

/* One expression, or a tuple of them without parentheses. */
Syntax *parse_expressions(Parser *parser);

/* The target of a `for`. */
Syntax *parse_targets(Parser *parser);
void parser_check_target(Parser *parser, const Syntax *target);

/* Adds the parameters to `function`, up to `closer`. */
void parse_parameters(Parser *parser, Syntax *function, const char *closer);

Syntax *parse_number(Parser *parser, bool negated);
Syntax *parse_strings(Parser *parser);
