#include "harness/values/assessment.h"

#include <string.h>

#include "harness/values/discrete.h"
#include "harness/values/tolerance.h"

/* Noise beyond this many roundings, or this share, suggests that float64 took another path: a mask
 * of -1e9 that no longer absorbs its neighbours, say. Nudges then give a second opinion. */
static const double PLAUSIBLE_ROUNDINGS = 4096;
static const double PLAUSIBLE_SHARE = 0.25;
static const double DISAGREEMENT_FACTOR = 16;

enum {
    LARGE_TENSOR = 1 << 18,
};

void assessments_add(Assessments *assessments, const Evidence *evidence, const Subject *subject) {
    bool is_stated = tolerance_stated(evidence->inquiry->test, subject->call).where.line;
    /* A tolerance speaks of what a call gives, and not of the steps on its way there. */
    if (!is_stated || subject->kind != SUBJECT_COMPILED || subject->call == CALL_TOP_LEVEL) {
        ARRAY_PUSH(assessments, (Assessment){.subject = *subject, .is_stated = is_stated});
    }
}

size_t assessments_count(const Assessments *assessments, ValueStanding standing) {
    size_t count = 0;
    FOR_EACH(assessment, assessments) {
        count += assessment->measurement.standing == standing;
    }
    return count;
}

static Measurement measure(const Evidence *evidence, const Assessment *assessment,
                           const Samples *samples) {
    const Inquiry *inquiry = evidence->inquiry;
    Setting setting = evidence->setting;
    setting.may_be_squared = assessment->subject.kind == SUBJECT_STATE &&
                             !string_ends_with(assessment->subject.part, ".grad");
    Measurement measurement;
    if (assessment->is_stated) {
        Tolerance stated = tolerance_stated(inquiry->test, assessment->subject.call);
        measurement =
            tolerance_measure(samples, tolerance_for(stated, samples->eager, inquiry->inputs));
    } else if (element_is_floating(samples->eager->type)) {
        measurement = noise_measure(samples, setting);
    } else {
        measurement = discrete_measure(samples);
    }
    return measurement;
}

static bool have_same_bits(const StoredTensor *a, const StoredTensor *b) {
    size_t bytes = 0;
    stored_tensor_bytes(a, &bytes);
    return a == b || !bytes || memcmp(a->data, b->data, bytes) == 0;
}

static bool is_unchanged(const Samples *samples) {
    return samples->found == samples->found_before && samples->eager == samples->eager_before;
}

/* A value that is eager's to the bit is right. It is measured only until its call is known to have
 * checked something. A lone number in the state, such as a count of steps, does not show that. */
static void measure_all(Assessments *assessments, const Evidence *evidence) {
    int informed_call = CALL_ANY;
    FOR_EACH(assessment, assessments) {
        Samples samples;
        const Subject *subject = &assessment->subject;
        Measurement *measurement = &assessment->measurement;
        if (!evidence_samples(evidence, subject, &samples)) {
            *measurement = (Measurement){.standing = STANDING_DOUBTFUL};
            continue;
        }
        int64_t count = stored_tensor_count(samples.eager);
        bool is_count = subject->kind == SUBJECT_STATE && count < 2;
        bool is_needed = subject->call != informed_call && !is_count;
        if (is_unchanged(&samples) ||
            (!is_needed && have_same_bits(samples.found, samples.eager))) {
            *measurement = (Measurement){0};
        } else {
            *measurement = measure(evidence, assessment, &samples);
            measurement->is_informative &= !is_count && !assessment->is_all_noise;
            informed_call = measurement->is_informative ? subject->call : informed_call;
        }
        if (count > LARGE_TENSOR) {
            evidence_rest(evidence);
        }
    }
}

static bool is_implausible(const Evidence *evidence, const Assessment *assessment) {
    const Measurement *measurement = &assessment->measurement;
    double plausible = smaller(PLAUSIBLE_SHARE, PLAUSIBLE_ROUNDINGS * evidence->setting.epsilon);
    return !measurement->is_true_zero && measurement->noise > plausible * measurement->magnitude;
}

static bool lacks_exact_value(const Evidence *evidence, const Assessment *assessment) {
    Samples samples;
    return assessment->measurement.standing != STANDING_RIGHT &&
           evidence_samples(evidence, &assessment->subject, &samples) && !samples.exact;
}

/* Where float64 is far from eager, and no generator is to blame, eager's value is not the answer.
 */
static bool is_lost_to_rounding(const Evidence *evidence, const Measurement *measurement) {
    return measurement->noise >= measurement->magnitude / 2 &&
           !json_is_true(observation_fact(&evidence->eager, "random"));
}

static bool is_contradicted(Evidence *evidence, const Assessment *assessment) {
    Samples samples;
    evidence->distrusts_exact = true;
    bool has_pair = evidence_samples(evidence, &assessment->subject, &samples) && samples.pair[0];
    evidence->distrusts_exact = false;
    return has_pair && DISAGREEMENT_FACTOR * measure(evidence, assessment, &samples).noise <
                           assessment->measurement.noise;
}

/* Returns whether the evidence changed. */
static bool cross_check_exact_run(Assessments *assessments, Evidence *evidence) {
    bool has_gaps = false;
    bool is_distrusted = false;
    FOR_EACH(assessment, assessments) {
        if (assessment->is_stated) {
            continue;
        }
        if (lacks_exact_value(evidence, assessment)) {
            evidence_add_pair(evidence);
            has_gaps = true;
        } else if (is_implausible(evidence, assessment)) {
            evidence_add_pair(evidence);
            assessment->is_all_noise = is_lost_to_rounding(evidence, &assessment->measurement);
            is_distrusted = is_distrusted || is_contradicted(evidence, assessment);
        }
    }
    evidence->distrusts_exact = is_distrusted;
    return has_gaps || is_distrusted;
}

static void measure_doubts_again(Assessments *assessments, const Evidence *evidence) {
    FOR_EACH(assessment, assessments) {
        Samples samples;
        if (assessment->measurement.standing == STANDING_DOUBTFUL &&
            evidence_samples(evidence, &assessment->subject, &samples)) {
            assessment->measurement = measure(evidence, assessment, &samples);
            evidence_rest(evidence);
        }
    }
}

void assessments_measure(Assessments *assessments, Evidence *evidence) {
    bool needs_noise = !evidence->inquiry->test->calls.count && evidence->eager.output.length;
    FOR_EACH(assessment, assessments) {
        needs_noise |= !assessment->is_stated;
    }
    if (needs_noise) {
        evidence_add_noise(evidence);
    }
    measure_all(assessments, evidence);
    if (evidence->has_exact && cross_check_exact_run(assessments, evidence)) {
        measure_all(assessments, evidence);
    }
    if (assessments_count(assessments, STANDING_DOUBTFUL)) {
        evidence_add_sway(evidence);
        measure_doubts_again(assessments, evidence);
    }
    FOR_EACH(assessment, assessments) {
        const Measurement *measurement = &assessment->measurement;
        assessment->is_all_noise |= !measurement->is_informative && measurement->noise > 0;
    }
}
