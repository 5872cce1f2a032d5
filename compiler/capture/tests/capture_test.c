#include "compiler/capture/capture.h"

#include <string.h>

#include "base/memory.h"
#include "compiler/lang/tests/running.h"

#include "base/tests/testing.h"

static const TestCompiler quiet = {capture_new, capture_free, NULL};
static const TestCompiler talkative = {capture_new, capture_free, "dynamo,recompiles,graph_breaks"};

/* Each .expected file is the output of PyTorch with compilation turned off. */
static void compiled_scripts_print_what_eager_prints(void **state) {
    (void)state;
    expect_scripts_match("compiler/capture/tests/scripts", &quiet);
}

/* Every function that the top level calls is then traced, with its numbers as symbols. */
static Capture *compile_everything(Interpreter *interpreter) {
    interpreter->compiling = COMPILE_ON | COMPILE_DYNAMIC;
    return capture_new(interpreter);
}

static void tracing_keeps_pythons_meaning(void **state) {
    (void)state;
    TestCompiler everything = {compile_everything, capture_free, NULL};
    expect_scripts_match("compiler/lang/tests/scripts", &everything);
}

static size_t count_in(const char *text, const char *wanted) {
    size_t count = 0;
    for (text = strstr(text, wanted); text; text = strstr(text + 1, wanted)) {
        count++;
    }
    return count;
}

static void records_are_counted_right(void **state) {
    (void)state;
    static const char nested[] = "import torch\n"
                                 "def c(x):\n"
                                 "  print(0)\n"
                                 "def b(x): c(x)\n"
                                 "def a(x):\n"
                                 "  b(x)\n"
                                 "  b(x)\n"
                                 "for i in range(3): torch.compile(a)(i)\n";
    static const char limited[] = "import torch\n"
                                  "f = torch.compile(lambda x, s: x + len(s))\n"
                                  "for i in range(12): f(torch.ones(1), 'a' * i)\n";
    static const struct {
        const char *why;
        const char *source;
        const char *text;
        size_t count;
    } rows[] = {
        {"a break is logged once for each call stack", nested, "Graph break in c", 2},
        {"three functions and four resume frames start", nested, "start tracing", 7},
        {"each has its outcome", nested, "done tracing", 7},
        {"the limit warns once", limited, "hit the recompile limit", 1},
        {"nothing is traced past the limit", limited, "start tracing", 8},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        char *transcript = transcript_of_source(rows[i].source, &talkative);
        if (count_in(transcript, rows[i].text) != rows[i].count) {
            fail_msg("%s:\n%s", rows[i].why, transcript);
        }
        free(transcript);
    }
}

static void errors_read_as_in_an_eager_run(void **state) {
    (void)state;
    static const char *const bodies[] = {
        "return helper(x, torch.ones(3))",
        "print(x.sum().item())\n  seen.append(x)\n  print(len(seen))\n  return x[5]",
        "seen.append(1)\n  assert len(seen) < 2, f'{seen}'",
        "assert helper(x, x).sum() < 5, f'{x.tolist()}'",
        "return helper(x, x[x.long()])",
        "return x / (2 - n) + 1 / (2 - n)",
        "if n < 2:\n    y = x\n  print()\n  return y",
        "return f(x, n)",
    };
    for (size_t i = 0; i < COUNT(bodies); i++) {
        Text source = {0};
        text_format(&source,
                    "import torch\nseen = []\ndef helper(a, b):\n  return a + b\n"
                    "@torch.compile\ndef f(x, n):\n  %s\n"
                    "for n in range(3):\n  f(torch.ones(2) * n, n)\n",
                    bodies[i]);
        char *eager = transcript_of_source(source.bytes, NULL);
        char *compiled = transcript_of_source(source.bytes, &quiet);
        assert_non_null(strstr(eager, "Traceback"));
        assert_string_equal(compiled, eager);
        free(eager);
        free(compiled);
        text_free(&source);
    }
}

static void fullgraph_points_at_the_break(void **state) {
    (void)state;
    expect_in_transcript("the stack goes through the callee",
                         "import torch\n"
                         "def g(x): return 1 if x else 2\n"
                         "def f(x): return g(x)\n"
                         "torch.compile(f, fullgraph=True)(torch.ones(1))\n",
                         &quiet,
                         "  File \"t.py\", line 3, in f\n"
                         "    def f(x): return g(x)\n"
                         "  File \"t.py\", line 2, in g\n"
                         "    def g(x): return 1 if x else 2\n"
                         "                          ^ t.py:2:23\n"
                         "Unsupported: Graph break under fullgraph=True in g at t.py:2");
    expect_in_transcript("an entry with a break does not serve fullgraph",
                         "import torch\n"
                         "def f(): print()\n"
                         "torch.compile(f)()\n"
                         "torch.compile(f, fullgraph=True)()\n",
                         &quiet, "Graph break under fullgraph=True");
}

static void a_long_chain_of_sources_is_no_trouble(void **state) {
    (void)state;
    expect_in_transcript("a linked list",
                         "import torch\n"
                         "@torch.compile(fullgraph=True)\n"
                         "def reverse(node):\n"
                         "  result = None\n"
                         "  while node is not None:\n"
                         "    result, node = [node[0], result], node[1]\n"
                         "  return result\n"
                         "node = None\n"
                         "for i in range(30000): node = [i, node]\n"
                         "print(reverse(node)[0], reverse(node)[1][0])\n",
                         &quiet, "0 1\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiled_scripts_print_what_eager_prints),
        cmocka_unit_test(tracing_keeps_pythons_meaning),
        cmocka_unit_test(records_are_counted_right),
        cmocka_unit_test(errors_read_as_in_an_eager_run),
        cmocka_unit_test(fullgraph_points_at_the_break),
        cmocka_unit_test(a_long_chain_of_sources_is_no_trouble),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
