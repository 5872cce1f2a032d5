#include "compiler/runtime/library_step.h"

#include "compiler/eager/compute.h"
#include "compiler/eager/offload.h"
#include "compiler/ops/library.h"

/* ---- Attention ---- */

/* A side result has its positions before its heads. */
static Strided by_heads(const Tensor *side_result) {
    Strided tensor = strided(side_result);
    int64_t position_stride = tensor.strides[1];
    tensor.strides[1] = tensor.strides[2];
    tensor.strides[2] = position_stride;
    return tensor;
}

static Attention attention_of(const Call *call, int mask_index) {
    const Size *query = call->inputs[0]->layout.sizes;
    const Size *key = call->inputs[1]->layout.sizes;
    return (Attention){
        .batch = query[0],
        .heads = query[1],
        .key_heads = key[1],
        .queries = query[2],
        .keys = key[2],
        .features = query[3],
        .scale = (float)scalar_real(call->attributes->scalar),
        .is_causal = call->attributes->is_causal,
        .query = strided(call->inputs[0]),
        .key = strided(call->inputs[1]),
        .value = strided(call->inputs[2]),
        .mask = strided(call->input_count > mask_index ? call->inputs[mask_index] : NULL)};
}

static bool attend(Device *device, const Call *call, Tensor *const *results, Error *error) {
    Attention attention = attention_of(call, 3);
    attention.out = strided(results[0]);
    attention.log_totals = by_heads(results[1]);
    return device->methods->attend(device, &attention, error);
}

static bool attend_backward(Device *device, const Call *call, Tensor *const *results,
                            Error *error) {
    Attention attention = attention_of(call, 6);
    attention.out = strided(call->inputs[3]);
    attention.log_totals = strided(call->inputs[4]);
    attention.expectations = strided(call->inputs[5]);
    attention.query_gradient = strided(results[0]);
    attention.key_gradient = by_heads(results[1]);
    attention.value_gradient = by_heads(results[2]);
    return device->methods->attend(device, &attention, error);
}

/* ---- Convolution ---- */

/* Dimensions of size 1 in front bring any space up to SPACE_DIMS. */
static Images images_of(const Tensor *tensor) {
    const Layout *layout = &tensor->layout;
    Images images = {{tensor_data(tensor), {layout->strides[0], layout->strides[1]}},
                     layout->sizes[1],
                     {1, 1, 1}};
    int missing = 2 + SPACE_DIMS - layout->rank;
    for (int dim = 2; dim < layout->rank; dim++) {
        images.sizes[dim - 2 + missing] = layout->sizes[dim];
        images.tensor.strides[dim + missing] = layout->strides[dim];
    }
    return images;
}

static bool convolve(Unknown unknown, const Window *window, const Tensor *input,
                     const Tensor *weights, const Tensor *output, const Epilogue *epilogue,
                     Error *error) {
    Images kernel = images_of(weights);
    Convolution convolution = {unknown,
                               .batch = input->layout.sizes[0],
                               .groups = input->layout.sizes[1] / kernel.channels,
                               .kernel = {kernel.sizes[0], kernel.sizes[1], kernel.sizes[2]},
                               .window = *window,
                               .input = images_of(input),
                               .output = images_of(output),
                               .weights = kernel.tensor.data,
                               .epilogue = epilogue};
    Device *device = output->storage->device;
    return device->methods->convolve(device, &convolution, error);
}

/* ---- Any call ---- */

/* The CPU's routine fills only the lines that the index has. */
static bool spans_its_result(const Call *scatter, const Tensor *result) {
    Layout box = scatter->inputs[1]->layout;
    box.sizes[scatter->attributes->dim] = result->layout.sizes[scatter->attributes->dim];
    return layout_same_shape(&box, &result->layout) &&
           !layout_is_empty(&scatter->inputs[1]->layout);
}

bool library_step_run(Context *context, const Call *call, Tensor *const *results,
                      const Epilogue *epilogue, Error *error) {
    Tensor *result = results[0];
    if (call->op->kind != OP_LIBRARY || is_offloaded(result)) {
        return eager_compute(context, call, result, error);
    }
    Tensor *const *inputs = call->inputs;
    const Window *window = &call->attributes->window;
    switch ((LibraryCall)call->op->which) {
    case LIBRARY_CUMSUM:
        return offload_lines(LINE_CUMSUM, call, result, error);
    case LIBRARY_SCATTER:
        return spans_its_result(call, result) ? offload_lines(LINE_SCATTER, call, result, error)
                                              : eager_compute(context, call, result, error);
    case LIBRARY_ATTENTION:
        return attend(result->storage->device, call, results, error);
    case LIBRARY_ATTENTION_BACKWARD:
        return attend_backward(result->storage->device, call, results, error);
    case LIBRARY_CONVOLUTION:
        return convolve(UNKNOWN_OUTPUT, window, inputs[0], inputs[1], result, epilogue, error);
    case LIBRARY_CONVOLUTION_INPUT:
        return convolve(UNKNOWN_INPUT, window, result, inputs[1], inputs[0], NULL, error);
    case LIBRARY_CONVOLUTION_WEIGHTS:
        return convolve(UNKNOWN_WEIGHTS, window, inputs[1], result, inputs[0], NULL, error);
    case LIBRARY_MATMUL:
    case LIBRARY_ARGSORT:
    case LIBRARY_GATHER:
    case LIBRARY_TRANSFER:
        return eager_compute(context, call, result, error);
    }
    UNREACHABLE();
}

/* ---- Counting ---- */

/* The product of the sizes from one dimension up to another, in the traced call. */
static double volume(const Layout *layout, int first, int end) {
    double count = 1;
    for (int dim = first; dim < end; dim++) {
        count *= (double)size_hint(layout->sizes[dim]);
    }
    return count;
}

static double convolution_flops(const Layout *output, const Layout *weights) {
    return 2 * volume(output, 0, output->rank) * volume(weights, 1, weights->rank);
}

double library_step_flops(const Plan *plan, const Step *step) {
    if (step->op->kind != OP_LIBRARY || step->operand_count < 2) {
        return 0;
    }
    const Layout *first = step->operands[0].layout;
    const Layout *second = step->operands[1].layout;
    const Layout *result = plan->buffers.items[step->result].layout;
    switch ((LibraryCall)step->op->which) {
    case LIBRARY_MATMUL:
        return 2 * volume(result, 0, result->rank) * volume(first, first->rank - 1, first->rank);
    case LIBRARY_ATTENTION:
        return 4 * volume(first, 0, first->rank) * volume(second, 2, 3);
    case LIBRARY_ATTENTION_BACKWARD:
        return 8 * volume(first, 0, first->rank) * volume(second, 2, 3);
    case LIBRARY_CONVOLUTION:
        return convolution_flops(result, second);
    case LIBRARY_CONVOLUTION_INPUT:
        return convolution_flops(first, second);
    case LIBRARY_CONVOLUTION_WEIGHTS:
        return convolution_flops(first, result);
    case LIBRARY_CUMSUM:
    case LIBRARY_SCATTER:
    case LIBRARY_ARGSORT:
    case LIBRARY_GATHER:
    case LIBRARY_TRANSFER:
        return 0;
    }
    UNREACHABLE();
}
