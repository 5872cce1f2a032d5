/* Numbers, strings and f-strings. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/lang/syntax/parser.h"

/* ---- Numbers ---- */

/* The token without the underscores that Python allows between digits. */
static const char *number_digits(Parser *parser, int base) {
    const Token *token = &parser->token;
    const char *legal = base == 10 ? "0123456789" : "0123456789abcdefABCDEFxXoO";
    char *digits = ARENA_ARRAY(parser->arena, char, token->length + 1);
    size_t count = 0;
    for (int i = 0; i < token->length; i++) {
        bool separates = token->text[i] == '_' && i + 1 < token->length &&
                         strchr(legal, token->text[i - 1]) && strchr(legal, token->text[i + 1]);
        if (!separates) {
            digits[count++] = token->text[i];
        }
    }
    return digits;
}

Syntax *parse_number(Parser *parser, bool negated) {
    Syntax *node = parser_node(parser, SYNTAX_INT);
    const Token *token = &parser->token;
    int marker = token->length > 1 && token->text[0] == '0' ? token->text[1] | 32 : 0;
    int base = marker == 'x' ? 16 : marker == 'o' ? 8 : marker == 'b' ? 2 : 10;
    const char *digits = number_digits(parser, base) + (base == 10 ? 0 : 2);
    char *end = NULL;
    errno = 0;
    if (base == 10 && strpbrk(digits, ".eE")) {
        node->kind = SYNTAX_FLOAT;
        node->number.real = strtod(digits, &end) * (negated ? -1 : 1);
    } else {
        uint64_t magnitude = strtoull(digits, &end, base);
        if (errno == ERANGE || magnitude > (uint64_t)INT64_MAX + negated) {
            parser_refuse(parser, node->place, "integers beyond 64 bits");
        } else if (base == 10 && *digits == '0' && magnitude) {
            parser_fail(parser, node->place, "a decimal integer cannot start with 0");
        }
        node->number.integer = (int64_t)(negated ? 0 - magnitude : magnitude);
    }
    if ((*end | 32) == 'j' && !end[1]) {
        parser_refuse(parser, node->place, "complex numbers");
    } else if (*end || end == digits) {
        parser_fail(parser, node->place, "invalid number '%.*s'", token->length, token->text);
    }
    parser_advance(parser);
    return node;
}

/* ---- Strings ---- */

typedef struct {
    Parser *parser;
    Place place;
    int end;        /* the offset of the closing quotes */
    Text text;      /* since the last field */
    Syntax *format; /* gathers the pieces */
} StringReader;

static char peek(const StringReader *reader, int ahead) {
    int offset = reader->place.offset + ahead;
    return offset < reader->end ? reader->parser->script->text[offset] : '\0';
}

static void skip(StringReader *reader, int bytes) {
    script_advance(reader->parser->script, &reader->place, bytes);
}

/* Reads up to `most` digits, and returns how many there were. */
static int read_digits(StringReader *reader, int base, int most, uint32_t *value) {
    static const char digits[] = "0123456789abcdef";
    int count = 0;
    for (; count < most && peek(reader, 0) >= '0'; count++) {
        const char *digit = memchr(digits, peek(reader, 0) | 32, (size_t)base);
        if (!digit) {
            break;
        }
        *value = *value * (uint32_t)base + (uint32_t)(digit - digits);
        skip(reader, 1);
    }
    return count;
}

static void read_escape(StringReader *reader) {
    static const char letters[] = "\\'\"abfnrtv";
    static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
    Place place = reader->place;
    skip(reader, 1);
    char letter = peek(reader, 0);
    int digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    uint32_t character = 0;
    if (letter == '\n') {
        skip(reader, 1);
        return;
    }
    if (letter && strchr(letters, letter)) {
        character = (uint32_t)meanings[strchr(letters, letter) - letters];
        skip(reader, 1);
    } else if (digits) {
        skip(reader, 1);
        if (read_digits(reader, 16, digits, &character) < digits || character > 0x10ffff) {
            parser_fail(reader->parser, place, "invalid \\%c escape", letter);
        }
    } else if (letter == 'N') {
        parser_refuse(reader->parser, place, "named characters ('\\N')");
    } else if (!read_digits(reader, 8, 3, &character)) {
        character = '\\';
    }
    if (character == 0 || (character >= 0xd800 && character < 0xe000)) {
        parser_refuse(reader->parser, place, "NUL or surrogate characters in strings");
    }
    utf8_append(&reader->text, character);
}

static void flush_text(StringReader *reader) {
    Syntax *piece = parser_node(reader->parser, SYNTAX_STRING);
    piece->place = reader->format->place;
    piece->text = arena_string(reader->parser->arena, text_string(&reader->text));
    parser_add(reader->parser, reader->format, piece);
    text_truncate(&reader->text, 0);
}

/* The length of a field's expression: up to a `!`, `:`, `=` or `}` outside brackets and quotes. */
static int expression_length(const StringReader *reader) {
    int depth = 0;
    char quote = '\0';
    int length = 0;
    for (; peek(reader, length); length++) {
        char next = peek(reader, length);
        if (quote) {
            quote = next == quote ? '\0' : quote;
        } else if (strchr("'\"", next)) {
            quote = next;
        } else if (strchr("=!<>", next) && peek(reader, length + 1) == '=') {
            length++;
        } else if (depth == 0 && strchr("!:=}", next)) {
            break;
        } else {
            depth += (strchr("([{", next) != NULL) - (strchr(")]}", next) != NULL);
        }
    }
    return length;
}

static void read_field(StringReader *reader) {
    Parser *parser = reader->parser;
    Place opened = reader->place;
    skip(reader, 1);
    int length = expression_length(reader);
    Syntax *value = parse_range(parser, reader->place, reader->place.offset + length);
    skip(reader, length);
    for (length = 0; peek(reader, length) && !strchr("{}", peek(reader, length));) {
        length++;
    }
    if (peek(reader, 0) == '=') {
        parser_refuse(parser, reader->place, "'=' in an f-string");
    } else if (peek(reader, length) == '{') {
        parser_refuse(parser, reader->place, "a field inside the format of an f-string");
    } else if (!peek(reader, length)) {
        parser_fail(parser, opened, "f-string: '{' was never closed");
    }
    flush_text(reader);
    Syntax *field = parser_wrap(parser, SYNTAX_FIELD, value);
    field->text =
        arena_substring(parser->arena, parser->script->text + reader->place.offset, (size_t)length);
    parser_add(parser, reader->format, field);
    skip(reader, length + 1);
}

static void read_string(StringReader *reader) {
    const Token *token = &reader->parser->token;
    size_t prefix = strcspn(token->text, "'\"");
    bool raw = strcspn(token->text, "rR'\"") < prefix;
    bool formatted = strcspn(token->text, "fF'\"") < prefix;
    if (strcspn(token->text, "bB'\"") < prefix) {
        parser_refuse(reader->parser, token->place, "bytes literals");
    }
    int quotes =
        (size_t)token->length >= prefix + 6 && token->text[prefix + 1] == token->text[prefix] ? 3
                                                                                              : 1;
    reader->place = token->place;
    reader->end = token->place.offset + token->length - quotes;
    skip(reader, (int)prefix + quotes);
    while (peek(reader, 0) && !reader->parser->failed) {
        char next = peek(reader, 0);
        bool brace = formatted && strchr("{}", next);
        if (next == '\\' && !raw) {
            read_escape(reader);
        } else if (!brace || peek(reader, 1) == next) {
            text_append_char(&reader->text, next);
            skip(reader, brace ? 2 : 1);
        } else if (next == '{') {
            read_field(reader);
        } else {
            parser_fail(reader->parser, reader->place, "f-string: a single '}' is not allowed");
        }
    }
}

Syntax *parse_strings(Parser *parser) {
    StringReader reader = {.parser = parser, .format = parser_node(parser, SYNTAX_FORMAT)};
    while (parser->token.kind == TOKEN_STRING) {
        read_string(&reader);
        parser_advance(parser);
    }
    flush_text(&reader);
    text_free(&reader.text);
    Syntax *node = reader.format->count == 1 ? reader.format->children[0] : reader.format;
    node->start = reader.format->start;
    return parser_end(parser, node);
}
