/* A case: one variant of one case file, as one driver sees it.
 *
 * The suite's defaults, the driver's overrides and the matrix have all been applied. Everything
 * lives in the arena that it was loaded into, and never changes. */
#pragma once

#include "harness/case/expect.h"
#include "harness/case/input.h"
#include "harness/case/suite.h"

typedef struct {
    const char *text;
    Location where;
    const Expect *expect; /* about the events of this call alone; optional */
} Call;

typedef enum {
    METRIC_DEFAULT, /* the case names none */
    METRIC_WORK,
    METRIC_INSTRUCTIONS,
    METRIC_TIME,
} Metric;

typedef struct {
    Location where; /* `line` is 0 if this is not a scaling case */
    const char *param;
    LIST(int64_t) sizes; /* positive and rising */
    const char *phase;   /* NULL for the whole run */
    double max_exponent;
    Metric metric;
} Scaling;

typedef struct {
    Location where;      /* `line` is 0 if this is not a benchmark */
    double max_slowdown; /* 0.05 for 5% */
    double max_compile_slowdown;
    Params params;  /* replace the case's while it is timed, so that `run` can stay small */
    Strings labels; /* name the calls in tables; none, or one for each */
} Bench;

typedef struct {
    const char *name;      /* such as "fusion/chain[N=5]" */
    const char *base_name; /* without the variant */
    Location where;        /* the start of its file */
    const char *folder;    /* that holds its file */
    const Node *document;  /* with the defaults and overrides in it */
    const Node *variant;   /* the matrix's values for this variant; optional */
    const Error *fault;    /* why the file is not a case; only the fields above are then set */

    Target target;            /* its driver is never NULL */
    const char *description;  /* optional */
    const char *program;      /* NULL for a command */
    const char *program_file; /* the name that the driver's messages give it */
    const char *import_folder;
    Location program_where; /* of its first character; no column if its lines cannot be traced */
    Strings command;        /* with {NAME} still in it; see case_command */
    Params params;
    Inputs inputs;
    LIST(Call) calls;
    int64_t seed;
    const char *logs; /* never NULL */
    const char *dump; /* never NULL */
    Strings environment;
    double timeout; /* seconds, for each run */

    Expect expect;
    bool has_golden;
    ScrubRules scrub;
    Scaling scaling;
    Bench bench;

    bool needs_cuda;
    bool needs_python;
    bool needs_instructions;
    const char *skip; /* these three are reasons, or NULL */
    const char *xfail;
    const char *unstable;
    Strings xfail_failures; /* texts of the failures that `xfail` is for; none if it names none */
    Strings tags;
} Case;

typedef ARRAY(Case) Cases;

extern const char *const case_keys[];
extern const char *const call_keys[];
extern const char *const override_keys[];
extern const char *const xfail_keys[];
extern const char *const scaling_keys[];
extern const char *const bench_keys[];

/* Adds the variants of the file at `path`, or else one case with a `fault`. `asked` is what the
 * command line chose. */
void cases_load(const Suite *suite, Target asked, const char *path, const char *name, Arena *arena,
                Cases *cases);

/* The same for a document that stands for the file at `path`. */
void cases_read(const Suite *suite, Target asked, const Node *document, const char *path,
                const char *name, Arena *arena, Cases *cases);

/* A file that failed to load may have been a benchmark or a scaling case too. */
static inline bool case_is_gated(const Case *test) {
    return test->fault || test->bench.where.line || test->scaling.where.line;
}

/* Returns a copy in which the param has this value. */
Case case_with_param(const Case *test, const char *name, int64_t value, Arena *arena);

/* Returns a copy with the params of its `bench`. */
Case case_at_bench_size(const Case *test, Arena *arena);

/* The same for any case. One that scales is at the largest size of `model`, which scales too. */
Case case_at_measured_size(const Case *test, const Case *model, Arena *arena);

/* The command's words with each {NAME} replaced, and a NULL after them. */
Strings case_command(const Case *test, Arena *arena);

/* Where a line and column of the program are in the user's files. Either may be 0. */
Location case_program_place(const Case *test, int line, int column);

/* Applies the case's scrub rules, then the suite's, then the built-in ones. */
bool case_scrub(const Suite *suite, const Case *test, Text *text, Error *error);

/* Reads "5%" as 0.05. The sign is required, since 0.05 and 5 could each mean either. */
bool percentage_parse(const char *text, double *fraction);
