#include "harness/values/oracle.h"

#include "base/memory.h"
#include "harness/judge/ending.h"
#include "harness/values/added_pass.h"
#include "harness/values/blindness.h"
#include "harness/values/culprit.h"
#include "harness/values/findings.h"
#include "harness/values/forms.h"
#include "harness/values/printed.h"
#include "harness/values/trials.h"

static bool draws_random_numbers(const Observation *observation) {
    static const char *const names[] = {"rand",       "randn",   "rand_like",
                                        "randn_like", "randint", "dropout"};
    json_t *stated = observation_fact(observation, "random");
    for (size_t i = 0; !stated && i < COUNT(names); i++) {
        if (strings_contain(&observation->operations, names[i])) {
            return true;
        }
    }
    return json_is_true(stated);
}

/* An expected error in a later call does not excuse it: the calls between would go uncompared. */
static bool does_eager_fail_first(const Evidence *evidence) {
    const Event *eager = observation_error(&evidence->eager);
    const Event *compiled = observation_error(evidence->compiled);
    return eager && (!compiled || eager->call < compiled->call);
}

static const char *reason_to_abstain(const Evidence *evidence) {
    const Case *test = evidence->inquiry->test;
    const Observation *eager = &evidence->eager;
    if (draws_random_numbers(evidence->compiled) || draws_random_numbers(eager)) {
        return "it draws random numbers, and the oracle draws others";
    }
    if (test->expect.error && !observation_error(eager)) {
        return "it tests a refusal that the oracle does not share";
    }
    if (does_eager_fail_first(evidence) && test->needs_cuda && !eager->hello->has_cuda) {
        return "its program needs CUDA, which the oracle lacks";
    }
    return NULL;
}

static void report_wrong_values(const Assessments *assessments, const Evidence *evidence,
                                bool seeks_culprit) {
    Findings findings = findings_begin(evidence);
    for (SubjectKind kind = 0; kind < SUBJECT_KIND_COUNT; kind++) {
        FOR_EACH(assessment, assessments) {
            if (assessment->subject.kind == kind &&
                assessment->measurement.standing == STANDING_WRONG) {
                findings_add_measured(&findings, assessment);
            }
        }
    }
    findings_end(&findings);
    if (findings.count && seeks_culprit) {
        Outcome *outcome = evidence->inquiry->outcome;
        Finding *first = &outcome->findings.items[findings.first];
        Text detail = {0};
        text_append(&detail, first->detail);
        culprit_describe(assessments, evidence, &detail);
        first->detail = outcome_keep(outcome, detail.bytes);
        text_free(&detail);
    }
}

static void compare(Evidence *evidence, bool seeks_culprit) {
    const Inquiry *inquiry = evidence->inquiry;
    size_t findings_before = inquiry->outcome->findings.count;
    bool has_raised_unexpectedly = findings_before && observation_error(evidence->compiled);
    Assessments assessments = {0};
    added_pass_compare(evidence);
    forms_compare(evidence, &assessments);
    assessments_measure(&assessments, evidence);
    trials_settle(&assessments, evidence);
    report_wrong_values(&assessments, evidence, seeks_culprit);
    if (!inquiry->test->calls.count) {
        printed_compare(evidence);
    }
    if (inquiry->outcome->findings.count == findings_before && !has_raised_unexpectedly) {
        blindness_judge(&assessments, evidence);
    }
    ARRAY_FREE(&assessments);
}

static void report_eager_error(const Evidence *evidence) {
    const Inquiry *inquiry = evidence->inquiry;
    Text prefix = {0};
    text_format(&prefix, "only %s fails: ", inquiry->oracle_name);
    report_program_error(inquiry->test, observation_error(&evidence->eager), prefix.bytes,
                         inquiry->outcome);
    text_free(&prefix);
}

static bool run_eagerly(Evidence *evidence) {
    const Inquiry *inquiry = evidence->inquiry;
    Observation *eager = &evidence->eager;
    bool ok =
        evidence_observe(evidence, inquiry->oracle, (RunOptions){.mode = RUN_EAGER}, NULL, eager) &&
        (!observation_count(eager, EVENT_GRAPH, CALL_ANY) ||
         observation_fail(eager, ENDING_BROKEN,
                          "the driver compiled a graph, so the compiler would be compared with "
                          "itself"));
    if (!ok) {
        report_bad_ending(inquiry->test, eager, inquiry->oracle_name, inquiry->outcome);
    }
    return ok;
}

/* The CPU shares the least with compiled code, so it comes first. A program that keeps weights on
 * the GPU refuses inputs from there. */
static bool find_reference(Evidence *evidence, Inquiry *inquiry) {
    if (!run_eagerly(evidence)) {
        return false;
    }
    if (!does_eager_fail_first(evidence) || !inquiry->test->needs_cuda ||
        !evidence->eager.hello->has_cuda) {
        return true;
    }
    inquiry->keeps_devices = true;
    observation_free(&evidence->eager);
    evidence->eager = (Observation){0};
    return run_eagerly(evidence);
}

/* Compiled code that draws its own random numbers is run again, drawing eager's. Doing so in the
 * first place would show other kernels than the user's: dropout would not fuse. */
static bool make_comparable(Evidence *evidence, Observation *again) {
    const Inquiry *inquiry = evidence->inquiry;
    if (!json_is_true(observation_fact(evidence->compiled, "own_generator"))) {
        return true;
    }
    evidence_observe(evidence, inquiry->runner, (RunOptions){.wants_values_only = true}, NULL,
                     again);
    bool both_raise = again->ending == ENDING_DONE && observation_error(again) &&
                      observation_error(evidence->compiled);
    evidence->compiled = again;
    return both_raise || judge_ending(inquiry->test, again, inquiry->outcome);
}

const char *oracle_consult(Inquiry inquiry, const Observation *compiled, bool seeks_culprit) {
    const DriverSpec *oracle = runner_driver(inquiry.oracle);
    bool is_own = inquiry.oracle == inquiry.runner;
    Arena arena = {0};
    inquiry.oracle_name =
        is_own ? "the eager run" : arena_format(&arena, "the eager run of %s", oracle->name);
    /* Two drivers that both run on PyTorch share its generator. */
    inquiry.is_foreign =
        !is_own && !(oracle->runs_python && runner_driver(inquiry.runner)->runs_python);

    Evidence evidence = {.inquiry = &inquiry, .compiled = compiled};
    Observation again = {0};
    const char *abstention = NULL;
    if (make_comparable(&evidence, &again) && find_reference(&evidence, &inquiry) &&
        !(inquiry.is_foreign && (abstention = reason_to_abstain(&evidence)))) {
        if (does_eager_fail_first(&evidence)) {
            report_eager_error(&evidence);
        } else {
            compare(&evidence, seeks_culprit);
        }
    }
    evidence_free(&evidence);
    observation_free(&again);
    arena_release(&arena);
    return abstention;
}
