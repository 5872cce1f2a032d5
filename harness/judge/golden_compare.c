/* Compares a log with its golden, and shows how they differ. */
#include <string.h>

#include "base/process.h"
#include "harness/case/encoding.h"
#include "harness/case/limits.h"
#include "harness/case/path.h"
#include "harness/judge/golden.h"

enum {
    DIFF_SECONDS = 60,
    MAX_DIFF_BYTES = 1 << 20,
};

/* Status 1 says that the texts differ, and then there must be something to show. */
static bool check_diff_end(ProcessEnd end, bool has_output, Error *error) {
    if (process_succeeded(end, has_output ? 1 : 0)) {
        return true;
    }
    Text how = {0};
    process_describe_end(end, &how);
    error_set(error, "diff %s", how.bytes);
    text_free(&how);
    return false;
}

bool diff_texts(const char *old_text, const char *old_label, const char *new_text,
                const char *new_label, Text *out, Error *error) {
    const char *argv[] = {"diff",    "-a",      "-u",        "--label", old_label,
                          "--label", new_label, "/dev/fd/3", "-",       NULL};
    static const char *const environment[] = {"LC_ALL=C", NULL};
    size_t length_before = out->length;
    ProcessRun run = {.input = new_text,
                      .input_size = strlen(new_text),
                      .attachment = old_text,
                      .attachment_size = strlen(old_text),
                      .timeout_seconds = DIFF_SECONDS,
                      .output_limit = MAX_DIFF_BYTES,
                      .output = out};
    bool ok = process_run(&(Command){.argv = argv, .environment = environment}, &run, error) &&
              check_diff_end(run.end, out->length > length_before, error);
    text_end_line(out);
    text_append(out, run.truncated ? "\\ The rest of the diff is left out\n" : "");
    return ok;
}

static bool differ_only_in_blanks(const char *a, const char *b) {
    static const char blanks[] = " \t\n";
    for (;; a++, b++) {
        a += strspn(a, blanks);
        b += strspn(b, blanks);
        if (*a != *b || !*a) {
            return *a == *b;
        }
    }
}

/* Names the first line that differs. Returns its number. */
static int describe_first_change(const char *old_log, const char *new_log, Text *out) {
    int number = 1;
    for (; *old_log && strncmp(old_log, new_log, (size_t)(line_next(old_log) - old_log)) == 0;
         number++) {
        old_log = line_next(old_log);
        new_log = line_next(new_log);
    }
    const char *sides[] = {old_log + strspn(old_log, " "), new_log + strspn(new_log, " ")};

    for (int side = 0; side < 2; side++) {
        int length = (int)strcspn(sides[side], "\n");
        text_append(out, side ? ", found " : "expected ");
        if (length) {
            text_format(out, "\"%.*s\"", length < 2000 ? length : 2000, sides[side]);
        } else {
            text_append(out, *sides[side] ? "an empty line" : "no more");
        }
    }
    return number;
}

static void attach_diff(Outcome *outcome, const char *golden) {
    Text diff = {0};
    Error error;
    const char *label = arena_format(&outcome->arena, "%s (expected)", outcome->golden_path);
    if (!diff_texts(golden, label, outcome->log, "this run (found)", &diff, &error)) {
        text_format(&diff, "\\ No diff can be shown: %s\n", error.message);
    }
    outcome->diff = outcome_keep(outcome, text_string(&diff));
    text_free(&diff);
}

static void report_difference(Outcome *outcome, const char *golden) {
    Text change = {0};
    Text cause = {0};
    Location where = {outcome->golden_path, describe_first_change(golden, outcome->log, &change),
                      0};
    outcome->golden = GOLDEN_DIFFERS;
    if (golden_explain(golden, outcome->log, &cause)) {
        outcome_add(outcome, VERDICT_FAIL, where, cause.bytes, "%s", change.bytes);
        if (!outcome->signature) {
            outcome->signature = ARRAY_LAST(&outcome->findings).cause;
        }
    } else {
        text_format(&cause, "the golden differs: %s", change.bytes);
        outcome_add(outcome, VERDICT_FAIL, where, cause.bytes, "%s",
                    differ_only_in_blanks(golden, outcome->log)
                        ? "only spaces, tabs or line breaks differ; an editor may have changed them"
                        : "");
    }
    attach_diff(outcome, golden);
    text_free(&cause);
    text_free(&change);
}

/* The case's scrub rules were written for the old format, so they see the log in that. */
static void compare_outdated(const Suite *suite, const Case *test, const Observation *observation,
                             Text *golden, Outcome *outcome) {
    Text log = {0};
    golden_render_as_before(test, observation, golden->bytes, &log);
    case_scrub(suite, test, &log, &(Error){0});
    text_end_line(&log);
    golden_upgrade(&log);
    golden_upgrade(golden);
    if (string_equal(text_string(&log), golden->bytes) ||
        string_equal(outcome->log, golden->bytes)) {
        outcome->golden = GOLDEN_OUTDATED;
    } else {
        report_difference(outcome, golden->bytes);
    }
    text_free(&log);
}

void golden_compare(const Suite *suite, const Case *test, const Observation *observation,
                    Outcome *outcome) {
    Text golden = {0};
    Error error;
    const char *path = outcome->golden_path;
    if (!path_exists(path)) {
        outcome->golden = GOLDEN_MISSING;
        outcome_add(outcome, VERDICT_FAIL, outcome->where, "the golden is missing",
                    "expected the file %s", path);
    } else if (!text_file_read(path, MAX_GOLDEN_BYTES, &golden, &error)) {
        outcome->golden = GOLDEN_DIFFERS;
        outcome_add(outcome, VERDICT_FAIL, error.where, "the golden cannot be read", "%s",
                    error.message);
    } else if (string_equal(text_string(&golden), outcome->log)) {
        outcome->golden = GOLDEN_SAME;
    } else if (test->program && golden_is_outdated(text_string(&golden))) {
        compare_outdated(suite, test, observation, &golden, outcome);
    } else {
        report_difference(outcome, text_string(&golden));
    }
    text_free(&golden);
}
