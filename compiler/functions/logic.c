/* Comparisons, and logic on truth values and on bits. */
#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"

typedef struct {
    Tensor *left;
    Tensor *right;
    Layout layout;
} Pair;

static Pair pair_in(Request *request, Layout layout) {
    Pair pair = {.layout = layout};
    pair.left = operand_as(request->builder, request->arguments[0], layout.dtype, &layout);
    pair.right = operand_as(request->builder, request->arguments[1], layout.dtype, &layout);
    return pair;
}

static Pair promoted_pair(Request *request) {
    Layout layout = common_layout(request, request->arguments, 2);
    check_dtype(request, layout.dtype, primitive_info[request->definition->which].takes);
    return pair_in(request, layout);
}

static Tensor *binary(Request *request) {
    Pair pair = promoted_pair(request);
    return emit_binary(request->builder, request->definition->which, pair.left, pair.right);
}

/* Gives the result the strides that a primitive on the pair would have. */
static Tensor *with_strides_of_pair(Builder *builder, Tensor *result, const Pair *pair) {
    if (builder->failed) {
        return result;
    }
    Layout wanted;
    op_infer(op_primitive(PRIMITIVE_LT), &(Attributes){0},
             (const Layout *[]){&pair->left->layout, &pair->right->layout}, 2, &wanted);
    return with_strides_of(builder, result, &wanted);
}

/* `>` and `>=` are `<` and `<=` turned round, but the left operand still decides the strides. */
static Tensor *mirrored(Request *request) {
    Builder *builder = request->builder;
    Pair pair = promoted_pair(request);
    Tensor *result = emit_binary(builder, request->definition->which, pair.right, pair.left);
    return with_strides_of_pair(builder, result, &pair);
}

static Tensor *logical(Request *request) {
    Builder *builder = request->builder;
    Layout layout = common_layout(request, request->arguments, 2);
    Tensor *left = operand_as(builder, request->arguments[0], DTYPE_BOOL, &layout);
    Tensor *right = operand_as(builder, request->arguments[1], DTYPE_BOOL, &layout);
    Tensor *result = emit_binary(builder, request->definition->which, left, right);
    if (!layout_repeats(&tensor_at(request, 0)->layout) &&
        !layout_repeats(&tensor_at(request, 1)->layout)) {
        return result;
    }

    /* The cast to bool made an expanded operand dense, which gave it too much say. */
    Pair pair = pair_in(request, layout);
    return with_strides_of_pair(builder, result, &pair);
}

static Tensor *logical_not(Request *request) {
    Tensor *truth = emit_cast(request->builder, tensor_at(request, 0), DTYPE_BOOL);
    return emit_unary(request->builder, PRIMITIVE_NOT, truth);
}

static Tensor *bitwise_not(Request *request) {
    check_dtype(request, tensor_at(request, 0)->layout.dtype, TAKES_BITS);
    return emit_unary(request->builder, PRIMITIVE_NOT, tensor_at(request, 0));
}

#define FORMS (ALL_FORMS | LINEAR)
#define COMPARES (FORMS | FLAT)
#define COMPARED "Tensor input, Operand other"
#define TENSORS "Tensor input, Tensor other"
#define OPERANDS "Operand input, Operand other"

static const Definition definitions[] = {
    {"eq", COMPARES, COMPARED, .tensor = binary, .which = PRIMITIVE_EQ},
    {"ne", COMPARES, COMPARED, .tensor = binary, .which = PRIMITIVE_NE},
    {"lt", COMPARES, COMPARED, .tensor = binary, .which = PRIMITIVE_LT},
    {"le", COMPARES, COMPARED, .tensor = binary, .which = PRIMITIVE_LE},
    {"gt", COMPARES, COMPARED, .tensor = mirrored, .which = PRIMITIVE_LT},
    {"ge", COMPARES, COMPARED, .tensor = mirrored, .which = PRIMITIVE_LE},
    {"logical_and", FORMS, TENSORS, .tensor = logical, .which = PRIMITIVE_AND},
    {"logical_or", FORMS, TENSORS, .tensor = logical, .which = PRIMITIVE_OR},
    {"logical_not", FORMS, "Tensor input", .tensor = logical_not},
    {"bitwise_and", FORMS, OPERANDS, .tensor = binary, .which = PRIMITIVE_AND},
    {"bitwise_or", FORMS, OPERANDS, .tensor = binary, .which = PRIMITIVE_OR},
    {"bitwise_xor", FORMS, OPERANDS, .tensor = binary, .which = PRIMITIVE_XOR},
    {"bitwise_not", FORMS, "Tensor input", .tensor = bitwise_not},
};

const Section logic_section = SECTION("Comparison and logic", definitions);
