#include "compiler/tensor/attributes.h"

#include <string.h>

Attributes attributes_evaluate(const Attributes *attributes, const Number *slots) {
    Attributes concrete = *attributes;
    for (int i = 0; i < MAX_RANK; i++) {
        concrete.sizes[i] = size_evaluate(attributes->sizes[i], slots);
    }
    concrete.scalar = scalar_evaluate(attributes->scalar, slots);
    return concrete;
}

/* Field by field, so that the padding stays zero. */
void attributes_canonicalize(const Attributes *attributes, Attributes *key) {
    memset(key, 0, sizeof *key);
    key->dtype = attributes->dtype;
    key->device = attributes->device;
    key->dim = attributes->dim;
    key->dims = attributes->dims;
    key->rank = attributes->rank;
    key->rounding = attributes->rounding;
    key->reduction = attributes->reduction;
    key->input_name = attributes->input_name;
    key->reversed = attributes->reversed;
    key->is_causal = attributes->is_causal;
    key->is_short = attributes->is_short;
    key->overwrites_input = attributes->overwrites_input;
    key->window = attributes->window;
    key->external = attributes->external;
    for (int i = 0; i < MAX_RANK; i++) {
        key->sizes[i] = size_resolve(attributes->sizes[i]);
    }
    Scalar scalar = scalar_resolve(attributes->scalar);
    key->scalar.kind = scalar.kind;
    key->scalar.value = scalar.value;
    key->scalar.expression = scalar.expression;
}
