/* The element types that a tensor file can hold, which are PyTorch's, and access to their values.
 *
 * A complex element is two real parts in a row. The functions that take an index count such parts,
 * so that most code need not know of complex numbers. Data need not be aligned. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    ELEMENT_BOOL,
    ELEMENT_UINT8,
    ELEMENT_UINT16,
    ELEMENT_UINT32,
    ELEMENT_UINT64,
    ELEMENT_INT8,
    ELEMENT_INT16,
    ELEMENT_INT32,
    ELEMENT_INT64,
    ELEMENT_FLOAT8_E4M3FN,
    ELEMENT_FLOAT8_E4M3FNUZ,
    ELEMENT_FLOAT8_E5M2,
    ELEMENT_FLOAT8_E5M2FNUZ,
    ELEMENT_FLOAT8_E8M0FNU,
    ELEMENT_FLOAT16,
    ELEMENT_BFLOAT16,
    ELEMENT_FLOAT32,
    ELEMENT_FLOAT64,
    ELEMENT_COMPLEX32,
    ELEMENT_COMPLEX64,
    ELEMENT_COMPLEX128,
    ELEMENT_TYPE_COUNT,
} ElementType;

typedef enum {
    ELEMENTS_TRUTH,
    ELEMENTS_UNSIGNED,
    ELEMENTS_SIGNED,
    ELEMENTS_REAL,
    ELEMENTS_COMPLEX,
} ElementFamily;

typedef struct {
    const char *name;        /* PyTorch's, without "torch." */
    const char *safetensors; /* its code in each file format; empty if NumPy lacks it */
    const char *npy;
    size_t size;
    ElementFamily family;
    ElementType part;  /* the type itself, unless it is complex */
    int fraction_bits; /* of a floating part */
} ElementInfo;

const ElementInfo *element_info(ElementType type);
bool element_parse(const char *name, ElementType *type);

/* Real or complex. */
bool element_is_floating(ElementType type);

/* The gap between 1 and the next value; 0 for a type that is not floating. */
double element_epsilon(ElementType type);

/* Exact, but for integers beyond 2^53. */
double element_load(ElementType type, const void *data, int64_t index);
void elements_load(ElementType type, const void *data, int64_t first, size_t count, double *out);

/* Of a type that is not floating. A uint64 keeps its bits. */
int64_t element_load_integer(ElementType type, const void *data, int64_t index);
void element_store_integer(ElementType type, void *data, int64_t index, int64_t value);

/* Whether a type that is not floating has exactly this value. */
bool element_holds(ElementType type, double value);

/* A floating type rounds to nearest, ties to even. Any other must hold the value. */
void element_store(ElementType type, void *data, int64_t index, double value);
