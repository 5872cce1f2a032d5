#include <string.h>

#include "base/memory.h"
#include "harness/case/tests/scratch_suite.h"

#include "base/tests/testing.h"

static void faults_have_a_place_and_a_cause(void **state) {
    static const struct {
        const char *text;
        const char *fault;
    } rows[] = {
        {"program: a\ntimeout: 1\ntimeout: 2",
         "a.yaml:3:1: duplicate key 'timeout'; the first is on line 2"},
        {"program: a\nexpect: {graph: 1}",
         "a.yaml:2:10: unknown key 'graph'; did you mean 'graphs'?"},
        {"program: a\nexpect: {graphs: many}",
         "a.yaml:2:18: 'graphs' must be a whole number, not 'many'"},
        {"program: a\nexpect:\n  graphs:", "'graphs' has no value"},
        {"program: a\nexpect: {graphs: {min: 2, max: 1}}", "'max' must be at least 2"},
        {"program: a\nexpect: {graphs: {min: 0}}", "checks nothing"},
        {"program: a\nexpect: {autodiff: {fusible: []}}", "checks nothing"},
        {"program: a\nexpect: {apart: [[add]]}", "checks nothing"},
        {"program: a\nexpect: {log: {contains: ['']}}", "empty text"},
        {"program: a\nexpect: {fused: [mul, add]}", "a list of lists"},
        {"program: a\nexpect: {exit: 1}", "'exit' does not apply to a program"},
        {"command: a\nexpect: {graphs: 1}", "'graphs' does not apply to a command"},
        {"command: a | b", "a.yaml:1:10: '|' needs a shell"},
        {"command: a 'b", "never closed"},
        {"command: a\nparams: {N: 1}", "the command has no {N}"},
        {"command: a\nprogram: b", "exactly one of"},
        {"", "exactly one of"},
        {"- a", "must be a mapping"},
        {"source: gone.py", "a.yaml:1:9: cannot read gone.py"},
        {"program: a\nversion: 2\nnovelty: 1", "reads only version 1"},
        {"program: a\ncalls: [f(x, y)]", "put it in quotes"},
        {"program: a\ncalls:\n- f({'a': 1})", "in quotes, if it holds ': '"},
        {"program: a\ninputs: {x: {shape: [1]}}", "no 'calls'"},
        {"program: a\ninputs: {x: {dtype: float32}}", "needs the key 'shape'"},
        {"program: a\ninputs: {x: {shape: [1], dtype: flaot32}}", "did you mean 'float32'?"},
        {"program: a\ninputs: {x: {shape: [1], fill: 1, range: [0, 1]}}",
         "both 'fill' and 'range'"},
        {"program: a\nmatrix: {N: []}", "nothing would run"},
        {"program: a\nmatrix: {N: [1, 1]}", "makes a[N=1] twice"},
        {"program: a\nrequires: [gpu]", "unknown requirement 'gpu'"},
        {"program: a\ndrivers: {troch: {skip: a}}", "did you mean 'torch'?"},
        {"program: a\ndrivers: {torch: {expect: {graph: 1}}}", "did you mean 'graphs'?"},
        {"program: a\nscrub: ['(']", "not a regular expression"},
        {"program: a\nscaling: {sizes: [2, 1, 3]}", "'sizes' must be at least 3"},
        {"program: a\nbench: {max_slowdown: 0.05}", "a percentage"},
        {"program: a\nexpect:\n\tgraphs: 1", "a.yaml:3:1: YAML is indented with spaces"},
        {"program: a\n---\nprogram: b", "only one YAML document"},
        {"```yaml\nprogram: a\n```", "Markdown fence"},
        {"description:\u00a0a\nprogram: a", "no-break space"},
        {"description: a: b", "in quotes"},
        {"x-a: &a [*a]", "no anchor '&a'"},
        {"command: ! grep a b", "a.yaml:1:10: YAML takes '!' for a tag"},
        {"program: !include a.py", "YAML takes '!include' for a tag"},
        {"command: |\n  make \\\n  all\n  check\n", "goes on after a line break"},
        {"program: a\nmatrix: {device: [cpu, cuda]}", "a.yaml:2:19: the matrix's 'device' applies"},
        {"program: a\ncalls: [a]\ninputs: {x: {shape: [], dtype: bool}}\nmatrix: {dtype: "
         "[float16]}",
         "the matrix's 'dtype' applies"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        const Error *fault = scratch_cases(*state, "fusec", rows[i].text).items->fault;
        Text said = {0};
        error_describe(fault ? fault : &(Error){0}, &said);
        if (!strstr(text_string(&said), rows[i].fault)) {
            fail_msg("%s\nwanted: %s\ngot: %s", rows[i].text, rows[i].fault, text_string(&said));
        }
        text_free(&said);
    }
}

/* Appends the piece `count` times. Each '#' becomes the turn's number, and '^' the one before. */
static void append_repeated(const char *piece, int count, Text *out) {
    for (int turn = 1; turn <= count; turn++) {
        for (const char *at = piece; *at; at++) {
            if (*at == '#' || *at == '^') {
                text_format(out, "%d", turn - (*at == '^'));
            } else {
                text_append_char(out, *at);
            }
        }
    }
}

static void limits_refuse_early(void **state) {
    static const char doubling[] = "\nx-#: &# [*^, *^]";
    static const struct {
        const char *fault;
        struct {
            const char *text;
            int count;
        } pieces[5];
    } rows[] = {
        {"limit of 1000000 values", {{"x-0: &0 [a, a]", 1}, {doubling, 40}}},
        {"limit of 33554432 bytes", {{"x-0: &0 ", 1}, {"a", 9999}, {doubling, 14}}},
        {"deeper than the limit", {{"[", 100000}}},
        {"deeper than the limit", {{"x-0: &0 a", 1}, {"\nx-#: &# [*^]", 70}}},
        {"limit of 4096 keys", {{"x-#: 1\n", 4097}}},
        {"limit of 4096 variants", {{"program: a\nmatrix:", 1}, {"\n  N#: [1, 2]", 13}}},
        {"limit of 32 keys", {{"program: a\nmatrix:", 1}, {"\n  N#: [1]", 33}}},
        {"limit of 1024 bytes", {{"program: a\nmatrix: {N: [", 1}, {"a", 1024}, {"]}", 1}}},
        {"limit of 100000",
         {{"program: a\nmatrix:", 1}, {"\n  N#: [1, 2]", 12}, {"\nparams:", 1}, {"\n  P#: 1", 25}}},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Text text = {0};
        for (size_t j = 0; rows[i].pieces[j].text; j++) {
            append_repeated(rows[i].pieces[j].text, rows[i].pieces[j].count, &text);
        }
        const Error *fault = scratch_cases(*state, "fusec", text.bytes).items->fault;
        if (!fault || !strstr(fault->message, rows[i].fault)) {
            fail_msg("wanted: %s\ngot: %s", rows[i].fault, fault ? fault->message : "no fault");
        }
        text_free(&text);
    }
}

static void ordinary_spellings_are_read(void **state) {
    const Case *test = scratch_cases(*state, "fusec",
                                     "---\n"
                                     "x-small: &small {shape: [1_0], grad: True}\n"
                                     "program: |\n\n    if a:\n    \tb\n"
                                     "inputs: {x: *small, y: {<<: *small, grad: no}}\n"
                                     "calls: [f()]\n"
                                     "logs: [a, !!str b]\n"
                                     "expect: {tolerance: {rtol: 1e-5}}\n"
                                     "---\n")
                           .items;
    assert_null(test->fault);
    assert_true(test->inputs.items[0].grad && !test->inputs.items[1].grad);
    assert_true(test->expect.tolerance.rtol == 1e-5);
    assert_string_equal(test->logs, "a,b");
    Location where = case_program_place(test, 2, 4);
    assert_int_equal(where.line, 5);
    assert_int_equal(where.column, 8);
}

static void a_matrix_makes_variants(void **state) {
    Cases cases =
        scratch_cases(*state, "fusec",
                      "program: a\ncalls: [f()]\n"
                      "inputs: {x: {shape: []}, i: {shape: [], dtype: int64, device: cpu}}\n"
                      "params: {N: 0, S: [true, a\"b, '1', 1e-5, ~]}\n"
                      "matrix: {device: [cpu, cuda], dtype: [float16], N: [5, 6]}\n");
    assert_int_equal(cases.count, 4);
    const Case *test = &cases.items[2];
    assert_string_equal(test->name, "a[device=cuda,dtype=float16,N=5]");
    assert_true(test->needs_cuda && !cases.items[0].needs_cuda);
    assert_string_equal(test->inputs.items[0].device, "cuda");
    assert_string_equal(test->inputs.items[1].device, "cpu");
    assert_int_equal(test->inputs.items[0].dtype, ELEMENT_FLOAT16);
    assert_int_equal(test->inputs.items[1].dtype, ELEMENT_INT64);
    assert_string_equal(params_find(&test->params, "N")->literal, "5");
    assert_string_equal(params_find(&test->params, "S")->literal,
                        "[True, \"a\\\"b\", \"1\", 1e-05, None]");
}

static void overrides_and_defaults_go_key_by_key(void **state) {
    Suite *suite = *state;
    Error error;
    static const char defaults[] = "{timeout: 7, expect: {recompiles: 0}}";
    suite->defaults =
        document_parse(defaults, strlen(defaults), "fusecheck.yaml", &suite->arena, &error);
    const char *text = "program: a\nskip: slow\nexpect: {graphs: 1, log: {contains: [a]}}\n"
                       "drivers: {torch: {skip: false, expect: {graphs: 2, log: null}}}";
    const Case *plain = scratch_cases(suite, "fusec", text).items;
    const Case *torch = scratch_cases(suite, "torch", text).items;
    assert_null(scratch_cases(suite, "fusec", "command: a").items->fault);
    suite->defaults = NULL;
    assert_true(plain->skip && !torch->skip && torch->timeout == 7);
    assert_true(plain->expect.graphs.most == 1 && torch->expect.graphs.most == 2);
    assert_true(plain->expect.log_contains.names.count && !torch->expect.log_contains.names.count);
    assert_true(torch->expect.recompiles.where.line && torch->expect.recompiles.most == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_have_a_place_and_a_cause),
        cmocka_unit_test(limits_refuse_early),
        cmocka_unit_test(ordinary_spellings_are_read),
        cmocka_unit_test(a_matrix_makes_variants),
        cmocka_unit_test(overrides_and_defaults_go_key_by_key),
    };
    return cmocka_run_group_tests(tests, scratch_suite_open, scratch_suite_close);
}
