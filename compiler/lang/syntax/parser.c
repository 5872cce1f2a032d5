#include "compiler/lang/syntax/parser.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define ARITHMETIC(symbol, precedence, name)                                                       \
    { symbol, symbol "=", precedence, "__" name "__", "__r" name "__", "__i" name "__" }

const OperatorInfo operator_info[OPERATOR_COUNT] = {
    [OPERATOR_OR] = ARITHMETIC("|", 1, "or"),
    [OPERATOR_XOR] = ARITHMETIC("^", 2, "xor"),
    [OPERATOR_AND] = ARITHMETIC("&", 3, "and"),
    [OPERATOR_SHIFT_LEFT] = ARITHMETIC("<<", 4, "lshift"),
    [OPERATOR_SHIFT_RIGHT] = ARITHMETIC(">>", 4, "rshift"),
    [OPERATOR_ADD] = ARITHMETIC("+", 5, "add"),
    [OPERATOR_SUB] = ARITHMETIC("-", 5, "sub"),
    [OPERATOR_MUL] = ARITHMETIC("*", 6, "mul"),
    [OPERATOR_DIV] = ARITHMETIC("/", 6, "truediv"),
    [OPERATOR_FLOOR_DIV] = ARITHMETIC("//", 6, "floordiv"),
    [OPERATOR_MOD] = ARITHMETIC("%", 6, "mod"),
    [OPERATOR_MATMUL] = ARITHMETIC("@", 6, "matmul"),
    [OPERATOR_POW] = ARITHMETIC("**", 0, "pow"),
    [OPERATOR_EQ] = {.symbol = "==", .method = "__eq__", .reflected = "__eq__"},
    [OPERATOR_NE] = {.symbol = "!=", .method = "__ne__", .reflected = "__ne__"},
    [OPERATOR_LT] = {.symbol = "<", .method = "__lt__", .reflected = "__gt__"},
    [OPERATOR_LE] = {.symbol = "<=", .method = "__le__", .reflected = "__ge__"},
    [OPERATOR_GT] = {.symbol = ">", .method = "__gt__", .reflected = "__lt__"},
    [OPERATOR_GE] = {.symbol = ">=", .method = "__ge__", .reflected = "__le__"},
    [OPERATOR_IS] = {.symbol = "is"},
    [OPERATOR_IS_NOT] = {.symbol = "is not"},
    [OPERATOR_IN] = {.symbol = "in"},
    [OPERATOR_NOT_IN] = {.symbol = "not in"},
    [OPERATOR_NEG] = {.symbol = "-", .method = "__neg__"},
    [OPERATOR_POS] = {.symbol = "+", .method = "__pos__"},
    [OPERATOR_INVERT] = {.symbol = "~", .method = "__invert__"},
    [OPERATOR_NOT] = {.symbol = "not"},
};

static void stop(Parser *parser) {
    parser->failed = true;
    parser->token.kind = TOKEN_END;
}

void parser_advance(Parser *parser) {
    parser->previous_end = parser->token.place.offset + parser->token.length;
    if (parser->failed || !lexer_next(parser->lexer, &parser->token, parser->error)) {
        stop(parser);
    }
}

bool parser_sees(const Parser *parser, const char *fixed) {
    const Token *token = &parser->token;
    return token->kind == TOKEN_FIXED && *fixed == *token->text &&
           !strncmp(fixed, token->text, (size_t)token->length) && !fixed[token->length];
}

bool parser_accept(Parser *parser, const char *fixed) {
    bool seen = parser_sees(parser, fixed);
    if (seen) {
        parser_advance(parser);
    }
    return seen;
}

void parser_expect(Parser *parser, const char *fixed) {
    if (!parser_accept(parser, fixed)) {
        parser_fail_expecting(parser, arena_format(parser->arena, "'%s'", fixed));
    }
}

const char *parser_name(Parser *parser) {
    if (parser->token.kind != TOKEN_NAME) {
        parser_fail_expecting(parser, "a name");
        return "";
    }
    const char *name =
        arena_substring(parser->arena, parser->token.text, (size_t)parser->token.length);
    parser_advance(parser);
    return name;
}

void parser_fail(Parser *parser, Place place, const char *format, ...) {
    if (!parser->failed) {
        va_list arguments;
        va_start(arguments, format);
        error_vraise(parser->error, "SyntaxError", format, arguments);
        va_end(arguments);
        parser->error->where = script_location(parser->script, place);
    }
    stop(parser);
}

void parser_refuse(Parser *parser, Place place, const char *construct) {
    if (!parser->failed) {
        script_refuse(parser->script, place, construct, parser->error);
    }
    stop(parser);
}

/* Refuses the current token if it is a keyword or operator that the language lacks. */
static void parser_refuse_foreign(Parser *parser) {
    static const char *const foreign[][2] = {
        {"class", "'class' definitions"},
        {"try", "'try' statements"},
        {"raise", "'raise' statements; use 'assert'"},
        {"del", "'del' statements"},
        {"nonlocal", "'nonlocal' declarations"},
        {"yield", "generators ('yield')"},
        {"async", "coroutines ('async')"},
        {"await", "coroutines ('await')"},
        {":=", "assignment expressions (':=')"},
    };
    for (size_t i = 0; i < COUNT(foreign); i++) {
        if (parser_sees(parser, foreign[i][0])) {
            parser_refuse(parser, parser->token.place, foreign[i][1]);
        }
    }
}

void parser_fail_expecting(Parser *parser, const char *expected) {
    static const char *const invisible[] = {
        [TOKEN_END] = "the end of the text",
        [TOKEN_NEWLINE] = "the end of the line",
        [TOKEN_INDENT] = "an unexpected indent",
        [TOKEN_DEDENT] = "the end of the block",
    };
    parser_refuse_foreign(parser);
    Token token = parser->token;
    if (token.kind < COUNT(invisible)) {
        parser_fail(parser, token.place, "expected %s, found %s", expected, invisible[token.kind]);
    } else if (token.kind == TOKEN_STRING) {
        parser_fail(parser, token.place, "expected %s, found a string", expected);
    } else {
        parser_fail(parser, token.place, "expected %s, found '%.*s'", expected, token.length,
                    token.text);
    }
}

Syntax *parser_node(Parser *parser, SyntaxKind kind) {
    Syntax *node = ARENA_NEW(parser->arena, Syntax);
    node->kind = kind;
    node->place = parser->token.place;
    node->start = node->place.offset;
    node->end = node->start + parser->token.length;
    return node;
}

Syntax *parser_wrap(Parser *parser, SyntaxKind kind, Syntax *first) {
    Syntax *node = parser_node(parser, kind);
    node->place = first->place;
    node->start = first->start;
    return parser_add(parser, node, first);
}

Syntax *parser_end(const Parser *parser, Syntax *node) {
    node->end = parser->previous_end;
    return node;
}

Syntax *parser_add(Parser *parser, Syntax *parent, Syntax *child) {
    if (parent->count == parent->capacity) {
        parent->capacity = parent->capacity ? parent->capacity * 2 : 2;
        Syntax **children = ARENA_ARRAY(parser->arena, Syntax *, parent->capacity);
        for (int i = 0; i < parent->count; i++) {
            children[i] = parent->children[i];
        }
        parent->children = children;
    }
    parent->children[parent->count++] = child;
    if (child->height >= parent->height) {
        parent->height = child->height + 1;
    }
    if (parent->height > SYNTAX_MAX_HEIGHT) {
        parser_fail(parser, child->place, "the expression chains more than the limit of %d %s",
                    SYNTAX_MAX_HEIGHT, "operations; split it into statements");
    }
    return parser_end(parser, parent);
}

Syntax *parse_range(Parser *parser, Place start, int end) {
    Parser inner = *parser;
    inner.lexer = NEW(Lexer);
    lexer_init(inner.lexer, parser->script, start, end, true);
    parser_advance(&inner);
    Syntax *node = parse_expressions(&inner);
    if (inner.token.kind != TOKEN_END) {
        parser_fail_expecting(&inner, "the end of the expression");
    }
    free(inner.lexer);
    if (inner.failed) {
        stop(parser);
    }
    return node;
}

Syntax *parse_lone_expression(Arena *arena, const Script *script, Error *error) {
    Parser parser = {.arena = arena, .script = script, .error = error};
    Syntax *node = parse_range(&parser, (Place){.line = 1, .column = 1}, script->length);
    return parser.failed ? NULL : node;
}
