/* F.embedding: a lookup of rows, and its options. */
#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/functions/selection.h"
#include "compiler/ops/alias.h"
#include "compiler/ops/composites.h"
#include "compiler/ops/formula.h"
#include "compiler/ops/library.h"

enum {
    INDICES,
    TABLE,
    PADDING,
    MAX_NORM,
    NORM_TYPE,
    BY_FREQUENCY,
    SPARSE,
};

/* How often the index names each row of the table, as a column. */
static Tensor *count_uses(Builder *builder, const Layout *table, Tensor *index) {
    Tensor *column = view_reshape(builder, index, 2, (Size[]){layout_count(&index->layout), 1});
    Tensor *ones = build_constant(builder, scalar_int(1), DTYPE_FLOAT32, &column->layout);
    Attributes rows = {.rank = 2, .sizes = {table->sizes[0], 1}};
    return BUILD(builder, &op_scatter, &rows, ones, column);
}

/* Shrinks, in the table itself, each row that is about to be read and is longer than max_norm. */
static void limit_norms(Request *request, Tensor *index) {
    Builder *builder = request->builder;
    Tensor *table = tensor_at(request, TABLE);
    check_dtype(request, table->layout.dtype, TAKES_FLOAT);
    bool grad_enabled = builder->grad_enabled;
    builder->grad_enabled = false;

    Tensor *uses = count_uses(builder, &table->layout, index);
    Tensor *order = setting_at(request, NORM_TYPE, table);
    Tensor *norm = FORMULA_OVER(
        builder, 1U << 1, "x, p -> where(p == inf, amax(abs(x)), pow(sum(pow(abs(x), p)), 1 / p))",
        table, order);
    Tensor *limit = setting_at(request, MAX_NORM, table);
    Tensor *limited = FORMULA(builder,
                              "x, uses, norm, limit ->"
                              "where(uses > 0 & norm > limit, x * (limit / (norm + 0.0000001)), x)",
                              table, uses, norm, limit);
    alias_write(builder, table, emit_cast(builder, limited, table->layout.dtype));
    builder->grad_enabled = grad_enabled;
}

static Scalar padding_row(Request *request) {
    Size count = tensor_at(request, TABLE)->layout.sizes[0];
    Size row = scalar_to_size(scalar_at(request, PADDING));
    row = size_holds(row, RELATION_LT, 0) ? size_add(row, count) : row;
    if (size_holds(row, RELATION_LT, 0) || size_holds(row, RELATION_GE, count)) {
        builder_fail(request->builder, "AssertionError",
                     "Padding_idx must be within num_embeddings");
    }
    return scalar_from_size(row);
}

/* The padding row gets no gradient, and with scale_grad_by_freq a row gets the mean of its uses'.
 */
static Tensor *share_gradient(Request *request, Tensor *rows, Tensor *index, Scalar padding) {
    Builder *builder = request->builder;
    const Layout *table = &tensor_at(request, TABLE)->layout;
    Tensor *column = view_unsqueeze(builder, index, index->layout.rank);
    Tensor *shares = flag_at(request, BY_FREQUENCY)
                         ? select_slices(builder, count_uses(builder, table, index), 0, index)
                         : build_constant(builder, scalar_int(1), DTYPE_FLOAT32, &column->layout);
    Tensor *is_padding = emit_with_scalar(builder, PRIMITIVE_EQ, column, padding);
    shares =
        FORMULA(builder, "shares, is_padding -> where(is_padding, 0, shares)", shares, is_padding);
    shares =
        operand_as(builder, argument_tensor(shares), dtype_widened(table->dtype), &rows->layout);
    return BUILD(builder, op_composite(COMPOSITE_SHARE_GRADIENT), NULL, rows, shares);
}

static Tensor *embedding(Request *request) {
    Tensor *table = tensor_at(request, TABLE);
    if (table->layout.rank != 2) {
        return REFUSE(request, "embedding's weight must be 2-D, but has shape %s",
                      shape_text(request, &table->layout));
    }
    check_dense_gradient(request, SPARSE);
    Tensor *index = index_at(request, INDICES, table);
    Scalar padding = is_given(request, PADDING) ? padding_row(request) : scalar_int(-1);
    if (is_given(request, MAX_NORM)) {
        limit_norms(request, index);
    }
    Tensor *rows = select_slices(request->builder, table, 0, index);
    bool is_plain = !is_given(request, PADDING) && !flag_at(request, BY_FREQUENCY);
    return is_plain || !rows->requires_grad ? rows : share_gradient(request, rows, index, padding);
}

static const Definition definitions[] = {
    {"embedding", FUNCTIONAL,
     "Tensor input, Tensor weight, int? padding_idx=None, Number? max_norm=None, "
     "Number norm_type=2.0, bool scale_grad_by_freq=False, bool sparse=False",
     .tensor = embedding},
};

const Section embedding_section = SECTION("Embeddings", definitions);
