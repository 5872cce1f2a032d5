#include "base/process.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

#include "base/tests/testing.h"

static void children_end_as_reported(void **state) {
    (void)state;
    static const struct {
        const char *rule;
        const char *script;
        const char *output;
        int exit_status;
        int signal;
    } rows[] = {
        {"both streams keep their order", "echo a; echo b >&2; echo c", "a\nb\nc\n", 0, 0},
        {"the status is kept", "exit 3", "", 3, 0},
        {"so is a signal", "kill -TERM $$", "", 0, SIGTERM},
        {"input arrives", "cat", "input", 0, 0},
        {"the last change to a variable wins", "echo $A ${HOME-unset}", "2 unset\n", 0, 0},
        {"it starts in the folder", "pwd", "/\n", 0, 0},
        {"output is cut at the limit", "seq 100000", "1\n2\n3\n4\n5\n6\n7\n8\n", 0, 0},
        {"a descendant cannot keep it waiting", "sleep 100 & echo a", "a\n", 0, 0},
    };
    static const char *const environment[] = {"A=1", "HOME", "A=2", NULL};
    for (size_t i = 0; i < COUNT(rows); i++) {
        Text output = {0};
        Error error;
        Command command = {(const char *[]){"sh", "-c", rows[i].script, NULL}, environment, "/",
                           true};
        ProcessRun run = {.input = "input",
                          .input_size = 5,
                          .output_limit = 16,
                          .output = &output,
                          .errors = &output};
        assert_true(process_run(&command, &run, &error));
        if (!string_equal(text_string(&output), rows[i].output) ||
            run.end.exit_status != rows[i].exit_status || run.end.signal != rows[i].signal ||
            run.truncated != (output.length == 16)) {
            fail_msg("%s: got \"%s\"", rows[i].rule, text_string(&output));
        }
        text_free(&output);
    }
}

static void a_timeout_or_a_cancellation_kills(void **state) {
    (void)state;
    Error error;
    Command command = {.argv = (const char *[]){"sleep", "100", NULL}};
    ProcessRun run = {.timeout_seconds = 0.05};
    assert_true(process_run(&command, &run, &error));
    assert_true(run.end.timed_out);

    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[1]);
    run = (ProcessRun){.cancel = &ends[0]};
    assert_true(process_run(&command, &run, &error));
    assert_int_equal(run.end.signal, SIGTERM);
    assert_false(run.end.timed_out);
    close(ends[0]);
}

static void a_child_that_ignores_sigterm_is_killed(void **state) {
    (void)state;
    Error error;
    Text output = {0};
    Command command = {
        .argv = (const char *[]){"sh", "-c", "trap '' TERM; echo ab; exec sleep 100", NULL},
        .own_group = true};
    ProcessRun run = {.output = &output, .output_limit = 1, .stops_at_limit = true};
    assert_true(process_run(&command, &run, &error));
    assert_int_equal(run.end.signal, SIGKILL);
    text_free(&output);
}

static void a_missing_program_is_named(void **state) {
    (void)state;
    Error error;
    assert_false(process_run(&(Command){.argv = (const char *[]){"no-such-tool", NULL}},
                             &(ProcessRun){0}, &error));
    assert_non_null(strstr(error.message, "cannot run no-such-tool"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(children_end_as_reported),
        cmocka_unit_test(a_timeout_or_a_cancellation_kills),
        cmocka_unit_test(a_child_that_ignores_sigterm_is_killed),
        cmocka_unit_test(a_missing_program_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
