#include "compiler/ops/external.h"

static void infer_token(const Attributes *attributes, const Layout *const *inputs, int count,
                        Layout *result) {
    (void)attributes;
    (void)inputs;
    (void)count;
    *result = (Layout){.dtype = DTYPE_BOOL, .device = DEVICE_CPU};
}

static void infer_result(const Attributes *attributes, const Layout *const *inputs, int count,
                         Layout *result) {
    (void)inputs;
    (void)count;
    *result = attributes->external->results[attributes->result_index];
}

const Op op_external = {"external", OP_EXTERNAL, .infer = infer_token};
const Op op_external_result = {"external_result", OP_EXTERNAL, .infer = infer_result};
