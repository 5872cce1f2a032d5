/* Markdown for a pull request: the counts, then each cause once. */
#include <ctype.h>
#include <string.h>

#include "harness/case/encoding.h"
#include "harness/report/formats.h"

enum {
    MAX_REPORT_BYTES = 48000, /* GitHub takes comments of 65,536 characters */
    MAX_EXCERPT_BYTES = 4000,
    MAX_TABLE_BYTES = 8000,
    MAX_NAMES_SHOWN = 20,
};

/* At the start of a line, "- a", "+ a" and "1. a" would open a list. */
static const char *find_list_marker(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return strchr(digits ? ".)" : "-+", text[digits]) ? text + digits : NULL;
}

static void append_escaped(const char *text, Text *out) {
    const char *marker = find_list_marker(text);
    for (const char *at = text; *at; at++) {
        bool is_inside_word = *at == '_' && at > text && isalnum((unsigned char)at[-1]) &&
                              isalnum((unsigned char)at[1]);
        if (strchr("&<>", *at)) {
            append_xml(at, 1, out);
        } else if (*at == '@' || *at == '#') {
            /* The joiner keeps it from calling on a person or linking to an issue. */
            text_format(out, "\\%c&#8288;", *at);
        } else if (at == marker || (strchr("\\`*_[]|~$!", *at) && !is_inside_word)) {
            text_format(out, "\\%c", *at);
        } else {
            text_append_char(out, *at == '\n' ? ' ' : *at);
        }
    }
}

/* The fence is longer than any run of backticks inside it. */
static void append_fenced(const char *language, const char *text, Text *out) {
    size_t length = strnlen(text, MAX_EXCERPT_BYTES);
    while (length && (text[length] & 0xc0) == 0x80) {
        length--;
    }
    Text fence = {0};
    text_append(&fence, "```");
    while (memmem(text, length, fence.bytes, fence.length)) {
        text_append(&fence, "```");
    }
    text_format(out, "%s%s\n%.*s%s", fence.bytes, language, (int)length, text,
                text[length] ? "\n...\n" : "");
    text_end_line(out);
    text_format(out, "%s\n\n", fence.bytes);
    text_free(&fence);
}

static void append_cause(const Cause *cause, Text *out) {
    const Outcome *example = cause->members.items[0];
    text_format(out, "#### %zu case%s: ", cause->members.count,
                cause->members.count == 1 ? "" : "s");
    append_escaped(outcome_signature(example), out);
    text_append(out, "\n\n");
    for (size_t i = 0; i < cause->members.count && i < MAX_NAMES_SHOWN; i++) {
        text_append(out, "- ");
        append_escaped(cause->members.items[i]->name, out);
        text_format(out, " (%s)\n", verdict_name(cause->members.items[i]->verdict));
    }
    if (cause->members.count > MAX_NAMES_SHOWN) {
        text_format(out, "- and %zu more\n", cause->members.count - MAX_NAMES_SHOWN);
    }
    text_append_char(out, '\n');
    Outcome without_diff = *example;
    without_diff.diff = NULL;
    Text excerpt = {0};
    outcome_describe(&without_diff, &excerpt);
    append_fenced("text", text_string(&excerpt), out);
    if (example->diff) {
        append_fenced("diff", example->diff, out);
    }
    text_free(&excerpt);
}

static void append_timing(json_t *timing, Text *out) {
    text_append(out, "| ");
    append_escaped(json_text(timing, "label"), out);
    text_format(out, " | %.3f | %.3f to %.3f | %.3g | ", json_amount(timing, "ratio"),
                json_amount(timing, "low"), json_amount(timing, "high"),
                json_amount(timing, "limit"));
    append_escaped(json_text(timing, "verdict"), out);
    text_append(out, " |\n");
}

static void append_timings(const Results *results, Text *out) {
    Text rows = {0};
    FOR_EACH(outcome, &results->outcomes) {
        json_t *details = outcome_details(outcome);
        json_t *timings = json_object_get(details, "bench");
        for (size_t i = 0; i < json_array_size(timings) && rows.length < MAX_TABLE_BYTES; i++) {
            append_timing(json_array_get(timings, i), &rows);
        }
        json_decref(details);
    }
    if (rows.length) {
        text_format(out,
                    "| benchmark | time over the base's | interval | limit | verdict |\n"
                    "| --- | --- | --- | --- | --- |\n%s\n",
                    rows.bytes);
    }
    text_free(&rows);
}

void results_write_markdown(const Results *results, Text *out) {
    Tally tally = results_tally(results);
    Text setup = {0};
    results_describe_setup(results, &setup);
    text_append(out, "## fusecheck: ");
    tally_describe(&tally, out);
    text_append(out, "\n\n");
    append_escaped(setup.bytes, out);
    text_append(out, "\n\n");
    text_free(&setup);
    if (tally.undecided) {
        text_format(out, "**%zu of the skipped were too noisy to decide.**\n\n", tally.undecided);
    }
    append_timings(results, out);

    Causes causes = results_causes(results);
    Triage shown = TRIAGE_COUNT;
    FOR_EACH(cause, &causes) {
        Triage triage = cause->members.items[0]->triage;
        if (out->length > MAX_REPORT_BYTES) {
            text_format(out, "%zu more causes are left out.\n",
                        causes.count - (size_t)(cause - causes.items));
            break;
        }
        if (triage != shown) {
            bool blocks = triage == TRIAGE_NEW || (triage == TRIAGE_FLAKY && results->flaky_blocks);
            text_format(out, "### %zu %s (%s)\n\n", tally.by_triage[triage], triage_title(triage),
                        blocks ? "blocking" : "not blocking");
            shown = triage;
        }
        append_cause(cause, out);
    }
    causes_free(&causes);
}
