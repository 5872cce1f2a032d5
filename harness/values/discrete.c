#include "harness/values/discrete.h"

#include "base/memory.h"

enum {
    FLIPS_FOR_EACH_OF_EAGERS = 4,
};

static bool agree_at(const StoredTensor *a, const StoredTensor *b, int64_t index) {
    return a && b &&
           element_load_integer(a->type, a->data, index) ==
               element_load_integer(b->type, b->data, index);
}

static bool is_untouched(const Samples *samples, int64_t index) {
    return agree_at(samples->found, samples->found_before, index) &&
           agree_at(samples->eager, samples->eager_before, index);
}

bool discrete_is_wrong_at(const Samples *samples, int64_t index) {
    const StoredTensor *answers[] = {samples->eager, samples->exact, samples->sway[0],
                                     samples->sway[1]};
    for (size_t i = 0; i < COUNT(answers); i++) {
        if (agree_at(samples->found, answers[i], index)) {
            return false;
        }
    }
    return !is_untouched(samples, index);
}

static bool flips_in_eager(const Samples *samples, int64_t index) {
    const StoredTensor *others[] = {samples->exact, samples->sway[0], samples->sway[1]};
    for (size_t i = 0; i < COUNT(others); i++) {
        if (others[i] && !agree_at(samples->eager, others[i], index)) {
            return true;
        }
    }
    return false;
}

Measurement discrete_measure(const Samples *samples) {
    Measurement measurement = {.counted = stored_tensor_count(samples->eager)};
    int64_t flips = 0;
    for (int64_t i = 0; i < measurement.counted; i++) {
        flips += flips_in_eager(samples, i);
        if (discrete_is_wrong_at(samples, i) && !measurement.wrong++) {
            measurement.worst = i;
        }
    }
    measurement.is_informative = flips < measurement.counted;
    if (measurement.wrong) {
        bool is_in_doubt =
            !samples->sway[0] || measurement.wrong <= FLIPS_FOR_EACH_OF_EAGERS * flips;
        measurement.standing = is_in_doubt ? STANDING_DOUBTFUL : STANDING_WRONG;
    }
    return measurement;
}
