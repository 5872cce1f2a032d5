#include <math.h>

#include "base/error.h"
#include "base/memory.h"

#include "base/tests/testing.h"

static void doubles_print_as_python_prints_them(void **state) {
    (void)state;
    static const struct {
        double value;
        const char *text;
    } rows[] = {
        {1, "1.0"},          {-0.0, "-0.0"},     {0.1, "0.1"},
        {1e-4, "0.0001"},    {1e-5, "1e-05"},    {1e15, "1000000000000000.0"},
        {1e16, "1e+16"},     {5e-324, "5e-324"}, {0.1 + 0.2, "0.30000000000000004"},
        {-INFINITY, "-inf"}, {NAN, "nan"},       {123456.75, "123456.75"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Text text = {0};
        text_append_double(&text, rows[i].value);
        assert_string_equal(text_string(&text), rows[i].text);
        text_free(&text);
    }
}

static void formatting_grows_the_text(void **state) {
    (void)state;
    Text text = {0};
    text_format(&text, "%s%500d", "a", 7);
    assert_int_equal(text.length, 501);
    assert_true(string_ends_with(text_string(&text), " 7"));
    text_truncate(&text, 1);
    assert_string_equal(text_string(&text), "a");
    text_free(&text);
}

static void only_a_close_word_is_suggested(void **state) {
    (void)state;
    static const char *const words[] = {"fused", "kernels", "graphs"};
    assert_string_equal(string_nearest("kernal", words, COUNT(words)), "kernels");
    assert_string_equal(string_nearest("FUSED", words, COUNT(words)), "fused");
    assert_null(string_nearest("tolerance", words, COUNT(words)));
}

static void an_error_may_quote_itself(void **state) {
    (void)state;
    Error error;
    Text text = {0};
    error_raise(&error, "TypeError", "inner");
    assert_false(error_at(&error, (Location){"a.py", 3, 5}, "outer: %s", error.message));
    error_describe(&error, &text);
    assert_string_equal(text_string(&text), "a.py:3:5: outer: inner");
    text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubles_print_as_python_prints_them),
        cmocka_unit_test(formatting_grows_the_text),
        cmocka_unit_test(only_a_close_word_is_suggested),
        cmocka_unit_test(an_error_may_quote_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
