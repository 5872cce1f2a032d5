/* The text of a golden, and what it means when two differ. docs/goldens.md shows the format.
 *
 * Nothing in it is numbered but the program's own lines, so one change moves no other line. */
#pragma once

#include "harness/judge/outcome.h"
#include "harness/run/observation.h"

/* Appends the log that the golden should hold, not yet scrubbed. */
void golden_render(const Case *test, const Observation *observation, Text *out);

/* Appends the cause, if the difference shows that an operation left autodiff or fusion. */
bool golden_explain(const char *old_log, const char *new_log, Text *cause);

/* Compares `outcome->log` with the file at `outcome->golden_path`, and sets the golden's state. */
void golden_compare(Outcome *outcome);

/* Appends a unified diff, made by `diff`. */
bool diff_texts(const char *old_text, const char *old_label, const char *new_text,
                const char *new_label, Text *out, Error *error);
