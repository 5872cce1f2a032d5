#include "kernels/primitive.h"

#include <math.h>

#define AS_INFO(id, name, operands, takes) [PRIMITIVE_##id] = {(name), (operands), (takes)},
const PrimitiveInfo primitive_info[PRIMITIVE_COUNT] = {PRIMITIVES(AS_INFO)};

bool primitive_takes(Primitive primitive, DType dtype) {
    unsigned kind = dtype_is_floating(dtype) ? TAKES_FLOAT : TAKES_INTEGER;
    return primitive_info[primitive].takes & (dtype == DTYPE_BOOL ? TAKES_BOOL : kind);
}

const char *reduction_name(Reduction reduction) {
    static const char *const names[REDUCTION_COUNT] = {"sum", "prod", "max", "min"};
    return names[reduction];
}

Number reduction_identity(Reduction reduction, DType dtype) {
    if (dtype_is_floating(dtype)) {
        static const double reals[REDUCTION_COUNT] = {0, 1, -INFINITY, INFINITY};
        return (Number){.real = reals[reduction]};
    }
    int64_t greatest = dtype == DTYPE_INT64 ? INT64_MAX : INT32_MAX;
    int64_t integers[REDUCTION_COUNT] = {0, 1, -greatest - 1, greatest};
    return (Number){.integer = dtype == DTYPE_BOOL ? integers[reduction] > 0 : integers[reduction]};
}
