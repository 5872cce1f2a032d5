#include "harness/values/blindness.h"

#include <math.h>
#include <string.h>

typedef LIST(const Assessment) CallAssessments;

static bool any_element(const StoredTensor *tensor, bool (*holds)(double value)) {
    for (int64_t i = 0; element_is_floating(tensor->type) && i < stored_tensor_parts(tensor); i++) {
        if (holds(stored_tensor_load(tensor, i))) {
            return true;
        }
    }
    return false;
}

static bool is_number(double value) {
    return !isnan(value);
}

static bool is_special(double value) {
    return !isfinite(value);
}

static bool is_nan(double value) {
    return isnan(value);
}

/* A script has no inputs but the arguments of its first calls. */
static bool script_feeds_nan(const RunValues *values) {
    FOR_EACH(value, &values->all) {
        if (string_starts_with(value->name, "top.compiled.") && strstr(value->name, "#1.") &&
            value->before && any_element(value->before, is_nan)) {
            return true;
        }
    }
    return false;
}

/* A case that feeds in NaN or an infinity is about what becomes of it. */
static bool means_nan(const Evidence *evidence, int call) {
    const Inquiry *inquiry = evidence->inquiry;
    const Expect *own = call >= 0 ? inquiry->test->calls.items[call].expect : NULL;
    bool is_meant = inquiry->test->expect.allows_nan || (own && own->allows_nan);
    FOR_EACH(input, &inquiry->inputs->tensors) {
        is_meant = is_meant || any_element(input, is_special);
    }
    return is_meant || (call == CALL_TOP_LEVEL && script_feeds_nan(&evidence->eager.values));
}

static bool is_a_result(const Subject *subject, const Samples *samples) {
    bool is_mere_state = subject->kind == SUBJECT_STATE && stored_tensor_count(samples->eager) < 2;
    return element_is_floating(samples->eager->type) && stored_tensor_count(samples->eager) &&
           samples->eager != samples->eager_before && !is_mere_state;
}

/* The result is the call's outputs or, failing those, the first other kind of value that it has. */
static const Assessment *find_all_nan(CallAssessments assessments, const Evidence *evidence) {
    for (SubjectKind kind = 0; kind < SUBJECT_KIND_COUNT; kind++) {
        const Assessment *first = NULL;
        FOR_EACH(assessment, &assessments) {
            Samples samples;
            if (assessment->subject.kind != kind ||
                !evidence_samples(evidence, &assessment->subject, &samples) ||
                !is_a_result(&assessment->subject, &samples)) {
                continue;
            }
            if (any_element(samples.eager, is_number)) {
                return NULL;
            }
            first = first ? first : assessment;
        }
        if (first) {
            return first;
        }
    }
    return NULL;
}

static const Assessment *find_all_noise(CallAssessments assessments) {
    const Assessment *noisy = NULL;
    FOR_EACH(assessment, &assessments) {
        if (assessment->measurement.is_informative) {
            return NULL;
        }
        if (assessment->is_all_noise &&
            (!noisy || assessment->subject.kind < noisy->subject.kind)) {
            noisy = assessment;
        }
    }
    return noisy;
}

static void refuse(const Inquiry *inquiry, const Subject *subject, const char *why) {
    Text what = {0};
    Error error;
    subject_describe(inquiry->test, subject, NULL, &what);
    subject_describe_call(inquiry->test, subject, &what);
    error_at(&error, subject_place(inquiry->test, subject), "the case checks nothing\n%s, %s",
             what.bytes, why);
    outcome_misuse(inquiry->outcome, &error);
    text_free(&what);
}

static void judge_call(CallAssessments assessments, const Evidence *evidence) {
    const Assessment *nan = find_all_nan(assessments, evidence);
    const Assessment *noisy = find_all_noise(assessments);
    if (nan && !means_nan(evidence, nan->subject.call)) {
        refuse(
            evidence->inquiry, &nan->subject,
            "is all NaN in eager too\ngive the inputs a 'range' that suits the program or, if NaN "
            "is what it tests, expect 'nan: true'");
    } else if (noisy) {
        refuse(evidence->inquiry, &noisy->subject,
               "is lost in eager's own rounding, and so is all else that was computed\n"
               "return something that does not cancel, or state a 'tolerance'");
    }
}

void blindness_judge(const Assessments *assessments, const Evidence *evidence) {
    const Outcome *outcome = evidence->inquiry->outcome;
    for (size_t first = 0, end = 0; first < assessments->count && !outcome->is_misuse;
         first = end) {
        end = assessments_end_of_call(assessments, first);
        judge_call((CallAssessments){assessments->items + first, end - first}, evidence);
    }
}
