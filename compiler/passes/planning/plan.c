#include "compiler/passes/planning/plan.h"

#include "base/memory.h"
#include "compiler/ops/external.h"
#include "compiler/passes/pass.h"
#include "compiler/passes/planning/attribution.h"
#include "compiler/passes/planning/lower.h"

typedef struct {
    Pass *pass;
    Plan *plan;
    Lowering *lowering;
    int *buffer_numbers;      /* by the id of the node that owns the memory, plus one */
    ARRAY(size_t) last_steps; /* by buffer; SIZE_MAX if it must outlive the plan */
    Map side_results;         /* for each call that has some in use, an array of their nodes */
    Arena scratch;
    Map kernel_numbers;
    Text key;
    OriginList origins;
} Planner;

static int add_buffer(Planner *planner, const Node *owner) {
    ARRAY_PUSH(&planner->plan->buffers, (PlanBuffer){owner->layout, NO_BUFFER});
    ARRAY_PUSH(&planner->last_steps, SIZE_MAX);
    planner->buffer_numbers[owner->id] = (int)planner->plan->buffers.count;
    return planner->buffer_numbers[owner->id] - 1;
}

/* Notes that the next step uses the node's memory. */
static PlanTensor use(Planner *planner, const Node *node) {
    Plan *plan = planner->plan;
    const Node *owner = lowering_owner(planner->lowering, node);
    int buffer = planner->buffer_numbers[owner->id] - 1;
    if (buffer == NO_BUFFER) {
        buffer = add_buffer(planner, owner);
        if (node_is_generated(owner)) {
            Step source = {STEP_SOURCE, .op = owner->op, .attributes = owner->attributes,
                           .result = buffer, .first_release = NO_BUFFER};
            ARRAY_PUSH(&plan->steps, source);
        }
    }
    planner->last_steps.items[buffer] = plan->steps.count;
    return (PlanTensor){buffer, node->layout};
}

static void add_step(Planner *planner, Step step, const Group *group) {
    OriginList *origins = &planner->origins;
    attribute_group(group, origins);
    step.origins =
        arena_copy(&planner->plan->arena, origins->items, origins->count * sizeof *origins->items);
    step.origin_count = origins->count;
    step.first_release = NO_BUFFER;
    ARRAY_PUSH(&planner->plan->steps, step);
}

/* Every result gets a buffer, right after the token's, and dies here unless something uses it. */
static void add_external_buffers(Planner *planner, const External *external) {
    for (int i = 0; i < external->result_count; i++) {
        ARRAY_PUSH(&planner->plan->buffers, (PlanBuffer){&external->results[i], NO_BUFFER});
        ARRAY_PUSH(&planner->last_steps, planner->plan->steps.count);
    }
}

/* A result needs no step, since its call has filled its buffer. */
static void name_external_result(Planner *planner, const Node *result) {
    Step call = {.result = planner->buffer_numbers[result->inputs[0]->id] - 1};
    planner->buffer_numbers[result->id] =
        step_external_buffer(&call, result->attributes->result_index) + 1;
}

static void find_side_results(Planner *planner, const Fusion *fusion) {
    FOR_EACH(group, &fusion->groups) {
        const Node *node = (*group)->first->node;
        if (node->op == &op_side_result) {
            const Node **nodes = map_get_pointer(&planner->side_results, node->inputs[0]);
            if (!nodes) {
                nodes = ARENA_ARRAY(&planner->scratch, const Node *, MAX_SIDE_RESULTS);
                map_put_pointer(&planner->side_results, node->inputs[0], nodes);
            }
            nodes[node->attributes->result_index] = node;
        }
    }
}

static const PlanTensor *use_side_results(Planner *planner, const Node *call) {
    const Node **nodes = map_get_pointer(&planner->side_results, call);
    if (!nodes) {
        return NULL;
    }
    PlanTensor *results = ARENA_ARRAY(&planner->plan->arena, PlanTensor, MAX_SIDE_RESULTS);
    for (int i = 0; i < MAX_SIDE_RESULTS; i++) {
        results[i] = nodes[i] ? use(planner, nodes[i]) : (PlanTensor){NO_BUFFER, NULL};
    }
    return results;
}

static void plan_library_call(Planner *planner, const Group *group) {
    const Node *node = group->first->node;
    PlanTensor *operands = ARENA_ARRAY(&planner->plan->arena, PlanTensor, node->input_count);

    /* The first use of a constant or an index range adds a step that stores it. All such steps come
     * first, so that the second loop notes the call's own step as each operand's last use. */
    for (int i = 0; i < node->input_count; i++) {
        use(planner, node->inputs[i]);
    }
    for (int i = 0; i < node->input_count; i++) {
        operands[i] = use(planner, node->inputs[i]);
    }
    Step step = {STEP_LIBRARY,
                 .op = node->op,
                 .attributes = node->attributes,
                 .operands = operands,
                 .operand_count = node->input_count,
                 .result = use(planner, node).buffer};
    step.side_results = use_side_results(planner, node);
    if (node->op == &op_external) {
        step.kind = STEP_EXTERNAL;
        add_external_buffers(planner, node->attributes->external);
    }
    pass_note(planner->pass, DUMP_UPDATE, node, "step %zu calls the library for %s",
              planner->plan->steps.count, node->op->name);
    add_step(planner, step, group);
}

static Kernel copy_kernel(const Kernel *kernel) {
    Kernel copy = kernel_copy_without_code(kernel);
    FOR_EACH(instruction, &kernel->code) {
        ARRAY_PUSH(&copy.code, *instruction);
    }
    return copy;
}

static size_t intern_kernel(Planner *planner, const Kernel *kernel, DeviceKind device) {
    text_truncate(&planner->key, 0);
    text_append(&planner->key, device_kind_name(device));
    kernel_key(kernel, &planner->key);
    MapEntry *entry = map_entry(&planner->kernel_numbers, planner->key.bytes, planner->key.length);
    if (!entry->value) {
        ARRAY_PUSH(&planner->plan->kernels, (PlanKernel){copy_kernel(kernel), device, NULL});
        entry->value = (void *)planner->plan->kernels.count;
    }
    return (size_t)entry->value - 1;
}

static void plan_launch(Planner *planner, const Group *group) {
    Arena *arena = &planner->plan->arena;
    const Lowered *lowered = lower_group(planner->lowering, group);
    int *buffers = ARENA_ARRAY(arena, int, lowered->buffers.count);
    for (size_t i = 0; i < lowered->buffers.count; i++) {
        buffers[i] = use(planner, lowered->buffers.items[i]).buffer;
    }
    Step step = {
        STEP_KERNEL,
        .kernel = intern_kernel(planner, &lowered->kernel, group->first->node->layout->device),
        .buffers = buffers,
        .sizes = arena_copy(arena, lowered->sizes.items, lowered->sizes.count * sizeof(Size)),
        .scalars =
            arena_copy(arena, lowered->scalars.items, lowered->scalars.count * sizeof(Scalar))};
    pass_note(planner->pass, DUMP_UPDATE, group->first->node, "step %zu launches kernel %zu",
              planner->plan->steps.count, step.kernel);
    add_step(planner, step, group);
    planner->pass->phase.work += (int64_t)lowered->kernel.code.count;
}

static void plan_outputs(Planner *planner, const Graph *graph) {
    FOR_EACH(output, &graph->outputs) {
        PlanTensor tensor = {NO_BUFFER, NULL};
        if (*output) {
            tensor = use(planner, *output);
            planner->last_steps.items[tensor.buffer] = SIZE_MAX;
        }
        ARRAY_PUSH(&planner->plan->outputs, tensor);
    }
}

static void plan_releases(const Planner *planner) {
    Plan *plan = planner->plan;
    for (size_t buffer = 0; buffer < plan->buffers.count; buffer++) {
        size_t last = planner->last_steps.items[buffer];
        if (last != SIZE_MAX && buffer >= plan->input_count) {
            pass_note(planner->pass, DUMP_DEBUG, NULL, "buffer %zu is freed after step %zu", buffer,
                      last);
        }
        if (last != SIZE_MAX) {
            plan->buffers.items[buffer].next_release = plan->steps.items[last].first_release;
            plan->steps.items[last].first_release = (int)buffer;
        }
    }
}

static bool review_kernels(Pass *pass, const Plan *plan, Error *error) {
    FOR_EACH(kernel, &plan->kernels) {
        if (pass_dumps(pass, DUMP_GRAPH)) {
            Text text = {0};
            kernel_print(&kernel->kernel, &text);
            pass_note(pass, DUMP_GRAPH, NULL, "kernel %td:\n%s", kernel - plan->kernels.items,
                      text_string(&text));
            text_free(&text);
        }
        if (pass->context->verify_graphs && !kernel_verify(&kernel->kernel, error)) {
            return error_raise(error, "InternalError", "a kernel is broken after plan: %s",
                               error->message);
        }
    }
    return true;
}

Plan *plan_build(Context *context, const Graph *graph, const Fusion *fusion, Error *error) {
    PASS(pass, context, "plan");
    Plan *plan = NEW(Plan);
    Planner planner = {.pass = &pass,
                       .plan = plan,
                       .lowering = lowering_new(graph, fusion),
                       .buffer_numbers = NEW_ARRAY(int, graph->nodes.count)};
    plan->input_count = graph->inputs.count;
    FOR_EACH(input, &graph->inputs) {
        add_buffer(&planner, *input);
    }
    find_side_results(&planner, fusion);
    FOR_EACH(group, &fusion->groups) {
        const Node *first = (*group)->first->node;
        if ((*group)->kind == GROUP_KERNEL) {
            plan_launch(&planner, *group);
        } else if (first->op == &op_external_result) {
            name_external_result(&planner, first);
        } else if ((*group)->kind == GROUP_LIBRARY && first->op != &op_side_result) {
            plan_library_call(&planner, *group);
        }
        pass.phase.work += (*group)->size;
    }
    plan_outputs(&planner, graph);
    plan_releases(&planner);
    phase_count(&pass.phase, "steps", (int64_t)plan->steps.count);
    phase_count(&pass.phase, "distinct_kernels", (int64_t)plan->kernels.count);

    lowering_free(planner.lowering);
    free(planner.buffer_numbers);
    ARRAY_FREE(&planner.last_steps);
    ARRAY_FREE(&planner.origins);
    map_free(&planner.side_results);
    arena_release(&planner.scratch);
    map_free(&planner.kernel_numbers);
    text_free(&planner.key);
    if (!review_kernels(&pass, plan, error)) {
        plan_free(plan);
        return NULL;
    }
    return plan;
}

void plan_free(Plan *plan) {
    if (!plan) {
        return;
    }
    FOR_EACH(kernel, &plan->kernels) {
        kernel_free(&kernel->kernel);
    }
    ARRAY_FREE(&plan->buffers);
    ARRAY_FREE(&plan->kernels);
    ARRAY_FREE(&plan->steps);
    ARRAY_FREE(&plan->outputs);
    arena_release(&plan->arena);
    free(plan);
}
