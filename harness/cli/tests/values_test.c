/* Verdicts on values, from end to end, with fusec for a compiler that is right or wrong at will. */
#include "base/memory.h"
#include "harness/cli/tests/scenario.h"

#include "base/tests/testing.h"

/* `program LINE...` writes the case's script, in which `ONE` is 1 until a fault makes it more. */
#define SUITE                                                                                      \
    "put fusecheck.yaml \"drivers: {fusec: {command: ['${DRIVER%/*}/faulty_driver.sh']}}\"\n"      \
    "put cases/a.yaml 'source: a.py' 'golden: false'\n"                                            \
    "program() { put cases/a.py 'import torch' 'ONE = 1' '@torch.compile' 'def f(x):' \"$@\"; }\n" \
    "add() { printf '%s\\n' \"$@\" >>cases/a.yaml; }\n"                                            \
    "with_one() { value=$1; shift; FAULT=\"s/ONE = 1/ONE = $value/\" \"$@\"; }\n"
#define CALLED SUITE "add 'calls: [f(x)]' 'inputs: {x: {shape: [8, 32], grad: true}}'\n"
#define RIGHT_THEN(one) "fusecheck run && with_one " one " fusecheck run"

static const Scenario values[] = {
    {"a failure gives the error, eager's, the limit and how many more",
     CALLED "program '  return x.sin() * 1e-9 * ONE'",
     RIGHT_THEN("1.001"),
     1,
     {"1 passed", "output 0, in the call f(x)", "error 6.", "eager's error", "limit",
      "2 more tensors are wrong"}},
    {"half precision inside a float32 program has its own noise",
     CALLED "program '  return ((x.bfloat16() * 3).tanh() * x.bfloat16()).sum(1).float() * ONE'",
     RIGHT_THEN("2"),
     1,
     {"1 passed", "has wrong values"}},
    {"a global weight has its gradient checked",
     SUITE "add 'calls: [f(x)]' 'inputs: {x: {shape: [8], grad: true}}'\n"
           "program '  return x * (w[0].detach() + (w[0] - w[0].detach()) * ONE)' \\\n"
           "'w = [torch.randn(8, requires_grad=True)]'",
     RIGHT_THEN("0"),
     1,
     {"1 passed", "the gradient of w.0"}},
    {"a small step the wrong way shows",
     SUITE "add 'calls: [f(w)]'\n"
           "program '  x.add_(2e-6 * ONE)' 'w = torch.rand(64)'",
     RIGHT_THEN("-1"),
     1,
     {"1 passed", "on a change of 2e-06"}},
    {"so does a compiled call of a script that keeps nothing",
     SUITE "program '  return x * ONE' 'f(torch.randn(3))'",
     RIGHT_THEN("2"),
     1,
     {"1 passed", "result of call 1 of the compiled f"}},
    {"what a script prints is compared",
     SUITE
     "program '  return x + 1' 'print(f(torch.ones(1)).item(), 1.5 * ONE, 1000000 + ONE // 2)'",
     "with_one 1.0000001 fusecheck run; with_one 2 fusecheck run",
     1,
     {"1 passed", "the script prints something else"}},
    {"strides are compared",
     CALLED "program '  return x + 0 if ONE == 1 else x.t().contiguous().t()'",
     RIGHT_THEN("2"),
     1,
     {"1 passed", "expected [32, 1], found [1, 8]"}},
    {"and what shares memory",
     CALLED "program '  return x.clone() if ONE == 1 else x.view(8, 32)'",
     RIGHT_THEN("2"),
     1,
     {"1 passed", "shares memory wrongly"}},
    {"and dtypes, shapes and structures",
     CALLED "program '  return [x + 0, x.double(), x[0] + 0, (x + 0,)][ONE - 1]'",
     "for one in 2 3 4; do with_one $one fusecheck run; done",
     1,
     {"has the wrong dtype", "has the wrong shape", "has the wrong structure"}},
    {"a lost gradient, and a lost write",
     SUITE "add 'calls: [\"f(x), y.mul_(3 - ONE)\"]' 'inputs: {x: {shape: [2], grad: true}, y: "
           "{shape: [2]}}'\n"
           "program '  return x + 0 if ONE == 1 else x.detach() + 0'",
     RIGHT_THEN("2"),
     1,
     {"1 passed", "a gradient is missing", "the input y afterwards"}},
    {"so does a gradient that eager does not have",
     CALLED "program '  return x.detach() + 0 if ONE == 1 else x + 0'",
     RIGHT_THEN("2"),
     1,
     {"1 passed", "a gradient should not exist"}},
    {"a flip on a near tie is no fault, but as large an error that stays is",
     SUITE "add 'calls: [f(x)]' 'inputs: {x: {shape: [256, 256], range: [0.3, 0.31]}}'\n"
           "program '  y = x * (x > 0.3051 + (ONE - 1) * 2e-7)' \\\n"
           "'  return y.mean(1, True) * x[:1] * (1.002 if ONE > 2 else 1), y.mean() * (1 + ONE // "
           "4 / 1e4)'",
     "with_one 2 fusecheck run && with_one 3 fusecheck run",
     1,
     {"1 passed", "has wrong values"}},
    {"a later call must leave an earlier result alone",
     SUITE "add 'calls: [g(x), g(x)]' 'inputs: {x: {shape: [2]}}'\n"
           "program '  return x + 1' 'last = []' 'def g(x):' '  if ONE > 1 and last:' \\\n"
           "'    last[0].zero_()' '  last.append(f(x))' '  return last[-1]'",
     RIGHT_THEN("2"),
     1,
     {"1 passed", "is overwritten by a later call"}},
    {"a result of NaN alone is no pass, unless the case says so",
     CALLED "program '  return x.log().sum()'",
     "fusecheck run; echo 'expect: {nan: true}' >>cases/a.yaml; fusecheck run",
     0,
     {"is all NaN", "0 passed", "1 passed"}},
    {"nor is one of infinities alone",
     CALLED "program '  return (x * 1e4).exp().sum()'",
     "fusecheck run",
     2,
     {"is all NaN or infinite"}},
    {"nor is a gradient of NaN behind a finite loss",
     SUITE "add 'calls: [f(x)]' 'inputs: {x: {shape: [8], grad: true}}'\n"
           "program '  return (torch.where(x > 99, (x - 99).sqrt(), x) + w).sum()' \\\n"
           "'w = torch.randn(8, requires_grad=True)'",
     "fusecheck run; echo 'expect: {nan: true}' >>cases/a.yaml; fusecheck run",
     0,
     {"the gradient of x", "is all NaN", "0 passed", "1 passed"}},
    {"nor is one of noise alone",
     SUITE "add 'calls: [f(x).item()]' 'inputs: {x: {shape: [512]}}'\n"
           "program '  return (x - x.mean()).sum()'",
     "fusecheck run",
     2,
     {"lost in eager's own rounding"}},
    {"a stated tolerance is the limit, be it wide or narrow",
     CALLED "program '  return x * ONE'; add 'expect: {tolerance: {rtol: 0.1, atol: 0}}'",
     "with_one 1.05 fusecheck run && sed -i s/0.1,/0,/ cases/a.yaml &&\n"
     "with_one 1.000001 fusecheck run",
     1,
     {"1 passed", "by more than rtol 0, atol 0"}},
};

static void test_values(void **state) {
    (void)state;
    scenarios_check(values, COUNT(values));
}

#define TWO_OUTPUTS CALLED "program '  return x.detach() * ONE, x.detach().cos()'\n"

static const Scenario excuses[] = {
    {"an xfail for a count does not cover wrong values",
     TWO_OUTPUTS "add 'expect: {graphs: 2}' 'xfail: one graph'",
     RIGHT_THEN("2"),
     1,
     {"XFAIL", "'xfail' does not cover \"an output has wrong values\""}},
    {"one that names them does, and no others",
     TWO_OUTPUTS "add 'xfail: {reason: known, failure: [output 0, result.0]}'",
     "with_one 2 fusecheck run && FAULT='s/ONE = 1/ONE = 2/; s/cos/sin/' fusecheck run",
     1,
     {"XFAIL", "FAIL    a", "output 1"}},
    {"unstable does not cover them", TWO_OUTPUTS "add 'unstable: racy'", RIGHT_THEN("2"), 1, {0}},
    {"nor does a retry",
     TWO_OUTPUTS,
     "FAULT='1s/ONE = 1/ONE = 2/' fusecheck run --retries 2",
     1,
     {"has wrong values", "!FLAKY"}},
    {"a baseline covers the same error, and not a larger one or another tensor's",
     TWO_OUTPUTS "! with_one 1.01 quietly fusecheck run --json old.json",
     "with_one 1.011 fusecheck run --baseline old.json &&\n"
     "! with_one 1.5 quietly fusecheck run --baseline old.json &&\n"
     "! FAULT=s/cos/sin/ quietly fusecheck run --baseline old.json",
     0,
     {"already broken on the baseline"}},
    {"nor other wrong values of the same size",
     TWO_OUTPUTS "! with_one 2 quietly fusecheck run --json old.json\n"
                 "! with_one 0 quietly fusecheck run --json new.json",
     "with_one 2 fusecheck run --baseline old.json &&\n"
     "! quietly fusecheck merge new.json --baseline old.json &&\n"
     "with_one 0 fusecheck run --baseline old.json",
     1,
     {"already broken on the baseline", "FAIL    a"}},
    {"nor those in one of many wrong tensors",
     CALLED
     "program '  return [x.detach() * (i + ONE) for i in range(40)], x.detach() * abs(ONE)'\n"
     "! with_one 2 quietly fusecheck run --json old.json",
     "with_one 2 fusecheck run --baseline old.json &&\n"
     "FAULT='s/ONE = 1/ONE = 2/; s/abs(ONE)/0/' fusecheck run --baseline old.json",
     1,
     {"already broken on the baseline", "FAIL    a"}},
    {"a baseline that has only the size of an error goes by that",
     TWO_OUTPUTS "! with_one 2 quietly fusecheck run --json old.json\n"
                 "sed -i s/imprints/unknown/g old.json",
     "with_one 2 fusecheck run --baseline old.json && with_one 3 fusecheck run --baseline old.json",
     1,
     {"already broken on the baseline", "FAIL    a"}},
    {"merge holds results to a baseline too",
     TWO_OUTPUTS "! with_one 1.01 quietly fusecheck run --json old.json\n"
                 "! with_one 1.5 quietly fusecheck run --json new.json",
     "quietly fusecheck merge old.json --baseline old.json && echo excused &&\n"
     "fusecheck merge new.json --baseline old.json",
     1,
     {"excused"}},
};

static void test_excuses(void **state) {
    (void)state;
    scenarios_check(excuses, COUNT(excuses));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_values),
        cmocka_unit_test(test_excuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
