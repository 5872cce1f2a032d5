/* Expectations, and the stretch of a run that they speak of: all of it, or one call. */
#pragma once

#include "harness/judge/outcome.h"
#include "harness/run/observation.h"

typedef struct {
    const Case *test;
    const Observation *observation;
    const Expect *expect;
    int call;      /* or CALL_ANY */
    Events events; /* of that call */
    Outcome *outcome;
} Scope;

/* `call` may be CALL_ANY. `outcome` may be NULL if nothing will be judged. */
Scope scope_of(const Case *test, const Observation *observation, int call, Outcome *outcome);

/* Whether the driver observes `subject`. If it does not, and the expectation at `where` is stated,
 * that is an error. False also for an expectation that is not stated. */
bool scope_can_judge(const Scope *scope, Location where, const char *key, const char *subject);

/* Fails unless `found` is in the range. `evidence` lists what was counted. */
void scope_judge_count(const Scope *scope, const CountRange *range, const char *key, int64_t found,
                       const char *evidence);

/* Appends "line 5", or "lib/model.py:5" for a place outside the program. */
void place_describe(const Case *test, const char *file, int line, Text *out);

/* Appends one line, such as "graph break in f, line 6: print", for an event about capture. Places
 * are the program's own lines, or with `in_user_files` those of the file that the user edits. */
void event_describe(const Case *test, const Event *event, bool in_user_files, Text *out);

/* Appends "cases/a.yaml:9", the place that the user would open. */
void user_place_describe(const Case *test, const char *file, int line, Text *out);

/* graphs, recompiles, graph_breaks, skipped_frames, recompile_limit and cudagraph_skips. */
void judge_capture(const Scope *scope);

/* log, against the driver's records or the command's output. */
void judge_log(const Scope *scope);

/* autodiff, fused, fused_backward, apart and kernels. */
void judge_plans(const Scope *scope);

/* Appends the last lines of a long text, each after `prefix`. */
void append_tail(const char *text, const char *prefix, Text *out);
