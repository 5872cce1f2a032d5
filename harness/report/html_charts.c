/* The report's charts, as SVG. */
#include <math.h>

#include "harness/report/html.h"
#include "harness/report/svg.h"

enum {
    PLOT_WIDTH = 440,
    PLOT_HEIGHT = 240,
    PLOT_LEFT = 64,
    PLOT_RIGHT = 24,
    PLOT_TOP = 14,
    PLOT_BOTTOM = 30,
    WIDE = 900,
    ROW_HEIGHT = 22,
    MAX_DEPTH = 12,
    LABEL_WIDTH = 260,
    FIGURES_WIDTH = 220,
};

static double logarithm_at(json_t *numbers, size_t index) {
    return log10(fmax(json_number_value(json_array_get(numbers, index)), 1e-12));
}

static void close_scaling_plot(json_t *scaling, Text *out) {
    text_append(out, "</svg><figcaption>");
    append_xml_string(json_text(scaling, "metric"), out);
    text_append(out, *json_text(scaling, "phase") ? " of " : "");
    append_xml_string(json_text(scaling, "phase"), out);
    text_append(out, " by size, log-log.");
    if (json_is_number(json_object_get(scaling, "exponent"))) {
        text_format(out, " Exponent %.2f.", json_amount(scaling, "exponent"));
    }
    text_format(out, " Dashed: the limit, %.2f.</figcaption></figure>\n",
                json_amount(scaling, "max_exponent"));
}

void html_scaling_plot(json_t *scaling, Text *out) {
    json_t *sizes = json_object_get(scaling, "sizes");
    json_t *values = json_object_get(scaling, "values");
    size_t count = json_array_size(values) < json_array_size(sizes) ? json_array_size(values)
                                                                    : json_array_size(sizes);
    if (count < 2) {
        return;
    }
    Axis x = axis_between(PLOT_LEFT, PLOT_WIDTH - PLOT_RIGHT);
    Axis y = axis_between(PLOT_HEIGHT - PLOT_BOTTOM, PLOT_TOP);
    for (size_t i = 0; i < count; i++) {
        axis_include(&x, logarithm_at(sizes, i));
        axis_include(&y, logarithm_at(values, i));
    }
    double limit = json_amount(scaling, "max_exponent");
    double limit_end = logarithm_at(values, 0) + limit * (x.most - x.least);
    axis_include(&y, limit_end);

    open_svg(PLOT_WIDTH, PLOT_HEIGHT, out);
    draw_line("limit", x.from, axis_place(&y, logarithm_at(values, 0)), x.to,
              axis_place(&y, limit_end), out);
    double labelled = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double left = axis_place(&x, logarithm_at(sizes, i));
        double top = axis_place(&y, logarithm_at(values, i));
        draw_line("grid", left, y.from, left, y.to, out);
        text_format(out, "<text x=%.1f y=%.1f text-anchor=middle>%.9g</text>\n", left, y.from + 18,
                    json_number_value(json_array_get(sizes, i)));
        if (fabs(labelled - top) > 12) {
            labelled = top;
            draw_line("grid", x.from, top, x.to, top, out);
            text_format(out, "<text x=%d y=%.1f text-anchor=end>%.3g</text>\n", PLOT_LEFT - 8,
                        top + 4, json_number_value(json_array_get(values, i)));
        }
        if (i) {
            draw_line("data", axis_place(&x, logarithm_at(sizes, i - 1)),
                      axis_place(&y, logarithm_at(values, i - 1)), left, top, out);
        }
        text_format(out, "<circle cx=%.1f cy=%.1f r=3.5 />\n", left, top);
    }
    close_scaling_plot(scaling, out);
}

/* Phases of a driver that gives no start are laid end to end. */
static double phase_start(json_t *phase, double *end_of_last) {
    double start = json_object_get(phase, "start") ? json_amount(phase, "start") : *end_of_last;
    *end_of_last = start + json_amount(phase, "seconds");
    return start;
}

static size_t phase_depth(json_t *phase) {
    return (size_t)fmin(fmax(json_amount(phase, "depth"), 0), MAX_DEPTH);
}

void html_timeline(json_t *phases, Text *out) {
    Axis x = axis_between(0, WIDE);
    size_t rows = 0;
    double end = 0;
    for (size_t i = 0; i < json_array_size(phases); i++) {
        json_t *phase = json_array_get(phases, i);
        axis_include(&x, phase_start(phase, &end));
        axis_include(&x, end);
        rows = phase_depth(phase) >= rows ? phase_depth(phase) + 1 : rows;
    }
    if (!rows) {
        return;
    }
    open_svg(WIDE, rows * ROW_HEIGHT, out);
    end = 0;
    for (size_t i = 0; i < json_array_size(phases); i++) {
        json_t *phase = json_array_get(phases, i);
        double left = axis_place(&x, phase_start(phase, &end));
        /* An inner svg clips the name to its bar. */
        text_format(out,
                    "<svg x=%.1f y=%zu width=%.1f height=%d><rect class=phase width=100%% "
                    "height=100%% /><text x=4 y=14>",
                    left, phase_depth(phase) * ROW_HEIGHT, fmax(axis_place(&x, end) - left, 1),
                    ROW_HEIGHT - 2);
        append_xml_string(json_text(phase, "name"), out);
        text_append(out, "</text><title>");
        append_xml_string(json_text(phase, "name"), out);
        text_format(out, ": %.3f ms</title></svg>\n", json_amount(phase, "seconds") * 1e3);
    }
    text_format(
        out, "</svg><figcaption>The phases of compilation, over %.3g ms.</figcaption></figure>\n",
        (x.most - x.least) * 1e3);
}

static void draw_interval(json_t *row, const Axis *x, double top, Text *out) {
    double middle = top + ROW_HEIGHT / 2.0;
    double low = json_amount(row, "low");
    double high = json_amount(row, "high");
    double limit = axis_place(x, json_amount(row, "limit"));
    text_format(out, "<text x=0 y=%.1f>", middle + 4);
    append_xml_string(json_text(row, "label"), out);
    text_append(out, "</text>\n");
    draw_line("limit", limit, top, limit, top + ROW_HEIGHT, out);
    draw_line("grid", axis_place(x, 1), top, axis_place(x, 1), top + ROW_HEIGHT, out);
    draw_line(low > json_amount(row, "limit") ? "data slow" : "data", axis_place(x, low), middle,
              axis_place(x, high), middle, out);
    text_format(out,
                "<circle cx=%.1f cy=%.1f r=3.5 /><text x=%.1f y=%.1f>%.3f (%.3f to %.3f)</text>\n",
                axis_place(x, json_amount(row, "ratio")), middle, x->to + 20, middle + 4,
                json_amount(row, "ratio"), low, high);
}

void html_intervals(json_t *comparisons, Text *out) {
    size_t count = json_array_size(comparisons);
    if (!count) {
        return;
    }
    Axis x = axis_between(LABEL_WIDTH, WIDE - FIGURES_WIDTH);
    axis_include(&x, 1);
    for (size_t i = 0; i < count; i++) {
        axis_include(&x, json_amount(json_array_get(comparisons, i), "low"));
        axis_include(&x, json_amount(json_array_get(comparisons, i), "high"));
        axis_include(&x, json_amount(json_array_get(comparisons, i), "limit"));
    }
    open_svg(WIDE, count * ROW_HEIGHT, out);
    for (size_t i = 0; i < count; i++) {
        draw_interval(json_array_get(comparisons, i), &x, (double)i * ROW_HEIGHT, out);
    }
    text_append(out,
                "</svg><figcaption>New time over base time, with its interval. Grey: no change. "
                "Dashed: the limit.</figcaption></figure>\n");
}
