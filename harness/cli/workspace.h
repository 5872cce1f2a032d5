/* What every command on a suite starts with: the suite, the driver and the chosen cases. */
#pragma once

#include "harness/case/catalog.h"
#include "harness/cli/options.h"
#include "harness/judge/outcome.h"

/* --driver, --backend */
extern const Option driver_options[];

/* --oracle */
extern const Option oracle_options[];

/* --filter, --tag, --failed, --shard */
extern const Option selection_options[];

typedef struct {
    const Invocation *invocation;
    Suite *suite;
    Target asked;             /* on the command line */
    Target target;            /* with the suite's preference filled in; a case may have its own */
    const DriverSpec *driver; /* the target's */
    const DriverSpec *oracle; /* NULL unless --oracle names one */
    Catalog catalog;
    Map failed_before;
} Workspace;

/* Reads --driver and --backend. */
bool target_asked(const Invocation *invocation, Target *asked, Error *error);

/* Opens the suite and finds the drivers. Whatever it returns, the caller closes the workspace. */
bool workspace_open(const Invocation *invocation, Workspace *workspace, Error *error);

/* Reads "I/N", in which I counts from `first`. */
bool shard_parse(const char *text, int first, Selection *selection, Error *error);

/* Loads the cases that the operands and the selection options choose. */
bool workspace_load_cases(Workspace *workspace, Error *error);

/* `error` may point into the workspace, so its location moves into its message first. */
void workspace_close(Workspace *workspace, Error *error);

/* Opens the workspace, loads its cases, runs `body`, and closes it. */
Status workspace_with_cases(const Invocation *invocation,
                            Status (*body)(const Workspace *workspace, Error *error), Error *error);

/* The command line that runs `verb` on just this case. It lives in the outcome. */
const char *workspace_command_for(const Workspace *workspace, const char *verb, Outcome *outcome);
