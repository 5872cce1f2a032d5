#include "harness/values/gap.h"

#include <math.h>

static double distance_at(const Samples *samples, int64_t index) {
    ElementType type = samples->eager->type;
    return fabs(element_load(type, samples->found->data, index) -
                element_load(type, samples->eager->data, index));
}

static double total_distance(const Samples *samples) {
    double sum = 0;
    for (int64_t i = 0; i < stored_tensor_parts(samples->eager); i++) {
        double distance = distance_at(samples, i);
        sum += isfinite(distance) ? distance : 0;
    }
    return sum;
}

double gap_between_runs(const Evidence *evidence) {
    double gap = 0;
    FOR_EACH(value, &evidence->eager.values.all) {
        Subject subject;
        Samples samples;
        if (subject_parse(evidence->inquiry->test, value->name, &subject) &&
            subject.call == CALL_TOP_LEVEL &&
            (subject.kind == SUBJECT_COMPILED || subject.kind == SUBJECT_GRADIENT) &&
            evidence_samples(evidence, &subject, &samples) &&
            element_is_floating(samples.eager->type)) {
            gap += total_distance(&samples);
        }
    }
    return gap;
}

bool gap_explains(const Evidence *evidence, const Subject *subject, const Samples *samples) {
    if (subject->call != CALL_TOP_LEVEL || subject->kind != SUBJECT_STATE ||
        samples->eager_before || string_ends_with(subject->part, ".grad") ||
        !tensor_is_all_zero(samples->eager)) {
        return false;
    }
    double limit = 2 * gap_between_runs(evidence); /* the script rounds its sums too */
    bool is_within = true;
    for (int64_t i = 0; is_within && i < stored_tensor_parts(samples->eager); i++) {
        is_within = distance_at(samples, i) <= limit;
    }
    return is_within;
}
