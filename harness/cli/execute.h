/* Checks the chosen cases on several threads, each with a warm driver of its own. */
#pragma once

#include "harness/check/check.h"
#include "harness/cli/workspace.h"
#include "harness/report/results.h"

/* -j */
extern const Option job_options[];

typedef struct Execution Execution;

struct Execution {
    const Workspace *workspace;
    const GoldenStore *goldens;
    int retries;
    bool seeks_culprit;  /* see Checker */
    bool skips_scaling;  /* cases that have no golden */
    const Map *baseline; /* from a name to its Outcome; optional */

    /* Sees each outcome before it is shown, on the thread that made it; optional. */
    void (*amend)(const Execution *execution, const Checker *checker, const Case *test,
                  Outcome *outcome);
};

/* Fills `results`, whose first outcomes are those of the chosen cases, in order. On Ctrl-C it
 * cleans up, and the signal then ends the process. */
bool execute(const Execution *execution, Results *results, Error *error);

/* The runners of one thread, for the cases of this driver. */
Checker checker_open(const Workspace *workspace, const char *driver, const Interrupt *interrupt);
void checker_close(Checker *checker);

/* One attempt at one case, of any kind. */
void check_once(const Checker *checker, const Case *test, Outcome *outcome);
