#include "compiler/passes/fusion/place.h"

#include "base/memory.h"
#include "compiler/ops/view.h"

static void infer_place(const Attributes *attributes, const Layout *const *inputs, int count,
                        Layout *result) {
    (void)attributes;
    (void)count;
    *result = *inputs[1];
}

const Op op_buffer = {.name = "buffer", .kind = OP_SOURCE};
const Op op_place = {"place", OP_POINTWISE, .infer = infer_place};
const Op op_assemble = {"assemble", OP_OTHER, .infer = infer_same_as_first};

/* A write to part of an input, such as a cache, should not cost the whole of it. */
typedef enum {
    SCATTER_ANYWHERE,
    SCATTER_INTO_INPUT, /* nothing else reads the old value, so the input's memory is taken over */
    SCATTER_LAST,       /* nothing reads the new value, so the part is stored as an overwrite */
} ScatterMode;

typedef struct {
    Pass *pass;

    /* By the old graph's ids. */
    int *uses;
    ScatterMode *modes;
} Placing;

bool node_overwrites_input(const Node *node) {
    return node->op == &op_place && node->attributes->overwrites_input;
}

static Node *add_buffer(Graph *graph, const Layout *like) {
    Attributes attributes = constant_attributes(scalar_int(0), like->dtype, like);
    return graph_add(graph, &op_buffer, NULL, 0, &attributes, NULL);
}

static Node *add_place(Graph *graph, Node *value, Node *buffer, const Attributes *slice,
                       const Origins *origins) {
    Node *destination = graph_add(graph, &op_slice, &buffer, 1, slice, NULL);
    return graph_add(graph, &op_place, (Node *[]){value, destination}, 2, NULL, origins);
}

static Node *add_overwrite(Graph *graph, Node *value, Node *destination) {
    Node *operands[] = {value, destination};
    return graph_add(graph, &op_place, operands, 2, &(Attributes){.overwrites_input = true}, NULL);
}

static Node *place_cat(Graph *graph, const Node *cat, Node *const *pieces) {
    int dim = cat->attributes->dim;
    Node *buffer = add_buffer(graph, cat->layout);
    Nodes parts = {0};
    ARRAY_PUSH(&parts, buffer);
    Attributes slice = {.dim = dim, .slice.step = 1};
    for (int i = 0; i < cat->input_count; i++) {
        slice.slice.length = pieces[i]->layout->sizes[dim];
        ARRAY_PUSH(&parts, add_place(graph, pieces[i], buffer, &slice, cat->origins));
        slice.slice.start = size_add(slice.slice.start, slice.slice.length);
    }
    Node *whole = graph_add(graph, &op_assemble, parts.items, (int)parts.count, NULL, NULL);
    ARRAY_FREE(&parts);
    return whole;
}

static bool owns_memory(const Node *node) {
    return node->op != &op_input && node->op->kind != OP_VIEW && !node_is_generated(node);
}

static Node *place_scatter(const Placing *placing, Graph *graph, const Node *scatter,
                           Node *const *inputs) {
    Node *buffer = inputs[0];
    ScatterMode mode = placing->modes[scatter->id];
    if (mode == SCATTER_LAST) {
        /* The value might be a view of another input, which by then has been overwritten. */
        Node *part = graph_add(graph, &op_slice, &buffer, 1, scatter->attributes, NULL);
        return add_overwrite(
            graph, graph_add_copy(graph, inputs[1], part->layout, scatter->origins), part);
    }
    if (mode == SCATTER_INTO_INPUT ||
        (placing->uses[scatter->inputs[0]->id] == 1 && owns_memory(buffer))) {
        pass_note(placing->pass, DUMP_UPDATE, scatter, "%%%d takes over the memory of its base",
                  scatter->id);
    } else {
        pass_note(placing->pass, DUMP_DEBUG, scatter,
                  "%%%d copies its base, whose memory is still needed", scatter->id);
        buffer = graph_add_copy(graph, buffer, scatter->layout, scatter->origins);
    }
    if (layout_is_empty(inputs[1]->layout)) {
        return buffer;
    }
    Node *part = add_place(graph, inputs[1], buffer, scatter->attributes, scatter->origins);
    return graph_add(graph, &op_assemble, (Node *[]){buffer, part}, 2, NULL, NULL);
}

static Node *place_pin(Graph *graph, const Node *pin, Node *operand) {
    return !node_is_generated(operand->base) && layout_same_strides(operand->layout, pin->layout)
               ? operand
               : graph_add(graph, &op_copy, &operand, 1, pin->attributes, pin->origins);
}

static Node *readable_operand(Graph *graph, const Node *call, int index, Node *operand) {
    const Layout *layout = operand->layout;
    Layout plain = *layout;
    layout_make_dense(&plain, NULL);
    int last = layout->rank - 1;
    bool suits = true;
    if (call->op->wants_contiguous >> index & 1) {
        suits = layout_same_strides(layout, &plain);
    } else if (call->op->wants_contiguous_rows >> index & 1) {
        suits = layout->sizes[last] == 1 || layout->strides[last] == 1;
    }
    return suits ? operand : graph_add_copy(graph, operand, &plain, call->origins);
}

static Node *place_library_call(Graph *graph, const Node *call, Node *const *inputs) {
    Nodes operands = {0};
    for (int i = 0; i < call->input_count; i++) {
        ARRAY_PUSH(&operands, readable_operand(graph, call, i, inputs[i]));
    }
    Node *placed = graph_add_like(graph, call, operands.items);
    ARRAY_FREE(&operands);
    return placed;
}

static Node *place_node(void *state, Graph *graph, const Node *node, Node *const *inputs) {
    const Placing *placing = state;
    if (layout_is_empty(node->layout)) {
        return add_buffer(graph, node->layout);
    }
    if (node->op == &op_pin) {
        return place_pin(graph, node, inputs[0]);
    }
    if (node->op->kind == OP_LIBRARY) {
        return place_library_call(graph, node, inputs);
    }
    bool joins = node->op == &op_cat || node->op == &op_slice_scatter;
    if (!joins || node_is_kept_unfused(placing->pass->context, node)) {
        return graph_add_like(graph, node, inputs);
    }
    return node->op == &op_cat ? place_cat(graph, node, inputs)
                               : place_scatter(placing, graph, node, inputs);
}

/* A view will do if it shows all of its base, as the reshaped result of a matrix product does. */
static bool can_be_handed_out(const Node *node, const Layout *strides) {
    return owns_memory(node->base) && node->layout->offset == 0 &&
           layout_same_strides(node->layout, strides) &&
           size_known_equal(layout_count(node->layout), layout_count(node->base->layout));
}

/* `taken` marks, by id, the nodes whose memory is an input's or an earlier output's. */
static Node *place_output(Pass *pass, Graph *graph, Node *node, const Placement *placement,
                          bool *taken) {
    if (layout_is_empty(node->layout)) {
        return add_buffer(graph, node->layout);
    }
    if (placement->overwrites_input) {
        return add_overwrite(graph, node, graph->inputs.items[placement->input]);
    }
    if (!placement->strides) {
        return node;
    }
    if (!taken[node->base->id] && can_be_handed_out(node, placement->strides)) {
        pass_note(pass, DUMP_DEBUG, node, "%%%d is an output as it is", node->id);
        taken[node->base->id] = true;
        return node;
    }
    pass_note(pass, DUMP_UPDATE, node, "%%%d is copied, to be an output", node->id);
    return graph_add_copy(graph, node, placement->strides, node->origins);
}

static bool is_plain_scatter(const Placing *placing, const Node *node) {
    return node->op == &op_slice_scatter && !layout_is_empty(node->inputs[1]->layout) &&
           !node_is_kept_unfused(placing->pass->context, node);
}

/* Returns whether the output will be in the input's memory without a further store. */
static bool choose_scatter_mode(Placing *placing, const Node *output, const Node *input) {
    if (!is_plain_scatter(placing, output)) {
        return false;
    }
    const Node *first = output;
    while (is_plain_scatter(placing, first->inputs[0]) &&
           placing->uses[first->inputs[0]->id] == 1) {
        first = first->inputs[0];
    }
    if (first->inputs[0] == input && placing->uses[input->id] == 1) {
        placing->modes[first->id] = SCATTER_INTO_INPUT;
    } else if (output->inputs[0] == input && placing->uses[output->id] == 1) {
        placing->modes[first->id] = SCATTER_LAST;
    }
    return placing->modes[first->id] != SCATTER_ANYWHERE;
}

bool place(Context *context, Graph **graph, const Placement *placements, Error *error) {
    PASS(pass, context, "place");
    Placing placing = {&pass, graph_count_uses(*graph),
                       NEW_ARRAY(ScatterMode, (*graph)->nodes.count)};
    bool *in_place = NEW_ARRAY(bool, (*graph)->outputs.count);
    for (size_t i = 0; placements && i < (*graph)->outputs.count; i++) {
        in_place[i] = placements[i].overwrites_input &&
                      choose_scatter_mode(&placing, (*graph)->outputs.items[i],
                                          (*graph)->inputs.items[placements[i].input]);
    }
    graph_replace(graph, graph_rewrite(*graph, false, place_node, &placing, &pass.phase.work));
    free(placing.uses);
    free(placing.modes);

    Nodes *outputs = &(*graph)->outputs;
    bool *taken = NEW_ARRAY(bool, (*graph)->nodes.count);
    for (size_t i = 0; i < outputs->count; i++) {
        if (in_place[i]) {
            taken[outputs->items[i]->base->id] = true;
        }
    }
    for (size_t i = 0; placements && i < outputs->count; i++) {
        if (!in_place[i]) {
            outputs->items[i] =
                place_output(&pass, *graph, outputs->items[i], &placements[i], taken);
        }
        pass.phase.work++;
    }
    free(taken);
    free(in_place);
    return pass_review(&pass, "graph", *graph, error);
}
