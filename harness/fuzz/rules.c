#include "harness/fuzz/rules.h"

#include <string.h>

#include "harness/fuzz/dtypes.h"

/* What is known of a storage, at one point of the program. */
typedef struct {
    bool needs_gradient;
    bool may_hold_nan;
    bool is_frozen; /* a write would be undefined, or would spoil the backward pass */
} Memory;

typedef struct {
    Program *program;
    Memory memories[MOST_VALUES];
    bool is_read_only[MOST_VALUES];
} Walk;

static Value *operand_of(const Walk *walk, const Value *statement, int k) {
    return &walk->program->values[statement->operands[k]];
}

static bool is_like_twin(const Program *program, const Value *input) {
    const Value *twin = &program->values[input->twin];
    bool is_like = !twin->form && twin->twin == NO_VALUE && twin->dtype == input->dtype &&
                   twin->layout == input->layout;
    for (int call = 0; call < program->call_count; call++) {
        is_like &= shape_equal(twin->shapes[call], input->shapes[call]);
    }
    return is_like;
}

static bool admit_input(Walk *walk, int index) {
    Value *input = &walk->program->values[index];
    bool is_floating = element_is_floating(input->dtype);
    bool ok = input->twin == NO_VALUE || is_like_twin(walk->program, input);
    for (int call = 0; ok && call < walk->program->call_count; call++) {
        Shape stored;
        ok = input_stored_shape(input, call, &stored);
    }
    input->memory = input->twin == NO_VALUE ? index : input->twin;
    input->wants_gradient &= is_floating;
    walk->memories[index] = (Memory){
        .needs_gradient = input->wants_gradient,
        .may_hold_nan = is_floating && input->content == CONTENT_SPECIAL,
        .is_frozen = input->wants_gradient || !input->layout->text,
    };
    return ok;
}

static bool infer_shape(Walk *walk, Value *statement, int call) {
    const Form *form = statement->form;
    int count = form_operand_count(form);
    Bindings bindings = {0};
    for (int k = 0; k < count; k++) {
        Value *operand = operand_of(walk, statement, k);
        if (!term_match(signature_term(form->shapes, k), operand->shapes[call], statement->dim,
                        &bindings) ||
            (value_has(statement, NOT_EMPTY) && !shape_elements(operand->shapes[call]))) {
            return false;
        }
        if (form->dtypes[k] == 'k' &&
            !(operand->index_bounds[call] = bindings_size(&bindings, 'n'))) {
            return false;
        }
    }
    return term_build(signature_term(form->shapes, count), &bindings, &statement->shapes[call]);
}

/* C leaves open what a float becomes in an integer that cannot hold it, so only a form that has
 * first bounded it may convert one. */
static bool converts_safely(const Value *statement, ElementType from) {
    return !strstr(statement->form->text, "$t") || value_has(statement, NO_NAN) ||
           !element_is_floating(from) || element_is_floating(statement->named_dtype);
}

static bool infer_dtype(Walk *walk, Value *statement) {
    const char *signature = statement->form->dtypes;
    ElementType first = operand_of(walk, statement, 0)->dtype;
    Typed operands[MOST_OPERANDS];
    for (int k = 0; k < value_operand_count(statement); k++) {
        const Value *operand = operand_of(walk, statement, k);
        bool holds_indices = !operand->form && operand->content == CONTENT_INDICES;
        if (!dtype_suits(signature[k], operand->dtype, first) ||
            holds_indices != (signature[k] == 'k') || value_has(operand, WRITES)) {
            return false;
        }
        operands[k] = (Typed){operand->dtype, operand->shapes[0].rank > 0};
    }
    statement->dtype = dtype_of_result(signature, operands, statement->named_dtype);
    return converts_safely(statement, first);
}

static Memory join_operands(const Walk *walk, const Value *statement) {
    Memory joined = {0};
    for (int k = 0; k < value_operand_count(statement); k++) {
        const Memory *memory = &walk->memories[operand_of(walk, statement, k)->memory];
        joined.needs_gradient |= memory->needs_gradient;
        joined.may_hold_nan |= memory->may_hold_nan;
    }
    return joined;
}

static bool is_defined_on(const Value *statement, Memory operands) {
    return !(operands.may_hold_nan && value_has(statement, NO_NAN)) &&
           !(operands.needs_gradient && value_has(statement, NO_GRADIENT)) &&
           !(operands.needs_gradient && operands.may_hold_nan &&
             value_has(statement, NO_NAN_TRAINS));
}

static bool may_write(const Walk *walk, const Value *statement, Memory operands) {
    const Value *target = operand_of(walk, statement, 0);
    bool is_input = !walk->program->values[target->memory].form;
    bool ok =
        !walk->is_read_only[statement->operands[0]] && !walk->memories[target->memory].is_frozen &&
        dtype_fits_into(statement->dtype, target->dtype) && !(is_input && operands.needs_gradient);
    for (int k = 1; k < value_operand_count(statement); k++) {
        ok &= operand_of(walk, statement, k)->memory != target->memory;
    }
    return ok;
}

/* The graph before a break may save any value of its own for the backward pass. */
static void freeze_for_break(Walk *walk, int index) {
    const Value *values = walk->program->values;
    bool trains = false;
    for (int i = 0; i < index; i++) {
        trains |= values[i].part == values[index].part && walk->memories[i].needs_gradient;
    }
    for (int i = 0; trains && i < index; i++) {
        walk->memories[i].is_frozen |= values[i].part == values[index].part;
    }
}

static void note_effects(Walk *walk, int index, Memory operands) {
    Value *statement = &walk->program->values[index];
    bool is_alias = value_has(statement, VIEW | WRITES);
    bool is_floating = element_is_floating(statement->dtype);
    bool saves = operands.needs_gradient && !value_has(statement, SAVES_NOTHING);
    statement->memory = is_alias ? operand_of(walk, statement, 0)->memory : index;
    walk->is_read_only[index] =
        value_has(statement, READ_ONLY) || (is_alias && walk->is_read_only[statement->operands[0]]);
    Memory *own = &walk->memories[statement->memory];
    own->needs_gradient |= is_floating && operands.needs_gradient;
    own->may_hold_nan |= is_floating && (operands.may_hold_nan || value_has(statement, MAKES_NAN));
    own->is_frozen |= saves || value_has(statement, MAY_COPY);
    for (int k = 0; saves && k < value_operand_count(statement); k++) {
        walk->memories[operand_of(walk, statement, k)->memory].is_frozen = true;
    }
    if (value_has(statement, BREAKS)) {
        freeze_for_break(walk, index);
    }
}

static bool admit_statement(Walk *walk, int index) {
    Value *statement = &walk->program->values[index];
    bool ok = infer_dtype(walk, statement);
    for (int call = 0; ok && call < walk->program->call_count; call++) {
        ok = infer_shape(walk, statement, call);
    }
    Memory operands = join_operands(walk, statement);
    ok = ok && is_defined_on(statement, operands) &&
         (!value_has(statement, WRITES) ||
          (!statement->is_output && may_write(walk, statement, operands)));
    note_effects(walk, index, operands);
    return ok;
}

bool rules_apply(Program *program) {
    Walk walk = {.program = program};
    bool ok = true;
    for (int i = 0; ok && i < program->count; i++) {
        const Value *value = &program->values[i];
        ok = value->form ? admit_statement(&walk, i) : admit_input(&walk, i);
        for (int call = 0; ok && call < program->call_count; call++) {
            ok = shape_elements(value->shapes[call]) <= MOST_ELEMENTS;
        }
    }
    return ok;
}
