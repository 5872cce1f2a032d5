#include "compiler/eager/backward.h"

#include "compiler/eager/record.h"
#include "compiler/ops/alias.h"
#include "compiler/ops/emit.h"
#include "compiler/ops/view.h"
#include "compiler/tensor/tape.h"

/* The gradient that has reached a leaf, or one output of a node, so far. */
typedef struct {
    Tensor *gradient;
    Tensor *leaf;
    bool requested;
} Arrival;

typedef struct {
    TapeNode *node;
    Arrival *slots; /* one for each output */
    bool runs;      /* whether it leads to something requested */
} NodeTask;

typedef struct {
    Builder *builder;
    bool requests_all_leaves;
    bool grad_was_enabled;
    Arena arena;
    ARRAY(NodeTask) tasks; /* oldest first */
    Map leaves;            /* the Arrival of each */

    /* The arguments of the node that is running. */
    ARRAY(Tensor *) output_gradients;
    ARRAY(Tensor *) input_gradients;
    ARRAY(bool) wanted;
} BackwardPass;

static void discover(BackwardPass *pass, TapeNode *node) {
    if (node && !node->task) {
        Arrival *slots = ARENA_ARRAY(&pass->arena, Arrival, (size_t)node->output_count);
        ARRAY_PUSH(&pass->tasks, (NodeTask){.node = node, .slots = slots});
        node->task = pass->tasks.count;
    }
}

static int compare_times(const void *left, const void *right) {
    uint64_t a = ((const NodeTask *)left)->node->time;
    uint64_t b = ((const NodeTask *)right)->node->time;
    return (a > b) - (a < b);
}

static void pass_begin(BackwardPass *pass, Builder *builder, const Backward *backward) {
    *pass = (BackwardPass){.builder = builder, .grad_was_enabled = builder->grad_enabled};
    builder->grad_enabled = false;
    for (size_t i = 0; i < backward->root_count; i++) {
        discover(pass, backward->roots[i]->producer);
    }
    for (size_t next = 0; next < pass->tasks.count; next++) {
        const TapeNode *node = pass->tasks.items[next].node;
        for (int i = 0; i < node->input_count; i++) {
            discover(pass, node->edges[i].node);
        }
    }

    if (pass->tasks.count > 1) {
        qsort(pass->tasks.items, pass->tasks.count, sizeof(NodeTask), compare_times);
    }
    for (size_t i = 0; i < pass->tasks.count; i++) {
        pass->tasks.items[i].node->task = i + 1;
    }
}

static void pass_end(BackwardPass *pass) {
    FOR_EACH(task, &pass->tasks) {
        task->node->task = 0;
        for (int i = 0; i < task->node->output_count; i++) {
            tensor_release(task->slots[i].gradient);
        }
    }
    FOR_EACH(entry, &pass->leaves.entries) {
        tensor_release(((Arrival *)entry->value)->gradient);
    }
    pass->builder->grad_enabled = pass->grad_was_enabled;
    ARRAY_FREE(&pass->tasks);
    ARRAY_FREE(&pass->output_gradients);
    ARRAY_FREE(&pass->input_gradients);
    ARRAY_FREE(&pass->wanted);
    map_free(&pass->leaves);
    arena_release(&pass->arena);
}

/* NULL if the edge leads nowhere, or to a node that the roots do not depend on. */
static Arrival *slot_of(BackwardPass *pass, TapeEdge edge) {
    if (edge.node) {
        size_t task = edge.node->task;
        return task ? &pass->tasks.items[task - 1].slots[edge.output_index] : NULL;
    }
    if (!edge.leaf) {
        return NULL;
    }
    MapEntry *entry = map_entry(&pass->leaves, &edge.leaf, sizeof edge.leaf);
    if (!entry->value) {
        Arrival *slot = ARENA_NEW(&pass->arena, Arrival);
        slot->leaf = edge.leaf;
        slot->requested = pass->requests_all_leaves && edge.leaf->requires_grad;
        entry->value = slot;
    }
    return entry->value;
}

static bool is_wanted(BackwardPass *pass, TapeEdge edge) {
    const Arrival *slot = slot_of(pass, edge);
    return slot && (slot->requested || (edge.node && pass->tasks.items[edge.node->task - 1].runs));
}

static void deliver(BackwardPass *pass, TapeEdge edge, Tensor *gradient) {
    Builder *builder = pass->builder;
    Arrival *slot = slot_of(pass, edge);
    Tensor *earlier = slot->gradient;
    size_t mark = builder_mark(builder);
    slot->gradient =
        tensor_retain(earlier ? emit_binary(builder, PRIMITIVE_ADD, earlier, gradient) : gradient);
    tensor_release(earlier);
    builder_release(builder, mark);
}

/* Returns whether any gradient has reached the node. */
static bool prepare_arguments(BackwardPass *pass, const NodeTask *task) {
    const TapeNode *node = task->node;
    bool reached = false;
    pass->output_gradients.count = 0;
    for (int i = 0; i < node->output_count; i++) {
        ARRAY_PUSH(&pass->output_gradients, task->slots[i].gradient);
        reached |= task->slots[i].gradient != NULL;
    }
    pass->input_gradients.count = 0;
    pass->wanted.count = 0;
    for (int i = 0; i < node->input_count; i++) {
        ARRAY_PUSH(&pass->input_gradients, NULL);
        ARRAY_PUSH(&pass->wanted, is_wanted(pass, node->edges[i]));
    }
    return reached;
}

/* Whether the caller's reference is the only way to the tensor's memory. */
static bool is_private(Tensor *tensor) {
    if (tensor->references > 1 || tensor->requires_grad) {
        return false;
    }
    alias_forget_parent(tensor);
    return tensor->storage->references == 1 && !tensor->storage->snapshot;
}

/* Adds the gradient of a slice to just that part of what its base has gathered, if that is the
 * pass's own. Otherwise a loop over the rows of a tensor would cost the whole tensor for each. */
static bool deliver_to_slice(BackwardPass *pass, const NodeTask *task) {
    Builder *builder = pass->builder;
    const Attributes *slice = record_slice(task->node);
    Tensor *whole = slice ? slot_of(pass, task->node->edges[0])->gradient : NULL;
    if (!whole || !layout_is_dense(&whole->layout) || !is_private(whole)) {
        return false;
    }
    size_t mark = builder_mark(builder);
    Tensor *part = BUILD(builder, &op_slice, slice, whole);
    alias_write(builder, part, emit_binary(builder, PRIMITIVE_ADD, part, task->slots[0].gradient));
    builder_release(builder, mark);
    return true;
}

static void run_rule(BackwardPass *pass, const TapeNode *node, bool retain) {
    BackwardCall call = {pass->builder, pass->output_gradients.items, pass->wanted.items,
                         pass->input_gradients.items, retain};
    Error error;
    if (!node->rule->backward(node->state, &call, &error)) {
        builder_fail_with(pass->builder, &error);
    }

    for (int i = 0; i < node->input_count; i++) {
        if (call.input_gradients[i] && call.wanted[i] && !pass->builder->failed) {
            deliver(pass, node->edges[i], call.input_gradients[i]);
        }
        tensor_release(call.input_gradients[i]);
    }
}

static void run_task(BackwardPass *pass, const NodeTask *task, bool retain) {
    const TapeNode *node = task->node;
    if (!task->runs || !prepare_arguments(pass, task)) {
        return;
    }
    if (!deliver_to_slice(pass, task)) {
        run_rule(pass, node, retain);
    }
    for (Arrival *slot = task->slots; slot < task->slots + node->output_count; slot++) {
        if (!slot->requested) {
            tensor_release(slot->gradient);
            slot->gradient = NULL;
        }
    }
}

static void pass_run(BackwardPass *pass, const Backward *backward) {
    FOR_EACH(task, &pass->tasks) {
        for (int i = 0; i < task->node->input_count && !task->runs; i++) {
            task->runs = is_wanted(pass, task->node->edges[i]);
        }
    }
    for (size_t i = 0; i < backward->root_count; i++) {
        deliver(pass, tape_edge_of(backward->roots[i]), backward->seeds[i]);
    }
    for (size_t i = pass->tasks.count; i > 0 && !pass->builder->failed; i--) {
        run_task(pass, &pass->tasks.items[i - 1], backward->retain);
    }
}

void backward_add_to_grad(Builder *builder, Tensor *tensor, Tensor *gradient) {
    bool grad_enabled = builder->grad_enabled;
    size_t mark = builder_mark(builder);
    builder->grad_enabled = false;
    if (!layout_same_shape(&gradient->layout, &tensor->layout)) {
        builder_fail(builder, "RuntimeError", "a leaf has changed shape since it was used");
    } else if (tensor->grad) {
        Tensor *sum = emit_binary(builder, PRIMITIVE_ADD, tensor->grad, gradient);
        alias_write(builder, tensor->grad, sum);
    } else {
        Layout wanted = tensor->layout;
        if (!layout_is_dense(&wanted)) {
            layout_make_dense(&wanted, NULL);
        }
        if (!layout_same_strides(&gradient->layout, &wanted) || !is_private(gradient)) {
            gradient = copy_like(builder, gradient, &wanted);
        }
        tensor->grad = builder->failed ? NULL : tensor_retain(gradient);
    }
    builder->grad_enabled = grad_enabled;
    builder_release(builder, mark);
}

void backward_accumulate(Builder *builder, const Backward *backward) {
    BackwardPass pass;
    pass_begin(&pass, builder, backward);
    pass.requests_all_leaves = true;
    pass_run(&pass, backward);
    FOR_EACH(entry, &pass.leaves.entries) {
        Arrival *slot = entry->value;
        if (slot->gradient && slot->requested && !builder->failed) {
            backward_add_to_grad(builder, slot->leaf, slot->gradient);
        }
    }
    pass_end(&pass);
}

void backward_gradients(Builder *builder, const Backward *backward, Tensor *const *inputs,
                        size_t input_count, Tensor **gradients) {
    BackwardPass pass;
    pass_begin(&pass, builder, backward);
    for (size_t i = 0; i < input_count; i++) {
        Arrival *slot = slot_of(&pass, tape_edge_of(inputs[i]));
        if (slot) {
            slot->requested = true;
        }
    }
    pass_run(&pass, backward);
    for (size_t i = 0; i < input_count; i++) {
        const Arrival *slot = slot_of(&pass, tape_edge_of(inputs[i]));
        bool reached = slot && slot->gradient;
        gradients[i] = reached ? builder_keep(builder, tensor_retain(slot->gradient)) : NULL;
    }
    pass_end(&pass);
}
