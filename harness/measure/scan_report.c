#include "harness/measure/scan_report.h"

#include <string.h>

static int column_width(const Series *series) {
    size_t length = strlen(series->name);
    return length > 11 ? (int)length : 11;
}

static const char *unit_of(const Scan *scan) {
    if (scan->metric != METRIC_TIME) {
        return metric_name(scan->metric);
    }
    return scan->clock ? scan->clock : "time";
}

static void tabulate_size(const Scan *scan, size_t index, Text *out) {
    text_format(out, "%10.0f", scan->sizes[index]);
    FOR_EACH(series, &scan->series) {
        double cost = series_cost(series, index);
        if (scan->metric == METRIC_TIME) {
            text_format(out, " %*.3f ms", column_width(series) - 3, cost * 1e3);
        } else {
            text_format(out, " %*.0f", column_width(series), cost);
        }
    }
    text_append_char(out, '\n');
}

void scan_tabulate(const Scan *scan, Text *out) {
    text_format(out, "%10s", scan->param);
    FOR_EACH(series, &scan->series) {
        text_format(out, " %*s", column_width(series), series->name);
    }
    text_append_char(out, '\n');
    for (size_t i = 0; i < scan->size_count; i++) {
        tabulate_size(scan, i, out);
    }
    text_format(out, "%10s", "exponent");
    FOR_EACH(series, &scan->series) {
        text_format(out, " %*.2f", column_width(series), series->growth.exponent.estimate);
    }
    text_append_char(out, '\n');
}

/* The guilty series, or else the outermost of those that settled the ruling. */
static const Series *decisive_series(const Scan *scan) {
    if (scan->guilty) {
        return scan->guilty;
    }
    const Series *decisive = NULL;
    FOR_EACH(series, &scan->series) {
        if (series->judged && series->growth.ruling == scan->ruling &&
            (!decisive || series->depth < decisive->depth)) {
            decisive = series;
        }
    }
    return decisive;
}

void scan_conclude(const Scan *scan, Text *out) {
    const Series *series = decisive_series(scan);
    Interval exponent = series->growth.exponent;
    text_format(out, "%s in ", unit_of(scan));
    if (series->depth >= 0) {
        text_format(out, "phase %s", series->name);
    } else {
        text_append(out, SCAN_TOTAL);
    }
    text_format(out, ": growth exponent %.2f", exponent.estimate);
    if (exponent.high - exponent.low >= 0.01) {
        text_format(out, " (%.2f to %.2f)", exponent.low, exponent.high);
    }
    text_format(out, ", %s the limit of %g", ruling_relation(scan->ruling), scan->max_exponent);
}

static json_t *series_to_json(const Scan *scan, const Series *series) {
    json_t *values = json_array();
    for (size_t i = 0; i < scan->size_count; i++) {
        json_array_append_new(values, json_real(series_cost(series, i)));
    }
    Interval exponent = series->growth.exponent;
    return json_pack("{s:s, s:o, s:f, s:f, s:f}", "phase", series->name, "values", values,
                     "exponent", exponent.estimate, "low", exponent.low, "high", exponent.high);
}

json_t *scan_to_json(const Scan *scan) {
    json_t *sizes = json_array();
    for (size_t i = 0; i < scan->size_count; i++) {
        json_array_append_new(sizes, json_integer((json_int_t)scan->sizes[i]));
    }
    json_t *all_series = json_array();
    FOR_EACH(series, &scan->series) {
        json_array_append_new(all_series, series_to_json(scan, series));
    }
    json_t *json =
        json_pack("{s:s, s:s, s:s, s:f, s:o, s:o}", "verdict", ruling_name(scan->ruling), "param",
                  scan->param, "metric", metric_name(scan->metric), "max_exponent",
                  scan->max_exponent, "sizes", sizes, "phases", all_series);
    json_object_update_new(json, series_to_json(scan, decisive_series(scan)));
    return json;
}
