/* Checks cases one after another on warm drivers, with retries and triage. */
#pragma once

#include "harness/check/check.h"
#include "harness/cli/workspace.h"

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

/* A case that names a backend brings its own driver. Neither driver starts until it is needed. */
typedef struct {
    const Execution *execution;
    const Interrupt *interrupt;
    Checker usual;
    Checker for_backends;
} Worker;

/* The caller closes both checkers. */
Worker worker_open(const Execution *execution, const Interrupt *interrupt);

Outcome worker_check(const Worker *worker, const Case *test);

/* The runners of one thread, for the cases of this driver. */
Checker checker_open(const Workspace *workspace, const char *driver, const Interrupt *interrupt);
void checker_close(Checker *checker);

/* One attempt at one case, of any kind. */
void check_once(const Checker *checker, const Case *test, Outcome *outcome);
