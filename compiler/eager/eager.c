#include "compiler/eager/eager.h"

#include "compiler/eager/compute.h"
#include "compiler/eager/record.h"
#include "compiler/eager/snapshot.h"
#include "compiler/eager/transfer.h"

static bool compute_value(Builder *builder, const Call *call, Tensor *result, Error *error) {
    if (call->op->expand) {
        size_t mark = builder_mark(builder);
        result->storage = storage_retain(build_expansion(builder, call, &result->layout)->storage);
        builder_release(builder, mark);
        return builder_take_error(builder, error);
    }
    result->storage = storage_for(builder->context, &result->layout, error);
    return result->storage && eager_compute(builder->context, call, result, error);
}

static bool compute(Builder *builder, const Call *call, Tensor *result, Error *error) {
    if (call->op->kind != OP_VIEW && !compute_value(builder, call, result, error)) {
        return false;
    }
    if (result->requires_grad) {
        record_call(builder, call, result);
    }
    return true;
}

static bool store(Builder *builder, Tensor *target, Tensor *value, Error *error) {
    return snapshot_preserve(builder->context, target, error) &&
           eager_copy(builder->context, target, value, error);
}

static Tensor *draw_key(Builder *builder, DeviceKind device) {
    Scalar key = scalar_int((int64_t)builder->context->random_key);
    builder->context->random_key += RANDOM_KEY_STEP;
    return build_constant(builder, key, DTYPE_INT64, &(Layout){.device = device});
}

static Tensor *literal(Builder *builder, Tensor *data) {
    return builder_keep(builder, tensor_retain(data));
}

void eager_builder_init(Builder *builder, Context *context) {
    static const BuilderMethods methods = {compute, store, draw_key, literal};
    builder_init(builder, &methods, context);
}
