#include "compiler/ops/emit.h"

#include "compiler/ops/view.h"

Size reduced_count(const Layout *layout, DimSet dims) {
    Size count = 1;
    for (int dim = 0; dim < layout->rank; dim++) {
        if (dims >> dim & 1) {
            count = size_mul(count, layout->sizes[dim]);
        }
    }
    return count;
}

static Layout broadcast_shape(Tensor *const *operands, int count) {
    Layout shape = {0};
    for (int i = 0; i < count; i++) {
        shape.rank = operands[i]->layout.rank > shape.rank ? operands[i]->layout.rank : shape.rank;
    }
    for (int dim = 0; dim < shape.rank; dim++) {
        shape.sizes[dim] = 1;
        for (int i = 0; i < count && shape.sizes[dim] == 1; i++) {
            int own = dim - (shape.rank - operands[i]->layout.rank);
            shape.sizes[dim] = own < 0 ? 1 : operands[i]->layout.sizes[own];
        }
    }
    return shape;
}

Tensor *emit_primitive(Builder *builder, Primitive primitive, Tensor *const *operands) {
    int count = primitive_info[primitive].operand_count;
    Layout shape = broadcast_shape(operands, count);
    Tensor *expanded[PRIMITIVE_MAX_OPERANDS];
    for (int i = 0; i < count; i++) {
        expanded[i] = emit_broadcast(builder, operands[i], &shape);
    }
    return build(builder, op_primitive(primitive), expanded, count, NULL);
}

Tensor *emit_binary(Builder *builder, Primitive primitive, Tensor *left, Tensor *right) {
    return emit_primitive(builder, primitive, (Tensor *[PRIMITIVE_MAX_OPERANDS]){left, right});
}

Tensor *emit_where(Builder *builder, Tensor *condition, Tensor *chosen, Tensor *other) {
    return emit_primitive(builder, PRIMITIVE_WHERE, (Tensor *[]){condition, chosen, other});
}

Tensor *emit_unary(Builder *builder, Primitive primitive, Tensor *operand) {
    return BUILD(builder, op_primitive(primitive), NULL, operand);
}

Tensor *emit_with_scalar(Builder *builder, Primitive primitive, Tensor *left, Scalar right) {
    return emit_binary(builder, primitive, left, emit_scalar(builder, right, left));
}

Tensor *emit_scalar(Builder *builder, Scalar value, const Tensor *like) {
    return build_constant(builder, value, like->layout.dtype, &like->layout);
}

Tensor *emit_cast(Builder *builder, Tensor *tensor, DType dtype) {
    if (tensor->layout.dtype == dtype) {
        return tensor;
    }
    return BUILD(builder, op_primitive(PRIMITIVE_CAST), &(Attributes){.dtype = dtype}, tensor);
}

Tensor *emit_widen(Builder *builder, Tensor *tensor) {
    return emit_cast(builder, tensor, dtype_widened(tensor->layout.dtype));
}

Tensor *emit_broadcast(Builder *builder, Tensor *tensor, const Layout *like) {
    bool grows = tensor->layout.rank != like->rank;
    for (int dim = 0; dim < like->rank; dim++) {
        grows |= tensor->layout.sizes[dim] == 1 && like->sizes[dim] != 1;
    }
    return grows ? view_expand(builder, tensor, like->rank, like->sizes) : tensor;
}

Tensor *emit_reduce(Builder *builder, Reduction reduction, Tensor *tensor, DimSet dims) {
    if (dims == 0) {
        return tensor;
    }
    return BUILD(builder, op_reduction(reduction), &(Attributes){.dims = dims}, tensor);
}

static Tensor *count_along(Builder *builder, const Layout *like, int dim, DType dtype,
                           bool is_short) {
    Attributes line = {.dtype = dtype, .device = like->device, .is_short = is_short, .rank = 1};
    line.sizes[0] = like->sizes[dim];
    Tensor *positions = build(builder, &op_iota, NULL, 0, &line);
    if (like->rank == 1) {
        return positions;
    }

    Size sizes[MAX_RANK];
    for (int i = 0; i < like->rank; i++) {
        sizes[i] = i == dim ? like->sizes[dim] : 1;
    }
    return view_reshape(builder, positions, like->rank, sizes);
}

Tensor *emit_positions(Builder *builder, const Layout *like, int dim, DType dtype) {
    return count_along(builder, like, dim, dtype, false);
}

Tensor *emit_guarded_positions(Builder *builder, const Layout *like, int dim) {
    bool is_short = size_holds(like->sizes[dim], RELATION_LE, SHORT_IOTA_LIMIT);
    return count_along(builder, like, dim, DTYPE_INT64, is_short);
}
