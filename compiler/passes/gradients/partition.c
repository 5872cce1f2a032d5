#include "compiler/passes/gradients/partition.h"

#include <limits.h>

#include "base/memory.h"

/* Each node gets a level: even ones are compiled, and odd ones run on the tape. */
typedef struct {
    Pass *pass;
    const Graph *graph;
    int *uses;
    int *levels;
    int level_count;
} Levels;

bool origin_is_on_tape(const Context *context, const Origin *origin) {
    return origin->tape_only || context_disables(context, "autodiff", origin->name);
}

static bool is_computed(const Levels *levels, const Node *node) {
    return levels->uses[node->id] && node->op != &op_input && !node_is_generated(node);
}

static void place_early(Levels *levels) {
    FOR_EACH(item, &levels->graph->nodes) {
        const Node *node = *item;
        if (!is_computed(levels, node)) {
            continue;
        }
        int level = 0;
        for (int i = 0; i < node->input_count; i++) {
            int operand = levels->levels[node->inputs[i]->id];
            level = operand > level ? operand : level;
        }
        bool on_tape =
            node->requires_grad && origin_is_on_tape(levels->pass->context, node->origins->origin);
        level += level % 2 != on_tape;
        levels->levels[node->id] = level;
        levels->level_count = level >= levels->level_count ? level + 1 : levels->level_count;
        levels->pass->phase.work += 1 + node->input_count;
        if (on_tape) {
            pass_note(levels->pass, DUMP_UPDATE, node, "%%%d (%s) is left to the tape", node->id,
                      node->origins->origin->name);
        }
    }
}

/* Moves compiled nodes down to their first user, where they can fuse with it. */
static void sink(Levels *levels) {
    const Nodes *nodes = &levels->graph->nodes;
    int *first_use = NEW_ARRAY(int, nodes->count);
    for (size_t id = 0; id < nodes->count; id++) {
        first_use[id] = INT_MAX;
    }
    for (size_t id = nodes->count; id-- > 0;) {
        const Node *node = nodes->items[id];
        if (!is_computed(levels, node)) {
            continue;
        }
        int *level = &levels->levels[id];
        if (*level % 2 == 0 && first_use[id] % 2 == 0) {
            *level = first_use[id];
        }
        for (int i = 0; i < node->input_count; i++) {
            int *use = &first_use[node->inputs[i]->id];
            *use = *level < *use ? *level : *use;
        }
        levels->pass->phase.work += 1 + node->input_count;
    }
    free(first_use);
}

typedef struct {
    const Levels *levels;
    Segment *by_level;
    int *seen_by; /* one more than the level that last listed the node */
    bool *exported;
} Boundaries;

static void export(Boundaries *boundaries, Node *node) {
    if (node->op != &op_input && !boundaries->exported[node->id]) {
        boundaries->exported[node->id] = true;
        ARRAY_PUSH(&boundaries->by_level[boundaries->levels->levels[node->id]].outputs, node);
    }
}

static void find_inputs(Boundaries *boundaries, int level) {
    Segment *segment = &boundaries->by_level[level];
    FOR_EACH(node, &segment->nodes) {
        for (int i = 0; i < (*node)->input_count; i++) {
            Node *operand = (*node)->inputs[i];
            bool inside =
                operand->op != &op_input && boundaries->levels->levels[operand->id] == level;
            if (inside || node_is_generated(operand) ||
                boundaries->seen_by[operand->id] == level + 1) {
                continue;
            }
            boundaries->seen_by[operand->id] = level + 1;
            ARRAY_PUSH(&segment->inputs, operand);
            export(boundaries, operand);
        }
    }
}

static void gather_segments(const Levels *levels, Segments *segments) {
    const Graph *graph = levels->graph;
    Boundaries boundaries = {levels, NEW_ARRAY(Segment, levels->level_count),
                             NEW_ARRAY(int, graph->nodes.count),
                             NEW_ARRAY(bool, graph->nodes.count)};
    FOR_EACH(node, &graph->nodes) {
        if (is_computed(levels, *node)) {
            ARRAY_PUSH(&boundaries.by_level[levels->levels[(*node)->id]].nodes, *node);
        }
    }
    FOR_EACH(output, &graph->outputs) {
        export(&boundaries, *output);
    }
    for (int level = 0; level < levels->level_count; level++) {
        find_inputs(&boundaries, level);
    }
    for (int level = 0; level < levels->level_count; level++) {
        boundaries.by_level[level].on_tape = level % 2;
        if (boundaries.by_level[level].outputs.count) {
            ARRAY_PUSH(segments, boundaries.by_level[level]);
        }
    }
    free(boundaries.by_level);
    free(boundaries.seen_by);
    free(boundaries.exported);
}

bool partition(Context *context, const Graph *graph, Segments *segments, Error *error) {
    PASS(pass, context, "partition");
    Levels levels = {&pass, graph, graph_count_uses(graph), NEW_ARRAY(int, graph->nodes.count), 1};
    place_early(&levels);
    sink(&levels);
    gather_segments(&levels, segments);
    free(levels.uses);
    free(levels.levels);
    FOR_EACH(segment, segments) {
        pass_note(&pass, DUMP_DEBUG, NULL, "segment %td, %s: %zu nodes, %zu inputs, %zu outputs",
                  segment - segments->items, segment->on_tape ? "on the tape" : "compiled",
                  segment->nodes.count, segment->inputs.count, segment->outputs.count);
    }
    return pass_review(&pass, "traced graph", graph, error);
}

void segments_free(Segments *segments) {
    FOR_EACH(segment, segments) {
        ARRAY_FREE(&segment->nodes);
        ARRAY_FREE(&segment->inputs);
        ARRAY_FREE(&segment->outputs);
    }
    ARRAY_FREE(segments);
}

static Node *image_of(Graph *graph, Node *const *images, const Node *node) {
    if (node_is_generated(node)) {
        return graph_add(graph, node->op, NULL, 0, node->attributes, node->origins);
    }
    return images[node->id];
}

Graph *segment_extract(Context *context, const Segment *segment, GraphStore *store,
                       const Layout *const *layouts, Node **images) {
    PASS(pass, context, "partition");
    Graph *graph = graph_new(store, false);
    FOR_EACH(input, &segment->inputs) {
        const Attributes *name = (*input)->op == &op_input ? (*input)->attributes : NULL;
        images[(*input)->id] = graph_add_input(graph, layouts[(*input)->id], name);
        images[(*input)->id]->requires_grad = (*input)->requires_grad;
    }
    Nodes operands = {0};
    FOR_EACH(item, &segment->nodes) {
        const Node *node = *item;
        operands.count = 0;
        for (int i = 0; i < node->input_count; i++) {
            ARRAY_PUSH(&operands, image_of(graph, images, node->inputs[i]));
        }

        /* Added afresh, so that its sizes reflect guards that came later in the trace. */
        Node *image = graph_add(graph, node->op, operands.items, node->input_count,
                                node->attributes, node->origins);
        image->requires_grad = node->requires_grad;
        image->stale = node->stale;
        images[node->id] = image;
        pass.phase.work += 1 + node->input_count;
    }
    ARRAY_FREE(&operands);
    FOR_EACH(output, &segment->outputs) {
        ARRAY_PUSH(&graph->outputs, image_of(graph, images, *output));
    }
    return graph;
}
