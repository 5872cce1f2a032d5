/* The table of forms, the rules and the generator, with no compiler. */

#include "base/text.h"
#include "harness/fuzz/generator.h"
#include "harness/fuzz/rules.h"

#include "base/tests/testing.h"

static const Form *form_of(const char *text) {
    for (size_t i = 0; i < form_count; i++) {
        if (string_starts_with(forms[i].text, text)) {
            return &forms[i];
        }
    }
    fail_msg("no form starts with %s", text);
    return NULL;
}

typedef struct {
    const char *text;
    int operands[2];
} Line;

typedef struct {
    const char *rule;
    bool is_valid;
    Content content; /* of both inputs, which are values 0 and 1 */
    bool trains;     /* the first of them */
    Line lines[3];
} Row;

static bool keeps_the_rules(const Row *row) {
    Program *program = NEW(Program);
    program->call_count = 1;
    for (int i = 0; i < 2; i++) {
        program->values[program->count++] = (Value){.dtype = ELEMENT_FLOAT32,
                                                    .shapes = {{2, {3, 3}}},
                                                    .content = row->content,
                                                    .layout = &layouts[0],
                                                    .twin = NO_VALUE,
                                                    .wants_gradient = row->trains && i == 0};
    }
    for (const Line *line = row->lines; line < row->lines + COUNT(row->lines) && line->text;
         line++) {
        program->values[program->count++] =
            (Value){form_of(line->text), .operands = {line->operands[0], line->operands[1]},
                    .named_dtype = ELEMENT_INT32, .twin = NO_VALUE};
    }
    bool is_valid = rules_apply(program);
    free(program);
    return is_valid;
}

static void what_has_no_one_answer_is_refused(void **state) {
    (void)state;
    static const Row rows[] = {
        {"a write through a view", true, .lines = {{"$a.t()", {0}}, {"$a.add_($b)", {2, 1}}}},
        {"whose operand overlaps it", false, .lines = {{"$a.t()", {0}}, {"$a.add_($b)", {2, 0}}}},
        {"or that may be a copy", false, .lines = {{"$a.reshape", {0}}, {"$a.neg_", {2}}}},
        {"a write to what may have a copy", false,
         .lines = {{"$a.reshape", {0}}, {"$a.neg_", {0}}}},
        {"a write to an expansion", false, .lines = {{"$a.expand", {0}}, {"$a.neg_", {2}}}},
        {"a bounded conversion", true, .lines = {{"$a.clamp(-100", {0}}}},
        {"of NaN", false, CONTENT_SPECIAL, .lines = {{"$a.clamp(-100", {0}}}},
        {"of a logarithm", false, .lines = {{"$a.log()", {0}}, {"$a.clamp(-100", {2}}}},
        {"an unbounded one", false, .lines = {{"$a.to($t, copy", {0}}}},
        {"a write in training", true, .trains = true, {{"-$a", {0}}, {"$a.neg_", {2}}}},
        {"to a leaf", false, .trains = true, {{"$a.neg_", {0}}}},
        {"to what is saved", false, .trains = true, {{"$a * $b", {0, 1}}, {"$a.neg_", {1}}}},
        {"sizes that do not broadcast", false, .lines = {{"$a[$:::2]", {0}}, {"$a + $b", {2, 1}}}},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (keeps_the_rules(&rows[i]) != rows[i].is_valid) {
            fail_msg("row %zu: %s", i, rows[i].rule);
        }
    }
}

/* A row whose signatures cannot be met would silently never be tried. */
static void every_form_and_layout_is_soon_tried(void **state) {
    (void)state;
    Generator generator = {0};
    Map seen = {0};
    for (int batch = 0; batch < 40; batch++) {
        Program *program = generator_next(&generator);
        assert_true(rules_apply(program));
        for (int i = 0; i < program->count; i++) {
            const Value *value = &program->values[i];
            map_put_pointer(&seen, value->form ? (const void *)value->form : value->layout, &seen);
        }
        free(program);
    }
    for (size_t i = 0; i < form_count; i++) {
        if (!map_get_pointer(&seen, &forms[i])) {
            fail_msg("never tried: %s", forms[i].text);
        }
    }
    assert_int_equal(seen.entries.count, form_count + layout_count);
    map_free(&seen);
    generator_free(&generator);
}

static bool reads_overlapping_inputs(const Program *program, const Value *statement) {
    const Value *second = &program->values[statement->operands[1]];
    return value_operand_count(statement) > 1 && second->twin == statement->operands[0] &&
           second->layout->overlap;
}

static bool shows_sign_of_zeros(const Program *program, const Value *statement) {
    const Value *operand = &program->values[statement->operands[0]];
    return statement->form == form_of_a_reciprocal && operand->is_output &&
           value_has(operand, SIGNED);
}

static void what_needs_two_values_is_soon_tried_too(void **state) {
    (void)state;
    Generator generator = {0};
    int overlaps = 0;
    int signs = 0;
    for (int batch = 0; batch < 40; batch++) {
        Program *program = generator_next(&generator);
        for (int i = 0; i < program->count; i++) {
            overlaps += reads_overlapping_inputs(program, &program->values[i]);
            signs += shows_sign_of_zeros(program, &program->values[i]);
        }
        free(program);
    }
    assert_in_range(overlaps, 10, 1000);
    assert_in_range(signs, 20, 1000);
    generator_free(&generator);
}

static void a_driver_gets_no_form_that_it_lacks(void **state) {
    (void)state;
    Generator generator = {.repertoire = {.lacks = PYTHON | BREAKS}};
    for (int batch = 0; batch < 20; batch++) {
        Program *program = generator_next(&generator);
        for (int i = 0; i < program->count; i++) {
            assert_false(value_has(&program->values[i], PYTHON | BREAKS));
        }
        free(program);
    }
    generator_free(&generator);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_has_no_one_answer_is_refused),
        cmocka_unit_test(every_form_and_layout_is_soon_tried),
        cmocka_unit_test(what_needs_two_values_is_soon_tried_too),
        cmocka_unit_test(a_driver_gets_no_form_that_it_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
