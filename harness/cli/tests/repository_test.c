/* gate, bisect, record and history in a git repository, end to end. The driver recites the figures
 * that each commit's file `settings` gives, so that no verdict depends on a clock. */
#include "base/memory.h"
#include "harness/cli/tests/scenario.h"

#include "base/tests/testing.h"

/* `commit TAG LINE...` commits those settings. `state` prints all that must be left alone. */
#define REPOSITORY                                                                                 \
    "export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1\n"                                   \
    "as_tester() { git -c user.name=test -c user.email=test@example.invalid \"$@\"; }\n"           \
    "commit() { tag=$1; shift; put settings \"$@\"; git add -A;"                                   \
    " as_tester commit -q --allow-empty -m \"$tag\" ${NOTE:+-m \"$NOTE\"}; git tag \"$tag\"; }\n"  \
    "state() { git status --porcelain --ignored; git diff; git diff --cached; git stash list;"     \
    " git worktree list; git for-each-ref; git count-objects; ls .git; }\n"                        \
    "put fusecheck.yaml 'driver: paper'"                                                           \
    " \"drivers: {paper: {command: [sh, '${DRIVER%/*}/reciting_driver.sh']}}\"\n"                  \
    "put cases/speed.yaml 'program: N = 1' 'calls: [f]' 'golden: false' 'params: {N: 1}'"          \
    " 'bench: {max_slowdown: 5%}'\n"                                                               \
    "put cases/whole.yaml 'program: N = 1' 'calls: [f]' 'golden: false' 'params: {N: 1}'"          \
    " 'expect: {kernels: {forward: 1}}'\n"                                                         \
    "git init -q -b main; commit first ''\n"

#define GATE "fusecheck gate --seconds 0 "
#define BUILDS                                                                                     \
    "echo 'build: [sh, -c, \"cp settings built\"]' >>fusecheck.yaml; put .gitignore built\n"

static void the_gate_takes_a_revision(void **state) {
    (void)state;
    static const Scenario scenarios[] = {
        {"an unchanged tree passes", REPOSITORY, GATE "--base HEAD", 0, {"(first)", "1 passed"}},
        {"uncommitted changes count, from any folder, and stay as they are",
         REPOSITORY "put settings 'a=1'; as_tester stash -q; put settings 'b=1'; git add -A\n"
                    "put settings 'seconds=0.002'; before=$(state)",
         "(cd cases; " GATE "--base main); s=$?; [ \"$before\" = \"$(state)\" ] && exit $s",
         1,
         {"slower than the base", "1.00 ms -> 2.00 ms"}},
        {"so they do when the gate is killed",
         REPOSITORY "put settings \"touch '$PWD/../started'; sleep 1\"; before=$(state)",
         GATE "--base HEAD & until [ -e ../started ]; do sleep 0.01; done; kill -KILL $!; wait\n"
              "rm -rf \"$TMPDIR\"/*; [ \"$before\" = \"$(state)\" ]",
         0,
         {0}},
        {"a hook's variables do not lead git to the user's index",
         REPOSITORY "commit second 'a=1'; before=$(state)",
         "GIT_INDEX_FILE=$PWD/.git/index GIT_DIR=$PWD/.git " GATE "--base first &&\n"
         "[ \"$before\" = \"$(state)\" ]",
         0,
         {"1 passed"}},
        {"the repository's one suite is found from a folder beside it",
         REPOSITORY
         "mkdir checks src; git mv cases settings fusecheck.yaml checks; commit moved ''",
         "cd src; " GATE "--base HEAD",
         0,
         {"1 passed"}},
        {"three dots mean the merge base",
         REPOSITORY "commit fast 'seconds=0.0005'; git checkout -q -b work first",
         GATE "--base main...",
         0,
         {"(first)"}},
        {"a commit message accepts a slowdown",
         REPOSITORY "NOTE='Accept-Slowdown: speed: more accurate' commit slow 'seconds=0.002'",
         GATE "--base first",
         0,
         {"accepted", "more accurate"}},
        {"but only until it is the base",
         REPOSITORY "NOTE='Accept-Slowdown: speed: why' commit slow 'seconds=0.002'\n"
                    "put settings 'seconds=0.003'",
         GATE "--base slow",
         1,
         {"slower than the base"}},
        {"a shallow clone is told what to fetch",
         REPOSITORY
         "commit second ''; git clone -q --depth 1 \"file://$PWD\" ../clone; cd ../clone",
         GATE "--base HEAD~1",
         2,
         {"shallow", "git fetch --unshallow"}},
        {"it can still gate its own commit",
         REPOSITORY
         "commit second ''; git clone -q --depth 1 \"file://$PWD\" ../clone; cd ../clone",
         GATE "--base HEAD",
         0,
         {"1 passed"}},
    };
    scenarios_check(scenarios, COUNT(scenarios));
}

static void each_side_is_prepared_by_itself(void **state) {
    (void)state;
    static const Scenario scenarios[] = {
        {"a base that cannot run its own case is no pass",
         REPOSITORY "commit needy '. ./weights'; put .git/info/exclude weights; put weights ''",
         GATE "--base HEAD",
         2,
         {"the base cannot run its own copy", "`share`"}},
        {"ignored files can be shared",
         REPOSITORY "echo 'share: [weights]' >>fusecheck.yaml; commit needy '. ./weights'\n"
                    "put .git/info/exclude weights; put weights ''",
         GATE "--base HEAD && test -f weights",
         0,
         {"1 passed"}},
        {"each side is built from its own files, and the user's tree is not",
         REPOSITORY BUILDS "commit built '[ -n \"${in:-}\" ] || { in=1; . ./built; }'\n"
                           "echo 'seconds=0.002' >>settings; before=$(state)",
         GATE "--base HEAD; s=$?; [ \"$before\" = \"$(state)\" ] && exit $s",
         1,
         {"2.00 ms"}},
        {"a build that fails is an error",
         REPOSITORY "echo 'build: [sh, -c, \"echo no compiler >&2; exit 1\"]' >>fusecheck.yaml",
         GATE "--base HEAD",
         2,
         {"the build failed", "no compiler"}},
        {"kept checkouts follow the revision",
         REPOSITORY "commit slow 'seconds=0.002'; quietly " GATE "--base slow --keep kept",
         GATE "--base first --keep kept; s=$?; [ -z \"$(git status --porcelain)\" ] && exit $s",
         1,
         {"slower than the base"}},
        {"they never go into a folder of the user's",
         REPOSITORY,
         GATE "--base HEAD --keep cases",
         2,
         {"in use for something else"}},
        {"a submodule is at the base's commit",
         REPOSITORY "git init -q inner; put inner/part 'seconds=0.001'; git -C inner add -A\n"
                    "as_tester -C inner commit -qm part; quietly commit nested '. inner/part'\n"
                    "put inner/part 'seconds=0.002'",
         GATE "--base HEAD",
         1,
         {"1.00 ms -> 2.00 ms"}},
        {"a driver that runs on no Python is not compared by it",
         REPOSITORY,
         GATE "--base-python /bin/true",
         2,
         {"only the Pythons differ"}},
        {"a shared folder may be tracked in part",
         REPOSITORY
         "echo 'share: [data]' >>fusecheck.yaml; put data/.gitkeep ''\n"
         "commit needy '. data/weights'; put .git/info/exclude weights; put data/weights ''",
         GATE "--base HEAD",
         0,
         {"1 passed"}},
        {"another Python serves the base",
         REPOSITORY "sed -i 's/{command/{python: true, command/' fusecheck.yaml\n"
                    "commit two '[ \"$FUSECHECK_PYTHON\" = /bin/true ] || seconds=0.002'",
         GATE "--base-python /bin/true",
         1,
         {"1.00 ms -> 2.00 ms"}},
    };
    scenarios_check(scenarios, COUNT(scenarios));
}

#define MODEL                                                                                      \
    "rm cases/speed.yaml; put model.py 'import torch' 'f = torch.compile(lambda x: x.sin())'\n"    \
    "printf '# line %s\\n' 1 2 3 4 5 6 7 8 9 >>model.py\n"                                         \
    "put cases/old.yaml 'source: ../model.py' 'inputs: {x: {shape: [8]}}' 'calls: [f(x)]' "        \
    "'bench: {}'\n"                                                                                \
    "commit model ''; git mv cases/old.yaml cases/new.yaml; sed -i s/model/net/ cases/new.yaml\n"

static void no_side_is_compared_with_itself(void **state) {
    (void)state;
    static const Scenario scenarios[] = {
        {"a renamed source is followed",
         REPOSITORY MODEL
         "git mv model.py net.py; sed -i 's/x.sin()/x.sin().cumsum(0).cos()/' net.py",
         GATE "--driver fusec --base HEAD",
         1,
         {"more kernels"}},
        {"one that git cannot follow is not compared",
         REPOSITORY MODEL "mv model.py net.py",
         GATE "--driver fusec --base HEAD",
         2,
         {"neither the case nor its source"}},
        {"a branch may have the suite's name",
         REPOSITORY "mkdir bench; git mv cases settings fusecheck.yaml bench; commit moved ''\n"
                    "git branch bench; put bench/settings 'seconds=0.002'",
         GATE "-C bench --base bench",
         1,
         {"(moved)"}},
        {"the tree itself is no base", REPOSITORY, GATE "--base .", 2, {"this very tree"}},
        {"a moved suite's driver does not start in the working tree",
         REPOSITORY "mkdir bench; git mv cases settings fusecheck.yaml bench",
         GATE "-C bench --base HEAD",
         2,
         {"not compared"}},
        {"a case that has lost its `bench` is named",
         REPOSITORY "cp cases/speed.yaml cases/other.yaml; sed -i /bench/d cases/speed.yaml",
         GATE "--base HEAD",
         0,
         {"base only    speed"}},
    };
    scenarios_check(scenarios, COUNT(scenarios));
}

static void the_gate_says_what_changed(void **state) {
    (void)state;
    static const Scenario scenarios[] = {
        {"a new graph break, with its line",
         REPOSITORY "put settings 'break_line=7'",
         GATE "--base HEAD",
         1,
         {"more graph breaks than the base", "what changed",
          "new: graph break in f, cases/f.py:7"}},
        {"a break that only moved is none",
         REPOSITORY "commit broken 'break_line=7'; put settings 'break_line=9'",
         GATE "--base HEAD",
         0,
         {"all as on the base"}},
        {"a lost fusion",
         REPOSITORY "put settings 'kernels=2'",
         GATE "--base HEAD",
         1,
         {"lost fusion: the base has one kernel: mul, add", "new kernel: mul"}},
        {"the kernel that took the time",
         REPOSITORY "put settings 'seconds=0.003'",
         GATE "--base HEAD",
         1,
         {"time in kernel: mul: 1.00 ms -> 3.00 ms", "!library: steady"}},
        {"compile time has a limit of its own",
         REPOSITORY "commit slow 'compile=2'; put settings 'compile=2.6'",
         GATE "--base HEAD",
         1,
         {"compiles more slowly", "2.00 s -> 2.60 s"}},
        {"and a floor",
         REPOSITORY "commit quick 'compile=0.2'; put settings 'compile=0.4'",
         GATE "--base HEAD",
         0,
         {"1 passed"}},
        {"a driver that holds its program is asked for samples",
         REPOSITORY "commit holding 'holds=1' \"log='$PWD/../requests'\"",
         GATE "--base HEAD && grep -c sample ../requests",
         0,
         {"12 pairs", "\n24\n"}},
        {"the summary has every timing",
         REPOSITORY,
         GATE "--base HEAD --markdown /dev/stdout",
         0,
         {"| speed | 1.000 | 1.000 to 1.000 | 1.05 | pass |"}},
    };
    scenarios_check(scenarios, COUNT(scenarios));
}

#define BISECT "fusecheck bisect --seconds 0 --good first "
#define NAMES(tag)                                                                                 \
    " >../out; s=$?; cat ../out; tail -n 1 ../out | grep -q $(git rev-parse " tag ") && exit $s"
#define STORY                                                                                      \
    REPOSITORY "commit a 'a=1'; commit b 'peak=2000'; commit c 'peak=2000 seconds=0.002'\n"        \
               "commit d 'peak=2000 seconds=0.002 kernels=2'\n"

static void bisect_finds_the_first_bad_commit(void **state) {
    (void)state;
    static const Scenario scenarios[] = {
        {"of a failing case, and leaves the tree alone",
         STORY "commit e 'kernels=2'; before=$(state)",
         BISECT "whole >../out; [ \"$before\" = \"$(state)\" ] && cat ../out && tail -n 1 ../out |"
                " grep -q $(git rev-parse d)",
         0,
         {"settings | 2", "  cases/whole.yaml:5", "!scratch"}},
        {"of a slowdown, whatever count rose before it",
         STORY,
         BISECT "speed" NAMES("c"),
         0,
         {"speed: slower than the base", "1.00 ms -> 2.00 ms"}},
        {"of a count, if no time rose", STORY, BISECT "--bad b speed" NAMES("b"), 0, {"more peak"}},
        {"past commits that cannot run",
         REPOSITORY "commit a 'fails=1'; commit b 'fails=1 a=1'; commit c ''; commit d 'kernels=2'",
         BISECT "whole" NAMES("d"),
         0,
         {"skip"}},
        {"unless they hide it",
         REPOSITORY "commit a 'fails=1'; commit b 'kernels=2'",
         BISECT "whole",
         3,
         {"any of these", "(b)", "(a)"}},
        {"with a case that the old commits lack",
         STORY "commit e 'kernels=2'; cp cases/whole.yaml cases/late.yaml",
         BISECT "late" NAMES("d"),
         0,
         {0}},
        {"or a change to the case itself",
         REPOSITORY "commit a ''; sed -i 's/forward: 1/forward: 3/' cases/whole.yaml; commit b ''\n"
                    "commit c 'a=1'",
         BISECT "whole" NAMES("b"),
         0,
         {0}},
        {"but not if nothing is wrong", STORY, BISECT "--bad a whole", 2, {"nothing is worse"}},
        {"or if it always was",
         STORY "commit e 'kernels=2'",
         "fusecheck bisect --good d whole",
         2,
         {"fails at the good commit too"}},
    };
    scenarios_check(scenarios, COUNT(scenarios));
}

#define RECORD "fusecheck record --seconds 0 "

static void history_keeps_figures_in_git(void **state) {
    (void)state;
    static const Scenario scenarios[] = {
        {"steps of times and counts, at their commits",
         STORY "quietly " RECORD "--range first..",
         "fusecheck history",
         0,
         {"(b)", "peak bytes of speed: 1000 -> 2000", "(c)", "time of speed: 1.00 ms -> 2.00 ms",
          "(d)", "kernels of whole: 1 -> 2"}},
        {"a machine that has slowed is no step",
         REPOSITORY "commit a 'seconds=$PACE'; PACE=0.001 quietly " RECORD "speed\n"
                    "commit b 'seconds=$PACE a=1'; PACE=0.002 quietly " RECORD "speed",
         "fusecheck history",
         0,
         {"2 recorded", "no steps"}},
        {"other machines are never joined",
         REPOSITORY "quietly " RECORD "--machine one; commit a 'seconds=0.002 kernels=2'\n"
                    "quietly " RECORD "--machine two",
         "fusecheck history --json /dev/stdout",
         0,
         {"one: ", "two: ", "\"steps\": []"}},
        {"ten slowdowns that each pass the gate are caught",
         REPOSITORY "for i in 0 1 2 3 4 5 6 7 8 9 10; do commit s$i seconds=$((100 + i))e-5; done\n"
                    "quietly " GATE "--base HEAD~1; quietly " RECORD "--range first.. speed",
         "fusecheck history --max-slowdown 5%",
         1,
         {"little by little", "above the limit"}},
        {"a loss stands until its own case is recorded again, or the range leaves it out",
         STORY "quietly " RECORD "--range first..c speed; quietly " RECORD "whole",
         "quietly fusecheck history --max-slowdown 5% b.. && fusecheck history --max-slowdown 5%",
         1,
         {"above the limit"}},
    };
    scenarios_check(scenarios, COUNT(scenarios));
}

static void records_survive_mishaps_and_races(void **state) {
    (void)state;
    static const Scenario scenarios[] = {
        {"nothing but records is pushed",
         REPOSITORY "git init -q --bare ../hub; git config push.followTags true\n"
                    "git push -q ../hub main; as_tester tag -m private private",
         "quietly " RECORD "--remote ../hub && git -C ../hub for-each-ref",
         0,
         {"refs/notes/fusecheck", "!private"}},
        {"a commit that cannot run is passed over",
         REPOSITORY "commit a 'fails=1'; commit b ''",
         RECORD "--range first.. speed",
         0,
         {"skipped", "cannot run", "recorded"}},
        {"two jobs record at once in one repository",
         STORY,
         "for m in 1 2 3 4; do quietly " RECORD
         "--machine m$m whole & done; wait; fusecheck history",
         0,
         {"m1: ", "m2: ", "m3: ", "m4: "}},
        {"and in two clones",
         STORY "git clone -q --bare . ../hub; for m in 1 2 3; do git clone -q ../hub ../$m; done",
         "for m in 1 2; do quietly " RECORD
         "-C ../$m --machine m$m --remote origin whole & done; wait\n"
         "fusecheck -C ../3 history --remote origin",
         0,
         {"m1: ", "m2: "}},
        {"a later version's record is reported, and the rest still open",
         REPOSITORY
         "quietly " RECORD "speed\n"
         "as_tester notes --ref fusecheck append -m '{\"version\": 2, \"case\": \"speed\"}'",
         "fusecheck history",
         0,
         {"later fusecheck", "1 recorded"}},
        {"the page marks steps, and a subject stays text",
         REPOSITORY "commit a ''; put settings seconds=0.002; as_tester commit -qam '<b>bold</b>'\n"
                    "quietly " RECORD "--range first.. speed",
         "fusecheck history --html ../page >/dev/null; cat ../page",
         0,
         {"<svg", "class=loss", "&lt;b&gt;bold", "!<b>bold"}},
        {"nothing recorded is an error", REPOSITORY, "fusecheck history", 2, {"fusecheck record"}},
    };
    scenarios_check(scenarios, COUNT(scenarios));
}

#define ACTION                                                                                     \
    "put ../python '#!/bin/sh' 'shift 2; exec fusecheck \"$@\"'; chmod +x ../python\n"             \
    "export FUSECHECK_PYTHON=$PWD/../python RUNNER_TEMP=$PWD/../runner SUITE=. BACKEND=\n"         \
    "export GITHUB_OUTPUT=$PWD/../output GITHUB_STEP_SUMMARY=$PWD/../summary BASE= RECORD=false\n" \
    "git clone -q --depth 1 \"file://$PWD\" ../clone; first=$(git rev-parse first); cd ../clone\n" \
    "action=${DRIVER%/harness/*}/ci/action/check.sh\n"

static void the_action_runs_gates_and_records(void **state) {
    (void)state;
    static const Scenario scenarios[] = {
        {"a slowdown since the merge base fails the job, in a shallow clone too",
         REPOSITORY "commit slow 'seconds=0.002'\n" ACTION,
         "BASE=$first quietly \"$action\"; s=$?; cat ../summary; exit $s",
         1,
         {"# Cases", "2 passed", "# Against the merge base", "| speed | 2.000"}},
        {"a suite without benchmarks needs no gate",
         REPOSITORY "rm cases/speed.yaml; commit plain ''\n" ACTION,
         "BASE=$first \"$action\"",
         0,
         {"1 passed"}},
        {"records reach the remote",
         REPOSITORY ACTION,
         "RECORD=true quietly \"$action\" && fusecheck -C ../suite history",
         0,
         {"1 recorded"}},
    };
    scenarios_check(scenarios, COUNT(scenarios));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gate_takes_a_revision),
        cmocka_unit_test(each_side_is_prepared_by_itself),
        cmocka_unit_test(no_side_is_compared_with_itself),
        cmocka_unit_test(the_gate_says_what_changed),
        cmocka_unit_test(bisect_finds_the_first_bad_commit),
        cmocka_unit_test(history_keeps_figures_in_git),
        cmocka_unit_test(records_survive_mishaps_and_races),
        cmocka_unit_test(the_action_runs_gates_and_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
