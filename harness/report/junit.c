/* JUnit XML, in the part of the format that GitHub, GitLab and Jenkins all read. */
#include <string.h>

#include "harness/case/encoding.h"
#include "harness/report/formats.h"

void append_xml(const char *text, size_t length, Text *out) {
    Text printable = {0};
    text_append_printable(&printable, text, length);
    for (const char *at = text_string(&printable); *at;) {
        size_t plain = strcspn(at, "&<>\"'");
        text_append_bytes(out, at, plain);
        at += plain;
        if (*at) {
            text_append(out, *at == '&'   ? "&amp;"
                             : *at == '<' ? "&lt;"
                             : *at == '>' ? "&gt;"
                             : *at == '"' ? "&quot;"
                                          : "&#39;");
            at++;
        }
    }
    text_free(&printable);
}

void append_xml_string(const char *text, Text *out) {
    append_xml(text, text ? strlen(text) : 0, out);
}

static void append_attribute(const char *name, const char *value, Text *out) {
    if (value) {
        text_format(out, " %s=\"", name);
        append_xml_string(value, out);
        text_append_char(out, '"');
    }
}

static bool is_junit_error(Verdict verdict) {
    return verdict == VERDICT_ERROR || verdict == VERDICT_TIMEOUT;
}

static void append_body(const Outcome *outcome, Text *out) {
    if (outcome->verdict == VERDICT_SKIP) {
        text_append(out, "      <skipped");
        append_attribute("message", outcome->reason, out);
        text_append(out, "/>\n");
        return;
    }
    bool has_failed = verdict_is_failure(outcome->verdict);
    const char *element = !has_failed                        ? "system-out"
                          : is_junit_error(outcome->verdict) ? "error"
                                                             : "failure";
    Text body = {0};
    text_format(out, "      <%s", element);
    if (has_failed) {
        append_attribute("type", verdict_name(outcome->verdict), out);
        append_attribute("message", outcome_signature(outcome), out);
    } else {
        text_format(&body, "%s\n", verdict_name(outcome->verdict));
    }
    outcome_describe(outcome, &body);
    text_append_char(out, '>');
    append_xml_string(text_string(&body), out);
    text_format(out, "</%s>\n", element);
    text_free(&body);
}

static void append_counts(const Results *results, Text *out) {
    Tally tally = results_tally(results);
    size_t errors = tally.by_verdict[VERDICT_ERROR] + tally.by_verdict[VERDICT_TIMEOUT];
    text_format(
        out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
        results->outcomes.count, tally.failed - errors, errors, tally.skipped, results->seconds);
}

void results_write_junit(const Results *results, Text *out) {
    Text suite = {0};
    text_format(&suite, "fusecheck.%s", results->driver ? results->driver : "cases");
    text_append(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"fusecheck\"");
    append_counts(results, out);
    text_append(out, "  <testsuite");
    append_attribute("name", suite.bytes, out);
    append_counts(results, out);
    FOR_EACH(outcome, &results->outcomes) {
        text_append(out, "    <testcase");
        append_attribute("name", outcome->name, out);
        append_attribute("classname", suite.bytes, out);
        append_attribute("file", outcome->where.file, out);
        text_format(out, " time=\"%.3f\"", outcome->seconds);
        if (outcome->verdict == VERDICT_PASS) {
            text_append(out, "/>\n");
        } else {
            text_append(out, ">\n");
            append_body(outcome, out);
            text_append(out, "    </testcase>\n");
        }
    }
    text_append(out, "  </testsuite>\n</testsuites>\n");
    text_free(&suite);
}
