#include "harness/measure/scaling.h"

#include "base/clock.h"
#include "harness/measure/census.h"
#include "harness/measure/commands.h"
#include "harness/measure/counts.h"
#include "harness/measure/scan_report.h"
#include "harness/measure/trial.h"

#define LEAST_TIMED_SECONDS 0.02

typedef struct {
    Runner *runner;
    Outcome *outcome;
    Arena arena;
    Case variants[GROWTH_MAX_SIZES];
    bool checked[GROWTH_MAX_SIZES];
} Family;

bool scaling_can_count(Runner *runner, const Case *test, Error *error) {
    if (census_method() == CENSUS_IMPOSSIBLE) {
        return error_set(error, CENSUS_IMPOSSIBLE_REASON);
    }
    return !test->program || !test->scaling.phase ||
           trial_can_observe(runner, test, "phase_instructions", error);
}

/* Returns whether the outcome is still a pass. If not, its findings come to name the size. */
static bool still_passes(Family *family, const Scan *scan, size_t index) {
    Outcome *outcome = family->outcome;
    FOR_EACH(finding, &outcome->findings) {
        finding->detail = arena_format(&outcome->arena, "with %s=%.0f\n%s", scan->param,
                                       scan->sizes[index], finding->detail);
    }
    return outcome->verdict == VERDICT_PASS;
}

/* Holds a size's first run to the case's `expect`, and any later one to ending soundly. */
static bool check_run(Family *family, const Scan *scan, size_t index,
                      const Observation *observation) {
    Error ignored;
    if (family->checked[index] && trial_succeeded(observation, &ignored)) {
        return true;
    }
    family->checked[index] = true;
    check_observation(&family->variants[index], observation, family->outcome);
    return still_passes(family, scan, index);
}

static bool check_every_size(Family *family, const Scan *scan) {
    bool ok = true;
    for (size_t i = 0; ok && i < scan->size_count; i++) {
        Observation observation = {0};
        runner_observe(family->runner, &family->variants[i], &(RunOptions){0}, &observation);
        ok = check_run(family, scan, i, &observation);
        observation_free(&observation);
    }
    return ok;
}

/* CPU time is better, because on a busy machine long phases are preempted more than short ones. */
static double seconds_of(const Event *phase, Scan *scan) {
    json_t *cpu_seconds = json_object_get(phase->json, "cpu_seconds");
    scan->clock = json_is_number(cpu_seconds) ? "CPU time" : "wall time";
    return json_is_number(cpu_seconds) ? json_number_value(cpu_seconds) : phase->seconds;
}

/* A phase's time holds that of the phases inside it, but its work is its own. */
static void add_phases(Scan *scan, size_t index, const Observation *observation) {
    bool is_timed = scan->metric == METRIC_TIME;
    double total = 0;
    bool any = false;
    FOR_EACH(event, &observation->events) {
        if (event->kind == EVENT_PHASE) {
            int depth = (int)json_integer_value(json_object_get(event->json, "depth"));
            double cost = is_timed ? seconds_of(event, scan) : (double)event->work;
            scan_add(scan, event->text, depth, index, cost);
            total += is_timed && depth > 0 ? 0 : cost;
            any = true;
        }
    }
    if (any) {
        scan_add(scan, SCAN_TOTAL, -1, index, total);
    }
}

static bool probe_phases(void *subject, Scan *scan, size_t index, Error *error) {
    Family *family = subject;
    Observation observation = {0};
    runner_observe(family->runner, &family->variants[index], &(RunOptions){0}, &observation);
    bool ok = check_run(family, scan, index, &observation) || error_set(error, "the case failed");
    add_phases(scan, index, &observation);
    observation_free(&observation);
    return ok;
}

static bool probe_instructions(void *subject, Scan *scan, size_t index, Error *error) {
    Family *family = subject;
    Observation observation = {0};
    double count = 0;
    bool ok = trial_count(family->runner, &family->variants[index], scan->phase, &observation,
                          &count, error) &&
              (check_run(family, scan, index, &observation) || error_set(error, "the case failed"));
    observation_free(&observation);
    if (ok && count <= 0) {
        return error_set(error, "no instructions were counted; is '%s' a phase of this compiler?",
                         scan->phase ? scan->phase : SCAN_TOTAL);
    }
    scan_add(scan, scan->phase ? scan->phase : SCAN_TOTAL, scan->phase ? 0 : -1, index, count);
    return ok;
}

static bool scan_program(Family *family, Scan *scan, Error *error) {
    if (scan->metric != METRIC_INSTRUCTIONS) {
        const char *needed = scan->metric == METRIC_TIME ? "phase_times" : "phase_work";
        return trial_can_observe(family->runner, family->variants, needed, error) &&
               scan_run(scan, probe_phases, family, error);
    }
    /* A count of the whole driver holds the C compiler's work too, until its cache is warm. */
    scan->may_jitter = !scan->phase || census_method() == CENSUS_BY_HARDWARE;
    return (scan->phase || check_every_size(family, scan)) &&
           scan_run(scan, probe_instructions, family, error);
}

static bool scan_command(Family *family, Scan *scan, Error *error) {
    if (scan->metric == METRIC_WORK || scan->phase) {
        return error_set(error, "a command has no phases and counts no work; it is judged whole, "
                                "by instructions or time");
    }
    Specimen specimens[GROWTH_MAX_SIZES];
    for (size_t i = 0; i < scan->size_count; i++) {
        specimens[i] = specimen_of_case(family->runner, &family->variants[i], &family->arena);
    }
    Lab lab;
    return check_every_size(family, scan) && lab_of_runner(family->runner, &lab, error) &&
           commands_scan(&lab, specimens, scan, error);
}

static bool prepare(const Case *test, Family *family, Scan *scan, Error *error) {
    const Scaling *scaling = &test->scaling;
    for (size_t i = 0; i < scaling->sizes.count && i < GROWTH_MAX_SIZES; i++) {
        int64_t size = scaling->sizes.items[i];
        scan->sizes[i] = (double)size;
        family->variants[i] = case_with_param(test, scaling->param, size, &family->arena);
    }
    scan->size_count = scaling->sizes.count;
    scan->param = scaling->param;
    scan->phase = scaling->phase;
    scan->max_exponent = scaling->max_exponent;
    return scan_check_sizes(scan->sizes, scan->size_count, error);
}

/* Sets `obstacle` if instructions were wanted and timings have to do instead. */
static Metric choose_metric(Runner *runner, const Case *test, bool by_time, Error *obstacle) {
    Metric metric = test->scaling.metric;
    if (metric == METRIC_DEFAULT) {
        metric = test->program ? METRIC_WORK : METRIC_INSTRUCTIONS;
    }
    if (by_time || (metric == METRIC_INSTRUCTIONS && !scaling_can_count(runner, test, obstacle))) {
        return METRIC_TIME;
    }
    return metric;
}

bool scaling_counts_instructions(Runner *runner, const Case *test) {
    return choose_metric(runner, test, false, &(Error){0}) == METRIC_INSTRUCTIONS;
}

bool scaling_is_too_small_to_time(Runner *runner, const Case *test) {
    Arena arena = {0};
    Case largest =
        case_with_param(test, test->scaling.param, ARRAY_LAST(&test->scaling.sizes), &arena);
    Observation observation = {0};
    double started = clock_seconds();
    runner_observe(runner, &largest, &(RunOptions){0}, &observation);
    double seconds = test->program ? observation_phase_seconds(&observation, test->scaling.phase)
                                   : clock_seconds() - started;
    observation_free(&observation);
    arena_release(&arena);
    return seconds < LEAST_TIMED_SECONDS;
}

static void record(const Case *test, const Scan *scan, const Error *obstacle, Text *summary,
                   Outcome *outcome) {
    Text detail = {0};
    scan_conclude(scan, &detail);
    if (obstacle->message[0]) {
        text_format(&detail, " (timings decided, because %s)", obstacle->message);
    }
    if (summary) {
        text_append(summary, text_string(&detail));
    }
    if (scan->ruling == RULING_INCONCLUSIVE) {
        outcome_undecided(outcome, text_string(&detail));
    } else if (scan->ruling == RULING_TRIPPED) {
        const char *cause =
            scan->guilty->depth < 0
                ? "the total cost grows too fast"
                : arena_format(&outcome->arena, "phase %s grows too fast", scan->guilty->name);
        text_append_char(&detail, '\n');
        scan_tabulate(scan, &detail);
        outcome_add(outcome, VERDICT_FAIL, test->scaling.where, cause, "%s", text_string(&detail));
    }
    text_free(&detail);
    outcome_attach(outcome, "scaling", scan_to_json(scan));
}

Ruling check_scaling(const Checker *checker, const Case *test, const ScalingOptions *options,
                     Outcome *outcome) {
    Error obstacle = {0};
    Scan scan = {.metric = choose_metric(checker->runner, test, options->by_time, &obstacle),
                 .seconds = options->seconds};
    if (obstacle.message[0] && test->needs_instructions) {
        outcome_skip(outcome, "requires instructions, but %s", obstacle.message);
        return RULING_HELD;
    }
    Family family = {.runner = checker->runner, .outcome = outcome};
    Error error = {0};
    bool ok = prepare(test, &family, &scan, &error);
    if (ok) {
        check_case(checker, &family.variants[0], outcome);
        ok = still_passes(&family, &scan, 0) &&
             (test->program ? scan_program : scan_command)(&family, &scan, &error);
    }
    if (ok) {
        record(test, &scan, &obstacle, options->summary, outcome);
    } else if (outcome->verdict == VERDICT_PASS) {
        error.where = test->scaling.where;
        outcome_misuse(outcome, &error);
    }
    Ruling ruling = ok ? scan.ruling : RULING_TRIPPED;
    scan_free(&scan);
    arena_release(&family.arena);
    return ruling;
}
