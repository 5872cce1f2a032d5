/* The element types that fusec computes with, and exact access to one element of each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/half.h"
#include "kernels/table.h"

/* In order of promotion, except that neither half type outranks the other. */
typedef enum {
    DTYPE_BOOL,
    DTYPE_INT32,
    DTYPE_INT64,
    DTYPE_FLOAT16,
    DTYPE_BFLOAT16,
    DTYPE_FLOAT32,
    DTYPE_FLOAT64,
    DTYPE_COUNT,
} DType;

/* Which member holds the value follows from a dtype or kind kept beside it. Bools are integers. */
typedef union {
    int64_t integer;
    double real;
} Number;

/* PyTorch's name without "torch.", such as "float32". */
const char *dtype_name(DType dtype);
bool dtype_parse(const char *name, DType *dtype);
size_t dtype_size(DType dtype);

static inline bool dtype_is_floating(DType dtype) {
    return dtype >= DTYPE_FLOAT16;
}

static inline bool dtype_is_half(DType dtype) {
    return dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16;
}

/* The Number is real for a floating dtype, and otherwise an integer. */
Number dtype_load(DType dtype, const void *data, int64_t index);
void dtype_store(DType dtype, void *data, int64_t index, Number value);
