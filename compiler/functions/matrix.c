#include "compiler/functions/matrix.h"

#include <math.h>

#include "compiler/functions/operands.h"
#include "compiler/functions/random.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/composites.h"
#include "compiler/ops/formula.h"
#include "compiler/ops/library.h"

static Size size_from_end(const Tensor *tensor, int distance) {
    return tensor->layout.sizes[tensor->layout.rank - distance];
}

static Layout batch_shape(const Tensor *matrices) {
    Layout batch = matrices->layout;
    batch.rank -= 2;
    return batch;
}

static Layout with_matrix(Layout batch, Size rows, Size columns) {
    batch.sizes[batch.rank++] = rows;
    batch.sizes[batch.rank++] = columns;
    return batch;
}

/* Broadcasts the matrices to the batch, and makes that one dimension. */
static Tensor *as_one_batch(Builder *builder, Tensor *matrices, const Layout *batch) {
    Size sizes[] = {layout_count(batch), size_from_end(matrices, 2), size_from_end(matrices, 1)};
    Layout full = with_matrix(*batch, sizes[1], sizes[2]);
    matrices = emit_broadcast(builder, matrices, &full);
    return full.rank == 3 ? matrices : view_reshape(builder, matrices, 3, sizes);
}

/* Both have at least two dimensions. The result has three, and the elements of `shape`. */
static Tensor *multiply_batches(Request *request, Tensor *left, Tensor *right, Layout *shape) {
    Builder *builder = request->builder;
    Layout batch = batch_shape(left);
    Layout right_batch = batch_shape(right);
    broadcast_with(request, &batch, &right_batch);
    *shape = with_matrix(batch, size_from_end(left, 2), size_from_end(right, 1));
    if (builder->failed) {
        return builder->placeholder;
    }

    if (right_batch.rank == 0) {
        /* One tall product is faster than many short ones, and its gradient needs no sum. */
        Size rows = size_mul(layout_count(&batch), size_from_end(left, 2));
        left = view_reshape(builder, left, 3, (Size[]){1, rows, size_from_end(left, 1)});
        right = view_unsqueeze(builder, right, 0);
    } else {
        left = as_one_batch(builder, left, &batch);
        right = as_one_batch(builder, right, &batch);
    }
    return BUILD(builder, &op_matmul, NULL, left, right);
}

static Tensor *product(Request *request, Tensor *left, Tensor *right) {
    Builder *builder = request->builder;
    const Layout *a = &left->layout;
    const Layout *b = &right->layout;
    check_same_dtype(request, a, b);
    check_same_device(request, a, b);
    check_dtype(request, a->dtype, TAKES_NUMBER);
    if (a->rank == 0 || b->rank == 0 ||
        !size_holds(size_from_end(left, 1), RELATION_EQ,
                    size_from_end(right, b->rank > 1 ? 2 : 1))) {
        return REFUSE(request, "%s: the shapes %s and %s cannot be multiplied",
                      request->definition->name, shape_text(request, a), shape_text(request, b));
    }
    left = a->rank == 1 ? view_unsqueeze(builder, left, 0) : left;
    right = b->rank == 1 ? view_unsqueeze(builder, right, 1) : right;
    if (builder->failed) {
        return builder->placeholder;
    }

    Layout shape;
    Tensor *result = multiply_batches(request, left, right, &shape);
    if (a->rank == 1) {
        shape.sizes[shape.rank - 2] = shape.sizes[shape.rank - 1];
    }
    shape.rank -= (a->rank == 1) + (b->rank == 1);
    return view_reshape(builder, result, shape.rank, shape.sizes);
}

static Tensor *matmul(Request *request) {
    return product(request, tensor_at(request, 0), tensor_at(request, 1));
}

/* A product of two tensors of just that rank, with no broadcasting. */
static Tensor *strict_product(Request *request, Tensor *left, Tensor *right, int rank) {
    if (left->layout.rank != rank || right->layout.rank != rank ||
        (rank == 3 && !size_holds(left->layout.sizes[0], RELATION_EQ, right->layout.sizes[0]))) {
        return REFUSE(request, "%s needs two %s, but got the shapes %s and %s",
                      request->definition->name,
                      rank == 2 ? "matrices" : "batches of as many matrices",
                      shape_text(request, &left->layout), shape_text(request, &right->layout));
    }
    return product(request, left, right);
}

static Tensor *product_of_rank(Request *request) {
    return strict_product(request, tensor_at(request, 0), tensor_at(request, 1),
                          request->definition->which);
}

static Tensor *addend_for(Request *request, int index, const Tensor *sum) {
    const Layout *addend = &tensor_at(request, index)->layout;
    check_same_dtype(request, addend, &sum->layout);
    check_same_device(request, addend, &sum->layout);
    check_expandable(request, addend, &sum->layout);
    return operand_as(request->builder, request->arguments[index], addend->dtype, &sum->layout);
}

Tensor *matrix_addmm(Request *request) {
    Builder *builder = request->builder;
    Tensor *sum = strict_product(request, tensor_at(request, 1), tensor_at(request, 2), 2);
    DType dtype = sum->layout.dtype;
    Tensor *addend = addend_for(request, 0, sum);
    if (!is_constant(request->arguments[4], 1)) {
        sum = FORMULA(builder, "x, alpha -> x * alpha", sum, setting_at(request, 4, sum));
    }
    if (!is_constant(request->arguments[3], 1)) {
        /* With a beta of 0, not even a NaN in the input counts. */
        addend = FORMULA(builder, "x, beta -> where(beta == 0, 0, x * beta)", addend,
                         setting_at(request, 3, addend));
    }
    return emit_cast(builder, FORMULA(builder, "x, y -> x + y", sum, addend), dtype);
}

static Tensor *linear(Request *request) {
    Builder *builder = request->builder;
    Tensor *weight = tensor_at(request, 1);
    if (weight->layout.rank > 2) {
        return REFUSE(request,
                      "linear needs a weight of at most 2 dimensions, but got the shape %s",
                      shape_text(request, &weight->layout));
    }
    weight = weight->layout.rank == 2 ? view_transpose(builder, weight, 0, 1) : weight;
    Tensor *result = product(request, tensor_at(request, 0), weight);
    if (!is_given(request, 2)) {
        return result;
    }
    return emit_binary(builder, PRIMITIVE_ADD, result, addend_for(request, 2, result));
}

/* ---- Attention ---- */

enum {
    QUERY,
    KEY,
    VALUE,
    MASK,
    DROPOUT,
    CAUSAL,
    SCALE,
    GROUPED,
};

/* With enable_gqa, repeats each head of the keys or values for its group of query heads. */
static Tensor *attention_operand(Request *request, int index) {
    Builder *builder = request->builder;
    const Tensor *query = tensor_at(request, QUERY);
    Tensor *operand = emit_widen(builder, tensor_at(request, index));
    if (index == QUERY || !flag_at(request, GROUPED)) {
        return operand;
    }
    if (query->layout.rank < 3 || operand->layout.rank < 3 || size_from_end(operand, 3) == 0 ||
        !size_holds(size_mod(size_from_end(query, 3), size_from_end(operand, 3)), RELATION_EQ, 0)) {
        return REFUSE(request,
                      "Number of heads in key and value must divide the number of heads in "
                      "query");
    }
    int heads = operand->layout.rank - 3;
    Layout shape = operand->layout;
    shape.sizes[heads] = size_from_end(query, 3);
    Size group = size_settle(size_div(shape.sizes[heads], operand->layout.sizes[heads]));

    Tensor *single = view_unsqueeze(builder, operand, heads + 1);
    Layout repeated = single->layout;
    repeated.sizes[heads + 1] = group;
    return view_reshape(builder, emit_broadcast(builder, single, &repeated), shape.rank,
                        shape.sizes);
}

static Tensor *mask_scores(Request *request, Tensor *scores) {
    Builder *builder = request->builder;
    const Layout *layout = &scores->layout;
    Tensor *mask = tensor_at(request, MASK);
    if (flag_at(request, CAUSAL)) {
        Tensor *row = emit_guarded_positions(builder, layout, layout->rank - 2);
        Tensor *column = emit_guarded_positions(builder, layout, layout->rank - 1);
        scores = FORMULA(builder, "x, row, column -> x + where(column <= row, 0, -inf)", scores,
                         row, column);
    }
    if (!mask) {
        return scores;
    }

    check_same_device(request, layout, &mask->layout);
    check_expandable(request, &mask->layout, layout);
    if (mask->layout.dtype == DTYPE_BOOL) {
        return FORMULA(builder, "x, keep -> x + where(keep, 0, -inf)", scores, mask);
    }
    if (mask->layout.dtype != DTYPE_FLOAT32) {
        check_same_dtype(request, &tensor_at(request, QUERY)->layout, &mask->layout);
    }
    return emit_binary(builder, PRIMITIVE_ADD, scores, setting_at(request, MASK, scores));
}

static Tensor *attention(Request *request) {
    Builder *builder = request->builder;
    const Layout *query = &tensor_at(request, QUERY)->layout;
    check_dtype(request, query->dtype, TAKES_FLOAT);
    Tensor *operands[3];
    for (int i = QUERY; i <= VALUE; i++) {
        const Layout *layout = &tensor_at(request, i)->layout;
        check_same_dtype(request, query, layout);
        if (layout->rank < 2) {
            REFUSE(request, "attention needs at least 2 dimensions, but got the shape %s",
                   shape_text(request, layout));
        }
        operands[i] = attention_operand(request, i);
    }
    if (builder->failed) {
        return builder->placeholder;
    }

    if (!is_given(request, SCALE)) {
        Size features = size_from_end(operands[QUERY], 1);
        Scalar width = scalar_from_size(features == 0 ? 1 : features);
        Scalar root = scalar_compute(ARITHMETIC_SQRT, width, width);
        request->arguments[SCALE] =
            argument_scalar(scalar_compute(ARITHMETIC_DIV, scalar_int(1), root));
    }
    int last = operands[KEY]->layout.rank - 1;
    Tensor *scores =
        product(request, operands[QUERY], view_transpose(builder, operands[KEY], last - 1, last));
    scores = emit_binary(builder, PRIMITIVE_MUL, scores, setting_at(request, SCALE, scores));
    if (builder->failed) {
        return builder->placeholder;
    }

    Attributes over = {.dims = 1U << (scores->layout.rank - 1)};
    scores = mask_scores(request, scores);
    Tensor *weights = BUILD(builder, op_composite(COMPOSITE_MASKED_SOFTMAX), &over, scores);
    weights = random_dropout(request, weights, scalar_at(request, DROPOUT), true);
    return emit_cast(builder, product(request, weights, operands[VALUE]), query->dtype);
}

static const Definition definitions[] = {
    {"matmul", ANYWHERE, "Tensor input, Tensor other", .tensor = matmul},
    {"mm", ANYWHERE, "Tensor input, Tensor mat2", .tensor = product_of_rank, .which = 2},
    {"bmm", ANYWHERE, "Tensor input, Tensor mat2", .tensor = product_of_rank, .which = 3},
    {"addmm", ALL_FORMS | LINEAR,
     "Tensor input, Tensor mat1, Tensor mat2, *, Number beta=1, Number alpha=1",
     .tensor = matrix_addmm},
    {"linear", FUNCTIONAL, "Tensor input, Tensor weight, Tensor? bias=None", .tensor = linear},
    {"scaled_dot_product_attention", FUNCTIONAL,
     "Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None, float dropout_p=0.0, "
     "bool is_causal=False, *, Number? scale=None, bool enable_gqa=False",
     .tensor = attention},
};

const Section matrix_section = SECTION("Matrices", definitions);
