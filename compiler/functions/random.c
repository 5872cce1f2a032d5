#include "compiler/functions/random.h"

#include <inttypes.h>

#include "compiler/functions/creation.h"
#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/formula.h"

/* What one random operation draws from. Both have the shape of its result. */
typedef struct {
    Tensor *key;
    Tensor *position;
} Stream;

static Stream open_stream(Builder *builder, const Layout *layout) {
    if (builder->failed) {
        return (Stream){builder->placeholder, builder->placeholder};
    }
    Tensor *key =
        emit_broadcast(builder, builder->methods->draw_key(builder, layout->device), layout);
    Layout line = {.device = layout->device, .rank = 1, .sizes = {layout_count(layout)}};
    Tensor *position = emit_positions(builder, &line, 0, DTYPE_INT64);
    return (Stream){key, view_reshape(builder, position, layout->rank, layout->sizes)};
}

static Tensor *uniform(Builder *builder, Stream stream, DType dtype) {
    Attributes attributes = {.dtype = dtype_widened(dtype)};
    return BUILD(builder, op_primitive(PRIMITIVE_UNIFORM), &attributes, stream.key,
                 stream.position);
}

Tensor *random_chances(Builder *builder, const Layout *like) {
    return uniform(builder, open_stream(builder, like), like->dtype);
}

/* A half type gets only as many bits as it holds, since rounding could give 1. */
static Tensor *draw_uniform(Builder *builder, const Layout *layout) {
    Tensor *values = random_chances(builder, layout);
    if (!dtype_is_half(layout->dtype)) {
        return values;
    }
    Tensor *steps =
        emit_scalar(builder, scalar_int(layout->dtype == DTYPE_FLOAT16 ? 2048 : 256), values);
    return FORMULA(builder, "x, steps -> floor(x * steps) / steps", values, steps);
}

/* The Box-Muller transform. The angles come from the negative positions. */
static Tensor *draw_normal(Builder *builder, const Layout *layout) {
    Stream stream = open_stream(builder, layout);
    Tensor *radius = uniform(builder, stream, layout->dtype);
    stream.position = emit_unary(builder, PRIMITIVE_NOT, stream.position);
    Tensor *angle = uniform(builder, stream, layout->dtype);
    return FORMULA(builder, "u, v -> sqrt(-2 * log(1 - u)) * cos(two_pi * v)", radius, angle);
}

enum {
    UNIFORM,
    NORMAL,
};

static Tensor *draw(Request *request, const Layout *layout) {
    Builder *builder = request->builder;
    check_dtype(request, layout->dtype, TAKES_FLOAT);
    Tensor *values = request->definition->which == NORMAL ? draw_normal(builder, layout)
                                                          : draw_uniform(builder, layout);
    values = with_strides_of(builder, emit_cast(builder, values, layout->dtype), layout);
    return finish_creation(request, values, 1);
}

static Tensor *draw_sized(Request *request) {
    Layout layout = layout_of_sizes(request, 0, 1, DTYPE_FLOAT32);
    return draw(request, &layout);
}

static Tensor *draw_like(Request *request) {
    Layout layout = layout_like_input(request, 1);
    return draw(request, &layout);
}

/* Two uniform numbers give 63 bits, so even the widest range is covered. */
static Tensor *random_bits(Builder *builder, const Layout *layout) {
    Stream stream = open_stream(builder, layout);
    Tensor *high = FORMULA(builder, "u -> u * 2147483648", uniform(builder, stream, DTYPE_FLOAT64));
    high = emit_cast(builder, high, DTYPE_INT64);
    stream.position = emit_unary(builder, PRIMITIVE_NOT, stream.position);
    Tensor *low = FORMULA(builder, "u -> u * 4294967296", uniform(builder, stream, DTYPE_FLOAT64));
    low = emit_cast(builder, low, DTYPE_INT64);
    return FORMULA(builder, "high, low -> high * 4294967296 + low", high, low);
}

/* `sizes` is the index of that argument, which the options follow. */
static Tensor *draw_integers(Request *request, Scalar low, Scalar high, int sizes) {
    Builder *builder = request->builder;
    Layout layout = layout_of_sizes(request, sizes, sizes + 1, DTYPE_INT64);
    Scalar range = scalar_compute(ARITHMETIC_SUB, high, low);
    if (!scalar_holds(range, RELATION_GT, scalar_int(0))) {
        return REFUSE(request,
                      "randint expects low to be less than high, by less than 2**63, but got "
                      "%" PRId64 " and %" PRId64,
                      low.value.integer, high.value.integer);
    }
    check_representable(request, argument_scalar(low), layout.dtype);
    check_representable(request,
                        argument_scalar(scalar_compute(ARITHMETIC_SUB, high, scalar_int(1))),
                        layout.dtype);
    Tensor *values =
        emit_with_scalar(builder, PRIMITIVE_FMOD, random_bits(builder, &layout), range);
    values = emit_with_scalar(builder, PRIMITIVE_ADD, values, low);
    return finish_creation(request, emit_cast(builder, values, layout.dtype), sizes + 1);
}

static Tensor *randint_below(Request *request) {
    return draw_integers(request, scalar_int(0), scalar_at(request, 0), 1);
}

static Tensor *randint_between(Request *request) {
    return draw_integers(request, scalar_at(request, 0), scalar_at(request, 1), 2);
}

Tensor *random_dropout(Request *request, Tensor *input, Scalar probability, bool training) {
    Builder *builder = request->builder;
    if (!scalar_holds(probability, RELATION_GE, scalar_int(0)) ||
        !scalar_holds(probability, RELATION_LE, scalar_int(1))) {
        return builder_fail(builder, "ValueError",
                            "dropout probability has to be between 0 and 1, but got %g",
                            scalar_real(probability));
    }
    if (!training || scalar_holds(probability, RELATION_EQ, scalar_int(0))) {
        return input;
    }
    check_dtype(request, input->layout.dtype, TAKES_FLOAT);
    Tensor *chance = random_chances(builder, &input->layout);
    Scalar kept = scalar_compute(ARITHMETIC_SUB, scalar_float(1), probability);
    Tensor *scale =
        emit_scalar(builder, scalar_compute(ARITHMETIC_DIV, scalar_float(1), kept), chance);
    Tensor *threshold = emit_scalar(builder, probability, chance);
    Tensor *result = FORMULA(builder, "x, chance, p, scale -> x * where(chance >= p, scale, 0)",
                             input, chance, threshold, scale);
    return with_strides_of(builder, emit_cast(builder, result, input->layout.dtype),
                           &input->layout);
}

static Argument manual_seed(Request *request) {
    if (!breaks_graph(request, "torch.manual_seed()")) {
        Scalar seed = scalar_at(request, 0);
        seed = scalar_compute(ARITHMETIC_TRUNCATE, seed, seed);
        context_seed(request->builder->context, (uint64_t)seed.value.integer);
    }
    return argument_none();
}

#define SIZED "ints... size" CREATION_OPTIONS
#define LIKE "Tensor input" CREATION_OPTIONS

static const Definition definitions[] = {
    {"rand", TORCH, SIZED, .tensor = draw_sized, .which = UNIFORM},
    {"randn", TORCH, SIZED, .tensor = draw_sized, .which = NORMAL},
    {"rand_like", TORCH, LIKE, .tensor = draw_like, .which = UNIFORM},
    {"randn_like", TORCH, LIKE, .tensor = draw_like, .which = NORMAL},
    {"randint", TORCH, "int high, ints size" CREATION_OPTIONS, .tensor = randint_below},
    {"randint", TORCH, "int low, int high, ints size" CREATION_OPTIONS, .tensor = randint_between},
    {"manual_seed", TORCH, "float seed", .value = manual_seed},
};

const Section random_section = SECTION("Random numbers", definitions);
