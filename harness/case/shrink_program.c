/* Edits of a Python program that go by its indentation and brackets, and need no parser. */
#include <string.h>

#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/shrink.h"

enum {
    MAX_OPERANDS = 6,
};

/* The end of the logical line that starts here: brackets, strings and backslashes carry it on. */
static const char *logical_line_end(const char *at) {
    int depth = 0;
    for (; *at && (*at != '\n' || depth > 0); at++) {
        if (*at == '#') {
            at = strchrnul(at, '\n') - 1;
        } else if (*at == '\\' && at[1]) {
            at++;
        } else if (*at == '"' || *at == '\'') {
            size_t width = at[1] == *at && at[2] == *at ? 3 : 1;
            const char *close = at + width;
            while (*close && strncmp(close, at, width) != 0) {
                close += *close == '\\' && close[1] ? 2 : 1;
            }
            at = *close ? close + width - 1 : close - 1;
        } else {
            depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        }
    }
    return *at ? at + 1 : at;
}

static size_t indentation(const char *line) {
    return strspn(line, " \t");
}

static bool is_blank(const char *line) {
    return line[indentation(line)] == '\n';
}

/* Takes in the statement's body, and after a decorator the function too: a function that is no
 * longer compiled would fail many an expectation, but not for the reason that is sought. */
static const char *statement_end(const char *start) {
    const char *end = start;
    while (end[indentation(end)] == '@') {
        end = logical_line_end(end);
    }
    end = logical_line_end(end);
    for (const char *next = end;
         *next && (is_blank(next) || indentation(next) > indentation(start));) {
        bool is_body = !is_blank(next);
        next = logical_line_end(next);
        end = is_body ? next : end;
    }
    return end;
}

/* The start of logical line `index`, or NULL past the last. */
static const char *line_at(const char *program, size_t index) {
    for (; *program && index; index--) {
        program = logical_line_end(program);
    }
    return *program ? program : NULL;
}

static const Node *with_program(const Node *document, Text *program, Arena *arena) {
    Node node = node_string(arena_take(arena, program));
    return node_with(arena, document, "program", &node);
}

const Node *shrink_statements(const Node *document, size_t index, Arena *arena) {
    static const size_t spans[] = {256, 32, 4, 1};
    const Node *program = node_get(document, "program");
    const char *start = program ? line_at(program->text, index / COUNT(spans)) : NULL;
    if (!start) {
        return NULL;
    }
    size_t span = spans[index % COUNT(spans)];
    const char *end = start;
    for (; span && *end && indentation(end) == indentation(start); span--) {
        end = is_blank(end) ? line_next(end) : statement_end(end);
    }
    if (span) {
        return document;
    }
    Text smaller = {0};
    text_append_bytes(&smaller, program->text, (size_t)(start - program->text));
    text_append(&smaller, end);
    return with_program(document, &smaller, arena);
}

/* The next name from `at` on that is not an attribute, or NULL if none starts before `end`. */
static const char *next_name(const char *at, const char *end) {
    for (; at < end; at++) {
        bool continues = strchr(".0123456789", at[-1]) || name_length(at - 1);
        if (name_length(at) && !continues) {
            return at;
        }
    }
    return NULL;
}

const Node *shrink_assignments(const Node *document, size_t index, Arena *arena) {
    const Node *program = node_get(document, "program");
    const char *start = program ? line_at(program->text, index / MAX_OPERANDS) : NULL;
    if (!start) {
        return NULL;
    }
    const char *target = start + indentation(start);
    size_t length = name_length(target);
    const char *end = logical_line_end(start);
    if (!length || !string_starts_with(target + length, " = ")) {
        return document;
    }
    const char *operand = next_name(target + length + 1, end);
    for (size_t skipped = 0; operand && skipped < index % MAX_OPERANDS; skipped++) {
        operand = next_name(operand + 1, end);
    }
    if (!operand || operand[name_length(operand)] == '(') {
        return document;
    }
    const char *block_end = end;
    while (*block_end && (is_blank(block_end) || indentation(block_end) >= indentation(start))) {
        block_end = logical_line_end(block_end);
    }
    Text smaller = {0};
    text_append_bytes(&smaller, program->text, (size_t)(start - program->text));
    const char *copied = end;
    for (const char *name = end; (name = next_name(name, block_end)); name++) {
        if (name_length(name) == length && memcmp(name, target, length) == 0) {
            text_append_bytes(&smaller, copied, (size_t)(name - copied));
            text_append_bytes(&smaller, operand, name_length(operand));
            copied = name + length;
        }
    }
    text_append(&smaller, copied);
    return with_program(document, &smaller, arena);
}
