#include "harness/measure/duel.h"

#include <pthread.h>

#include "base/clock.h"
#include "harness/measure/commands.h"
#include "harness/measure/trial.h"

/* Many short samples outlast noise better than a few long ones. */
#define SAMPLE_SECONDS 0.04

/* Where a process's pages happen to lie makes it a little faster or slower for all its life, and
 * no number of samples from one process averages that out. So each batch of samples gets new
 * drivers, if they were ready within this time. */
#define QUICK_START_SECONDS 1.0

static bool has_failed(const Duelist *side) {
    return side->failure.message[0] != '\0';
}

static bool is_timed_program(const Case *test) {
    return test->program && test->bench.where.line;
}

static bool is_sound(Duelist *side, const Observation *observation) {
    return trial_succeeded(observation, &side->failure) &&
           (side->test->program || observation->exit_status == side->test->expect.exit ||
            error_set(&side->failure, "the command exited with status %d",
                      observation->exit_status));
}

/* ---- Work on both sides ---- */

typedef struct {
    Duelist *side;
    Outcome *checked;
} Task;

/* Compiling takes one core and most of the time, and two compilations that run together meet the
 * same noise. Commands take turns, since they may use the same files. */
static bool on_both_sides(Duel *duel, void *(*work)(void *task), Outcome *checked) {
    Task base = {&duel->sides[SIDE_BASE], NULL};
    Task changed = {&duel->sides[SIDE_NEW], checked};
    pthread_t thread;
    bool is_parallel = base.side->test->program && pthread_create(&thread, NULL, work, &base) == 0;
    work(&changed);
    if (is_parallel) {
        pthread_join(thread, NULL);
    } else {
        work(&base);
    }
    return !has_failed(base.side) && !has_failed(changed.side);
}

static void *warm_up(void *argument) {
    const Task *task = argument;
    Duelist *side = task->side;
    if (task->checked) {
        check_case(&(Checker){side->runner, .oracle = side->runner}, side->test, task->checked);
    } else if (is_timed_program(side->test)) {
        Observation observation = {0};
        runner_observe(side->runner, side->test, &(RunOptions){0}, &observation);
        is_sound(side, &observation);
        observation_free(&observation);
    }
    return NULL;
}

bool duel_warm_up(Duel *duel, Outcome *checked) {
    return on_both_sides(duel, warm_up, checked);
}

static bool prepare_timing(Duelist *side) {
    const Case *test = side->test;
    if (!trial_has_calls(test, &side->failure) ||
        !trial_can_observe(side->runner, test, "timing", &side->failure)) {
        return false;
    }
    side->holds = trial_can_observe(side->runner, test, "samples", &(Error){0});
    side->has_inputs = inputs_make(&test->inputs, &test->params, (uint64_t)test->seed,
                                   &side->inputs, &side->failure);
    return side->has_inputs;
}

static void *observe(void *argument) {
    Duelist *side = ((const Task *)argument)->side;
    if (is_timed_program(side->test) && !side->has_inputs && !prepare_timing(side)) {
        return NULL;
    }
    RunOptions options = {.bench_seconds = side->holds ? SAMPLE_SECONDS : 0,
                          .holds = side->holds,
                          .inputs = side->has_inputs ? &side->inputs : NULL};
    observation_free(&side->observation);
    side->observation = (Observation){0};
    runner_observe(side->runner, side->test, &options, &side->observation);
    is_sound(side, &side->observation);
    return NULL;
}

bool duel_observe(Duel *duel) {
    double started = clock_seconds();
    bool ok = on_both_sides(duel, observe, NULL);
    duel->start_seconds = clock_seconds() - started;
    return ok;
}

bool duel_restart(Duel *duel) {
    runner_restart(duel->sides[SIDE_BASE].runner);
    runner_restart(duel->sides[SIDE_NEW].runner);
    return duel_observe(duel);
}

/* ---- Timing ---- */

static bool take_sample(Duel *duel, Side which, bool wants_profile, Observation *observation) {
    Duelist *side = &duel->sides[which];
    RunOptions options = {
        .bench_seconds = SAMPLE_SECONDS, .wants_profile = wants_profile, .inputs = &side->inputs};
    if (side->holds) {
        runner_sample(side->runner, side->test, &options, observation);
        return is_sound(side, observation);
    }
    runner_observe(side->runner, side->test, &options, observation);
    return is_sound(side, observation);
}

bool duel_profile(Duel *duel, Side side, Observation *observation) {
    return take_sample(duel, side, true, observation);
}

size_t duel_figure_count(const Duel *duel) {
    const Case *test = duel->sides[SIDE_NEW].test;
    return test->program ? test->calls.count : 1;
}

static bool time_side(Duel *duel, Side side, Samples *seconds) {
    Observation observation = {0};
    bool ok = take_sample(duel, side, false, &observation);
    for (size_t call = 0; ok && call < duel_figure_count(duel); call++) {
        const Event *timing = trial_timing(&observation, call, &duel->sides[side].failure);
        ok = timing != NULL;
        ARRAY_PUSH(seconds, ok ? timing->seconds : 0);
    }
    observation_free(&observation);
    return ok;
}

bool duel_restarts_often(const Duel *duel) {
    const Runner *runner = duel->sides[SIDE_NEW].runner;
    return !duel->sides[SIDE_NEW].test->program ||
           (!runner_driver(runner)->runs_python && duel->start_seconds < QUICK_START_SECONDS);
}

static bool time_calls(void *duel, const Side *sides, size_t count, Samples *seconds,
                       Error *error) {
    (void)error;
    bool ok = !duel_restarts_often(duel) || duel_restart(duel);
    for (size_t i = 0; ok && i < count; i++) {
        ok = time_side(duel, sides[i], seconds);
    }
    return ok;
}

static bool time_commands(Duel *duel, Stopping stopping, Comparison *comparison) {
    Duelist *base = &duel->sides[SIDE_BASE];
    Duelist *changed = &duel->sides[SIDE_NEW];
    Arena arena = {0};
    Lab lab;
    CommandContest contest = {.lab = &lab,
                              .sides = {specimen_of_case(base->runner, base->test, &arena),
                                        specimen_of_case(changed->runner, changed->test, &arena)},
                              .stopping = stopping};
    bool ok = lab_of_runner(changed->runner, &lab, &changed->failure) &&
              commands_compare(&contest, comparison, &changed->failure);
    arena_release(&arena);
    return ok;
}

bool duel_time(Duel *duel, Stopping stopping, Comparison *comparisons) {
    if (!duel->sides[SIDE_NEW].test->program) {
        return time_commands(duel, stopping, comparisons);
    }
    Contest contest = {time_calls, duel, duel_figure_count(duel), stopping};
    return contest_decide(&contest, comparisons, &(Error){0});
}

void duel_free(Duel *duel) {
    for (int which = 0; which < SIDE_COUNT; which++) {
        Duelist *side = &duel->sides[which];
        runner_release(side->runner);
        observation_free(&side->observation);
        input_tensors_free(&side->inputs);
    }
}
