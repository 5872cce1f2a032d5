#include <string.h>

#include "base/memory.h"
#include "compiler/lang/tests/running.h"

#include "base/tests/testing.h"

typedef struct {
    const char *source;
    const char *place;
    const char *message;
} Refusal;

static void expect_refusals(const Refusal *rows, size_t count, const char *prefix) {
    for (size_t i = 0; i < count; i++) {
        Text wanted = {0};
        text_format(&wanted, "^ t.py:%s\nSyntaxError: %s%s", rows[i].place, prefix,
                    rows[i].message);
        expect_in_transcript(rows[i].source, rows[i].source, NULL, wanted.bytes);
        text_free(&wanted);
    }
}

static void foreign_constructs_are_named(void **state) {
    (void)state;
    static const Refusal rows[] = {
        {"class A: pass", "1:1", "'class'"},
        {"@a\nclass A: pass", "2:1", "'class'"},
        {"if 1:\n  try: pass", "2:3", "'try'"},
        {"raise x", "1:1", "'raise'"},
        {"del x", "1:1", "'del'"},
        {"def f():\n  nonlocal x", "2:3", "'nonlocal'"},
        {"def f():\n  x = yield 1", "2:7", "generators"},
        {"async def f(): pass", "1:1", "coroutines"},
        {"print((x := 1))", "1:10", "assignment expressions"},
        {"match x:\n  case 1: pass", "1:1", "'match'"},
        {"sum(v for v in w)", "1:5", "generator expressions"},
        {"x = (v for v in w)", "1:5", "generator expressions"},
        {"x = {1, 2}", "1:5", "sets"},
        {"x = {k: 1 for k in w}", "1:5", "dict comprehensions"},
        {"f(**x)", "1:3", "'**' unpacking"},
        {"x = {**y}", "1:6", "'**' unpacking"},
        {"def f(**x): pass", "1:7", "'**kwargs'"},
        {"def f(a, /): pass", "1:10", "positional-only"},
        {"for x in y: pass\nelse: pass", "2:1", "'else' after a loop"},
        {"with a as b: pass", "1:8", "'as'"},
        {"import numpy as np", "1:8", "importing 'numpy'"},
        {"import torch.optim", "1:8", "importing 'torch.optim'"},
        {"from . import x", "1:6", "relative imports"},
        {"from math import *", "1:18", "'import *'"},
        {"x = 2j", "1:5", "complex numbers"},
        {"x = b''", "1:5", "bytes"},
        {"x = 9223372036854775808", "1:5", "integers beyond 64 bits"},
        {"x = '\\0'", "1:6", "NUL"},
        {"x = '\\N{DASH}'", "1:6", "named characters"},
        {"f'{x=}'", "1:5", "'='"},
        {"f'{x:{w}}'", "1:5", "a field inside"},
    };
    expect_refusals(rows, COUNT(rows), "fusec does not support ");
}

static void mistakes_are_located(void **state) {
    (void)state;
    static const Refusal rows[] = {
        {"x = (1,\n2", "1:5", "'(' was never closed"},
        {"x = [1)", "1:7", "')' does not match the '['"},
        {"x = 1)", "1:6", "unmatched ')'"},
        {"x = 'abc\n'", "1:5", "unterminated string"},
        {"x = '''abc\\", "1:5", "unterminated string"},
        {"é = 1 $", "1:7", "invalid character '$'"},
        {"x = \xe2\x80\x9c"
         "a",
         "1:5", "invalid character"},
        {"x\xc2\xa0= 1", "1:2", "invalid character '\xc2\xa0' (U+00A0)"},
        {"x = 1__0", "1:5", "invalid number"},
        {"x = 0x", "1:5", "invalid number"},
        {"x = 012", "1:5", "a decimal integer cannot"},
        {"x = '\\x4'", "1:6", "invalid \\x escape"},
        {"x = 1 +", "1:8", "expected an expression, found the end of the line"},
        {"x = [1,,]", "1:8", "expected an expression, found ','"},
        {"if x\n  pass", "1:5", "expected ':'"},
        {"if x:\npass", "2:1", "expected an indented block"},
        {"x = 1\n  y = 2", "2:3", "expected an expression, found an unexpected indent"},
        {"if x:\n    a\n  b", "3:3", "unindent does not match"},
        {"if x:\n\ta\n        b", "3:9", "inconsistent use of tabs"},
        {"f() = 1", "1:1", "cannot assign"},
        {"*a, *b = c", "1:1", "multiple starred"},
        {"a, b += 1", "1:1", "an augmented assignment"},
        {"x = *a", "1:5", "cannot use a starred"},
        {"f(a=1, 2)", "1:8", "positional argument follows"},
        {"f(a=1, a=2)", "1:8", "keyword argument repeated"},
        {"def f(a=1, b): pass", "1:12", "non-default argument"},
        {"def f(a, a): pass", "1:10", "duplicate argument"},
        {"def f(a):\n  global a", "2:10", "name 'a' is parameter and global"},
        {"return", "1:1", "'return' outside"},
        {"for x in y:\n  def f(): break", "2:12", "'break' outside"},
        {"x = f'a{1 +}'", "1:12", "expected an expression"},
        {"x = f'{1'", "1:7", "f-string: '{' was never closed"},
        {"x = f'}'", "1:7", "f-string: a single '}'"},
    };
    expect_refusals(rows, COUNT(rows), "");
}

static void encodings_do_not_matter(void **state) {
    (void)state;
#define BYTES(text) text, sizeof(text) - 1
    static const struct {
        const char *why;
        const char *bytes;
        size_t size;
        const char *transcript;
    } rows[] = {
        {"CRLF", BYTES("if 1:\r\n\tprint('''a\r\nb''', \\\r\n1)\r\n"), "a\nb 1\n"},
        {"a byte-order mark", BYTES("\xef\xbb\xbfprint(1)"), "1\n"},
        {"UTF-16", BYTES("\xff\xfep\0r\0i\0n\0t\0(\0001\0)\0"),
         "  File \"t.py\", line 1\n"
         "SyntaxError: the byte 0xff is not UTF-8 text; save the file as UTF-8, and not as UTF-16 "
         "or in a code page\n"},
        {"nothing", BYTES(""), ""},
        {"only a comment", BYTES("  # nothing"), ""},
        {"Latin-1", BYTES("\n'\xe9'"),
         "  File \"t.py\", line 2\n"
         "SyntaxError: the byte 0xe9 is not UTF-8 text; save the file as UTF-8, and not as UTF-16 "
         "or in a code page\n"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        char *transcript =
            transcript_of(&(ProgramText){"t.py", rows[i].bytes, .size = rows[i].size}, NULL);
        if (!string_equal(transcript, rows[i].transcript)) {
            fail_msg("%s: got %s", rows[i].why, transcript);
        }
        free(transcript);
    }
}

static void nesting_is_limited(void **state) {
    (void)state;
    static const struct {
        const char *before;
        const char *repeated;
        const char *after;
        int count;
        const char *wanted;
    } rows[] = {
        {"", "(", "", 100000, "brackets are nested deeper than the limit of 200"},
        {"", "-", "1", 100000, "nested too deeply"},
        {"", "not ", "1", 100000, "nested too deeply"},
        {"", "lambda: ", "1", 100000, "nested too deeply"},
        {"", "1 if 0 else ", "1", 100000, "nested too deeply"},
        {"", "2**", "1", 100000, "nested too deeply"},
        {"x", ".a", "", 100000, "the limit of 3000"},
        {"[1 ", "for x in y ", "]", 100000, "the limit of 3000"},
        {"print(", "1+", "0)", 100000, "the limit of 3000"},
        {"print(", "1+", "0)", 2900, "2900\n"},
        {"print(len([", "1,", "]))", 100000, "100000\n"},
        {"if 0: pass\n", "elif 0: pass\n", "else: print('end')", 10000, "end\n"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Text source = {0};
        text_append(&source, rows[i].before);
        for (int repeat = 0; repeat < rows[i].count; repeat++) {
            text_append(&source, rows[i].repeated);
        }
        text_append(&source, rows[i].after);
        expect_in_transcript(rows[i].repeated, source.bytes, NULL, rows[i].wanted);
        text_free(&source);
    }
    Text blocks = {0};
    for (int depth = 0; depth < 200; depth++) {
        text_format(&blocks, "%*sif 1:\n", depth, "");
    }
    expect_in_transcript("blocks", blocks.bytes, NULL, "nested deeper than the limit of 100");
    text_free(&blocks);
}

static void parameters_replace_values(void **state) {
    (void)state;
    static const char source[] = "def M(): pass\nSIZE: int = 1\nSIZE = SIZE * 2\nprint(SIZE)";
    static const struct {
        Parameter parameter;
        const char *transcript;
    } rows[] = {
        {{"SIZE", "-21"}, "-42\n"},
        {{"SIZE", "[1.5, None]"}, "[1.5, None, 1.5, None]\n"},
        {{"SIZE", "word"}, "wordword\n"},
        {{"SIZE", "f(1)"}, "SettingError: the value of SIZE is not a Python literal: f(1)\n"},
        {{"SIZE", ""}, "SettingError: the value of SIZE is not a Python literal: \n"},
        {{"SIZ", "1"},
         "SettingError: the program has no top-level `SIZ = ...`; did you mean SIZE?\n"},
        {{"M", "1"}, "SettingError: the program has no top-level `M = ...`\n"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        ProgramText program = {"t.py", source, strlen(source), false, &rows[i].parameter, 1};
        char *transcript = transcript_of(&program, NULL);
        assert_string_equal(transcript, rows[i].transcript);
        free(transcript);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(foreign_constructs_are_named), cmocka_unit_test(mistakes_are_located),
        cmocka_unit_test(encodings_do_not_matter),      cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(parameters_replace_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
