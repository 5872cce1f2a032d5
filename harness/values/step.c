#include "harness/values/step.h"

#include <float.h>
#include <math.h>

enum {
    FEWEST_MOVED = 16,
};

static const double SHORTEST_STEP = 0.6;
static const double LONGEST_STEP = 1.6;

/* Eager's step is a yardstick only while it is within this share of the exact one, as stored. */
static const double TRUSTED_SHARE = 0.3;

typedef struct {
    int64_t moved;
    double eager_step, eager_error; /* sums of squares */
    double along;                   /* the sum of the two runs' steps, multiplied */
} Steps;

static Steps sum_steps(const Samples *samples) {
    const StoredTensor *exact = samples->exact ? samples->exact : samples->eager;
    Steps steps = {0};
    for (int64_t i = 0; i < stored_tensor_parts(samples->eager); i++) {
        double eager = stored_tensor_load(samples->eager, i);
        double step = eager - stored_tensor_load(samples->eager_before, i);
        double found_step =
            stored_tensor_load(samples->found, i) - stored_tensor_load(samples->found_before, i);
        double error = eager - rounded_to(samples->eager->type, stored_tensor_load(exact, i));
        if (isfinite(step + found_step + error)) {
            steps.moved += step != 0;
            steps.eager_step += step * step;
            steps.eager_error += error * error;
            steps.along += step * found_step;
        }
    }
    return steps;
}

void step_judge(const Samples *samples, Setting setting, Measurement *measurement) {
    if (element_epsilon(samples->eager->type) <= FLT_EPSILON || !samples->eager_before ||
        !samples->found_before || !(samples->exact || setting.is_strict)) {
        return;
    }
    Steps steps = sum_steps(samples);
    if (steps.moved < FEWEST_MOVED ||
        steps.eager_error > TRUSTED_SHARE * TRUSTED_SHARE * steps.eager_step) {
        return;
    }
    measurement->step = steps.along / steps.eager_step;
    measurement->has_wrong_step =
        measurement->step < SHORTEST_STEP || measurement->step > LONGEST_STEP;
    if (measurement->has_wrong_step && measurement->standing == STANDING_RIGHT) {
        measurement->standing = STANDING_DOUBTFUL;
    }
}
