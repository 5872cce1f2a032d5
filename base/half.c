#include "base/half.h"

#include <math.h>

typedef union {
    float value;
    uint32_t bits;
} FloatBits;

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
