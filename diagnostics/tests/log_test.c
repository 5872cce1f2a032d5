#include "diagnostics/log.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#include "base/tests/testing.h"

static const char *const passes[] = {"simplify", "fuse", NULL};

static void settings_choose_topics(void **state) {
    (void)state;
    static const struct {
        const char *why;
        const char *settings;
        LogTopic topic;
        bool shown;
    } rows[] = {
        {"warnings need no setting", "", LOG_WARNING, true},
        {"nothing else is on", " ", LOG_CAPTURE_INFO, false},
        {"a bare component is INFO", "dynamo", LOG_CAPTURE_INFO, true},
        {"INFO is not DEBUG", "capture", LOG_CAPTURE_DEBUG, false},
        {"INFO brings no artifact", "dynamo", LOG_RECOMPILES, false},
        {"DEBUG brings the artifacts", "+dynamo", LOG_GRAPH_BREAKS, true},
        {"but not the bulky ones", "+dynamo", LOG_GUARDS, false},
        {"nor the bulky source", "+inductor", LOG_OUTPUT_CODE, false},
        {"nor another component's", "+dynamo", LOG_FUSION, false},
        {"ERROR silences warnings", "-codegen", LOG_CODEGEN_WARNING, false},
        {"all is both components", "all", LOG_CODEGEN_INFO, true},
        {"a space may follow a comma", "fusion, guards", LOG_GUARDS, true},
        {"a minus turns an artifact off", "-recompiles", LOG_RECOMPILES, false},
        {"also under DEBUG", "-recompiles,+dynamo", LOG_RECOMPILES, false},
        {"the last mention wins", "+dynamo,capture", LOG_CAPTURE_DEBUG, false},
        {"for artifacts too", "-fusion,fusion", LOG_FUSION, true},
        {"the verbose form implies the plain", "recompiles_verbose", LOG_RECOMPILES, true},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Log *log = log_new(stderr, NULL, NULL);
        Error error;
        assert_true(log_configure(log, rows[i].settings, &error));
        if (log_shows(log, rows[i].topic) != rows[i].shown) {
            fail_msg("%s: %s", rows[i].why, rows[i].settings);
        }
        log_free(log);
    }
}

static void dumps_have_levels(void **state) {
    (void)state;
    static const struct {
        const char *settings;
        DumpLevel level;
    } rows[] = {
        {"", DUMP_NONE},
        {"simplify", DUMP_NONE},
        {"fuse", DUMP_GRAPH},
        {">fuse.cpp", DUMP_UPDATE},
        {"simplify:>>fuse", DUMP_DEBUG},
        {">>>fuse", DUMP_DEBUG},
        {">>fuse:fuse", DUMP_GRAPH},
    };
    Log *log = log_new(stderr, NULL, NULL);
    for (size_t i = 0; i < COUNT(rows); i++) {
        Error error;
        assert_true(log_configure_dumps(log, rows[i].settings, passes, &error));
        if (log_dump_level(log, "fuse") != rows[i].level) {
            fail_msg("%s", rows[i].settings);
        }
    }
    log_free(log);
}

static void wrong_settings_and_help_are_errors(void **state) {
    (void)state;
    static const struct {
        bool dumps;
        const char *settings;
        const char *kind;
        const char *message;
    } rows[] = {
        {false, "recompile", "SettingError", "did you mean 'recompiles'?"},
        {false, "zzz", "SettingError", "FUSEC_LOGS=help lists the names"},
        {false, "fusion,", "SettingError", "a name is missing"},
        {false, "+", "SettingError", "a name is missing"},
        {false, "help", LOG_HELP, "the source of each kernel"},
        {true, "fuze", "SettingError", "did you mean 'fuse'?"},
        {true, "fuse:", "SettingError", "a name is missing"},
        {true, ">>>>fuse", "SettingError", "more than three"},
        {true, "help", LOG_HELP, "Passes: simplify fuse"},
    };
    Log *log = log_new(stderr, NULL, NULL);
    for (size_t i = 0; i < COUNT(rows); i++) {
        Error error;
        assert_false(rows[i].dumps ? log_configure_dumps(log, rows[i].settings, passes, &error)
                                   : log_configure(log, rows[i].settings, &error));
        if (!error_is(&error, rows[i].kind) || !strstr(error.message, rows[i].message)) {
            fail_msg("%s: %s", rows[i].settings, error.message);
        }
    }
    log_free(log);
}

static void collect(void *events, json_t *event) {
    json_array_append(events, event);
}

static void one_call_makes_text_and_an_event(void **state) {
    (void)state;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    json_t *events = json_array();
    Log *log = log_new(stream, collect, events);
    Error error;
    assert_true(log_configure(log, "fusion", &error));
    assert_true(log_configure_dumps(log, "fuse", passes, &error));

    log_set_compile_id(log, "0/1");
    log_set_dump_place(log, (Location){"a.py", 3, 0});
    log_record(log, LOG_RECOMPILES, json_pack("{s:s}", "event", "recompile"), "not shown");
    log_record(log, LOG_FUSION, NULL, "one\n  two \xff\n");
    log_dump(log, "fuse", DUMP_GRAPH, (Location){0}, "graph");
    log_dump(log, "fuse", DUMP_UPDATE, (Location){0}, "not shown");
    fclose(stream);

    assert_string_equal(text, "[INFO fusion] [0/1] one\n"
                              "[INFO fusion] [0/1]   two \xff\n"
                              "[DUMP a.py:3] [0/1] fuse: graph\n");
    char *sent = json_dumps(events, JSON_COMPACT);
    assert_string_equal(sent, "[{\"event\":\"recompile\"},"
                              "{\"event\":\"log\",\"text\":\"[INFO fusion] [0/1] one\\n"
                              "[INFO fusion] [0/1]   two \\\\xff\"},"
                              "{\"event\":\"log\",\"text\":\"[DUMP a.py:3] [0/1] fuse: graph\"}]");
    free(sent);
    free(text);
    json_decref(events);
    log_free(log);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_choose_topics),
        cmocka_unit_test(dumps_have_levels),
        cmocka_unit_test(wrong_settings_and_help_are_errors),
        cmocka_unit_test(one_call_makes_text_and_an_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
