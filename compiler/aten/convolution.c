/* Convolution and its backward pass. A transposed convolution is the input's gradient of a plain
 * one, so all of it comes down to three library calls. */
#include "compiler/aten/parts.h"
#include "compiler/ops/contraction.h"

/* These count from the argument `stride`. */
enum {
    STRIDE,
    PADDING,
    DILATION,
    TRANSPOSED,
    OUTPUT_PADDING,
    GROUPS,
    WANTED,
};

typedef struct {
    Request *request;
    Tensor *input; /* both in float32 */
    Tensor *weights;
    DType dtype;
    Window window;
    bool is_transposed;
    Layout output;
} Convolving;

static Tensor *in_float32(Request *request, Tensor *tensor) {
    const Layout *layout = &tensor->layout;
    supports(request,
             dtype_widened(layout->dtype) == DTYPE_FLOAT32 && layout->device == DEVICE_CPU &&
                 !layout_is_empty(layout),
             "that dtype or device, or an empty tensor,");
    return emit_widen(request->builder, tensor);
}

static uint16_t setting(Request *request, int index, int dim, int64_t least) {
    int64_t value = int_for_dim(request, index, dim, least);
    return (uint16_t)(supports(request, value >= least && value <= UINT16_MAX, "that window")
                          ? value
                          : least);
}

static Size output_size(Convolving *call, int settings, int dim) {
    Request *request = call->request;
    int place = SPACE_DIMS - call->input->layout.rank + 2 + dim;
    int64_t stride = call->window.stride[place] = setting(request, settings + STRIDE, dim, 1);
    int64_t padding = call->window.padding[place] = setting(request, settings + PADDING, dim, 0);
    int64_t dilation = call->window.dilation[place] = setting(request, settings + DILATION, dim, 1);
    Size reach = size_mul(size_sub(call->weights->layout.sizes[2 + dim], 1), dilation);
    Size last = size_sub(call->input->layout.sizes[2 + dim], 1);
    if (call->is_transposed) {
        int64_t extra = setting(request, settings + OUTPUT_PADDING, dim, 0);
        last = size_add(size_add(size_mul(last, stride), reach), extra - 2 * padding);
    } else {
        last = size_div(size_sub(size_add(last, 2 * padding), reach), stride);
    }
    bool exists = supports(request, size_holds(last, RELATION_GE, 0), "an empty result");
    return exists ? size_settle(size_add(last, 1)) : 1;
}

/* The input is the argument `first`, and the weights follow it. */
static Convolving read_convolution(Request *request, int first, int settings) {
    Convolving call = {request, .dtype = tensor_at(request, first)->layout.dtype,
                       .window = {.stride = {1, 1, 1}, .dilation = {1, 1, 1}},
                       .is_transposed = flag_at(request, settings + TRANSPOSED)};
    call.input = in_float32(request, tensor_at(request, first));
    call.weights = in_float32(request, tensor_at(request, first + 1));
    const Layout *input = &call.input->layout;
    const Size *filters = call.weights->layout.sizes;
    int64_t groups = scalar_fix(scalar_at(request, settings + GROUPS)).value.integer;
    bool fits = input->rank > 2 && input->rank <= 2 + SPACE_DIMS &&
                call.weights->layout.rank == input->rank && groups > 0 &&
                size_holds(size_mod(filters[0], groups), RELATION_EQ, 0);
    if (!supports(request, fits, "that shape of weights")) {
        return call;
    }
    Size channels[] = {size_mul(filters[1], groups), filters[0]};
    supports(request, size_holds(input->sizes[1], RELATION_EQ, channels[call.is_transposed]),
             "that number of channels");
    call.output = *input;
    call.output.sizes[1] = channels[!call.is_transposed];
    for (int dim = 2; dim < input->rank; dim++) {
        call.output.sizes[dim] = output_size(&call, settings, dim - 2);
    }
    return call;
}

static Tensor *contract(const Convolving *call, const Op *op, Tensor *first, Tensor *second,
                        const Layout *result) {
    Attributes attributes = constant_attributes(scalar_int(0), DTYPE_FLOAT32, result);
    attributes.window = call->window;
    return BUILD(call->request->builder, op, &attributes, first, second);
}

static Tensor *convolution(Request *request) {
    Builder *builder = request->builder;
    Convolving call = read_convolution(request, 0, 3);
    Tensor *result = contract(&call, call.is_transposed ? &op_convolution_input : &op_convolution,
                              call.input, call.weights, &call.output);
    Tensor *bias = tensor_at(request, 2);
    if (bias && supports(request,
                         size_holds(layout_count(&bias->layout), RELATION_EQ, call.output.sizes[1]),
                         "that shape of bias")) {
        bias = line_along(builder, in_float32(request, bias), call.output.rank, 1);
        result = emit_binary(builder, PRIMITIVE_ADD, result, bias);
    }
    return emit_cast(builder, result, call.dtype);
}

static Argument convolution_backward(Request *request) {
    enum {
        SETTINGS = 4
    };
    Builder *builder = request->builder;
    Convolving call = read_convolution(request, 1, SETTINGS);
    Tensor *gradient = in_float32(request, tensor_at(request, 0));
    if (!supports(request, same_shape(&gradient->layout, &call.output), "that shape of gradient")) {
        return argument_none();
    }
    Tensor *results[3];
    results[0] = contract(&call, call.is_transposed ? &op_convolution : &op_convolution_input,
                          gradient, call.weights, &call.input->layout);
    results[1] =
        contract(&call, &op_convolution_weights, call.is_transposed ? call.input : gradient,
                 call.is_transposed ? gradient : call.input, &call.weights->layout);
    DimSet others = all_dims(&call.output) & ~(1U << 1);
    results[2] =
        view_squeeze(builder, emit_reduce(builder, REDUCTION_SUM, gradient, others), others);
    for (size_t i = 0; i < COUNT(results); i++) {
        results[i] = is_wanted(request, SETTINGS + WANTED, i)
                         ? emit_cast(builder, results[i], call.dtype)
                         : NULL;
    }
    return tuple_of(request, results, COUNT(results));
}

#define WINDOW                                                                                     \
    "ints stride, ints padding, ints dilation, bool transposed, ints output_padding, int groups"

static const Definition definitions[] = {
    {"convolution", ATEN, "Tensor input, Tensor weight, Tensor? bias, " WINDOW,
     .tensor = convolution},
    {"convolution_backward", ATEN,
     "Tensor grad, Tensor input, Tensor weight, any bias_sizes, " WINDOW ", any output_mask",
     .value = convolution_backward},
};

const Section aten_convolution = SECTION("Convolution", definitions);
