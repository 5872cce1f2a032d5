#include "harness/values/assessment.h"

#include <float.h>
#include <string.h>

#include "base/memory.h"
#include "harness/values/discrete.h"
#include "harness/values/gap.h"
#include "harness/values/step.h"
#include "harness/values/tolerance.h"

/* Noise beyond this many roundings, or this share, suggests that float64 took another path: a mask
 * of -1e9 that no longer absorbs its neighbours, say. Nudges then give a second opinion. */
static const double PLAUSIBLE_ROUNDINGS = 4096;
static const double PLAUSIBLE_SHARE = 0.25;
static const double DISAGREEMENT_FACTOR = 16;

enum {
    LARGE_TENSOR = 1 << 18,
    MOST_WITNESSES = 8,
    TOO_MANY_FOR_CHANCE = 16, /* flips, where eager has none */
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

static Measurement measure_by_type(const Samples *samples, Setting setting) {
    return element_is_floating(samples->eager->type) ? noise_measure(samples, setting)
                                                     : discrete_measure(samples);
}

/* 16-bit values often tie exactly, and a nudge moves every such element. If eager never flips, a
 * compiler that does is not excused by that; the trials see whether a few flips keep coming. */
static Measurement measure_with_ties(Samples samples, Setting setting) {
    Measurement measurement = measure_by_type(&samples, setting);
    if (!samples.sway[0] || setting.epsilon <= FLT_EPSILON || !samples_eager_is_exact(&samples)) {
        return measurement;
    }
    if (measurement.standing == STANDING_RIGHT) {
        samples.sway[0] = samples.sway[1] = NULL;
        measurement = measure_by_type(&samples, setting);
    }
    if (measurement.wrong >= TOO_MANY_FOR_CHANCE) {
        measurement.standing = STANDING_WRONG;
    }
    measurement.is_eager_exact = true;
    return measurement;
}

static Measurement measure(const Evidence *evidence, const Assessment *assessment,
                           const Samples *samples) {
    const Inquiry *inquiry = evidence->inquiry;
    const Subject *subject = &assessment->subject;
    if (assessment->is_stated) {
        Tolerance stated = tolerance_stated(inquiry->test, subject->call);
        return tolerance_measure(samples, tolerance_for(stated, samples->eager, inquiry->inputs));
    }
    Setting setting = evidence->setting;
    setting.may_be_squared = subject->kind == SUBJECT_STATE && !subject_is_gradient(subject);
    Measurement measurement = measure_with_ties(*samples, setting);
    step_judge(samples, setting, &measurement);
    if (measurement.standing != STANDING_RIGHT && gap_explains(evidence, subject, samples)) {
        measurement.standing = STANDING_RIGHT;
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

/* A lone number in the state, such as a count of steps, does not show that a call checked anything.
 */
static bool is_a_count(const Subject *subject, const Samples *samples) {
    bool is_compiled_count =
        subject->kind == SUBJECT_COMPILED && !element_is_floating(samples->eager->type);
    return (subject->kind == SUBJECT_STATE || is_compiled_count) &&
           stored_tensor_count(samples->eager) < 2;
}

static void measure_one(Assessment *assessment, const Evidence *evidence) {
    Samples samples;
    Measurement *measurement = &assessment->measurement;
    if (!evidence_samples(evidence, &assessment->subject, &samples)) {
        *measurement = (Measurement){.standing = STANDING_DOUBTFUL};
        return;
    }
    *measurement = measure(evidence, assessment, &samples);
    measurement->is_informative &=
        !is_a_count(&assessment->subject, &samples) && !assessment->is_all_noise;
    if (stored_tensor_count(samples.eager) > LARGE_TENSOR) {
        evidence_rest(evidence);
    }
}

static void measure_open_ones(Assessments *assessments, const Evidence *evidence) {
    FOR_EACH(assessment, assessments) {
        if (assessment->is_open) {
            measure_one(assessment, evidence);
        }
    }
}

/* Many values are eager's to the bit, or to five digits. They are right whatever the noise, and the
 * runs that measure it need not write them. A large one seldom is that close in every element. */
static void settle_close_ones(Assessments *assessments, Evidence *evidence) {
    evidence->setting = (Setting){.is_strict = true};
    FOR_EACH(assessment, assessments) {
        Samples samples;
        bool has_samples = evidence_samples(evidence, &assessment->subject, &samples);
        bool is_large = has_samples && stored_tensor_count(samples.eager) > LARGE_TENSOR;
        if (has_samples &&
            (is_unchanged(&samples) || have_same_bits(samples.found, samples.eager))) {
            assessment->measurement.standing = STANDING_RIGHT;
        } else if (is_large && !assessment->is_stated) {
            assessment->measurement.standing = STANDING_DOUBTFUL;
        } else {
            measure_one(assessment, evidence);
        }
        assessment->is_open =
            !assessment->is_stated && assessment->measurement.standing != STANDING_RIGHT;
        if (is_large) {
            evidence_rest(evidence);
        }
    }
}

/* Two roundings of noise are never close. But the same arithmetic gives the same noise, so where
 * all of a call's values have eager's bits, some are measured to see if they hold anything else. */
static void open_witnesses(Assessment *first, const Assessment *end, const Evidence *evidence) {
    for (const Assessment *assessment = first; assessment < end; assessment++) {
        if (assessment->measurement.is_informative && !assessment->is_open) {
            return;
        }
    }
    size_t opened = 0;
    for (Assessment *assessment = first; assessment < end; assessment++) {
        Samples samples;
        const Subject *subject = &assessment->subject;
        if (assessment->is_stated || !evidence_samples(evidence, subject, &samples) ||
            is_unchanged(&samples) || is_a_count(subject, &samples)) {
            continue;
        }
        assessment->is_open |= subject->kind == SUBJECT_OUTPUT ||
                               (opened < MOST_WITNESSES && !tensor_is_all_zero(samples.eager));
        opened += assessment->is_open;
    }
}

static bool is_implausible(const Evidence *evidence, const Assessment *assessment) {
    const Measurement *measurement = &assessment->measurement;
    double plausible = smaller(PLAUSIBLE_SHARE, PLAUSIBLE_ROUNDINGS * evidence->setting.epsilon);
    /* Adam turns a gradient that is only noise into a step of full size. */
    const RunValue *value = run_values_find(&evidence->eager.values, assessment->subject.name);
    bool may_be_stepped = assessment->subject.kind == SUBJECT_STATE && value && value->before &&
                          !subject_input(evidence->inquiry->test, &assessment->subject);
    return !measurement->is_true_zero && !may_be_stepped &&
           measurement->noise > plausible * measurement->magnitude;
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
        if (!assessment->is_open) {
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

/* The runs that follow give only these. */
static size_t want_open_ones(const Assessments *assessments, Evidence *evidence) {
    evidence->wanted.count = 0;
    FOR_EACH(assessment, assessments) {
        if (assessment->is_open) {
            *LIST_ADD(&evidence->wanted) = assessment->subject.name;
        }
    }
    return evidence->wanted.count;
}

static bool prints_otherwise(const Evidence *evidence) {
    return !evidence->inquiry->test->calls.count && !evidence->nudges.count &&
           !string_equal(text_string(&evidence->compiled->output),
                         text_string(&evidence->eager.output));
}

static void measure_against_noise(Assessments *assessments, Evidence *evidence) {
    evidence_add_noise(evidence);
    measure_open_ones(assessments, evidence);
    if (evidence->has_exact && cross_check_exact_run(assessments, evidence)) {
        measure_open_ones(assessments, evidence);
    }
    FOR_EACH(assessment, assessments) {
        const Measurement *measurement = &assessment->measurement;
        assessment->is_all_noise |= !measurement->is_informative && measurement->noise > 0;
        assessment->is_open &= measurement->standing == STANDING_DOUBTFUL;
    }
    if (want_open_ones(assessments, evidence)) {
        evidence_add_sway(evidence);
        measure_open_ones(assessments, evidence);
    }
}

size_t assessments_end_of_call(const Assessments *assessments, size_t first) {
    size_t end = first;
    while (end < assessments->count &&
           assessments->items[end].subject.call == assessments->items[first].subject.call) {
        end++;
    }
    return end;
}

void assessments_measure(Assessments *assessments, Evidence *evidence) {
    gap_measure(evidence);
    settle_close_ones(assessments, evidence);
    for (size_t first = 0, end = 0; !evidence->nudges.count && first < assessments->count;
         first = end) {
        end = assessments_end_of_call(assessments, first);
        open_witnesses(assessments->items + first, assessments->items + end, evidence);
    }
    evidence->wanted.items = NEW_ARRAY(const char *, assessments->count);
    if (want_open_ones(assessments, evidence) || prints_otherwise(evidence)) {
        measure_against_noise(assessments, evidence);
    }
    free(evidence->wanted.items);
    evidence->wanted = (Strings){0};
}
