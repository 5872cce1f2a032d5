#include "diagnostics/timer.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tests/testing.h"

static void keep_event(void *listener, json_t *event) {
    json_array_append(listener, event);
}

static const char *text_of(json_t *list, size_t index, const char *key) {
    return json_string_value(json_object_get(json_array_get(list, index), key));
}

static json_int_t integer_of(json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static bool fuse_and_fail(Timers *timers) {
    TIMED_PHASE(compile, timers, "compile");
    for (int round = 0; round < 2; round++) {
        TIMED_PHASE(fuse, timers, "fuse");
        fuse.work += 21;
        phase_count(&fuse, "nodes_before", 1);
        phase_count(&fuse, "nodes_before", 7);
        if (round == 1) {
            return false;
        }
    }
    return true;
}

static void phases_nest_and_end_on_any_path(void **state) {
    (void)state;
    Error error;
    char *folder = folder_create_temporary("timer", &error);
    Text path = {0};
    text_format(&path, "%s/trace.json", folder);
    json_t *events = json_array();
    Log *log = log_new(NULL, keep_event, events);
    log_set_compile_id(log, "0/1");
    Timers *timers = timers_new(log);
    assert_true(timers_trace_to(timers, text_string(&path), &error));
    assert_false(fuse_and_fail(timers));

    Text summary = {0};
    timers_summarize(timers, &summary);
    assert_non_null(strstr(text_string(&summary), "\nfuse                    2 "));
    assert_non_null(strstr(text_string(&summary), " 42\ncompile "));
    timers_free(timers);

    assert_int_equal(json_array_size(events), 3);
    assert_string_equal(text_of(events, 2, "name"), "compile");
    assert_int_equal(integer_of(json_array_get(events, 1), "depth"), 1);
    assert_int_equal(integer_of(json_array_get(events, 1), "work"), 21);

    json_t *trace = json_load_file(text_string(&path), 0, NULL);
    assert_int_equal(json_array_size(trace), 6);
    for (size_t i = 0; i < 6; i++) {
        assert_int_equal(*text_of(trace, i, "ph"), "BBEBEE"[i]);
    }
    json_t *arguments = json_object_get(json_array_get(trace, 4), "args");
    assert_int_equal(integer_of(arguments, "nodes_before"), 7);
    assert_string_equal(json_string_value(json_object_get(arguments, "compile_id")), "0/1");

    json_decref(trace);
    log_free(log);
    json_decref(events);
    text_free(&summary);
    text_free(&path);
    folder_remove(folder);
    free(folder);
}

static void a_signal_reports_what_is_running(void **state) {
    (void)state;
    Error error;
    Timers *timers = timers_new(NULL);
    assert_true(timers_configure_from_environment(timers, &error));
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    int standard_error = dup(STDERR_FILENO);
    dup2(ends[1], STDERR_FILENO);

    fuse_and_fail(timers);
    Phase stuck = phase_begin(timers, "codegen");
    raise(SIGUSR1);
    phase_end(&stuck);
    timers_free(timers);
    raise(SIGUSR1); /* harmless once the timers are gone */

    dup2(standard_error, STDERR_FILENO);
    close(standard_error);
    close(ends[1]);
    char report[1024] = {0};
    assert_true(read(ends[0], report, sizeof report - 1) > 0);
    close(ends[0]);
    assert_true(string_starts_with(report, "wait_counter.fuse: calls 2, total "));
    assert_non_null(strstr(report, " ms\nnow running: codegen, for "));
    assert_null(strstr(report, "no phase"));
}

static void a_trace_that_cannot_be_written_is_an_error(void **state) {
    (void)state;
    Error error;
    Timers *timers = timers_new(NULL);
    assert_false(timers_trace_to(timers, "/dev/null/trace.json", &error));
    assert_non_null(strstr(error.message, "/dev/null/trace.json"));
    timers_free(timers);
}

int main(void) {
    unsetenv("FUSEC_TRACE");
    unsetenv("FUSEC_TIMES");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(phases_nest_and_end_on_any_path),
        cmocka_unit_test(a_signal_reports_what_is_running),
        cmocka_unit_test(a_trace_that_cannot_be_written_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
