/* A product with its bias, and attention, each as one library call. */
#include "compiler/aten/parts.h"
#include "compiler/functions/matrix.h"
#include "compiler/ops/contraction.h"
#include "compiler/ops/library.h"

static bool adds_a_row(const Request *request) {
    const Layout *bias = &tensor_at(request, 0)->layout;
    const Layout *left = &tensor_at(request, 1)->layout;
    const Layout *right = &tensor_at(request, 2)->layout;
    return is_constant(request->arguments[3], 1) && is_constant(request->arguments[4], 1) &&
           bias->rank == 1 && left->rank == 2 && right->rank == 2 && !layout_is_empty(right) &&
           dtype_is_floating(bias->dtype) && left->dtype == bias->dtype &&
           right->dtype == bias->dtype && bias->device == DEVICE_CPU &&
           left->device == DEVICE_CPU && right->device == DEVICE_CPU &&
           size_holds(left->sizes[1], RELATION_EQ, right->sizes[0]) &&
           size_holds(bias->sizes[0], RELATION_EQ, right->sizes[1]);
}

static Tensor *addmm(Request *request) {
    Builder *builder = request->builder;
    if (!adds_a_row(request)) {
        return matrix_addmm(request);
    }
    Tensor *bias = emit_widen(builder, tensor_at(request, 0));
    Tensor *left = view_unsqueeze(builder, tensor_at(request, 1), 0);
    Tensor *right = view_unsqueeze(builder, tensor_at(request, 2), 0);
    return view_squeeze(builder, BUILD(builder, &op_matmul, NULL, left, right, bias), 1U);
}

/* ---- Attention ---- */

enum {
    QUERY,
    KEY,
    VALUE,
    MOST_OPERANDS = 7,

    /* These count from the argument `dropout_p`. */
    CAUSAL = 1,
    MASK,
    SCALE,
};

typedef struct {
    Attributes attributes;
    Tensor *operands[MOST_OPERANDS];
    int count;
    Tensor *mask;
    DType dtype;
} AttentionCall;

static bool heads_fit(Tensor *const *operands) {
    const Layout *query = &operands[QUERY]->layout;
    Layout key = operands[KEY]->layout;
    if (query->rank != 4 || key.rank != 4 || layout_is_empty(query) || layout_is_empty(&key) ||
        !same_shape(&key, &operands[VALUE]->layout)) {
        return false;
    }
    return size_holds(query->sizes[0], RELATION_EQ, key.sizes[0]) &&
           size_holds(query->sizes[3], RELATION_EQ, key.sizes[3]) &&
           size_holds(size_mod(query->sizes[1], key.sizes[1]), RELATION_EQ, 0);
}

static Tensor *mask_of(Request *request, Tensor *mask, Tensor *const *operands) {
    if (!mask || !supports(request, dtype_is_floating(mask->layout.dtype), "a mask of bools")) {
        return NULL;
    }
    Layout scores = operands[QUERY]->layout;
    scores.sizes[3] = operands[KEY]->layout.sizes[2];
    check_expandable(request, &mask->layout, &scores);
    return operand_as(request->builder, argument_tensor(mask), DTYPE_FLOAT32, &scores);
}

/* The query is the argument `first`, and the settings start at `settings`. */
static AttentionCall read_attention(Request *request, int first, int settings) {
    AttentionCall call = {.count = VALUE + 1, .dtype = tensor_at(request, first)->layout.dtype};
    for (int i = QUERY; i <= VALUE; i++) {
        const Layout *layout = &tensor_at(request, first + i)->layout;
        supports(request,
                 dtype_widened(layout->dtype) == DTYPE_FLOAT32 && layout->device == DEVICE_CPU,
                 "that dtype or device");
        call.operands[i] = emit_widen(request->builder, tensor_at(request, first + i));
    }
    supports(request, is_constant(request->arguments[settings], 0), "dropout");
    if (!supports(request, heads_fit(call.operands), "that shape of heads")) {
        return call;
    }
    Scalar width = scalar_from_size(call.operands[QUERY]->layout.sizes[3]);
    Scalar usual = scalar_compute(ARITHMETIC_DIV, scalar_int(1),
                                  scalar_compute(ARITHMETIC_SQRT, width, width));
    call.attributes.scalar =
        is_given(request, settings + SCALE) ? scalar_at(request, settings + SCALE) : usual;
    call.attributes.is_causal = flag_at(request, settings + CAUSAL);
    call.mask = mask_of(request, tensor_at(request, settings + MASK), call.operands);
    return call;
}

static Tensor *build_attention(Builder *builder, const Op *op, AttentionCall *call) {
    if (call->mask) {
        call->operands[call->count++] = call->mask;
    }
    return build(builder, op, call->operands, call->count, &call->attributes);
}

/* With its heads before its positions, as the call's own result has them. */
static Tensor *side_result(Builder *builder, Tensor *call, int index, Size positions,
                           Size features) {
    const Size *sizes = call->layout.sizes;
    Attributes side = {DTYPE_FLOAT32, .rank = 4, .result_index = index,
                       .sizes = {sizes[0], positions, sizes[1], features}};
    return view_transpose(builder, BUILD(builder, &op_side_result, &side, call), 1, 2);
}

static Argument attention(Request *request) {
    Builder *builder = request->builder;
    AttentionCall call = read_attention(request, 0, 3);
    Tensor *result = build_attention(builder, &op_attention, &call);
    Tensor *log_totals = side_result(builder, result, 0, result->layout.sizes[2], 1);
    log_totals = view_squeeze(builder, log_totals, 1U << 3);
    return TUPLE(request, emit_cast(builder, result, call.dtype), log_totals);
}

/* A gradient for each of the query's heads, summed over those that share a key. */
static Tensor *shared_gradient(Builder *builder, Tensor *call, int index, const Layout *key) {
    Tensor *gradient = side_result(builder, call, index, key->sizes[2], key->sizes[3]);
    Size heads = call->layout.sizes[1];
    if (builder->failed || size_holds(heads, RELATION_EQ, key->sizes[1])) {
        return gradient;
    }
    Size grouped[] = {key->sizes[0], key->sizes[2], key->sizes[1],
                      size_settle(size_div(heads, key->sizes[1])), key->sizes[3]};
    gradient = view_reshape(builder, view_transpose(builder, gradient, 1, 2), 5, grouped);
    gradient =
        view_squeeze(builder, emit_reduce(builder, REDUCTION_SUM, gradient, 1U << 3), 1U << 3);
    return view_transpose(builder, gradient, 1, 2);
}

static Argument attention_backward(Request *request) {
    Builder *builder = request->builder;
    AttentionCall call = read_attention(request, 1, 6);
    Tensor *gradient = emit_cast(builder, tensor_at(request, 0), DTYPE_FLOAT32);
    Tensor *result = emit_cast(builder, tensor_at(request, 4), DTYPE_FLOAT32);
    Tensor *log_totals = emit_cast(builder, tensor_at(request, 5), DTYPE_FLOAT32);
    const Layout *query = &call.operands[QUERY]->layout;
    Layout rows = *query;
    rows.rank = 3;
    if (!supports(request,
                  same_shape(&gradient->layout, query) && same_shape(&result->layout, query) &&
                      same_shape(&log_totals->layout, &rows),
                  "that shape of gradient")) {
        return argument_none();
    }
    call.operands[call.count++] = gradient;
    call.operands[call.count++] = view_unsqueeze(builder, log_totals, 3);
    call.operands[call.count++] =
        FORMULA_OVER(builder, 1U << 3, "g, y -> sum(g * y)", gradient, result);
    Tensor *results[3] = {build_attention(builder, &op_attention_backward, &call)};
    for (int i = KEY; i <= VALUE; i++) {
        results[i] = shared_gradient(builder, results[QUERY], i - KEY, &call.operands[KEY]->layout);
    }
    for (int i = QUERY; i <= VALUE; i++) {
        results[i] = emit_cast(builder, results[i], call.dtype);
    }
    return tuple_of(request, results, COUNT(results));
}

#define OPERANDS "Tensor query, Tensor key, Tensor value, "
#define SETTINGS                                                                                   \
    "float dropout_p=0.0, bool is_causal=False, *, Tensor? attn_mask=None, float? scale=None"

static const Definition definitions[] = {
    {"addmm", ATEN, "Tensor input, Tensor mat1, Tensor mat2, *, Number beta=1, Number alpha=1",
     .tensor = addmm},
    {"_scaled_dot_product_flash_attention_for_cpu", ATEN, OPERANDS SETTINGS, .value = attention},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", ATEN,
     "Tensor grad, " OPERANDS "Tensor out, Tensor logsumexp, " SETTINGS,
     .value = attention_backward},
};

const Section aten_products = SECTION("Products", definitions);
