/* The library inside another program: with its memory, its threads and its locale. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/process.h"
#include "compiler/api/tests/hosting.h"

#include "base/tests/testing.h"

/* ---- Memory ---- */

typedef struct {
    int calls;
    int refused_call; /* counting from 1 */
    size_t live_bytes;
} Ledger;

static void *allocate(void *user, size_t bytes) {
    Ledger *ledger = user;
    void *block = NULL;
    if (++ledger->calls != ledger->refused_call && posix_memalign(&block, 64, bytes) == 0) {
        ledger->live_bytes += bytes;
    }
    return block;
}

static void release(void *user, void *block, size_t bytes) {
    Ledger *ledger = user;
    ledger->live_bytes -= bytes;
    free(block);
}

static void note_group(void *user, const char *name, double seconds) {
    assert_true(seconds >= 0);
    text_format(user, "%s; ", name);
}

static void a_host_can_watch_groups_and_the_peak(void **state) {
    (void)state;
    FusecContext *context = host_context(NULL);
    FusecGraph *graph = host_graph(context);
    FusecValue x = host_input(graph, "x", matrix_of(fusec_int(2), fusec_int(2)));
    FusecValue negated = APPLY(graph, "torch.neg", APPLY(graph, "torch.abs", x));
    host_output(graph, APPLY(graph, "torch.mm", negated, x));
    FusecProgram *program = host_compile(graph);
    float values[8] = {1, 2, 3, 4};
    FusecTensor input = matrix_at(values, 2, 2);
    FusecTensor output = matrix_at(values + 4, 2, 2);

    Text names = {0};
    fusec_context_watch(context, note_group, &names);
    host_run(program, run_of(&input, &output));
    fusec_context_watch(context, NULL, NULL);
    host_run(program, run_of(&input, &output));
    assert_string_equal(names.bytes, "kernel: abs, neg; library: mm; ");
    assert_int_equal(fusec_context_peak(context), 4 * sizeof(float));
    assert_int_equal(fusec_context_peak(context), 0);
    text_free(&names);
    fusec_program_free(program);
    fusec_context_free(context);
}

static void intermediates_come_from_the_hosts_allocator(void **state) {
    (void)state;
    Ledger ledger = {0};
    FusecContext *context = host_context(&(FusecHost){.cpu_memory = {allocate, release, &ledger}});
    FusecGraph *graph = host_graph(context);
    FusecValue x = host_input(graph, "x", matrix_of(fusec_int(2), fusec_int(2)));
    FusecValue product = APPLY(graph, "torch.mm", APPLY(graph, "torch.neg", x), x);
    host_output(graph, APPLY(graph, "torch.abs", product));
    FusecProgram *program = host_compile(graph);

    float data[] = {1, 2, 3, 4};
    float result[4];
    FusecTensor input = matrix_at(data, 2, 2);
    FusecTensor output = matrix_at(result, 2, 2);
    FusecRun run = run_of(&input, &output);
    host_run(program, run);
    int calls_in_a_run = ledger.calls;
    assert_true(calls_in_a_run > 0);
    for (int call = 1; call <= calls_in_a_run; call++) {
        ledger.calls = 0;
        ledger.refused_call = call;
        expect_refusal(program, run, FUSEC_OUT_OF_MEMORY, "memory");
        assert_int_equal(ledger.live_bytes, 0);
    }
    host_run(program, run);
    EXPECT_FLOATS(result, 7, 10, 15, 22);
    assert_int_equal(ledger.live_bytes, 0);
    fusec_program_free(program);
    fusec_context_free(context);
}

static void half_an_allocator_is_refused(void **state) {
    (void)state;
    FusecError error;
    FusecHost host = {.cpu_memory = {.allocate = allocate}};
    expect_error(fusec_context_new(&host, &error), &error, FUSEC_INVALID, "both");
}

/* ---- Threads ---- */

static void run_backwards(void *user, int count, void (*task)(void *, int), void *closure) {
    *(int *)user = count;
    for (int index = count - 1; index >= 0; index--) {
        task(closure, index);
    }
}

static void add_one_on_three_threads(const FusecHost *host) {
    enum {
        LENGTH = 1 << 20
    };
    FusecContext *context = host_context(host);
    FusecGraph *graph = host_graph(context);
    APPLY(graph, "x.add_", host_input(graph, "x", vector_of(fusec_int(LENGTH))), fusec_int(1));
    FusecProgram *program = host_compile(graph);

    static float data[LENGTH];
    memset(data, 0, sizeof data);
    FusecTensor input = vector_at(data, LENGTH);
    host_run(program, (FusecRun){&input, 1, .thread_count = 3});
    for (int i = 0; i < LENGTH; i++) {
        EXPECT_FLOATS(&data[i], 1);
    }
    fusec_program_free(program);
    fusec_context_free(context);
}

static void the_hosts_parallel_for_runs_the_kernels(void **state) {
    (void)state;
    int shares = 0;
    add_one_on_three_threads(&(FusecHost){.parallel_for = {run_backwards, &shares}});
    assert_int_equal(shares, 3);
}

static unsigned threads_asked;

/* As inside another parallel region. */
static void run_alone(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
    (void)flags;
    threads_asked = threads;
    body(data);
}

static int first_thread(void) {
    return 0;
}

static void a_small_openmp_team_does_all_the_work(void **state) {
    (void)state;
    add_one_on_three_threads(&(FusecHost){.openmp = {run_alone, first_thread}});
    assert_int_equal(threads_asked, 3);
}

/* ---- The locale ---- */

static bool writes_a_comma(void) {
    char text[8];
    snprintf(text, sizeof text, "%.1f", 0.5);
    return strcmp(text, "0,5") == 0;
}

/* Few machines have a locale with a decimal comma installed, so this compiles one. */
static int enter_german_locale(void **state) {
    Error error;
    char *folder = *state = folder_create_temporary("locale", &error);
    const char *argv[] = {"localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE", NULL};
    ProcessRun run = {0};
    return !folder || !process_run(&(Command){argv, .folder = folder}, &run, &error) ||
           setenv("LOCPATH", folder, 1) || !setlocale(LC_ALL, "de_DE") || unsetenv("LOCPATH") ||
           !writes_a_comma();
}

static int leave_german_locale(void **state) {
    setlocale(LC_ALL, "C");
    folder_remove(*state);
    free(*state);
    return 0;
}

static bool has_the_hosts_locale(void *user, const FusecExternalCall *call) {
    (void)user;
    (void)call;
    return writes_a_comma();
}

/* The default slope is parsed from text, and both constants are printed into the kernel. */
static void a_decimal_comma_changes_nothing(void **state) {
    (void)state;
    FusecContext *context = host_context(NULL);
    FusecGraph *graph = host_graph(context);
    FusecValue x = host_input(graph, "x", vector_of(fusec_int(2)));
    FusecValue leaky = APPLY(graph, "F.leaky_relu", x);
    host_output(graph, APPLY(graph, "torch.mul", leaky, fusec_float(1.5)));
    FusecExternal check = {"check", .function = has_the_hosts_locale};
    assert_true(fusec_add_external(graph, &check, NULL, NULL));
    FusecProgram *program = host_compile(graph);

    float data[] = {-100, 2};
    float result[2];
    FusecTensor input = vector_at(data, 2);
    FusecTensor output = vector_at(result, 2);
    host_run(program, run_of(&input, &output));
    EXPECT_FLOATS(result, -1.5, 3);
    assert_true(writes_a_comma());
    fusec_program_free(program);
    fusec_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_can_watch_groups_and_the_peak),
        cmocka_unit_test(intermediates_come_from_the_hosts_allocator),
        cmocka_unit_test(half_an_allocator_is_refused),
        cmocka_unit_test(the_hosts_parallel_for_runs_the_kernels),
        cmocka_unit_test(a_small_openmp_team_does_all_the_work),
        cmocka_unit_test_setup_teardown(a_decimal_comma_changes_nothing, enter_german_locale,
                                        leave_german_locale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
