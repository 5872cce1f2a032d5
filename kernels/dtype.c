#include "kernels/dtype.h"

#include <string.h>

#define AS_INFO(id, name, family, size, computed_in, greatest)                                     \
    [DTYPE_##id] = {(name), FAMILY_##family, (size), DTYPE_##computed_in, {greatest}},
const DTypeInfo dtype_info[DTYPE_COUNT] = {DTYPES(AS_INFO)};

bool dtype_parse(const char *name, DType *dtype) {
    for (int candidate = 0; candidate < DTYPE_COUNT; candidate++) {
        if (strcmp(name, dtype_info[candidate].name) == 0) {
            *dtype = candidate;
            return true;
        }
    }
    return false;
}

int64_t dtype_least_integer(DType dtype) {
    return dtype_info[dtype].family == FAMILY_SIGNED ? -dtype_info[dtype].greatest.integer - 1 : 0;
}

Number dtype_round(DType dtype, Number value) {
    Number element;
    dtype_store(dtype, &element, 0, value);
    return dtype_load(dtype, &element, 0);
}

Number dtype_load(DType dtype, const void *data, int64_t index) {
    switch (dtype) {
    case DTYPE_BOOL:
        return (Number){.integer = ((const uint8_t *)data)[index] != 0};
    case DTYPE_INT32:
        return (Number){.integer = ((const int32_t *)data)[index]};
    case DTYPE_INT64:
        return (Number){.integer = ((const int64_t *)data)[index]};
    case DTYPE_FLOAT16:
        return (Number){.real = float_from_half(((const uint16_t *)data)[index])};
    case DTYPE_BFLOAT16:
        return (Number){.real = float_from_bfloat(((const uint16_t *)data)[index])};
    case DTYPE_FLOAT32:
        return (Number){.real = ((const float *)data)[index]};
    case DTYPE_FLOAT64:
        return (Number){.real = ((const double *)data)[index]};
    case DTYPE_UINT8:
        return (Number){.integer = ((const uint8_t *)data)[index]};
    case DTYPE_INT8:
        return (Number){.integer = ((const int8_t *)data)[index]};
    case DTYPE_INT16:
        return (Number){.integer = ((const int16_t *)data)[index]};
    }
    UNREACHABLE();
}

void dtype_store(DType dtype, void *data, int64_t index, Number value) {
    switch (dtype) {
    case DTYPE_BOOL:
        ((uint8_t *)data)[index] = value.integer != 0;
        break;
    case DTYPE_INT32:
        ((int32_t *)data)[index] = (int32_t)value.integer;
        break;
    case DTYPE_INT64:
        ((int64_t *)data)[index] = value.integer;
        break;
    case DTYPE_FLOAT16:
        ((uint16_t *)data)[index] = half_from_float((float)value.real);
        break;
    case DTYPE_BFLOAT16:
        ((uint16_t *)data)[index] = bfloat_from_float((float)value.real);
        break;
    case DTYPE_FLOAT32:
        ((float *)data)[index] = (float)value.real;
        break;
    case DTYPE_FLOAT64:
        ((double *)data)[index] = value.real;
        break;
    case DTYPE_UINT8:
        ((uint8_t *)data)[index] = (uint8_t)value.integer;
        break;
    case DTYPE_INT8:
        ((int8_t *)data)[index] = (int8_t)value.integer;
        break;
    case DTYPE_INT16:
        ((int16_t *)data)[index] = (int16_t)value.integer;
        break;
    }
}
