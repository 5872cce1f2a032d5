/* The end of a run: the summary, the report files and the exit status. */
#pragma once

#include "harness/cli/options.h"
#include "harness/report/console.h"

/* --baseline, --fail-on-flaky */
extern const Option triage_options[];

/* --json, --junit, --html, --markdown */
extern const Option report_options[];

/* --verbose */
extern const Option verbose_options[];

/* Prints the causes, and under GitHub Actions their annotations. */
void results_show_causes(const Console *console, const Results *results);

/* Prints the causes and the summary, writes the reports, and returns the status of the whole. */
Status results_conclude(const Invocation *invocation, const Results *results, Error *error);

Console console_for(const Invocation *invocation);

/* Whether a report that shows details was asked for. */
bool reports_want_details(const Invocation *invocation);

/* Writes the files that the report options name. */
bool reports_write(const Invocation *invocation, const Results *results, Error *error);

/* Writes one of them, and the folders that lead to it. */
bool report_file_write(const char *path, const Text *text, Error *error);
