#include "compiler/ops/alias.h"

#include "base/memory.h"
#include "compiler/ops/emit.h"
#include "compiler/ops/formula.h"
#include "compiler/ops/view.h"
#include "compiler/tensor/tape.h"

void alias_forget_parent(Tensor *tensor) {
    if (tensor->view) {
        tensor_release(tensor->view->parent);
        free(tensor->view);
        tensor->view = NULL;
    }
}

/* Only a real tensor can tell. The write to an input's stand-in is checked when it is carried out.
 */
static bool is_leaf(const Tensor *tensor) {
    return tensor->requires_grad && !tensor->node && !tensor->producer;
}

/* Whether gradients stop here on their way up the chain. A view on which the user set requires_grad
 * is a leaf, whatever its parent is. */
static bool is_gradient_root(const Tensor *tensor) {
    return !tensor->view || tensor->view->severed || is_leaf(tensor);
}

/* Makes the tensor stand for `value` from now on. */
static void adopt(Tensor *tensor, Tensor *value) {
    TapeNode *old_producer = tensor->producer;
    tensor->requires_grad = value->requires_grad;
    tensor->producer = tape_node_retain(value->producer);
    tensor->output_index = value->output_index;
    tensor->node = value->node;
    tape_node_release(old_producer);
}

/* Gives a stand-in a new value, and leaves its gradient going where it went. */
static void adopt_without_gradient(Builder *builder, Tensor *tensor, Tensor *value) {
    bool grad_enabled = builder->grad_enabled;
    if (tensor->requires_grad) {
        builder->grad_enabled = true;
        value = BUILD(builder, &op_keep_gradient, NULL, value, tensor);
    }
    builder->grad_enabled = grad_enabled;
    if (!builder->failed) {
        adopt(tensor, value);
    }
}

static bool is_stale(const Tensor *tensor) {
    return tensor->view && tensor->view->version != tensor->storage->version;
}

/* A view that is older than a change to its parent's shape is a view of what the parent was. */
static void follow_replacements(View *view) {
    while (view->parent->view && view->parent->view->replaced_at > view->version) {
        Tensor *replaced = view->parent;
        view->parent = tensor_retain(replaced->view->parent);
        tensor_release(replaced);
    }
}

/* The parent is up to date. */
static void retake(Builder *builder, Tensor *tensor) {
    View *view = tensor->view;
    view->version = tensor->storage->version;
    if (!builder->tracing && (is_gradient_root(tensor) || !view->parent->requires_grad)) {
        return;
    }
    bool grad_enabled = builder->grad_enabled;
    const Origin *origin = builder->recorded_origin;
    builder->grad_enabled = !view->severed;
    builder->recorded_origin = view->origin;
    Tensor *fresh = BUILD(builder, view->op, &view->attributes, view->parent);
    if (view->severed) {
        adopt_without_gradient(builder, tensor, fresh);
    } else if (!builder->failed) {
        adopt(tensor, fresh);
    }
    builder->grad_enabled = grad_enabled;
    builder->recorded_origin = origin;
}

void alias_note_copied_view(Tensor *copy, const Tensor *source) {
    Storage *original =
        source->storage->copied_from ? source->storage->copied_from : source->storage;
    copy->storage->copied_from = storage_retain(original);
    copy->storage->copied_version = original->version;
}

static bool is_outdated_copy(const Storage *storage) {
    return storage && storage->copied_from &&
           storage->copied_from->version != storage->copied_version;
}

void alias_check_escapes(Builder *builder, Tensor *const *outputs, size_t count) {
    Map held = {0};
    for (size_t i = 0; i < count; i++) {
        if (!outputs[i]->storage->copied_from) {
            map_put_pointer(&held, outputs[i]->storage, outputs[i]->storage);
        }
    }
    for (size_t i = 0; i < count; i++) {
        Storage *copy = outputs[i]->storage;
        if (copy->copied_from) {
            const Storage *holder = map_get_pointer(&held, copy->copied_from);
            builder->copy_shows |= copy->copied_from->holds_input || is_outdated_copy(copy) ||
                                   (holder && holder != copy);
            map_put_pointer(&held, copy->copied_from, copy);
        }
    }
    map_free(&held);
}

void alias_refresh(Builder *builder, Tensor *tensor) {
    builder->copy_shows |= is_outdated_copy(tensor->storage);
    if (!is_stale(tensor) || builder->failed) {
        return;
    }
    ARRAY(Tensor *) stale = {0};
    for (; is_stale(tensor); tensor = tensor->view->parent) {
        follow_replacements(tensor->view);
        ARRAY_PUSH(&stale, tensor);
    }
    while (stale.count) {
        retake(builder, ARRAY_POP(&stale));
    }
    ARRAY_FREE(&stale);
}

static void check_rewritable(Builder *builder, const Tensor *target) {
    const Tensor *root = target;
    for (; !is_gradient_root(root); root = root->view->parent) {
        if (root->view->one_of_many) {
            builder_fail(builder, "RuntimeError",
                         "a view that is one of several outputs of a function is being modified "
                         "inplace, which autograd cannot follow; use an out-of-place operation");
        }
    }
    if (is_leaf(root)) {
        builder_fail(builder, "RuntimeError",
                     "%s leaf Variable that requires grad is being used in an in-place operation.",
                     root == target ? "a" : "a view of a");
    }
}

typedef struct {
    Tensor *tensor;
    Tensor *value;
    bool tracked; /* whether gradients flow through the write into this tensor */
} Update;

typedef ARRAY(Update) Updates;

static DimSet expanded_dims(const Tensor *tensor) {
    return view_expanded_dims(tensor->view->op, &tensor->view->parent->layout, &tensor->layout);
}

/* A tensor like `ancestor`, which is above 0 in the elements that `target` shows. */
static Tensor *mark_written(Builder *builder, const Tensor *target, const Tensor *ancestor) {
    Tensor *marks = emit_scalar(builder, scalar_int(1), target);
    for (; target != ancestor; target = target->view->parent) {
        const View *view = target->view;
        if (expanded_dims(target)) {
            marks = emit_reduce(builder, REDUCTION_SUM, marks, expanded_dims(target));
        } else {
            Tensor *zeros = emit_scalar(builder, scalar_int(0), view->parent);
            marks = view_scatter(builder, view->op, &view->attributes, zeros, marks);
        }
    }
    return marks;
}

/* The parent's value after a write to `target`, which shows at most one copy of each element of
 * `expanded`. It serves the gradient alone, as its sum would lose the sign of a zero. */
static Tensor *merge_copies(Builder *builder, const Tensor *target, const Tensor *expanded,
                            Tensor *value) {
    if (builder->tracing) {
        return builder_fail(builder, ERROR_UNTRACEABLE, "a write to part of an expanded tensor");
    }
    Tensor *old = expanded->view->parent;
    Tensor *merged = FORMULA_OVER(
        builder, expanded_dims(expanded),
        "value, marks, old -> where(sum(marks) > 0, sum(where(marks > 0, value, 0)), old)", value,
        mark_written(builder, target, expanded), old);
    return emit_cast(builder, merged, old->layout.dtype);
}

/* Lists the new value of each tensor up the chain that cannot be taken again from its parent. */
static void plan_updates(Builder *builder, Tensor *target, Tensor *value, Updates *updates) {
    bool grad_enabled = builder->grad_enabled;
    Tensor *tensor = target;
    while (!builder->failed) {
        if (is_gradient_root(tensor)) {
            value = copy_like(builder, value, &tensor->layout);
            ARRAY_PUSH(updates, (Update){tensor, value, builder->grad_enabled});
            if (!tensor->view || !builder->tracing) {
                break;
            }
            builder->grad_enabled = false;
        }
        const View *view = tensor->view;
        value = expanded_dims(tensor)
                    ? merge_copies(builder, target, tensor, value)
                    : view_scatter(builder, view->op, &view->attributes, view->parent, value);
        tensor = view->parent;
    }
    builder->grad_enabled = grad_enabled;
}

void alias_write(Builder *builder, Tensor *target, Tensor *value) {
    alias_refresh(builder, target);
    alias_refresh(builder, value);
    if (layout_repeats(&target->layout)) {
        builder_fail(builder, "RuntimeError",
                     "unsupported operation: more than one element of the written-to tensor refers "
                     "to a single memory location. Please clone() the tensor before performing "
                     "the operation.");
    }
    bool tracked = builder->grad_enabled && (target->requires_grad || value->requires_grad);
    if (tracked) {
        check_rewritable(builder, target);
    }
    Updates updates = {0};
    if (tracked || builder->tracing) {
        plan_updates(builder, target, value, &updates);
    }
    Error error;
    if (!builder->failed && !builder->methods->store(builder, target, value, &error)) {
        builder_fail_with(builder, &error);
    }
    if (!builder->failed) {
        FOR_EACH(update, &updates) {
            if (update->tracked) {
                adopt(update->tensor, update->value);
            } else {
                adopt_without_gradient(builder, update->tensor, update->value);
            }
        }
        builder->copy_shows |= target->storage->copied_from != NULL;
        target->storage->version++;
        alias_refresh(builder, target);
    }
    ARRAY_FREE(&updates);
}

void alias_check_overlap(Builder *builder, const Tensor *target, const Tensor *operand) {
    const Layout *written = &target->layout;
    const Layout *read = &operand->layout;
    if (target->storage != operand->storage || layout_is_empty(written) || layout_is_empty(read) ||
        !layout_is_dense(written) || !layout_is_dense(read)) {
        return;
    }
    Size written_end = size_add(written->offset, layout_count(written));
    Size read_end = size_add(read->offset, layout_count(read));
    if (size_holds(written_end, RELATION_LE, read->offset) ||
        size_holds(read_end, RELATION_LE, written->offset)) {
        return;
    }
    if (size_holds(written->offset, RELATION_EQ, read->offset) &&
        size_holds(written_end, RELATION_EQ, read_end) && layout_same_strides(written, read)) {
        return;
    }
    builder_fail(builder, "RuntimeError",
                 "unsupported operation: some elements of the input tensor and the written-to "
                 "tensor refer to a single memory location. Please clone() the tensor before "
                 "performing the operation.");
}

static void check_replaceable(Builder *builder, const Tensor *tensor, const Tensor *view) {
    if (tensor->storage->holds_input) {
        builder_fail(builder, ERROR_UNTRACEABLE, "a change to the shape of an input");
    } else if (view->requires_grad) {
        check_rewritable(builder, tensor);
    } else if (tensor->requires_grad || tensor->grad) {
        builder_fail(
            builder, builder->tracing ? ERROR_UNTRACEABLE : "NotImplementedError",
            "changing the shape of a tensor with gradients under no_grad is not supported");
    }
}

void alias_become_view(Builder *builder, Tensor *tensor, Tensor *view) {
    check_replaceable(builder, tensor, view);
    if (builder->failed) {
        return;
    }
    Tensor *former = tensor_on(tensor->storage, &tensor->layout);
    adopt(former, tensor);
    former->view = tensor->view;

    /* The new version sends the tensor's other views to alias_refresh, which finds them `former`.
     */
    tensor->view = NEW(View);
    *tensor->view = *view->view;
    tensor->view->parent = former;
    tensor->view->replaced_at = ++tensor->storage->version;
    tensor->layout = view->layout;
    adopt(tensor, view);
}
