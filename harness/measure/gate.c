#include "harness/measure/gate.h"

#include "base/clock.h"
#include "base/memory.h"
#include "harness/measure/census.h"
#include "harness/measure/commands.h"
#include "harness/measure/counts.h"
#include "harness/measure/scaling.h"
#include "harness/measure/trial.h"

#define DEFAULT_MAX_RISE 0.05

/* Many short samples outlast noise better than a few long ones. */
#define SAMPLE_SECONDS 0.04

/* Where a process's pages happen to lie makes it a little faster or slower for all its life, and
 * no number of samples from one process averages that out. So each sample gets a new driver, if
 * one starts within this time. */
#define QUICK_START_SECONDS 0.5

static Location place_of(const Case *test) {
    return test->bench.where.line ? test->bench.where : test->scaling.where;
}

static double limit_of(const Case *test) {
    return test->bench.where.line ? test->bench.max_slowdown : DEFAULT_MAX_RISE;
}

static bool run_soundly(Runner *runner, const Case *test, const RunOptions *options,
                        Observation *observation, Error *error) {
    runner_observe(runner, test, options, observation);
    return trial_succeeded(observation, error) &&
           (test->program || observation->exit_status == test->expect.exit ||
            error_set(error, "the command exited with status %d", observation->exit_status));
}

static bool count_instructions(Runner *runner, const Case *test, Counts *counts, Error *error) {
    const char *phase = test->scaling.phase;
    double instructions = 0;
    bool ok = false;
    if (test->program) {
        Observation observation = {0};
        ok = trial_count(runner, test, phase, &observation, &instructions, error) &&
             trial_succeeded(&observation, error);
        observation_free(&observation);
    } else {
        Specimen specimen = specimen_of_case(runner, test, &counts->arena);
        Lab lab;
        ok = lab_of_runner(runner, &lab, error) &&
             census_of_command(&lab, &specimen, &instructions, error);
    }
    const char *name =
        arena_format(&counts->arena, "instructions in %s", phase ? phase : SCAN_TOTAL);
    counts_add(counts, name, instructions);
    return ok && (instructions > 0 || error_set(error, "no instructions were counted"));
}

static bool compares_instructions(const Matchup *matchup) {
    const Case *test = matchup->tests[SIDE_NEW];
    Metric metric = test->scaling.metric;
    Error ignored;
    return test->scaling.where.line &&
           (metric == METRIC_INSTRUCTIONS || (metric == METRIC_DEFAULT && !test->program)) &&
           scaling_can_count(matchup->runners[SIDE_NEW], test, &ignored) &&
           scaling_can_count(matchup->runners[SIDE_BASE], matchup->tests[SIDE_BASE], &ignored);
}

static bool take_counts(const Matchup *matchup, Side side, Counts *counts, Error *error) {
    Runner *runner = matchup->runners[side];
    const Case *test = matchup->tests[side];
    Observation observation = {0};
    bool ok = run_soundly(runner, test, &(RunOptions){0}, &observation, error);
    if (ok) {
        counts_add_run(counts, &observation);
    }
    observation_free(&observation);
    return ok &&
           (!compares_instructions(matchup) || count_instructions(runner, test, counts, error));
}

static void compare_counts(const Case *test, const Counts *counts, Text *lines, Outcome *outcome) {
    size_t same = 0;
    FOR_EACH(count, &counts[SIDE_NEW].list) {
        double before = counts_value(&counts[SIDE_BASE], count->name);
        if (count->value == before) {
            same++;
            continue;
        }
        text_format(lines, "%s: %.0f -> %.0f\n", count->name, before, count->value);
        if (count_regressed(count, before, limit_of(test))) {
            outcome_add(outcome, VERDICT_FAIL, place_of(test),
                        arena_format(&outcome->arena, "more %s than the base", count->name),
                        "%.0f, where the base has %.0f", count->value, before);
        }
    }
    if (same == counts[SIDE_NEW].list.count) {
        text_append(lines, "counts: all as on the base\n");
    }
    outcome_attach(outcome, "gate_counts",
                   json_pack("{s:o, s:o}", "base", counts_to_json(&counts[SIDE_BASE]), "new",
                             counts_to_json(&counts[SIDE_NEW])));
}

typedef struct {
    const Matchup *matchup;
    InputTensors inputs[SIDE_COUNT];
    bool restarts;
} CallContest;

static Runner *runner_like(const Runner *runner) {
    return runner_new(runner_suite(runner), runner_driver(runner), runner_interrupt(runner));
}

static bool time_side(const CallContest *contest, Side side, Samples *seconds, Error *error) {
    const Case *test = contest->matchup->tests[side];
    Runner *runner = contest->matchup->runners[side];
    Runner *fresh = contest->restarts ? runner_like(runner) : NULL;
    RunOptions options = {.bench_seconds = SAMPLE_SECONDS, .inputs = &contest->inputs[side]};
    Observation observation = {0};
    bool ok = run_soundly(fresh ? fresh : runner, test, &options, &observation, error);
    for (size_t call = 0; ok && call < contest->matchup->tests[SIDE_NEW]->calls.count; call++) {
        const Event *timing = trial_timing(&observation, call, error);
        ok = timing != NULL;
        ARRAY_PUSH(seconds, ok ? timing->seconds : 0);
    }
    observation_free(&observation);
    runner_free(fresh);
    return ok;
}

static bool time_calls(void *subject, const Side *sides, size_t count, Samples *seconds,
                       Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = time_side(subject, sides[i], seconds, error);
    }
    return ok;
}

static bool prepare_side(CallContest *contest, Side side, Error *error) {
    const Case *test = contest->matchup->tests[side];
    Runner *fresh = runner_like(contest->matchup->runners[side]);
    double started = clock_seconds();
    bool ok = trial_can_observe(fresh, test, "timing", error);
    contest->restarts = contest->restarts && clock_seconds() - started < QUICK_START_SECONDS;
    runner_free(fresh);
    return ok && inputs_make(&test->inputs, &test->params, (uint64_t)test->seed,
                             &contest->inputs[side], error);
}

static bool compare_calls(const Matchup *matchup, Comparison *comparisons, Error *error) {
    const Case *test = matchup->tests[SIDE_NEW];
    CallContest calls = {.matchup = matchup, .restarts = true};
    Contest contest = {time_calls, &calls, test->calls.count, limit_of(test), matchup->seconds};
    bool ok = trial_has_calls(test, error) && prepare_side(&calls, SIDE_BASE, error) &&
              prepare_side(&calls, SIDE_NEW, error) && contest_decide(&contest, comparisons, error);
    input_tensors_free(&calls.inputs[SIDE_BASE]);
    input_tensors_free(&calls.inputs[SIDE_NEW]);
    return ok;
}

static bool compare_commands(const Matchup *matchup, Comparison *comparison, Error *error) {
    Arena arena = {0};
    Lab lab;
    CommandContest contest = {
        .lab = &lab,
        .sides = {specimen_of_case(matchup->runners[SIDE_BASE], matchup->tests[SIDE_BASE], &arena),
                  specimen_of_case(matchup->runners[SIDE_NEW], matchup->tests[SIDE_NEW], &arena)},
        .max_slowdown = limit_of(matchup->tests[SIDE_NEW]),
        .seconds = matchup->seconds,
    };
    bool ok = lab_of_runner(matchup->runners[SIDE_NEW], &lab, error) &&
              commands_compare(&contest, comparison, error);
    arena_release(&arena);
    return ok;
}

static json_t *record_timing(const Case *test, const char *label, const Comparison *comparison,
                             Text *lines, Outcome *outcome) {
    Text line = {0};
    text_format(&line, "%s: ", label);
    comparison_describe(comparison, limit_of(test), &line);
    text_format(lines, "%s\n", text_string(&line));
    if (comparison->ruling == RULING_TRIPPED) {
        outcome_add(outcome, VERDICT_FAIL, place_of(test), "slower than the base", "%s",
                    text_string(&line));
    }
    text_free(&line);
    json_t *json = comparison_to_json(comparison, limit_of(test));
    json_object_set_new(json, "label", json_string(label));
    return json;
}

static bool compare_timings(const Matchup *matchup, Text *lines, Outcome *outcome, Ruling *ruling,
                            Error *error) {
    const Case *test = matchup->tests[SIDE_NEW];
    size_t count = test->program ? test->calls.count : 1;
    Comparison *comparisons = NEW_ARRAY(Comparison, count);
    bool ok = (test->program ? compare_calls : compare_commands)(matchup, comparisons, error);
    if (ok) {
        json_t *list = json_array();
        for (size_t i = 0; i < count; i++) {
            const char *label = trial_label(test, i, &outcome->arena);
            json_array_append_new(list,
                                  record_timing(test, label, &comparisons[i], lines, outcome));
            *ruling = ruling_worst(*ruling, comparisons[i].ruling);
            comparison_free(&comparisons[i]);
        }
        outcome_attach(outcome, "bench", list);
    }
    free(comparisons);
    return ok;
}

Ruling matchup_judge(const Matchup *matchup, Text *lines, Outcome *outcome) {
    const Case *test = matchup->tests[SIDE_NEW];
    Ruling timings = RULING_HELD;
    Counts counts[SIDE_COUNT] = {0};
    Error error = {0};
    bool ok = take_counts(matchup, SIDE_NEW, &counts[SIDE_NEW], &error);
    if (ok && !take_counts(matchup, SIDE_BASE, &counts[SIDE_BASE], &error)) {
        outcome_skip(outcome, "not compared, because the base cannot run it: %s", error.message);
    } else if (ok) {
        compare_counts(test, counts, lines, outcome);
        ok = !test->bench.where.line || compare_timings(matchup, lines, outcome, &timings, &error);
    }
    counts_free(&counts[SIDE_BASE]);
    counts_free(&counts[SIDE_NEW]);
    if (!ok) {
        error.where = place_of(test);
        outcome_misuse(outcome, &error);
    }
    if (verdict_is_failure(outcome->verdict)) {
        return RULING_TRIPPED;
    }
    if (timings == RULING_INCONCLUSIVE) {
        outcome_skip(outcome, "inconclusive: the timings are too noisy to decide");
    }
    return timings;
}
