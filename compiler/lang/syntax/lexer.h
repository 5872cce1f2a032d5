/* Splits a script into Python's tokens, one at a time. */
#pragma once

#include "compiler/lang/syntax/script.h"

enum {
    LEXER_MAX_INDENTS = 100,
    LEXER_MAX_BRACKETS = 200,
};

typedef enum {
    TOKEN_END,
    TOKEN_NEWLINE,
    TOKEN_INDENT,
    TOKEN_DEDENT,
    TOKEN_NAME,
    TOKEN_FIXED, /* a keyword, an operator or punctuation */
    TOKEN_NUMBER,
    TOKEN_STRING, /* with its prefix and quotes */
} TokenKind;

typedef struct {
    TokenKind kind;
    Place place;
    const char *text; /* in the script */
    int length;
} Token;

/* Indentation is measured twice, as in Python, to refuse what depends on the width of a tab. */
typedef struct {
    int wide;
    int narrow;
} Indent;

typedef struct {
    const Script *script;
    Place place;
    int end;
    bool inline_only; /* lines and indentation mean nothing, as in the field of an f-string */
    bool line_has_tokens;
    int pending_dedents;
    int indent_count;
    int bracket_count;
    Indent indents[LEXER_MAX_INDENTS + 1];
    Place brackets[LEXER_MAX_BRACKETS];
} Lexer;

/* Reads from `start` up to the offset `end`. */
void lexer_init(Lexer *lexer, const Script *script, Place start, int end, bool inline_only);

bool lexer_next(Lexer *lexer, Token *token, Error *error);
