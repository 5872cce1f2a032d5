/* What the commands that measure have in common. */
#pragma once

#include "harness/cli/workspace.h"
#include "harness/measure/lab.h"
#include "harness/measure/project.h"
#include "harness/report/results.h"
#include "harness/run/runner.h"
#include "harness/run/scratch.h"

/* --seconds, --timeout, --json: for `scale` and `compare`, which need no suite. */
extern const Option standalone_options[];

/* --keep */
extern const Option checkout_options[];

typedef struct {
    Arena arena;
    Interrupt interrupt;
    Scratch *scratch;
    Lab lab;
    double seconds;
    double timeout;
} Standalone;

/* Whatever it returns, the caller closes it. */
bool standalone_open(const Invocation *invocation, Standalone *standalone, Error *error);
void standalone_close(Standalone *standalone);

/* Splits a command line into words. The command starts in the folder of -C, if that is given. */
bool standalone_specimen(const Invocation *invocation, Standalone *standalone, const char *line,
                         Specimen *specimen, Error *error);

/* Prints the conclusion, and writes `figures`, which it takes over, to the file of --json. */
Status standalone_conclude(const Invocation *invocation, Ruling ruling, const char *conclusion,
                           json_t *figures, Error *error);

/* Results that name the driver and the machine, with room for this many outcomes, which
 * therefore never move. */
Results measured_results(const Workspace *workspace, size_t room);

/* Adds an outcome to the results. Returns whether the case can be measured: if not, the outcome is
 * a skip or an error. */
bool measured_begin(Results *results, Runner *runner, const Case *test, Outcome **outcome);

/* Classes a failure as `run` would, and gives it the command that measures the case again. */
void measured_end(const Workspace *workspace, const Case *test, Outcome *outcome);

typedef Status (*ProjectBody)(const Workspace *workspace, Project *project, Error *error);

/* Opens the workspace's project, runs `body`, and closes it. Ctrl-C waits for that. */
Status workspace_with_project(const Workspace *workspace, ProjectBody body, Error *error);

/* Prints lines that belong under a heading. */
void print_indented(const char *lines);
