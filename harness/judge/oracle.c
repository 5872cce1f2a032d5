#include "harness/judge/oracle.h"

#include "base/memory.h"
#include "harness/judge/ending.h"
#include "harness/judge/values.h"

static bool draws_random_numbers(const Observation *observation) {
    static const char *const names[] = {"rand",       "randn",   "rand_like",
                                        "randn_like", "randint", "dropout"};
    json_t *stated = json_object_get(ARRAY_LAST(&observation->events).json, "random");
    for (size_t i = 0; !stated && i < COUNT(names); i++) {
        if (strings_contain(&observation->operations, names[i])) {
            return true;
        }
    }
    return json_is_true(stated);
}

/* Two drivers that both run on PyTorch share its generator. */
static bool is_foreign(const Checker *checker) {
    return checker->oracle != checker->runner && !(runner_driver(checker->oracle)->runs_python &&
                                                   runner_driver(checker->runner)->runs_python);
}

/* An expected error in a later call does not excuse it: the calls between would go uncompared. */
static bool does_eager_fail_first(const Comparison *comparison) {
    const Event *eager = observation_error(comparison->eager);
    const Event *compiled = observation_error(comparison->compiled);
    return eager && (!compiled || eager->call < compiled->call);
}

static const char *reason_to_abstain(const Comparison *comparison) {
    const Case *test = comparison->test;
    const Observation *eager = comparison->eager;
    if (draws_random_numbers(comparison->compiled) || draws_random_numbers(eager)) {
        return "it draws random numbers, and the oracle draws others";
    }
    if (test->expect.error && !observation_error(eager)) {
        return "it tests a refusal that the oracle does not share";
    }
    if (does_eager_fail_first(comparison) && test->needs_cuda && !eager->hello->has_cuda) {
        return "its program needs CUDA, which the oracle lacks";
    }
    return NULL;
}

static void compare(const Comparison *comparison) {
    const Case *test = comparison->test;
    const Event *error = observation_error(comparison->eager);
    if (does_eager_fail_first(comparison)) {
        Text prefix = {0};
        text_format(&prefix, "only %s fails: ", comparison->oracle);
        report_program_error(test, error, prefix.bytes, comparison->outcome);
        text_free(&prefix);
    } else if (test->calls.count) {
        compare_results(comparison);
    } else if (!observation_error(comparison->compiled)) {
        compare_printed(comparison);
    }
}

const char *oracle_consult(const Checker *checker, const Case *test, const InputTensors *inputs,
                           const Observation *compiled, Outcome *outcome) {
    Observation eager = {0};
    Comparison comparison = {
        .suite = runner_suite(checker->runner),
        .test = test,
        .inputs = inputs,
        .compiled = compiled,
        .eager = &eager,
        .oracle = checker->oracle == checker->runner
                      ? "the eager run"
                      : arena_format(&eager.arena, "the eager run of %s",
                                     runner_driver(checker->oracle)->name),
        .outcome = outcome,
    };
    const char *abstention = NULL;
    RunOptions options = {.is_eager = true, .wants_results = true, .inputs = inputs};
    if (!runner_observe(checker->oracle, test, &options, &eager)) {
        report_bad_ending(test, &eager, comparison.oracle, outcome);
    } else if (observation_count(&eager, EVENT_GRAPH, CALL_ANY)) {
        observation_fail(
            &eager, ENDING_BROKEN,
            "the driver compiled a graph, so the compiler would be compared with itself");
        report_bad_ending(test, &eager, comparison.oracle, outcome);
    } else if (!is_foreign(checker) || !(abstention = reason_to_abstain(&comparison))) {
        compare(&comparison);
    }
    observation_free(&eager);
    return abstention;
}
