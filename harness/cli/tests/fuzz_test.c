/* fusecheck fuzz, end to end. The compiler is fusec, made wrong by editing what it is sent. */
#include "base/memory.h"
#include "harness/cli/tests/scenario.h"

#include "base/tests/testing.h"

/* `wrong SED_SCRIPT` plants a fault. The suite's defaults must not reach generated programs. */
#define FAULTY                                                                                     \
    "wrong() { put fusecheck.yaml 'driver: wrong' 'defaults: {expect: {error: never}}'"            \
    " \"drivers: {wrong: {command: ['${DRIVER%/*}/faulty_driver.sh'], env: {FAULT: '$1'}}}\"; }\n"

#define FUZZ "fusecheck fuzz --out ../found "
#define PRINT "fusecheck fuzz --print --programs 100 "

static void a_fault_becomes_one_small_case(void **state) {
    (void)state;
    static const Scenario scenarios[] = {
        {"wrong values are reduced to their operation, grouped, and saved as a failing case",
         FAULTY "wrong 's/.reciprocal(/.tanh(/g'",
         FUZZ "--programs 32; [ $? = 1 ] && cd ../found && ls cases scripts &&\n"
              "[ \"$(grep -c ' = ' cases/*)\" = 1 ] && fusec scripts/* && fusecheck run",
         1,
         {"has wrong values", "with the cause of a finding above", " 1 finding\n",
          "wrong-reciprocal-", "0 passed, 1 failed"}},
        {"each pair of shaken runs has its own noise, and one that goes astray drops a finding",
         FAULTY "wrong 's/.reciprocal(/.tanh(/g;};"
                "/WAY/{s/def f([^)]*):/&\\\\n    assert torch.rand(1).item() < 0.7/'",
         FUZZ "--programs 4",
         0,
         {"with no one right answer", " 0 findings"}},
        {"a failure that needs an old process is shown, and is no finding",
         FAULTY "wrong '/ t[1-9][0-9] = /,/never/s/.reciprocal(/.tanh(/g'",
         FUZZ "--programs 4 -j1",
         0,
         {"did not fail again in a new process: an output has wrong values", ".reciprocal()"}},
        {"wrong strides are reduced a few times, and then only counted",
         FAULTY "wrong 's/ = \\(x[0-9]*\\)\\./ = \\1.contiguous()./g'",
         FUZZ "--programs 200 -j1",
         1,
         {"has the wrong strides", "with right values, and a layout that is wrong"}},
        {"a crash is a finding, and the run goes on",
         FAULTY "wrong '/torch.maximum(/Q'",
         FUZZ "--programs 48",
         1,
         {"crash-maximum-", "48 programs, 1 finding"}},
        {"so is a hang, and its case does not wait long",
         FAULTY "wrong '/x0 + x0/!d'",
         FUZZ "--programs 1 --timeout 0.3 -j1; s=$?; cat ../found/cases/*; exit $s",
         1,
         {"timeout-", "1 finding", "timeout: 0.3"}},
        {"a finding that is there already stays as it is",
         FAULTY "wrong '/torch.maximum(/Q'; " FUZZ "--programs 48 >/dev/null || true\n"
                "for file in ../found/cases/*; do echo '# mine' >>\"$file\"; done",
         FUZZ "--programs 48; grep mine ../found/cases/*",
         0,
         {"1 finding", "# mine"}},
        {"Ctrl-C keeps what was found",
         FAULTY "wrong '/torch.maximum(/Q'",
         FUZZ "--seconds 100 & until quietly ls ../found/cases/*.yaml; do sleep 0.05; done\n"
              "kill $!; wait; fusecheck -C ../found run",
         1,
         {"1 finding", "0 passed, 1 failed"}},
    };
    scenarios_check(scenarios, COUNT(scenarios));
}

static void programs_follow_from_the_seed(void **state) {
    (void)state;
    static const Scenario scenarios[] = {
        {"the same seed gives the same programs, and another gives others",
         "",
         PRINT "--seed 3 >a; " PRINT "--seed 3 >b; " PRINT "--seed 4 >c; cmp a b && ! cmp -s a c",
         0,
         {0}},
        {"shards split them, and none is lost",
         "",
         PRINT "| sort >all; " PRINT "--shard 1/2 >a; " PRINT "--shard 2/2 >b\n"
               "[ -s a ] && [ -s b ] && sort a b | cmp - all",
         0,
         {0}},
    };
    scenarios_check(scenarios, COUNT(scenarios));
}

static void nothing_tried_is_no_success(void **state) {
    (void)state;
    static const Scenario scenarios[] = {
        {"it needs no suite, and a right compiler gives status 0",
         "rm -r cases fusecheck.yaml",
         "fusecheck fuzz --programs 16",
         0,
         {"16 programs, 0 findings"}},
        {"a compiler that cannot run at all is an error, and no finding",
         FAULTY "wrong Q",
         FUZZ "--programs 16",
         2,
         {"even a trivial program does not run"}},
        {"no time is an error", FAULTY "wrong ''", FUZZ "--seconds 0", 2, {"no program was tried"}},
        {"a suite of the user's is not taken for the findings",
         "",
         "fusecheck fuzz --driver fusec --out .",
         2,
         {"is a suite with other settings"}},
    };
    scenarios_check(scenarios, COUNT(scenarios));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_becomes_one_small_case),
        cmocka_unit_test(programs_follow_from_the_seed),
        cmocka_unit_test(nothing_tried_is_no_success),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
