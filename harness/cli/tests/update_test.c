/* Goldens: how they are checked, written, reviewed and pruned. */
#include "base/memory.h"
#include "harness/cli/tests/scenario.h"

#include "base/tests/testing.h"

static const Scenario checks[] = {
    {"a missing golden fails",
     "put cases/a.yaml 'command: echo one'",
     "fusecheck run",
     1,
     {"the golden is missing", "fusecheck update cases/a.yaml"}},
    {"a golden shows calls, groups and results",
     "put cases/a.yaml 'program: fused mul add add; returns 1' 'calls: [f()]'\n"
     "quietly fusecheck update",
     "cat golden/scripted/a.log",
     0,
     {"# fusecheck golden, version 2\n", "  graph of f: mul, add x2\n",
      "    differentiable group: mul, add x2\n      kernel: mul, add x2\n",
      "call f()\n  returns int32[1]\n"}},
    {"an edited golden fails with a labelled diff",
     "put cases/a.yaml 'command: echo one'\n"
     "put golden/scripted/a.log two",
     "fusecheck run --color always",
     1,
     {"--- golden/scripted/a.log (expected)", "+++ this run (found)", "\033[31m-two",
      "\033[32m+one"}},
    {"a line past the end of the golden fails",
     "put cases/a.yaml 'command: seq 2'\n"
     "put golden/scripted/a.log 1",
     "fusecheck run",
     1,
     {"+2"}},
    {"so does a log that stops short of it",
     "put cases/a.yaml 'command: seq 1'\n"
     "put golden/scripted/a.log 1 2",
     "fusecheck run",
     1,
     {"-2"}},
    {"a golden may come back from Windows",
     "put cases/a.yaml 'command: echo one'\n"
     "mkdir -p golden/scripted\n"
     "printf '\\357\\273\\277one\\r\\n' >golden/scripted/a.log",
     "fusecheck run",
     0,
     {0}},
    {"paths, addresses and scrubbed text stay out",
     "put cases/a.yaml \"command: echo $(pwd -P)/x 0x7f12345678ab 12 ms\" \\\n"
     "'scrub: [{pattern: \"[0-9]+ (ms)\", replace: N $1}]'\n"
     "quietly fusecheck update",
     "cat golden/scripted/a.log",
     0,
     {"<suite>/x <address> N ms\n"}},
    {"an orphan fails",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put golden/scripted/gone.log x",
     "fusecheck run",
     1,
     {"an orphaned golden", "update --prune"}},
    {"one cause shows once, whichever check meets it",
     "put cases/a.yaml 'program: fused mul softmax' 'expect: {autodiff: {fusible: [softmax]}}'\n"
     "put cases/b.yaml 'program: fused softmax add' \n"
     "put cases/c.yaml 'program: fused exp softmax' 'expect: {fused: [[exp, softmax]]}' 'golden: "
     "false'\n"
     "quietly fusecheck update",
     "UNDIFFERENTIATED=softmax fusecheck run >out\n"
     "grep 'no differentiable' out; grep -c 'no differentiable' out",
     0,
     {"3 cases: softmax is in no differentiable group\n1\n"}},
    {"a version can have its own golden",
     "put cases/a.yaml 'program: graph v$VERSION' \n"
     "VERSION=2.1 quietly fusecheck update\n"
     "VERSION=2.10.0+cpu quietly fusecheck update --for-version\n"
     "mv golden/scripted@2.10.0 golden/scripted@2.10",
     "VERSION=2.1 fusecheck run && VERSION=2.10.0+cpu fusecheck run",
     0,
     {0}},
};

static void test_checks(void **state) {
    (void)state;
    scenarios_check(checks, COUNT(checks));
}

static const Scenario updates[] = {
    {"only goldens that differ are written",
     "put cases/a.yaml 'command: echo one'\n"
     "quietly fusecheck update\n"
     "put cases/b.yaml 'command: echo two'",
     "fusecheck update",
     0,
     {"updated golden/scripted/b.log", "1 updated, 1 unchanged", "!a.log"}},
    {"a broken expectation is never accepted",
     "put cases/a.yaml 'program: graph mul' 'expect: {graphs: 2}'",
     "fusecheck update || ls golden",
     2,
     {"1 refused"}},
    {"nor is a crash, a timeout or a known failure",
     "put cases/a.yaml 'program: exit 1' \n"
     "put cases/b.yaml 'program: sleep 9' 'timeout: 0.2'\n"
     "put cases/c.yaml 'program: graph a' 'expect: {graphs: 2}' 'xfail: known'",
     "fusecheck update || ls golden",
     2,
     {"0 updated, 0 unchanged, 3 refused"}},
    {"goldens of skipped cases are named",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put cases/a.yaml 'command: echo one'\n"
     "quietly fusecheck update\n"
     "echo 'skip: later' >>cases/a.yaml",
     "fusecheck update",
     0,
     {"left stale golden/scripted/a.log"}},
    {"review asks for each",
     "put cases/a.yaml 'command: echo one'\n"
     "put cases/b.yaml 'command: echo two'",
     "printf 'n\\ny\\n' | fusecheck update --review; ls golden/scripted",
     0,
     {"+one", "+two", "1 declined\nb.log\n"}},
    {"review without answers writes nothing",
     "put cases/a.yaml 'command: echo one'",
     "fusecheck update --review </dev/null; ls golden",
     2,
     {"1 declined"}},
    {"pruning goes by all cases, even skipped and broken ones",
     "put cases/a.yaml 'command: echo one'\n"
     "put cases/b.yaml 'command: x' 'skip: true'\n"
     "put cases/c.yaml 'commnd: x'\n"
     "for name in b 'c[N=1]' d/gone; do put \"golden/scripted/$name.log\" x; done",
     "quietly fusecheck update --prune; ls golden/scripted",
     0,
     {"a.log\nb.log\nc[N=1].log\n", "!\nd"}},
    {"a narrow prune leaves the rest",
     "put cases/a.yaml 'command: echo one'\n"
     "put golden/scripted/gone.log x",
     "fusecheck update --prune a && ls golden/scripted",
     0,
     {"gone.log"}},
    {"no link leads a write outside",
     "put cases/d/a.yaml 'command: echo one'\n"
     "put ../outside/x.log x\n"
     "mkdir -p golden/scripted\n"
     "ln -s ../../../outside golden/scripted/d",
     "fusecheck update --prune; ls ../outside",
     0,
     {"is a link", "skipped\nx.log\n"}},
    {"nor is anything written or pruned through a golden/ that is a link",
     "put cases/a.yaml 'command: echo'; put ../other/scripted/b.log precious; ln -s ../other "
     "golden",
     "fusecheck update --prune; echo status $?; ls golden/scripted; cat golden/scripted/*",
     0,
     {"golden is a link", "status 2\nb.log\nprecious"}},
    {"the record of failures is not written through a link",
     "put cases/a.yaml 'command: \"false\"'; put .gitignore precious; ln -s . .fusecheck",
     "quietly fusecheck run; cat .gitignore",
     0,
     {"precious"}},
    {"a scaling case that asks for a golden gets one",
     "put fusecheck.yaml \"drivers: {fusec: {command: [sh, '${DRIVER%/*}/reciting_driver.sh']}}\"\n"
     "put settings ''; put cases/a.yaml 'program: N = 1' 'calls: [f()]' 'golden: true' \\\n"
     "'scaling: {sizes: [1, 2, 4]}'",
     "fusecheck update && fusecheck run",
     0,
     {"1 updated", "1 passed"}},
    {"a linked golden is replaced, not written through",
     "put cases/a.yaml 'command: echo one'\n"
     "put ../kept precious\n"
     "mkdir -p golden/scripted\n"
     "ln -s ../../../kept golden/scripted/a.log\n"
     "quietly fusecheck update",
     "cat ../kept golden/scripted/a.log",
     0,
     {"precious\none\n"}},
    {"no variant's name leads outside",
     "put cases/a.yaml 'command: echo {N}' 'matrix: {N: [/../../../x]}'\n"
     "quietly fusecheck update",
     "ls golden/scripted",
     0,
     {"a[N=%2F..%2F..%2F..%2Fx].log"}},
    {"the draft that a killed update left is cleared away",
     "put cases/a.yaml 'command: echo one'\n"
     "put golden/scripted/a.log.$(sh -c 'echo $$')-0.tmp half",
     "quietly fusecheck update; ls golden/scripted",
     0,
     {"a.log\n", "!.tmp"}},
    {"two updates can share a suite",
     "put cases/a.yaml 'command: seq {N}' \"matrix: {N: [$(seq -s, 20)]}\"",
     "quietly fusecheck update & quietly fusecheck update && wait $! && fusecheck run",
     0,
     {"20 passed"}},
    {"a full disk leaves the old golden",
     "put cases/a.yaml 'command: seq 9999'\n"
     "put golden/scripted/a.log old",
     "(ulimit -f 1; fusecheck update); ls golden/scripted; cat golden/scripted/*",
     0,
     {"cannot write", "skipped\na.log\nold\n"}},
};

static void test_updates(void **state) {
    (void)state;
    scenarios_check(updates, COUNT(updates));
}

static const Scenario new_cases[] = {
    {"a draft holds what was seen, and passes",
     "put m.py 'fused mul add'",
     "fusecheck new m.py && fusecheck run",
     0,
     {"source: ../m.py", "graphs: 1", "fusible: [mul, add]", "fused: [[mul, add]]", "1 passed"}},
    {"a draft replaces no case",
     "put m.py 'fused mul'\n"
     "put cases/m.yaml precious",
     "fusecheck new m.py || cat cases/m.yaml",
     0,
     {"exists", "precious"}},
    {"a script that compiles nothing is not drafted",
     "put m.py true",
     "fusecheck new m.py",
     2,
     {"compiled nothing"}},
    {"init replaces no suite", "", "fusecheck init", 2, {"fusecheck.yaml exists"}},
    {"reduction keeps the failure and nothing else",
     "put cases/a.yaml 'program: |' '  echo one' '  graph mul' '  echo two' '  graph add' \\\n"
     "'expect: {graphs: 1, recompiles: 0}' 'xfail: known'",
     "quietly fusecheck reduce a && mv a.reduced.yaml cases/a.yaml\n"
     "cat cases/a.yaml; fusecheck run",
     1,
     {"program: |\n  graph mul\n  graph add\n", "graphs: expected 1, found 2", "!recompiles"}},
    {"a case that passes is not reduced",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'",
     "fusecheck reduce ok",
     2,
     {"does not fail"}},
};

static void test_new_cases(void **state) {
    (void)state;
    scenarios_check(new_cases, COUNT(new_cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_checks),
        cmocka_unit_test(test_updates),
        cmocka_unit_test(test_new_cases),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
