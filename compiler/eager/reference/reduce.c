/* The reference loops of the reductions. Floats accumulate in doubles, and sums carry what each
 * addition rounded away, so the error does not grow with the length. */
#include "compiler/eager/reference/reference.h"

#include <math.h>

#include "compiler/eager/reference/walk.h"

typedef struct {
    Number value;
    double rounded_away;
} Accumulator;

static inline void accumulate_real(Reduction reduction, Accumulator *accumulator, double value) {
    double old = accumulator->value.real;
    switch (reduction) {
    case REDUCTION_SUM: {
        double sum = old + value;
        double taken = sum - old;
        accumulator->rounded_away += (old - (sum - taken)) + (value - taken);
        accumulator->value.real = sum;
        break;
    }
    case REDUCTION_PROD:
        accumulator->value.real = old * value;
        break;
    case REDUCTION_MAX:
        accumulator->value.real = isnan(value) || value > old ? value : old;
        break;
    case REDUCTION_MIN:
        accumulator->value.real = isnan(value) || value < old ? value : old;
        break;
    }
}

static inline void accumulate_integer(Reduction reduction, Accumulator *accumulator,
                                      int64_t value) {
    int64_t old = accumulator->value.integer;
    switch (reduction) {
    case REDUCTION_SUM:
        accumulator->value.integer = (int64_t)((uint64_t)old + (uint64_t)value);
        break;
    case REDUCTION_PROD:
        accumulator->value.integer = (int64_t)((uint64_t)old * (uint64_t)value);
        break;
    case REDUCTION_MAX:
        accumulator->value.integer = value > old ? value : old;
        break;
    case REDUCTION_MIN:
        accumulator->value.integer = value < old ? value : old;
        break;
    }
}

static inline void accumulate_run(Reduction reduction, bool floating, const Walk *walk,
                                  const Number *values, Accumulator *accumulators) {
    for (int64_t i = 0; i < walk->length; i++) {
        Accumulator *accumulator = &accumulators[walk_place(walk, 1, i)];
        if (floating) {
            accumulate_real(reduction, accumulator, values[i].real);
        } else {
            accumulate_integer(reduction, accumulator, values[i].integer);
        }
    }
}

/* With a constant for the reduction, the choice among them is not made again for each element. */
#define AS_CASE(id, ...)                                                                           \
    case REDUCTION_##id:                                                                           \
        accumulate_run(REDUCTION_##id, floating, &walk, values, accumulators);                     \
        break;

static void accumulate_all(Reduction reduction, const Tensor *operand, const Layout *result,
                           Accumulator *accumulators) {
    Layout spread = *result;
    for (int dim = 0; dim < result->rank; dim++) {
        spread.strides[dim] = result->sizes[dim] == 1 ? 0 : result->strides[dim];
    }

    bool floating = dtype_is_floating(result->dtype);
    Walk walk;
    Number values[RUN_LENGTH];
    walk_start(&walk, (const Layout *[]){&operand->layout, &spread}, 2);
    while (walk_next(&walk)) {
        walk_load(&walk, 0, operand, values);
        switch (reduction) { REDUCTIONS(AS_CASE) }
    }
}

bool reference_reduce(Reduction reduction, const Tensor *operand, Tensor *result, Error *error) {
    DType dtype = result->layout.dtype;
    int64_t count = layout_count(&result->layout);
    Accumulator *accumulators = calloc((size_t)count + 1, sizeof *accumulators);
    if (!accumulators) {
        return error_no_memory(error, "not enough memory for a reduction");
    }
    Number identity = reduction_identity(reduction, dtype);
    for (int64_t i = 0; i < count; i++) {
        accumulators[i].value = identity;
    }

    accumulate_all(reduction, operand, &result->layout, accumulators);

    for (int64_t i = 0; i < count; i++) {
        Accumulator total = accumulators[i];
        if (total.rounded_away != 0 && isfinite(total.rounded_away)) {
            total.value.real += total.rounded_away;
        }
        dtype_store(dtype, result->storage->data, i, total.value);
    }
    free(accumulators);
    return true;
}
