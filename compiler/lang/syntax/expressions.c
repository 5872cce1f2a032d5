/* Expressions, from the tightest binding to the loosest. */
#include "base/memory.h"
#include "compiler/lang/syntax/parser.h"

enum {
    MAX_DEPTH = 1000, /* of rules within rules, two for each pair of brackets */
};

typedef Syntax *(*Rule)(Parser *parser);

static Syntax *parse_unary(Parser *parser);
static Syntax *parse_or(Parser *parser);

/* Every cycle in the grammar passes through here. */
static Syntax *parse_nested(Parser *parser, Rule rule) {
    if (parser->depth == MAX_DEPTH) {
        parser_fail(parser, parser->token.place, "the expression is nested too deeply");
        return parser_node(parser, SYNTAX_NONE);
    }
    parser->depth++;
    Syntax *node = rule(parser);
    parser->depth--;
    return node;
}

static bool starts_expression(const Parser *parser) {
    static const char *const starters[] = {"(",   "[",      "{",    "-",    "+",     "~",  "*",
                                           "not", "lambda", "None", "True", "False", "..."};
    for (size_t i = 0; i < COUNT(starters); i++) {
        if (parser_sees(parser, starters[i])) {
            return true;
        }
    }
    TokenKind kind = parser->token.kind;
    return kind == TOKEN_NAME || kind == TOKEN_NUMBER || kind == TOKEN_STRING;
}

static Syntax *parse_starred(Parser *parser, Rule rule) {
    if (!parser_sees(parser, "*")) {
        return rule(parser);
    }
    Syntax *node = parser_node(parser, SYNTAX_STARRED);
    parser_advance(parser);
    return parser_add(parser, node, rule(parser));
}

static Syntax *parse_sequence(Parser *parser, Rule rule) {
    Syntax *first = parse_starred(parser, rule);
    if (!parser_sees(parser, ",")) {
        return first;
    }
    Syntax *tuple = parser_wrap(parser, SYNTAX_TUPLE, first);
    while (parser_accept(parser, ",") && starts_expression(parser)) {
        parser_add(parser, tuple, parse_starred(parser, rule));
    }
    return tuple;
}

Syntax *parse_expressions(Parser *parser) {
    return parse_sequence(parser, parse_expression);
}

Syntax *parse_targets(Parser *parser) {
    Syntax *target = parse_sequence(parser, parse_unary);
    parser_check_target(parser, target);
    return target;
}

void parser_check_target(Parser *parser, const Syntax *target) {
    if (target->kind == SYNTAX_TUPLE || target->kind == SYNTAX_LIST) {
        int stars = 0;
        for (int i = 0; i < target->count; i++) {
            const Syntax *item = target->children[i];
            stars += item->kind == SYNTAX_STARRED;
            parser_check_target(parser, item->kind == SYNTAX_STARRED ? item->children[0] : item);
        }
        if (stars > 1) {
            parser_fail(parser, target->place, "multiple starred expressions in assignment");
        }
    } else if (target->kind != SYNTAX_NAME && target->kind != SYNTAX_ATTRIBUTE &&
               target->kind != SYNTAX_SUBSCRIPT) {
        parser_fail(parser, target->place, "cannot assign to this expression");
    }
}

/* ---- Atoms ---- */

static void refuse_comprehension(Parser *parser, Place place, const char *construct) {
    if (parser_sees(parser, "for")) {
        parser_refuse(parser, place, construct);
    }
}

static void refuse_generator(Parser *parser, Place place) {
    refuse_comprehension(parser, place, "generator expressions; use a list comprehension");
}

static Syntax *parse_parenthesized(Parser *parser) {
    Syntax *node = parser_node(parser, SYNTAX_TUPLE);
    Place opened = node->place;
    parser_advance(parser);
    if (!parser_sees(parser, ")")) {
        node = parse_expressions(parser);
    }
    refuse_generator(parser, opened);
    parser_expect(parser, ")");
    node->start = opened.offset;
    return parser_end(parser, node);
}

static void parse_clauses(Parser *parser, Syntax *comprehension) {
    comprehension->kind = SYNTAX_COMPREHENSION;
    while (parser_sees(parser, "for") || parser_sees(parser, "if")) {
        bool loops = parser_sees(parser, "for");
        Syntax *clause = parser_node(parser, loops ? SYNTAX_FOR_CLAUSE : SYNTAX_IF_CLAUSE);
        parser_advance(parser);
        if (loops) {
            parser_add(parser, clause, parse_targets(parser));
            parser_expect(parser, "in");
        }
        parser_add(parser, clause, parse_or(parser));
        /* Each clause nests inside the one before. */
        clause->height += comprehension->height;
        parser_add(parser, comprehension, clause);
    }
}

static Syntax *parse_list(Parser *parser) {
    Syntax *node = parser_node(parser, SYNTAX_LIST);
    do {
        parser_advance(parser);
        if (!parser_sees(parser, "]")) {
            parser_add(parser, node, parse_starred(parser, parse_expression));
        }
    } while (parser_sees(parser, ","));
    if (node->count == 1 && parser_sees(parser, "for")) {
        parse_clauses(parser, node);
    }
    parser_expect(parser, "]");
    return parser_end(parser, node);
}

static Syntax *parse_dict(Parser *parser) {
    Syntax *node = parser_node(parser, SYNTAX_DICT);
    do {
        parser_advance(parser);
        if (parser_sees(parser, "}")) {
            break;
        }
        if (parser_sees(parser, "**")) {
            parser_refuse(parser, parser->token.place, "'**' unpacking");
        }
        parser_add(parser, node, parse_starred(parser, parse_expression));
        if (node->count == 1 && !parser_sees(parser, ":")) {
            parser_refuse(parser, node->place, "sets");
        }
        parser_expect(parser, ":");
        parser_add(parser, node, parse_expression(parser));
        refuse_comprehension(parser, node->place, "dict comprehensions");
    } while (parser_sees(parser, ","));
    parser_expect(parser, "}");
    return parser_end(parser, node);
}

static Syntax *parse_atom(Parser *parser) {
    if (parser->token.kind == TOKEN_NUMBER) {
        return parse_number(parser, false);
    }
    if (parser->token.kind == TOKEN_STRING) {
        return parse_strings(parser);
    }
    if (parser_sees(parser, "(")) {
        return parse_parenthesized(parser);
    }
    if (parser_sees(parser, "[")) {
        return parse_list(parser);
    }
    if (parser_sees(parser, "{")) {
        return parse_dict(parser);
    }
    Syntax *node = parser_node(parser, SYNTAX_NONE);
    if (parser->token.kind == TOKEN_NAME) {
        node->kind = SYNTAX_NAME;
        node->text = parser_name(parser);
    } else if (parser_sees(parser, "True") || parser_sees(parser, "False")) {
        node->kind = SYNTAX_BOOL;
        node->number.integer = parser_sees(parser, "True");
        parser_advance(parser);
    } else if (parser_accept(parser, "...")) {
        node->kind = SYNTAX_ELLIPSIS;
    } else if (!parser_accept(parser, "None")) {
        parser_fail_expecting(parser, "an expression");
    }
    return node;
}

/* ---- Calls, subscripts and attributes ---- */

static Syntax *parse_argument(Parser *parser, const Syntax *call) {
    if (parser_sees(parser, "**")) {
        parser_refuse(parser, parser->token.place, "'**' unpacking");
    }
    Syntax *argument = parse_starred(parser, parse_expression);
    refuse_generator(parser, argument->place);
    int last = call->count - 1;
    if (argument->kind != SYNTAX_NAME || !parser_accept(parser, "=")) {
        if (call->children[last]->kind == SYNTAX_KEYWORD) {
            parser_fail(parser, argument->place, "positional argument follows keyword argument");
        }
        return argument;
    }
    for (; call->children[last]->kind == SYNTAX_KEYWORD; last--) {
        if (string_equal(call->children[last]->text, argument->text)) {
            parser_fail(parser, argument->place, "keyword argument repeated: %s", argument->text);
        }
    }
    argument->kind = SYNTAX_KEYWORD;
    return parser_add(parser, argument, parse_expression(parser));
}

static Syntax *parse_call(Parser *parser, Syntax *callee) {
    Syntax *call = parser_wrap(parser, SYNTAX_CALL, callee);
    while (!parser_sees(parser, ")")) {
        parser_add(parser, call, parse_argument(parser, call));
        if (!parser_accept(parser, ",")) {
            break;
        }
    }
    parser_expect(parser, ")");
    return parser_end(parser, call);
}

static Syntax *parse_optional(Parser *parser) {
    return starts_expression(parser) ? parse_expression(parser) : parser_node(parser, SYNTAX_NONE);
}

static Syntax *parse_index(Parser *parser) {
    Syntax *start = parser_sees(parser, ":") ? parser_node(parser, SYNTAX_NONE)
                                             : parse_starred(parser, parse_expression);
    if (!parser_accept(parser, ":")) {
        return start;
    }
    Syntax *slice = parser_wrap(parser, SYNTAX_SLICE, start);
    parser_add(parser, slice, parse_optional(parser));
    parser_accept(parser, ":");
    return parser_add(parser, slice, parse_optional(parser));
}

static Syntax *parse_subscript(Parser *parser, Syntax *object) {
    Syntax *index = parse_index(parser);
    if (parser_sees(parser, ",") || index->kind == SYNTAX_STARRED) {
        index = parser_wrap(parser, SYNTAX_TUPLE, index);
        while (parser_accept(parser, ",") && !parser_sees(parser, "]")) {
            parser_add(parser, index, parse_index(parser));
        }
    }
    parser_expect(parser, "]");
    return parser_add(parser, parser_wrap(parser, SYNTAX_SUBSCRIPT, object), index);
}

static Syntax *parse_primary(Parser *parser) {
    Syntax *node = parse_atom(parser);
    for (;;) {
        if (parser_accept(parser, "(")) {
            node = parse_call(parser, node);
        } else if (parser_accept(parser, "[")) {
            node = parse_subscript(parser, node);
        } else if (parser_accept(parser, ".")) {
            node = parser_wrap(parser, SYNTAX_ATTRIBUTE, node);
            node->place = parser->token.place;
            node->text = parser_name(parser);
            parser_end(parser, node);
        } else {
            return node;
        }
    }
}

/* ---- Operators ---- */

static Syntax *join(Parser *parser, Syntax *left, Operator operation, Place place, Syntax *right) {
    Syntax *node = parser_add(parser, parser_wrap(parser, SYNTAX_BINARY, left), right);
    node->operation = operation;
    node->place = place;
    return node;
}

/* Finds the operator in the range that the current token is. */
static bool sees_operator(const Parser *parser, Operator first, Operator last, Operator *found) {
    for (*found = first; *found <= last; (*found)++) {
        if (parser_sees(parser, operator_info[*found].symbol)) {
            return true;
        }
    }
    return false;
}

/* The least int has no positive counterpart to negate. */
static bool sees_least_int(const Parser *parser) {
    return parser->token.kind == TOKEN_NUMBER && parser->token.length == 19 &&
           string_starts_with(parser->token.text, "9223372036854775808");
}

static Syntax *parse_unary(Parser *parser) {
    Operator operation;
    if (sees_operator(parser, OPERATOR_NEG, OPERATOR_INVERT, &operation)) {
        Syntax *node = parser_node(parser, SYNTAX_UNARY);
        node->operation = operation;
        parser_advance(parser);
        if (operation == OPERATOR_NEG && sees_least_int(parser)) {
            return parse_number(parser, true);
        }
        return parser_add(parser, node, parse_nested(parser, parse_unary));
    }
    Syntax *base = parse_primary(parser);
    Place place = parser->token.place;
    if (!parser_accept(parser, "**")) {
        return base;
    }
    return join(parser, base, OPERATOR_POW, place, parse_nested(parser, parse_unary));
}

static Syntax *parse_binary(Parser *parser, int least_precedence) {
    Syntax *left = parse_nested(parser, parse_unary);
    Operator operation;
    while (sees_operator(parser, OPERATOR_ADD, OPERATOR_SHIFT_RIGHT, &operation) &&
           operator_info[operation].precedence >= least_precedence) {
        Place place = parser->token.place;
        parser_advance(parser);
        Syntax *right = parse_binary(parser, operator_info[operation].precedence + 1);
        left = join(parser, left, operation, place, right);
    }
    return left;
}

static Syntax *parse_link(Parser *parser) {
    Operator operation = OPERATOR_NOT_IN;
    if (!parser_sees(parser, "not") &&
        !sees_operator(parser, OPERATOR_EQ, OPERATOR_IN, &operation)) {
        return NULL;
    }
    Syntax *link = parser_node(parser, SYNTAX_LINK);
    parser_advance(parser);
    if (operation == OPERATOR_NOT_IN) {
        parser_expect(parser, "in");
    } else if (operation == OPERATOR_IS && parser_accept(parser, "not")) {
        operation = OPERATOR_IS_NOT;
    }
    link->operation = operation;
    return parser_add(parser, link, parse_binary(parser, 1));
}

static Syntax *parse_not(Parser *parser) {
    if (parser_sees(parser, "not")) {
        Syntax *node = parser_node(parser, SYNTAX_UNARY);
        node->operation = OPERATOR_NOT;
        parser_advance(parser);
        return parser_add(parser, node, parse_nested(parser, parse_not));
    }
    Syntax *first = parse_binary(parser, 1);
    Syntax *comparison = NULL;
    for (Syntax *link = parse_link(parser); link; link = parse_link(parser)) {
        comparison = comparison ? comparison : parser_wrap(parser, SYNTAX_COMPARISON, first);
        parser_add(parser, comparison, link);
    }
    return comparison ? comparison : first;
}

static Syntax *parse_joined(Parser *parser, SyntaxKind kind, const char *word, Rule rule) {
    Syntax *node = rule(parser);
    if (parser_sees(parser, word)) {
        node = parser_wrap(parser, kind, node);
        while (parser_accept(parser, word)) {
            parser_add(parser, node, rule(parser));
        }
    }
    return node;
}

static Syntax *parse_and(Parser *parser) {
    return parse_joined(parser, SYNTAX_AND, "and", parse_not);
}

static Syntax *parse_or(Parser *parser) {
    return parse_joined(parser, SYNTAX_OR, "or", parse_and);
}

static Syntax *parse_lambda(Parser *parser) {
    Syntax *function = parser_node(parser, SYNTAX_FUNCTION);
    function->text = "<lambda>";
    parser_advance(parser);
    parse_parameters(parser, function, ":");
    Syntax *body = parser_wrap(parser, SYNTAX_RETURN, parse_expression(parser));
    return parser_add(parser, function, body);
}

static Syntax *parse_conditional(Parser *parser) {
    if (parser_sees(parser, "lambda")) {
        return parse_lambda(parser);
    }
    Syntax *value = parse_or(parser);
    if (!parser_accept(parser, "if")) {
        return value;
    }
    Syntax *node = parser_wrap(parser, SYNTAX_CONDITIONAL, parse_or(parser));
    node->start = value->start;
    parser_add(parser, node, value);
    parser_expect(parser, "else");
    return parser_add(parser, node, parse_expression(parser));
}

Syntax *parse_expression(Parser *parser) {
    return parse_nested(parser, parse_conditional);
}
