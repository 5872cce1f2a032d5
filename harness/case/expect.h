/* What a case, or one of its calls, expects. Reading rejects an expectation that could not fail. */
#pragma once

#include <stdint.h>

#include "harness/case/document.h"

/* In each of these, `where.line` is 0 if the key was left out. */
typedef struct {
    Location where;
    int64_t least;
    int64_t most;
} CountRange;

typedef struct {
    Location where;
    Strings names;
} Names;

typedef LIST(Names) NameLists;

/* The parts that are 0 or NULL match anything. */
typedef struct {
    int64_t line;
    const char *function;
    const char *file;
} AllowedBreak;

typedef struct {
    Location where;
    bool has_rtol;
    bool has_atol;
    double rtol;
    double atol;
} Tolerance;

typedef struct {
    const Node *node; /* as it was written; NULL if nothing is expected */

    CountRange graphs;
    CountRange recompiles;
    CountRange cudagraph_skips;
    CountRange graph_breaks;
    Location allowed_breaks_where;
    LIST(AllowedBreak) allowed_breaks;
    Names skipped_frames;
    Location recompile_limit_where;
    bool recompile_limit;

    Names fusible;
    Names nonfusible;
    Names absent;
    CountRange differentiable_groups;
    NameLists fused;
    NameLists fused_backward;
    NameLists apart;
    CountRange forward_kernels;
    CountRange backward_kernels;

    Names log_contains;
    Names log_absent;
    Location error_where;
    const char *error;
    Location exit_where;
    int64_t exit;
    Tolerance tolerance;
    bool allows_nan; /* a result may be all NaN */
} Expect;

extern const char *const expect_keys[];
extern const char *const autodiff_keys[];
extern const char *const kernels_keys[];
extern const char *const log_keys[];
extern const char *const tolerance_keys[];
extern const char *const range_keys[];
extern const char *const break_keys[];

bool expect_read(const Node *node, Arena *arena, Expect *expect, Error *error);

/* Whether it states anything, beyond how values are compared, that is judged for such a case. A
 * suite's defaults may hold expectations for both kinds. */
bool expect_speaks_of_a_program(const Expect *expect);
bool expect_speaks_of_a_command(const Expect *expect);
