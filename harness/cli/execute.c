#include "harness/cli/execute.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/memory.h"
#include "harness/cli/conclude.h"
#include "harness/judge/ending.h"
#include "harness/judge/triage.h"
#include "harness/measure/scaling.h"

enum {
    MAX_JOBS = 1024,
};

const Option job_options[] = {
    {"--jobs", "N", "how many cases run at once; by default one for each core", 'j'},
    {0},
};

/* All below `lock` is guarded by it. */
typedef struct {
    const Execution *execution;
    Interrupt interrupt;
    pthread_mutex_t lock;
    Results *results;
    Console console;
    size_t started;
    size_t finished;
    size_t failed;
    size_t shown;         /* outcomes are shown in order, so later ones wait for earlier */
    Outcome exit_failure; /* of a driver, as it ended */
} Pool;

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

static Outcome attempt(const Pool *pool, const Checker *checker, const Case *test) {
    const Execution *execution = pool->execution;
    Outcome outcome = outcome_begin(test, reports_want_details(execution->workspace->invocation));
    if (!execution->skips_scaling || test->fault || !test->scaling.where.line || test->has_golden) {
        check_once(checker, test, &outcome);
    }
    return outcome;
}

/* A flaky case keeps the findings of its first attempt, as the evidence. A later attempt that shows
 * what no retry may excuse takes its place. */
static void retry(const Pool *pool, const Checker *checker, const Case *test, Outcome *outcome) {
    while (outcome->attempts <= pool->execution->retries && verdict_is_failure(outcome->verdict) &&
           triage_may_be_chance(outcome) && !interrupt_is_pending(&pool->interrupt)) {
        Outcome again = attempt(pool, checker, test);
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

static Outcome check_fully(const Pool *pool, const Checker *checker, const Case *test) {
    const Execution *execution = pool->execution;
    const Workspace *workspace = execution->workspace;
    double start = clock_seconds();
    Outcome outcome = attempt(pool, checker, test);
    retry(pool, checker, test, &outcome);
    outcome.seconds = clock_seconds() - start;
    if (execution->amend && !interrupt_is_pending(&pool->interrupt)) {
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

static void record(Pool *pool, size_t index, const Outcome *outcome) {
    Results *results = pool->results;
    results->outcomes.items[index] = *outcome;
    pool->finished++;
    pool->failed += verdict_is_failure(outcome->verdict);
    while (pool->shown < results->outcomes.count && results->outcomes.items[pool->shown].name &&
           !interrupt_is_pending(&pool->interrupt)) {
        console_outcome(&pool->console, &results->outcomes.items[pool->shown++]);
    }
}

static void note_drivers(Pool *pool, const Checker *checker) {
    Results *results = pool->results;
    const Hello *hello = runner_first_hello(checker->runner);
    const Hello *oracle =
        checker->oracle == checker->runner ? NULL : runner_first_hello(checker->oracle);
    if (hello && !results->driver_version) {
        results->driver_version = arena_string(&results->arena, hello->version);
        results->devices = arena_string(&results->arena, hello->devices);
    }
    if (oracle) {
        results->oracle = arena_format(&results->arena, "%s %s", oracle->name, oracle->version);
    }
}

/* A sanitizer reports leaks only as its process exits, and that must not go unseen. */
static void note_exit_failure(Pool *pool, const Observation *failure) {
    if (!pool->exit_failure.name) {
        Case driver = {.name = "(the driver)", .program = ""};
        pool->exit_failure = outcome_begin(&driver, false);
        report_bad_ending(&driver, failure, NULL, &pool->exit_failure);
        triage_sign(pool->execution->workspace->suite, &pool->exit_failure);
    }
}

static Checker open_for(const Pool *pool, const char *driver) {
    Checker checker = checker_open(pool->execution->workspace, driver, &pool->interrupt);
    checker.goldens = pool->execution->goldens;
    checker.seeks_culprit = pool->execution->seeks_culprit;
    return checker;
}

static void retire(Pool *pool, Checker *checker) {
    Observation failure;
    if (!runner_stop(checker->runner, &failure)) {
        pthread_mutex_lock(&pool->lock);
        note_exit_failure(pool, &failure);
        pthread_mutex_unlock(&pool->lock);
    }
    observation_free(&failure);
    checker_close(checker);
}

/* A case that names a backend brings its own driver. Neither driver starts until it is needed. */
static void *work(void *argument) {
    Pool *pool = argument;
    const Workspace *workspace = pool->execution->workspace;
    Checker usual = open_for(pool, workspace->driver->name);
    Checker for_backends = open_for(pool, BACKEND_DRIVER);
    size_t total = workspace->catalog.chosen.count;

    pthread_mutex_lock(&pool->lock);
    while (pool->started < total && !interrupt_is_pending(&pool->interrupt)) {
        size_t index = pool->started++;
        const Case *test = workspace->catalog.chosen.items[index];
        bool is_usual = test->fault || string_equal(test->target.driver, workspace->driver->name);
        console_progress(&pool->console, pool->finished, total, pool->failed, test->name);
        pthread_mutex_unlock(&pool->lock);
        Outcome outcome = check_fully(pool, is_usual ? &usual : &for_backends, test);
        pthread_mutex_lock(&pool->lock);
        record(pool, index, &outcome);
    }
    note_drivers(pool, &usual);
    pthread_mutex_unlock(&pool->lock);
    retire(pool, &usual);
    retire(pool, &for_backends);
    return NULL;
}

/* This thread works too, so the run goes on even if no other can be started. */
static void run_workers(Pool *pool, size_t count) {
    pthread_t *threads = NEW_ARRAY(pthread_t, count);
    size_t started = 0;
    while (started + 1 < count && pthread_create(&threads[started], NULL, work, pool) == 0) {
        started++;
    }
    work(pool);
    while (started) {
        pthread_join(threads[--started], NULL);
    }
    free(threads);
}

bool execute(const Execution *execution, Results *results, Error *error) {
    const Workspace *workspace = execution->workspace;
    const Catalog *catalog = &workspace->catalog;
    int jobs = process_usable_cores();
    if (!option_integer(workspace->invocation, "--jobs", 1, MAX_JOBS, &jobs, error)) {
        return false;
    }
    results->driver = workspace->driver->name;
    results->backend = workspace->target.backend;
    results->shard = catalog->selection.shard;
    results->shard_count = catalog->unsharded_count ? catalog->selection.shard_count : 0;
    results->fingerprint = arena_format(&results->arena, "%016" PRIx64, catalog->fingerprint);
    for (size_t i = 0; i < catalog->chosen.count; i++) {
        ARRAY_PUSH(&results->outcomes, (Outcome){0});
    }

    Pool pool = {.execution = execution,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .results = results,
                 .console = console_for(workspace->invocation)};
    double start = clock_seconds();
    interrupt_open(&pool.interrupt);
    run_workers(&pool, (size_t)jobs < catalog->chosen.count ? (size_t)jobs : catalog->chosen.count);
    console_clear_progress(&pool.console);
    fflush(stdout);
    bool was_interrupted = interrupt_is_pending(&pool.interrupt);
    interrupt_close(&pool.interrupt);
    results->seconds = clock_seconds() - start;
    if (pool.exit_failure.name) {
        ARRAY_PUSH(&results->outcomes, pool.exit_failure);
    }
    return !was_interrupted || error_set(error, "interrupted");
}
