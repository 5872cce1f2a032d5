/* Lays a unified diff out side by side. */
#include <string.h>

#include "harness/case/encoding.h"
#include "harness/report/html.h"

/* A NULL line leaves the side empty. */
static void append_side(const char *line, const char *style, long *number, Text *out) {
    if (!line) {
        text_append(out, "<td class=n></td><td class=gap></td>");
        return;
    }
    text_format(out, "<td class=n>%ld</td><td class=%s>", (*number)++, style);
    append_xml(line + 1, strcspn(line + 1, "\n"), out);
    text_append(out, "</td>");
}

/* Pairs a run of removed lines with the added ones that follow. Returns the line after both. */
static const char *append_change(const char *line, long numbers[2], Text *out) {
    const char *removed = line;
    const char *added = line;
    while (*added == '-') {
        added = line_next(added);
    }
    const char *removed_end = added;
    while (removed < removed_end || *added == '+') {
        text_append(out, "<tr>");
        append_side(removed < removed_end ? removed : NULL, "old", &numbers[0], out);
        append_side(*added == '+' ? added : NULL, "new", &numbers[1], out);
        text_append(out, "</tr>\n");
        removed = removed < removed_end ? line_next(removed) : removed;
        added = *added == '+' ? line_next(added) : added;
    }
    return added;
}

static long hunk_start(const char *line, char sign) {
    const char *at = memchr(line, sign, strcspn(line, "\n"));
    long start = at ? strtol(at + 1, NULL, 10) : 0;
    return start > 0 && start < INT32_MAX ? start : 0;
}

void html_diff(const char *diff, Text *out) {
    long numbers[2] = {0, 0};
    text_append(
        out, "<table class=diff><colgroup><col class=n><col><col class=n><col></colgroup>"
             "<tr><th colspan=2>golden (expected)</th><th colspan=2>this run (found)</th></tr>\n");
    const char *line = string_starts_with(diff, "--- ") ? line_next(line_next(diff)) : diff;
    while (*line) {
        if (*line == '-' || *line == '+') {
            line = append_change(line, numbers, out);
            continue;
        }
        text_append(out, "<tr>");
        if (*line == ' ') {
            append_side(line, "same", &numbers[0], out);
            append_side(line, "same", &numbers[1], out);
        } else {
            numbers[0] = hunk_start(line, '-');
            numbers[1] = hunk_start(line, '+');
            text_append(out, "<td colspan=4 class=hunk>");
            append_xml(line, strcspn(line, "\n"), out);
            text_append(out, "</td>");
        }
        text_append(out, "</tr>\n");
        line = line_next(line);
    }
    text_append(out, "</table>\n");
}
