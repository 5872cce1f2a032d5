/* The element types that fusec computes with, and exact access to one element of each. */
#pragma once

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/half.h"
#include "kernels/table.h"

typedef enum {
    FAMILY_BOOL,
    FAMILY_UNSIGNED,
    FAMILY_SIGNED,
    FAMILY_FLOATING,
} DTypeFamily;

/* id, PyTorch's name without "torch.", family, bytes, the dtype that kernels hold it in while they
 * compute, and the greatest finite value */
#define DTYPES(X)                                                                                  \
    X(BOOL, "bool", BOOL, 1, BOOL, .integer = 1)                                                   \
    X(INT32, "int32", SIGNED, 4, INT32, .integer = INT32_MAX)                                      \
    X(INT64, "int64", SIGNED, 8, INT64, .integer = INT64_MAX)                                      \
    X(FLOAT16, "float16", FLOATING, 2, FLOAT32, .real = 65504)                                     \
    X(BFLOAT16, "bfloat16", FLOATING, 2, FLOAT32, .real = 0x1.fep127)                              \
    X(FLOAT32, "float32", FLOATING, 4, FLOAT32, .real = FLT_MAX)                                   \
    X(FLOAT64, "float64", FLOATING, 8, FLOAT64, .real = DBL_MAX)                                   \
    X(UINT8, "uint8", UNSIGNED, 1, INT32, .integer = UINT8_MAX)                                    \
    X(INT8, "int8", SIGNED, 1, INT32, .integer = INT8_MAX)                                         \
    X(INT16, "int16", SIGNED, 2, INT32, .integer = INT16_MAX)

#define DTYPE_AS_ENUM(id, ...) DTYPE_##id,
typedef enum {
    DTYPES(DTYPE_AS_ENUM)
} DType;

enum {
    DTYPE_COUNT = 0 DTYPES(TABLE_ROW_AS_ONE),
};

/* Which member holds the value follows from a dtype or kind kept beside it. Bools are integers. */
typedef union {
    int64_t integer;
    double real;
} Number;

typedef struct {
    const char *name;
    DTypeFamily family;
    size_t size;
    DType computed_in;
    Number greatest;
} DTypeInfo;

extern const DTypeInfo dtype_info[DTYPE_COUNT];

static inline const char *dtype_name(DType dtype) {
    return dtype_info[dtype].name;
}

static inline size_t dtype_size(DType dtype) {
    return dtype_info[dtype].size;
}

static inline bool dtype_is_floating(DType dtype) {
    return dtype_info[dtype].family == FAMILY_FLOATING;
}

static inline bool dtype_is_integer(DType dtype) {
    return dtype_info[dtype].family == FAMILY_UNSIGNED || dtype_info[dtype].family == FAMILY_SIGNED;
}

/* Whether kernels compute it in a wider dtype, and round or wrap each result. */
static inline bool dtype_is_narrow(DType dtype) {
    return dtype_info[dtype].computed_in != dtype;
}

static inline bool dtype_is_half(DType dtype) {
    return dtype_is_floating(dtype) && dtype_is_narrow(dtype);
}

bool dtype_parse(const char *name, DType *dtype);

/* Of a dtype that is not floating. */
int64_t dtype_least_integer(DType dtype);

/* The value after it has been stored in the dtype and loaded again. */
Number dtype_round(DType dtype, Number value);

/* The Number is real for a floating dtype, and otherwise an integer. */
Number dtype_load(DType dtype, const void *data, int64_t index);
void dtype_store(DType dtype, void *data, int64_t index, Number value);
