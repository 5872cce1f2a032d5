#include "harness/history/series.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "harness/history/levels.h"
#include "harness/report/formats.h"

/* Smaller changes of a time are told once they add up to this. */
#define LEAST_STEP 0.03

/* An interval of PAIRED_CONFIDENCE is this many standard errors wide. */
#define ERRORS_IN_INTERVAL 6.6

typedef struct {
    History *history;
    Map positions; /* in `series`, by key */
} Sorter;

static Series *series_for(Sorter *sorter, const Record *record, const char *figure, bool is_time) {
    History *history = sorter->history;
    Text key = {0};
    text_format(&key, "%s\n%s\n%s\n%s", record->setup, record->case_name, figure,
                is_time ? record->anchor : "count");
    MapEntry *entry = map_entry(&sorter->positions, key.bytes, key.length);
    if (!entry->value) {
        entry->value = arena_copy(&history->arena, &history->series.count, sizeof(size_t));
        text_truncate(&key, 0);
        text_append_printable(&key, figure, strlen(figure));
        ARRAY_PUSH(&history->series,
                   (Series){record->setup, record->case_name,
                            arena_string(&history->arena, text_string(&key)), .is_time = is_time});
    }
    text_free(&key);
    return &history->series.items[*(const size_t *)entry->value];
}

/* Of two records of one commit, the later counts. */
static void add_point(Series *series, Point point) {
    Point *last = series->points.count ? &ARRAY_LAST(&series->points) : NULL;
    if (!last || last->record->position != point.record->position) {
        ARRAY_PUSH(&series->points, point);
    } else if (point.record->time >= last->record->time) {
        *last = point;
    }
}

static void add_timing(Sorter *sorter, const Record *record, json_t *timing) {
    Point point = {record, json_amount(timing, "ratio"), json_amount(timing, "low"),
                   .high = json_amount(timing, "high")};
    if (point.low > 0 && point.low <= point.value && point.value <= point.high &&
        json_amount(timing, "anchor_seconds") > 0) {
        Series *series = series_for(sorter, record, json_text(timing, "label"), true);
        add_point(series, point);
        ARRAY_PUSH(&series->anchor_seconds, json_amount(timing, "anchor_seconds"));
    }
}

static void add_record(Sorter *sorter, const Record *record) {
    json_t *timings = json_object_get(record->json, "timings");
    for (size_t i = 0; i < json_array_size(timings); i++) {
        add_timing(sorter, record, json_array_get(timings, i));
    }
    json_t *counts = json_object_get(record->json, "counts");
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at)) {
        double count = json_number_value(json_object_iter_value(at));
        add_point(series_for(sorter, record, json_object_iter_key(at), false),
                  (Point){record, count, count, count, count});
    }
}

static void fit_times(Series *series) {
    double scale = samples_median(&series->anchor_seconds);
    size_t count = series->points.count;
    Reading *readings = NEW_ARRAY(Reading, count);
    double *levels = NEW_ARRAY(double, count);
    for (size_t i = 0; i < count; i++) {
        const Point *point = &series->points.items[i];
        readings[i] =
            (Reading){log(point->value), log(point->high / point->low) / ERRORS_IN_INTERVAL};
    }
    levels_fit(readings, count, levels);
    for (size_t i = 0; i < count; i++) {
        Point *point = &series->points.items[i];
        *point = (Point){point->record, scale * point->value, scale * point->low,
                         scale * point->high, scale * exp(levels[i])};
    }
    free(readings);
    free(levels);
}

/* Each level is held against the last that was told, so that small changes add up. */
static void find_steps(Series *series) {
    const Point *told = series->points.items;
    for (size_t i = 1; i < series->points.count; i++) {
        const Point *point = &series->points.items[i];
        double change = series->is_time ? log(point->level / told->level) : 0;
        if (series->is_time ? fabs(change) < LEAST_STEP : point->level == told->level) {
            continue;
        }
        bool is_gradual = series->is_time && log(point->value / point[-1].value) / change < 0.5;
        ARRAY_PUSH(&series->steps, (Change){point, is_gradual ? told : point - 1, is_gradual,
                                            told->level, point->level});
        told = point;
    }
}

static int compare_series(const void *left, const void *right) {
    const Series *a = left;
    const Series *b = right;
    int order = strcmp(a->setup, b->setup);
    order = order ? order : strcmp(a->case_name, b->case_name);
    order = order ? order : b->is_time - a->is_time;
    order = order ? order : strcmp(a->figure, b->figure);
    return order ? order : a->points.items->record < b->points.items->record ? -1 : 1;
}

void history_make(const Records *records, History *history) {
    Sorter sorter = {.history = history};
    FOR_EACH(record, &records->list) {
        add_record(&sorter, record);
    }
    map_free(&sorter.positions);
    FOR_EACH(series, &history->series) {
        if (series->is_time) {
            fit_times(series);
        }
        find_steps(series);
    }
    if (history->series.count) {
        qsort(history->series.items, history->series.count, sizeof(Series), compare_series);
    }
}

void history_free(History *history) {
    FOR_EACH(series, &history->series) {
        ARRAY_FREE(&series->points);
        ARRAY_FREE(&series->steps);
        ARRAY_FREE(&series->anchor_seconds);
    }
    ARRAY_FREE(&history->series);
    arena_release(&history->arena);
}

double series_loss(const Series *series) {
    double least = INFINITY;
    FOR_EACH(point, &series->points) {
        least = fmin(least, point->level);
    }
    return ARRAY_LAST(&series->points).level / least;
}

void series_describe_value(const Series *series, double value, Text *out) {
    if (series->is_time) {
        seconds_describe(value, out);
    } else {
        text_format(out, "%.0f", value);
    }
}

void change_describe(const Series *series, const Change *change, Text *out) {
    if (series->is_time) {
        text_format(out, "time of %s: ", series->figure);
    } else {
        text_format(out, "%s of %s: ", series->figure, series->case_name);
    }
    series_describe_value(series, change->before, out);
    text_append(out, " -> ");
    series_describe_value(series, change->after, out);
    if (change->before > 0) {
        text_format(out, " (%+.1f%%)", 100 * (change->after / change->before - 1));
    }
    if (change->is_gradual) {
        text_format(out, ", little by little since %.8s", change->since->record->commit);
    }
}
