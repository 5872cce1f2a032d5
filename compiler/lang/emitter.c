/* Instructions, labels, scopes and functions. */
#include "compiler/lang/emitter.h"

#include <string.h>

void emitter_fail(BytecodeEmitter *emitter, const Syntax *node, const char *format, ...) {
    if (!*emitter->failed) {
        va_list arguments;
        va_start(arguments, format);
        error_vraise(emitter->error, "SyntaxError", format, arguments);
        va_end(arguments);
        emitter->error->where = script_location(emitter->code->script, node->place);
    }
    *emitter->failed = true;
}

Bytecode *emit(BytecodeEmitter *emitter, const Syntax *node, Opcode opcode, int operand,
               int growth) {
    emitter->depth += growth;
    if (emitter->depth > emitter->code->stack_size) {
        emitter->code->stack_size = emitter->depth;
    }
    ARRAY_PUSH(&emitter->instructions, (Bytecode){.opcode = opcode,
                                                  .operand = operand,
                                                  .in_loop = emitter->loop_depth > 0,
                                                  .depth = emitter->depth,
                                                  .place = node->place,
                                                  .start = node->start,
                                                  .end = node->end});
    return &ARRAY_LAST(&emitter->instructions);
}

void emit_constant(BytecodeEmitter *emitter, const Syntax *node, Value constant) {
    if (constant.kind == VALUE_STRING) {
        ARRAY_PUSH(&emitter->unit->constants, constant);
    }
    emit(emitter, node, OPCODE_CONSTANT, 0, 1)->constant = constant;
}

int emitter_label(BytecodeEmitter *emitter) {
    ARRAY_PUSH(&emitter->labels, (Label){.depth = -1});
    return (int)emitter->labels.count - 1;
}

void emit_jump(BytecodeEmitter *emitter, const Syntax *node, Opcode opcode, int label) {
    emitter->labels.items[label].depth = emitter->depth - (opcode != OPCODE_JUMP);
    emit(emitter, node, opcode, label, opcode == OPCODE_NEXT ? 1 : opcode == OPCODE_JUMP ? 0 : -1);
}

void emit_label(BytecodeEmitter *emitter, int label) {
    Label *target = &emitter->labels.items[label];
    target->position = (int)emitter->instructions.count;
    if (target->depth >= 0) {
        emitter->depth = target->depth;
    }
}

/* ---- Names ---- */

/* The place of the name among those of the map, which gains it if need be. */
static int index_of(Map *names, const char *name) {
    MapEntry *entry = map_entry(names, name, strlen(name));
    entry->value = names;
    return (int)(entry - names->entries.items);
}

static void add_variable(BytecodeEmitter *emitter, const char *name, int default_item) {
    if ((size_t)index_of(&emitter->slots, name) == emitter->variables.count) {
        ARRAY_PUSH(&emitter->variables, (Variable){arena_string(&emitter->unit->arena, name),
                                                   .default_item = default_item});
    }
}

static void declare_globals(BytecodeEmitter *emitter, const Syntax *node) {
    for (int i = 0; i < node->count && node->kind >= SYNTAX_BLOCK; i++) {
        const Syntax *child = node->children[i];
        if (node->kind != SYNTAX_GLOBAL) {
            declare_globals(emitter, child);
        } else if (map_get_string(&emitter->slots, child->text)) {
            emitter_fail(emitter, child, "name '%s' is parameter and global", child->text);
        } else {
            index_of(&emitter->globals, child->text);
        }
    }
}

static void declare_target(BytecodeEmitter *emitter, const Syntax *target) {
    if (target->kind == SYNTAX_NAME && !map_get_string(&emitter->globals, target->text)) {
        add_variable(emitter, target->text, -1);
    }
    if (target->kind == SYNTAX_TUPLE || target->kind == SYNTAX_LIST ||
        target->kind == SYNTAX_STARRED) {
        for (int i = 0; i < target->count; i++) {
            declare_target(emitter, target->children[i]);
        }
    }
}

/* A name is local to a function if any of its statements assigns to it. */
static void declare_locals(BytecodeEmitter *emitter, const Syntax *node) {
    SyntaxKind kind = node->kind;
    int targets = kind == SYNTAX_ASSIGN
                      ? node->count - 1
                      : kind == SYNTAX_AUGMENT || kind == SYNTAX_FOR || kind == SYNTAX_FOR_CLAUSE;
    for (int i = 0; i < node->count; i++) {
        if (i < targets) {
            declare_target(emitter, node->children[i]);
        } else if (node->children[i]->kind >= SYNTAX_FOR_CLAUSE) {
            declare_locals(emitter, node->children[i]);
        }
    }
}

static bool is_outer_variable(const BytecodeEmitter *emitter, const char *name) {
    for (; emitter && !map_get_string(&emitter->globals, name); emitter = emitter->outer) {
        if (map_get_string(&emitter->slots, name)) {
            return true;
        }
    }
    return false;
}

void emit_load(BytecodeEmitter *emitter, const Syntax *name) {
    if (map_get_string(&emitter->slots, name->text)) {
        emit(emitter, name, OPCODE_LOAD_LOCAL, index_of(&emitter->slots, name->text), 1);
    } else if (is_outer_variable(emitter, name->text)) {
        emit(emitter, name, OPCODE_LOAD_CAPTURED, index_of(&emitter->captured, name->text), 1);
    } else {
        emit(emitter, name, OPCODE_LOAD_GLOBAL, unit_global(emitter->unit, name->text), 1);
    }
}

void emit_store(BytecodeEmitter *emitter, const Syntax *name) {
    if (map_get_string(&emitter->slots, name->text)) {
        emit(emitter, name, OPCODE_STORE_LOCAL, index_of(&emitter->slots, name->text), -1);
    } else {
        emit(emitter, name, OPCODE_STORE_GLOBAL, unit_global(emitter->unit, name->text), -1);
    }
}

static void emit_share(BytecodeEmitter *emitter, const Syntax *node, const char *name) {
    if (map_get_string(&emitter->slots, name)) {
        int slot = index_of(&emitter->slots, name);
        emitter->variables.items[slot].is_cell = true;
        emit(emitter, node, OPCODE_SHARE_CELL, slot, 1);
    } else {
        emit(emitter, node, OPCODE_SHARE_CAPTURED, index_of(&emitter->captured, name), 1);
    }
}

/* ---- Functions ---- */

static void begin_code(BytecodeEmitter *emitter, const Script *script, const char *name,
                       const Syntax *node) {
    CodeUnit *unit = emitter->unit;
    emitter->code = ARENA_NEW(&unit->arena, Code);
    *emitter->code = (Code){.name = arena_string(&unit->arena, name),
                            .script = script,
                            .place = node->place,
                            .index = unit->code_count++};
    add_variable(emitter, "<function>", -1);
    emit(emitter, node, OPCODE_MAKE_CELLS, 0, 0);
}

/* Only at the end of a function are its labels placed and its cells known. */
static void resolve_operand(BytecodeEmitter *emitter, Bytecode *instruction) {
    Opcode opcode = instruction->opcode;
    if (opcode_jumps(opcode)) {
        instruction->operand = emitter->labels.items[instruction->operand].position;
    } else if ((opcode == OPCODE_LOAD_LOCAL || opcode == OPCODE_STORE_LOCAL) &&
               emitter->variables.items[instruction->operand].is_cell) {
        instruction->opcode = opcode == OPCODE_LOAD_LOCAL ? OPCODE_LOAD_CELL : OPCODE_STORE_CELL;
    }
}

/* Frees the emitter, and returns the number of captured variables. */
static int finish_code(BytecodeEmitter *emitter) {
    Code *code = emitter->code;
    Arena *arena = &emitter->unit->arena;
    Bytecode last = ARRAY_LAST(&emitter->instructions);
    Syntax end = {.place = last.place, .start = last.start, .end = last.end};
    emit_constant(emitter, &end, value_none());
    emit(emitter, &end, OPCODE_RETURN, 0, -1);
    FOR_EACH(instruction, &emitter->instructions) {
        resolve_operand(emitter, instruction);
    }
    code->instruction_count = (int)emitter->instructions.count;
    code->instructions = arena_copy(arena, emitter->instructions.items,
                                    emitter->instructions.count * sizeof(Bytecode));
    code->slot_count = (int)emitter->variables.count;
    code->variables =
        arena_copy(arena, emitter->variables.items, emitter->variables.count * sizeof(Variable));

    size_t captured_count = emitter->captured.entries.count;
    const char **captured = ARENA_ARRAY(arena, const char *, captured_count);
    for (size_t i = 0; i < captured_count; i++) {
        captured[i] = arena_string(arena, emitter->captured.entries.items[i].key);
    }
    code->captured = captured;

    ARRAY_FREE(&emitter->instructions);
    ARRAY_FREE(&emitter->labels);
    ARRAY_FREE(&emitter->variables);
    map_free(&emitter->slots);
    map_free(&emitter->captured);
    map_free(&emitter->globals);
    return (int)captured_count;
}

/* Also pushes the defaults, in the outer function. */
static void declare_parameters(BytecodeEmitter *emitter, const Syntax *function) {
    Code *code = emitter->code;
    bool positional = true;
    for (int i = 0; i < function->count - 1; i++) {
        const Syntax *parameter = function->children[i];
        positional &= parameter->kind != SYNTAX_REST;
        if (!parameter->text) {
            continue;
        }
        if (map_get_string(&emitter->slots, parameter->text)) {
            emitter_fail(emitter, parameter, "duplicate argument '%s' in function definition",
                         parameter->text);
        }
        if (parameter->count) {
            emit_expression(emitter->outer, parameter->children[0]);
        }
        add_variable(emitter, parameter->text, parameter->count ? code->default_count++ : -1);
        code->parameter_count++;
        code->positional_count += positional;
        code->has_rest |= parameter->kind == SYNTAX_REST;
    }
}

void emit_function(BytecodeEmitter *emitter, const Syntax *node) {
    BytecodeEmitter inner = {.outer = emitter,
                             .unit = emitter->unit,
                             .failed = emitter->failed,
                             .error = emitter->error};
    if (node->kind == SYNTAX_COMPREHENSION) {
        begin_code(&inner, emitter->code->script, "<listcomp>", node);
        add_variable(&inner, "<iterable>", -1);
        inner.code->is_comprehension = true;
        inner.code->parameter_count = inner.code->positional_count = 1;
        declare_locals(&inner, node);
        emit_comprehension_body(&inner, node);
    } else {
        const Syntax *body = node->children[node->count - 1];
        begin_code(&inner, emitter->code->script, node->text, node);
        declare_parameters(&inner, node);
        declare_globals(&inner, body);
        declare_locals(&inner, body);
        emit_statement(&inner, body);
    }
    int captured_count = finish_code(&inner);
    for (int i = 0; i < captured_count; i++) {
        emit_share(emitter, node, inner.code->captured[i]);
    }
    int items = inner.code->default_count + captured_count;
    emit(emitter, node, OPCODE_MAKE_FUNCTION, items, 1 - items)->code = inner.code;
}

const Code *unit_compile(CodeUnit *unit, const Script *script, const Syntax *tree, Error *error) {
    bool failed = false;
    BytecodeEmitter emitter = {.unit = unit, .failed = &failed, .error = error};
    begin_code(&emitter, script, "<module>", tree);
    if (tree->kind == SYNTAX_BLOCK) {
        emit_statement(&emitter, tree);
    } else {
        emit_expression(&emitter, tree);
        emit(&emitter, tree, OPCODE_RETURN, 0, -1);
    }
    finish_code(&emitter);
    return failed ? NULL : emitter.code;
}
