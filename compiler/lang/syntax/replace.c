/* Parameters: values given from outside for a program's top-level names. */
#include <string.h>

#include "compiler/lang/syntax/tree.h"

/* Checks that the tree is a literal, and moves it to the place of the value that it replaces. */
static bool adopt_literal(Syntax *node, const Syntax *replaced) {
    node->place = replaced->place;
    node->start = replaced->start;
    node->end = replaced->end;
    for (int i = 0; i < node->count; i++) {
        if (!adopt_literal(node->children[i], replaced)) {
            return false;
        }
    }
    if (node->kind == SYNTAX_UNARY) {
        return node->operation == OPERATOR_NEG || node->operation == OPERATOR_POS;
    }
    return node->kind <= SYNTAX_STRING || node->kind == SYNTAX_TUPLE || node->kind == SYNTAX_LIST ||
           node->kind == SYNTAX_DICT;
}

static bool replace_with(Arena *arena, Syntax **value, const char *name, const char *literal,
                         Error *error) {
    const Script *script = script_new(arena, name, literal, strlen(literal), error);
    Syntax *node = script ? parse_lone_expression(arena, script, error) : NULL;
    if (node && node->kind == SYNTAX_NAME) {
        node->kind = SYNTAX_STRING;
    }
    if (!node || !adopt_literal(node, *value)) {
        return error_raise(error, "SettingError", "the value of %s is not a Python literal: %s",
                           name, literal);
    }
    *value = node;
    return true;
}

bool syntax_replace_value(Arena *arena, Syntax *program, const char *name, const char *literal,
                          Error *error) {
    const char **known = ARENA_ARRAY(arena, const char *, program->count);
    size_t known_count = 0;
    for (int i = 0; i < program->count; i++) {
        Syntax **parts = program->children[i]->children;
        if (program->children[i]->kind != SYNTAX_ASSIGN || program->children[i]->count != 2 ||
            parts[0]->kind != SYNTAX_NAME || parts[1]->start < parts[0]->start) {
            continue; /* the value of a `def` starts before its name */
        }
        if (string_equal(parts[0]->text, name)) {
            return replace_with(arena, &parts[1], name, literal, error);
        }
        known[known_count++] = parts[0]->text;
    }
    const char *nearest = string_nearest(name, known, known_count);
    return error_raise(error, "SettingError", "the program has no top-level `%s = ...`%s%s%s", name,
                       nearest ? "; did you mean " : "", nearest ? nearest : "",
                       nearest ? "?" : "");
}
