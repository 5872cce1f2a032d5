#include "compiler/graph/graph.h"

#include <string.h>

#include "base/memory.h"
#include "compiler/ops/view.h"

enum {
    FEW_INPUTS = 6,
};

const Op op_input = {.name = "input", .kind = OP_OTHER};

void graph_store_free(GraphStore *store) {
    arena_release(&store->arena);
    map_free(&store->layouts);
    map_free(&store->attributes);
    ARRAY_FREE(&store->input_names);
}

const Layout *graph_store_layout(GraphStore *store, Layout layout) {
    layout_resolve(&layout);
    return map_entry(&store->layouts, &layout, sizeof layout)->key;
}

static const Attributes *store_attributes(GraphStore *store, const Attributes *attributes) {
    static const Attributes none;
    if (!attributes) {
        return &none;
    }
    Attributes key;
    attributes_canonicalize(attributes, &key);
    /* Most nodes have none, and comparing costs less than hashing. A key's padding is zero. */
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison) */
    bool is_none = memcmp(&key, &none, sizeof none) == 0;
    return is_none ? &none : map_entry(&store->attributes, &key, sizeof key)->key;
}

Graph *graph_new(GraphStore *store, bool merges_equal) {
    Graph *graph = NEW(Graph);
    graph->store = store;
    graph->merges_equal = merges_equal;
    return graph;
}

void graph_free(Graph *graph) {
    if (!graph) {
        return;
    }
    arena_release(&graph->arena);
    ARRAY_FREE(&graph->nodes);
    ARRAY_FREE(&graph->inputs);
    ARRAY_FREE(&graph->outputs);
    map_free(&graph->by_definition);
    free(graph);
}

static Node *append(Graph *graph, const Node *draft) {
    Node *node = arena_copy(&graph->arena, draft, sizeof *draft);
    node->id = (int)graph->nodes.count;
    node->inputs = ARENA_ARRAY(&graph->arena, Node *, draft->input_count);
    for (int i = 0; i < draft->input_count; i++) {
        node->inputs[i] = draft->inputs[i];
        node->from_cotangent |= draft->inputs[i]->from_cotangent;
    }
    node->base = node->op->kind == OP_VIEW ? node->inputs[0]->base : node;
    ARRAY_PUSH(&graph->nodes, node);
    return node;
}

Node *graph_add_input(Graph *graph, const Layout *layout, const Attributes *attributes) {
    Layout own = *layout;
    own.offset = 0;
    Node draft = {.op = &op_input,
                  .attributes = store_attributes(graph->store, attributes),
                  .layout = graph_store_layout(graph->store, own)};
    Node *node = append(graph, &draft);
    ARRAY_PUSH(&graph->inputs, node);
    return node;
}

/* One origin of each name is enough to report, and keeps the list short. */
static void merge_origins(GraphStore *store, Node *node, const Origins *more) {
    for (; more; more = more->next) {
        const Origins *known = node->origins;
        while (known && !string_equal(known->origin->name, more->origin->name)) {
            known = known->next;
        }
        if (!known) {
            Origins joined = {more->origin, node->origins};
            node->origins = arena_copy(&store->arena, &joined, sizeof joined);
        }
    }
}

static const Layout *infer(GraphStore *store, const Node *draft) {
    const Layout *few[FEW_INPUTS] = {0};
    const Layout **layouts =
        draft->input_count > FEW_INPUTS ? NEW_ARRAY(const Layout *, draft->input_count) : few;
    for (int i = 0; i < draft->input_count; i++) {
        layouts[i] = draft->inputs[i]->layout;
    }
    Layout layout;
    op_infer(draft->op, draft->attributes, layouts, draft->input_count, &layout);
    if (layouts != few) {
        free(layouts);
    }
    return graph_store_layout(store, layout);
}

/* The draft's layout is NULL unless it is already known. */
static Node *add(Graph *graph, Node draft) {
    MapEntry *entry = NULL;
    if (graph->merges_equal && draft.input_count <= FEW_INPUTS) {
        const void *key[2 + FEW_INPUTS] = {draft.op, draft.attributes};
        for (int i = 0; i < draft.input_count; i++) {
            key[2 + i] = draft.inputs[i];
        }
        entry = map_entry(&graph->by_definition, key, (2 + draft.input_count) * sizeof *key);
    }
    if (entry && entry->value) {
        merge_origins(graph->store, entry->value, draft.origins);
        return entry->value;
    }
    draft.layout = draft.layout ? draft.layout : infer(graph->store, &draft);
    Node *node = append(graph, &draft);
    if (entry) {
        entry->value = node;
    }
    return node;
}

Node *graph_add(Graph *graph, const Op *op, Node *const *inputs, int input_count,
                const Attributes *attributes, const Origins *origins) {
    Node draft = {.op = op,
                  .attributes = store_attributes(graph->store, attributes),
                  .origins = origins,
                  .inputs = (Node **)inputs,
                  .input_count = input_count};
    Layout view;
    Node *copy = NULL;
    if (op == &op_reshape && !layout_view_as(inputs[0]->layout, draft.attributes->rank,
                                             draft.attributes->sizes, &view)) {
        Layout plain = *inputs[0]->layout;
        layout_make_dense(&plain, NULL);
        copy = graph_add_copy(graph, inputs[0], &plain, origins);
        copy->requires_grad = inputs[0]->requires_grad;
        draft.inputs = &copy;
    }
    return add(graph, draft);
}

Node *graph_add_like(Graph *graph, const Node *model, Node *const *inputs) {
    bool same_layouts = true;
    for (int i = 0; i < model->input_count; i++) {
        same_layouts = same_layouts && inputs[i]->layout == model->inputs[i]->layout;
    }
    if (!same_layouts) {
        return graph_add(graph, model->op, inputs, model->input_count, model->attributes,
                         model->origins);
    }
    return add(graph, (Node){.op = model->op,
                             .attributes = model->attributes,
                             .layout = model->layout,
                             .origins = model->origins,
                             .inputs = (Node **)inputs,
                             .input_count = model->input_count});
}

Node *graph_add_copy(Graph *graph, Node *node, const Layout *like, const Origins *origins) {
    Attributes attributes = copy_attributes(like);
    return graph_add(graph, &op_copy, &node, 1, &attributes, origins);
}

Node *graph_add_constant(Graph *graph, Scalar value, const Layout *like) {
    Attributes attributes = constant_attributes(value, like->dtype, like);
    return graph_add(graph, &op_constant, NULL, 0, &attributes, NULL);
}

int *graph_count_uses(const Graph *graph) {
    int *uses = NEW_ARRAY(int, graph->nodes.count);
    FOR_EACH(output, &graph->outputs) {
        if (*output) {
            uses[(*output)->id]++;
        }
    }
    for (size_t id = graph->nodes.count; id-- > 0;) {
        const Node *node = graph->nodes.items[id];
        for (int i = 0; uses[id] && i < node->input_count; i++) {
            uses[node->inputs[i]->id]++;
        }
    }
    return uses;
}

void graph_rewrite_into(Graph *graph, const Graph *old, Node **images, RewriteRule rule,
                        void *state, int64_t *work) {
    int *uses = graph_count_uses(old);
    Nodes inputs = {0};
    FOR_EACH(item, &old->nodes) {
        const Node *node = *item;
        *work += 1 + node->input_count;
        if (!uses[node->id] || node->op == &op_input) {
            continue;
        }
        inputs.count = 0;
        for (int i = 0; i < node->input_count; i++) {
            ARRAY_PUSH(&inputs, images[node->inputs[i]->id]);
        }
        images[node->id] = rule(state, graph, node, inputs.items);
    }
    FOR_EACH(output, &old->outputs) {
        ARRAY_PUSH(&graph->outputs, *output ? images[(*output)->id] : NULL);
    }
    ARRAY_FREE(&inputs);
    free(uses);

    /* The graph is complete, and on a large one this table is much of the memory. */
    map_free(&graph->by_definition);
}

Graph *graph_rewrite(const Graph *old, bool merges_equal, RewriteRule rule, void *state,
                     int64_t *work) {
    Graph *graph = graph_new(old->store, merges_equal);
    Node **images = NEW_ARRAY(Node *, old->nodes.count);
    FOR_EACH(input, &old->inputs) {
        Node *image = graph_add_input(graph, (*input)->layout, (*input)->attributes);
        image->from_cotangent = (*input)->from_cotangent;
        images[(*input)->id] = image;
    }
    graph_rewrite_into(graph, old, images, rule, state, work);
    free(images);
    return graph;
}

bool node_is_generated(const Node *node) {
    return node->op == &op_constant || node->op == &op_iota;
}

Location node_location(const Node *node) {
    return node->origins ? stack_location(node->origins->origin->stack) : (Location){0};
}
