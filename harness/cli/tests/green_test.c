/* Green means checked: each way in which a run could pass without having looked. */
#include "base/memory.h"
#include "harness/cli/tests/scenario.h"

#include "base/tests/testing.h"

/* Makes fusec send every kind of event that `run` asks for, and expects next to nothing of them. */
#define EVENTFUL_CASE                                                                              \
    "put fusecheck.yaml \"drivers: {fusec: {command: ['${DRIVER%/*}/lossy_driver.sh']}}\"\n"       \
    "put cases/a.py 'import torch' '@torch.compile(mode=\"reduce-overhead\")' 'def f(x):' \\\n"    \
    "'    y = x @ x' '    print(y)' '    return y' '@torch.compile' 'def g(x):' \\\n"              \
    "'    for i in range(2):' '        print(x)' '@torch.compile' 'def h(k):' '    return x @ x, " \
    "k+k'\n"                                                                                       \
    "put cases/a.yaml 'source: a.py' 'inputs: {x: {shape: [2, 2]}}' 'golden: false' 'calls:' \\\n" \
    "'- f(x)' '- g(x)' '- len([h(k) for k in \"abcdefghij\"])' '- 1 // 0' 'logs: recompiles' \\\n" \
    "'expect: {error: Zero, recompile_limit: true, skipped_frames: [g]}'\n"

static const Scenario lost_events[] = {
    {"any one event that is lost is an error",
     EVENTFUL_CASE,
     "LOSE=none fusecheck run && for LOSE in call result graph plan recompile recompile_limit \\\n"
     "graph_break skipped_frame cudagraph_skip log phase error; do\n"
     "    LOSE=$LOSE fusecheck run | grep -q 'a.yaml.*: the driver ' || echo unseen: $LOSE\n"
     "done",
     0,
     {"1 passed", "!unseen"}},
    {"a lost hello or done is never a pass",
     EVENTFUL_CASE
     "echo 'timeout: 0.3' >>cases/a.yaml; sed -i 's/]/], startup_timeout: 0.3/' fusecheck.yaml",
     "LOSE=done fusecheck run || LOSE=hello fusecheck run",
     2,
     {"0 passed, 1 failed", "did not say hello"}},
    {"a tally that is no mapping is an error",
     "put done '{\"event\":\"done\",\"graphs\":1,\"plans\":0,\"operations\":[],\"sent\":1}'\n"
     "put cases/a.yaml 'program: graph mul; cat done >&4; read -r more <&3' 'golden: false'",
     "fusecheck run",
     1,
     {"without a proper 'sent'"}},
};

static void test_lost_events(void **state) {
    (void)state;
    scenarios_check(lost_events, COUNT(lost_events));
}

#define OUT_OF_MEMORY_IS_FLAKY "echo 'flaky: [out of memory]' >>fusecheck.yaml\n"
#define FAILING_COMMAND                                                                            \
    "put cases/a.yaml \"command: sh -c 'echo step; echo error, out of memory; false'\""

static const Scenario excuses[] = {
    {"a flaky failure does not hide a steady one",
     "put cases/a.yaml 'program: graph mul' 'expect: {recompiles: 1, graphs: 2}' 'golden: false'\n"
     "echo 'flaky: [\"recompiles: expected\"]' >>fusecheck.yaml",
     "fusecheck run",
     1,
     {"graphs: expected 2, found 1", "!FLAKY"}},
    {"each failure may have its own rule, or be in the baseline",
     "put cases/a.yaml 'program: graph mul' 'expect: {graphs: 2}' 'golden: false'\n"
     "! quietly fusecheck run --json base.json\n"
     "sed -i 's/graphs: 2/&, recompiles: 1, graph_breaks: 1/' cases/a.yaml\n"
     "echo 'flaky: [recompiles, {pattern: \"^graph_breaks.*0$\"}]' >>fusecheck.yaml",
     "fusecheck run --baseline base.json",
     0,
     {"FLAKY"}},
    {"the output of a command that failed is no second failure",
     OUT_OF_MEMORY_IS_FLAKY FAILING_COMMAND "; put golden/scripted/a.log other",
     "fusecheck run",
     0,
     {"FLAKY"}},
    {"but its broken expectation is",
     OUT_OF_MEMORY_IS_FLAKY FAILING_COMMAND " 'golden: false' 'expect: {log: {absent: [step]}}'",
     "fusecheck run",
     1,
     {"!FLAKY"}},
    {"a failure of the baseline excuses one like it, and not two",
     "put cases/a.yaml 'command: echo a' 'golden: false' 'expect: {log: {absent: [a]}}'\n"
     "! quietly fusecheck run --json base.json; sed -i 's/\\[a/[a, a/' cases/a.yaml",
     "fusecheck run --baseline base.json",
     1,
     {"!already broken"}},
    {"a further change to a golden is new, even without diff",
     "put cases/a.yaml 'command: /usr/bin/seq 3'; put golden/scripted/a.log 0 2 3",
     "PATH=$BUILD_DIR/bin; quietly fusecheck run --json base.json\n"
     "echo 'command: /usr/bin/seq 4' >cases/a.yaml; fusecheck run --baseline base.json",
     1,
     {"cannot run diff", "!already broken"}},
    {"an expected error does not excuse an eager run that stopped sooner",
     "put cases/a.yaml 'calls: [f(), f()]' 'expect: {error: late}' 'golden: false' 'program: |' "
     "\\\n"
     "'  test $mode = eager && raises TypeError early' \\\n"
     "'  test $mode = eager || { returns 1; raises ValueError late; }'",
     "fusecheck run",
     1,
     {"only the eager run fails: TypeError: early"}},
};

static void test_excuses(void **state) {
    (void)state;
    scenarios_check(excuses, COUNT(excuses));
}

static const Scenario empty_checks[] = {
    {"upper bounds say nothing of a program that never met the compiler",
     "put cases/a.yaml 'program: returns 1' 'calls: [f()]' 'golden: false' \\\n"
     "'expect: {recompiles: 0, graph_breaks: 0, graphs: {max: 2}}'",
     "fusecheck run",
     2,
     {"the case checks nothing", "is torch.compile missing?"}},
    {"unless the case says that it means so",
     "put cases/a.yaml 'program: returns 1' 'calls: [f()]' 'golden: false' 'expect: {graphs: 0}'",
     "fusecheck run",
     0,
     {0}},
    {"a default for programs is no check of a command",
     "put cases/a.yaml 'command: echo' 'golden: false'\n"
     "echo 'defaults: {expect: {recompiles: 0}}' >>fusecheck.yaml",
     "fusecheck run",
     2,
     {"the case checks nothing"}},
    {"nor is one for commands a check of a program",
     "put cases/a.yaml 'program: graph mul' 'golden: false'\n"
     "echo 'defaults: {expect: {exit: 0}}' >>fusecheck.yaml",
     "fusecheck run",
     2,
     {"the case checks nothing"}},
    {"an eager run that compiles is no oracle",
     "put cases/a.yaml 'program: mode=compiled; graph mul; returns 1' 'calls: [f()]' 'golden: "
     "false'",
     "fusecheck run",
     1,
     {"the eager run: the driver compiled a graph"}},
    {"a second file of settings is not passed over",
     "put cases/a.yaml 'command: echo'; put fusecheck.yml 'defaults: {expect: {exit: 1}}'",
     "fusecheck list",
     2,
     {"both fusecheck.yaml and fusecheck.yml"}},
};

static void test_empty_checks(void **state) {
    (void)state;
    scenarios_check(empty_checks, COUNT(empty_checks));
}

/* Of the variants of `a`, the second fails. So does `b`, until there is a file `mended`. */
#define TWO_FAILURES                                                                               \
    "put cases/a.yaml 'command: test {N} = 1' 'matrix: {N: [1, 2]}'\n"                             \
    "put cases/b.yaml 'command: test -e ../mended'\n"                                              \
    "echo 'defaults: {golden: false, expect: {exit: 0}}' >>fusecheck.yaml\n"

static const Scenario reruns[] = {
    {"--failed does not lose a variant whose file has since been broken",
     TWO_FAILURES "! quietly fusecheck run; touch mended; echo 'expct: 1' >>cases/a.yaml",
     "fusecheck run --failed",
     2,
     {"unknown key 'expct'", "1 passed, 1 failed"}},
    {"nor the variants of a file that has since been mended",
     TWO_FAILURES "echo 'expct: 1' >>cases/a.yaml; ! quietly fusecheck run\n"
                  "touch mended; sed -i /expct/d cases/a.yaml",
     "fusecheck run --failed",
     1,
     {"2 passed, 1 failed"}},
    {"runs that end together keep each other's failures",
     "for i in $(seq 16); do put cases/$i.yaml 'command: \"false\"'; done",
     "for i in $(seq 16); do quietly fusecheck run $i & done; wait; fusecheck list --failed | wc "
     "-l",
     0,
     {"16"}},
    {"a broken file answers for its variants, and not for a folder of its name",
     "put cases/a.yaml 'expct: 1'; put cases/a/b.yaml 'command: echo'",
     "fusecheck list a/b && ! fusecheck list a/c && fusecheck list 'a[N=1]'",
     2,
     {"a/b\n", "'a/c' names no case", "unknown key 'expct'"}},
};

static void test_reruns(void **state) {
    (void)state;
    scenarios_check(reruns, COUNT(reruns));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lost_events),
        cmocka_unit_test(test_excuses),
        cmocka_unit_test(test_empty_checks),
        cmocka_unit_test(test_reruns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
