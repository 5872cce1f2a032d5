#include "compiler/lang/code.h"

#include <string.h>

#include "base/memory.h"

enum {
    LONGEST_DESCRIPTION = 60,
};

static bool reads_slot(Opcode opcode) {
    return opcode == OPCODE_LOAD_LOCAL || opcode == OPCODE_LOAD_CELL ||
           opcode == OPCODE_STORE_CELL || opcode == OPCODE_SHARE_CELL;
}

bool code_slot_is_live(const Code *code, int slot, int position) {
    bool *visited = NEW_ARRAY(bool, code->instruction_count);
    ARRAY(int) branches = {0};
    ARRAY_PUSH(&branches, position);
    bool live = false;
    while (branches.count && !live) {
        for (int at = ARRAY_POP(&branches); !visited[at]; at++) {
            const Bytecode *instruction = &code->instructions[at];
            Opcode opcode = instruction->opcode;
            visited[at] = true;
            if (opcode_jumps(opcode)) {
                ARRAY_PUSH(&branches, instruction->operand);
            }
            live = instruction->operand == slot && reads_slot(opcode);
            bool overwrites = instruction->operand == slot && opcode == OPCODE_STORE_LOCAL;
            if (live || overwrites || opcode == OPCODE_JUMP || opcode == OPCODE_RETURN) {
                break;
            }
        }
    }
    ARRAY_FREE(&branches);
    free(visited);
    return live;
}

void code_describe_operand(const Code *code, int position, int index, Text *out) {
    /* The stack grew past `index` for the last time right after the value was made. */
    const Bytecode *maker = &code->instructions[position - 1];
    while (maker > code->instructions && maker->depth > index + 1) {
        maker--;
    }
    while (maker > code->instructions && maker->depth == index + 1 &&
           (maker->opcode == OPCODE_POP || opcode_jumps(maker->opcode) ||
            maker->opcode == OPCODE_STORE_LOCAL)) {
        do {
            maker--;
        } while (maker > code->instructions && maker->depth > index + 1);
    }
    const char *text = code->script->text;
    int shown = 0;
    for (int i = maker->start; i < maker->end; i++) {
        if (utf8_starts_character(text[i]) && ++shown > LONGEST_DESCRIPTION) {
            text_append(out, "...");
            return;
        }
        if (text[i] == '\n') {
            i += (int)strspn(text + i + 1, " \t");
            text_append_char(out, ' ');
        } else {
            text_append_char(out, text[i]);
        }
    }
}

Stack code_stack(const Code *code, Place place) {
    const char *line = script_line(code->script, place.line);
    return (Stack){.function = code->name,
                   .where = script_location(code->script, place),
                   .source = line + strspn(line, " \t")};
}

int unit_global(CodeUnit *unit, const char *name) {
    MapEntry *entry = map_entry(&unit->globals, name, strlen(name));
    return (int)(entry - unit->globals.entries.items);
}

const char *unit_global_name(const CodeUnit *unit, int index) {
    return unit->globals.entries.items[index].key;
}

void unit_free(CodeUnit *unit) {
    FOR_EACH(constant, &unit->constants) {
        value_release(*constant);
    }
    ARRAY_FREE(&unit->constants);
    ARRAY_FREE(&unit->scripts);
    map_free(&unit->globals);
    arena_release(&unit->arena);
}
