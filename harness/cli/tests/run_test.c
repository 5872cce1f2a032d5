/* What `fusecheck run` makes of good cases, bad cases and bad drivers. */
#include "base/memory.h"
#include "harness/cli/tests/scenario.h"

#include "base/tests/testing.h"

static const Scenario verdicts[] = {
    {"a case that holds passes",
     "put cases/a.yaml 'program: fused mul add; returns 1' 'calls: [f()]' 'expect: {graphs: 1}' "
     "'golden: false'",
     "fusecheck run",
     0,
     {"driver scripted 1.0 (cpu: native)\n1 passed, 0 failed, 0 skipped\n"}},
    {"a failure gives its line, both sides and a rerun",
     "put cases/a.yaml 'program: graph mul; graph add' 'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run",
     1,
     {"cases/a.yaml:2:10: graphs: expected 1, found 2", "rerun: fusecheck run cases/a.yaml",
      "!\033"}},
    {"values come from a separate eager run",
     "put cases/a.yaml 'program: graph mul; if test $mode = eager; then returns 1; else returns 2; "
     "fi' 'calls: [f()]' 'golden: false'",
     "fusecheck run",
     1,
     {"an output has wrong values", "expected 1, found 2"}},
    {"a script is judged by what it prints",
     "put cases/a.yaml 'program: graph mul; echo $mode' 'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run",
     1,
     {"expected eager", "found    compiled"}},
    {"an eager run that fails is not overlooked",
     "put cases/a.yaml 'program: graph mul; test $mode = compiled || raises ValueError no' "
     "'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run",
     1,
     {"only the eager run fails: ValueError: no"}},
    {"a malformed case outranks a failure, and the rest run",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put cases/bad.yaml 'command: \"false\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put cases/c.yaml 'command: x' 'expct: {}'",
     "fusecheck run",
     2,
     {"cases/c.yaml:2:1: unknown key 'expct'; did you mean 'expect'?", "1 passed, 2 failed"}},
    {"a syntax error is placed in the case file",
     "put cases/a.yaml 'golden: false' 'program: |' '    true' '    raises SyntaxError oops 2 3'",
     "fusecheck run",
     2,
     {"cases/a.yaml:4:7: SyntaxError: oops"}},
    {"an expected error passes",
     "put cases/a.yaml 'program: raises ValueError no' 'expect: {error: \"ValueError: no\"}' "
     "'golden: false'",
     "fusecheck run",
     0,
     {0}},
    {"another error than the expected one fails",
     "put cases/a.yaml 'program: raises ValueError no' 'expect: {error: yes}' 'golden: false'",
     "fusecheck run",
     1,
     {"ValueError: no", "expected an error with \"yes\""}},
    {"what cannot be observed is an error",
     "put cases/a.yaml 'program: graph mul' 'expect: {graphs: 1}' 'golden: false'",
     "OBSERVES= fusecheck run",
     2,
     {"cannot observe 'graphs'"}},
    {"a program that compiles nothing checks nothing",
     "put cases/a.yaml 'program: returns 1' 'calls: [f()]'",
     "fusecheck update",
     2,
     {"the case checks nothing"}},
    {"a command with no golden and no expectation checks nothing",
     "put cases/a.yaml 'command: echo' 'golden: false'",
     "fusecheck run",
     2,
     {"the case checks nothing"}},
    {"a run that skips everything is wrong",
     "put cases/a.yaml 'program: graph mul' 'requires: [cuda]' 'expect: {graphs: 1}' 'golden: "
     "false'",
     "fusecheck run",
     2,
     {"SKIP", "0 passed, 0 failed, 1 skipped"}},
    {"cuda runs where the driver has it",
     "put cases/a.yaml 'program: graph mul; returns 1' 'matrix: {device: [cpu, cuda]}' \\\n"
     "'inputs: {x: {shape: [1]}}' 'calls: [f(x)]' 'golden: false'",
     "DEVICES=',\"cuda\":\"emulated\"' fusecheck run",
     0,
     {"cuda: emulated", "2 passed"}},
    {"env reaches the driver, for that case alone",
     "put cases/a.yaml 'program: test $A && graph mul' 'env: {A: 1}' 'expect: {graphs: 1}' "
     "'golden: false'\n"
     "put cases/b.yaml 'program: test $A || graph mul' 'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run -j1",
     0,
     {"2 passed"}},
    {"only the case sets logs",
     "put cases/a.yaml 'command: printenv FUSEC_LOGS' 'expect: {exit: 1}' 'golden: false'",
     "FUSEC_LOGS=fusion fusecheck run",
     0,
     {0}},
    {"a param is one word, and meets no shell",
     "put cases/a.yaml 'command: printf [%s] {N}' 'params: {N: a b; $(c)}'",
     "fusecheck update && cat golden/scripted/a.log",
     0,
     {"[a b; $(c)]\n"}},
    {"a param that only sizes inputs is kept from the program, whatever its letters",
     "put cases/a.yaml 'program: |' '  import torch' '  f = torch.compile(lambda x, y=None: -x)' "
     "\\\n"
     "'inputs: {x: {shape: [N]}}' 'params: {N: 2}' 'calls: [f(x)]' 'golden: false'",
     "fusecheck run --driver fusec",
     0,
     {"1 passed"}},
    {"another driver can be the oracle",
     "put cases/a.yaml 'program: graph mul; returns ${OTHER:-2}' 'calls: [f()]' 'golden: false'",
     "fusecheck run && fusecheck run --oracle other",
     1,
     {"1 passed", "the eager run of other", "--oracle other"}},
    {"another oracle cannot speak for random numbers",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put cases/a.yaml 'program: graph randn; returns ${OTHER:-2}' 'calls: [f()]' 'golden: false'",
     "fusecheck run --oracle other",
     0,
     {"draws random numbers", "1 passed, 0 failed, 1 skipped"}},
    {"nor for a refusal that it does not share",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put cases/a.yaml 'program: test $OTHER || raises TypeError no' 'expect: {error: no}' "
     "'golden: false'",
     "fusecheck run --oracle other",
     0,
     {"tests a refusal"}},
};

static void test_verdicts(void **state) {
    (void)state;
    scenarios_check(verdicts, COUNT(verdicts));
}

static const Scenario bad_drivers[] = {
    {"a crash costs one case",
     "put cases/a.yaml 'program: echo Fatal >&2; kill -SEGV $$' 'expect: {graphs: 1}' 'golden: "
     "false'\n"
     "put cases/b.yaml 'program: graph mul' 'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run -j1",
     1,
     {"killed by signal 11", "Fatal", "1 passed, 1 failed"}},
    {"a hang costs one case, and its children end",
     "put cases/a.yaml 'program: sleep 50 & echo $! >pid; wait' 'timeout: 0.5' 'expect: {graphs: "
     "1}' 'golden: false'\n"
     "put cases/b.yaml 'program: graph mul' 'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run -j1 || ! grep -qs '(sleep) [RS]' /proc/$(cat pid)/stat",
     0,
     {"TIMEOUT a", "1 passed, 1 failed"}},
    {"an early exit is seen though a child holds the pipes",
     "put cases/a.yaml 'program: sleep 50 & exit 0' 'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run",
     1,
     {"exited with status 0 before it was done"}},
    {"garbage is an error",
     "put cases/a.yaml 'program: graph mul; send hello' 'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run",
     1,
     {"ERROR", "not JSON: 'hello'"}},
    {"a lost event is an error",
     "put cases/a.yaml 'program: graph mul; graphs=2' 'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run",
     1,
     {"sent 1 'graph' events, not 2"}},
    {"a lost call is an error",
     "put cases/a.yaml 'program: graph mul' 'calls: [f()]' 'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run",
     1,
     {"sent 0 'call' events, not 1"}},
    {"lost results are an error",
     "put cases/a.yaml 'program: graph mul; returns 1; rm $result_file' 'calls: [f()]' 'golden: "
     "false'",
     "fusecheck run",
     1,
     {"results are not usable"}},
    {"a flood of output is an error",
     "put cases/a.yaml 'program: yes' 'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run",
     1,
     {"output passed the limit"}},
    {"a flood of events is an error",
     "put cases/a.yaml 'program: cat /dev/zero >&4' 'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run",
     1,
     {"events passed the limit"}},
    {"a driver that fails as it ends fails the run",
     "put cases/a.yaml 'program: graph mul' 'expect: {graphs: 1}' 'golden: false'",
     "EXIT_STATUS=3 fusecheck run",
     1,
     {"exited with status 3 on its way out"}},
    {"a driver that cannot start is one error",
     "put cases/a.yaml 'program: x' 'expect: {graphs: 1}'\n"
     "put cases/b.yaml 'program: x' 'expect: {graphs: 1}'",
     "FUSECHECK_PYTHON=no-such-python fusecheck run --driver torch",
     2,
     {"2 cases: torch: cannot run no-such-python"}},
    {"a termination leaves no child and no file",
     "put cases/a.yaml 'program: echo $$ >pid; sleep 50' 'calls: [f()]' 'expect: {graphs: 1}'",
     "fusecheck run & until test -s pid; do sleep 0.05; done\n"
     "kill $!; wait $!; echo status $?; kill -0 $(cat pid)",
     1,
     {"status 143", "!passed"}},
};

static void test_bad_drivers(void **state) {
    (void)state;
    scenarios_check(bad_drivers, COUNT(bad_drivers));
}

static const Scenario selections[] = {
    {"a name, a variant and a path all choose",
     "put cases/d/a.yml 'command: echo {N}' 'matrix: {N: [1, 2]}'\n"
     "put cases/da.yaml 'command: x'",
     "fusecheck list 'd/a[N=2]'; cd cases; fusecheck list d/a.yml",
     0,
     {"d/a[N=2]\nd/a[N=1]\nd/a[N=2]\n", "!da"}},
    {"a path that names nothing is wrong",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'",
     "fusecheck run ok nope",
     2,
     {"'nope' names no case"}},
    {"a filter that matches nothing is wrong",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'",
     "fusecheck run --filter nope",
     2,
     {"nothing ran"}},
    {"a tag chooses",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put cases/t.yaml 'command: x' 'tags: [slow]'",
     "fusecheck list --tag slow",
     0,
     {"t\n", "!ok"}},
    {"two files cannot share a name",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "cp cases/ok.yaml cases/ok.yml",
     "fusecheck run",
     2,
     {"has the same name"}},
    {"--failed remembers across narrower runs",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put cases/bad.yaml 'command: \"false\"' 'expect: {exit: 0}' 'golden: false'\n"
     "! quietly fusecheck run\n"
     "quietly fusecheck run ok",
     "fusecheck run --failed",
     1,
     {"0 passed, 1 failed"}},
    {"an unknown option gets the nearest",
     "",
     "fusecheck run --junti x",
     2,
     {"did you mean '--junit'?"}},
    {"a shard counts from 1",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'",
     "fusecheck run --shard 0/2",
     2,
     {"a shard is I/N"}},
    {"spaces and other scripts serve in names",
     "put 'cases/ü 名/a b.yaml' 'command: echo é'\n"
     "quietly fusecheck update",
     "LC_ALL=C fusecheck run -v",
     0,
     {"PASS    ü 名/a b"}},
};

static void test_selections(void **state) {
    (void)state;
    scenarios_check(selections, COUNT(selections));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_verdicts),
        cmocka_unit_test(test_bad_drivers),
        cmocka_unit_test(test_selections),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
