/* Expressions and guards, as Python would write them. */
#include <inttypes.h>

#include "compiler/tensor/expression.h"

enum {
    /* Shared subexpressions can make the full text exponentially long. */
    PRINTED_DEPTH = 6,
};

static void print(Scalar scalar, int depth, Text *out);

static const char *const spellings[] = {
    [ARITHMETIC_ADD] = "+",        [ARITHMETIC_SUB] = "-",        [ARITHMETIC_MUL] = "*",
    [ARITHMETIC_DIV] = "/",        [ARITHMETIC_FLOOR_DIV] = "//", [ARITHMETIC_MOD] = "%",
    [ARITHMETIC_POW] = "**",       [ARITHMETIC_MIN] = "min",      [ARITHMETIC_MAX] = "max",
    [ARITHMETIC_NEG] = "-",        [ARITHMETIC_ABS] = "abs",      [ARITHMETIC_SQRT] = "sqrt",
    [ARITHMETIC_EXP] = "exp",      [ARITHMETIC_LOG] = "log",      [ARITHMETIC_TO_FLOAT] = "float",
    [ARITHMETIC_TRUNCATE] = "int", [ARITHMETIC_CEIL] = "ceil",    [ARITHMETIC_ROUND] = "round",
};

static bool is_infix(const Expression *expression) {
    return expression->form == EXPRESSION_POLYNOMIAL ||
           (expression->form == EXPRESSION_OPERATION && expression->arithmetic <= ARITHMETIC_POW);
}

static void print_operand(Scalar scalar, int depth, Text *out) {
    bool enclose = scalar.expression && is_infix(scalar.expression);
    text_append(out, enclose ? "(" : "");
    print(scalar, depth + 1, out);
    text_append(out, enclose ? ")" : "");
}

static void print_term(const Term *term, bool first, int depth, Text *out) {
    bool negative = term->coefficient < 0;
    uint64_t magnitude = negative ? -(uint64_t)term->coefficient : (uint64_t)term->coefficient;
    if (first) {
        text_append(out, negative ? "-" : "");
    } else {
        text_append(out, negative ? " - " : " + ");
    }
    const char *separator = "";
    if (magnitude != 1 || !term->factors[0]) {
        text_format(out, "%" PRIu64, magnitude);
        separator = " * ";
    }
    for (int i = 0; i < term_degree(term); i++) {
        text_append(out, separator);
        print_operand(expression_scalar(term->factors[i]), depth, out);
        separator = " * ";
    }
}

static void print_operation(const Expression *expression, int depth, Text *out) {
    const char *spelling = spellings[expression->arithmetic];
    if (is_infix(expression)) {
        print_operand(expression->operands[0], depth, out);
        text_format(out, " %s ", spelling);
        print_operand(expression->operands[1], depth, out);
        return;
    }
    text_format(out, "%s(", spelling);
    print(expression->operands[0], depth + 1, out);
    if (expression->arithmetic < ARITHMETIC_NEG) {
        text_append(out, ", ");
        print(expression->operands[1], depth + 1, out);
    }
    text_append(out, ")");
}

static void print_constant(Scalar scalar, Text *out) {
    if (scalar.kind == SCALAR_FLOAT) {
        text_append_double(out, scalar.value.real);
    } else if (scalar.kind == SCALAR_BOOL) {
        text_append(out, scalar.value.integer ? "True" : "False");
    } else {
        text_format(out, "%" PRId64, scalar.value.integer);
    }
}

static void print(Scalar scalar, int depth, Text *out) {
    const Expression *expression = scalar.expression;
    if (!expression) {
        print_constant(scalar, out);
    } else if (expression->form == EXPRESSION_SYMBOL) {
        text_append(out, expression->name);
    } else if (depth > PRINTED_DEPTH) {
        text_append(out, "...");
    } else if (expression->form == EXPRESSION_OPERATION) {
        print_operation(expression, depth, out);
    } else {
        for (int i = 0; i < expression->term_count; i++) {
            print_term(&expression->terms[i], i == 0, depth, out);
        }
    }
}

void scalar_print(Scalar scalar, Text *out) {
    print(scalar, 0, out);
}

void symbol_guard_print(const SymbolGuard *guard, Text *out) {
    static const char *const relations[] = {"==", "!=", "<", "<=", ">", ">="};
    text_append(out, guard->holds ? "" : "not ");
    scalar_print(guard->left, out);
    text_format(out, " %s ", relations[guard->relation]);
    scalar_print(guard->right, out);
}
