#include "compiler/functions/in_place.h"

#include "compiler/eager/record.h"
#include "compiler/functions/operands.h"
#include "compiler/ops/alias.h"
#include "compiler/ops/composites.h"

/* Writing through a slice already leaves the rest of the history in place. */
static bool is_within_slice(const Tensor *tensor) {
    for (; tensor->view && !tensor->view->severed; tensor = tensor->view->parent) {
        if (tensor->view->op == &op_slice) {
            return true;
        }
    }
    return false;
}

Tensor *replacement_for(Request *request, Tensor *target, Argument value) {
    Builder *builder = request->builder;
    if (value.kind == ARGUMENT_TENSOR) {
        check_expandable(request, &value.tensor->layout, &target->layout);
        alias_check_overlap(builder, target, value.tensor);
    }
    Tensor *replacement = operand_as(builder, value, target->layout.dtype, &target->layout);
    if (!builder->grad_enabled || !target->requires_grad || is_within_slice(target)) {
        return replacement;
    }
    return BUILD(builder, op_composite(COMPOSITE_OVERWRITE), NULL, replacement, target);
}

static bool is_recorded(const Request *request) {
    for (int i = 0; request->builder->grad_enabled && i < MAX_PARAMETERS; i++) {
        if (request->arguments[i].kind == ARGUMENT_TENSOR && tensor_at(request, i)->requires_grad) {
            return true;
        }
    }
    return false;
}

static void check_storable(Request *request, const Layout *value, const Layout *target) {
    if (dtype_kind(value->dtype) > dtype_kind(target->dtype)) {
        REFUSE(request, "result type %s can't be cast to the desired output type %s",
               dtype_name(value->dtype), dtype_name(target->dtype));
    }
    if (!same_shape(value, target)) {
        REFUSE(request, "output with shape %s doesn't match the broadcast shape %s",
               shape_text(request, target), shape_text(request, value));
    }
    check_same_device(request, value, target);
}

/* A truth value has no history of its own, but a floating tensor that takes one keeps a history. */
static Tensor *continue_history(Request *request, Tensor *value) {
    Builder *builder = request->builder;
    Tensor *target = tensor_at(request, 0);
    if (!(request->definition->forms & FLAT)) {
        return BUILD(builder, &op_keep_gradient, NULL, value, target);
    }
    for (int i = 0; i < 2; i++) {
        Argument operand = request->arguments[i];
        if (operand.kind == ARGUMENT_TENSOR && operand.tensor->requires_grad) {
            Tensor *old = operand_as(builder, operand, target->layout.dtype, &target->layout);
            value = BUILD(builder, op_composite(COMPOSITE_OVERWRITE), NULL, value, old);
        }
    }
    return value;
}

static void write_result(Request *request) {
    Builder *builder = request->builder;
    unsigned forms = request->definition->forms;
    Tensor *target = tensor_at(request, 0);
    for (int i = 1; i < MAX_PARAMETERS; i++) {
        if (request->arguments[i].kind == ARGUMENT_TENSOR) {
            alias_check_overlap(builder, target, tensor_at(request, i));
        }
    }

    /* The write is about to spoil the value that backward would read. */
    bool recorded = is_recorded(request);
    if (recorded && !(forms & LINEAR)) {
        request->arguments[0].tensor = copy_like(builder, target, &target->layout);
    }
    Tensor *value = request->definition->tensor(request);
    if (value == target && forms & ALIASES) {
        return;
    }
    check_storable(request, &value->layout, &target->layout);
    Tensor *stored = emit_cast(builder, value, target->layout.dtype);
    if (recorded && value->layout.dtype == DTYPE_BOOL) {
        stored = continue_history(request, stored);
    }
    alias_write(builder, target, stored);
    /* What copy_ stores is the result of some other operation, which still has it. */
    if (recorded && !builder->failed && !(forms & ONLY_IN_PLACE)) {
        record_result_stored(value, target);
    }
}

/* A view that shows each element of an expanded tensor once. */
static Tensor *without_repeats(Builder *builder, Tensor *tensor) {
    for (int dim = 0; dim < tensor->layout.rank && layout_repeats(&tensor->layout); dim++) {
        if (tensor->layout.strides[dim] == 0) {
            tensor = view_slice(builder, tensor, dim, 0, 1, 1);
        }
    }
    return tensor;
}

Tensor *compute_in_place(Request *request) {
    Builder *builder = request->builder;
    unsigned forms = request->definition->forms;
    Tensor *target = tensor_at(request, 0);

    /* For t_, squeeze_ and their kin, the tensor becomes a view of what it was. */
    if (forms & ALIASES && !(forms & FUNCTIONAL)) {
        Tensor *view = request->definition->tensor(request);
        alias_become_view(builder, target, view);
        return target;
    }
    if (forms & FILLS) {
        request->arguments[0].tensor = without_repeats(builder, target);
    }
    write_result(request);
    return target;
}
