#include "kernels/dtype.h"

#include <string.h>

static const struct {
    const char *name;
    size_t size;
} dtypes[DTYPE_COUNT] = {
    [DTYPE_BOOL] = {"bool", 1},         [DTYPE_INT32] = {"int32", 4},
    [DTYPE_INT64] = {"int64", 8},       [DTYPE_FLOAT16] = {"float16", 2},
    [DTYPE_BFLOAT16] = {"bfloat16", 2}, [DTYPE_FLOAT32] = {"float32", 4},
    [DTYPE_FLOAT64] = {"float64", 8},
};

const char *dtype_name(DType dtype) {
    return dtypes[dtype].name;
}

size_t dtype_size(DType dtype) {
    return dtypes[dtype].size;
}

bool dtype_parse(const char *name, DType *dtype) {
    for (DType candidate = 0; candidate < DTYPE_COUNT; candidate++) {
        if (strcmp(name, dtypes[candidate].name) == 0) {
            *dtype = candidate;
            return true;
        }
    }
    return false;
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
    default:
        return (Number){.real = ((const double *)data)[index]};
    }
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
    default:
        ((double *)data)[index] = value.real;
        break;
    }
}
