#include "kernels/primitive.h"

#define AS_INFO(id, name, operands, takes) [PRIMITIVE_##id] = {(name), (operands), (takes)},
const PrimitiveInfo primitive_info[PRIMITIVE_COUNT] = {PRIMITIVES(AS_INFO)};

const char *reduction_name(Reduction reduction) {
    static const char *const names[REDUCTION_COUNT] = {"sum", "prod", "max", "min"};
    return names[reduction];
}
