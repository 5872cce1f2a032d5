/* Asking for gradients, and running backward passes. */
#include "compiler/eager/backward.h"
#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/alias.h"
#include "compiler/ops/library.h"

static Argument requires_grad(Request *request) {
    return argument_scalar(scalar_bool(tensor_at(request, 0)->requires_grad));
}

static Tensor *set_requires_grad(Request *request) {
    Tensor *tensor = tensor_at(request, 0);
    bool wanted = flag_at(request, 1);
    if (wanted == tensor->requires_grad || breaks_graph(request, "a change of requires_grad")) {
        return tensor;
    }
    if (tensor->producer) {
        return REFUSE(request, "you can only change requires_grad flags of leaf variables; use "
                               "detach() to get a tensor that needs no gradient");
    }
    if (!dtype_is_floating(tensor->layout.dtype)) {
        return REFUSE(request, "only Tensors of floating point dtype can require gradients, not %s",
                      dtype_name(tensor->layout.dtype));
    }
    tensor->requires_grad = wanted;
    return tensor;
}

static Argument get_grad(Request *request) {
    breaks_graph(request, "Tensor.grad");
    Tensor *grad = tensor_at(request, 0)->grad;
    return argument_tensor(grad ? builder_keep(request->builder, tensor_retain(grad)) : NULL);
}

static Argument set_grad(Request *request) {
    Tensor *tensor = tensor_at(request, 0);
    Tensor *grad = tensor_at(request, 1);
    breaks_graph(request, "an assignment to Tensor.grad");
    if (grad == tensor) {
        REFUSE(request, "can't assign Variable as its own grad");
    } else if (grad && !request->builder->failed) {
        check_same_dtype(request, &tensor->layout, &grad->layout);
        check_same_device(request, &tensor->layout, &grad->layout);
        if (!same_shape(&tensor->layout, &grad->layout)) {
            REFUSE(request, "attempting to assign a gradient of size %s to a tensor of size %s",
                   shape_text(request, &grad->layout), shape_text(request, &tensor->layout));
        }
    }
    if (!request->builder->failed) {
        Tensor *old = tensor->grad;
        tensor->grad = tensor_retain(grad);
        tensor_release(old);
    }
    return argument_none();
}

/* ---- Backward passes ---- */

typedef struct {
    Tensor **items;
    size_t count;
} Tensors;

/* A tensor, or a sequence of them. None is no tensors, and NULL within a sequence. */
static Tensors tensors_of(Request *request, Argument argument) {
    bool is_sequence = argument_is_sequence(argument);
    Tensors tensors = {.count = is_sequence ? argument.count : argument.kind != ARGUMENT_NONE};
    tensors.items = ARENA_ARRAY(request->arena, Tensor *, tensors.count);
    for (size_t i = 0; i < tensors.count; i++) {
        Argument item = is_sequence ? argument.items[i] : argument;
        if (item.kind == ARGUMENT_TENSOR) {
            alias_refresh(request->builder, item.tensor);
            tensors.items[i] = item.tensor;
        } else if (item.kind != ARGUMENT_NONE) {
            builder_fail(request->builder, "TypeError", "%s takes tensors or sequences of tensors",
                         request->definition->name);
        }
    }
    return tensors;
}

static Tensors differentiable_tensors(Request *request, Argument argument, const char *role) {
    Tensors tensors = tensors_of(request, argument);
    if (tensors.count == 0) {
        REFUSE(request, "%s needs at least one of its %s", request->definition->name, role);
    }
    for (size_t i = 0; i < tensors.count; i++) {
        if (!tensors.items[i] || !tensors.items[i]->requires_grad) {
            REFUSE(request, "element %zu of %s does not require grad and does not have a grad_fn",
                   i, role);
        }
    }
    return tensors;
}

static Tensor *seed_for(Request *request, const Tensor *root, Tensor *given) {
    Builder *builder = request->builder;
    if (!given) {
        if (layout_count(&root->layout) != 1) {
            return REFUSE(request,
                          "grad can be implicitly created only for scalar outputs, not for the "
                          "shape %s",
                          shape_text(request, &root->layout));
        }
        return copy_contiguous(builder, emit_scalar(builder, scalar_int(1), root));
    }
    if (!same_shape(&given->layout, &root->layout)) {
        return REFUSE(request, "Mismatch in shape: a gradient has the shape %s and its output %s",
                      shape_text(request, &given->layout), shape_text(request, &root->layout));
    }
    if (given->layout.rank > 0) {
        check_same_device(request, &given->layout, &root->layout);
    }
    given = given->requires_grad ? view_detach(builder, given) : given;
    return operand_as(builder, argument_tensor(given), root->layout.dtype, &root->layout);
}

/* `retain_graph` is at that index, and `create_graph` after it. */
static Backward describe_pass(Request *request, Argument seeds, int retain_graph) {
    if (flag_at(request, retain_graph + 1)) {
        builder_fail(request->builder, "NotImplementedError",
                     "create_graph=True is not supported: gradients are of the first order only");
    }
    Tensors roots = differentiable_tensors(request, request->arguments[0], "tensors");
    Tensors given = tensors_of(request, seeds);
    if (seeds.kind != ARGUMENT_NONE && given.count != roots.count) {
        REFUSE(request, "got %zu tensors and %zu gradients", roots.count, given.count);
    }
    Tensor **made = ARENA_ARRAY(request->arena, Tensor *, roots.count);
    for (size_t i = 0; i < roots.count && !request->builder->failed; i++) {
        made[i] = seed_for(request, roots.items[i], given.count ? given.items[i] : NULL);
    }
    return (Backward){roots.items, made, roots.count, flag_at(request, retain_graph)};
}

/* Returns NULL after an error. */
static Tensor **gradients_of(Request *request, const Backward *pass, Tensors inputs) {
    Tensor **gradients = ARENA_ARRAY(request->arena, Tensor *, inputs.count);
    if (!request->builder->failed) {
        backward_gradients(request->builder, pass, inputs.items, inputs.count, gradients);
    }
    return request->builder->failed ? NULL : gradients;
}

static bool occurs_before(Tensors tensors, size_t index) {
    for (size_t i = 0; i < index; i++) {
        if (tensors.items[i] == tensors.items[index]) {
            return true;
        }
    }
    return false;
}

static Argument backward(Request *request) {
    Builder *builder = request->builder;
    if (breaks_graph(request, "Tensor.backward()")) {
        return argument_none();
    }
    Backward pass = describe_pass(request, request->arguments[1], 2);
    if (is_given(request, 4)) {
        Tensors inputs = differentiable_tensors(request, request->arguments[4], "inputs");
        Tensor **gradients = gradients_of(request, &pass, inputs);
        for (size_t i = 0; gradients && i < inputs.count; i++) {
            if (gradients[i] && !occurs_before(inputs, i)) {
                backward_add_to_grad(builder, inputs.items[i], gradients[i]);
            }
        }
    } else if (!builder->failed) {
        backward_accumulate(builder, &pass);
    }
    return argument_none();
}

enum {
    OUTPUTS,
    INPUTS,
    SEEDS,
    RETAIN_GRAPH,
    CREATE_GRAPH,
    ONLY_INPUTS, /* PyTorch ignores it too */
    ALLOW_UNUSED,
    MATERIALIZE,
};

static Tensor *finished_gradient(Request *request, const Tensor *input, Tensor *gradient) {
    Builder *builder = request->builder;
    if (!gradient && flag_at(request, MATERIALIZE)) {
        gradient = emit_scalar(builder, scalar_int(0), input);
    }
    if (!gradient && !flag_at(request, ALLOW_UNUSED)) {
        REFUSE(request, "One of the differentiated Tensors appears to not have been used in the "
                        "graph. Set allow_unused=True if this is the desired behavior.");
    }
    if (gradient && layout_repeats(&gradient->layout)) {
        return copy_like(builder, gradient, &input->layout);
    }
    return gradient;
}

static Argument autograd_grad(Request *request) {
    if (breaks_graph(request, "torch.autograd.grad()")) {
        return argument_none();
    }
    Backward pass = describe_pass(request, request->arguments[SEEDS], RETAIN_GRAPH);
    Tensors inputs = differentiable_tensors(request, request->arguments[INPUTS], "inputs");
    Tensor **gradients = gradients_of(request, &pass, inputs);
    Argument *items = ARENA_ARRAY(request->arena, Argument, inputs.count);
    for (size_t i = 0; gradients && i < inputs.count; i++) {
        items[i] = argument_tensor(finished_gradient(request, inputs.items[i], gradients[i]));
    }
    return argument_items(ARGUMENT_TUPLE, items, inputs.count);
}

#define GRAPH_OPTIONS ", bool? retain_graph=None, bool create_graph=False"

static const Definition definitions[] = {
    {"requires_grad", PROPERTY, "Tensor input", .value = requires_grad},
    {"requires_grad", SETTER | ALIASES, "Tensor input, bool value", .tensor = set_requires_grad},
    {"requires_grad_", METHOD | ALIASES, "Tensor input, bool requires_grad=True",
     .tensor = set_requires_grad},
    {"grad", PROPERTY, "Tensor input", .value = get_grad},
    {"grad", SETTER, "Tensor input, Tensor? value", .value = set_grad},
    {"backward", METHOD, "Tensor input, Tensor? gradient=None" GRAPH_OPTIONS ", any inputs=None",
     .value = backward},
    {"autograd.grad", TORCH,
     "any outputs, any inputs, any grad_outputs=None" GRAPH_OPTIONS
     ", bool only_inputs=True, bool? allow_unused=None, *, bool materialize_grads=False",
     .value = autograd_grad},
};

const Section gradient_section = SECTION("Gradients", definitions);
