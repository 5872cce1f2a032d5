#include "compiler/passes/planning/attribution.h"

#include "base/memory.h"
#include "compiler/ops/view.h"
#include "compiler/passes/gradients/partition.h"

static int compare_origins(const void *a, const void *b) {
    return (*(const Origin *const *)a)->index - (*(const Origin *const *)b)->index;
}

static void sort_unique(OriginList *origins) {
    if (origins->count) {
        qsort(origins->items, origins->count, sizeof *origins->items, compare_origins);
    }
    size_t kept = 0;
    FOR_EACH(origin, origins) {
        if (kept == 0 || origins->items[kept - 1] != *origin) {
            origins->items[kept++] = *origin;
        }
    }
    origins->count = kept;
}

static void add_computed(const Group *group, bool with_library_calls, OriginList *origins) {
    for (const Member *member = group->first; member; member = member->next) {
        bool stands_for_a_call = member->node->op->kind == OP_FETCH;
        for (const Origins *link = member->node->origins; link; link = link->next) {
            if (with_library_calls || stands_for_a_call || !link->origin->calls_library) {
                ARRAY_PUSH(origins, link->origin);
            }
        }
    }
}

/* The views inside other operations, such as the one that drops a reduced dimension, say nothing.
 */
static void add_views(const Node *operand, OriginList *origins) {
    for (int length = 0; length <= MAX_VIEW_CHAIN; length++) {
        bool is_view = operand->op->kind == OP_VIEW;
        for (const Origins *link = operand->origins; link; link = link->next) {
            if (!link->origin->computes && (is_view || operand->op == &op_iota)) {
                ARRAY_PUSH(origins, link->origin);
            }
        }
        if (!is_view) {
            return;
        }
        operand = operand->inputs[0];
    }
}

void attribute_group(const Group *group, OriginList *origins) {
    origins->count = 0;
    if (group->kind == GROUP_KERNEL) {
        add_computed(group, false, origins);
    }
    if (!origins->count) {
        add_computed(group, true, origins);
    }
    for (const Member *member = group->first; member && group->kind == GROUP_KERNEL;
         member = member->next) {
        const Node *node = member->node;
        for (int i = 0; i < member_read_count(node) + (node->op->kind == OP_FETCH); i++) {
            add_views(node->inputs[i], origins);
        }
    }
    sort_unique(origins);
}

static bool *find_cut_off(const Graph *graph) {
    bool *cut_off = NEW_ARRAY(bool, graph->nodes.count);
    FOR_EACH(item, &graph->nodes) {
        const Node *node = *item;
        for (int i = 0; !node->requires_grad && i < node->input_count; i++) {
            const Node *operand = node->inputs[i];
            cut_off[node->id] |= cut_off[operand->id] ||
                                 (operand->requires_grad && dtype_is_floating(node->layout->dtype));
        }
    }
    return cut_off;
}

void attribute_differentiable(const Context *context, const Graph *graph, OriginList *origins) {
    bool *cut_off = find_cut_off(graph);
    bool *feeds = NEW_ARRAY(bool, graph->nodes.count);
    origins->count = 0;
    for (size_t id = graph->nodes.count; id-- > 0;) {
        const Node *node = graph->nodes.items[id];
        if (!node->requires_grad && (!feeds[id] || cut_off[id])) {
            continue;
        }
        for (int i = 0; i < node->input_count; i++) {
            feeds[node->inputs[i]->id] = true;
        }
        if (node->origins && node->op != &op_constant && node->op != &op_keep_gradient &&
            !origin_is_on_tape(context, node->origins->origin)) {
            ARRAY_PUSH(origins, node->origins->origin);
        }
    }
    sort_unique(origins);
    free(cut_off);
    free(feeds);
}

bool origin_list_has(const OriginList *origins, const Origin *origin) {
    return origins->count &&
           bsearch(&origin, origins->items, origins->count, sizeof origin, compare_origins);
}
