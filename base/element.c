#include "base/element.h"

#include <math.h>
#include <string.h>

#include "base/half.h"

static const ElementInfo infos[] = {
    [ELEMENT_BOOL] = {"bool", "BOOL", "b1", 1, ELEMENTS_TRUTH, ELEMENT_BOOL, 0},
    [ELEMENT_UINT8] = {"uint8", "U8", "u1", 1, ELEMENTS_UNSIGNED, ELEMENT_UINT8, 0},
    [ELEMENT_UINT16] = {"uint16", "U16", "u2", 2, ELEMENTS_UNSIGNED, ELEMENT_UINT16, 0},
    [ELEMENT_UINT32] = {"uint32", "U32", "u4", 4, ELEMENTS_UNSIGNED, ELEMENT_UINT32, 0},
    [ELEMENT_UINT64] = {"uint64", "U64", "u8", 8, ELEMENTS_UNSIGNED, ELEMENT_UINT64, 0},
    [ELEMENT_INT8] = {"int8", "I8", "i1", 1, ELEMENTS_SIGNED, ELEMENT_INT8, 0},
    [ELEMENT_INT16] = {"int16", "I16", "i2", 2, ELEMENTS_SIGNED, ELEMENT_INT16, 0},
    [ELEMENT_INT32] = {"int32", "I32", "i4", 4, ELEMENTS_SIGNED, ELEMENT_INT32, 0},
    [ELEMENT_INT64] = {"int64", "I64", "i8", 8, ELEMENTS_SIGNED, ELEMENT_INT64, 0},
    [ELEMENT_FLOAT8_E4M3FN] = {"float8_e4m3fn", "F8_E4M3", "", 1, ELEMENTS_REAL,
                               ELEMENT_FLOAT8_E4M3FN, 3},
    [ELEMENT_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", "F8_E4M3FNUZ", "", 1, ELEMENTS_REAL,
                                 ELEMENT_FLOAT8_E4M3FNUZ, 3},
    [ELEMENT_FLOAT8_E5M2] = {"float8_e5m2", "F8_E5M2", "", 1, ELEMENTS_REAL, ELEMENT_FLOAT8_E5M2,
                             2},
    [ELEMENT_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", "F8_E5M2FNUZ", "", 1, ELEMENTS_REAL,
                                 ELEMENT_FLOAT8_E5M2FNUZ, 2},
    [ELEMENT_FLOAT8_E8M0FNU] = {"float8_e8m0fnu", "F8_E8M0", "", 1, ELEMENTS_REAL,
                                ELEMENT_FLOAT8_E8M0FNU, 0},
    [ELEMENT_FLOAT16] = {"float16", "F16", "f2", 2, ELEMENTS_REAL, ELEMENT_FLOAT16, 10},
    [ELEMENT_BFLOAT16] = {"bfloat16", "BF16", "", 2, ELEMENTS_REAL, ELEMENT_BFLOAT16, 7},
    [ELEMENT_FLOAT32] = {"float32", "F32", "f4", 4, ELEMENTS_REAL, ELEMENT_FLOAT32, 23},
    [ELEMENT_FLOAT64] = {"float64", "F64", "f8", 8, ELEMENTS_REAL, ELEMENT_FLOAT64, 52},
    [ELEMENT_COMPLEX32] = {"complex32", "C32", "", 4, ELEMENTS_COMPLEX, ELEMENT_FLOAT16, 10},
    [ELEMENT_COMPLEX64] = {"complex64", "C64", "c8", 8, ELEMENTS_COMPLEX, ELEMENT_FLOAT32, 23},
    [ELEMENT_COMPLEX128] = {"complex128", "C128", "c16", 16, ELEMENTS_COMPLEX, ELEMENT_FLOAT64, 52},
};

_Static_assert(sizeof infos / sizeof *infos == ELEMENT_TYPE_COUNT, "each type has a row");

const ElementInfo *element_info(ElementType type) {
    return &infos[type];
}

bool element_parse(const char *name, ElementType *type) {
    for (ElementType candidate = 0; candidate < ELEMENT_TYPE_COUNT; candidate++) {
        if (strcmp(name, infos[candidate].name) == 0) {
            *type = candidate;
            return true;
        }
    }
    return false;
}

bool element_is_floating(ElementType type) {
    return infos[type].family == ELEMENTS_REAL || infos[type].family == ELEMENTS_COMPLEX;
}

double element_epsilon(ElementType type) {
    return element_is_floating(type) ? ldexp(1, -infos[type].fraction_bits) : 0;
}

/* ---- The floating types of 8 bits ---- */

/* The codes from 0 to `largest` are the finite values that are not negative, in rising order. */
typedef struct {
    int bias;
    uint8_t largest;
    uint8_t not_a_number;
} ByteFloat;

static const ByteFloat byte_floats[ELEMENT_TYPE_COUNT] = {
    [ELEMENT_FLOAT8_E4M3FN] = {7, 0x7e, 0x7f},    [ELEMENT_FLOAT8_E4M3FNUZ] = {8, 0x7f, 0x80},
    [ELEMENT_FLOAT8_E5M2] = {15, 0x7b, 0x7f},     [ELEMENT_FLOAT8_E5M2FNUZ] = {16, 0x7f, 0x80},
    [ELEMENT_FLOAT8_E8M0FNU] = {127, 0xfe, 0xff},
};

enum {
    BYTE_SIGN = 0x80,
};

/* Also gives what the code after the largest would be worth, if the type went on. */
static double byte_float_magnitude(ElementType type, int code) {
    int fraction_bits = infos[type].fraction_bits;
    int exponent = code >> fraction_bits;
    double fraction = ldexp(code & ((1 << fraction_bits) - 1), -fraction_bits);
    bool is_subnormal = !exponent && type != ELEMENT_FLOAT8_E8M0FNU;
    return is_subnormal ? ldexp(fraction, 1 - byte_floats[type].bias)
                        : ldexp(1 + fraction, exponent - byte_floats[type].bias);
}

static double byte_float_load(ElementType type, uint8_t code) {
    const ByteFloat *format = &byte_floats[type];
    bool is_negative = type != ELEMENT_FLOAT8_E8M0FNU && (code & BYTE_SIGN);
    int rank = is_negative ? code - BYTE_SIGN : code;
    bool is_infinite = type == ELEMENT_FLOAT8_E5M2 && rank == format->largest + 1;
    if (code == format->not_a_number || (rank > format->largest && !is_infinite)) {
        return NAN;
    }
    double magnitude = is_infinite ? INFINITY : byte_float_magnitude(type, rank);
    return is_negative ? -magnitude : magnitude;
}

static int nearest_rank(ElementType type, double magnitude) {
    int below = 0;
    for (int above = byte_floats[type].largest + 1; above - below > 1;) {
        int middle = (below + above) / 2;
        *(byte_float_magnitude(type, middle) <= magnitude ? &below : &above) = middle;
    }
    double tie = (byte_float_magnitude(type, below) + byte_float_magnitude(type, below + 1)) / 2;
    return below + (magnitude > tie || (magnitude == tie && below % 2));
}

static uint8_t byte_float_code(ElementType type, double value) {
    const ByteFloat *format = &byte_floats[type];
    int rank = nearest_rank(type, fabs(value));
    if (isnan(value) || (rank > format->largest && type != ELEMENT_FLOAT8_E5M2)) {
        return format->not_a_number;
    }
    /* The "uz" types use the code of -0 for NaN. */
    bool has_sign = type != ELEMENT_FLOAT8_E8M0FNU && (rank || format->not_a_number != BYTE_SIGN);
    return (uint8_t)(rank | (has_sign && signbit(value) ? BYTE_SIGN : 0));
}

/* ---- Loading and storing ---- */

/* One part of any type. A narrow integer is the low bytes of `bits`, on a little-endian host. */
typedef union {
    uint64_t bits;
    uint8_t byte;
    uint16_t half;
    float single;
    double real;
} Part;

static inline Part read_part(const void *data, int64_t index, size_t size) {
    Part part = {0};
    memcpy(&part, (const char *)data + (size_t)index * size, size);
    return part;
}

static void write_part(void *data, int64_t index, size_t size, Part part) {
    memcpy((char *)data + (size_t)index * size, &part, size);
}

int64_t element_load_integer(ElementType type, const void *data, int64_t index) {
    const ElementInfo *info = &infos[type];
    uint64_t bits = read_part(data, index, info->size).bits;
    uint64_t sign = info->family == ELEMENTS_SIGNED ? (uint64_t)1 << (8 * info->size - 1) : 0;
    return info->family == ELEMENTS_TRUTH ? bits != 0 : (int64_t)((bits ^ sign) - sign);
}

void element_store_integer(ElementType type, void *data, int64_t index, int64_t value) {
    write_part(data, index, infos[type].size, (Part){.bits = (uint64_t)value});
}

double element_load(ElementType type, const void *data, int64_t index) {
    if (!element_is_floating(type)) {
        int64_t value = element_load_integer(type, data, index);
        return type == ELEMENT_UINT64 ? (double)(uint64_t)value : (double)value;
    }
    switch (infos[type].part) {
    case ELEMENT_FLOAT64:
        return read_part(data, index, sizeof(double)).real;
    case ELEMENT_FLOAT32:
        return read_part(data, index, sizeof(float)).single;
    case ELEMENT_FLOAT16:
        return float_from_half(read_part(data, index, 2).half);
    case ELEMENT_BFLOAT16:
        return float_from_bfloat(read_part(data, index, 2).half);
    default:
        return byte_float_load(type, read_part(data, index, 1).byte);
    }
}

/* The types in which whole models come have loops of their own. */
void elements_load(ElementType type, const void *data, int64_t first, size_t count, double *out) {
    const char *start = (const char *)data + (size_t)first * infos[infos[type].part].size;
    if (infos[type].part == ELEMENT_FLOAT64) {
        memcpy(out, start, count * sizeof *out);
    } else if (infos[type].part == ELEMENT_FLOAT32) {
        for (size_t i = 0; i < count; i++) {
            float single;
            memcpy(&single, start + i * sizeof single, sizeof single);
            out[i] = single;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            out[i] = element_load(type, data, first + (int64_t)i);
        }
    }
}

bool element_holds(ElementType type, double value) {
    const ElementInfo *info = &infos[type];
    bool is_signed = info->family == ELEMENTS_SIGNED;
    double bound = info->family == ELEMENTS_TRUTH ? 2 : ldexp(1, 8 * (int)info->size - is_signed);
    return value == floor(value) && value >= (is_signed ? -bound : 0) && value < bound;
}

static Part round_to(ElementType type, double value) {
    switch (type) {
    case ELEMENT_FLOAT64:
        return (Part){.real = value};
    case ELEMENT_FLOAT32:
        return (Part){.single = (float)value};
    case ELEMENT_FLOAT16:
        return (Part){.half = half_from_float((float)value)};
    case ELEMENT_BFLOAT16:
        return (Part){.half = bfloat_from_float((float)value)};
    default:
        return (Part){.byte = byte_float_code(type, value)};
    }
}

void element_store(ElementType type, void *data, int64_t index, double value) {
    ElementType part = infos[type].part;
    if (element_is_floating(type)) {
        write_part(data, index, infos[part].size, round_to(part, value));
    } else {
        element_store_integer(type, data, index,
                              value < 0 ? (int64_t)value : (int64_t)(uint64_t)value);
    }
}
