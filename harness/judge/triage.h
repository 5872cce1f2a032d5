/* Gives a failure its signature, and decides whether it blocks. */
#pragma once

#include "harness/judge/outcome.h"

/* Sets the signature of a failure: its cause, less times, paths, lines and addresses. */
void triage_sign(const Suite *suite, Outcome *outcome);

/* Whether a retry that passes shows the failure to be flaky. Values that are wrong only now and
 * then are still wrong, and so is a crash. */
bool triage_may_be_chance(const Outcome *outcome);

/* Turns the failure that the case declares into xfail, and a pass that it denies into xpass. */
void triage_expected_failure(const Case *test, Outcome *outcome);

/* Marks a signed failure as broken on the baseline, if `before` has all of its findings. */
bool triage_by_baseline(const Outcome *before, Outcome *outcome);

/* Gives a signed failure the first class that fits: unstable, broken on the baseline, flaky by
 * written rules for all its findings, or else new. A fault in the case file or the set-up is always
 * new. `before` is the same case in the baseline, and is optional, like `unstable`. */
void triage_classify(const Suite *suite, const char *unstable, const Outcome *before,
                     Outcome *outcome);
