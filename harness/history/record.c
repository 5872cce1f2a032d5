#include "harness/history/record.h"

#include <string.h>

#include "base/clock.h"
#include "base/unicode.h"
#include "harness/measure/counts.h"
#include "harness/measure/machine.h"
#include "harness/measure/trial.h"
#include "harness/report/formats.h"

enum {
    RECORD_VERSION = 1,
};

/* The kernel's version is left out, and memory is rounded, since both move with every update. */
const char *record_setup(const char *name, const Hello *hello, const Case *test, Arena *arena) {
    json_t *machine = machine_describe();
    Text setup = {0};
    text_format(&setup, "%s%s%s (%s), %.0f cores, %.0f GiB", name ? name : "", name ? ": " : "",
                json_text(machine, "processor"), json_text(machine, "model"),
                json_amount(machine, "cores"), json_amount(machine, "memory_bytes") / (1 << 30));
    if (hello) {
        text_format(&setup, "; %s %s (%s)", hello->name, hello->version, hello->devices);
    }
    if (test->target.backend) {
        text_format(&setup, ", backend %s", test->target.backend);
    }
    json_decref(machine);
    return arena_take(arena, &setup);
}

static json_t *describe_timing(const char *label, const Comparison *comparison) {
    return json_pack("{s:o, s:f, s:f, s:f, s:f, s:f}", "label", json_printable(label), "seconds",
                     samples_median(&comparison->seconds[SIDE_NEW]), "anchor_seconds",
                     samples_median(&comparison->seconds[SIDE_BASE]), "ratio",
                     comparison->ratio.estimate, "low", comparison->ratio.low, "high",
                     comparison->ratio.high);
}

/* A command's one count is its peak memory, which is not exact. */
void record_write(const char *setup, const Duel *duel, const char *anchor,
                  const Comparison *comparisons, Text *out) {
    const Duelist *side = &duel->sides[SIDE_NEW];
    Counts counts = {0};
    if (side->test->program) {
        counts_add_run(&counts, &side->observation, false);
    }
    json_t *timings = json_array();
    for (size_t i = 0; anchor && i < duel_figure_count(duel); i++) {
        json_array_append_new(
            timings, describe_timing(trial_label(side->test, i, &counts.arena), &comparisons[i]));
    }
    json_t *json = json_pack(
        "{s:i, s:f, s:o, s:o, s:o, s:f, s:s*, s:o}", "version", RECORD_VERSION, "time",
        clock_read(CLOCK_REALTIME), "setup", json_printable(setup), "case",
        json_printable(side->test->name), "counts", counts_to_json(&counts), "compile_seconds",
        observation_phase_seconds(&side->observation, NULL), "anchor", anchor, "timings", timings);
    char *line = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(13));
    text_format(out, "%s\n", line);
    free(line);
    json_decref(json);
    counts_free(&counts);
}

static const char *printable(const char *text, Arena *arena) {
    Text clean = {0};
    text_append_printable(&clean, text, strlen(text));
    return arena_take(arena, &clean);
}

static void read_line(const char *line, const Note *note, size_t position, Records *records) {
    json_t *json = json_loads(line, 0, NULL);
    if (json_amount(json, "version") != RECORD_VERSION || !*json_text(json, "case")) {
        records->unreadable++;
        json_decref(json);
        return;
    }
    Arena *arena = &records->arena;
    ARRAY_PUSH(&records->list, (Record){position, note->commit, printable(note->subject, arena),
                                        printable(json_text(json, "setup"), arena),
                                        printable(json_text(json, "case"), arena),
                                        printable(json_text(json, "anchor"), arena),
                                        json_amount(json, "time"), json});
}

void records_read(const Notes *notes, Records *records) {
    FOR_EACH(note, notes) {
        FOR_EACH(line, &note->lines) {
            if (**line) {
                read_line(*line, note, (size_t)(note - notes->items), records);
            }
        }
    }
}

const char *records_anchor(const Records *records, const char *setup, const char *case_name) {
    const Record *latest = NULL;
    FOR_EACH(record, &records->list) {
        if (*record->anchor && string_equal(record->setup, setup) &&
            string_equal(record->case_name, case_name) &&
            (!latest || record->time > latest->time)) {
            latest = record;
        }
    }
    return latest ? latest->anchor : NULL;
}

void records_free(Records *records) {
    FOR_EACH(record, &records->list) {
        json_decref(record->json);
    }
    ARRAY_FREE(&records->list);
    arena_release(&records->arena);
}
