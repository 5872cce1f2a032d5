/* The text of a golden, and what it means when two differ. docs/goldens.md shows the format.
 *
 * Nothing in it is numbered, not even the program's lines, so one change moves no other line. */
#pragma once

#include "harness/judge/outcome.h"
#include "harness/run/observation.h"

/* Appends the log that the golden should hold, not yet scrubbed. */
void golden_render(const Case *test, const Observation *observation, Text *out);

/* Appends the log as version 1 had it, less what `old_golden` could not have recorded. */
void golden_render_as_before(const Case *test, const Observation *observation,
                             const char *old_golden, Text *out);

/* Whether the text is a golden of version 1, which has line numbers. */
bool golden_is_outdated(const char *text);

/* Rewrites a log of version 1 as one of today's, and leaves any other text alone. */
void golden_upgrade(Text *log);

/* Appends the cause, if the difference shows that an operation left autodiff or fusion. */
bool golden_explain(const char *old_log, const char *new_log, Text *cause);

/* Compares `outcome->log` with the file at `outcome->golden_path`, and sets the golden's state. */
void golden_compare(const Suite *suite, const Case *test, const Observation *observation,
                    Outcome *outcome);

/* Appends a unified diff, made by `diff`. */
bool diff_texts(const char *old_text, const char *old_label, const char *new_text,
                const char *new_label, Text *out, Error *error);
