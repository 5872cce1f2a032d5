/* Statements. */
#include <string.h>

#include "base/array.h"
#include "compiler/lang/syntax/parser.h"

static Syntax *parse_block(Parser *parser);

static bool at_statement_end(const Parser *parser) {
    return parser->token.kind == TOKEN_NEWLINE || parser_sees(parser, ";");
}

static Syntax *parse_name(Parser *parser) {
    Syntax *name = parser_node(parser, SYNTAX_NAME);
    name->text = parser_name(parser);
    return name;
}

static Syntax *assignment(Parser *parser, Syntax *target, Syntax *value) {
    return parser_add(parser, parser_wrap(parser, SYNTAX_ASSIGN, target), value);
}

/* ---- Imports ---- */

static Syntax *parse_module(Parser *parser) {
    Syntax *module = parser_node(parser, SYNTAX_MODULE);
    if (parser_sees(parser, ".") || parser_sees(parser, "...")) {
        parser_refuse(parser, module->place, "relative imports");
    }
    Text name = {0};
    do {
        text_format(&name, "%s%s", name.length ? "." : "", parser_name(parser));
    } while (parser_accept(parser, "."));
    module->text = arena_string(parser->arena, text_string(&name));
    text_free(&name);
    return parser_end(parser, module);
}

static Syntax *renamed(Parser *parser, const Syntax *node, SyntaxKind kind, const char *text) {
    Syntax *copy = ARENA_NEW(parser->arena, Syntax);
    *copy = (Syntax){.kind = kind, .place = node->place, .text = text};
    return copy;
}

static Syntax *parse_import(Parser *parser, Syntax *block) {
    do {
        Syntax *module = parse_module(parser);
        if (parser_accept(parser, "as")) {
            parser_add(parser, block, assignment(parser, parse_name(parser), module));
            continue;
        }
        /* `import a.b` checks that a.b exists, and binds a. */
        const char *top = arena_substring(parser->arena, module->text, strcspn(module->text, "."));
        parser_add(parser, block, parser_wrap(parser, SYNTAX_EXPRESSION, module));
        parser_add(parser, block,
                   assignment(parser, renamed(parser, module, SYNTAX_NAME, top),
                              renamed(parser, module, SYNTAX_MODULE, top)));
    } while (parser_accept(parser, ","));
    return block;
}

static Syntax *parse_import_from(Parser *parser, Syntax *block) {
    Syntax *module = parse_module(parser);
    parser_expect(parser, "import");
    if (string_equal(module->text, "typing") && parser_accept(parser, "*")) {
        return block; /* annotations are never evaluated, so their names need no values */
    }
    if (parser_sees(parser, "*")) {
        parser_refuse(parser, parser->token.place, "'import *'");
    }
    bool bracketed = parser_accept(parser, "(");
    do {
        Syntax *name = parse_name(parser);
        Syntax *value = renamed(parser, name, SYNTAX_ATTRIBUTE, name->text);
        parser_add(parser, value, module);
        name = parser_accept(parser, "as") ? parse_name(parser) : name;
        parser_add(parser, block, assignment(parser, name, value));
    } while (parser_accept(parser, ",") && !parser_sees(parser, ")"));
    if (bracketed) {
        parser_expect(parser, ")");
    }
    return block;
}

/* ---- Simple statements ---- */

static Syntax *parse_augmented(Parser *parser, Syntax *target, Operator operation) {
    if (target->kind == SYNTAX_TUPLE || target->kind == SYNTAX_LIST) {
        parser_fail(parser, target->place, "an augmented assignment takes a single target");
    }
    parser_check_target(parser, target);
    Syntax *node = parser_wrap(parser, SYNTAX_AUGMENT, target);
    node->operation = operation;
    node->place = parser->token.place;
    parser_advance(parser);
    return parser_add(parser, node, parse_expressions(parser));
}

/* `match` is a keyword only at the start of a line that ends in a colon. */
static void refuse_match(Parser *parser, const Token *first) {
    const char *line = script_line(parser->script, first->place.line);
    if (first->length == 5 && string_starts_with(first->text, "match ") &&
        string_ends_with(line, ":")) {
        parser_refuse(parser, first->place, "'match' statements");
    }
}

static Syntax *parse_assignment(Parser *parser) {
    refuse_match(parser, &parser->token);
    Syntax *first = parse_expressions(parser);
    for (Operator operation = OPERATOR_ADD; operation <= OPERATOR_SHIFT_RIGHT; operation++) {
        if (parser_sees(parser, operator_info[operation].assignment)) {
            return parse_augmented(parser, first, operation);
        }
    }
    if (parser_accept(parser, ":")) {
        parser_check_target(parser, first);
        parse_expression(parser);
        if (!parser_sees(parser, "=")) {
            return parser_node(parser, SYNTAX_BLOCK);
        }
    }
    Syntax *node = parser_wrap(parser, SYNTAX_EXPRESSION, first);
    while (parser_accept(parser, "=")) {
        node->kind = SYNTAX_ASSIGN;
        parser_check_target(parser, node->children[node->count - 1]);
        parser_add(parser, node, parse_expressions(parser));
    }
    return node;
}

static Syntax *parse_simple(Parser *parser) {
    Syntax *node = parser_node(parser, SYNTAX_BLOCK);
    if (parser_accept(parser, "import")) {
        return parse_import(parser, node);
    }
    if (parser_accept(parser, "from")) {
        return parse_import_from(parser, node);
    }
    if (parser_accept(parser, "break")) {
        node->kind = SYNTAX_BREAK;
    } else if (parser_accept(parser, "continue")) {
        node->kind = SYNTAX_CONTINUE;
    } else if (parser_accept(parser, "return")) {
        node->kind = SYNTAX_RETURN;
        parser_add(parser, node,
                   at_statement_end(parser) ? parser_node(parser, SYNTAX_NONE)
                                            : parse_expressions(parser));
    } else if (parser_accept(parser, "assert")) {
        node->kind = SYNTAX_ASSERT;
        do {
            parser_add(parser, node, parse_expression(parser));
        } while (node->count < 2 && parser_accept(parser, ","));
    } else if (parser_accept(parser, "global")) {
        node->kind = SYNTAX_GLOBAL;
        do {
            parser_add(parser, node, parse_name(parser));
        } while (parser_accept(parser, ","));
    } else if (!parser_accept(parser, "pass")) {
        return parse_assignment(parser);
    }
    return node;
}

static void expect_newline(Parser *parser) {
    if (parser->token.kind != TOKEN_NEWLINE) {
        parser_fail_expecting(parser, "the end of the line");
    }
    parser_advance(parser);
}

static void parse_line(Parser *parser, Syntax *block) {
    do {
        parser_add(parser, block, parse_simple(parser));
    } while (parser_accept(parser, ";") && parser->token.kind != TOKEN_NEWLINE);
    expect_newline(parser);
}

/* ---- Functions ---- */

static Syntax *parse_parameter(Parser *parser, bool annotated) {
    Syntax *parameter = parser_node(parser, SYNTAX_PARAMETER);
    if (parser_sees(parser, "**")) {
        parser_refuse(parser, parameter->place, "'**kwargs' parameters");
    } else if (parser_sees(parser, "/")) {
        parser_refuse(parser, parameter->place, "positional-only parameters ('/')");
    } else if (parser_accept(parser, "*")) {
        parameter->kind = SYNTAX_REST;
        if (parser_sees(parser, ",")) {
            return parameter;
        }
    }
    parameter->text = parser_name(parser);
    if (annotated && parser_accept(parser, ":")) {
        parse_expression(parser);
    }
    if (parameter->kind == SYNTAX_PARAMETER && parser_accept(parser, "=")) {
        parser_add(parser, parameter, parse_expression(parser));
    }
    return parameter;
}

void parse_parameters(Parser *parser, Syntax *function, const char *closer) {
    bool after_default = false;
    bool after_rest = false;
    while (!parser_sees(parser, closer)) {
        Syntax *parameter = parse_parameter(parser, string_equal(closer, ")"));
        if (parameter->kind == SYNTAX_REST && after_rest) {
            parser_fail(parser, parameter->place, "'*' may appear only once among the parameters");
        }
        after_rest |= parameter->kind == SYNTAX_REST;
        if (after_default && !after_rest && parameter->count == 0) {
            parser_fail(parser, parameter->place, "non-default argument follows default argument");
        }
        after_default |= parameter->count > 0;
        parser_add(parser, function, parameter);
        if (!parser_accept(parser, ",")) {
            break;
        }
    }
    parser_expect(parser, closer);
}

/* A decorated `def f` is `f = decorator(function)`. */
static Syntax *parse_definition(Parser *parser) {
    ARRAY(Syntax *) decorators = {0};
    while (parser_accept(parser, "@")) {
        Syntax *decorator = parse_expression(parser);
        ARRAY_PUSH(&decorators, decorator);
        expect_newline(parser);
    }
    Syntax *value = parser_node(parser, SYNTAX_FUNCTION);
    parser_expect(parser, "def");
    Syntax *name = parse_name(parser);
    value->text = name->text;
    parser_expect(parser, "(");
    parse_parameters(parser, value, ")");
    if (parser_accept(parser, "->")) {
        parse_expression(parser);
    }
    parser_add(parser, value, parse_block(parser));
    while (decorators.count) {
        value = parser_add(parser, parser_wrap(parser, SYNTAX_CALL, ARRAY_POP(&decorators)), value);
    }
    ARRAY_FREE(&decorators);
    return assignment(parser, name, value);
}

/* ---- Compound statements ---- */

static Syntax *parse_if(Parser *parser) {
    Syntax *node = parser_node(parser, SYNTAX_IF);
    do {
        parser_advance(parser);
        parser_add(parser, node, parse_expression(parser));
        parser_add(parser, node, parse_block(parser));
    } while (parser_sees(parser, "elif"));
    if (parser_accept(parser, "else")) {
        parser_add(parser, node, parse_block(parser));
    }
    return node;
}

static Syntax *parse_loop(Parser *parser, SyntaxKind kind) {
    Syntax *node = parser_node(parser, kind);
    parser_advance(parser);
    if (kind == SYNTAX_FOR) {
        parser_add(parser, node, parse_targets(parser));
        parser_expect(parser, "in");
    }
    parser_add(parser, node,
               kind == SYNTAX_FOR ? parse_expressions(parser) : parse_expression(parser));
    parser_add(parser, node, parse_block(parser));
    if (parser_sees(parser, "else")) {
        parser_refuse(parser, parser->token.place, "'else' after a loop");
    }
    return node;
}

static Syntax *parse_with(Parser *parser) {
    Syntax *node = parser_node(parser, SYNTAX_WITH);
    parser_advance(parser);
    parser_add(parser, node, parse_expression(parser));
    if (parser_sees(parser, "as") || parser_sees(parser, ",")) {
        parser_refuse(parser, parser->token.place, "'as' or several managers in a 'with'");
    }
    return parser_add(parser, node, parse_block(parser));
}

static void parse_statements(Parser *parser, Syntax *block) {
    while (parser->token.kind != TOKEN_END && parser->token.kind != TOKEN_DEDENT) {
        if (parser_sees(parser, "if")) {
            parser_add(parser, block, parse_if(parser));
        } else if (parser_sees(parser, "for")) {
            parser_add(parser, block, parse_loop(parser, SYNTAX_FOR));
        } else if (parser_sees(parser, "while")) {
            parser_add(parser, block, parse_loop(parser, SYNTAX_WHILE));
        } else if (parser_sees(parser, "with")) {
            parser_add(parser, block, parse_with(parser));
        } else if (parser_sees(parser, "def") || parser_sees(parser, "@")) {
            parser_add(parser, block, parse_definition(parser));
        } else {
            parse_line(parser, block);
        }
    }
}

static Syntax *parse_block(Parser *parser) {
    parser_expect(parser, ":");
    Syntax *block = parser_node(parser, SYNTAX_BLOCK);
    if (parser->token.kind != TOKEN_NEWLINE) {
        parse_line(parser, block);
        return block;
    }
    parser_advance(parser);
    if (parser->token.kind != TOKEN_INDENT) {
        parser_fail(parser, parser->token.place, "expected an indented block");
    }
    parser_advance(parser);
    parse_statements(parser, block);
    parser_advance(parser);
    return block;
}

Syntax *parse_program(Arena *arena, const Script *script, Error *error) {
    Lexer lexer;
    lexer_init(&lexer, script, (Place){.line = 1, .column = 1}, script->length, false);
    Parser parser = {.arena = arena, .script = script, .lexer = &lexer, .error = error};
    parser_advance(&parser);
    Syntax *program = parser_node(&parser, SYNTAX_BLOCK);
    parse_statements(&parser, program);
    return parser.failed ? NULL : program;
}
