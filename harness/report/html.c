/* The HTML report: one page, with the failures first and then every case. */
#include "harness/report/html.h"

#include <string.h>

#include "base/process.h"

enum {
    MAX_PICTURES = 2000,
    MAX_CASES_IN_FULL = 1000, /* beyond it, a passing case is only a line */
    DOT_SECONDS = 120,
};

const char html_head[] =
    "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
    "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n<style>\n"
    "body{font:14px/1.45 system-ui,sans-serif;color:#1f2328;max-width:1080px;margin:24px auto;"
    "padding:0 16px}\n"
    "h1{font-size:22px;margin:0}h2{font-size:17px;margin:28px 0 8px}h3{font-size:15px;margin:0}\n"
    "pre,code,.diff{font:12px/1.45 ui-monospace,'DejaVu Sans Mono',monospace}\n"
    "pre{background:#f6f8fa;padding:10px;border-radius:6px;overflow-x:auto;margin:8px 0}\n"
    ".quiet,figcaption{color:#59636e}figcaption{font-size:12px}a{color:#0969da}\n"
    ".bar{display:flex;height:8px;border-radius:4px;overflow:hidden;margin:10px 0}\n"
    ".cause{border:1px solid #d1d9e0;border-radius:8px;padding:12px 16px;margin:12px 0}\n"
    ".tag{display:inline-block;min-width:52px;padding:0 6px;border-radius:10px;color:#fff;"
    "font-size:12px;text-align:center}\n"
    ".good{background:#1a7f37}.bad{background:#cf222e}.mild{background:#9a6700}"
    ".idle{background:#818b98}\n"
    "summary{cursor:pointer}.case{border-top:1px solid #e6eaef;padding:4px 0}\n"
    "details.case>div{padding:4px 0 8px 18px}div.case{padding-left:15px}\n"
    ".diff{width:100%;border-collapse:collapse;table-layout:fixed;border:1px solid #d1d9e0}\n"
    ".diff td{white-space:pre-wrap;overflow-wrap:anywhere;padding:0 6px;vertical-align:top}\n"
    ".diff th{background:#f6f8fa;padding:3px}.n{width:40px;color:#818b98;text-align:right}\n"
    ".old{background:#ffebe9}.new{background:#dafbe1}.gap{background:#f6f8fa}"
    ".hunk{background:#ddf4ff;color:#59636e}\n"
    ".plans{display:flex;flex-wrap:wrap;gap:8px 28px;align-items:flex-start}\n"
    "figure{margin:10px 0;max-width:100%;overflow:auto}.chart{max-width:100%;font-size:11px}\n"
    ".grid{stroke:#d1d9e0}.data{stroke:#2f6fb5;stroke-width:2}.slow{stroke:#cf222e}"
    ".chart circle{fill:#2f6fb5}\n"
    ".limit{stroke:#cf222e;stroke-dasharray:5 4}.phase{fill:#cfe2f8;stroke:#fff}\n"
    "</style>\n";

/* Graphviz is slow to start, so one process draws every picture once the rest is written. */
typedef struct {
    const Results *results;
    Text body;
    Text dot;
    ARRAY(size_t) picture_places; /* in `body` */
    size_t cases_in_full;
} Page;

static void append_pre(const char *text, Text *out) {
    text_append(out, "<pre>");
    append_xml_string(text, out);
    text_append(out, "</pre>\n");
}

static void append_plan(Page *page, json_t *plan) {
    Text *out = &page->body;
    text_append(out, "<figure><figcaption>");
    append_xml_string(json_text(plan, "direction"), out);
    text_append(out, " of ");
    append_xml_string(json_text(plan, "function"), out);
    text_format(out, ", line %.0f [", json_amount(plan, "line"));
    append_xml_string(json_text(plan, "id"), out);
    text_append(out, "]</figcaption>");
    if (page->picture_places.count < MAX_PICTURES) {
        ARRAY_PUSH(&page->picture_places, out->length);
        plan_to_dot(plan, &page->dot);
    } else {
        text_append(out, "<p class=quiet>The report has too many graphs to draw them all.</p>");
    }
    text_append(out, "</figure>\n");
}

static void append_sources(json_t *plan, Text *out) {
    json_t *steps = json_object_get(plan, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        json_t *step = json_array_get(steps, i);
        if (*json_text(step, "source")) {
            Text title = {0};
            text_format(&title, "source of the %s kernel: ", json_text(plan, "direction"));
            step_names(step, &title);
            text_append(out, "<details><summary>");
            append_xml_string(title.bytes, out);
            text_append(out, "</summary>");
            append_pre(json_text(step, "source"), out);
            text_append(out, "</details>\n");
            text_free(&title);
        }
    }
}

static void append_details(Page *page, const Outcome *outcome) {
    Text *out = &page->body;
    json_t *details = outcome_details(outcome);
    json_t *plans = json_object_get(details, "plans");
    html_scaling_plot(json_object_get(details, "scaling"), out);
    html_intervals(json_object_get(details, "bench"), out);
    text_append(out, "<div class=plans>");
    for (size_t i = 0; i < json_array_size(plans); i++) {
        append_plan(page, json_array_get(plans, i));
    }
    text_append(out, "</div>\n");
    html_timeline(json_object_get(details, "phases"), out);
    for (size_t i = 0; i < json_array_size(plans); i++) {
        append_sources(json_array_get(plans, i), out);
    }
    json_decref(details);
}

static void append_in_full(Page *page, const Outcome *outcome) {
    Text *out = &page->body;
    Outcome without_diff = *outcome;
    without_diff.diff = NULL;
    Text findings = {0};
    outcome_describe(&without_diff, &findings);
    if (outcome->findings.count) {
        append_pre(findings.bytes, out);
    }
    text_free(&findings);
    if (outcome->diff) {
        html_diff(outcome->diff, out);
    }
    append_details(page, outcome);
    if (outcome->log && *outcome->log) {
        text_append(out, "<details><summary>log</summary>");
        append_pre(outcome->log, out);
        text_append(out, "</details>\n");
    }
}

static void append_title(const Outcome *outcome, Text *out) {
    bool blocks = verdict_is_failure(outcome->verdict) && outcome->triage == TRIAGE_NEW;
    const char *style = outcome->verdict == VERDICT_PASS   ? "good"
                        : outcome->verdict == VERDICT_SKIP ? "idle"
                        : blocks                           ? "bad"
                                                           : "mild";
    text_format(out, "<span class=\"tag %s\">%s</span> <code>", style,
                verdict_name(outcome->verdict));
    append_xml_string(outcome->name, out);
    text_append(out, "</code> <span class=quiet>");
    append_xml_string(outcome->reason ? outcome->reason : outcome->description, out);
    text_append(out, "</span>");
}

static void append_case(Page *page, const Outcome *outcome, bool is_open) {
    Text *out = &page->body;
    bool has_more = outcome->details || outcome->log;
    if (!outcome->findings.count && !(has_more && page->cases_in_full++ < MAX_CASES_IN_FULL)) {
        text_append(out, "<div class=case>");
        append_title(outcome, out);
        text_append(out, "</div>\n");
        return;
    }
    text_format(out, "<details class=case%s><summary>", is_open ? " open" : "");
    append_title(outcome, out);
    text_append(out, "</summary><div>\n");
    append_in_full(page, outcome);
    text_append(out, "</div></details>\n");
}

static void append_causes(Page *page, const Tally *tally) {
    Text *out = &page->body;
    Causes causes = results_causes(page->results);
    Triage shown = TRIAGE_COUNT;
    FOR_EACH(cause, &causes) {
        const Outcome *example = cause->members.items[0];
        if (example->triage != shown) {
            shown = example->triage;
            text_format(out, "<h2>Failures: %zu %s</h2>\n", tally->by_triage[shown],
                        triage_title(shown));
        }
        text_format(out, "<section class=cause><h3>%zu case%s: ", cause->members.count,
                    cause->members.count == 1 ? "" : "s");
        append_xml_string(outcome_signature(example), out);
        text_append(out, "</h3>\n");
        FOR_EACH(member, &cause->members) {
            append_case(page, *member, *member == example);
        }
        text_append(out, "</section>\n");
    }
    causes_free(&causes);
}

static void append_body(Page *page) {
    Text *out = &page->body;
    Tally tally = results_tally(page->results);
    Text line = {0};
    tally_describe(&tally, &line);
    text_format(out, "%s<title>fusecheck: %s</title></head><body>\n<h1>fusecheck: %s</h1>\n",
                html_head, line.bytes, line.bytes);
    text_format(
        out,
        "<div class=bar><i class=good style=\"flex:%zu\"></i><i class=bad style=\"flex:%zu\">"
        "</i><i class=idle style=\"flex:%zu\"></i></div>\n<div class=quiet>",
        tally.passed, tally.failed, tally.skipped);
    text_truncate(&line, 0);
    results_describe_setup(page->results, &line);
    append_xml_string(line.bytes, out);
    text_append(out, "</div>\n");
    text_free(&line);

    append_causes(page, &tally);
    text_append(out, tally.failed ? "<h2>Other cases</h2>\n" : "<h2>Cases</h2>\n");
    FOR_EACH(outcome, &page->results->outcomes) {
        if (!verdict_is_failure(outcome->verdict) && outcome->verdict != VERDICT_FLAKY) {
            append_case(page, outcome, page->results->outcomes.count == 1);
        }
    }
    text_append(out, "</body></html>\n");
}

static void draw_pictures(const Page *page, Text *pictures, Text *warning) {
    static const char *const argv[] = {"dot", "-Tsvg", NULL};
    Error error;
    ProcessRun run = {.input = page->dot.bytes,
                      .input_size = page->dot.length,
                      .timeout_seconds = DOT_SECONDS,
                      .output = pictures};
    if (!process_run(&(Command){.argv = argv}, &run, &error)) {
        text_format(warning, "graphs are not drawn without Graphviz: %s", error.message);
    } else if (!process_succeeded(run.end, 0)) {
        text_append(warning, "graphs are not drawn: Graphviz's dot ");
        process_describe_end(run.end, warning);
    }
}

/* Appends the next picture, less the namespaces that HTML has no use for. Returns what follows it.
 */
static const char *append_picture(const char *pictures, Text *out) {
    const char *start = strstr(pictures, "<svg");
    const char *contents = start ? strchr(start, '>') : NULL;
    const char *end = contents ? strstr(contents, "</svg>") : NULL;
    if (!end) {
        text_append(out, "<p class=quiet>Graphviz did not draw this graph.</p>");
        return "";
    }
    const char *namespaces = memmem(start, (size_t)(contents - start), " xmlns", strlen(" xmlns"));
    end += strlen("</svg>");
    text_append_bytes(out, start, (size_t)((namespaces ? namespaces : contents) - start));
    text_append_bytes(out, contents, (size_t)(end - contents));
    return end;
}

void results_write_html(const Results *results, Text *out, Text *warning) {
    Page page = {.results = results};
    Text pictures = {0};
    append_body(&page);
    if (page.picture_places.count) {
        draw_pictures(&page, &pictures, warning);
    }
    const char *rest = text_string(&pictures);
    size_t copied = 0;
    FOR_EACH(place, &page.picture_places) {
        text_append_bytes(out, page.body.bytes + copied, *place - copied);
        copied = *place;
        rest = append_picture(rest, out);
    }
    text_append(out, page.body.bytes + copied);
    text_free(&pictures);
    text_free(&page.body);
    text_free(&page.dot);
    ARRAY_FREE(&page.picture_places);
}
