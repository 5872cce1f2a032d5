#include "harness/fuzz/generator.h"

#include "harness/fuzz/dtypes.h"
#include "harness/fuzz/inputs.h"
#include "harness/fuzz/rules.h"

enum {
    FEWEST_STATEMENTS = 2,
    MOST_STATEMENTS = 9,
    RIVALS = 32,
    ATTEMPTS = 8, /* to find an operand */
};

/* One part, while it is written. It is a program of its own until it is done. */
typedef struct {
    Generator *generator;
    Dice *dice;
    Theme theme;
    unsigned lacks;
    Program *part;
} Draft;

/* ---- One statement ---- */

/* Views and writes are few in the table, but most faults of aliasing need one of each. */
static const Form *form_draw(const Draft *draft) {
    unsigned wanted = dice_percent(draft->dice, 88) ? 0 : VIEW | WRITES;
    for (;;) {
        const Form *form = &forms[dice_below(draft->dice, (int)form_count)];
        if (!(form->traits & draft->lacks) && (!wanted || form->traits & wanted)) {
            return form;
        }
    }
}

static bool meets(const Value *value, Need need, int dim) {
    bool ok = dtype_suits(need.dtype_letter, value->dtype, need.first_dtype) &&
              !value_has(value, WRITES) && (value->form || value->content != CONTENT_INDICES);
    for (int call = 0; ok && call < MOST_CALLS; call++) {
        Bindings bindings = need.bindings[call];
        ok = term_match(need.term, value->shapes[call], dim, &bindings);
    }
    return ok;
}

/* A first operand is mostly a recent value, so that programs are deep. */
static int find_operand(const Draft *draft, Need need, int dim, bool is_first) {
    const Program *part = draft->part;
    bool reuses = need.dtype_letter != 'k' && dice_percent(draft->dice, is_first ? 92 : 65);
    for (int attempt = 0; reuses && part->count && attempt < ATTEMPTS; attempt++) {
        int reach = is_first && attempt < 2 && dice_percent(draft->dice, 55) ? 1 : part->count;
        int index = part->count - 1 - dice_below(draft->dice, reach);
        if (meets(&part->values[index], need, is_first ? 0 : dim)) {
            return index;
        }
    }
    return NO_VALUE;
}

static int add_value(Program *part, Value value) {
    part->values[part->count] = value;
    return part->count++;
}

/* Now and then an input is passed twice, or overlaps another. */
static int twin_of(const Draft *draft, int index) {
    Value twin = draft->part->values[index];
    int percent = twin.layout && twin.layout->overlap ? 40 : 5;
    if (twin.form || twin.twin != NO_VALUE || !dice_percent(draft->dice, percent)) {
        return index;
    }
    twin.twin = index;
    return add_value(draft->part, twin);
}

static int choose_operand(const Draft *draft, Need need, int dim, int first) {
    int found = find_operand(draft, need, dim, first == NO_VALUE);
    /* An operation on one value and itself is a rare case, but always a fitting one. */
    int operand = found == NO_VALUE ? NO_VALUE : twin_of(draft, found);
    if (operand != NO_VALUE && (operand != first || dice_percent(draft->dice, 25))) {
        return operand;
    }
    Value input;
    return input_invent(draft->dice, &draft->theme, need, &input) ? add_value(draft->part, input)
                                                                  : NO_VALUE;
}

/* Adds a statement, and the inputs that it needs. Returns whether it is valid. */
static bool propose(const Draft *draft) {
    const Form *form = form_draw(draft);
    Dice *dice = draft->dice;
    Value statement = {.form = form, .twin = NO_VALUE};
    statement.seed = (uint32_t)dice_below(dice, INT32_MAX);
    statement.named_dtype = dtype_draw(dice);
    Bindings bindings[MOST_CALLS] = {0};
    Need need = {.first_dtype = draft->theme.floating, .bindings = bindings};
    for (int k = 0; k < form_operand_count(form); k++) {
        need.term = signature_term(form->shapes, k);
        need.dtype_letter = form->dtypes[k];
        statement.operands[k] =
            choose_operand(draft, need, statement.dim, k ? statement.operands[0] : NO_VALUE);
        if (statement.operands[k] == NO_VALUE) {
            return false;
        }
        const Value *operand = &draft->part->values[statement.operands[k]];
        if (k == 0) {
            need.first_dtype = operand->dtype;
            int spare = operand->shapes[0].rank - term_fixed_rank(need.term);
            statement.dim = dice_below(dice, spare + 1);
        }
        for (int call = 0; call < MOST_CALLS; call++) {
            term_match(need.term, operand->shapes[call], statement.dim, &bindings[call]);
        }
    }
    add_value(draft->part, statement);
    return rules_apply(draft->part);
}

/* Of several valid statements, adds the one that tries the most that is new. */
static void add_statement(const Draft *draft) {
    Coverage *coverage = &draft->generator->coverage;
    int start = draft->part->count;
    Dice best = {0};
    int most = -1;
    for (int rival = 0; rival < RIVALS; rival++) {
        Dice before = *draft->dice;
        int gain = propose(draft) ? coverage_gain(coverage, draft->part) : -1;
        best = gain > most ? before : best;
        most = gain > most ? gain : most;
        draft->part->count = start;
    }
    Draft replay = *draft;
    replay.dice = &best;
    if (most >= 0 && propose(&replay)) {
        coverage_note(coverage, draft->part);
    }
}

/* ---- Parts and programs ---- */

/* What would otherwise be dead, and now and then something more. Many operations pass no gradient
 * on, so a backward pass needs more to start from. */
static void choose_outputs(const Draft *draft) {
    Program *part = draft->part;
    for (int i = 0; i < part->count; i++) {
        Value *value = &part->values[i];
        for (int k = 0; k < value_operand_count(value); k++) {
            part->values[value->operands[k]].is_output = false;
        }
        Value *result = value_has(value, WRITES) ? &part->values[value->memory] : value;
        result->is_output = result->form != NULL;
    }
    for (int i = 0; i < part->count; i++) {
        Value *value = &part->values[i];
        value->is_output |= value->form && !value_has(value, WRITES) &&
                            dice_percent(draft->dice, draft->theme.trains ? 50 : 12);
    }
}

/* The two zeros are equal, so only what follows from a sign shows that it is wrong. */
static void show_sign_of_zeros(const Draft *draft) {
    Program *part = draft->part;
    int last = part->count - 1;
    if (last < 0 || part->count == MOST_VALUES_OF_A_PART || draft->theme.trains) {
        return;
    }
    Value *value = &part->values[last];
    if (value_has(value, SIGNED) && value->is_output && element_is_floating(value->dtype)) {
        add_value(part, (Value){form_of_a_reciprocal, .is_output = true, .operands = {last},
                                .twin = NO_VALUE});
        rules_apply(part);
    }
}

static void write_part(const Draft *draft) {
    int left = FEWEST_STATEMENTS + dice_below(draft->dice, MOST_STATEMENTS - FEWEST_STATEMENTS + 1);
    draft->part->count = 0;
    for (; left > 0 && draft->part->count + MOST_OPERANDS < MOST_VALUES_OF_A_PART; left--) {
        add_statement(draft);
    }
    choose_outputs(draft);
    show_sign_of_zeros(draft);
}

static void append_part(Program *program, const Program *part, int number) {
    int first = program->count;
    for (int i = 0; i < part->count; i++) {
        Value value = part->values[i];
        for (int k = 0; k < value_operand_count(&value); k++) {
            value.operands[k] += first;
        }
        value.twin += value.twin == NO_VALUE ? 0 : first;
        value.memory += first;
        value.name = first + i;
        value.part = number;
        add_value(program, value);
    }
}

/* Sizes that change make a compilation several times slower, so those programs are shorter. */
Program *generator_next(Generator *generator) {
    Dice *dice = &generator->dice;
    Program *program = NEW(Program);
    Draft draft = {generator, dice, .part = NEW(Program)};
    bool trains = dice_percent(dice, 45);
    bool sizes_change = dice_percent(dice, 15);
    draft.lacks = generator->repertoire.lacks | (dice_percent(dice, 25) ? 0 : BREAKS);
    draft.part->call_count = MOST_CALLS;
    program->call_count = sizes_change ? MOST_CALLS : 1;
    program->is_dynamic = sizes_change && dice_percent(dice, 60);
    program->on_cuda = generator->repertoire.on_cuda;
    for (int number = 0; number < (sizes_change ? MOST_PARTS / 4 : MOST_PARTS); number++) {
        draft.theme = theme_draw(dice, sizes_change, trains);
        write_part(&draft);
        append_part(program, draft.part, number);
    }
    free(draft.part);
    return program;
}

void generator_free(Generator *generator) {
    coverage_free(&generator->coverage);
}
