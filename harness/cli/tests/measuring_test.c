/* The commands that measure, end to end. The driver here only recites figures, so that no verdict
 * depends on a clock. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/process.h"
#include "harness/case/path.h"
#include "harness/case/words.h"
#include "harness/measure/census.h"

#include "base/tests/testing.h"

#define PROGRAM "program: N = 1\ncalls: [f]\n"
#define BENCH PROGRAM "bench: {max_slowdown: 5%, params: {N: 10}, labels: [forward]}\n"
#define SIZED                                                                                      \
    "program: |\n  import torch\n  f = torch.compile(lambda x: x.sin() * x)\ninputs: {x: {shape: " \
    "[N]}}\ncalls: [f(x)]\nbench: {}\n"
#define SCALING PROGRAM "expect: {kernels: {forward: 1}}\nscaling: {sizes: [1, 2, 4, 8]"

typedef struct {
    const char *why;
    const char *arguments;
    const char *test;      /* the case */
    const char *settings;  /* of this tree's driver */
    const char *base_test; /* NULL if it is the same; empty for none */
    const char *base_settings;
    int status;
    const char *says;
} Row;

static void put_file(const char *folder, const char *name, const char *text, Arena *arena) {
    Error error;
    assert_true(file_write_atomically(path_join(arena, folder, name), text, strlen(text), &error));
}

static void make_suite(const char *folder, const char *test, const char *settings, Arena *arena) {
    Error error;
    assert_true(folder_create(path_join(arena, folder, "cases"), 0700, &error));
    const char *driver = path_resolve(arena, "harness/cli/tests/reciting_driver.sh");
    put_file(
        folder, "fusecheck.yaml",
        arena_format(arena, "driver: paper\ndrivers: {paper: {command: [sh, '%s']}}\n", driver),
        arena);
    put_file(folder, "settings", settings ? settings : "", arena);
    if (test && *test) {
        put_file(folder, "cases/one.yaml", test, arena);
    }
}

static void check_row(const Row *row) {
    Arena arena = {0};
    Error error;
    char *folder = folder_create_temporary("measuring", &error);
    make_suite(folder, row->test, row->settings, &arena);
    make_suite(path_join(&arena, folder, "base"), row->base_test ? row->base_test : row->test,
               row->base_settings, &arena);
    Strings words;
    assert_true(
        words_split(arena_format(&arena, "fusecheck %s", row->arguments), &arena, &words, &error));
    words.items[0] = path_join(&arena, getenv("BUILD_DIR"), "bin/fusecheck");
    Text output = {0};
    ProcessRun run = {.output = &output, .errors = &output, .timeout_seconds = 300};
    assert_true(process_run(&(Command){.argv = words.items, .folder = folder}, &run, &error));
    folder_remove(folder);
    free(folder);
    if (run.end.signal || run.end.exit_status != row->status ||
        !strstr(text_string(&output), row->says)) {
        fail_msg("%s: status %d\n%s", row->why, run.end.exit_status, text_string(&output));
    }
    text_free(&output);
    arena_release(&arena);
}

static void check_rows(const Row *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        check_row(&rows[i]);
    }
}

#define GATE "gate --base base --seconds 0"

static void the_gate_compares_counts_and_timings(void **state) {
    (void)state;
    static const Row rows[] = {
        {"a rise under the limit passes", GATE, BENCH, "seconds=0.00104 peak=1040",
         .says = "one forward: 1.00 ms -> 1.04 ms, 1.040x (1.040 to 1.040, 12 pairs), within"},
        {"a slowdown fails", GATE, BENCH, "seconds=0.00106", .status = 1,
         .says = "slower than the base"},
        {"unless it is accepted", GATE " --accept 'one: more accurate'", BENCH, "seconds=0.002",
         .says = "more accurate"},
        {"which needs a reason", GATE " --accept one", BENCH, .status = 2, .says = "CASE: REASON"},
        {"noise is inconclusive", GATE, BENCH,
         "echo >>runs; seconds=$(($(wc -l <runs) % 3 * 4 + 7))e-4", .status = 3,
         .says = "too noisy"},
        {"a kernel less is shown", GATE, SCALING "}", "kernels=1", NULL, "kernels=2",
         .says = "kernels: 2 -> 1"},
        {"one more kernel fails", GATE, BENCH, "kernels=2 bytes=500", .status = 1,
         .says = "more kernels than the base"},
        {"one more byte fails", GATE, SCALING "}", "bytes=1001", .status = 1,
         .says = "more bytes moved than the base"},
        {"more memory fails", GATE, SCALING "}", "peak=2000", .status = 1, .says = "more peak"},
        {"more work fails, though it is linear", GATE, SCALING "}", "work='200 * n'", .status = 1,
         .says = "work in fuse: 800 -> 1600"},
        {"growth is not for accepting", GATE " --accept 'one: why not'", SCALING "}",
         "work='n * n'", .status = 1, .says = "grows too fast"},
        {"the base's compiler runs a new case", GATE, SCALING "}", "bytes=1001", "", .status = 1,
         .says = "the base has no such case"},
        {"or else it is not compared", GATE, SCALING "}", NULL, "", "fails=1",
         .says = "not compared"},
        {"a size that is too small is not timed", GATE, SCALING "}", "compile=0.01",
         .says = "too small to time"},
        {"a gate that compares nothing is no pass", GATE, BENCH, NULL, "", "fails=1", .status = 2,
         .says = "nothing ran"},
        {"nor one without a base", "gate --base gone", BENCH, .status = 2, .says = "not a folder"},
    };
    check_rows(rows, COUNT(rows));
}

static void scaling_cases_hold_growth_and_expectations(void **state) {
    (void)state;
    static const Row rows[] = {
        {"linear work passes", "run", SCALING "}", .says = "1 passed"},
        {"start-up hides no square", "run", SCALING "}", "work='9999 + n * n'", .status = 1,
         .says = "work in phase fuse: growth exponent 2.00"},
        {"giving up on fusion fails", "run", SCALING "}", "kernels='1 + n / 8'", .status = 1,
         .says = "with N=8"},
        {"a misspelt phase is an error", "run", SCALING ", phase: fues}", .status = 2,
         .says = "no phase 'fues' ran"},
        {"timings stand in for instructions", "run",
         SCALING ", phase: fuse, metric: instructions, max_exponent: 0.5}", .status = 1,
         .says = "timings decided, because"},
        {"unless the case forbids it", "run",
         SCALING ", phase: fuse, metric: instructions}\nrequires: [instructions]", .status = 2,
         .says = "requires instructions"},
        {"a command counts no work", "run",
         "command: true {N}\nscaling: {sizes: [1, 2, 3], metric: work}", .status = 2,
         .says = "counts no work"},
    };
    check_rows(rows, COUNT(rows));
}

static void benchmarks_and_commands_are_timed(void **state) {
    (void)state;
    static const Row rows[] = {
        {"bytes over time", "bench --rounds 1", BENCH, "bytes=2000000",
         .says = "one forward   1.00 ms       2.0"},
        {"results name the machine", "bench --rounds 1 --seconds 0.01 --json /dev/stdout",
         "command: 'true'\ngolden: false\nbench: {}", .says = "\"machine\": {\"processor\""},
        {"a call that writes is timed on the values that were checked",
         "bench --driver fusec --rounds 1 --seconds 0.01",
         "program: |\n  import torch\n  @torch.compile\n  def halve(x):\n      return x.mul_(0.5)\n"
         "  def step(x, wanted):\n      assert x[0].item() == wanted\n      return halve(x)\n"
         "inputs: {x: {shape: [8], fill: 1}}\ncalls: ['step(x, 1)', 'step(x, 0.5)']\nbench: {}",
         .says = "1 passed"},
        {"fusec names the kernel that took the time", GATE " --driver fusec",
         SIZED "params: {N: 99999}", NULL, SIZED "params: {N: 9}", .status = 1,
         .says = "time in kernel: sin, mul: "},
        {"a failing command is no result", "compare true false", .status = 2,
         .says = "`false` exited with status 1"},
        {"nor is a size that goes nowhere", "scale --sizes 1,2,4 true", .status = 2,
         .says = "no {N}"},
    };
    check_rows(rows, COUNT(rows));
}

static void instructions_of_children_are_counted(void **state) {
    (void)state;
    if (census_method() == CENSUS_IMPOSSIBLE) {
        skip();
    }
    check_row(&(Row){"a square in a program that env starts",
                     "scale --sizes 50,100,200 \"env awk 'BEGIN { while (i++ < {N} * {N}); }'\"",
                     .status = 1, .says = "instructions in total: growth exponent"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gate_compares_counts_and_timings),
        cmocka_unit_test(scaling_cases_hold_growth_and_expectations),
        cmocka_unit_test(benchmarks_and_commands_are_timed),
        cmocka_unit_test(instructions_of_children_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
