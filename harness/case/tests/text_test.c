/* Encodings, words, paths, and the edits that shrink a case. */
#include <string.h>

#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/path.h"
#include "harness/case/shrink.h"
#include "harness/case/words.h"

#include "base/tests/testing.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static void any_line_ends_give_the_same_text(void **state) {
    (void)state;
    static const struct {
        const char *rule;
        const char *bytes;
        size_t size;
    } rows[] = {
        {"no final newline", BYTES("x\n\xc3\xa9")},
        {"a mark and CRLF", BYTES("\xef\xbb\xbfx\r\n\xc3\xa9\r\n")},
        {"CR alone", BYTES("x\r\xc3\xa9\r")},
    };
    Error error;
    Text text = {0};
    for (size_t i = 0; i < COUNT(rows); i++) {
        text_truncate(&text, 0);
        if (!text_decode(rows[i].bytes, rows[i].size, &text, &error) ||
            !string_equal(text.bytes, "x\né\n")) {
            fail_msg("%s: got %s", rows[i].rule, text_string(&text));
        }
    }
    assert_false(text_decode(BYTES("x\n\xe9\n"), &text, &error));
    assert_int_equal(error.where.line, 2);
    assert_false(text_decode(BYTES("\xff\xfex\0"), &text, &error));
    assert_non_null(strstr(error.message, "UTF-16"));
    text_truncate(&text, 0);
    text_append_printable(&text, BYTES("é\r\n\t\0\033\xc0\x80\xed\xa0\x80\xc3"));
    assert_string_equal(text.bytes, "é\n\t\\x00\\x1b\\xc0\\x80\\xed\\xa0\\x80\\xc3");
    text_free(&text);
}

static void words_split_as_in_a_shell(void **state) {
    (void)state;
    Arena arena = {0};
    Strings words;
    Error error;
    Text text = {0};
    assert_true(words_split("a\\ b '' \"c\\\"\\d\" \\\n '|' $x*", &arena, &words, &error));
    strings_join(&words, &text);
    assert_string_equal(text.bytes, "a b, , c\"\\d, |, $x*");
    text_truncate(&text, 0);
    word_quote("it's $a", &text);
    assert_true(words_split(text.bytes, &arena, &words, &error));
    assert_string_equal(words.items[0], "it's $a");
    assert_string_equal(path_relative(&arena, "/a/bc", "/a/b/d"), "../b/d");
    assert_string_equal(path_relative(&arena, "/a/b/c", "/a"), "../..");
    assert_string_equal(path_relative(&arena, "/a", "/a"), ".");
    text_free(&text);
    arena_release(&arena);
}

/* Whether any one edit turns the document into one that holds this text. */
static bool some_edit_gives(const char *before, const char *wanted) {
    Arena arena = {0};
    Error error;
    const Node *document = document_parse(before, strlen(before), "a.yaml", &arena, &error);
    bool is_found = false;
    for (const Shrinker *shrink = shrinkers; *shrink; shrink++) {
        const Node *edited = NULL;
        for (size_t index = 0; (edited = (*shrink)(document, index, &arena)); index++) {
            Text text = {0};
            document_write(edited, &text);
            is_found |= strstr(text_string(&text), wanted) != NULL;
            text_free(&text);
        }
    }
    arena_release(&arena);
    return is_found;
}

static void edits_keep_programs_whole(void **state) {
    (void)state;
    static const char program[] = "program: |\n  @compile\n  def f(a):\n      b = a.b(1,\n  2)\n\n "
                                  "     return b.b + ab\n  g(')')\n  h()\n";
    static const char inputs[] = "inputs: {x: {shape: [4, 8]}, y: {shape: [8]}}";
    assert_true(some_edit_gives(program, "|\n  g(')')\n  h()\n"));
    assert_true(some_edit_gives(program, "+ ab\n  h()\n"));
    assert_true(some_edit_gives(program, "(a):\n\n      return a.b + ab\n"));
    assert_false(some_edit_gives(program, "|\n  def f"));
    assert_true(some_edit_gives(inputs, "x: {shape: [4, 2]}\n  y: {shape: [2]}"));
    assert_true(some_edit_gives(inputs, "x: {shape: [8]}\n  y: {shape: [8]}"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_line_ends_give_the_same_text),
        cmocka_unit_test(words_split_as_in_a_shell),
        cmocka_unit_test(edits_keep_programs_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
