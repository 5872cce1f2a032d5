#include "harness/values/blindness.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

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

static bool is_ordinary(double value) {
    return isfinite(value);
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

/* Eager's value, or NULL unless it is floating and the call computed it. */
static const StoredTensor *result_of(const Assessment *assessment, const Evidence *evidence) {
    Samples samples;
    return evidence_samples(evidence, &assessment->subject, &samples) &&
                   is_a_result(&assessment->subject, &samples)
               ? samples.eager
               : NULL;
}

/* The result is the call's outputs or, failing those, the first other kind of value that it has. */
static const Assessment *find_all_special(CallAssessments assessments, const Evidence *evidence) {
    for (SubjectKind kind = 0; kind < SUBJECT_KIND_COUNT; kind++) {
        const Assessment *first = NULL;
        FOR_EACH(assessment, &assessments) {
            const StoredTensor *result =
                assessment->subject.kind == kind ? result_of(assessment, evidence) : NULL;
            if (!result) {
                continue;
            }
            if (any_element(result, is_ordinary)) {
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

static bool is_returned(const Subject *subject) {
    return subject->kind == SUBJECT_OUTPUT || subject->kind == SUBJECT_COMPILED;
}

static bool returns_any(CallAssessments assessments, const Evidence *evidence,
                        bool (*holds)(double value)) {
    FOR_EACH(assessment, &assessments) {
        const StoredTensor *result =
            is_returned(&assessment->subject) ? result_of(assessment, evidence) : NULL;
        if (result && any_element(result, holds)) {
            return true;
        }
    }
    return false;
}

/* Where the result itself shows NaN, its gradients are no surprise. */
static const Assessment *find_nan_gradient(CallAssessments assessments, const Evidence *evidence) {
    FOR_EACH(assessment, &assessments) {
        const StoredTensor *gradient =
            subject_is_gradient(&assessment->subject) ? result_of(assessment, evidence) : NULL;
        if (gradient && !any_element(gradient, is_number)) {
            return returns_any(assessments, evidence, is_nan) ? NULL : assessment;
        }
    }
    return NULL;
}

/* Integers do not show that they were made of NaN. Only the exact run has seen that. */
static const Assessment *find_nan_choice(CallAssessments assessments, const Evidence *evidence) {
    const Assessment *first = assessments.items;
    bool has_chosen = evidence->has_exact &&
                      observation_count(&evidence->exact, EVENT_NAN_CHOICE, first->subject.call);
    if (!has_chosen || returns_any(assessments, evidence, is_ordinary)) {
        return NULL;
    }
    FOR_EACH(assessment, &assessments) {
        first = assessment->subject.kind < first->subject.kind ? assessment : first;
    }
    return first;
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

static void refuse(const Inquiry *inquiry, const Subject *subject, const char *why,
                   const char *advice) {
    Text what = {0};
    Error error;
    subject_describe(inquiry->test, subject, NULL, &what);
    subject_describe_call(inquiry->test, subject, &what);
    error_at(&error, subject_place(inquiry->test, subject), "the case checks nothing\n%s, %s\n%s",
             what.bytes, why, advice);
    outcome_misuse(inquiry->outcome, &error);
    text_free(&what);
}

/* Returns whether it refused the call. */
static bool refuse_nan(CallAssessments assessments, const Evidence *evidence) {
    static const struct {
        const Assessment *(*find)(CallAssessments assessments, const Evidence *evidence);
        const char *why;
    } signs[] = {
        {find_all_special, "is all NaN or infinite in eager too"},
        {find_nan_gradient, "is all NaN in eager too"},
        {find_nan_choice, "comes of values that are all NaN in eager too"},
    };
    for (size_t i = 0; i < COUNT(signs); i++) {
        const Assessment *blind = signs[i].find(assessments, evidence);
        if (blind && !means_nan(evidence, blind->subject.call)) {
            refuse(evidence->inquiry, &blind->subject, signs[i].why,
                   "give the inputs a 'range' that suits the program or, if that is what it tests, "
                   "expect 'nan: true'");
            return true;
        }
    }
    return false;
}

static void judge_call(CallAssessments assessments, const Evidence *evidence) {
    const Assessment *noisy = find_all_noise(assessments);
    if (!refuse_nan(assessments, evidence) && noisy) {
        refuse(evidence->inquiry, &noisy->subject,
               "is lost in eager's own rounding, and so is all else that was computed",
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
