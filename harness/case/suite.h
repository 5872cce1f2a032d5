/* A suite: a folder with cases/ and golden/, and what its fusecheck.yaml declares.
 *
 * Once it is open, a suite never changes, and threads may share it. */
#pragma once

#include "harness/case/pattern.h"
#include "harness/case/target.h"
#include "harness/case/tree.h"

typedef struct {
    const char *name;
    Strings command;
    Strings environment; /* as in Command */
    const char *folder;  /* where it starts; NULL for the current folder */
    double startup_timeout;
    bool runs_python; /* its programs may use all of Python, which `requires: [python]` asks for */
} DriverSpec;

/* Failures whose signature holds `text`, or matches `pattern`, are known to be flaky. */
typedef struct {
    const char *text;
    const Pattern *pattern;
    const char *reason; /* optional */
    Location where;
} FlakyRule;

typedef struct {
    Arena arena;
    const char *folder;     /* absolute, with links resolved */
    const char *path;       /* the same from the current folder, for messages */
    const char *bin_folder; /* where fusecheck itself is */
    const char *python;
    LIST(DriverSpec) drivers;
    Target preferred;           /* its driver is never NULL */
    ScrubRules scrub;           /* the user's */
    ScrubRules machine_scrub;   /* for addresses and the suite's own path */
    ScrubRules signature_scrub; /* for all that makes one failure read as two */
    LIST(FlakyRule) flaky;
    const Node *defaults; /* optional */
    Strings build;        /* the words of a command that prepares a checkout; optional */
    Strings shared;       /* paths that a checkout gets from the working tree */

    Tree tree;
    Strings import_path;
    Strings environment;      /* for drivers and commands, as in Command */
    const char *start_folder; /* of a built-in driver; NULL for the current folder */
} Suite;

/* What a suite's cases run with. Only the first is required. */
typedef struct {
    const char *bin_folder;
    const char *python;
    Tree tree;
    bool may_lack_cases; /* with no suite near, the current folder is one */
} SuiteSetting;

/* The variables that lead programs to the setting's tree and its Python. */
Strings setting_environment(SuiteSetting setting, const char *suite_folder, Arena *arena);

/* Opens `folder` or, if that is NULL, the nearest suite at or above the current folder. */
Suite *suite_open(const char *folder, SuiteSetting setting, Error *error);
void suite_free(Suite *suite);

/* Returns the nearest suite at or above `start`, or NULL. */
const char *suite_find(Arena *arena, const char *start);

/* Fills in what the command line left open. `asked` must be a valid pair. */
Target suite_target(const Suite *suite, Target asked);

/* A NULL name is the default driver. */
const DriverSpec *suite_driver(const Suite *suite, const char *name, Error *error);
