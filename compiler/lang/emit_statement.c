/* Bytecode for statements. Each leaves the stack as it found it. */
#include "compiler/lang/emitter.h"

static void emit_unpacking(BytecodeEmitter *emitter, const Syntax *target) {
    Bytecode *unpack = emit(emitter, target, OPCODE_UNPACK, target->count, target->count - 1);
    unpack->star = -1;
    for (int i = 0; i < target->count; i++) {
        if (target->children[i]->kind == SYNTAX_STARRED) {
            unpack->star = i;
        }
    }
    for (int i = 0; i < target->count; i++) {
        const Syntax *item = target->children[i];
        emit_assignment(emitter, item->kind == SYNTAX_STARRED ? item->children[0] : item);
    }
}

/* Pushes the object of an attribute, or the object and index of a subscript. */
static void emit_target_operands(BytecodeEmitter *emitter, const Syntax *target) {
    for (int i = 0; i < target->count; i++) {
        emit_expression(emitter, target->children[i]);
    }
}

static void emit_access(BytecodeEmitter *emitter, const Syntax *target, bool stores) {
    int growth = -target->count + (stores ? -1 : 1);
    if (target->kind == SYNTAX_SUBSCRIPT) {
        emit(emitter, target, stores ? OPCODE_STORE_ITEM : OPCODE_LOAD_ITEM, 0, growth);
    } else if (target->kind == SYNTAX_ATTRIBUTE) {
        emit(emitter, target, stores ? OPCODE_STORE_ATTRIBUTE : OPCODE_LOAD_ATTRIBUTE, 0, growth)
            ->name = arena_string(&emitter->unit->arena, target->text);
    } else if (stores) {
        emit_store(emitter, target);
    } else {
        emit_load(emitter, target);
    }
}

void emit_assignment(BytecodeEmitter *emitter, const Syntax *target) {
    if (target->kind == SYNTAX_TUPLE || target->kind == SYNTAX_LIST) {
        emit_unpacking(emitter, target);
    } else {
        emit_target_operands(emitter, target);
        emit_access(emitter, target, true);
    }
}

static void emit_assign(BytecodeEmitter *emitter, const Syntax *node) {
    int targets = node->count - 1;
    emit_expression(emitter, node->children[targets]);
    for (int i = 0; i < targets; i++) {
        if (i < targets - 1) {
            emit(emitter, node->children[targets], OPCODE_COPY, 1, 1);
        }
        emit_assignment(emitter, node->children[i]);
    }
}

/* The target's operands are evaluated once, and serve both the load and the store. */
static void emit_augment(BytecodeEmitter *emitter, const Syntax *node) {
    const Syntax *target = node->children[0];
    emit_target_operands(emitter, target);
    for (int i = 0; i < target->count; i++) {
        emit(emitter, target->children[i], OPCODE_COPY, target->count, 1);
    }
    emit_access(emitter, target, false);
    emit_expression(emitter, node->children[1]);
    emit(emitter, node, OPCODE_AUGMENT, node->operation, -1);
    for (int below = target->count; below > 0; below--) {
        emit(emitter, node, OPCODE_SWAP, below + 1, 0);
    }
    emit_access(emitter, target, true);
}

static void emit_if(BytecodeEmitter *emitter, const Syntax *node) {
    int end = emitter_label(emitter);
    int i = 0;
    for (; i + 1 < node->count; i += 2) {
        int otherwise = emitter_label(emitter);
        emit_branch(emitter, node->children[i], false, otherwise);
        emit_statement(emitter, node->children[i + 1]);
        if (i + 2 < node->count) {
            emit_jump(emitter, node, OPCODE_JUMP, end);
        }
        emit_label(emitter, otherwise);
    }
    if (i < node->count) {
        emit_statement(emitter, node->children[i]);
    }
    emit_label(emitter, end);
}

static void emit_enclosed(BytecodeEmitter *emitter, const Syntax *node, int next, int end) {
    Enclosure enclosure = {emitter->enclosure, node->kind, next, end};
    emitter->enclosure = &enclosure;
    emit_statement(emitter, node->children[node->count - 1]);
    emitter->enclosure = enclosure.outer;
}

static void emit_while(BytecodeEmitter *emitter, const Syntax *node) {
    int body = emitter_label(emitter);
    int next = emitter_label(emitter);
    int end = emitter_label(emitter);
    emit_branch(emitter, node->children[0], false, end);
    emitter->loop_depth++;
    emit_label(emitter, body);
    emit_enclosed(emitter, node, next, end);
    emit_label(emitter, next);
    emit_branch(emitter, node->children[0], true, body);
    emitter->loop_depth--;
    emit_label(emitter, end);
}

static void emit_for(BytecodeEmitter *emitter, const Syntax *node) {
    int next = emitter_label(emitter);
    int end = emitter_label(emitter);
    emit_expression(emitter, node->children[1]);
    emit(emitter, node->children[1], OPCODE_ITERATE, 0, 0);
    emitter->loop_depth++;
    emit_label(emitter, next);
    emit_jump(emitter, node->children[1], OPCODE_NEXT, end);
    emit_assignment(emitter, node->children[0]);
    emit_enclosed(emitter, node, next, end);
    emit_jump(emitter, node, OPCODE_JUMP, next);
    emitter->loop_depth--;
    emit_label(emitter, end);
}

static void emit_with(BytecodeEmitter *emitter, const Syntax *node) {
    emit_expression(emitter, node->children[0]);
    emit(emitter, node->children[0], OPCODE_ENTER, 0, 0);
    emit_enclosed(emitter, node, -1, -1);
    emit(emitter, node, OPCODE_EXIT, 0, -1);
}

static void emit_loop_exit(BytecodeEmitter *emitter, const Syntax *node) {
    bool breaks = node->kind == SYNTAX_BREAK;
    int depth = emitter->depth;
    const Enclosure *loop = emitter->enclosure;
    for (; loop && loop->kind == SYNTAX_WITH; loop = loop->outer) {
        emit(emitter, node, OPCODE_EXIT, 0, -1);
    }
    if (!loop) {
        emitter_fail(emitter, node, "'%s' outside a loop", breaks ? "break" : "continue");
        return;
    }
    if (breaks && loop->kind == SYNTAX_FOR) {
        emit(emitter, node, OPCODE_POP, 0, -1);
    }
    emit_jump(emitter, node, OPCODE_JUMP, breaks ? loop->end : loop->next);
    emitter->depth = depth;
}

static void emit_return(BytecodeEmitter *emitter, const Syntax *node) {
    if (!emitter->outer) {
        emitter_fail(emitter, node, "'return' outside a function");
    }
    int depth = emitter->depth;
    emit_expression(emitter, node->children[0]);
    for (const Enclosure *left = emitter->enclosure; left; left = left->outer) {
        if (left->kind != SYNTAX_WHILE) {
            emit(emitter, node, OPCODE_SWAP, 2, 0);
            emit(emitter, node, left->kind == SYNTAX_WITH ? OPCODE_EXIT : OPCODE_POP, 0, -1);
        }
    }
    emit(emitter, node, OPCODE_RETURN, 0, -1);
    emitter->depth = depth;
}

static void emit_assert(BytecodeEmitter *emitter, const Syntax *node) {
    int holds = emitter_label(emitter);
    int messages = node->count - 1;
    emit_branch(emitter, node->children[0], true, holds);
    Bytecode *last_test = &ARRAY_LAST(&emitter->instructions);
    last_test->asserts = last_test->opcode == OPCODE_JUMP_IF_TRUE && last_test->operand == holds;
    if (messages) {
        emit_expression(emitter, node->children[1]);
    }
    emit(emitter, node, OPCODE_FAIL, messages, -messages);
    emit_label(emitter, holds);
}

void emit_statement(BytecodeEmitter *emitter, const Syntax *node) {
    switch (node->kind) {
    case SYNTAX_BLOCK:
        for (int i = 0; i < node->count; i++) {
            emit_statement(emitter, node->children[i]);
        }
        break;
    case SYNTAX_EXPRESSION:
        emit_expression(emitter, node->children[0]);
        emit(emitter, node, OPCODE_POP, 0, -1);
        break;
    case SYNTAX_ASSIGN:
        emit_assign(emitter, node);
        break;
    case SYNTAX_AUGMENT:
        emit_augment(emitter, node);
        break;
    case SYNTAX_IF:
        emit_if(emitter, node);
        break;
    case SYNTAX_WHILE:
        emit_while(emitter, node);
        break;
    case SYNTAX_FOR:
        emit_for(emitter, node);
        break;
    case SYNTAX_WITH:
        emit_with(emitter, node);
        break;
    case SYNTAX_BREAK:
    case SYNTAX_CONTINUE:
        emit_loop_exit(emitter, node);
        break;
    case SYNTAX_RETURN:
        emit_return(emitter, node);
        break;
    case SYNTAX_ASSERT:
        emit_assert(emitter, node);
        break;
    default: /* `global` did its work when names were declared */
        break;
    }
}
