/* Triage, shards and the report files. */
#include "base/memory.h"
#include "harness/cli/tests/scenario.h"

#include "base/tests/testing.h"

static const Scenario triage[] = {
    {"a known failure passes",
     "put cases/bad.yaml 'command: \"false\"' 'expect: {exit: 0}' 'golden: false'\n"
     "echo 'xfail: known' >>cases/bad.yaml",
     "fusecheck run",
     0,
     {"XFAIL", "1 passed"}},
    {"a known failure that passes fails",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "echo 'xfail: known' >>cases/ok.yaml",
     "fusecheck run",
     1,
     {"XPASS", "cases/ok.yaml:4"}},
    {"xfail does not excuse a wrong case",
     "put cases/a.yaml 'program: graph mul' 'expect: {fused: [[mull]]}' 'xfail: known'",
     "fusecheck run",
     2,
     {"did you mean 'mul'?"}},
    {"an unstable case does not block",
     "put cases/bad.yaml 'command: \"false\"' 'expect: {exit: 0}' 'golden: false'\n"
     "echo 'unstable: races' >>cases/bad.yaml",
     "fusecheck run",
     0,
     {"declared unstable: races", "0 passed, 1 failed"}},
    {"a retry finds a flaky case",
     "put cases/a.yaml \"command: sh -c 'test -e seen || ! touch seen'\" 'expect: {exit: 0}' "
     "'golden: false'",
     "fusecheck run --retries 2",
     0,
     {"FLAKY", "passed on attempt 2", "1 passed"}},
    {"flaky can be made to block",
     "put cases/a.yaml \"command: sh -c 'test -e seen || ! touch seen'\" 'expect: {exit: 0}' "
     "'golden: false'",
     "fusecheck run --retries 1 --fail-on-flaky",
     1,
     {"1 blocking"}},
    {"retries do not save a steady failure",
     "put cases/bad.yaml 'command: \"false\"' 'expect: {exit: 0}' 'golden: false'",
     "fusecheck run --retries 2",
     1,
     {"!FLAKY"}},
    {"a listed signature is flaky",
     "put cases/bad.yaml 'command: \"false\"' 'expect: {exit: 0}' 'golden: false'\n"
     "echo 'flaky: [found 1]' >>fusecheck.yaml",
     "fusecheck run",
     0,
     {"fusecheck.yaml:3 lists its signature"}},
    {"a failure of the baseline does not block",
     "put cases/bad.yaml 'command: \"false\"' 'expect: {exit: 0}' 'golden: false'\n"
     "! quietly fusecheck run --json base.json",
     "fusecheck run --baseline base.json",
     0,
     {"already broken on the baseline"}},
    {"times, paths and addresses do not make it new",
     "put cases/a.yaml \"command: sh -c 'echo error in /tmp/\\$\\$/x at 0x\\$\\$ after \\$\\$ ms; "
     "false'\" \\\n"
     "'expect: {exit: 0}' 'golden: false'\n"
     "! quietly fusecheck run --json base.json",
     "fusecheck run --baseline base.json",
     0,
     {0}},
    {"another failure of the same case is new",
     "put cases/a.yaml 'program: graph a; graph b' 'expect: {graphs: 1}' 'golden: false'\n"
     "! quietly fusecheck run --json base.json\n"
     "sed -i 's/graphs: 1/graphs: 1, recompiles: 1/' cases/a.yaml",
     "fusecheck run --baseline base.json",
     1,
     {0}},
    {"so is a further change to a golden",
     "put cases/a.yaml 'command: seq 3'\n"
     "put golden/scripted/a.log 0 2 3\n"
     "! quietly fusecheck run --json base.json\n"
     "sed -i s/3/4/ cases/a.yaml",
     "fusecheck run --baseline base.json",
     1,
     {0}},
    {"a baseline must be results",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put base.json '{}'",
     "fusecheck run --baseline base.json",
     2,
     {"does not hold the results"}},
    {"two runs can be compared",
     "put cases/a.yaml 'program: graph mul; test $MORE && graph add' 'expect: {graphs: 1}' "
     "'golden: false'\n"
     "quietly fusecheck run --json old.json\n"
     "! MORE=1 quietly fusecheck run --json new.json",
     "fusecheck diff old.json old.json && fusecheck diff old.json new.json",
     1,
     {"0 cases changed", "verdict: pass -> fail", "graphs: 1 -> 2", "+  graph of f: add"}},
};

static void test_triage(void **state) {
    (void)state;
    scenarios_check(triage, COUNT(triage));
}

static const Scenario shards[] = {
    {"shards cover every case once",
     "for i in 1 2 3 4 5 6 7 8; do put cases/c$i.yaml 'command: echo' 'expect: {exit: 0}' 'golden: "
     "false'; done\n"
     "for i in 1 2 3; do quietly fusecheck run --shard $i/3 --json $i.json; done",
     "fusecheck merge 1.json 2.json 3.json",
     0,
     {"8 passed, 0 failed"}},
    {"a new case moves no other",
     "for i in 1 2 3 4 5 6 7 8; do put cases/c$i.yaml 'command: echo' 'expect: {exit: 0}' 'golden: "
     "false'; done\n"
     "fusecheck list --shard 2/3 >before\n"
     "cp cases/c1.yaml cases/a.yaml",
     "fusecheck list --shard 2/3 | grep -vx a | cmp - before",
     0,
     {0}},
    {"a missing shard is noticed",
     "for i in 1 2 3 4 5 6 7 8; do put cases/c$i.yaml 'command: echo' 'expect: {exit: 0}' 'golden: "
     "false'; done\n"
     "for i in 1 2 3; do quietly fusecheck run --shard $i/3 --json $i.json; done",
     "fusecheck merge 1.json 3.json",
     2,
     {"shard 2/3 is missing"}},
    {"a repeated shard is noticed",
     "for i in 1 2 3 4 5 6 7 8; do put cases/c$i.yaml 'command: echo' 'expect: {exit: 0}' 'golden: "
     "false'; done\n"
     "for i in 1 2 3; do quietly fusecheck run --shard $i/3 --json $i.json; done",
     "fusecheck merge 1.json 2.json 2.json 3.json",
     2,
     {"shard 2/3 is repeated"}},
    {"a shard of another run is noticed",
     "for i in 1 2 3 4 5 6 7 8; do put cases/c$i.yaml 'command: echo' 'expect: {exit: 0}' 'golden: "
     "false'; done\n"
     "for i in 1 2 3; do quietly fusecheck run --shard $i/3 --json $i.json; done\n"
     "rm cases/c1.yaml\n"
     "quietly fusecheck run --shard 3/3 --json 3.json",
     "fusecheck merge 1.json 2.json 3.json",
     2,
     {"not a shard of the same run"}},
    {"merged reports are those of a whole run",
     "put cases/bad.yaml 'command: \"false\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "! quietly fusecheck run --markdown whole.md\n"
     "for i in 1 2; do quietly fusecheck run --shard $i/2 --json $i.json || :; done",
     "fusecheck merge 1.json 2.json --markdown merged.md; cmp whole.md merged.md",
     0,
     {"1 passed, 1 failed"}},
    {"Bazel's variables are honoured",
     "for i in 1 2 3 4 5 6 7 8; do put cases/c$i.yaml 'command: echo' 'expect: {exit: 0}' 'golden: "
     "false'; done\n"
     "export TEST_SHARD_STATUS_FILE=touched XML_OUTPUT_FILE=out.xml",
     "TEST_TOTAL_SHARDS=3 TEST_SHARD_INDEX=0 fusecheck run && ls touched out.xml",
     0,
     {"shard 1/3"}},
    {"but a command does not see them",
     "put cases/a.yaml 'command: env' 'golden: false' 'expect: {log: {absent: [SHARD, "
     "XML_OUTPUT]}}'",
     "TEST_TOTAL_SHARDS=1 TEST_SHARD_INDEX=0 XML_OUTPUT_FILE=out.xml fusecheck run",
     0,
     {"1 passed"}},
};

static void test_shards(void **state) {
    (void)state;
    scenarios_check(shards, COUNT(shards));
}

static const Scenario formats[] = {
    {"JUnit tells failures from errors and skips",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put cases/bad.yaml 'command: \"false\"' 'expect: {exit: 0}' 'golden: false'\n"
     "put cases/c.yaml 'x: 1'\n"
     "put cases/d.yaml 'command: x' 'skip: later'",
     "quietly fusecheck run --junit out/j.xml; cat out/j.xml",
     0,
     {"tests=\"4\" failures=\"1\" errors=\"1\" skipped=\"1\"", "<failure type=\"fail\"",
      "<error type=\"error\"", "<skipped message=\"later\""}},
    {"XML and HTML are escaped",
     "put 'cases/<b>&,:.yaml' 'command: printf \"<i>\\033%%\\n::x\\n```\\377\"'\n"
     "put 'golden/scripted/<b>&,:.log' '</pre>'",
     "quietly fusecheck run --junit j --html h; cat j h",
     0,
     {"&lt;b&gt;&amp;", "&lt;i&gt;\\x1b", "class=old>&lt;/pre&gt;", "!<b>", "!<i>", "!\033"}},
    {"Markdown is escaped, and its fences hold",
     "put 'cases/<b>&,:.yaml' 'command: printf \"<i>\\033%%\\n::x\\n```\\377\"'\n"
     "put 'golden/scripted/<b>&,:.log' '</pre>'",
     "quietly fusecheck run --markdown m; cat m",
     0,
     {"- &lt;b&gt;&amp;", "``````diff"}},
    {"annotations are escaped, and output cannot forge one",
     "put 'cases/<b>&,:.yaml' 'command: printf \"<i>\\033%%\\n::x\\n```\\377\"'\n"
     "put 'golden/scripted/<b>&,:.log' '</pre>'",
     "GITHUB_ACTIONS=true fusecheck run",
     1,
     {"::stop-commands::", "+::x",
      "::error file=cases/<b>&%2C%3A.yaml,line=1,title=<b>&%2C%3A::", "%25", "0 passed, 1 failed"}},
    {"every cause has an annotation before any has two",
     "for name in a b c; do put cases/$name.yaml 'command: \"false\"' 'golden: false' 'expect: "
     "{exit: 0}'; done\n"
     "put cases/z.yaml 'command: echo' 'golden: false' 'expect: {log: {contains: [word]}}'",
     "GITHUB_ACTIONS=true fusecheck run",
     1,
     {"title=a", "title=z", "title=b"}},
    {"HTML draws graphs and shows sources, with no network",
     "put cases/a.yaml 'program: fused mul \"<x&amp;>\"' 'expect: {graphs: 1}' 'golden: false'",
     "fusecheck run --html h && cat h",
     0,
     {"<svg", "differentiable group", "&lt;x&amp;amp;&gt;", "a &lt; b", "!http:"}},
    {"a graph's arrows follow what each of fusec's steps reads",
     "put cases/a.yaml 'program: |' '  import torch' '  f = torch.compile(lambda x: (x @ x) @ "
     "(x.t() @ x))' \\\n"
     "'inputs: {x: {shape: [2, 2]}}' 'calls: [f(x)]' 'golden: false'",
     "quietly fusecheck run --driver fusec --html h; echo arrows; grep -o 's[0-9]&#45;&gt;s[0-9]' "
     "h | uniq",
     0,
     {"arrows\ns0&#45;&gt;s2\ns1&#45;&gt;s2\n", "!gt;s1"}},
    {"a missing Graphviz is named",
     "put cases/a.yaml 'program: fused mul' 'expect: {graphs: 1}' 'golden: false'\n"
     "quietly fusecheck run --json j",
     "PATH=$BUILD_DIR/bin fusecheck merge j --html h",
     0,
     {"without Graphviz"}},
    {"a report that cannot be written is an error",
     "put cases/ok.yaml 'command: \"true\"' 'expect: {exit: 0}' 'golden: false'",
     "fusecheck run --json /dev/full",
     2,
     {"cannot write /dev/full"}},
    {"the man page and the completion know the options",
     "",
     "fusecheck manual; fusecheck completion bash",
     0,
     {".TH FUSECHECK", "\\-\\-shard I/N", "run) ", "--shard"}},
};

static void test_formats(void **state) {
    (void)state;
    scenarios_check(formats, COUNT(formats));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_triage),
        cmocka_unit_test(test_shards),
        cmocka_unit_test(test_formats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
