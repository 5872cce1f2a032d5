#include "harness/values/evidence.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"

/* Large enough to cross any tie that another order of rounding could, and no larger. */
static const Nudge SWAY = {.size = 0x1p-15, .most_steps = 256, .salt = 101};

enum {
    PAIR_SALT = 100,
    PAIR_UNITS = 4,
};

bool evidence_observe(const Evidence *evidence, Runner *runner, RunOptions options,
                      const Nudge *more, Observation *observation) {
    const Inquiry *inquiry = evidence->inquiry;
    Nudge nudges[2];
    size_t count = 0;
    if (evidence->nudges.count) {
        nudges[count++] = evidence->nudges.items[0];
    }
    if (more) {
        nudges[count++] = *more;
    }
    InputTensors moved = {0};
    options.wants_results = true;
    options.keeps_devices = inquiry->keeps_devices;
    options.inputs = count ? &moved : inquiry->inputs;
    /* Two kinds of driver would not find the same state to nudge. */
    size_t for_inputs_alone = inquiry->is_foreign ? evidence->nudges.count : 0;
    options.nudges = (Nudges){nudges + for_inputs_alone, count - for_inputs_alone};
    bool has_inputs =
        !count || inputs_nudge(&inquiry->test->inputs, inquiry->inputs, (Nudges){nudges, count},
                               &moved, &observation->problem);
    observation->ending = has_inputs ? ENDING_DONE : ENDING_BAD_SETUP;
    bool ok = has_inputs && runner_observe(runner, inquiry->test, &options, observation);
    input_tensors_free(&moved);
    return ok;
}

static bool has_float64_tensors(const Observation *run) {
    FOR_EACH(value, &run->values.all) {
        if (value->tensor->type == ELEMENT_FLOAT64 && value->tensor->rank) {
            return true;
        }
    }
    return false;
}

/* It must have got as far as the eager run did. */
static bool add_reference(Evidence *evidence, RunMode mode, const Nudge *nudge, Observation *run) {
    RunOptions options = {.mode = mode,
                          .only = evidence->wanted,
                          .float32_will_do = !has_float64_tensors(&evidence->eager)};
    return evidence_observe(evidence, evidence->inquiry->oracle, options, nudge, run) &&
           !observation_error(run) == !observation_error(&evidence->eager) &&
           observation_count(run, EVENT_RESULT, CALL_ANY) ==
               observation_count(&evidence->eager, EVENT_RESULT, CALL_ANY);
}

static bool add_opposites(Evidence *evidence, Nudge nudge, Observation runs[2]) {
    Nudge opposite = nudge;
    nudge.sign = 1;
    opposite.sign = -1;
    return add_reference(evidence, RUN_EAGER, &nudge, &runs[0]) &&
           add_reference(evidence, RUN_EAGER, &opposite, &runs[1]);
}

/* The nudge must be felt in the coarsest type that values pass through, to round them anew. */
void evidence_add_pair(Evidence *evidence) {
    double epsilon = evidence->setting.epsilon;
    Nudge nudge = {.size = epsilon * (epsilon > FLT_EPSILON ? 1 : PAIR_UNITS),
                   .most_steps = INT64_MAX,
                   .salt = PAIR_SALT};
    nudge.size = fmin(nudge.size, element_epsilon(ELEMENT_BFLOAT16));
    if (!evidence->has_tried_pair) {
        evidence->has_tried_pair = true;
        evidence->has_pair = add_opposites(evidence, nudge, evidence->pair);
    }
}

void evidence_add_sway(Evidence *evidence) {
    evidence->has_tried_sway = true;
    evidence->has_sway = add_opposites(evidence, SWAY, evidence->sway);
}

static double stated_epsilon(const Observation *run) {
    const char *name =
        observation_is_complete(run) ? json_string_value(observation_fact(run, "precision")) : NULL;
    ElementType type = ELEMENT_BOOL;
    return name && element_parse(name, &type) ? element_epsilon(type) : 0;
}

/* A Python number is stored as float64, whatever made it, and so tells nothing. */
static double coarsest_epsilon(const Evidence *evidence) {
    double epsilon = larger(stated_epsilon(&evidence->eager), stated_epsilon(&evidence->exact));
    FOR_EACH(input, &evidence->inquiry->inputs->tensors) {
        epsilon = larger(epsilon, element_epsilon(input->type));
    }
    FOR_EACH(value, &evidence->eager.values.all) {
        bool may_be_a_number = !value->tensor->rank && value->tensor->type == ELEMENT_FLOAT64;
        epsilon = larger(epsilon, may_be_a_number ? 0 : element_epsilon(value->tensor->type));
    }
    return epsilon > 0 ? epsilon : FLT_EPSILON;
}

static double typical_size(const StoredTensor *tensor) {
    enum {
        MOST_SAMPLES = 256
    };
    int64_t count = stored_tensor_parts(tensor);
    int64_t taken = count < MOST_SAMPLES ? count : MOST_SAMPLES;
    double logarithms = 0;
    int64_t used = 0;
    for (int64_t i = 0; i < taken; i++) {
        double size = fabs(stored_tensor_load(tensor, i * count / taken));
        if (isnormal(size)) {
            logarithms += log(size);
            used++;
        }
    }
    return used ? exp(logarithms / (double)used) : 0;
}

/* What cancels to zero is most often a sum of inputs, or of their products. */
static double input_scale(const InputTensors *inputs) {
    double scale = 0;
    FOR_EACH(input, &inputs->tensors) {
        scale = element_is_floating(input->type) ? larger(scale, typical_size(input)) : scale;
    }
    return scale > 0 ? larger(scale, scale * scale) : 1;
}

static bool has_floating_values(const Observation *run) {
    FOR_EACH(value, &run->values.all) {
        if (element_is_floating(value->tensor->type)) {
            return true;
        }
    }
    return false;
}

void evidence_add_noise(Evidence *evidence) {
    if (strings_contain(&evidence->eager.hello->observes, "exact_values")) {
        evidence->has_exact = add_reference(evidence, RUN_EXACT, NULL, &evidence->exact);
    }
    evidence->setting = (Setting){.epsilon = coarsest_epsilon(evidence),
                                  .input_scale = input_scale(evidence->inquiry->inputs)};
    evidence->has_exact &= evidence->setting.epsilon > DBL_EPSILON;
    if (!evidence->has_exact && has_floating_values(&evidence->eager)) {
        evidence_add_pair(evidence);
    }
}

static const StoredTensor *original_input(const Evidence *evidence, const Subject *subject) {
    return subject->kind == SUBJECT_STATE && subject->call != CALL_TOP_LEVEL
               ? stored_tensor_find(&evidence->inquiry->inputs->tensors, subject->part)
               : NULL;
}

const StoredTensor *evidence_tensor(const Evidence *evidence, const Observation *run,
                                    const Subject *subject) {
    const RunValue *value = run_values_find(&run->values, subject->name);
    return value ? value->tensor : original_input(evidence, subject);
}

static const StoredTensor *if_alike(const StoredTensor *tensor, const StoredTensor *model) {
    bool is_alike = tensor && shapes_equal(tensor, model) &&
                    element_info(tensor->type)->family == element_info(model->type)->family;
    return is_alike ? tensor : NULL;
}

static const StoredTensor *sample_of(const Observation *run, const Subject *subject,
                                     const StoredTensor *model) {
    const RunValue *value = run_values_find(&run->values, subject->name);
    return if_alike(value ? value->tensor : NULL, model);
}

static void sample_both(const Observation runs[2], const Subject *subject,
                        const StoredTensor *model, const StoredTensor *both[2]) {
    const StoredTensor *above = sample_of(&runs[0], subject, model);
    const StoredTensor *below = sample_of(&runs[1], subject, model);
    both[0] = below ? above : NULL;
    both[1] = above ? below : NULL;
}

static const StoredTensor *before_in(const Evidence *evidence, const Observation *run,
                                     const Subject *subject, const StoredTensor *model) {
    const RunValue *value = run_values_find(&run->values, subject->name);
    const StoredTensor *original =
        evidence->nudges.count ? NULL : original_input(evidence, subject);
    return if_alike(value && value->before ? value->before : original, model);
}

bool evidence_samples(const Evidence *evidence, const Subject *subject, Samples *samples) {
    const StoredTensor *found = evidence_tensor(evidence, evidence->compiled, subject);
    const StoredTensor *eager = evidence_tensor(evidence, &evidence->eager, subject);
    if (!found || !eager || found->type != eager->type || !shapes_equal(found, eager)) {
        return false;
    }
    *samples = (Samples){
        .found = found,
        .eager = eager,
        .exact = evidence->has_exact ? sample_of(&evidence->exact, subject, eager) : NULL,
        .found_before = before_in(evidence, evidence->compiled, subject, eager),
        .eager_before = before_in(evidence, &evidence->eager, subject, eager),
    };
    if (evidence->has_pair && (!samples->exact || evidence->distrusts_exact)) {
        sample_both(evidence->pair, subject, eager, samples->pair);
    }
    if (evidence->has_sway) {
        sample_both(evidence->sway, subject, eager, samples->sway);
    }
    /* If the nudges changed its shape, or could not run, eager is taken not to sway. */
    if (evidence->has_tried_sway && !samples->sway[0]) {
        samples->sway[0] = samples->sway[1] = eager;
    }
    return true;
}

void evidence_rest(const Evidence *evidence) {
    const Observation *runs[] = {evidence->compiled, &evidence->eager,   &evidence->exact,
                                 &evidence->pair[0], &evidence->pair[1], &evidence->sway[0],
                                 &evidence->sway[1]};
    for (size_t i = 0; i < COUNT(runs); i++) {
        mapped_tensors_rest(&runs[i]->values.file);
    }
}

void evidence_free(Evidence *evidence) {
    observation_free(&evidence->eager);
    observation_free(&evidence->exact);
    for (int side = 0; side < 2; side++) {
        observation_free(&evidence->pair[side]);
        observation_free(&evidence->sway[side]);
    }
}
