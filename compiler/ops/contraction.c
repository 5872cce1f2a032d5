#include "compiler/ops/contraction.h"

#include "compiler/ops/library.h"

const Op op_side_result = {.name = "side_result", .kind = OP_OTHER};

static void infer_attention(const Attributes *attributes, const Layout *const *inputs, int count,
                            Layout *result) {
    (void)attributes;
    (void)count;
    *result = *inputs[0];
    layout_make_dense(result, (const int[]){0, 2, 1, 3});
}

const Op op_attention = {"attention", OP_LIBRARY, LIBRARY_ATTENTION, .infer = infer_attention,
                         .wants_contiguous_rows = ~0U};

const Op op_attention_backward = {"attention_backward", OP_LIBRARY, LIBRARY_ATTENTION_BACKWARD,
                                  .infer = infer_attention, .wants_contiguous_rows = ~0U};

static void infer_weights(const Attributes *attributes, const Layout *const *inputs, int count,
                          Layout *result) {
    (void)count;
    *result =
        layout_contiguous(inputs[0]->dtype, inputs[0]->device, attributes->rank, attributes->sizes);
}

static void infer_images(const Attributes *attributes, const Layout *const *inputs, int count,
                         Layout *result) {
    infer_weights(attributes, inputs, count, result);
    layout_make_channels_last(result);
}

const Op op_convolution = {"convolution", OP_LIBRARY, LIBRARY_CONVOLUTION, .infer = infer_images,
                           .wants_contiguous = 1U << 1};

const Op op_convolution_input = {"convolution_input", OP_LIBRARY, LIBRARY_CONVOLUTION_INPUT,
                                 .infer = infer_images, .wants_contiguous = 1U << 1};

const Op op_convolution_weights = {"convolution_weights", OP_LIBRARY, LIBRARY_CONVOLUTION_WEIGHTS,
                                   .infer = infer_weights};
