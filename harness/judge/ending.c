#include "harness/judge/ending.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/path.h"
#include "harness/judge/scope.h"

enum {
    /* From here on a shell says that it could not start a program, or that a signal killed one. */
    FIRST_STATUS_OF_THE_SHELL = 126,
};

/* Appends ": " and the first line that tells of an error, if there is one. */
static void append_telling_line(const char *text, Text *out) {
    static const char *const signs[] = {"error", "assert", "fatal", "panic", "no module named"};
    const char *first = NULL;
    for (size_t i = 0; i < COUNT(signs); i++) {
        const char *found = strcasestr(text, signs[i]);
        first = found && (!first || found < first) ? found : first;
    }
    if (first) {
        const char *before = memrchr(text, '\n', (size_t)(first - text));
        const char *line = before ? before + 1 : text;
        line += strspn(line, " \t");
        size_t length = strcspn(line, "\n");
        text_format(out, ": %.*s", (int)(length < 1000 ? length : 1000), line);
    }
}

void report_bad_ending(const Case *test, const Observation *observation, const char *run,
                       Outcome *outcome) {
    const char *said = text_string(test->program ? &observation->errors : &observation->output);
    bool timed_out = observation->ending == ENDING_TIMEOUT;
    Text cause = {0};
    Text detail = {0};
    text_format(&cause, "%s%s%s", run ? run : "", run ? ": " : "", observation->problem.message);
    if (timed_out) {
        text_format(&detail, "it was killed after %g s; 'timeout' sets the limit\n", test->timeout);
    } else {
        append_telling_line(said, &cause);
    }
    int call = observation->events.count ? ARRAY_LAST(&observation->events).call : CALL_TOP_LEVEL;
    Location where = observation->problem.where;
    if (call >= 0 && (size_t)call < test->calls.count && !observation_is_complete(observation)) {
        where = test->calls.items[call].where;
        text_format(&detail, "during the call %s\n", test->calls.items[call].text);
    }
    append_tail(said, "| ", &detail);
    outcome_add(outcome, timed_out ? VERDICT_TIMEOUT : VERDICT_ERROR, where, cause.bytes, "%s",
                text_string(&detail));
    outcome->is_misuse |= observation->ending == ENDING_BAD_SETUP;
    text_free(&cause);
    text_free(&detail);
}

static bool is_call_at_fault(const Case *test, const Event *error) {
    return (uint64_t)event_integer(error, "call", -1) < test->calls.count;
}

static bool is_case_at_fault(const Case *test, const Event *error) {
    const char *kind = event_text(error, "kind");
    return string_equal(kind, "SyntaxError") || string_equal(kind, "IndentationError") ||
           string_equal(kind, "TabError") || string_equal(kind, "SettingError") ||
           (string_equal(kind, "NameError") && is_call_at_fault(test, error));
}

/* Something that the program needs is not there, so the compiler was never put to the test. */
static bool is_set_up_at_fault(const Event *error) {
    static const char *const signs[] = {
        "ImportError", "ModuleNotFoundError", "FileNotFoundError", "PermissionError",
        "OSError",     "InvalidBackend",      "InvalidCxxCompiler"};
    for (size_t i = 0; i < COUNT(signs); i++) {
        if (string_equal(event_text(error, "kind"), signs[i]) || strstr(error->text, signs[i])) {
            return true;
        }
    }
    return false;
}

static Location place_of_error(const Case *test, const Event *error, Arena *arena) {
    int column = (int)(event_integer(error, "column", 0) & 0xffffff);
    if (is_call_at_fault(test, error)) {
        return test->calls.items[event_integer(error, "call", 0)].where;
    }
    if (!error->line) {
        /* A SettingError names the key that it blames. */
        static const char *const keys[] = {"logs", "dump", "params", "matrix", "env", "backend"};
        for (size_t i = 0; i < COUNT(keys); i++) {
            const Node *node = node_get(test->document, keys[i]);
            if (node && strcasestr(error->text, keys[i])) {
                return node->where;
            }
        }
        return error->call >= 0 ? test->calls.items[error->call].where : test->where;
    }
    if (*error->file && !string_equal(error->file, test->program_file)) {
        return (Location){path_join(arena, test->import_folder, error->file), error->line, column};
    }
    return case_program_place(test, error->line, column);
}

void report_program_error(const Case *test, const Event *error, const char *cause_prefix,
                          Outcome *outcome) {
    Arena arena = {0};
    Text detail = {0};
    if (test->expect.error) {
        text_format(&detail, "expected an error with \"%s\"\n", test->expect.error);
    }
    if (error->call >= 0) {
        text_format(&detail, "during the call %s\n", test->calls.items[error->call].text);
    }
    append_tail(event_text(error, "traceback"), "| ", &detail);
    bool is_misuse = is_case_at_fault(test, error);
    outcome_add(
        outcome, test->expect.error && !is_misuse ? VERDICT_FAIL : VERDICT_ERROR,
        place_of_error(test, error, &arena),
        arena_format(&arena, "%s%s: %s", cause_prefix, event_text(error, "kind"), error->text),
        "%s", text_string(&detail));
    bool is_broken = is_misuse || *cause_prefix || is_set_up_at_fault(error);
    ARRAY_LAST(&outcome->findings).kind = is_broken ? FINDING_CRASH : FINDING_EXCEPTION;
    outcome->is_misuse |= is_misuse;
    text_free(&detail);
    arena_release(&arena);
}

static bool judge_program_ending(const Case *test, const Observation *observation,
                                 Outcome *outcome) {
    const Event *error = observation_error(observation);
    const char *wanted = test->expect.error;
    if (!error) {
        if (wanted) {
            outcome_add(outcome, VERDICT_FAIL, test->expect.error_where, "the program did not fail",
                        "expected an error with \"%s\", found none", wanted);
        }
        return true;
    }
    Text message = {0};
    text_format(&message, "%s: %s", event_text(error, "kind"), error->text);
    bool is_expected = wanted && strstr(message.bytes, wanted);
    text_free(&message);
    if (!is_expected) {
        report_program_error(test, error, "", outcome);
    }
    return is_expected;
}

static void judge_command_ending(const Case *test, const Observation *observation,
                                 Outcome *outcome) {
    const Expect *expect = &test->expect;
    const char *output = text_string(&observation->output);
    bool any_failure_will_do = expect->error && !expect->exit_where.line;
    Text cause = {0};
    Text detail = {0};
    append_tail(output, "| ", &detail);
    if (any_failure_will_do && !observation->exit_status) {
        outcome_add(outcome, VERDICT_FAIL, expect->error_where, "the command did not fail", "%s",
                    text_string(&detail));
    } else if (!any_failure_will_do && observation->exit_status != expect->exit) {
        text_format(&cause, "exit: expected %" PRId64 ", found %d", expect->exit,
                    observation->exit_status);
        append_telling_line(output, &cause);
        outcome_add(outcome, VERDICT_FAIL, expect->exit_where, cause.bytes, "%s",
                    text_string(&detail));
        if (observation->exit_status >= FIRST_STATUS_OF_THE_SHELL) {
            ARRAY_LAST(&outcome->findings).kind = FINDING_CRASH;
        }
    } else if (expect->error && !strstr(output, expect->error)) {
        text_format(&cause, "the command's output lacks \"%s\"", expect->error);
        outcome_add(outcome, VERDICT_FAIL, expect->error_where, cause.bytes, "%s",
                    text_string(&detail));
    }
    text_free(&cause);
    text_free(&detail);
}

bool judge_ending(const Case *test, const Observation *observation, Outcome *outcome) {
    if (observation->ending != ENDING_DONE) {
        report_bad_ending(test, observation, NULL, outcome);
        return false;
    }
    if (test->program) {
        return judge_program_ending(test, observation, outcome);
    }
    judge_command_ending(test, observation, outcome);
    return true;
}
