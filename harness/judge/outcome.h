/* The outcome of one case: its verdict, and all that a report needs to explain it.
 *
 * An outcome owns its strings, which are all printable UTF-8, so it outlives the case and the run.
 */
#pragma once

#include <jansson.h>

#include "harness/case/case.h"
#include "harness/judge/imprint.h"

typedef enum {
    VERDICT_PASS,
    VERDICT_FAIL,
    VERDICT_ERROR,
    VERDICT_TIMEOUT,
    VERDICT_SKIP,
    VERDICT_XFAIL,
    VERDICT_XPASS,
    VERDICT_FLAKY,
    VERDICT_COUNT,
} Verdict;

/* Why a failure does or does not block. */
typedef enum {
    TRIAGE_NEW,
    TRIAGE_UNSTABLE,
    TRIAGE_BASELINE,
    TRIAGE_FLAKY,
    TRIAGE_COUNT,
} Triage;

typedef enum {
    GOLDEN_UNCHECKED,
    GOLDEN_SAME,
    GOLDEN_MISSING,
    GOLDEN_DIFFERS,
    GOLDEN_WRITTEN,
    GOLDEN_ORPHANED,
    GOLDEN_OUTDATED, /* it holds, but is of an earlier version of the format */
} GoldenState;

/* What sort of thing is wrong, which decides what may excuse it. */
typedef enum {
    FINDING_EXPECTATION, /* or the golden, or a gate */
    FINDING_VALUES,
    FINDING_EXCEPTION, /* the program raised it */
    FINDING_TIMEOUT,
    FINDING_CRASH, /* or anything else that breaks the driver, or a set-up that is broken */
    FINDING_KIND_COUNT,
} FindingKind;

/* One thing that is wrong. */
typedef struct {
    FindingKind kind;
    Location where;
    const char *cause;  /* one line, free of what is particular to the case; failures group by it */
    const char *detail; /* what was expected, what was found, and the likely fix; may be empty */
    const char *signature; /* tells whether a baseline had it too; set by triage_sign */
    const char *subject;   /* which value is wrong, if one is */
    double extent;         /* and how wrong; it can be compared only with that of the same value */
    Imprints imprints;     /* and in what way, if its numbers are wrong */
    bool is_consequence; /* of the first finding, as a golden is that a failing command cut short */
} Finding;

typedef struct {
    Arena arena;
    const char *name;
    Location where;
    const char *description; /* like the other strings, optional */
    Verdict verdict;
    bool is_misuse;    /* the case file or the set-up is wrong, rather than the compiler */
    bool is_undecided; /* a skip that stands for a check too noisy to judge */
    Triage triage;
    const char *reason; /* for a skip, an xfail or a triage other than TRIAGE_NEW */
    ARRAY(Finding) findings;
    const char *signature;
    const char *rerun; /* the command */

    GoldenState golden;
    const char *golden_path;
    const char *log;  /* what the golden should hold */
    const char *diff; /* unified, from the golden to `log` */

    double seconds;
    int64_t peak_bytes;
    int attempts;
    bool wants_details;  /* a report will show them */
    const char *details; /* a JSON object; see outcome_attach */
} Outcome;

const char *verdict_name(Verdict verdict);
const char *triage_name(Triage triage);
const char *finding_kind_name(FindingKind kind);

/* Whether it counts under "failed". */
bool verdict_is_failure(Verdict verdict);

/* Starts as a pass. */
Outcome outcome_begin(const Case *test, bool wants_details);
void outcome_free(Outcome *outcome);

/* Copies the text into the outcome, made printable. Accepts NULL. */
const char *outcome_keep(Outcome *outcome, const char *text);

/* Adds a finding, of the kind that the verdict suggests. The verdict becomes `verdict` unless it is
 * already an error or a timeout. A location without a file stands for the case's own. */
void outcome_add(Outcome *outcome, Verdict verdict, Location where, const char *cause,
                 const char *detail_format, ...) __attribute__((format(printf, 5, 6)));

/* Adds an error that is the fault of the case file or the set-up. */
void outcome_misuse(Outcome *outcome, const Error *error);

void outcome_skip(Outcome *outcome, const char *reason_format, ...)
    __attribute__((format(printf, 2, 3)));

/* A skip that must not count as a success. */
void outcome_undecided(Outcome *outcome, const char *reason);

/* Whether nothing stands against the case but its golden, so that `update` may write that. */
bool outcome_awaits_update(const Case *test, const Outcome *outcome);

/* The signature if it has been set, and else the first cause. Never NULL. */
const char *outcome_signature(const Outcome *outcome);

/* Takes over `value`, and keeps it under `key` if details are wanted. The reports know:
 *   "counts":  {"graphs": N, ...}
 *   "plans":   the plan events, each with its graph's "function" and "line"
 *   "phases":  the phase events
 *   "scaling": {"metric", "phase", "sizes": [...], "values": [...], "exponent", "max_exponent"}
 *   "bench":   [{"label", "ratio", "low", "high", "limit"}], all as new time over base time */
void outcome_attach(Outcome *outcome, const char *key, json_t *value);
