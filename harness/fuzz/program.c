#include "harness/fuzz/program.h"

#include "base/memory.h"

Program *program_copy(const Program *program) {
    Program *copy = NEW(Program);
    *copy = *program;
    return copy;
}

Parts program_parts(const Program *program) {
    Parts parts = 0;
    for (int i = 0; i < program->count; i++) {
        parts |= 1U << program->values[i].part;
    }
    return parts;
}

int parts_count(Parts parts) {
    return __builtin_popcount(parts);
}

Parts parts_first_half(Parts parts) {
    Parts rest = parts;
    for (int left = parts_count(parts) / 2; left > 0; left--) {
        rest &= rest - 1;
    }
    return parts & ~rest;
}

void program_remove(Program *program, const bool *keeps) {
    int moved_to[MOST_VALUES] = {0};
    int count = 0;
    for (int i = 0; i < program->count; i++) {
        if (!keeps[i]) {
            continue;
        }
        Value value = program->values[i];
        moved_to[i] = count;
        for (int k = 0; k < value_operand_count(&value); k++) {
            value.operands[k] = moved_to[value.operands[k]];
        }
        value.twin = value.twin == NO_VALUE ? NO_VALUE : moved_to[value.twin];
        value.memory = moved_to[value.memory];
        program->values[count++] = value;
    }
    program->count = count;
}

void program_keep_parts(Program *program, Parts parts) {
    bool keeps[MOST_VALUES] = {0};
    for (int i = 0; i < program->count; i++) {
        keeps[i] = parts & 1U << program->values[i].part;
    }
    program_remove(program, keeps);
}

/* An output is read when the function ends, and so after every write. */
void program_prune(Program *program) {
    bool keeps[MOST_VALUES] = {0};
    bool is_read_later[MOST_VALUES] = {0};
    for (int i = 0; i < program->count; i++) {
        const Value *value = &program->values[i];
        keeps[i] = value->is_output;
        is_read_later[value->memory] |= value->is_output || !value->form;
    }
    for (int i = program->count; i-- > 0;) {
        const Value *value = &program->values[i];
        keeps[i] |= value_has(value, WRITES) && is_read_later[value->memory];
        for (int k = 0; keeps[i] && k < value_operand_count(value); k++) {
            keeps[value->operands[k]] = true;
            is_read_later[program->values[value->operands[k]].memory] = true;
        }
        if (keeps[i] && value->twin != NO_VALUE) {
            keeps[value->twin] = true;
        }
    }
    program_remove(program, keeps);
}

const Value *program_source_of(const Program *program, const Value *value) {
    while (value->form) {
        value = &program->values[value->operands[0]];
    }
    return value;
}

int program_statement_count(const Program *program) {
    int count = 0;
    for (int i = 0; i < program->count; i++) {
        count += program->values[i].form != NULL;
    }
    return count;
}

bool input_stored_shape(const Value *input, int call, Shape *stored) {
    Bindings bindings = {0};
    const char *signature = input->layout->shapes;
    return term_match(signature, input->shapes[call], 0, &bindings) &&
           term_build(signature_term(signature, 1), &bindings, stored);
}
