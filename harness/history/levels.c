#include "harness/history/levels.h"

#include <math.h>

#include "base/memory.h"
#include "harness/measure/statistics.h"

/* What a stretch costs, in squared standard errors. */
#define STRETCH_COST 16.0

/* A process is a little faster or slower for all its life, which its own samples cannot show. The
 * differences between neighbours do, but in a short series the steps themselves could pass for
 * that.
 */
#define LEAST_SCATTER 0.01
#define MOST_SCATTER_OF_FEW 0.02
#define MOST_SCATTER 0.05

/* From the median difference of two normal values to the deviation of one. */
#define MEDIAN_TO_DEVIATION 1.048

enum {
    FEW_READINGS = 6,
};

static double scatter_of(const Reading *readings, size_t count) {
    Samples differences = {0};
    for (size_t i = 1; i < count; i++) {
        ARRAY_PUSH(&differences, fabs(readings[i].value - readings[i - 1].value));
    }
    double scatter = count > 1 ? MEDIAN_TO_DEVIATION * samples_median(&differences) : 0;
    ARRAY_FREE(&differences);
    return fmin(fmax(scatter, LEAST_SCATTER),
                count <= FEW_READINGS ? MOST_SCATTER_OF_FEW : MOST_SCATTER);
}

/* The cheapest way to cut the readings up to some point. */
typedef struct {
    double cost;
    size_t last_start; /* of a stretch */
    double last_level;
} Fit;

static Fit best_fit_up_to(size_t end, const Reading *readings, double scatter, const Fit *fits) {
    Fit best = {.cost = INFINITY};
    double weights = 0;
    double sum = 0;
    double squares = 0;
    for (size_t start = end; start-- > 0;) {
        const Reading *reading = &readings[start];
        double weight = 1 / (scatter * scatter + reading->error * reading->error);
        weights += weight;
        sum += weight * reading->value;
        squares += weight * reading->value * reading->value;
        double cost = fits[start].cost + STRETCH_COST + squares - sum * sum / weights;
        if (cost < best.cost) {
            best = (Fit){cost, start, sum / weights};
        }
    }
    return best;
}

void levels_fit(const Reading *readings, size_t count, double *levels) {
    double scatter = scatter_of(readings, count);
    Fit *fits = NEW_ARRAY(Fit, count + 1);
    for (size_t end = 1; end <= count; end++) {
        fits[end] = best_fit_up_to(end, readings, scatter, fits);
    }
    for (size_t end = count; end > 0; end = fits[end].last_start) {
        for (size_t i = fits[end].last_start; i < end; i++) {
            levels[i] = fits[end].last_level;
        }
    }
    free(fits);
}
