#include "harness/measure/gate.h"

#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/measure/census.h"
#include "harness/measure/changes.h"
#include "harness/measure/counts.h"
#include "harness/measure/scaling.h"
#include "harness/measure/scan.h"
#include "harness/measure/trial.h"

#define DEFAULT_MAX_RISE 0.05

/* A smaller rise in compile time cannot be told from noise by a few compilations. */
#define COMPILE_FLOOR_SECONDS 0.25

/* How much slower than its twin a process can be, for all its life. */
#define PROCESS_LUCK 0.02

enum {
    COMPILE_PAIRS = 5,
};

typedef struct {
    const Matchup *matchup;
    Duel duel;
    Outcome *outcome;
    Judgement judgement;
    Text explanation;
} Hearing;

static Location place_of(const Hearing *hearing) {
    const Case *test = hearing->matchup->shown;
    return test->bench.where.line ? test->bench.where : test->scaling.where;
}

static double limit_of(const Hearing *hearing) {
    const Case *test = hearing->matchup->shown;
    return test->bench.where.line ? test->bench.max_slowdown : DEFAULT_MAX_RISE;
}

/* Every figure is a line of the judgement, and one that tripped is a finding too. */
static void rule(Hearing *hearing, Ruling ruling, const char *cause, Text *line) {
    text_format(&hearing->judgement.lines, "%s\n", text_string(line));
    hearing->judgement.ruling = ruling_worst(hearing->judgement.ruling, ruling);
    if (ruling == RULING_TRIPPED) {
        outcome_add(hearing->outcome, VERDICT_FAIL, place_of(hearing), cause, "%s",
                    text_string(line));
    }
    text_free(line);
}

/* ---- Counts ---- */

static bool count_instructions(Duelist *side, Counts *counts) {
    const Case *test = side->test;
    const char *phase = test->scaling.phase;
    Error *error = &side->failure;
    double instructions = 0;
    bool ok = false;
    if (test->program) {
        Observation observation = {0};
        ok = trial_count(side->runner, test, phase, &observation, &instructions, error) &&
             trial_succeeded(&observation, error);
        observation_free(&observation);
    } else {
        Specimen specimen = specimen_of_case(side->runner, test, &counts->arena);
        Lab lab;
        ok = lab_of_runner(side->runner, &lab, error) &&
             census_of_command(&lab, &specimen, &instructions, error);
    }
    const char *name =
        arena_format(&counts->arena, "instructions in %s", phase ? phase : SCAN_TOTAL);
    counts_add(counts, name, instructions);
    return ok && (instructions > 0 || error_set(error, "no instructions were counted"));
}

static bool compares_instructions(const Matchup *matchup) {
    return matchup->tests[SIDE_NEW]->scaling.where.line &&
           scaling_counts_instructions(matchup->runners[SIDE_NEW], matchup->tests[SIDE_NEW]) &&
           scaling_can_count(matchup->runners[SIDE_BASE], matchup->tests[SIDE_BASE], &(Error){0});
}

static void judge_counts(Hearing *hearing, const Counts *counts) {
    size_t changed = 0;
    FOR_EACH(count, &counts[SIDE_NEW].list) {
        double before = counts_value(&counts[SIDE_BASE], count->name);
        if (count->value == before) {
            continue;
        }
        changed++;
        bool has_regressed = count_regressed(count, before, limit_of(hearing));
        Text line = {0};
        text_format(&line, "%s: %.0f -> %.0f", count->name, before, count->value);
        if (!has_regressed && count->value - before > count->floor) {
            text_format(&hearing->explanation, "%s\n", line.bytes);
        }
        rule(hearing, has_regressed ? RULING_TRIPPED : RULING_HELD,
             arena_format(&hearing->outcome->arena, "more %s than the base", count->name), &line);
    }
    text_append(&hearing->judgement.lines, changed ? "" : "counts: all as on the base\n");
    outcome_attach(hearing->outcome, "gate_counts",
                   json_pack("{s:o, s:o}", "base", counts_to_json(&counts[SIDE_BASE]), "new",
                             counts_to_json(&counts[SIDE_NEW])));
}

static bool compare_counts(Hearing *hearing) {
    Counts counts[SIDE_COUNT] = {0};
    bool wants_instructions = compares_instructions(hearing->matchup);
    bool ok = true;
    for (int which = SIDE_COUNT - 1; ok && which >= 0; which--) {
        Duelist *side = &hearing->duel.sides[which];
        counts_add_run(&counts[which], &side->observation,
                       runner_driver(side->runner)->runs_python);
        ok = !wants_instructions || count_instructions(side, &counts[which]);
    }
    if (ok) {
        judge_counts(hearing, counts);
    }
    counts_free(&counts[SIDE_BASE]);
    counts_free(&counts[SIDE_NEW]);
    return ok;
}

/* ---- Compile time ---- */

/* Passes as soon as the median pair does. A failure needs all the pairs, and each to be slower. */
static Ruling judge_compile_times(const Samples *seconds, double limit) {
    size_t pairs = seconds[SIDE_NEW].count;
    size_t over = 0;
    size_t slower = 0;
    for (size_t i = 0; i < pairs; i++) {
        double rise = seconds[SIDE_NEW].items[i] - seconds[SIDE_BASE].items[i];
        over += rise > COMPILE_FLOOR_SECONDS && rise > limit * seconds[SIDE_BASE].items[i];
        slower += rise > 0;
    }
    if (2 * over < pairs) {
        return RULING_HELD;
    }
    return slower == COMPILE_PAIRS ? RULING_TRIPPED : RULING_INCONCLUSIVE;
}

static void report_compile_times(Hearing *hearing, const Samples *seconds, Ruling ruling) {
    double before = samples_median(&seconds[SIDE_BASE]);
    double after = samples_median(&seconds[SIDE_NEW]);
    outcome_attach(hearing->outcome, "compile",
                   json_pack("{s:o, s:o}", "base_seconds", samples_to_json(&seconds[SIDE_BASE]),
                             "new_seconds", samples_to_json(&seconds[SIDE_NEW])));
    if (after < COMPILE_FLOOR_SECONDS) {
        return;
    }
    Text line = {0};
    text_append(&line, "compile time: ");
    seconds_describe(before, &line);
    text_append(&line, " -> ");
    seconds_describe(after, &line);
    text_format(&line, ", %s the limit of %gx", ruling_relation(ruling),
                1 + hearing->matchup->shown->bench.max_compile_slowdown);
    rule(hearing, ruling, "it compiles more slowly than the base", &line);
}

/* The first pair is the one that the duel has observed already. */
static bool time_compilations(Hearing *hearing, Samples *seconds, Ruling *ruling) {
    bool ok = true;
    seconds[SIDE_BASE].count = 0;
    seconds[SIDE_NEW].count = 0;
    *ruling = RULING_INCONCLUSIVE;
    for (int pair = 0; ok && pair < COMPILE_PAIRS && *ruling == RULING_INCONCLUSIVE; pair++) {
        ok = pair == 0 || duel_observe(&hearing->duel);
        for (int side = 0; side < SIDE_COUNT; side++) {
            ARRAY_PUSH(&seconds[side],
                       observation_phase_seconds(&hearing->duel.sides[side].observation, NULL));
        }
        *ruling = judge_compile_times(seconds, hearing->matchup->shown->bench.max_compile_slowdown);
    }
    return ok;
}

/* A process that sits on a busy core loses every pair, so new processes must confirm a rise. Their
 * first run pays for imports, and does not count. */
static bool compare_compile_times(Hearing *hearing) {
    Samples seconds[SIDE_COUNT] = {0};
    Ruling ruling = RULING_INCONCLUSIVE;
    bool ok = time_compilations(hearing, seconds, &ruling);
    if (ok && ruling != RULING_HELD) {
        ok = duel_restart(&hearing->duel) && duel_observe(&hearing->duel) &&
             time_compilations(hearing, seconds, &ruling);
    }
    if (ok) {
        report_compile_times(hearing, seconds, ruling);
    }
    ARRAY_FREE(&seconds[SIDE_BASE]);
    ARRAY_FREE(&seconds[SIDE_NEW]);
    return ok;
}

/* ---- Warm timings ---- */

static json_t *report_timing(Hearing *hearing, size_t figure, const Comparison *comparison) {
    const char *label = trial_label(hearing->matchup->shown, figure, &hearing->outcome->arena);
    Text line = {0};
    text_format(&line, "%s: ", label);
    comparison_describe(comparison, limit_of(hearing), &line);
    rule(hearing, comparison->ruling, CAUSE_SLOWER, &line);
    if (comparison->ruling == RULING_TRIPPED && hearing->matchup->shown->program) {
        changes_in_kernel_times(&hearing->duel, figure, &hearing->explanation);
    }
    json_t *json = comparison_to_json(comparison, limit_of(hearing));
    json_object_set_new(json, "label", json_string(label));
    return json;
}

/* Whether another pair of processes might be judged otherwise. */
static bool is_near_the_limit(const Comparison *comparisons, size_t count, double limit) {
    bool is_near = false;
    for (size_t i = 0; i < count; i++) {
        if (comparisons[i].ratio.low > 1 + limit + PROCESS_LUCK) {
            return false;
        }
        is_near |= comparisons[i].ruling != RULING_HELD;
    }
    return is_near;
}

/* The new pairs are judged together with the old ones. */
static bool time_again(Duel *duel, Stopping stopping, Comparison *comparisons) {
    size_t count = duel_figure_count(duel);
    Comparison *more = NEW_ARRAY(Comparison, count);
    bool ok = duel_restart(duel) && duel_time(duel, stopping, more);
    for (size_t i = 0; i < count; i++) {
        if (ok) {
            comparison_absorb(&comparisons[i], &more[i], stopping.max_slowdown);
        } else {
            comparison_free(&comparisons[i]);
        }
    }
    free(more);
    return ok;
}

/* Once a count has failed the case, a few pairs are enough to show the cost. */
static bool time_enough(Hearing *hearing, Comparison *comparisons) {
    const Matchup *matchup = hearing->matchup;
    Duel *duel = &hearing->duel;
    bool is_settled = hearing->judgement.ruling == RULING_TRIPPED && !matchup->needs_timings;
    bool may_repeat = !is_settled && !duel_restarts_often(duel);
    Stopping stopping = {limit_of(hearing), .seconds = is_settled   ? 0
                                                       : may_repeat ? matchup->seconds / 2
                                                                    : matchup->seconds};
    return duel_time(duel, stopping, comparisons) &&
           (!may_repeat ||
            !is_near_the_limit(comparisons, duel_figure_count(duel), stopping.max_slowdown) ||
            time_again(duel, stopping, comparisons));
}

static bool compare_timings(Hearing *hearing) {
    size_t count = duel_figure_count(&hearing->duel);
    Comparison *comparisons = NEW_ARRAY(Comparison, count);
    bool ok = time_enough(hearing, comparisons);
    if (ok) {
        json_t *list = json_array();
        for (size_t i = 0; i < count; i++) {
            json_array_append_new(list, report_timing(hearing, i, &comparisons[i]));
            hearing->judgement.is_timing_undecided |= comparisons[i].ruling == RULING_INCONCLUSIVE;
            comparison_free(&comparisons[i]);
        }
        outcome_attach(hearing->outcome, "bench", list);
    }
    free(comparisons);
    return ok;
}

/* ---- The whole ---- */

static void explain(Hearing *hearing) {
    const Duelist *sides = hearing->duel.sides;
    Text all = {0};
    changes_in_compilation(hearing->matchup->shown, &sides[SIDE_BASE].observation,
                           &sides[SIDE_NEW].observation, &all);
    text_append(&all, text_string(&hearing->explanation));
    if (all.length) {
        Text detail = {0};
        Finding *last = &ARRAY_LAST(&hearing->outcome->findings);
        text_format(&detail, "%swhat changed:\n", last->detail);
        text_append_indented(&detail, "  ", all.bytes);
        last->detail = outcome_keep(hearing->outcome, detail.bytes);
        text_free(&detail);
    }
    text_free(&all);
}

static bool compare(Hearing *hearing) {
    const Case *test = hearing->matchup->shown;
    return duel_observe(&hearing->duel) && compare_counts(hearing) &&
           (!test->bench.where.line ||
            (compare_compile_times(hearing) && compare_timings(hearing)));
}

static void hear(Hearing *hearing) {
    Outcome *outcome = hearing->outcome;
    Judgement *judgement = &hearing->judgement;
    Duelist *sides = hearing->duel.sides;
    bool ok = duel_warm_up(&hearing->duel, hearing->matchup->checks ? outcome : NULL);
    if (outcome->verdict != VERDICT_PASS) {
        return;
    }
    judgement->has_compared = ok && compare(hearing);
    if (sides[SIDE_NEW].failure.message[0]) {
        sides[SIDE_NEW].failure.where = place_of(hearing);
        outcome_misuse(outcome, &sides[SIDE_NEW].failure);
        judgement->has_compared = false;
    } else if (!judgement->has_compared) {
        judgement->base_failure = sides[SIDE_BASE].failure;
    } else if (judgement->ruling == RULING_TRIPPED) {
        explain(hearing);
    } else if (judgement->ruling == RULING_INCONCLUSIVE) {
        outcome_undecided(outcome, "the timings are too noisy to decide");
    }
}

Judgement matchup_judge(const Matchup *matchup, Outcome *outcome) {
    Hearing hearing = {.matchup = matchup, .outcome = outcome};
    for (int side = 0; side < SIDE_COUNT; side++) {
        hearing.duel.sides[side] = (Duelist){matchup->runners[side], .test = matchup->tests[side]};
    }
    hear(&hearing);
    duel_free(&hearing.duel);
    text_free(&hearing.explanation);
    return hearing.judgement;
}
