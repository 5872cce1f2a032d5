/* The page of a history: a plot for each time, and for each count that ever changed. */
#include "harness/history/formats.h"
#include "harness/report/html.h"
#include "harness/report/svg.h"

enum {
    WIDTH = 900,
    TIME_HEIGHT = 230,
    COUNT_HEIGHT = 130,
    LEFT = 90,
    RIGHT = 40,
    TOP = 24,
    BOTTOM = 28,
    INSET = 16,      /* between the edge of the plot and the first point */
    LABEL_ROOM = 66, /* that the hash of a commit needs */
};

/* So that noise does not fill the plot, it spans at least this share of its values. */
#define LEAST_SPAN 0.1

typedef struct {
    const Series *series;
    Axis x;
    Axis y;
    Text *out;
} Plot;

static double place_of(const Plot *plot, const Point *point) {
    return axis_place(&plot->x, (double)point->record->position);
}

static Plot plot_of(const Series *series, int height, Text *out) {
    Plot plot = {series, axis_between(LEFT + INSET, WIDTH - RIGHT),
                 axis_between(height - BOTTOM - INSET / 2.0, TOP), out};
    FOR_EACH(point, &series->points) {
        axis_include(&plot.x, (double)point->record->position);
        axis_include(&plot.y, point->low);
        axis_include(&plot.y, point->high);
    }
    if (series->is_time) {
        double middle = (plot.y.least + plot.y.most) / 2;
        axis_include(&plot.y, middle * (1 - LEAST_SPAN / 2));
        axis_include(&plot.y, middle * (1 + LEAST_SPAN / 2));
    }
    return plot;
}

static void draw_scale(const Plot *plot) {
    int gaps = plot->series->is_time ? 3 : 1;
    for (int i = 0; i <= gaps; i++) {
        double value = plot->y.least + (plot->y.most - plot->y.least) * i / gaps;
        double top = axis_place(&plot->y, value);
        draw_line("grid", LEFT, top, WIDTH - RIGHT + INSET, top, plot->out);
        text_format(plot->out, "<text x=%d y=%.1f text-anchor=end>", LEFT - 8, top + 4);
        series_describe_value(plot->series, value, plot->out);
        text_append(plot->out, "</text>\n");
    }
}

static void draw_point(const Plot *plot, const Point *point) {
    double left = place_of(plot, point);
    double level = axis_place(&plot->y, point->level);
    if (point > plot->series->points.items) {
        double before = axis_place(&plot->y, point[-1].level);
        draw_line("data", place_of(plot, point - 1), before, left, before, plot->out);
        draw_line("data", left, before, left, level, plot->out);
    }
    draw_line("spread", left, axis_place(&plot->y, point->low), left,
              axis_place(&plot->y, point->high), plot->out);
    text_format(plot->out, "<circle cx=%.1f cy=%.1f r=3.5><title>", left,
                axis_place(&plot->y, point->value));
    series_describe_value(plot->series, point->value, plot->out);
    text_format(plot->out, " at %.8s: ", point->record->commit);
    append_xml_string(point->record->subject, plot->out);
    text_append(plot->out, "</title></circle>\n");
}

static void label_commit(const Plot *plot, const Point *point, double top, const char *style,
                         double *labelled) {
    double left = place_of(plot, point);
    if (left - *labelled >= LABEL_ROOM) {
        text_format(plot->out, "<text class=%s x=%.1f y=%.1f text-anchor=middle>%.8s</text>\n",
                    style, left, top, point->record->commit);
        *labelled = left;
    }
}

static void draw_series(const Series *series, Text *out) {
    int height = series->is_time ? TIME_HEIGHT : COUNT_HEIGHT;
    Plot plot = plot_of(series, height, out);
    open_svg(WIDTH, (size_t)height, out);
    draw_scale(&plot);
    double labelled = -INFINITY;
    FOR_EACH(change, &series->steps) {
        bool is_loss = change->after > change->before;
        double left = place_of(&plot, change->at);
        draw_line(is_loss ? "limit" : "limit gain", left, TOP - 6, left, height - BOTTOM, out);
        label_commit(&plot, change->at, TOP - 10, is_loss ? "loss" : "won", &labelled);
    }
    labelled = -INFINITY;
    FOR_EACH(point, &series->points) {
        draw_point(&plot, point);
        label_commit(&plot, point, height - 10, "hash", &labelled);
    }
    text_append(out, "</svg></figure>\n");
}

static void list_steps(const Series *series, Text *out) {
    text_append(out, "<ul>\n");
    FOR_EACH(change, &series->steps) {
        Text line = {0};
        text_format(&line, "%s \u2014 ", change->at->record->subject);
        change_describe(series, change, &line);
        text_format(out, "<li><code>%.8s</code> ", change->at->record->commit);
        append_xml_string(line.bytes, out);
        text_append(out, "</li>\n");
        text_free(&line);
    }
    text_append(out, "</ul>\n");
}

static void write_series(const Series *series, Text *out) {
    text_append(out, "<section class=cause><h3>");
    append_xml_string(series->is_time ? series->figure : series->case_name, out);
    text_append(out, " <span class=quiet>");
    append_xml_string(series->is_time ? "warm time" : series->figure, out);
    text_append(out, "</span></h3>\n");
    draw_series(series, out);
    if (series->steps.count) {
        list_steps(series, out);
    }
    text_append(out, "</section>\n");
}

void history_write_html(const History *history, Text *out) {
    text_format(out,
                "%s<style>.spread{stroke:#8fb3dc}.gain{stroke:#1a7f37}.loss{fill:#cf222e}"
                ".won{fill:#1a7f37}.hash{fill:#59636e}ul{margin:0;padding-left:20px}</style>\n"
                "<title>fusecheck history</title></head><body>\n<h1>History</h1>\n"
                "<p class=quiet>Each dot is a commit, with the interval of its time. The line is "
                "the level that fits them, and dashes mark its steps. Counts that never changed "
                "are left out.</p>\n",
                html_head);
    FOR_EACH(series, &history->series) {
        if (series == history->series.items || !string_equal(series[-1].setup, series->setup)) {
            text_append(out, "<h2>");
            append_xml_string(series->setup, out);
            text_append(out, "</h2>\n");
        }
        if (series->is_time || series->steps.count) {
            write_series(series, out);
        }
    }
    text_append(out, "</body></html>\n");
}
