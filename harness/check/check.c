#include "harness/check/check.h"

#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/path.h"
#include "harness/judge/ending.h"
#include "harness/judge/golden.h"
#include "harness/judge/scope.h"
#include "harness/values/oracle.h"

enum {
    MAX_DETAILED_EVENTS = 200,
    MAX_DETAILED_STEPS = 400,
};

static bool has_cuda(Runner *runner, const Case *test, Outcome *outcome) {
    Observation failure = {0};
    const Hello *hello = runner_hello(runner, test, &failure);
    if (!hello) {
        report_bad_ending(test, &failure, NULL, outcome);
    } else if (!hello->has_cuda && hello->cuda_fault) {
        Error error;
        error_at(&error, test->where, "CUDA cannot be used\n%s", hello->cuda_fault);
        outcome_misuse(outcome, &error);
    } else if (!hello->has_cuda) {
        outcome_skip(outcome, "it requires cuda, which the %s driver does not have here",
                     runner_driver(runner)->name);
    }
    observation_free(&failure);
    return hello && hello->has_cuda;
}

bool check_can_run(Runner *runner, const Case *test, Outcome *outcome) {
    const char *python = runner_suite(runner)->python;
    if (test->fault) {
        outcome_misuse(outcome, test->fault);
    } else if (test->skip) {
        outcome_skip(outcome, "%s", test->skip);
    } else if (test->target.backend && !string_equal(runner_driver(runner)->name, BACKEND_DRIVER)) {
        outcome_skip(outcome, "it names a backend, which only the %s driver has", BACKEND_DRIVER);
    } else if (test->needs_python && test->program && !runner_driver(runner)->runs_python) {
        outcome_skip(outcome, "it requires python, and the %s driver does not run on it",
                     runner_driver(runner)->name);
    } else if (test->needs_python && !test->program && !program_exists(python)) {
        outcome_skip(outcome, "it requires python, and there is no %s", python);
    } else {
        return !test->needs_cuda || has_cuda(runner, test, outcome);
    }
    return false;
}

static void judge_scope(const Case *test, const Observation *observation, int call,
                        Outcome *outcome) {
    Scope scope = scope_of(test, observation, call, outcome);
    if (test->program) {
        judge_capture(&scope);
        judge_plans(&scope);
    }
    judge_log(&scope);
}

static void judge_expectations(const Case *test, const Observation *observation, Outcome *outcome) {
    judge_scope(test, observation, CALL_ANY, outcome);
    int64_t calls_made = observation_count(observation, EVENT_CALL, CALL_ANY);
    for (int index = 0; index < (int)test->calls.count; index++) {
        const Call *call = &test->calls.items[index];
        if (call->expect && index < calls_made) {
            judge_scope(test, observation, index, outcome);
        } else if (call->expect) {
            outcome_add(outcome, VERDICT_FAIL, call->where, "a call with expectations never ran",
                        "the program failed before %s", call->text);
        }
    }
}

bool check_observation(const Case *test, const Observation *observation, Outcome *outcome) {
    bool is_sound = judge_ending(test, observation, outcome);
    if (is_sound) {
        judge_expectations(test, observation, outcome);
    }
    return is_sound;
}

static bool has_compiled_nothing(const Observation *observation) {
    return strings_contain(&observation->hello->observes, "graphs") &&
           !observation_count(observation, EVENT_GRAPH, CALL_ANY);
}

/* `recompiles: 0`, `log: {absent: ...}` and their like hold of any program that is never compiled.
 * These do not, or say that none is meant to be. */
static bool needs_no_graph(const Expect *expect) {
    return expect->error || expect->log_contains.names.count ||
           expect->skipped_frames.names.count || expect->graph_breaks.least > 0 ||
           expect->recompiles.least > 0 || (expect->graphs.where.line && expect->graphs.most == 0);
}

static bool any_expect(const Case *test, bool (*holds)(const Expect *expect)) {
    bool is_found = holds(&test->expect);
    FOR_EACH(call, &test->calls) {
        is_found |= call->expect && holds(call->expect);
    }
    return is_found;
}

static const char *why_program_is_vacuous(const Case *test, const Observation *observation) {
    if (has_compiled_nothing(observation) && !any_expect(test, needs_no_graph)) {
        return "no graph was compiled; is torch.compile missing? If that is intended, expect "
               "'graphs: 0'";
    }
    bool has_values =
        observation->values.all.count || (!test->calls.count && observation->output.length);
    bool is_measured = test->bench.where.line || test->scaling.where.line;
    return any_expect(test, expect_speaks_of_a_program) || test->has_golden || has_values ||
                   is_measured
               ? NULL
               : "it expects nothing, has no golden, and gives no values to compare";
}

/* Returns why a case that passed has proved nothing, or NULL. */
static const char *why_vacuous(const Case *test, const Observation *observation) {
    if (test->program) {
        return why_program_is_vacuous(test, observation);
    }
    if (test->bench.where.line || test->scaling.where.line) {
        return NULL;
    }
    return test->has_golden || expect_speaks_of_a_command(&test->expect)
               ? NULL
               : "it expects nothing, and has no golden";
}

static void attach_details(const Observation *observation, Outcome *outcome) {
    json_t *plans = json_array();
    json_t *phases = json_array();
    FOR_EACH(event, &observation->events) {
        if (event->kind == EVENT_PHASE && json_array_size(phases) < MAX_DETAILED_EVENTS) {
            json_array_append(phases, event->json);
        }
        if (event->kind == EVENT_PLAN && json_array_size(plans) < MAX_DETAILED_EVENTS &&
            event->steps.count <= MAX_DETAILED_STEPS) {
            const Event *graph = &observation->events.items[event->graph];
            json_t *plan = json_copy(event->json);
            json_object_set_new(plan, "function", json_string(graph->function));
            json_object_set_new(plan, "line", json_integer(graph->line));
            json_array_append_new(plans, plan);
        }
    }
    outcome_attach(
        outcome, "counts",
        json_pack(
            "{sI sI sI sI sI sI sI}", "graphs",
            (json_int_t)observation_count(observation, EVENT_GRAPH, CALL_ANY), "recompiles",
            (json_int_t)observation_count(observation, EVENT_RECOMPILE, CALL_ANY), "graph_breaks",
            (json_int_t)observation_graph_breaks(observation, CALL_ANY), "skipped_frames",
            (json_int_t)observation_count(observation, EVENT_SKIPPED_FRAME, CALL_ANY),
            "cudagraph_skips",
            (json_int_t)observation_count(observation, EVENT_CUDAGRAPH_SKIP, CALL_ANY),
            "forward_kernels", (json_int_t)observation_kernels(observation, false, CALL_ANY),
            "backward_kernels", (json_int_t)observation_kernels(observation, true, CALL_ANY)));
    outcome_attach(outcome, "phases", phases);
    outcome_attach(outcome, "plans", plans);
}

/* A known failure has no golden to miss, since `update` never writes one for it. */
static void check_golden(const Checker *checker, const Case *test, const Observation *observation,
                         Outcome *outcome) {
    Text log = {0};
    Error error;
    golden_render(test, observation, &log);
    if (!case_scrub(runner_suite(checker->runner), test, &log, &error)) {
        outcome_misuse(outcome, &error);
    } else {
        text_end_line(&log);
        outcome->log = outcome_keep(outcome, text_string(&log));
    }
    text_free(&log);
    if (outcome->log && test->has_golden && checker->goldens) {
        const char *version = observation->hello ? observation->hello->version : NULL;
        outcome->golden_path = golden_path(checker->goldens, test, version, &outcome->arena);
        if (!test->xfail || path_exists(outcome->golden_path)) {
            golden_compare(runner_suite(checker->runner), test, observation, outcome);
        }
    }
}

void check_compiled_run(const Checker *checker, const Case *test, const InputTensors *inputs,
                        const Observation *observation, Outcome *outcome) {
    Inquiry inquiry = {.test = test,
                       .runner = checker->runner,
                       .oracle = checker->oracle,
                       .inputs = inputs,
                       .outcome = outcome};
    if (!judge_ending(test, observation, outcome)) {
        /* An exception that is known must not hide wrong values before it. */
        if (observation->ending == ENDING_DONE && observation->values.all.count &&
            ARRAY_LAST(&outcome->findings).kind == FINDING_EXCEPTION) {
            oracle_consult(inquiry, observation, false);
        }
        return;
    }
    bool has_command_failed = !test->program && outcome->findings.count && observation->exit_status;
    bool seeks_culprit = checker->seeks_culprit && !test->xfail;
    const char *abstention =
        test->program ? oracle_consult(inquiry, observation, seeks_culprit) : NULL;
    if (outcome->findings.count) {
        /* A wrong answer names the failure, whatever the golden goes on to explain. */
        outcome->signature = outcome->findings.items->cause;
    }
    judge_expectations(test, observation, outcome);
    const char *vacuity = outcome->findings.count ? NULL : why_vacuous(test, observation);
    if (vacuity) {
        Error error;
        error_at(&error, test->where, "the case checks nothing\n%s", vacuity);
        outcome_misuse(outcome, &error);
    }
    if (!outcome->is_misuse) {
        check_golden(checker, test, observation, outcome);
    }
    if (has_command_failed && outcome->golden == GOLDEN_DIFFERS) {
        ARRAY_LAST(&outcome->findings).is_consequence = true;
    }
    if (outcome->wants_details && test->program) {
        attach_details(observation, outcome);
    }
    if (abstention && outcome->verdict == VERDICT_PASS) {
        outcome_skip(outcome, "%s", abstention);
    }
}

void check_case(const Checker *checker, const Case *test, Outcome *outcome) {
    InputTensors inputs = {0};
    Error error;
    if (inputs_make(&test->inputs, &test->params, (uint64_t)test->seed, &inputs, &error)) {
        Observation observation = {0};
        runner_observe(checker->runner, test,
                       &(RunOptions){.wants_results = true, .inputs = &inputs}, &observation);
        outcome->peak_bytes = (int64_t)observation.peak_bytes;
        check_compiled_run(checker, test, &inputs, &observation, outcome);
        observation_free(&observation);
    } else {
        outcome_misuse(outcome, &error);
    }
    input_tensors_free(&inputs);
}
