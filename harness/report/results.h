/* The results of a run, or of several shards of one: what every report is made from.
 *
 * docs/reports.md describes their JSON form. */
#pragma once

#include "harness/judge/outcome.h"

/* A zeroed Results is empty. Its strings are optional, and live in `arena` or longer. */
typedef struct {
    Arena arena;
    const char *driver;
    const char *backend;
    const char *driver_version;
    const char *devices;
    const char *oracle;
    const char *baseline; /* says what it was compared with */
    int shard;
    int shard_count; /* 0 if it is the whole run */
    const char *fingerprint;
    double seconds;
    bool flaky_blocks;
    json_t *machine; /* owned; describes where timings were taken, if any were */
    ARRAY(Outcome) outcomes;
} Results;

void results_free(Results *results);

typedef struct {
    size_t passed;
    size_t failed;
    size_t skipped;
    size_t by_verdict[VERDICT_COUNT];
    size_t by_triage[TRIAGE_COUNT]; /* of the failed and the flaky */
    size_t blocking;
    size_t undecided; /* among the skipped */
    bool has_misuse;
} Tally;

Tally results_tally(const Results *results);

/* Appends "N passed, N failed, N skipped". */
void tally_describe(const Tally *tally, Text *out);

/* Appends "fusec 0.1.0 (cpu: native)", and the oracle, shard and baseline if there are any. */
void results_describe_setup(const Results *results, Text *out);

/* Failed or flaky cases that share a signature and a triage. */
typedef struct {
    ARRAY(const Outcome *) members; /* the first is the example */
} Cause;

typedef ARRAY(Cause) Causes;

/* New failures come first, and among them the largest groups. */
Causes results_causes(const Results *results);
void causes_free(Causes *causes);

/* Says what a class of failure means, such as "already broken on the baseline". */
const char *triage_title(Triage triage);

/* Where a failure is best looked at: its first finding's place, else its case's. */
Location outcome_place(const Outcome *outcome);

/* Appends "file:line:column", less the parts that are unknown. */
void location_describe(Location where, Text *out);

/* Appends the findings, the diff and the rerun command as plain text. */
void outcome_describe(const Outcome *outcome, Text *out);

/* The outcome's details, which the caller releases; NULL if it has none. */
json_t *outcome_details(const Outcome *outcome);

/* One item of "cases". */
json_t *outcome_to_json(const Outcome *outcome);

void results_write_json(const Results *results, Text *out);
bool results_read_json(const char *path, Results *results, Error *error);
