#include "kernels/primitive.h"

#include <math.h>

#define AS_PRIMITIVE(id, name, operands, takes, typing, effort, smoothness, fault)                 \
    [PRIMITIVE_##id] = {(name),          (operands),      TAKES_##takes, TYPING_##typing,          \
                        EFFORT_##effort, IS_##smoothness, FAULT_##fault},
const PrimitiveInfo primitive_info[PRIMITIVE_COUNT] = {PRIMITIVES(AS_PRIMITIVE)};

#define AS_REDUCTION(id, name, combiner, identity, on_bools)                                       \
    [REDUCTION_##id] = {(name), PRIMITIVE_##combiner, IDENTITY_##identity, REDUCTION_##on_bools},
const ReductionInfo reduction_info[REDUCTION_COUNT] = {REDUCTIONS(AS_REDUCTION)};

bool primitive_takes(Primitive primitive, DType dtype) {
    unsigned kind = dtype_is_floating(dtype) ? TAKES_FLOAT : TAKES_INTEGER;
    return primitive_info[primitive].takes & (dtype == DTYPE_BOOL ? TAKES_BOOL : kind);
}

Fault primitive_fault(Primitive primitive, DType dtype) {
    Fault fault = primitive_info[primitive].fault;
    return fault == FAULT_ZERO_DIVISION && dtype_is_floating(dtype) ? FAULT_NONE : fault;
}

Number reduction_identity(Reduction reduction, DType dtype) {
    bool floating = dtype_is_floating(dtype);
    switch (reduction_info[reduction].identity) {
    case IDENTITY_ZERO:
        return floating ? (Number){.real = 0} : (Number){.integer = 0};
    case IDENTITY_ONE:
        return floating ? (Number){.real = 1} : (Number){.integer = 1};
    case IDENTITY_LEAST:
        return floating ? (Number){.real = -INFINITY}
                        : (Number){.integer = dtype_least_integer(dtype)};
    case IDENTITY_GREATEST:
        return floating ? (Number){.real = INFINITY} : dtype_info[dtype].greatest;
    }
    UNREACHABLE();
}
