#include "harness/fuzz/dtypes.h"

#include <string.h>

typedef enum {
    CATEGORY_TRUTH,
    CATEGORY_INTEGER,
    CATEGORY_FLOATING,
} Category;

static Category category_of(ElementType dtype) {
    return element_is_floating(dtype) ? CATEGORY_FLOATING
           : dtype == ELEMENT_BOOL    ? CATEGORY_TRUTH
                                      : CATEGORY_INTEGER;
}

bool dtype_fits_into(ElementType result, ElementType target) {
    return category_of(result) <= category_of(target);
}

bool dtype_suits(char letter, ElementType dtype, ElementType first) {
    Category category = category_of(dtype);
    switch (letter) {
    case 'n':
        return category != CATEGORY_TRUTH;
    case 'f':
        return category == CATEGORY_FLOATING;
    case 'w':
        return dtype == ELEMENT_FLOAT32 || dtype == ELEMENT_FLOAT64;
    case 'i':
        return category == CATEGORY_INTEGER;
    case 'l':
        return category != CATEGORY_FLOATING;
    case 'b':
        return category == CATEGORY_TRUTH;
    case '=':
        return dtype == first;
    case 'k':
        return dtype == ELEMENT_INT64;
    default:
        return true;
    }
}

static Typed promote(Typed a, Typed b) {
    Typed result = {a.dtype, a.has_dims || b.has_dims};
    size_t a_size = element_info(a.dtype)->size;
    size_t b_size = element_info(b.dtype)->size;
    if (category_of(a.dtype) != category_of(b.dtype)) {
        result.dtype = category_of(a.dtype) > category_of(b.dtype) ? a.dtype : b.dtype;
    } else if (a.has_dims != b.has_dims) {
        result.dtype = a.has_dims ? a.dtype : b.dtype;
    } else if (a_size != b_size) {
        result.dtype = a_size > b_size ? a.dtype : b.dtype;
    } else if (a.dtype != b.dtype) {
        result.dtype = element_is_floating(a.dtype) ? ELEMENT_FLOAT32 : ELEMENT_INT16;
    }
    return result;
}

ElementType dtype_of_result(const char *signature, const Typed *operands, ElementType named) {
    size_t count = strcspn(signature, ">");
    Typed promoted = operands[0];
    for (size_t i = 1; i < count; i++) {
        promoted = strchr("bk", signature[i]) ? promoted : promote(promoted, operands[i]);
    }
    switch (signature[count + 1]) {
    case 'p':
        return promoted.dtype;
    case 'f':
        return element_is_floating(promoted.dtype) ? promoted.dtype : ELEMENT_FLOAT32;
    case 's':
        return element_is_floating(operands[0].dtype) ? operands[0].dtype : ELEMENT_INT64;
    case 'b':
        return ELEMENT_BOOL;
    case 'k':
        return ELEMENT_INT64;
    case 't':
        return named;
    default:
        return operands[0].dtype;
    }
}
