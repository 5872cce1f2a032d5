#include "base/dtype.h"

#include <math.h>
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

typedef union {
    float value;
    uint32_t bits;
} FloatBits;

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

float float_from_half(uint16_t bits) {
    uint32_t exponent = (bits >> 10) & 0x1f;
    uint32_t fraction = bits & 0x3ff;
    FloatBits result = {.value = (float)fraction * 0x1p-24F};
    if (exponent) {
        uint32_t rebiased = exponent == 0x1f ? 0xff : exponent + 127 - 15;
        result.bits = rebiased << 23 | fraction << 13;
    }
    result.bits |= (uint32_t)(bits & 0x8000) << 16;
    return result.value;
}

uint16_t half_from_float(float value) {
    uint32_t sign = signbit(value) ? 0x8000 : 0;
    FloatBits magnitude = {.value = fabsf(value)};
    if (isnan(value)) {
        return (uint16_t)(sign | 0x7e00);
    }
    if (magnitude.value >= 65520.0F) {
        return (uint16_t)(sign | 0x7c00);
    }
    if (magnitude.value < 0x1p-14F) {
        return (uint16_t)(sign | (uint32_t)lrintf(magnitude.value * 0x1p24F));
    }
    uint32_t rounded = magnitude.bits + 0xfff + ((magnitude.bits >> 13) & 1);
    return (uint16_t)(sign | ((rounded >> 13) - ((127 - 15) << 10)));
}

float float_from_bfloat(uint16_t bits) {
    return (FloatBits){.bits = (uint32_t)bits << 16}.value;
}

uint16_t bfloat_from_float(float value) {
    if (isnan(value)) {
        return 0x7fc0;
    }
    uint32_t bits = (FloatBits){.value = value}.bits;
    return (uint16_t)((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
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
