#include "harness/cli/worker.h"

#include "base/clock.h"
#include "harness/cli/conclude.h"
#include "harness/judge/triage.h"
#include "harness/measure/scaling.h"

Checker checker_open(const Workspace *workspace, const char *driver, const Interrupt *interrupt) {
    const DriverSpec *own = suite_driver(workspace->suite, driver, &(Error){0});
    Runner *runner = runner_new(workspace->suite, own, interrupt);
    Runner *oracle = workspace->oracle && workspace->oracle != own
                         ? runner_new(workspace->suite, workspace->oracle, interrupt)
                         : runner;
    return (Checker){.runner = runner, .oracle = oracle};
}

void checker_close(Checker *checker) {
    runner_free(checker->oracle == checker->runner ? NULL : checker->oracle);
    runner_free(checker->runner);
}

void check_once(const Checker *checker, const Case *test, Outcome *outcome) {
    if (!check_can_run(checker->runner, test, outcome)) {
        return;
    }
    if (test->scaling.where.line) {
        check_scaling(checker, test, &(ScalingOptions){.seconds = SCALING_SECONDS}, outcome);
    } else {
        check_case(checker, test, outcome);
    }
    triage_expected_failure(test, outcome);
}

static Outcome attempt(const Worker *worker, const Checker *checker, const Case *test) {
    const Execution *execution = worker->execution;
    Outcome outcome = outcome_begin(test, reports_want_details(execution->workspace->invocation));
    if (!execution->skips_scaling || test->fault || !test->scaling.where.line || test->has_golden) {
        check_once(checker, test, &outcome);
    }
    return outcome;
}

/* A flaky case keeps the findings of its first attempt, as the evidence. A later attempt that shows
 * what no retry may excuse takes its place. */
static void retry(const Worker *worker, const Checker *checker, const Case *test,
                  Outcome *outcome) {
    while (outcome->attempts <= worker->execution->retries &&
           verdict_is_failure(outcome->verdict) && triage_may_be_chance(outcome) &&
           !interrupt_is_pending(worker->interrupt)) {
        Outcome again = attempt(worker, checker, test);
        again.attempts = ++outcome->attempts;
        if (again.verdict == VERDICT_PASS || again.verdict == VERDICT_XFAIL) {
            outcome->verdict = VERDICT_FLAKY;
            outcome->triage = TRIAGE_FLAKY;
            outcome->reason = arena_format(
                &outcome->arena, "it failed, and then passed on attempt %d", outcome->attempts);
        } else if (!triage_may_be_chance(&again)) {
            Outcome first = *outcome;
            *outcome = again;
            again = first;
        }
        outcome_free(&again);
    }
}

static Outcome check_fully(const Worker *worker, const Checker *checker, const Case *test) {
    const Execution *execution = worker->execution;
    const Workspace *workspace = execution->workspace;
    double start = clock_seconds();
    Outcome outcome = attempt(worker, checker, test);
    retry(worker, checker, test, &outcome);
    outcome.seconds = clock_seconds() - start;
    if (execution->amend && !interrupt_is_pending(worker->interrupt)) {
        execution->amend(execution, checker, test, &outcome);
    }
    if (outcome.findings.count) {
        const Outcome *before =
            execution->baseline ? map_get_string(execution->baseline, outcome.name) : NULL;
        triage_sign(workspace->suite, &outcome);
        triage_classify(workspace->suite, test->unstable, before, &outcome);
        outcome.rerun = workspace_command_for(workspace, "run", &outcome);
    }
    return outcome;
}

static Checker open_for(const Execution *execution, const char *driver,
                        const Interrupt *interrupt) {
    Checker checker = checker_open(execution->workspace, driver, interrupt);
    checker.goldens = execution->goldens;
    checker.seeks_culprit = execution->seeks_culprit;
    return checker;
}

Worker worker_open(const Execution *execution, const Interrupt *interrupt) {
    return (Worker){execution, interrupt,
                    open_for(execution, execution->workspace->driver->name, interrupt),
                    open_for(execution, BACKEND_DRIVER, interrupt)};
}

Outcome worker_check(const Worker *worker, const Case *test) {
    const char *usual = worker->execution->workspace->driver->name;
    bool is_usual = test->fault || string_equal(test->target.driver, usual);
    return check_fully(worker, is_usual ? &worker->usual : &worker->for_backends, test);
}
