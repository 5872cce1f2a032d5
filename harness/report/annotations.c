/* Annotations for GitHub Actions. */
#include <string.h>

#include "harness/case/path.h"
#include "harness/report/formats.h"

static void append_escaped(const char *text, const char *special, Text *out) {
    for (; *text; text++) {
        if (strchr(special, *text)) {
            text_format(out, "%%%02X", *text);
        } else {
            text_append_char(out, *text);
        }
    }
}

/* GitHub looks for the file from the root of the checkout, wherever the step ran. */
static const char *path_in_checkout(const char *path, Arena *arena) {
    const char *workspace = getenv("GITHUB_WORKSPACE");
    const char *root = workspace ? path_resolve(arena, workspace) : NULL;
    const char *file = root ? path_resolve(arena, path) : NULL;
    const char *way = file ? path_relative(arena, root, file) : path;
    return string_starts_with(way, "../") ? path : way;
}

static void annotate(const Outcome *outcome, Text *out) {
    static const char in_message[] = "%\r\n";
    static const char in_property[] = "%\r\n:,";
    Arena arena = {0};
    Location where = outcome_place(outcome);
    text_format(out, "::%s ", outcome->triage == TRIAGE_NEW ? "error" : "warning");
    if (where.file) {
        text_append(out, "file=");
        append_escaped(path_in_checkout(where.file, &arena), in_property, out);
        text_format(out, ",line=%d,", where.line ? where.line : 1);
    }
    text_append(out, "title=");
    append_escaped(outcome->name, in_property, out);
    text_append(out, "::");
    Outcome without_diff = *outcome;
    without_diff.diff = NULL;
    Text message = {0};
    outcome_describe(&without_diff, &message);
    text_truncate(&message, message.length ? message.length - 1 : 0);
    append_escaped(text_string(&message), in_message, out);
    text_append_char(out, '\n');
    text_free(&message);
    arena_release(&arena);
}

/* GitHub keeps only the first ten of a step, so every cause has one before any has a second. */
void results_write_annotations(const Results *results, Text *out) {
    Causes causes = results_causes(results);
    FOR_EACH(cause, &causes) {
        annotate(cause->members.items[0], out);
    }
    FOR_EACH(cause, &causes) {
        for (size_t i = 1; i < cause->members.count; i++) {
            annotate(cause->members.items[i], out);
        }
    }
    causes_free(&causes);
}
