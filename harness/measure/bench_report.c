#include "harness/measure/bench_report.h"

#include <math.h>
#include <string.h>

#include "harness/measure/statistics.h"

enum {
    CELL_WIDTH = 9,
};

static void put_word(const char *word, Text *out) {
    text_format(out, " %*s", CELL_WIDTH, word);
}

static void put_seconds(double seconds, Text *out) {
    Text cell = {0};
    if (seconds > 0) {
        seconds_describe(seconds, &cell);
    }
    put_word(seconds > 0 ? text_string(&cell) : "-", out);
    text_free(&cell);
}

static void put_figure(double figure, int decimals, const char *unit, Text *out) {
    if (figure > 0) {
        text_format(out, " %*.*f%s", CELL_WIDTH - (int)strlen(unit), decimals, figure, unit);
    } else {
        put_word("-", out);
    }
}

/* The best peer's time over the subject's, or 0 if no peer has one. */
static double lead_of(const Race *race, const BenchRow *row) {
    double best = INFINITY;
    for (size_t i = 1; i < race->entrant_count; i++) {
        best = row->seconds[i] > 0 ? fmin(best, row->seconds[i]) : best;
    }
    return isfinite(best) ? best / row->seconds[0] : 0;
}

static void put_heading(const Race *race, int width, Text *out) {
    text_format(out, "%-*s", width, "benchmark");
    put_word(race->entrants[0].name, out);
    put_word("GB/s", out);
    put_word("of copy", out);
    if (race->peak_flops > 0) {
        put_word("GFLOP/s", out);
        put_word("of peak", out);
    }
    put_word("1st call", out);
    for (size_t i = 1; i < race->entrant_count; i++) {
        put_word(race->entrants[i].name, out);
    }
    if (race->entrant_count > 1) {
        put_word("lead", out);
    }
    text_append_char(out, '\n');
}

static void put_row(const Race *race, const BenchRow *row, int width, Text *out) {
    double rate = row->cost.bytes / row->seconds[0];
    text_format(out, "%-*s", width, row->label);
    put_seconds(row->seconds[0], out);
    put_figure(rate * 1e-9, 1, "", out);
    put_figure(row->copy_rate > 0 ? 100 * rate / row->copy_rate : 0, 0, "%", out);
    if (race->peak_flops > 0) {
        double flop_rate = row->cost.flops / row->seconds[0];
        put_figure(flop_rate * 1e-9, 0, "", out);
        put_figure(100 * flop_rate / race->peak_flops, 0, "%", out);
    }
    put_seconds(row->first_seconds, out);
    for (size_t i = 1; i < race->entrant_count; i++) {
        put_seconds(row->seconds[i], out);
    }
    if (race->entrant_count > 1) {
        put_figure(lead_of(race, row), 2, "x", out);
    }
    text_append_char(out, '\n');
}

void race_tabulate(const Race *race, Text *out) {
    ARRAY(const BenchRow *) rows = {0};
    size_t width = strlen("benchmark");
    FOR_EACH(benchmark, &race->benchmarks) {
        FOR_EACH(row, &benchmark->rows) {
            if (row->seconds[0] > 0) {
                ARRAY_PUSH(&rows, row);
                width = strlen(row->label) > width ? strlen(row->label) : width;
            }
        }
    }
    if (rows.count > 0) {
        put_heading(race, (int)width, out);
    }
    double log_leads = 0;
    int lead_count = 0;
    FOR_EACH(row, &rows) {
        put_row(race, *row, (int)width, out);
        if (lead_of(race, *row) > 0) {
            log_leads += log(lead_of(race, *row));
            lead_count++;
        }
    }
    if (lead_count > 0) {
        text_format(out, "The lead over each row's best peer has a geometric mean of %.2fx.\n",
                    exp(log_leads / lead_count));
    }
    text_append(out, text_string(&race->notes));
    ARRAY_FREE(&rows);
}

static json_t *known(double figure) {
    return figure > 0 ? json_real(figure) : json_null();
}

static json_t *row_to_json(const Race *race, const BenchRow *row) {
    json_t *peers = json_object();
    for (size_t i = 1; i < race->entrant_count; i++) {
        json_object_set_new(peers, race->entrants[i].name, known(row->seconds[i]));
    }
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "label", row->label, "seconds",
                     known(row->seconds[0]), "first_seconds", known(row->first_seconds), "bytes",
                     known(row->cost.bytes), "copy_bytes_per_second", known(row->copy_rate),
                     "flops", known(row->cost.flops), "peak_flops_per_second",
                     known(race->peak_flops), "peer_seconds", peers);
}

void race_attach(const Race *race) {
    FOR_EACH(benchmark, &race->benchmarks) {
        json_t *rows = json_array();
        FOR_EACH(row, &benchmark->rows) {
            json_array_append_new(rows, row_to_json(race, row));
        }
        outcome_attach(benchmark->outcome, "timings", rows);
    }
}
