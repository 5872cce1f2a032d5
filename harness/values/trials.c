#include "harness/values/trials.h"

#include <math.h>

#include "harness/judge/imprint.h"
#include "harness/values/discrete.h"

enum {
    MOST_TRIALS = 4,
    SKETCH_SIZE = 509,
    FEWEST_FOR_A_DIRECTION = 16, /* with fewer elements, two errors may be alike by chance */
};

/* Enough to round everything anew, even in bfloat16. */
static const double TRIAL_SIZE = 0x1p-8;

/* An error is the same if it points the same way, and is gone if little of it comes back. */
static const double SAME_COSINE = 0.95;
static const double GONE_SHARE = 0.3;

/* A gross error that mostly comes back is not cleared by a trial whose noise happens to cover it.
 */
static const double GROSS_SHARE = 0.1;
static const double RETURNED_SHARE = 0.6;

/* A short vector whose inner products are about those of a tensor's errors. */
typedef struct {
    double sums[SKETCH_SIZE];
} Sketch;

typedef struct {
    Assessment *assessment;
    Sketch smallest; /* of the errors so far; it has the least of chance in it */
} Doubt;

typedef ARRAY(Doubt) Doubts;

static void sketch_add(Sketch *sketch, int64_t index, double error) {
    sketch->sums[index % SKETCH_SIZE] += index_scramble(index) >> 63 ? error : -error;
}

static Sketch sketch_errors(const Evidence *evidence, const Subject *subject) {
    Sketch sketch = {0};
    Samples samples;
    if (!evidence_samples(evidence, subject, &samples)) {
        return sketch;
    }
    if (element_is_floating(samples.eager->type)) {
        Stretch stretch = {0};
        while (samples_next(&samples, &stretch)) {
            for (size_t i = 0; i < stretch.length; i++) {
                sketch_add(&sketch, stretch.first + (int64_t)i, stretch.error[i]);
            }
        }
    } else {
        for (int64_t i = 0; i < stored_tensor_count(samples.eager); i++) {
            sketch_add(&sketch, i, discrete_is_wrong_at(&samples, i));
        }
    }
    evidence_rest(evidence);
    return sketch;
}

static double product(const Sketch *a, const Sketch *b) {
    double sum = 0;
    for (size_t i = 0; i < SKETCH_SIZE; i++) {
        sum += a->sums[i] * b->sums[i];
    }
    return sum;
}

/* One wrong element would be lost in the sums, among many that a flip has moved. */
static bool is_worst_element_repeated(const Measurement *first, const Measurement *again) {
    return first->wrong && again->wrong && first->worst == again->worst &&
           first->worst_error * again->worst_error >= 0;
}

static ValueStanding weigh(Doubt *doubt, const Assessment *again, const Evidence *trial) {
    const Measurement *first = &doubt->assessment->measurement;
    ValueStanding standing = again->measurement.standing;
    bool has_direction = first->counted >= FEWEST_FOR_A_DIRECTION;
    bool is_gross =
        has_direction && first->error > GROSS_SHARE * first->signal && !first->is_true_zero;
    if (first->has_wrong_step && again->measurement.has_wrong_step) {
        return STANDING_WRONG;
    }
    if (standing == STANDING_WRONG || (standing == STANDING_RIGHT && !is_gross)) {
        return standing;
    }
    Sketch sketch = sketch_errors(trial, &again->subject);
    double shared = product(&sketch, &doubt->smallest);
    double now = product(&sketch, &sketch);
    double before = product(&doubt->smallest, &doubt->smallest);
    if (standing == STANDING_RIGHT) {
        return shared < RETURNED_SHARE * before ? STANDING_RIGHT : STANDING_DOUBTFUL;
    }
    if (now == 0 || !has_direction) {
        return STANDING_DOUBTFUL;
    }
    if (now < before) {
        doubt->smallest = sketch;
    }
    if (shared > SAME_COSINE * sqrt(now * before)) {
        return STANDING_WRONG;
    }
    bool is_gone = shared < GONE_SHARE * smaller(now, before) &&
                   !is_worst_element_repeated(first, &again->measurement) &&
                   !(first->is_eager_exact && again->measurement.is_eager_exact);
    return is_gone ? STANDING_RIGHT : STANDING_DOUBTFUL;
}

static bool run_both(Evidence *trial, Observation *compiled) {
    const Inquiry *inquiry = trial->inquiry;
    return evidence_observe(trial, inquiry->runner, (RunOptions){.wants_values_only = true}, NULL,
                            compiled) &&
           evidence_observe(trial, inquiry->oracle, (RunOptions){.mode = RUN_EAGER}, NULL,
                            &trial->eager);
}

/* Keeps the doubts that remain. Returns false if the case cannot be run when it is nudged. */
static bool hold_trial(const Inquiry *inquiry, int number, Doubts *doubts) {
    Nudge nudge = {.size = TRIAL_SIZE, .most_steps = INT64_MAX, .salt = number, .sign = 1};
    Observation compiled = {0};
    Evidence trial = {.inquiry = inquiry, .nudges = {&nudge, 1}, .compiled = &compiled};
    Assessments again = {0};
    bool has_run = run_both(&trial, &compiled);
    if (has_run) {
        FOR_EACH(doubt, doubts) {
            ARRAY_PUSH(&again, (Assessment){.subject = doubt->assessment->subject});
        }
        assessments_measure(&again, &trial);
        doubts->count = 0;
    }
    for (size_t i = 0; i < again.count; i++) {
        Doubt *doubt = &doubts->items[i];
        ValueStanding standing = weigh(doubt, &again.items[i], &trial);
        doubt->assessment->measurement.standing = standing;
        doubt->assessment->trials = number;
        if (standing == STANDING_DOUBTFUL) {
            doubts->items[doubts->count++] = *doubt;
        }
    }
    ARRAY_FREE(&again);
    evidence_free(&trial);
    observation_free(&compiled);
    return has_run;
}

/* Once one value is surely wrong the case has failed, and compiling it again would tell no more. */
void trials_settle(Assessments *assessments, const Evidence *evidence) {
    Doubts doubts = {0};
    FOR_EACH(assessment, assessments) {
        if (assessment->measurement.standing == STANDING_DOUBTFUL) {
            ARRAY_PUSH(&doubts, (Doubt){assessment, sketch_errors(evidence, &assessment->subject)});
        }
    }
    int number = 1;
    while (doubts.count && number <= MOST_TRIALS &&
           !assessments_count(assessments, STANDING_WRONG) &&
           hold_trial(evidence->inquiry, number, &doubts)) {
        number++;
    }
    FOR_EACH(doubt, &doubts) {
        doubt->assessment->measurement.standing = STANDING_WRONG;
    }
    ARRAY_FREE(&doubts);
}
