/* What the files of this folder share. */
#pragma once

#include "compiler/functions/operands.h"
#include "compiler/ops/formula.h"

extern const Section aten_pointwise;
extern const Section aten_movement;
extern const Section aten_indexing;
extern const Section aten_scattering;
extern const Section aten_norms;
extern const Section aten_pooling;
extern const Section aten_products;
extern const Section aten_convolution;

/* Leaves the call to the host unless the condition holds. Returns whether the call can go on. */
static inline bool supports(Request *request, bool condition, const char *otherwise) {
    if (!condition) {
        builder_fail(request->builder, "NotImplementedError", "aten.%s: %s is not supported",
                     request->definition->name, otherwise);
    }
    return !request->builder->failed;
}

/* A tuple of results. NULL is None. */
static inline Argument tuple_of(Request *request, Tensor *const *tensors, size_t count) {
    Argument *items = ARENA_ARRAY(request->arena, Argument, count);
    for (size_t i = 0; i < count; i++) {
        items[i] = argument_tensor(tensors[i]);
    }
    return argument_items(ARGUMENT_TUPLE, items, count);
}

#define TUPLE(request, ...)                                                                        \
    tuple_of((request), (Tensor *[]){__VA_ARGS__}, COUNT(((Tensor *[]){__VA_ARGS__})))

/* The item of an `ints` argument for one of several dimensions, for all of which one item may
 * stand. `otherwise` if the argument is empty. */
static inline int64_t int_for_dim(const Request *request, int index, int dim, int64_t otherwise) {
    Argument list = request->arguments[index];
    if (list.count == 0) {
        return otherwise;
    }
    return scalar_fix(list.items[(size_t)dim < list.count ? dim : 0].scalar).value.integer;
}

/* Whether an `output_mask` argument asks for that result. */
static inline bool is_wanted(const Request *request, int index, size_t result) {
    Argument mask = request->arguments[index];
    return argument_is_sequence(mask) && result < mask.count &&
           mask.items[result].kind == ARGUMENT_SCALAR && mask.items[result].scalar.value.integer;
}

/* A 0-d tensor for a formula, which broadcasts, with the dtype and device of `like`. */
static inline Tensor *number_like(Builder *builder, Scalar value, const Tensor *like) {
    return build_constant(builder, value, dtype_widened(like->layout.dtype),
                          &(Layout){.device = like->layout.device});
}

/* The tensor, which has one dimension, along `dim` of `rank` dimensions. */
static inline Tensor *line_along(Builder *builder, Tensor *line, int rank, int dim) {
    Size sizes[MAX_RANK];
    for (int i = 0; i < rank; i++) {
        sizes[i] = i == dim ? layout_count(&line->layout) : 1;
    }
    return view_reshape(builder, line, rank, sizes);
}

static inline Tensor *unpermuted(Builder *builder, Tensor *tensor, const int *order) {
    int inverse[MAX_RANK] = {0};
    for (int dim = 0; dim < tensor->layout.rank; dim++) {
        inverse[order[dim]] = dim;
    }
    return builder->failed ? tensor : view_permute(builder, tensor, inverse);
}
