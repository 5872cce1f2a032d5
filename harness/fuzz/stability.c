#include "harness/fuzz/stability.h"

#include <math.h>

/* How many times larger than the shaking's effect a true error is. */
#define MARGIN 8.0

/* The last 30% of the digits are noise. */
#define TRUSTED_DIGITS 0.7

enum {
    /* So many elements, if they are also a quarter of all, are wrong by no chance. */
    MANY_ELEMENTS = 16,
};

/* One tensor, in each of the shaken runs. */
typedef struct {
    const RunValue *values[MOST_SHAKEN_RUNS];
    int count;
} Shaken;

static void run_shaken(const Stability *stability, int number, Observation *observation) {
    Sample shaken;
    if (sample_make(runner_suite(stability->oracle), stability->sample->test.target,
                    stability->program, number % 2 ? SHAKE_DOWN : SHAKE_UP, &shaken, &(Error){0})) {
        RunOptions options = {RUN_EAGER, .wants_results = true, .inputs = &shaken.inputs};
        /* The seed gives the cotangents too, so each pair of runs skips ahead in place of it. Some
         * generators move on by the call, whatever its size, and each device has its own. */
        shaken.test.program = arena_format(
            &shaken.arena, "%s\nfor _ in range(%d):\n    torch.rand(1, device='%s')\n",
            shaken.test.program, 1 + number / 2, stability->program->on_cuda ? "cuda" : "cpu");
        runner_observe(stability->oracle, &shaken.test, &options, observation);
    }
    sample_free(&shaken);
}

static void run_all(Stability *stability) {
    const Sample *sample = stability->sample;
    RunOptions options = {RUN_EAGER, .wants_results = true, .inputs = &sample->inputs};
    runner_observe(stability->oracle, &sample->test, &options, &stability->eager);
    for (int number = 0; number < stability->shaken_runs; number++) {
        run_shaken(stability, number, &stability->shaken[number]);
    }
    const Hello *hello = stability->eager.hello;
    if (hello && strings_contain(&hello->observes, "exact_values")) {
        options.mode = RUN_EXACT;
        runner_observe(stability->oracle, &sample->test, &options, &stability->exact);
    }
    stability->has_run = true;
}

static double typical_size(const StoredTensor *tensor) {
    double sum = 0;
    int64_t count = stored_tensor_count(tensor);
    for (int64_t i = 0; i < count; i++) {
        double value = stored_tensor_load(tensor, i);
        sum += isfinite(value) ? fabs(value) : 0;
    }
    return count ? sum / (double)count : 0;
}

static double element_distance(const StoredTensor *found, const StoredTensor *right, int64_t index,
                               double scale) {
    if (!element_is_floating(right->type)) {
        return element_load_integer(found->type, found->data, index) ==
                       element_load_integer(right->type, right->data, index)
                   ? 0
                   : INFINITY;
    }
    double a = stored_tensor_load(found, index);
    double b = stored_tensor_load(right, index);
    if (!isfinite(a) || !isfinite(b)) {
        return a == b || (isnan(a) && isnan(b)) ? 0 : INFINITY;
    }
    return fabs(a - b) / (fabs(b) + scale);
}

static bool is_comparable(const RunValue *found, const StoredTensor *right) {
    return found && shapes_equal(found->tensor, right) &&
           element_is_floating(found->tensor->type) == element_is_floating(right->type);
}

/* The largest difference, as a share of the values. Inputs are about 1, and so is what cancels. */
static double distance(const RunValue *found, const StoredTensor *right) {
    if (!is_comparable(found, right)) {
        return INFINITY;
    }
    double scale = 1 + typical_size(right);
    double largest = 0;
    for (int64_t i = 0; i < stored_tensor_count(right); i++) {
        largest = fmax(largest, element_distance(found->tensor, right, i, scale));
    }
    return largest;
}

/* What shaking moves by more than its own size, as it does 1 / (x - x), could be anything. */
static double limit_after(double movement) {
    return movement < 1 ? MARGIN * movement : INFINITY;
}

/* One tie that the shaking flips must not hide that much of the rest is wrong. */
static bool is_widely_wrong(const RunValue *found, const StoredTensor *right, const Shaken *shaken,
                            double tolerance) {
    bool can_compare = is_comparable(found, right);
    for (int number = 0; number < shaken->count; number++) {
        can_compare &= is_comparable(shaken->values[number], right);
    }
    double scale = 1 + typical_size(right);
    int64_t count = can_compare ? stored_tensor_count(right) : 0;
    int64_t wrong = 0;
    for (int64_t i = 0; i < count; i++) {
        double limit = tolerance;
        for (int number = 0; number < shaken->count; number++) {
            const StoredTensor *moved = shaken->values[number]->tensor;
            limit = fmax(limit, limit_after(element_distance(moved, right, i, scale)));
        }
        wrong += element_distance(found->tensor, right, i, scale) > limit;
    }
    return wrong >= MANY_ELEMENTS && 4 * wrong >= count;
}

double stability_tolerance(const Program *program, Parts parts) {
    double epsilon = element_epsilon(ELEMENT_FLOAT64);
    for (int i = 0; i < program->count; i++) {
        if (parts & 1U << program->values[i].part) {
            epsilon = fmax(epsilon, element_epsilon(program->values[i].dtype));
        }
    }
    return pow(epsilon, TRUSTED_DIGITS);
}

bool stability_confirms(Stability *stability, const Observation *compiled, const char *name,
                        Parts parts) {
    if (!stability->has_run) {
        run_all(stability);
    }
    const RunValue *right = run_values_find(&stability->eager.values, name);
    if (!right) {
        return true; /* eager left the input alone, so no rounding has a part in it */
    }
    /* No shaking shows an overflow inside one operation. */
    const RunValue *exact = run_values_find(&stability->exact.values, name);
    if (exact && !isfinite(distance(exact, right->tensor))) {
        return false;
    }
    const RunValue *found = run_values_find(&compiled->values, name);
    Shaken shaken = {.count = stability->shaken_runs};
    double tolerance = stability_tolerance(stability->program, parts);
    double limit = tolerance;
    for (int number = 0; number < stability->shaken_runs; number++) {
        shaken.values[number] = run_values_find(&stability->shaken[number].values, name);
        limit = fmax(limit, limit_after(distance(shaken.values[number], right->tensor)));
    }
    return distance(found, right->tensor) > limit ||
           is_widely_wrong(found, right->tensor, &shaken, tolerance);
}

void stability_free(Stability *stability) {
    observation_free(&stability->eager);
    observation_free(&stability->exact);
    for (int number = 0; number < stability->shaken_runs; number++) {
        observation_free(&stability->shaken[number]);
    }
}
