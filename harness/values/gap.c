#include "harness/values/gap.h"

#include <math.h>

/* The script rounds its own sums too. */
static const double GAP_FACTOR = 2;

static double distance_at(const Samples *samples, int64_t index) {
    return fabs(stored_tensor_load(samples->found, index) -
                stored_tensor_load(samples->eager, index));
}

static double total_distance(const Samples *samples) {
    double sum = 0;
    for (int64_t i = 0; i < stored_tensor_parts(samples->eager); i++) {
        double distance = distance_at(samples, i);
        sum += isfinite(distance) ? distance : 0;
    }
    return sum;
}

void gap_measure(Evidence *evidence) {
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
    evidence->gap_limit = GAP_FACTOR * gap;
    evidence_rest(evidence);
}

bool gap_explains(const Evidence *evidence, const Subject *subject, const Samples *samples) {
    if (subject->call != CALL_TOP_LEVEL || subject->kind != SUBJECT_STATE ||
        samples->eager_before || subject_is_gradient(subject) ||
        !tensor_is_all_zero(samples->eager)) {
        return false;
    }
    bool is_within = true;
    for (int64_t i = 0; is_within && i < stored_tensor_parts(samples->eager); i++) {
        is_within = distance_at(samples, i) <= evidence->gap_limit;
    }
    return is_within;
}
