#include "compiler/lang/syntax/lexer.h"

#include <string.h>

#include "base/memory.h"

static const char *const keywords[] = {
    "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
    "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
    "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
    "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield",
};

/* Longest first. */
static const char *const long_operators[] = {
    "**=", "//=", "<<=", ">>=", "...", "**", "//", "<<", ">>", "<=", ">=", "==",
    "!=",  "->",  "+=",  "-=",  "*=",  "/=", "%=", "@=", "&=", "|=", "^=", ":=",
};

static const char openers[] = "([{";
static const char closers[] = ")]}";

void lexer_init(Lexer *lexer, const Script *script, Place start, int end, bool inline_only) {
    *lexer = (Lexer){.script = script, .place = start, .end = end, .inline_only = inline_only};
}

static char peek(const Lexer *lexer, int ahead) {
    int offset = lexer->place.offset + ahead;
    return offset < lexer->end ? lexer->script->text[offset] : '\0';
}

static void skip(Lexer *lexer, int bytes) {
    script_advance(lexer->script, &lexer->place, bytes);
}

static bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

/* The bytes of a letter, digit or underscore, else 0. Beyond ASCII, everything is a letter but
 * Latin-1's symbols and the general punctuation, which word processors put in pasted code. */
static int name_character(const Lexer *lexer, int ahead) {
    unsigned char first = (unsigned char)peek(lexer, ahead);
    if (first < 0x80) {
        return is_digit((char)first) || first == '_' ||
               ((first | 32) >= 'a' && (first | 32) <= 'z');
    }
    if (first == 0xc2 || first == 0xe2) {
        return first == 0xc2 && (unsigned char)peek(lexer, ahead + 1) == 0xb5 ? 2 : 0;
    }
    return first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
}

static bool take(Lexer *lexer, Token *token, TokenKind kind, int length) {
    *token = (Token){kind, lexer->place, lexer->script->text + lexer->place.offset, length};
    skip(lexer, length);
    return true;
}

static void skip_comment(Lexer *lexer) {
    if (peek(lexer, 0) == '#') {
        while (peek(lexer, 0) && peek(lexer, 0) != '\n') {
            skip(lexer, 1);
        }
    }
}

static void skip_space(Lexer *lexer) {
    bool joins_lines = lexer->bracket_count > 0 || lexer->inline_only;
    for (;;) {
        skip_comment(lexer);
        char next = peek(lexer, 0);
        if (next == '\\' && peek(lexer, 1) == '\n') {
            skip(lexer, 2);
        } else if (is_one_of(next, " \t\f") || (next == '\n' && joins_lines)) {
            skip(lexer, 1);
        } else {
            return;
        }
    }
}

/* Skips blank lines, and the indentation of the next one that has a token. */
static Indent measure_indent(Lexer *lexer) {
    Indent indent = {0};
    for (;; skip(lexer, 1)) {
        skip_comment(lexer);
        char next = peek(lexer, 0);
        if (next == ' ' || next == '\t') {
            indent.wide = next == ' ' ? indent.wide + 1 : (indent.wide / 8 + 1) * 8;
            indent.narrow++;
        } else if (next == '\n' || next == '\f') {
            indent = (Indent){0};
        } else {
            return next ? indent : (Indent){0};
        }
    }
}

static bool start_line(Lexer *lexer, bool *indented, Error *error) {
    Indent indent = measure_indent(lexer);
    while (indent.wide < lexer->indents[lexer->indent_count].wide) {
        lexer->indent_count--;
        lexer->pending_dedents++;
    }
    Indent outer = lexer->indents[lexer->indent_count];
    *indented = indent.wide > outer.wide;
    if (*indented && lexer->pending_dedents) {
        return script_error(lexer->script, lexer->place, error,
                            "unindent does not match any outer indentation level");
    }
    if (*indented ? indent.narrow <= outer.narrow : indent.narrow != outer.narrow) {
        return script_error(lexer->script, lexer->place, error,
                            "inconsistent use of tabs and spaces in indentation");
    }
    if (*indented && lexer->indent_count == LEXER_MAX_INDENTS) {
        return script_error(lexer->script, lexer->place, error,
                            "blocks are nested deeper than the limit of %d", LEXER_MAX_INDENTS);
    }
    if (*indented) {
        lexer->indents[++lexer->indent_count] = indent;
    }
    return true;
}

static bool take_string(Lexer *lexer, Token *token, int prefix, Error *error) {
    char quote = peek(lexer, prefix);
    int quotes = peek(lexer, prefix + 1) == quote && peek(lexer, prefix + 2) == quote ? 3 : 1;
    int closing = 0;
    int length = prefix + quotes;
    while (closing < quotes) {
        char next = peek(lexer, length);
        if (!next || (next == '\n' && quotes == 1)) {
            return script_error(lexer->script, lexer->place, error, "unterminated string literal");
        }
        closing = next == quote ? closing + 1 : 0;
        length += next == '\\' ? 2 : 1;
    }
    return take(lexer, token, TOKEN_STRING, length);
}

/* Takes whatever looks like a number; the parser judges it. */
static bool take_number(Lexer *lexer, Token *token) {
    bool has_base = peek(lexer, 0) == '0' && is_one_of(peek(lexer, 1), "xXoObB");
    bool has_point = false;
    int length = 0;
    for (;;) {
        char next = peek(lexer, length);
        bool signs_exponent =
            !has_base && is_one_of(next, "+-") && is_one_of(peek(lexer, length - 1), "eE");
        if (signs_exponent || (next == '.' && !has_point)) {
            has_point = true;
            length++;
        } else if (name_character(lexer, length)) {
            length += name_character(lexer, length);
        } else {
            return take(lexer, token, TOKEN_NUMBER, length);
        }
    }
}

static bool take_word(Lexer *lexer, Token *token, Error *error) {
    const char *text = lexer->script->text + lexer->place.offset;
    int length = 0;
    while (name_character(lexer, length)) {
        length += name_character(lexer, length);
    }
    if (length <= 2 && is_one_of(peek(lexer, length), "'\"") &&
        strspn(text, "rRfFbBuU") == (size_t)length) {
        return take_string(lexer, token, length, error);
    }
    for (size_t i = 0; i < COUNT(keywords); i++) {
        if (!strncmp(keywords[i], text, (size_t)length) && !keywords[i][length]) {
            return take(lexer, token, TOKEN_FIXED, length);
        }
    }
    return take(lexer, token, TOKEN_NAME, length);
}

static bool track_bracket(Lexer *lexer, char bracket, Error *error) {
    if (is_one_of(bracket, openers)) {
        if (lexer->bracket_count == LEXER_MAX_BRACKETS) {
            return script_error(lexer->script, lexer->place, error,
                                "brackets are nested deeper than the limit of %d",
                                LEXER_MAX_BRACKETS);
        }
        lexer->brackets[lexer->bracket_count++] = lexer->place;
    } else if (is_one_of(bracket, closers)) {
        if (lexer->bracket_count == 0) {
            return script_error(lexer->script, lexer->place, error, "unmatched '%c'", bracket);
        }
        Place opened = lexer->brackets[--lexer->bracket_count];
        char opener = lexer->script->text[opened.offset];
        if (strchr(openers, opener) - openers != strchr(closers, bracket) - closers) {
            return script_error(lexer->script, lexer->place, error,
                                "'%c' does not match the '%c' on line %d", bracket, opener,
                                opened.line);
        }
    }
    return true;
}

static bool take_operator(Lexer *lexer, Token *token, Error *error) {
    const char *text = lexer->script->text + lexer->place.offset;
    for (size_t i = 0; i < COUNT(long_operators); i++) {
        if (*text == *long_operators[i] && string_starts_with(text, long_operators[i])) {
            int length = (int)strlen(long_operators[i]);
            if (peek(lexer, length - 1)) {
                return take(lexer, token, TOKEN_FIXED, length);
            }
        }
    }
    if (is_one_of(*text, "()[]{}+-*/%@&|^~<>=,:;.")) {
        return track_bracket(lexer, *text, error) && take(lexer, token, TOKEN_FIXED, 1);
    }
    /* The number tells a no-break space, or another unseen character, from what it looks like. */
    uint32_t code = 0;
    size_t length = utf8_decode(text, strnlen(text, 4), &code);
    return script_error(lexer->script, lexer->place, error, "invalid character '%.*s' (U+%04X)",
                        code < ' ' ? 0 : (int)length, text, (unsigned)code);
}

static bool take_line_end(Lexer *lexer, Token *token, Error *error) {
    if (lexer->bracket_count > 0) {
        Place opened = lexer->brackets[lexer->bracket_count - 1];
        return script_error(lexer->script, opened, error, "'%c' was never closed",
                            lexer->script->text[opened.offset]);
    }
    lexer->line_has_tokens = false;
    return take(lexer, token, lexer->inline_only ? TOKEN_END : TOKEN_NEWLINE, peek(lexer, 0) != 0);
}

bool lexer_next(Lexer *lexer, Token *token, Error *error) {
    if (!lexer->line_has_tokens && !lexer->inline_only) {
        bool indented = false;
        if (!start_line(lexer, &indented, error)) {
            return false;
        }
        lexer->line_has_tokens = peek(lexer, 0) != '\0';
        if (indented) {
            return take(lexer, token, TOKEN_INDENT, 0);
        }
    }
    if (lexer->pending_dedents) {
        lexer->pending_dedents--;
        return take(lexer, token, TOKEN_DEDENT, 0);
    }
    if (!lexer->line_has_tokens && !lexer->inline_only) {
        return take(lexer, token, TOKEN_END, 0);
    }
    skip_space(lexer);
    char next = peek(lexer, 0);
    if (next == '\0' || next == '\n') {
        return take_line_end(lexer, token, error);
    }
    if (is_digit(next) || (next == '.' && is_digit(peek(lexer, 1)))) {
        return take_number(lexer, token);
    }
    if (is_one_of(next, "'\"")) {
        return take_string(lexer, token, 0, error);
    }
    if (name_character(lexer, 0)) {
        return take_word(lexer, token, error);
    }
    return take_operator(lexer, token, error);
}
