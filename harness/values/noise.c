#include "harness/values/noise.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    BINADES = 2048,
    FEWEST_FOR_STATISTICS = 16,
    SMALLEST_MASK = 8192,
    MASK_GAP = 4, /* binades */
};

/* On real models in bfloat16, a sound compiler's error is up to 1.5 times eager's, and that of a
 * doubled gradient over 4 times. Few elements are a poor sample, and so get more room. */
static const double NOISE_FACTOR = 2.5;
static const double SMALL_SAMPLE_FACTOR = 8;

/* Noise points anywhere, so little of it lies along the tensor itself. A wrong scale lies all
 * there, and shows even where bfloat16 leaves a gradient a third noise. */
static const double BIAS_FACTOR = 1;

/* Eager adds in a cascade, and often in float64. A plain loop is right too, and far noisier. That
 * is allowed only while it stays a small share of the signal, or where there is no signal to spoil.
 */
static const double SUMMATION_FACTOR = 64;
static const double SUMMATION_SHARE = 5e-4;
static const double TRUE_ZERO_FACTOR = 32;

/* Eager may be exact by luck where another approximation of a function is not. */
static const double FLOOR_SHARE = 1e-5;
static const double FLOAT64_FLOOR_SHARE = 1e-12;

/* How far past the noise, or past what a flip does to eager, an error may be and still be in doubt.
 */
static const double DOUBT_NOISE_FACTOR = 32;
static const double DOUBT_BEND_FACTOR = 4;

/* ---- The first pass: how large the signal and the noise are, and where ---- */

typedef struct {
    int64_t counted;
    double magnitude, signal, noise, bend; /* sums of squares, and then their root means */
    double largest_magnitude, largest_noise, largest_bend;
    double noisiest_row;
    double noise_by_row; /* the most that noise is of an element's signal plus its row's */
    bool is_eager_zero;
    int64_t in_binade[BINADES];
    double noise_in_binade[BINADES];
} Survey;

static inline int binade_of(double size) {
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    return (int)(bits >> (DBL_MANT_DIG - 1));
}

static double binade_floor(int binade) {
    return binade ? ldexp(1, binade - (DBL_MAX_EXP - 1)) : 0;
}

static double mean_signal(const Stretch *stretch) {
    double sum = 0;
    for (size_t i = 0; i < stretch->length; i++) {
        sum += stretch->signal[i];
    }
    return stretch->counted ? sum / (double)stretch->counted : 0;
}

static double root_mean(double sum_of_squares, int64_t count) {
    return count ? sqrt(sum_of_squares / (double)count) : 0;
}

static void survey_stretch(const Stretch *stretch, Survey *survey) {
    double row = mean_signal(stretch);
    double magnitude = 0;
    double signals = 0;
    double row_noise = 0;
    double largest = survey->largest_magnitude;
    for (size_t i = 0; i < stretch->length; i++) {
        double signal = stretch->signal[i];
        double noise = stretch->noise[i];
        int binade = binade_of(signal);
        magnitude += stretch->right[i] * stretch->right[i];
        signals += signal * signal;
        row_noise += noise * noise;
        largest = larger(largest, fabs(stretch->right[i]));
        survey->in_binade[binade]++;
        survey->noise_in_binade[binade] = larger(survey->noise_in_binade[binade], noise);
        if (noise > survey->noise_by_row * (signal + row)) {
            survey->noise_by_row = noise / (signal + row);
        }
    }
    survey->counted += (int64_t)stretch->counted;
    survey->magnitude += magnitude;
    survey->signal += signals;
    survey->noise += row_noise;
    survey->largest_magnitude = largest;
    survey->noisiest_row =
        larger(survey->noisiest_row, root_mean(row_noise, (int64_t)stretch->length));
}

static void take_survey(const Samples *samples, Stretch *stretch, Survey *survey) {
    while (samples_next(samples, stretch)) {
        survey_stretch(stretch, survey);
        for (size_t i = 0; samples->sway[0] && i < stretch->length; i++) {
            survey->bend += stretch->bend[i] * stretch->bend[i];
            survey->largest_bend = larger(survey->largest_bend, stretch->bend[i]);
        }
    }
    for (int binade = 0; binade < BINADES; binade++) {
        survey->largest_noise = larger(survey->largest_noise, survey->noise_in_binade[binade]);
    }
    survey->magnitude = root_mean(survey->magnitude, survey->counted);
    survey->signal = root_mean(survey->signal, survey->counted);
    survey->noise = root_mean(survey->noise, survey->counted);
    survey->bend = root_mean(survey->bend, survey->counted);
    survey->is_eager_zero = tensor_is_all_zero(samples->eager);
}

/* The first binade that holds only a mask's values: huge, and far above some other signal. */
static int start_of_mask(const Survey *survey) {
    int last = 0;
    for (int binade = 1; binade < BINADES; binade++) {
        if (survey->in_binade[binade]) {
            if (last && binade - last > MASK_GAP && binade_floor(binade) >= SMALLEST_MASK) {
                return binade;
            }
            last = binade;
        }
    }
    return BINADES;
}

/* The median of the signals that are neither 0 nor a mask's. */
static double typical_signal(const Survey *survey) {
    int end = start_of_mask(survey);
    int64_t left = 0;
    for (int binade = 1; binade < end; binade++) {
        left += survey->in_binade[binade];
    }
    left = (left + 1) / 2;
    for (int binade = 1; left > 0 && binade < end; binade++) {
        if ((left -= survey->in_binade[binade]) <= 0) {
            return binade_floor(binade);
        }
    }
    return 0;
}

/* ---- The limits ---- */

typedef struct {
    double factor; /* on the noise */
    double share;  /* of the signal, which any error may reach */
    double units;  /* of the value, for its last place */
    double floor;  /* absolute */
    double typical;
    double noise_by_row;
    double noise_by_typical; /* the most that noise is of an element's signal plus the typical */
    double whole;
    double bias;
    bool is_true_zero;
} Limits;

static double noise_by_typical(const Survey *survey, double typical) {
    double most = 0;
    for (int binade = 0; binade < BINADES; binade++) {
        double noise = survey->noise_in_binade[binade];
        most = noise > 0 ? larger(most, noise / (binade_floor(binade) + typical)) : most;
    }
    return most;
}

/* A float64 value may have been computed in less, as a loss that became a Python number was. */
static double floor_share(const StoredTensor *tensor, const Survey *survey, Setting setting) {
    bool is_float64 = element_info(tensor->type)->part == ELEMENT_FLOAT64;
    bool may_be_coarse = setting.epsilon > DBL_EPSILON &&
                         (!tensor->rank || survey->noise > FLOAT64_FLOOR_SHARE * survey->magnitude);
    return is_float64 && !may_be_coarse ? FLOAT64_FLOOR_SHARE : FLOOR_SHARE;
}

/* Kernels may flush what lies below the normal numbers, but for float16, whose range is short. */
static double smallest_step(ElementType type) {
    ElementType part = element_info(type)->part;
    return part == ELEMENT_FLOAT64 ? DBL_MIN : part == ELEMENT_FLOAT16 ? 0x1p-24 : FLT_MIN;
}

/* Against an exact run a true zero is far below its noise. Without one, it is that noise. */
static bool is_true_zero(const Samples *samples, const Survey *survey, double zero_size) {
    double least_noise = (samples->pair[0] ? 0.5 : 2) * survey->magnitude;
    return survey->noise > least_noise ||
           (survey->is_eager_zero && survey->largest_magnitude <= zero_size);
}

static inline double allowance(double factor, double noise, double signal) {
    return larger(factor * noise, smaller(SUMMATION_FACTOR * noise, SUMMATION_SHARE * signal));
}

static Limits find_limits(const Samples *samples, const Survey *survey, Setting setting) {
    const StoredTensor *tensor = samples->eager;
    double epsilon = element_epsilon(tensor->type);
    Limits limits = {
        .factor = NOISE_FACTOR + SMALL_SAMPLE_FACTOR / sqrt(larger(1, (double)survey->counted)),
        .share = floor_share(tensor, survey, setting),
        .units = epsilon * (epsilon > FLT_EPSILON ? 1 : 2),
        .floor = smallest_step(tensor->type),
        .typical = typical_signal(survey),
    };
    if (!setting.is_strict && !samples->exact && survey->largest_noise == 0) {
        /* No nudge reached it, so nothing was measured, and a few roundings have to be allowed. */
        limits.share = larger(limits.share, 2 * epsilon);
    }
    double zero_size = limits.share * setting.input_scale;
    limits.is_true_zero = is_true_zero(samples, survey, zero_size);
    if (limits.is_true_zero) {
        limits.factor = TRUE_ZERO_FACTOR * (setting.may_be_squared ? TRUE_ZERO_FACTOR : 1);
        limits.floor += samples->eager_before ? 0 : zero_size / 10;
    }
    /* Around a true zero, noise has nothing to do with the signal. */
    limits.noise_by_row = limits.is_true_zero ? INFINITY : survey->noise_by_row;
    limits.noise_by_typical =
        limits.is_true_zero ? INFINITY : noise_by_typical(survey, limits.typical);
    double least =
        limits.share * survey->signal + limits.units / 3 * survey->magnitude + limits.floor;
    double bias_factor = limits.factor - NOISE_FACTOR + BIAS_FACTOR;
    limits.whole = allowance(limits.factor, survey->noise, survey->signal) + least;
    limits.bias = allowance(bias_factor, survey->noise, survey->signal) + least;
    return limits;
}

/* Each of three bounds holds all of eager's own noise, so the least of them is a fair one. */
static inline double element_limit(const Limits *limits, const Survey *survey, double right,
                                   double signal, double row) {
    double noise = smaller(limits->noise_by_row * (signal + row), survey->largest_noise);
    noise = smaller(limits->noise_by_typical * (signal + limits->typical), noise);
    double scale = signal + smaller(row, limits->typical);
    return allowance(limits->factor + 1, noise, scale) + limits->share * scale +
           limits->units * fabs(right) + limits->floor;
}

/* ---- The second pass: the errors ---- */

typedef struct {
    bool may_excuse; /* the elements that a small nudge moves as far, in eager itself */
    int64_t excused;
    double squares;
    double along; /* the sum of each error times its right value */
    double largest;
    double worst_ratio;
    bool has_wrong_row;
} Errors;

static void note_worst(const Stretch *stretch, size_t i, double limit, Measurement *measurement) {
    measurement->worst = stretch->first + (int64_t)i;
    measurement->worst_error = stretch->error[i];
    measurement->worst_noise = stretch->noise[i];
    measurement->worst_limit = limit;
}

/* Returns whether the element counts towards the whole, which it does unless it is excused. */
static bool judge_element(const Stretch *stretch, size_t i, double limit, const Limits *limits,
                          Errors *errors, Measurement *measurement) {
    double error = fabs(stretch->error[i]);
    if (errors->may_excuse && error > smaller(limit, 3 * limits->whole) &&
        error <= limit + 2 * stretch->sway[i]) {
        errors->excused++;
        return false;
    }
    if (error > errors->worst_ratio * limit) {
        errors->worst_ratio = error / limit;
        note_worst(stretch, i, limit, measurement);
    }
    measurement->wrong += error > limit;
    measurement->not_finite += error == INFINITY;
    errors->largest = larger(errors->largest, error);
    return error != INFINITY;
}

static void judge_stretch(const Stretch *stretch, const Survey *survey, const Limits *limits,
                          Errors *errors, Measurement *measurement) {
    double row = mean_signal(stretch);
    double element_limits[STRETCH_CAPACITY];
    for (size_t i = 0; i < stretch->length; i++) {
        element_limits[i] =
            element_limit(limits, survey, stretch->right[i], stretch->signal[i], row);
    }
    double squares = 0;
    double along = 0;
    double magnitudes = 0;
    for (size_t i = 0; i < stretch->length; i++) {
        magnitudes += stretch->right[i] * stretch->right[i];
        if (judge_element(stretch, i, element_limits[i], limits, errors, measurement)) {
            squares += stretch->error[i] * stretch->error[i];
            along += stretch->error[i] * stretch->right[i];
        }
    }
    int64_t length = (int64_t)stretch->length;
    double row_limit = allowance(limits->factor + 1, survey->noisiest_row, 2 * row) +
                       2 * limits->share * row + limits->units * root_mean(magnitudes, length) +
                       limits->floor;
    errors->has_wrong_row |=
        stretch->counted >= FEWEST_FOR_STATISTICS && root_mean(squares, length) > row_limit;
    errors->squares += squares;
    errors->along += along;
}

static bool could_be_noise(const Survey *survey, const Errors *errors, double error) {
    return error <= larger(DOUBT_NOISE_FACTOR * survey->noise, DOUBT_BEND_FACTOR * survey->bend) &&
           errors->largest <= larger(DOUBT_NOISE_FACTOR * survey->largest_noise,
                                     DOUBT_BEND_FACTOR * survey->largest_bend);
}

static Measurement judge_errors(const Samples *samples, const Survey *survey, const Limits *limits,
                                Stretch *stretch, Errors *errors) {
    Measurement measurement = {
        .counted = survey->counted,
        .magnitude = survey->magnitude,
        .signal = survey->signal,
        .noise = survey->noise,
        .is_true_zero = limits->is_true_zero,
        .is_informative = !limits->is_true_zero &&
                          limits->factor * survey->noise <= survey->signal &&
                          survey->largest_magnitude > 0,
    };
    stretch->first = 0;
    stretch->length = 0;
    while (samples_next(samples, stretch)) {
        judge_stretch(stretch, survey, limits, errors, &measurement);
    }
    measurement.error = root_mean(errors->squares, survey->counted);
    double bias = fabs(errors->along) / (double)survey->counted / survey->magnitude;
    bool is_biased = survey->magnitude > 0 && bias > limits->bias;
    measurement.limit = is_biased ? limits->bias : limits->whole;
    bool is_wrong_as_a_whole = survey->counted >= FEWEST_FOR_STATISTICS &&
                               (is_biased || measurement.error > limits->whole);
    if (measurement.wrong || errors->has_wrong_row || is_wrong_as_a_whole) {
        bool is_in_doubt = !measurement.not_finite &&
                           (!samples->sway[0] || could_be_noise(survey, errors, measurement.error));
        measurement.standing = is_in_doubt ? STANDING_DOUBTFUL : STANDING_WRONG;
    }
    return measurement;
}

Measurement noise_measure(const Samples *samples, Setting setting) {
    Survey survey = {0};
    Stretch stretch;
    stretch.first = 0;
    stretch.length = 0;
    take_survey(samples, &stretch, &survey);
    Limits limits = find_limits(samples, &survey, setting);
    Measurement strict = judge_errors(samples, &survey, &limits, &stretch, &(Errors){0});
    if (strict.standing == STANDING_RIGHT || !samples->sway[0]) {
        return strict;
    }
    /* A few ill-conditioned elements are chance. Many would be a way to hide a small fault. */
    Errors errors = {.may_excuse = true};
    Measurement lenient = judge_errors(samples, &survey, &limits, &stretch, &errors);
    bool are_few = errors.excused <= 4 || errors.excused <= survey.counted / 100;
    return are_few && lenient.standing == STANDING_RIGHT ? lenient : strict;
}
