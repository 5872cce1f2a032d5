#include "harness/measure/scan.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"

enum {
    MIN_TIMED_ROUNDS = 7,
    /* Even a program that repeats itself exactly spends a few instructions on reading its size. */
    LEAST_JITTER = 1000,
};

/* A phase that is not named can fail on its own only with this share of the total. A smaller one's
 * timings are mostly noise, and its counts may wander with the size, as a remainder does. */
#define WEIGHTY_TIME_SHARE 0.25
#define WEIGHTY_COUNT_SHARE 0.01

/* An inner phase takes the blame from an outer one if it has this much of the excess. */
#define BLAME_SHARE 0.5

const char *metric_name(Metric metric) {
    static const char *const names[] = {
        [METRIC_WORK] = "work",
        [METRIC_INSTRUCTIONS] = "instructions",
        [METRIC_TIME] = "time",
    };
    return names[metric];
}

static Series *find_series(const Scan *scan, const char *name) {
    FOR_EACH(series, &scan->series) {
        if (string_equal(series->name, name)) {
            return series;
        }
    }
    return NULL;
}

void scan_add(Scan *scan, const char *name, int depth, size_t index, double cost) {
    Series *series = find_series(scan, name);
    if (!series) {
        ARRAY_PUSH(&scan->series, (Series){.name = memory_string(name), .depth = depth});
        series = &ARRAY_LAST(&scan->series);
        ARRAY_PUSH(&series->samples[index], 0);
    }
    ARRAY_LAST(&series->samples[index]) += cost;
}

bool scan_check_sizes(const double *sizes, size_t count, Error *error) {
    if (count < GROWTH_MIN_SIZES || count > GROWTH_MAX_SIZES) {
        return error_set(error, "growth needs %d to %d sizes (five that double work well), not %zu",
                         GROWTH_MIN_SIZES, GROWTH_MAX_SIZES, count);
    }
    for (size_t i = 0; i < count; i++) {
        if (!(sizes[i] >= 1 && sizes[i] <= 1e15) || sizes[i] != floor(sizes[i])) {
            return error_set(error, "a size must be a whole number from 1 up, not %g", sizes[i]);
        }
        if (i > 0 && sizes[i] <= sizes[i - 1]) {
            return error_set(error, "sizes must ascend, but %.0f follows %.0f", sizes[i],
                             sizes[i - 1]);
        }
    }
    return true;
}

double series_cost(const Series *series, size_t index) {
    return series->samples[index].count > 0 ? samples_median(&series->samples[index]) : 0;
}

static bool probe_size(Scan *scan, ScanProbe probe, void *subject, size_t index, Error *error) {
    FOR_EACH(series, &scan->series) {
        ARRAY_PUSH(&series->samples[index], 0);
    }
    Error cause = {0};
    if (probe(subject, scan, index, &cause)) {
        return true;
    }
    error_at(error, cause.where, "with %s=%.0f: %s", scan->param, scan->sizes[index],
             cause.message);
    error->kind = cause.kind;
    return false;
}

static void fit_series(const Scan *scan, Series *series) {
    double costs[GROWTH_MAX_SIZES];
    for (size_t i = 0; i < scan->size_count; i++) {
        if (series->samples[i].count == 0) {
            ARRAY_PUSH(&series->samples[i], 0); /* the phase first ran after this size */
        }
        costs[i] = series_cost(series, i);
    }
    if (scan->metric == METRIC_TIME) {
        series->growth =
            growth_of_timings(scan->sizes, series->samples, scan->size_count, scan->max_exponent);
    } else {
        series->growth = growth_of_counts(scan->sizes, costs, scan->size_count, scan->jitter,
                                          scan->max_exponent);
    }
}

/* What the top size costs above the straight line through the two before it. */
static double excess(const Scan *scan, const Series *series) {
    size_t top = scan->size_count - 1;
    double slope = (series_cost(series, top - 1) - series_cost(series, top - 2)) /
                   (scan->sizes[top - 1] - scan->sizes[top - 2]);
    return series_cost(series, top) - series_cost(series, top - 1) -
           slope * (scan->sizes[top] - scan->sizes[top - 1]);
}

/* Of the series that tripped, the one with the most excess; then the innermost that explains it. */
static const Series *find_guilty(const Scan *scan) {
    const Series *worst = NULL;
    FOR_EACH(series, &scan->series) {
        if (series->judged && series->growth.ruling == RULING_TRIPPED &&
            (!worst || excess(scan, series) > excess(scan, worst))) {
            worst = series;
        }
    }
    const Series *guilty = worst;
    FOR_EACH(series, &scan->series) {
        if (worst && series->depth > guilty->depth &&
            series->growth.exponent.estimate > scan->max_exponent &&
            excess(scan, series) > BLAME_SHARE * excess(scan, worst)) {
            guilty = series;
        }
    }
    return guilty;
}

/* Few phases can be timed well, so one that is not named counts only if its timings clearly fail.
 */
static bool deserves_judging(const Scan *scan, const Series *series, const Series *subject) {
    if (series == subject || scan->phase) {
        return series == subject;
    }
    size_t top = scan->size_count - 1;
    double share = series_cost(series, top) / series_cost(subject, top);
    if (scan->metric == METRIC_TIME) {
        return share >= WEIGHTY_TIME_SHARE && series->growth.ruling == RULING_TRIPPED;
    }
    return share >= WEIGHTY_COUNT_SHARE;
}

static bool complain_of_phase(const Scan *scan, Error *error) {
    Text known = {0};
    FOR_EACH(series, &scan->series) {
        if (series->depth >= 0) {
            text_format(&known, "%s%s", known.length ? ", " : "; the phases are ", series->name);
        }
    }
    if (scan->phase) {
        error_set(error, "no phase '%s' ran%s", scan->phase, text_string(&known));
    } else {
        error_set(error, "no phase of compilation ran");
    }
    text_free(&known);
    return false;
}

static bool judge(Scan *scan, Error *error) {
    const Series *subject = find_series(scan, scan->phase ? scan->phase : SCAN_TOTAL);
    if (!subject) {
        return complain_of_phase(scan, error);
    }
    if (series_cost(subject, scan->size_count - 1) <= 0) {
        return error_set(error, "the %s of '%s' is 0, so there is no growth to judge",
                         metric_name(scan->metric), subject->name);
    }
    scan->ruling = RULING_HELD;
    FOR_EACH(series, &scan->series) {
        fit_series(scan, series);
        series->judged = deserves_judging(scan, series, subject);
        if (series->judged) {
            scan->ruling = ruling_worst(scan->ruling, series->growth.ruling);
        }
    }
    scan->guilty = find_guilty(scan);
    return true;
}

/* Two runs show only a part of the spread, and a difference of counts holds two errors. */
static bool measure_jitter(Scan *scan, ScanProbe probe, void *subject, Error *error) {
    if (!probe_size(scan, probe, subject, 0, error)) {
        return false;
    }
    FOR_EACH(series, &scan->series) {
        const Samples *runs = &series->samples[0];
        double spread = fabs(runs->items[0] - ARRAY_LAST(runs));
        scan->jitter = fmax(scan->jitter, LEAST_JITTER + 4 * spread);
    }
    return true;
}

static bool take_counts(Scan *scan, ScanProbe probe, void *subject, Error *error) {
    for (size_t i = 0; i < scan->size_count; i++) {
        if (!probe_size(scan, probe, subject, i, error)) {
            return false;
        }
    }
    return (!scan->may_jitter || measure_jitter(scan, probe, subject, error)) && judge(scan, error);
}

static bool take_timings(Scan *scan, ScanProbe probe, void *subject, Error *error) {
    double deadline = clock_seconds() + scan->seconds;
    Dice dice = dice_new();
    size_t next_look = MIN_TIMED_ROUNDS;
    for (size_t round = 1;; round++) {
        size_t order[GROWTH_MAX_SIZES];
        dice_shuffle(&dice, order, scan->size_count);
        for (size_t i = 0; i < scan->size_count; i++) {
            if (!probe_size(scan, probe, subject, order[i], error)) {
                return false;
            }
        }
        bool is_final = round >= MIN_TIMED_ROUNDS && clock_seconds() >= deadline;
        if (is_final || round == next_look) {
            if (!judge(scan, error)) {
                return false;
            }
            if (is_final || scan->ruling != RULING_INCONCLUSIVE) {
                return true;
            }
            next_look += next_look / 2;
        }
    }
}

bool scan_run(Scan *scan, ScanProbe probe, void *subject, Error *error) {
    if (scan->metric == METRIC_TIME) {
        return take_timings(scan, probe, subject, error);
    }
    return take_counts(scan, probe, subject, error);
}

void scan_free(Scan *scan) {
    FOR_EACH(series, &scan->series) {
        free(series->name);
        for (size_t i = 0; i < GROWTH_MAX_SIZES; i++) {
            ARRAY_FREE(&series->samples[i]);
        }
    }
    ARRAY_FREE(&scan->series);
    scan->guilty = NULL;
}
