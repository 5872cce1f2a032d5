/* A history for the terminal, and for programs. */
#include "harness/history/formats.h"

enum {
    HISTORY_VERSION = 1,
};

typedef struct {
    const Series *series;
    const Change *change;
} Told;

static int by_commit(const void *left, const void *right) {
    const Told *a = left;
    const Told *b = right;
    size_t first = a->change->at->record->position;
    size_t second = b->change->at->record->position;
    return first != second ? (first > second) - (first < second)
                           : (a->series > b->series) - (a->series < b->series);
}

static void write_span(const Series *series, Text *out) {
    const Point *first = series->points.items;
    const Point *last = &ARRAY_LAST(&series->points);
    text_format(out, "  %s: ", series->figure);
    seconds_describe(first->level, out);
    text_format(out, " at %.8s, ", first->record->commit);
    seconds_describe(last->level, out);
    text_format(out, " at %.8s (%+.1f%%, %zu recorded)\n", last->record->commit,
                100 * (last->level / first->level - 1), series->points.count);
}

/* Returns the first series of the next setup. */
static const Series *write_setup(const Series *first, const Series *end, Text *out) {
    ARRAY(Told) steps = {0};
    const Series *series = first;
    text_format(out, "%s\n", first->setup);
    for (; series < end && string_equal(series->setup, first->setup); series++) {
        if (series->is_time) {
            write_span(series, out);
        }
        FOR_EACH(change, &series->steps) {
            ARRAY_PUSH(&steps, (Told){series, change});
        }
    }
    if (steps.count) {
        qsort(steps.items, steps.count, sizeof *steps.items, by_commit);
    }
    FOR_EACH(step, &steps) {
        const Record *record = step->change->at->record;
        if (step == steps.items || step[-1].change->at->record->position != record->position) {
            text_format(out, "\n  %.8s (%s)\n", record->commit, record->subject);
        }
        text_append(out, "    ");
        change_describe(step->series, step->change, out);
        text_append_char(out, '\n');
    }
    text_append(out, steps.count ? "" : "  no steps\n");
    ARRAY_FREE(&steps);
    return series;
}

void history_write_text(const History *history, Text *out) {
    const Series *end = history->series.items + history->series.count;
    for (const Series *series = history->series.items; series < end;) {
        series = write_setup(series, end, out);
        text_append(out, series < end ? "\n" : "");
    }
}

static json_t *name_series(const Series *series) {
    return json_pack("{s:s, s:s, s:s, s:s}", "case", series->case_name, "kind",
                     series->is_time ? "time" : "count", "figure", series->figure, "setup",
                     series->setup);
}

static json_t *describe_step(const Series *series, const Change *change) {
    json_t *step = name_series(series);
    json_object_update_new(
        step,
        json_pack("{s:s, s:s, s:s, s:b, s:f, s:f}", "commit", change->at->record->commit, "subject",
                  change->at->record->subject, "since", change->since->record->commit, "gradual",
                  change->is_gradual, "before", change->before, "after", change->after));
    return step;
}

static json_t *describe_series(const Series *series) {
    json_t *points = json_array();
    FOR_EACH(point, &series->points) {
        json_array_append_new(points,
                              json_pack("{s:s, s:f, s:f, s:f, s:f}", "commit",
                                        point->record->commit, "value", point->value, "low",
                                        point->low, "high", point->high, "level", point->level));
    }
    json_t *json = name_series(series);
    json_object_set_new(json, "points", points);
    return json;
}

void history_write_json(const History *history, Text *out) {
    json_t *steps = json_array();
    json_t *all = json_array();
    FOR_EACH(series, &history->series) {
        json_array_append_new(all, describe_series(series));
        FOR_EACH(change, &series->steps) {
            json_array_append_new(steps, describe_step(series, change));
        }
    }
    json_t *json =
        json_pack("{s:i, s:o, s:o}", "version", HISTORY_VERSION, "steps", steps, "series", all);
    char *text = json_dumps(json, JSON_INDENT(1) | JSON_REAL_PRECISION(13));
    text_format(out, "%s\n", text);
    free(text);
    json_decref(json);
}
