/* Bytecode for expressions. Each leaves one value on the stack. */
#include "compiler/lang/emitter.h"
#include "compiler/lang/modules.h"

static void emit_all(BytecodeEmitter *emitter, Syntax *const *nodes, int count) {
    for (int i = 0; i < count; i++) {
        emit_expression(emitter, nodes[i]);
    }
}

static void emit_build(BytecodeEmitter *emitter, const Syntax *node, ValueKind kind, int count) {
    emit(emitter, node, OPCODE_BUILD, count, 1 - count)->kind = kind;
}

static int count_before_star(Syntax *const *items, int count) {
    int plain = 0;
    while (plain < count && items[plain]->kind != SYNTAX_STARRED) {
        plain++;
    }
    return plain;
}

static void emit_sequence(BytecodeEmitter *emitter, const Syntax *node, ValueKind kind,
                          Syntax *const *items, int count) {
    int plain = count_before_star(items, count);
    emit_all(emitter, items, plain);
    emit_build(emitter, node, plain == count ? kind : VALUE_LIST, plain);
    for (int i = plain; i < count; i++) {
        bool starred = items[i]->kind == SYNTAX_STARRED;
        emit_expression(emitter, starred ? items[i]->children[0] : items[i]);
        emit(emitter, items[i], starred ? OPCODE_EXTEND : OPCODE_APPEND, 1, -1);
    }
    if (plain < count && kind == VALUE_TUPLE) {
        emit(emitter, node, OPCODE_FREEZE, 0, 0);
    }
}

/* Gives the instruction the `text` of each node that has a child, and "" for the others. */
static void attach_names(BytecodeEmitter *emitter, Bytecode *instruction, Syntax *const *nodes,
                         int count) {
    Arena *arena = &emitter->unit->arena;
    const char **names = ARENA_ARRAY(arena, const char *, count);
    for (int i = 0; i < count; i++) {
        names[i] = nodes[i]->count ? arena_string(arena, nodes[i]->text) : "";
    }
    instruction->names = names;
    instruction->name_count = count;
}

static void emit_call(BytecodeEmitter *emitter, const Syntax *node) {
    Syntax *const *arguments = node->children + 1;
    int positional = node->count - 1;
    while (positional > 0 && arguments[positional - 1]->kind == SYNTAX_KEYWORD) {
        positional--;
    }
    int keywords = node->count - 1 - positional;
    bool spreads = count_before_star(arguments, positional) < positional;
    emit_expression(emitter, node->children[0]);
    if (!spreads) {
        emit_all(emitter, arguments, positional);
    } else if (positional == 1) {
        emit_expression(emitter, arguments[0]->children[0]);
    } else {
        emit_sequence(emitter, node, VALUE_LIST, arguments, positional);
    }
    emit_all(emitter, arguments + positional, keywords);
    int operands = spreads ? 1 : positional;
    Opcode opcode = spreads ? OPCODE_CALL_SPREAD : OPCODE_CALL;
    attach_names(emitter, emit(emitter, node, opcode, operands, -operands - keywords),
                 arguments + positional, keywords);
}

/* Compares the top two values by one link of a chain, at the link's own place. */
static void emit_link(BytecodeEmitter *emitter, const Syntax *comparison, const Syntax *link) {
    emit(emitter, comparison, OPCODE_BINARY, link->operation, -1)->place = link->place;
}

static void emit_comparison(BytecodeEmitter *emitter, const Syntax *node) {
    int failed = emitter_label(emitter);
    int end = emitter_label(emitter);
    emit_expression(emitter, node->children[0]);
    for (int i = 1; i < node->count - 1; i++) {
        emit_expression(emitter, node->children[i]);
        emit(emitter, node->children[i]->children[0], OPCODE_SWAP, 2, 0);
        emit(emitter, node->children[i]->children[0], OPCODE_COPY, 2, 1);
        emit_link(emitter, node, node->children[i]);
        emit(emitter, node, OPCODE_COPY, 1, 1);
        emit_jump(emitter, node, OPCODE_JUMP_IF_FALSE, failed);
        emit(emitter, node, OPCODE_POP, 0, -1);
    }
    emit_expression(emitter, node->children[node->count - 1]);
    emit_link(emitter, node, node->children[node->count - 1]);
    if (node->count > 2) {
        emit_jump(emitter, node, OPCODE_JUMP, end);
        emit_label(emitter, failed);
        emit(emitter, node, OPCODE_SWAP, 2, 0);
        emit(emitter, node, OPCODE_POP, 0, -1);
        emit_label(emitter, end);
        emit(emitter, node, OPCODE_JOIN, 0, 0);
    }
}

static void emit_short_circuit(BytecodeEmitter *emitter, const Syntax *node) {
    int end = emitter_label(emitter);
    Opcode jump = node->kind == SYNTAX_OR ? OPCODE_JUMP_IF_TRUE : OPCODE_JUMP_IF_FALSE;
    for (int i = 0; i < node->count - 1; i++) {
        emit_expression(emitter, node->children[i]);
        emit(emitter, node->children[i], OPCODE_COPY, 1, 1);
        emit_jump(emitter, node->children[i], jump, end);
        emit(emitter, node->children[i + 1], OPCODE_POP, 0, -1);
    }
    emit_expression(emitter, node->children[node->count - 1]);
    emit_label(emitter, end);
    emit(emitter, node, OPCODE_JOIN, 0, 0);
}

static void emit_conditional(BytecodeEmitter *emitter, const Syntax *node) {
    int otherwise = emitter_label(emitter);
    int end = emitter_label(emitter);
    emit_branch(emitter, node->children[0], false, otherwise);
    emit_expression(emitter, node->children[1]);
    emit_jump(emitter, node, OPCODE_JUMP, end);
    emit_label(emitter, otherwise);
    emit_expression(emitter, node->children[2]);
    emit_label(emitter, end);
    emit(emitter, node, OPCODE_JOIN, 0, 0);
}

/* Takes the truth of each operand once, since for a tensor that is a graph break. */
void emit_branch(BytecodeEmitter *emitter, const Syntax *test, bool truth, int label) {
    if (test->kind == SYNTAX_UNARY && test->operation == OPERATOR_NOT) {
        emit_branch(emitter, test->children[0], !truth, label);
    } else if (test->kind == SYNTAX_AND || test->kind == SYNTAX_OR) {
        bool decisive = test->kind == SYNTAX_OR;
        int after = emitter_label(emitter);
        for (int i = 0; i < test->count - 1; i++) {
            emit_branch(emitter, test->children[i], decisive, decisive == truth ? label : after);
        }
        emit_branch(emitter, test->children[test->count - 1], truth, label);
        emit_label(emitter, after);
    } else {
        emit_expression(emitter, test);
        emit_jump(emitter, test, truth ? OPCODE_JUMP_IF_TRUE : OPCODE_JUMP_IF_FALSE, label);
    }
}

/* Emits the clauses from `index` on. The list is at the bottom of the stack. */
static void emit_clauses(BytecodeEmitter *emitter, const Syntax *node, int index, int next) {
    if (index == node->count) {
        emit_expression(emitter, node->children[0]);
        emit(emitter, node, OPCODE_APPEND, emitter->depth - 1, -1);
        return;
    }
    const Syntax *clause = node->children[index];
    if (clause->kind == SYNTAX_IF_CLAUSE) {
        emit_branch(emitter, clause->children[0], false, next);
        emit_clauses(emitter, node, index + 1, next);
        return;
    }
    if (index == 1) {
        emit(emitter, clause->children[1], OPCODE_LOAD_LOCAL, 1, 1);
    } else {
        emit_expression(emitter, clause->children[1]);
    }
    emit(emitter, clause->children[1], OPCODE_ITERATE, 0, 0);
    next = emitter_label(emitter);
    int end = emitter_label(emitter);
    emitter->loop_depth++;
    emit_label(emitter, next);
    emit_jump(emitter, clause, OPCODE_NEXT, end);
    emit_assignment(emitter, clause->children[0]);
    emit_clauses(emitter, node, index + 1, next);
    emit_jump(emitter, clause, OPCODE_JUMP, next);
    emitter->loop_depth--;
    emit_label(emitter, end);
}

void emit_comprehension_body(BytecodeEmitter *emitter, const Syntax *node) {
    emit_build(emitter, node, VALUE_LIST, 0);
    emit_clauses(emitter, node, 1, -1);
    emit(emitter, node, OPCODE_RETURN, 0, -1);
}

static Value literal_value(BytecodeEmitter *emitter, const Syntax *node) {
    switch (node->kind) {
    case SYNTAX_ELLIPSIS:
        return value_of_kind(VALUE_ELLIPSIS);
    case SYNTAX_BOOL:
        return value_bool(node->number.integer);
    case SYNTAX_INT:
        return value_int(node->number.integer);
    case SYNTAX_FLOAT:
        return value_float(node->number.real);
    case SYNTAX_STRING:
        return value_string(node->text);
    case SYNTAX_MODULE:
        if (module_find(node->text)) {
            return (Value){.kind = VALUE_MODULE, .module = module_find(node->text)};
        }
        emitter_fail(emitter, node, "fusec does not support importing '%s'; it has %s", node->text,
                     "torch, torch.nn.functional, math, time and typing");
        break;
    case SYNTAX_STARRED:
        emitter_fail(emitter, node, "cannot use a starred expression here");
        break;
    default:
        break;
    }
    return value_none();
}

/* For a node whose children are simply its operands. */
static Bytecode *emit_operation(BytecodeEmitter *emitter, const Syntax *node, Opcode opcode,
                                int operand) {
    emit_all(emitter, node->children, node->count);
    return emit(emitter, node, opcode, operand, 1 - node->count);
}

void emit_expression(BytecodeEmitter *emitter, const Syntax *node) {
    switch (node->kind) {
    case SYNTAX_NAME:
        emit_load(emitter, node);
        break;
    case SYNTAX_FIELD:
    case SYNTAX_KEYWORD:
    case SYNTAX_LINK:
        emit_expression(emitter, node->children[0]);
        break;
    case SYNTAX_FORMAT:
        attach_names(emitter, emit_operation(emitter, node, OPCODE_FORMAT, node->count),
                     node->children, node->count);
        break;
    case SYNTAX_TUPLE:
    case SYNTAX_LIST:
        emit_sequence(emitter, node, node->kind == SYNTAX_LIST ? VALUE_LIST : VALUE_TUPLE,
                      node->children, node->count);
        break;
    case SYNTAX_DICT:
    case SYNTAX_SLICE:
        emit_operation(emitter, node, OPCODE_BUILD, node->count)->kind =
            node->kind == SYNTAX_DICT ? VALUE_DICT : VALUE_SLICE;
        break;
    case SYNTAX_UNARY:
        emit_operation(emitter, node, OPCODE_UNARY, node->operation);
        break;
    case SYNTAX_BINARY:
        emit_operation(emitter, node, OPCODE_BINARY, node->operation);
        break;
    case SYNTAX_ATTRIBUTE:
        emit_operation(emitter, node, OPCODE_LOAD_ATTRIBUTE, 0)->name =
            arena_string(&emitter->unit->arena, node->text);
        break;
    case SYNTAX_SUBSCRIPT:
        emit_operation(emitter, node, OPCODE_LOAD_ITEM, 0);
        break;
    case SYNTAX_COMPARISON:
        emit_comparison(emitter, node);
        break;
    case SYNTAX_AND:
    case SYNTAX_OR:
        emit_short_circuit(emitter, node);
        break;
    case SYNTAX_CONDITIONAL:
        emit_conditional(emitter, node);
        break;
    case SYNTAX_CALL:
        emit_call(emitter, node);
        break;
    case SYNTAX_FUNCTION:
        emit_function(emitter, node);
        break;
    case SYNTAX_COMPREHENSION:
        emit_function(emitter, node);
        emit_expression(emitter, node->children[1]->children[1]);
        emit(emitter, node, OPCODE_CALL, 1, -1);
        break;
    default:
        emit_constant(emitter, node, literal_value(emitter, node));
    }
}
