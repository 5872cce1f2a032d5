#include "harness/cli/execute.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/memory.h"
#include "harness/cli/conclude.h"
#include "harness/judge/ending.h"
#include "harness/judge/triage.h"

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

static void show_progress(Pool *pool, const Case *test) {
    Text doing = {0};
    text_format(&doing, "%zu failed  %s", pool->failed, test->name);
    progress_show(&pool->console.progress, pool->finished, pool->results->outcomes.count,
                  doing.bytes);
    text_free(&doing);
}

static void *work(void *argument) {
    Pool *pool = argument;
    const Workspace *workspace = pool->execution->workspace;
    Worker worker = worker_open(pool->execution, &pool->interrupt);
    size_t total = workspace->catalog.chosen.count;

    pthread_mutex_lock(&pool->lock);
    while (pool->started < total && !interrupt_is_pending(&pool->interrupt)) {
        size_t index = pool->started++;
        const Case *test = workspace->catalog.chosen.items[index];
        show_progress(pool, test);
        pthread_mutex_unlock(&pool->lock);
        Outcome outcome = worker_check(&worker, test);
        pthread_mutex_lock(&pool->lock);
        record(pool, index, &outcome);
    }
    note_drivers(pool, &worker.usual);
    pthread_mutex_unlock(&pool->lock);
    retire(pool, &worker.usual);
    retire(pool, &worker.for_backends);
    return NULL;
}

bool execute(const Execution *execution, Results *results, Error *error) {
    const Workspace *workspace = execution->workspace;
    const Catalog *catalog = &workspace->catalog;
    size_t jobs = 0;
    if (!jobs_asked(workspace->invocation, &jobs, error)) {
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
    jobs_run(jobs < catalog->chosen.count ? jobs : catalog->chosen.count, work, &pool);
    progress_clear(&pool.console.progress);
    fflush(stdout);
    bool was_interrupted = interrupt_is_pending(&pool.interrupt);
    interrupt_close(&pool.interrupt);
    results->seconds = clock_seconds() - start;
    if (pool.exit_failure.name) {
        ARRAY_PUSH(&results->outcomes, pool.exit_failure);
    }
    return !was_interrupted || error_set(error, "interrupted");
}
