#include "harness/report/console.h"

#include <ctype.h>
#include <string.h>

#include "harness/case/encoding.h"

enum {
    MAX_NAMES_SHOWN = 50,
    MAX_DIFF_LINES = 200,
    MAX_FINDINGS_SHOWN = 20,
};

static const char bold[] = "\033[1m";
static const char dim[] = "\033[2m";
static const char red[] = "\033[31m";
static const char green[] = "\033[32m";
static const char yellow[] = "\033[33m";
static const char cyan[] = "\033[36m";

static __attribute__((format(printf, 3, 4))) void paint(const Console *console, const char *color,
                                                        const char *format, ...) {
    bool is_colored = console->has_color && color;
    va_list arguments;
    va_start(arguments, format);
    fputs(is_colored ? color : "", console->stream);
    vfprintf(console->stream, format, arguments);
    fputs(is_colored ? "\033[0m" : "", console->stream);
    va_end(arguments);
}

static const char *color_of(const Outcome *outcome) {
    if (outcome->verdict == VERDICT_PASS) {
        return green;
    }
    return verdict_is_failure(outcome->verdict) && outcome->triage == TRIAGE_NEW ? red : yellow;
}

/* These lines come while a CI runner still obeys "##[", wherever in a line that stands. */
static void paint_inert(const Console *console, const char *color, const char *before,
                        const char *text) {
    Text line = {0};
    text_append(&line, before);
    for (; *text && *text != '\n'; text++) {
        text_append(&line, *text == '[' && string_ends_with(line.bytes, "##") ? "\\" : "");
        text_append_char(&line, *text);
    }
    paint(console, color, "%s", line.bytes);
    text_free(&line);
}

void console_outcome(Console *console, const Outcome *outcome) {
    if (outcome->verdict == VERDICT_PASS && !console->is_verbose) {
        return;
    }
    char label[16] = "";
    const char *name = verdict_name(outcome->verdict);
    for (size_t i = 0; name[i]; i++) {
        label[i] = (char)toupper((unsigned char)name[i]);
    }
    progress_clear(&console->progress);
    paint(console, color_of(outcome), "%-7s", label);
    paint_inert(console, NULL, " ", outcome->name);
    if (outcome->reason) {
        paint_inert(console, dim, ": ", outcome->reason);
    }
    fputc('\n', console->stream);
    fflush(console->stream);
}

void console_diff(const Console *console, const char *prefix, const char *diff) {
    int lines = 0;
    for (const char *line = diff; *line; line = line_next(line)) {
        if (lines++ == MAX_DIFF_LINES && !console->is_verbose) {
            paint(console, dim, "%s... (--verbose shows the rest)\n", prefix);
            return;
        }
        const char *color = *line == '-' ? red : *line == '+' ? green : *line == '@' ? cyan : NULL;
        fputs(prefix, console->stream);
        paint(console, color, "%.*s", (int)strcspn(line, "\n"), line);
        fputc('\n', console->stream);
    }
}

/* A finding whose cause a heading has just said gives only what was expected and found. */
static void show_finding(const Console *console, const Finding *finding, const char *heading) {
    bool repeats =
        string_equal(finding->cause, heading) && string_starts_with(finding->detail, "expected");
    const char *first = repeats ? finding->detail : finding->cause;
    Text text = {0};
    location_describe(finding->where, &text);
    paint(console, bold, "  %s:", text.bytes);
    paint(console, NULL, " %.*s\n", (int)strcspn(first, "\n"), first);
    text_truncate(&text, 0);
    text_append_indented(&text, "      ", repeats ? line_next(first) : finding->detail);
    fputs(text_string(&text), console->stream);
    text_free(&text);
}

static void show_in_full(const Console *console, const Outcome *outcome, const char *heading) {
    paint(console, color_of(outcome), "  %s", outcome->name);
    Text place = {0};
    location_describe(outcome->where, &place);
    const char *description = outcome->description ? outcome->description : "";
    paint(console, dim, " (%s)%s%.*s", place.bytes, *description ? ": " : "",
          (int)strcspn(description, "\n"), description);
    fputc('\n', console->stream);
    text_free(&place);
    for (size_t i = 0; i < outcome->findings.count; i++) {
        if (i == MAX_FINDINGS_SHOWN && !console->is_verbose) {
            paint(console, dim, "  and %zu more (--verbose shows them)\n",
                  outcome->findings.count - i);
            break;
        }
        show_finding(console, &outcome->findings.items[i], heading);
    }
    console_diff(console, "      ", outcome->diff ? outcome->diff : "");
    if (outcome->reason && outcome->triage != TRIAGE_NEW) {
        paint(console, NULL, "  %s: %s\n", triage_title(outcome->triage), outcome->reason);
    }
    if (outcome->rerun) {
        paint(console, NULL, "  rerun: %s\n", outcome->rerun);
    }
}

static void show_cause(const Console *console, const Cause *cause) {
    const Outcome *example = cause->members.items[0];
    size_t count = cause->members.count;
    fputc('\n', console->stream);
    const char *heading = count > 1 ? outcome_signature(example) : "";
    if (count > 1) {
        paint(console, color_of(example), "%zu cases", count);
        paint(console, bold, ": %s", heading);
        fputc('\n', console->stream);
    }
    show_in_full(console, example, heading);
    for (size_t i = 1; i < count; i++) {
        if (console->is_verbose) {
            fputc('\n', console->stream);
            show_in_full(console, cause->members.items[i], heading);
        } else if (i > MAX_NAMES_SHOWN) {
            paint(console, NULL, "  and %zu more\n", count - i);
            break;
        } else {
            Text place = {0};
            location_describe(outcome_place(cause->members.items[i]), &place);
            paint(console, NULL, "  also %s (%s)\n", cause->members.items[i]->name, place.bytes);
            text_free(&place);
        }
    }
}

void console_causes(const Console *console, const Results *results) {
    Causes causes = results_causes(results);
    FOR_EACH(cause, &causes) {
        show_cause(console, cause);
    }
    fputs(causes.count ? "\n" : "", console->stream);
    causes_free(&causes);
}

void console_summary(const Console *console, const Results *results) {
    Tally tally = results_tally(results);
    Text line = {0};
    results_describe_setup(results, &line);
    paint(console, dim, "%s", line.bytes);
    fputc('\n', console->stream);

    text_truncate(&line, 0);
    for (Triage triage = TRIAGE_NEW + 1; triage < TRIAGE_COUNT; triage++) {
        if (tally.by_triage[triage]) {
            text_format(&line, ", %zu %s", tally.by_triage[triage], triage_title(triage));
        }
    }
    if (line.length) {
        paint(console, NULL, "%zu new%s; %zu blocking\n", tally.by_triage[TRIAGE_NEW], line.bytes,
              tally.blocking);
    }
    text_truncate(&line, 0);
    tally_describe(&tally, &line);
    paint(console, tally.blocking ? red : green, "%s", line.bytes);
    fputc('\n', console->stream);
    text_free(&line);
}
