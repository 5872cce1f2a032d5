#include "harness/fuzz/edits.h"

#include "base/memory.h"

/* Value `index`, counted from the end, or NULL. */
static Value *from_the_end(Program *program, int index) {
    return index < program->count ? &program->values[program->count - 1 - index] : NULL;
}

static bool is_result(const Value *value) {
    return value->form && !value_has(value, WRITES);
}

/* ---- Cutting ---- */

static bool drop_parts(Program *program, int index) {
    Parts all = program_parts(program);
    Parts half = parts_first_half(all);
    Parts kept = index == 0 ? half : index == 1 ? all & ~half : all & ~(1U << (index - 2));
    program_keep_parts(program, kept ? kept : all);
    return index < 2 + MOST_PARTS;
}

/* One call without gradients compiles fastest, so this comes early. */
static bool simplify_calls(Program *program, int index) {
    enum {
        FIRST_CALL,
        LAST_CALL,
        STATIC_SIZES,
        NO_GRADIENTS,
        CHOICES
    };
    for (int i = 0; i < program->count; i++) {
        Value *value = &program->values[i];
        value->wants_gradient &= index != NO_GRADIENTS;
        value->shapes[0] = value->shapes[index == LAST_CALL ? program->call_count - 1 : 0];
    }
    program->call_count = index <= LAST_CALL ? 1 : program->call_count;
    program->is_dynamic &= index != STATIC_SIZES;
    return index < CHOICES;
}

/* Makes one statement the last, and what it made or wrote the only output. */
static bool end_at(Program *program, int index) {
    if (index >= program->count || !program->values[index].form) {
        return index < program->count;
    }
    const Value *last = &program->values[index];
    int result = is_result(last) ? index : last->memory;
    program->count = index + 1;
    for (int i = 0; i < program->count; i++) {
        program->values[i].is_output = i == result && program->values[i].form;
    }
    return true;
}

static bool drop_output_or_write(Program *program, int index) {
    Value *value = from_the_end(program, index);
    if (!value) {
        return false;
    }
    bool keeps[MOST_VALUES];
    for (int i = 0; i < program->count; i++) {
        keeps[i] = &program->values[i] != value || !value_has(value, WRITES);
    }
    value->is_output = false;
    program_remove(program, keeps);
    return true;
}

/* Replaces a statement with an input. It may have mattered only for its strides, or its NaN. */
static bool cut_off(Program *program, int index) {
    enum {
        AS_BEFORE,
        TRANSPOSED,
        SPECIAL,
        CHOICES
    };
    Value *value = from_the_end(program, index / CHOICES);
    if (!value || !is_result(value)) {
        return value != NULL;
    }
    const Value *source = program_source_of(program, value);
    bool keeps_layout = source->shapes[0].rank == value->shapes[0].rank;
    int choice = index % CHOICES;
    value->form = NULL;
    value->is_output = false;
    value->layout = choice == TRANSPOSED ? &layouts[source->layout != &layouts[1]]
                    : keeps_layout       ? source->layout
                                         : &layouts[0];
    value->content = choice == SPECIAL ? CONTENT_SPECIAL : source->content;
    for (int i = 0; i < program->count; i++) {
        value->wants_gradient |= program->values[i].wants_gradient;
    }
    return true;
}

/* Lets what used a statement use one of its operands. */
static bool bypass(Program *program, int index) {
    Value *value = from_the_end(program, index / MOST_OPERANDS);
    int k = index % MOST_OPERANDS;
    if (!value || !is_result(value) || k >= value_operand_count(value)) {
        return value != NULL;
    }
    int bypassed = (int)(value - program->values);
    for (Value *user = value + 1; user < program->values + program->count; user++) {
        for (int j = 0; j < value_operand_count(user); j++) {
            user->operands[j] =
                user->operands[j] == bypassed ? value->operands[k] : user->operands[j];
        }
    }
    Value *operand = &program->values[value->operands[k]];
    operand->is_output |= value->is_output && operand->form;
    value->is_output = false;
    return true;
}

/* A statement that only passes on strides or a gradient would make a finding look like a new one.
 */
static bool make_a_copy(Program *program, int index) {
    Value *value = from_the_end(program, index);
    if (value && is_result(value)) {
        value->form = form_of_a_copy;
    }
    return value != NULL;
}

const Edit cutting_edits[] = {
    drop_parts, simplify_calls, end_at, cut_off, drop_output_or_write, bypass, make_a_copy, NULL,
};

/* ---- Polishing ---- */

/* Sizes that are equal usually have to be, so each changes everywhere at once. */
static bool shrink_size(Program *program, int index) {
    static const int targets[] = {2, 1, 3, 9, 17, 33};
    int target = targets[index % (int)COUNT(targets)];
    int place = index / (int)COUNT(targets);
    int call = place % MOST_CALLS;
    int dim = place / MOST_CALLS % MOST_DIMS;
    const Value *chosen = from_the_end(program, place / MOST_CALLS / MOST_DIMS);
    if (!chosen || chosen->form || call >= program->call_count || dim >= chosen->shapes[0].rank) {
        return chosen != NULL;
    }
    int size = chosen->shapes[call].sizes[dim];
    for (int i = 0; target < size && i < program->count; i++) {
        Shape *shape = &program->values[i].shapes[call];
        for (int each = 0; each < shape->rank; each++) {
            shape->sizes[each] = shape->sizes[each] == size ? target : shape->sizes[each];
        }
    }
    return true;
}

static bool simplify_input(Program *program, int index) {
    enum {
        NO_TWIN,
        PLAIN,
        ORDINARY,
        USUAL_DTYPE,
        NO_GRADIENT_HERE,
        CHOICES
    };
    Value *input = from_the_end(program, index / CHOICES);
    if (!input || input->form || input->content == CONTENT_INDICES) {
        return input != NULL;
    }
    int choice = index % CHOICES;
    input->twin = choice == NO_TWIN ? NO_VALUE : input->twin;
    input->layout = choice == PLAIN ? &layouts[0] : input->layout;
    input->content = choice == ORDINARY ? CONTENT_ORDINARY : input->content;
    input->dtype = choice == USUAL_DTYPE ? ELEMENT_FLOAT32 : input->dtype;
    input->wants_gradient &= choice != NO_GRADIENT_HERE;
    return true;
}

/* An input's numbers follow from its name, so even this has to be tried. */
static bool renumber(Program *program, int index) {
    for (int i = 0; i < program->count; i++) {
        program->values[i].name = i;
    }
    return index == 0;
}

const Edit polishing_edits[] = {renumber, shrink_size, simplify_input, NULL};
