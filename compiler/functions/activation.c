/* Activation functions. Their formulas are in composites.c. */
#include "compiler/functions/operands.h"
#include "compiler/functions/random.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/composites.h"

/* The input is followed by that many settings. */
static Tensor *activate(Request *request, Composite composite, int setting_count, unsigned takes) {
    Tensor *operands[3] = {tensor_at(request, 0)};
    check_dtype(request, operands[0]->layout.dtype, takes);
    for (int i = 1; i <= setting_count; i++) {
        operands[i] = setting_at(request, i, operands[0]);
    }
    return build(request->builder, op_composite(composite), operands, 1 + setting_count, NULL);
}

static Tensor *plain(Request *request) {
    return activate(request, request->definition->which, 0, TAKES_FLOAT);
}

static Tensor *with_setting(Request *request) {
    return activate(request, request->definition->which, 1, TAKES_FLOAT);
}

static Tensor *relu(Request *request) {
    return activate(request, COMPOSITE_RELU, 0, TAKES_NUMBER);
}

static Tensor *softplus(Request *request) {
    return activate(request, COMPOSITE_SOFTPLUS, 2, TAKES_FLOAT);
}

static Tensor *hardtanh(Request *request) {
    const Argument *bounds = &request->arguments[1];
    if (bounds[0].kind == ARGUMENT_SCALAR && bounds[1].kind == ARGUMENT_SCALAR &&
        scalar_holds(bounds[0].scalar, RELATION_GT, bounds[1].scalar)) {
        return builder_fail(request->builder, "ValueError",
                            "min_val cannot be greater than max_val");
    }
    return activate(request, COMPOSITE_HARDTANH, 2, TAKES_NUMBER);
}

static Tensor *gelu(Request *request) {
    const char *approximation = request->arguments[1].string;
    bool uses_tanh = string_equal(approximation, "tanh");
    if (!uses_tanh && !string_equal(approximation, "none")) {
        return REFUSE(request, "approximate argument must be either none or tanh, not '%s'",
                      approximation);
    }
    return activate(request, uses_tanh ? COMPOSITE_GELU_TANH : COMPOSITE_GELU, 0, TAKES_FLOAT);
}

static Tensor *dropout(Request *request) {
    return random_dropout(request, tensor_at(request, 0), scalar_at(request, 1),
                          flag_at(request, 2));
}

#define INPLACE ", bool inplace=False"

static const Definition definitions[] = {
    {"relu", ALL_FORMS, "Tensor input", .tensor = relu},
    {"relu", FUNCTIONAL | IN_PLACE, "Tensor input" INPLACE, .tensor = relu},
    {"leaky_relu", FUNCTIONAL | IN_PLACE, "Tensor input, Number negative_slope=0.01" INPLACE,
     .tensor = with_setting, .which = COMPOSITE_LEAKY_RELU},
    {"gelu", FUNCTIONAL, "Tensor input, *, str approximate='none'", .tensor = gelu},
    {"silu", FUNCTIONAL, "Tensor input" INPLACE, .tensor = plain, .which = COMPOSITE_SILU},
    {"softplus", FUNCTIONAL, "Tensor input, Number beta=1.0, Number threshold=20.0",
     .tensor = softplus},
    {"elu", FUNCTIONAL | IN_PLACE, "Tensor input, Number alpha=1.0" INPLACE, .tensor = with_setting,
     .which = COMPOSITE_ELU},
    {"hardtanh", FUNCTIONAL | IN_PLACE,
     "Tensor input, Number min_val=-1.0, Number max_val=1.0" INPLACE, .tensor = hardtanh},
    {"hardswish", FUNCTIONAL, "Tensor input" INPLACE, .tensor = plain,
     .which = COMPOSITE_HARDSWISH},
    {"mish", FUNCTIONAL, "Tensor input" INPLACE, .tensor = plain, .which = COMPOSITE_MISH},
    {"dropout", FUNCTIONAL | ALIASES | LINEAR,
     "Tensor input, float p=0.5, bool training=True" INPLACE, .tensor = dropout},
};

const Section activation_section = SECTION("Activations", definitions);
