/* What all the charts are drawn with. */
#pragma once

#include <math.h>

#include "base/text.h"

/* Maps a range of values onto one of pixels. */
typedef struct {
    double least;
    double most;
    double from;
    double to;
} Axis;

static inline Axis axis_between(double from, double to) {
    return (Axis){INFINITY, -INFINITY, from, to};
}

static inline void axis_include(Axis *axis, double value) {
    axis->least = fmin(axis->least, value);
    axis->most = fmax(axis->most, value);
}

static inline double axis_place(const Axis *axis, double value) {
    double span = axis->most - axis->least;
    return axis->from + (span > 0 ? (value - axis->least) / span : 0.5) * (axis->to - axis->from);
}

static inline void open_svg(int width, size_t height, Text *out) {
    text_format(out, "<figure><svg class=chart role=img width=%d viewBox=\"0 0 %d %zu\">\n", width,
                width, height);
}

static inline void draw_line(const char *style, double x1, double y1, double x2, double y2,
                             Text *out) {
    text_format(out, "<line class=\"%s\" x1=%.1f y1=%.1f x2=%.1f y2=%.1f />\n", style, x1, y1, x2,
                y2);
}
