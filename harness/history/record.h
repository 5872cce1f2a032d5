/* What one case showed at one commit, as a line of JSON in that commit's note. docs/history.md
 * gives the format.
 *
 * A machine's speed drifts by far more than a commit changes it. So a time is kept as its ratio to
 * that of one fixed commit, the anchor, which was timed in turn with it. */
#pragma once

#include "harness/git/notes.h"
#include "harness/measure/duel.h"

/* Names the machine and the compiler. Figures are joined only if these are equal. `name` is
 * optional, and `hello` is NULL for a command. */
const char *record_setup(const char *name, const Hello *hello, const Case *test, Arena *arena);

/* Appends the record of the duel's new side. Without an anchor it has only counts. */
void record_write(const char *setup, const Duel *duel, const char *anchor,
                  const Comparison *comparisons, Text *out);

/* Its texts are printable. */
typedef struct {
    size_t position; /* among the commits that have records */
    const char *commit;
    const char *subject;
    const char *setup;
    const char *case_name;
    const char *anchor; /* empty if it has no timings */
    double time;        /* when it was taken */
    json_t *json;
} Record;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    ARRAY(Record) list; /* by commit, oldest first */
    size_t unreadable;  /* lines that are damaged, or of a later version */
} Records;

void records_read(const Notes *notes, Records *records);

/* The anchor of the latest timings of this case in this setup, or NULL. */
const char *records_anchor(const Records *records, const char *setup, const char *case_name);

void records_free(Records *records);
