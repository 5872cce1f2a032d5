/* What excuses do not cover, what an edit must not change, and what is never lost or misread. */
#include "base/memory.h"
#include "harness/cli/tests/scenario.h"

#include "base/tests/testing.h"

#define CRASHING "put cases/a.yaml 'program: graph mul; kill -ABRT $$' 'golden: false'\n"
#define UNDECIDED                                                                                  \
    "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"                  \
    "put cases/timed.yaml 'command: echo {N}' 'scaling: {sizes: [1, 2, 4, 8], metric: time}'\n"

static const Scenario excuses[] = {
    {"nothing excuses a crash",
     CRASHING "! quietly fusecheck run --json old.json",
     "fusecheck run --baseline old.json && exit\n"
     "for excuse in 'unstable: why' 'xfail: why' 'xfail: {reason: why, failure: signal}'; do\n"
     "    sed -i 3d cases/a.yaml; echo \"$excuse\" >>cases/a.yaml; fusecheck run && exit\n"
     "done",
     1,
     {"nothing excuses a crash"}},
    {"not even a retry that passes",
     "put cases/a.yaml 'program: graph mul; test -e seen || { touch seen; kill -ABRT $$; }' \\\n"
     "'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run --retries 2",
     1,
     {"!FLAKY"}},
    {"and a crash in a retry is not hidden by the next",
     "put cases/a.yaml 'golden: false' 'expect: {exit: 0}' \\\n"
     "\"command: sh -c 'echo >>n; case \\$(wc -l <n) in 1) exit 1;; 2) kill -ABRT \\$\\$;; esac'\"",
     "fusecheck run --retries 3",
     1,
     {"signal", "!FLAKY"}},
    {"a missing module is a broken set-up",
     "put cases/a.yaml 'program: raises ModuleNotFoundError timm' 'xfail: why' 'unstable: why'",
     "fusecheck run",
     1,
     {"!XFAIL"}},
    {"an exception is what an xfail is for only if the case expects nothing else",
     "put cases/a.yaml 'program: raises RuntimeError boom' 'xfail: why'",
     "fusecheck run && echo 'expect: {graphs: 2}' >>cases/a.yaml && fusecheck run",
     1,
     {"XFAIL", "does not cover \"RuntimeError: boom\""}},
    {"an undecided check is never status 0, merged or not",
     UNDECIDED,
     "fusecheck run --json all.json; echo status $?; fusecheck merge all.json",
     3,
     {"too noisy to decide", "status 3"}},
    {"a filter does not pass over a malformed file",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put cases/bad.yaml 'comand: echo {N}' 'matrix: {N: [ok]}'",
     "fusecheck run --filter ok",
     2,
     {"bad.yaml"}},
    {"absent texts and a count of 0 do not pass for a program that was never compiled",
     "put cases/a.yaml 'program: \"true\"' 'expect: {recompiles: 0, log: {absent: [x]}}'",
     "fusecheck run",
     2,
     {"no graph was compiled"}},
};

static void test_excuses(void **state) {
    (void)state;
    scenarios_check(excuses, COUNT(excuses));
}

#define EVENTFUL                                                                                   \
    "rm fusecheck.yaml\n"                                                                          \
    "put cases/a.py 'import torch' '@torch.compile' 'def f(x):' '    y = x * 2' '    print(1)' "   \
    "\\\n"                                                                                         \
    "'    return y.to(torch.uint8)'\n"                                                             \
    "put cases/a.yaml 'source: a.py' 'logs: [recompiles, graph_breaks, capture]' 'dump: fuse' "    \
    "\\\n"                                                                                         \
    "'calls: [f(torch.ones(2)), f(torch.ones(3))]'\n"

/* As the first release wrote it, with a scrub rule that relies on its format. */
#define VERSION_1                                                                                  \
    "put cases/a.yaml 'program: fused mul; returns 1' 'calls: [f()]' \\\n"                         \
    "'scrub: [{pattern: \"(forward of f), line [0-9]+\", replace: \"$1, some line\"}]'\n"          \
    "put golden/scripted/a.log '# fusecheck golden, version 1' '' 'top level' \\\n"                \
    "'  graph of f, line 7: mul' '  forward of f, some line' '    differentiable group: mul' \\\n" \
    "'      kernel: mul' '' 'call f()' '  returns int32[1]'\n"

static const Scenario goldens[] = {
    {"moving, commenting and reformatting change no golden",
     EVENTFUL "quietly fusecheck update\n"
              "sed -i '1i # A comment.\\n' cases/a.py\n"
              "sed -i 's/y = x \\* 2/y = (\\n        x\\n        * 2)  # twice/; s/print(1)/print( "
              "1 )/' cases/a.py",
     "fusecheck run",
     0,
     {"1 passed"}},
    {"though a failure still has its line",
     EVENTFUL "echo 'expect: {graph_breaks: 0}' >>cases/a.yaml",
     "fusecheck run",
     1,
     {"graph break in f, cases/a.py:5"}},
    {"a golden of version 1 passes untouched, and update rewrites it",
     VERSION_1 "cp golden/scripted/a.log kept",
     "fusecheck run && cmp kept golden/scripted/a.log && fusecheck update && fusecheck update &&\n"
     "cat golden/scripted/a.log",
     0,
     {"1 passed", "1 updated", "1 unchanged", "version 2", "  graph of f: mul\n  forward of f\n"}},
    {"it still catches a change",
     VERSION_1 "sed -i 's/fused mul/fused mul add/' cases/a.yaml",
     "fusecheck run",
     1,
     {"-  graph of f: mul\n", "+  graph of f: mul, add\n"}},
    {"it may show a narrow dtype as version 1 stored it",
     "rm fusecheck.yaml\n"
     "put cases/a.yaml 'program: import torch' 'calls: [torch.ones(2).byte()]' 'expect: {graphs: "
     "0}'\n"
     "put golden/fusec/a.log '# fusecheck golden, version 1' '' 'call torch.ones(2).byte()' \\\n"
     "'  returns int64[2]'",
     "fusecheck run && fusecheck update && cat golden/fusec/a.log",
     0,
     {"returns uint8[2]"}},
};

static void test_goldens(void **state) {
    (void)state;
    scenarios_check(goldens, COUNT(goldens));
}

#define FAILING "put cases/a.yaml 'program: graph mul' 'expect: {graphs: 0}' 'golden: false'\n"
#define FLAG(own)                                                                                  \
    "rm fusecheck.yaml; put cases/a.py 'FLAG = " own "' 'assert FLAG is False'\n"                  \
    "put cases/a.yaml 'source: a.py' 'params: {FLAG: off}' 'expect: {graphs: 0}' 'golden: no'\n"

static const Scenario files[] = {
    {"prune keeps what is in no driver's folder",
     "put cases/a.yaml 'command: echo'; quietly fusecheck update\n"
     "put golden/notes/training.log loss; put golden/other@2/gone.log old",
     "fusecheck update --prune && fusecheck run && cat golden/notes/training.log",
     0,
     {"deleted golden/other@2/gone.log", "1 passed", "loss"}},
    {"reduce replaces no file",
     FAILING "put a.reduced.yaml mine",
     "fusecheck reduce a -o a.reduced.yaml || fusecheck reduce a; cat a.reduced.yaml",
     0,
     {"exists, and is left as it is", "wrote a.reduced-2.yaml", "mine"}},
    {"a link to a folder of cases that is gone is an error",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "ln -s ../moved cases/more",
     "fusecheck run",
     2,
     {"cases/more", "does not exist"}},
    {"off is false in params", FLAG("True"), "fusecheck run", 0, {"1 passed"}},
    {"unless the program has text there",
     FLAG("\"on\""),
     "fusecheck run",
     2,
     {"\"off\" in quotes"}},
};

static void test_files(void **state) {
    (void)state;
    scenarios_check(files, COUNT(files));
}

/* The scripted driver stands in for `torch`, and notes each backend that it is asked for. */
#define BACKENDS                                                                                   \
    "put fusecheck.yaml \"drivers: {torch: {command: ['$DRIVER']}}\"\n"                            \
    "put note 'echo \"$request\" | grep -o \"backend.:[^,]*\" >>asked || :'\n"                     \
    "put cases/a.yaml 'program: . ./note; graph mul'\n"

static const Scenario backends[] = {
    {"each backend has its own goldens, and Inductor's are the driver's",
     BACKENDS,
     "fusecheck update --backend my.module:compile && fusecheck update --backend inductor &&\n"
     "fusecheck run --driver torch && fusecheck run --backend eager; uniq asked",
     0,
     {"golden/torch+my.module.compile/a.log", "golden/torch/a.log", "1 passed",
      "the golden is missing", "update --backend eager", "\"my.module:compile\""}},
    {"a case's backend brings its driver, and the command line outranks it",
     BACKENDS "echo 'backend: own' >>cases/a.yaml",
     "fusecheck update && fusecheck update --backend other && fusecheck run --driver fusec",
     2,
     {"golden/torch+own/a.log", "golden/torch+other/a.log", "it names a backend"}},
    {"a suite may prefer one",
     BACKENDS "echo 'backend: usual' >>fusecheck.yaml",
     "fusecheck update && fusecheck run",
     0,
     {"golden/torch+usual/a.log", "backend usual"}},
    {"only torch has backends",
     BACKENDS,
     "fusecheck run --driver fusec --backend eager",
     2,
     {"--backend is for"}},
    {"a backend's name is no path",
     BACKENDS,
     "fusecheck update --backend ../x",
     2,
     {"cannot name a backend"}},
};

static void test_backends(void **state) {
    (void)state;
    scenarios_check(backends, COUNT(backends));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_excuses),
        cmocka_unit_test(test_goldens),
        cmocka_unit_test(test_files),
        cmocka_unit_test(test_backends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
