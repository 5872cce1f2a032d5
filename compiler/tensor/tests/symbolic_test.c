#include <math.h>

#include "base/memory.h"
#include "compiler/tensor/symbolic.h"

#include "base/tests/testing.h"

typedef struct {
    Symbols *symbols;
    Size a; /* 6 */
    Size b; /* 6 */
    Size c; /* 4 */
    size_t guards_before;
} Fixture;

static int set_up(void **state) {
    Fixture *fixture = NEW(Fixture);
    fixture->symbols = symbols_new();
    fixture->a = symbols_add_size(fixture->symbols, "a", 6);
    fixture->b = symbols_add_size(fixture->symbols, "b", 6);
    fixture->c = symbols_add_size(fixture->symbols, "c", 4);
    symbols_guards(fixture->symbols, &fixture->guards_before);
    *state = fixture;
    return 0;
}

static int tear_down(void **state) {
    symbols_release(((Fixture *)*state)->symbols);
    free(*state);
    return 0;
}

static void assert_new_guards(Fixture *fixture, const char *expected) {
    size_t count;
    const SymbolGuard *guards = symbols_guards(fixture->symbols, &count);
    Text text = {0};
    for (size_t i = fixture->guards_before; i < count; i++) {
        text_append(&text, text.length ? "; " : "");
        symbol_guard_print(&guards[i], &text);
    }
    assert_string_equal(text_string(&text), expected);
    fixture->guards_before = count;
    text_free(&text);
}

static void equal_polynomials_are_one_value(void **state) {
    Fixture *f = *state;
    assert_true(size_mul(f->a, f->c) == size_mul(f->c, f->a));
    assert_true(size_mul(size_add(f->a, 1), size_sub(f->a, 1)) ==
                size_sub(size_mul(f->a, f->a), 1));
    assert_true(size_div(size_mul(size_mul(f->a, 6), f->c), size_mul(f->c, 2)) ==
                size_mul(f->a, 3));
    assert_int_equal(size_mod(size_add(size_mul(f->a, 4), 7), 4), 3);
    assert_int_equal(size_sub(f->a, f->a), 0);
    assert_false(size_known_equal(f->a, f->b));
    assert_new_guards(f, "");
}

static void only_open_questions_leave_guards(void **state) {
    Fixture *f = *state;
    assert_true(size_holds(size_mul(f->a, f->c), RELATION_GT, 3));
    assert_false(size_holds(f->a, RELATION_EQ, 1));
    assert_true(size_holds(size_add(f->a, f->c), RELATION_GT, f->a));
    assert_new_guards(f, "");

    assert_false(size_holds(f->a, RELATION_GT, 8));
    assert_false(size_holds(f->a, RELATION_GT, 8));
    assert_true(size_holds(f->a, RELATION_GE, 5));
    assert_true(size_holds(f->a, RELATION_GE, 4));
    assert_new_guards(f, "a <= 8; a >= 5");
}

static void a_guarded_equality_unifies(void **state) {
    Fixture *f = *state;
    assert_true(size_holds(f->b, RELATION_EQ, f->a));
    assert_true(size_holds(size_sub(f->a, 2), RELATION_EQ, f->c));
    assert_true(size_resolve(size_mul(f->b, f->c)) == size_mul(f->a, size_sub(f->a, 2)));
    assert_int_equal(size_fix(f->b), 6);
    assert_int_equal(size_resolve(f->c), 4);
    assert_new_guards(f, "b == a; a - 2 == c; a == 6");
}

static void settling_specialises_zero_and_one(void **state) {
    Fixture *f = *state;
    assert_true(size_is_symbolic(size_settle(size_sub(f->a, 2))));
    assert_int_equal(size_settle(size_sub(f->c, 3)), 1);
    assert_new_guards(f, "a - 2 >= 2; c - 3 == 1");
}

static void evaluation_reports_overflow_and_zero_divisors(void **state) {
    Fixture *f = *state;
    Size quotient = size_div(size_mul(f->a, f->a), size_sub(f->b, f->c));
    Number slots[16] = {{.integer = 7}, {.integer = 3}, {.integer = 5}};
    assert_true(symbols_evaluate(f->symbols, slots));
    assert_int_equal(size_evaluate(quotient, slots), -25);
    slots[2].integer = 3;
    assert_false(symbols_evaluate(f->symbols, slots));
    slots[2].integer = 5;
    slots[0].integer = INT64_C(1) << 40;
    assert_false(symbols_evaluate(f->symbols, slots));
}

static bool guards_pass(const Symbols *symbols, double value) {
    Number slots[8] = {{.real = value}};
    size_t count;
    const SymbolGuard *guards = symbols_guards(symbols, &count);
    bool pass = symbols_evaluate(symbols, slots);
    for (size_t i = 0; i < count; i++) {
        pass = pass && symbol_guard_passes(&guards[i], slots);
    }
    return pass;
}

static void a_fixed_float_admits_only_itself(void **state) {
    (void)state;
    const double values[] = {0.0, -0.0, 1.5, NAN, INFINITY};
    for (size_t fixed = 0; fixed < COUNT(values); fixed++) {
        Symbols *symbols = symbols_new();
        scalar_fix(symbols_add_scalar(symbols, "x", scalar_float(values[fixed])));
        for (size_t given = 0; given < COUNT(values); given++) {
            assert_int_equal(guards_pass(symbols, values[given]), given == fixed);
        }
        symbols_release(symbols);
    }
}

static void deep_expressions_need_no_deep_recursion(void **state) {
    Fixture *f = *state;
    Scalar rate = symbols_add_scalar(f->symbols, "rate", scalar_float(0.5));
    for (int i = 0; i < 200000; i++) {
        rate = scalar_compute(ARITHMETIC_MUL, rate, rate);
    }
    size_fix(f->a);
    Text text = {0};
    scalar_print(scalar_resolve(rate), &text);
    assert_in_range(text.length, 1, 4000);
    text_free(&text);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(equal_polynomials_are_one_value),
        TEST(only_open_questions_leave_guards),
        TEST(a_guarded_equality_unifies),
        TEST(settling_specialises_zero_and_one),
        TEST(evaluation_reports_overflow_and_zero_divisors),
        TEST(a_fixed_float_admits_only_itself),
        TEST(deep_expressions_need_no_deep_recursion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
