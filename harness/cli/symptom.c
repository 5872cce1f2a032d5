#include "harness/cli/symptom.h"

#include "harness/cli/worker.h"
#include "harness/judge/triage.h"
#include "harness/measure/gate.h"
#include "harness/report/results.h"

static const Case *case_in(const Clinic *clinic, Checkout *checkout, const Case *test) {
    return clinic->uses_own_copies ? checkout_case(checkout, test) : checkout_adopt(checkout, test);
}

static void report_outcome(const Checkout *checkout, Outcome *outcome, Text *report) {
    checkout_rename_files(checkout, outcome);
    outcome_describe(outcome, report);
}

/* The check that `run` makes. */
static Outcome check(const Clinic *clinic, Checkout *checkout, const Case *test) {
    const Case *copy = case_in(clinic, checkout, test);
    Outcome outcome = outcome_begin(test, false);
    Error error;
    GoldenStore own = {0};
    Runner *runner = checkout_runner(checkout, copy, &error);
    if (runner && golden_store_open(checkout->suite, &own, &error)) {
        bool has_own = clinic->uses_own_copies && checkout_counterpart(checkout, test);
        Checker checker = {runner, runner, .goldens = has_own ? &own : clinic->goldens};
        check_once(&checker, copy, &outcome);
    } else {
        outcome_misuse(&outcome, &error);
    }
    golden_store_free(&own);
    if (outcome.findings.count) {
        triage_sign(checkout->suite, &outcome);
    }
    return outcome;
}

static Mark mark_of_check(const Outcome *outcome, const char *cause) {
    if (outcome->verdict == VERDICT_PASS || outcome->verdict == VERDICT_XFAIL) {
        return MARK_GOOD;
    }
    /* An error that is not the one in question has only kept the case from running. */
    bool has_failed = outcome->verdict == VERDICT_FAIL || outcome->verdict == VERDICT_XPASS;
    bool is_same_error = verdict_is_failure(outcome->verdict) &&
                         (!cause || string_equal(outcome_signature(outcome), cause));
    return has_failed || is_same_error ? MARK_BAD : MARK_SKIP;
}

static Judgement compare(const Clinic *clinic, Checkout *checkout, const Case *test,
                         Outcome *outcome) {
    Checkout *sides[SIDE_COUNT] = {clinic->good, checkout};
    Case sized[SIDE_COUNT];
    Matchup matchup = {.shown = test, .seconds = clinic->seconds, .needs_timings = true};
    Judgement refusal = {0};
    for (int side = 0; side < SIDE_COUNT; side++) {
        sized[side] =
            case_at_measured_size(case_in(clinic, sides[side], test), test, &outcome->arena);
        matchup.tests[side] = &sized[side];
        matchup.runners[side] = checkout_runner(sides[side], &sized[side], &refusal.base_failure);
        if (!matchup.runners[side]) {
            return refusal;
        }
    }
    return matchup_judge(&matchup, outcome);
}

static bool has_cause(const Outcome *outcome, const char *cause) {
    FOR_EACH(finding, &outcome->findings) {
        if (string_equal(finding->cause, cause)) {
            return true;
        }
    }
    return false;
}

/* Without a cause, it chooses one. A slowdown outranks a count that rose at some other commit. */
static Mark test_for_slowdown(const Clinic *clinic, Checkout *checkout, Symptom *symptom,
                              Arena *arena, Text *report) {
    Outcome outcome = outcome_begin(symptom->test, false);
    Judgement judgement = compare(clinic, checkout, symptom->test, &outcome);
    if (!symptom->cause && judgement.has_compared && outcome.findings.count) {
        symptom->cause = has_cause(&outcome, CAUSE_SLOWER)
                             ? CAUSE_SLOWER
                             : arena_string(arena, outcome.findings.items->cause);
    }
    bool is_about_time = !symptom->cause || string_equal(symptom->cause, CAUSE_SLOWER);
    Mark mark = MARK_GOOD;
    if (judgement.has_compared && symptom->cause && has_cause(&outcome, symptom->cause)) {
        mark = MARK_BAD;
    } else if (!judgement.has_compared || (is_about_time && judgement.is_timing_undecided)) {
        mark = MARK_SKIP;
    }
    if (judgement.base_failure.message[0]) {
        text_format(report, "the good commit cannot run it: %s\n", judgement.base_failure.message);
    }
    if (outcome.findings.count && mark != MARK_GOOD) {
        report_outcome(checkout, &outcome, report);
    } else {
        text_append(report, text_string(&judgement.lines));
    }
    text_free(&judgement.lines);
    outcome_free(&outcome);
    return mark;
}

static Mark test_for_failure(const Clinic *clinic, Checkout *checkout, Symptom *symptom,
                             Arena *arena, Text *report) {
    Outcome outcome = check(clinic, checkout, symptom->test);
    Mark mark = mark_of_check(&outcome, symptom->cause);
    if (mark == MARK_BAD && !symptom->cause) {
        symptom->cause = arena_string(arena, outcome_signature(&outcome));
    }
    if (mark != MARK_GOOD) {
        report_outcome(checkout, &outcome, report);
    }
    outcome_free(&outcome);
    return mark;
}

Mark symptom_find(const Clinic *clinic, Checkout *bad, Symptom *symptom, Arena *arena,
                  Text *report) {
    const Case *test = symptom->test;
    Mark mark = test_for_failure(clinic, bad, symptom, arena, report);
    if (mark != MARK_GOOD || !(test->bench.where.line || test->scaling.where.line)) {
        return mark;
    }
    symptom->is_a_slowdown = true;
    return test_for_slowdown(clinic, bad, symptom, arena, report);
}

Mark symptom_test(const Clinic *clinic, Checkout *commit, const Symptom *symptom, Text *report) {
    Symptom known = *symptom;
    return (known.is_a_slowdown ? test_for_slowdown : test_for_failure)(clinic, commit, &known,
                                                                        NULL, report);
}
