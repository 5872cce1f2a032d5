/* What docs/limits.md promises: signals, floods, broken tools, and files from other editors. */
#include "base/instructions.h"
#include "base/memory.h"
#include "harness/cli/tests/scenario.h"

#include "base/tests/testing.h"

/* A case that needs a temporary folder, and hangs once it has written the file `pid`. */
#define HANGING_CASE                                                                               \
    "put cases/hang.yaml 'program: echo $$ >pid; exec sleep 50' 'calls: [f()]' 'expect: "          \
    "{graphs: 1}'\n"
#define AWAIT_PID "until test -s pid; do sleep 0.02; done\n"
#define SOUND_CASE "put cases/ok.yaml 'program: graph mul; returns 1' 'calls: [f()]' 'golden: no'\n"

/* Like a C compiler, it keeps a temporary file, and removes it when it is told to end. */
#define TIDY_TOOL                                                                                  \
    "put tool 'trap \"rm $TMPDIR/own; exit\" TERM' ': >$TMPDIR/own' 'sleep 50 &' 'echo $$ >pid' "  \
    "wait\n"

/* Shadows a program with a script. */
#define FAKE(name, script) "put bin/" name " '#!/bin/sh' '" script "'; chmod +x bin/" name "\n"

static const Scenario signals[] = {
    {"Ctrl-C lets a driver's children clean up",
     TIDY_TOOL "put cases/a.yaml 'program: sh tool; true' 'calls: [f()]'",
     "env --default-signal=INT fusecheck run & " AWAIT_PID "kill -INT $!; wait $!",
     130,
     {"!passed"}},
    {"a command that ends politely on a timeout has still timed out",
     "put cases/tool 'trap \"exit 0\" TERM' 'while :; do :; done'\n"
     "put cases/a.yaml 'command: sh tool' 'timeout: 0.1' 'expect: {exit: 0}' 'golden: false'",
     "fusecheck run; fusecheck compare --timeout 0.1 'sh cases/tool' true",
     2,
     {"TIMEOUT a", "ran out of time"}},
    {"a descendant that leaves its process group ends with the run",
     "put cases/tool 'sleep 50 &' 'echo $! >../pid' wait\n"
     "put cases/a.yaml \"command: sh -c 'setsid sh tool & wait'\"",
     "fusecheck run & " AWAIT_PID "kill $!; wait $!; kill $(cat pid)",
     1,
     {"No such process"}},
    {"but a child that fusecheck was merely handed lives on",
     SOUND_CASE,
     "sh -c 'sleep 50 & echo $! >pid; exec fusecheck run' && grep -o '(sleep) [RS]' /proc/$(cat "
     "pid)/stat",
     0,
     {"1 passed", "(sleep)"}},
    {"the next run clears away the folder of one that was killed",
     HANGING_CASE SOUND_CASE,
     "fusecheck run hang & " AWAIT_PID "kill -KILL $! $(cat pid); wait; ls $TMPDIR\n"
     "fusecheck run ok",
     0,
     {"fusecheck-scratch-", "1 passed"}},
    {"but not that of a live run, nor a folder of the user's",
     HANGING_CASE SOUND_CASE "mkdir $TMPDIR/fusecheck-master",
     "fusecheck run hang & " AWAIT_PID "quietly fusecheck run ok; ls $TMPDIR\n"
     "kill $!; wait; rmdir $TMPDIR/fusecheck-master",
     0,
     {"fusecheck-master\nfusecheck-scratch-"}},
    {"an update that is killed leaves each golden old or new",
     "put cases/a.yaml 'command: echo new'\n"
     "put cases/b.yaml \"command: sh -c 'kill -KILL \\$PPID'\"\n"
     "put golden/scripted/a.log old; put golden/scripted/b.log old; ln golden/scripted/a.log held",
     "quietly fusecheck update -j1; cat held golden/scripted/*",
     0,
     {"old\nnew\nold\n"}},
    {"a draft of another writer with the same process number is left alone",
     "put cases/a.yaml 'command: echo one'\n"
     "mkdir -p golden/scripted; put theirs precious",
     "sh -c 'ln theirs golden/scripted/a.log.$$-0.tmp; exec fusecheck update'\n"
     "cat theirs golden/scripted/a.log",
     0,
     {"precious\none\n"}},
};

static void test_signals(void **state) {
    (void)state;
    scenarios_check(signals, COUNT(signals));
}

static const Scenario limits[] = {
    {"a command that floods is stopped at the limit, not at its timeout",
     "put cases/a.yaml 'command: yes a-line-that-never-stops-coming' 'timeout: 999'",
     "fusecheck run",
     1,
     {"output passed the limit"}},
    {"so is a flood of small events, before it fills the memory",
     "put event '{\"event\":\"log\",\"text\":\"\"}'; put cases/a.yaml 'program: yes $(cat event) "
     ">&4'",
     "fusecheck run",
     1,
     {"events passed the limit of 500000"}},
    {"a case that is too large is refused",
     "truncate -s 1T cases/a.yaml",
     "fusecheck run",
     2,
     {"cases/a.yaml is larger than the limit"}},
    {"inputs are added up before any is made",
     "put cases/a.yaml 'program: x' 'calls: [f()]' 'inputs:' \\\n"
     "'  x: {shape: [1], dtype: bool, fill: 7}' '  y: {shape: [99999, 99999]}'",
     "fusecheck run",
     2,
     {"with 'y', the inputs pass the limit"}},
    {"a scrub rule that would search for ever is refused",
     "printf '%0400000d.x' 0 >cases/out\n"
     "put cases/a.yaml 'command: cat out' 'scrub: [\"[0-9]+[.][yz]\"]'",
     "fusecheck update",
     2,
     {"cases/a.yaml:2:9: the scrub rule cannot be applied: match limit"}},
    {"a long word does not keep a failure from being signed",
     "printf '%0400000d.x\\n' 0 >cases/out; put golden/scripted/a.log old\n"
     "put cases/a.yaml \"command: sh -c 'cat out; echo \\$\\$.py'\"\n"
     "! quietly fusecheck run --json base.json",
     "fusecheck run --baseline base.json | tail -2",
     0,
     {"1 already broken"}},
    {"a filter that gives up on a name does not drop the case",
     "put cases/aaaaaaaa-b.yaml 'command: x'",
     "fusecheck list --filter '(*LIMIT_MATCH=5)^(a+)+b'",
     0,
     {"aaaaaaaa-b"}},
    {"output that cannot be written is an error",
     SOUND_CASE,
     "fusecheck list >/dev/full",
     2,
     {"cannot write the standard output"}},
    {"a record of failures that cannot be read is not an empty one",
     SOUND_CASE "mkdir -p .fusecheck/failed-scripted",
     "fusecheck run --failed",
     2,
     {"cannot read .fusecheck/failed-scripted"}},
};

static void test_limits(void **state) {
    (void)state;
    scenarios_check(limits, COUNT(limits));
}

#define CHANGED_CASE "put cases/a.yaml 'command: /bin/echo one'; put golden/scripted/a.log two\n"

static const Scenario tools[] = {
    {"a missing diff is named, and the case still fails",
     CHANGED_CASE,
     "PATH=$BUILD_DIR/bin fusecheck run",
     1,
     {"the golden differs", "cannot run diff"}},
    {"so is a diff that fails",
     CHANGED_CASE FAKE("diff", "exit 1"),
     "PATH=$PWD/bin:$PATH fusecheck run",
     1,
     {"the golden differs", "diff exited with status 1"}},
    {"a diff needs no temporary folder", CHANGED_CASE, "TMPDIR=/gone fusecheck run", 1, {"+one"}},
    {"a Graphviz that fails is named",
     "put cases/a.yaml 'program: fused mul' 'expect: {graphs: 1}' 'golden: false'\n" FAKE("dot",
                                                                                          "exit 3"),
     "PATH=$PWD/bin:$PATH fusecheck run --html h",
     0,
     {"dot exited with status 3"}},
    {"a missing hyperfine is named",
     "",
     "PATH=$BUILD_DIR/bin fusecheck compare /bin/true /bin/true",
     2,
     {"needs hyperfine"}},
    {"so is one that fails",
     FAKE("hyperfine", "echo broken >&2; exit 3"),
     "PATH=$PWD/bin:$PATH fusecheck compare true true",
     2,
     {"`hyperfine` exited with status 3: broken"}},
    {"or that times nothing",
     FAKE("hyperfine", "exit 0"),
     "PATH=$PWD/bin:$PATH fusecheck compare true true",
     2,
     {"hyperfine's results lack a timing"}},
    {"a command's words reach it through hyperfine as they are",
     "put cases/a=b '#!/bin/sh' 'printf \"[%s]\" \"$X\" \"$@\" >>../seen; echo >>../seen'\n"
     "chmod +x cases/a=b\n"
     "put cases/a.yaml 'command: [./a=b, \"true\", \"$(x); #y\", \"it'\\''s\", \"\"]' \\\n"
     "'env: {-u: 1, X: a b}' 'golden: false' 'bench: {}'",
     "quietly fusecheck bench --rounds 1 --seconds 0.01 && sort seen | uniq -d && sort -u seen | "
     "wc -l",
     0,
     {"[a b][true][$(x); #y][it's][]\n1\n"}},
};

static void test_tools(void **state) {
    (void)state;
    scenarios_check(tools, COUNT(tools));
}

/* Valgrind is called only where the processor's own counter cannot be read. */
static const Scenario counting[] = {
    {"a Valgrind that fails is named",
     FAKE("valgrind", "echo broken >&2; exit 3"),
     "PATH=$PWD/bin:$PATH fusecheck scale --sizes 1,2,4 'true {N}'",
     2,
     {"`valgrind` exited with status 3: broken"}},
    {"so is one that counts nothing",
     FAKE("valgrind", "exit 0"),
     "PATH=$PWD/bin:$PATH fusecheck scale --sizes 1,2,4 'true {N}'",
     2,
     {"valgrind counted no instructions"}},
    {"and a missing one",
     "",
     "PATH=$BUILD_DIR/bin fusecheck scale --sizes 1,2,4 '/bin/true {N}'",
     2,
     {"algrind"}},
};

static void test_counting(void **state) {
    (void)state;
    if (instruction_counter_exists()) {
        skip();
    }
    scenarios_check(counting, COUNT(counting));
}

static const Scenario files[] = {
    {"a whole suite may come from Windows",
     "put 'cases/mö del.py' 'graph mul' 'returns 1'\n"
     "put cases/a.yml 'source: mö del.py' 'calls: [f()]'\n"
     "quietly fusecheck update\n"
     "for file in cases/* fusecheck.yaml golden/scripted/a.log; do\n"
     "    case $file in *ml) to=UTF-16 ;; *) to=UTF-8 ;; esac\n"
     "    sed 's/$/\\r/' \"$file\" | head -c -2 | iconv -f UTF-8 -t $to >wide\n"
     "    mv wide \"$file\"\n"
     "done\n"
     "mv fusecheck.yaml fusecheck.yml",
     "LC_ALL=C fusecheck run && LC_ALL=tr_TR.UTF-8 fusecheck update",
     0,
     {"1 passed", "0 updated, 1 unchanged"}},
    {"a program in UTF-16, or a case in a code page, is refused by name",
     "echo 'graph mul' | iconv -f UTF-8 -t UTF-16 >cases/a.py; put cases/a.yaml 'source: a.py'\n"
     "printf 'command: echo\\ndescription: caf\\351 \\n' >cases/b.yaml",
     "fusecheck list",
     2,
     {"cases/a.py:1", "not as UTF-16", "cases/b.yaml:2", "save it as UTF-8"}},
    {"a case in UTF-16 has the same lines and columns",
     "printf 'description: é\\r\\nprogram: |\\r\\n    raises SyntaxError no 1 3' |\n"
     "iconv -f UTF-8 -t UTF-16 >cases/a.yaml",
     "fusecheck run",
     2,
     {"cases/a.yaml:3:7: SyntaxError"}},
    {"a tensor is taken from among others of any type",
     "printf '\\200\\0\\0\\0\\0\\0\\0\\0%-128s\\0\\1' >cases/t.safetensors \\\n"
     "'{\"mask\":{\"dtype\":\"F4\",\"shape\":[],\"data_offsets\":[0,1]},'\\\n"
     "'\"x\":{\"dtype\":\"BOOL\",\"shape\":[],\"data_offsets\":[1,2]}}'\n"
     "put cases/a.yaml 'program: graph mul; returns 1' 'calls: [f()]' 'golden: no' \\\n"
     "'inputs: {x: {file: t.safetensors}}'",
     "fusecheck run && sed -i s/x:/mask:/ cases/a.yaml && fusecheck run",
     2,
     {"1 passed", "'F4' is not supported"}},
    {"a golden that an editor trimmed says so",
     "put cases/a.yaml 'command: [echo, \"one \"]'; put golden/scripted/a.log one",
     "fusecheck run",
     1,
     {"only spaces, tabs or line breaks differ"}},
    {"Python is told to use UTF-8, whatever the locale",
     "put cases/a.yaml 'program: x'\n" FAKE("python3", "echo UTF8=$PYTHONUTF8 >&2"),
     "PATH=$PWD/bin:$PATH fusecheck run --driver torch",
     2,
     {"UTF8=1"}},
    {"no name opens a list in Markdown",
     "put 'cases/- a.yaml' 'command: echo'; put 'cases/1. b.yaml' 'command: echo'",
     "quietly fusecheck run --markdown m; cat m",
     0,
     {"- \\- a", "- 1\\. b"}},
    {"a name, or the reason for a skip, cannot forge an annotation",
     "put 'cases/##[error]a.yaml' 'command: x' 'skip: \"##[error]b\"'",
     "GITHUB_ACTIONS=true fusecheck run",
     2,
     {"SKIP    ##\\[error]a: ##\\[error]b", "!##["}},
    {"what update shows cannot forge an annotation either",
     "put cases/a.yaml 'command: sh -c \"echo \\##[error]x; false\"'",
     "GITHUB_ACTIONS=true fusecheck update",
     1,
     {"::stop-commands::", "##[error]x", "::fusecheck-"}},
};

static void test_files(void **state) {
    (void)state;
    scenarios_check(files, COUNT(files));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_signals), cmocka_unit_test(test_limits),
        cmocka_unit_test(test_tools),   cmocka_unit_test(test_counting),
        cmocka_unit_test(test_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
