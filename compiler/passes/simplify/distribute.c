#include "compiler/passes/simplify/distribute.h"

#include "base/memory.h"
#include "compiler/ops/view.h"
#include "compiler/passes/simplify/fold.h"
#include "compiler/passes/simplify/fold_view.h"
#include "compiler/passes/simplify/mask.h"

enum {
    ALL_DIMS = (1 << MAX_RANK) - 1,
};

typedef struct {
    Pass *pass;

    /* By node: the dimensions along which it must stay whole, because a reduction ahead of it would
     * have to join the pieces again. */
    DimSet *whole;
} Distribution;

static void find_whole_dims(Distribution *distribution, const Graph *graph) {
    int *uses = graph_count_uses(graph);
    bool *feeds_work = NEW_ARRAY(bool, graph->nodes.count);
    for (size_t id = graph->nodes.count; id-- > 0;) {
        const Node *node = graph->nodes.items[id];
        if (!uses[id]) {
            continue;
        }
        DimSet *whole = &distribution->whole[id];
        if (node->op->kind == OP_REDUCTION) {
            *whole = feeds_work[id] ? ALL_DIMS : node->attributes->dims;
        }
        bool passes_on = node->op->kind == OP_POINTWISE || node->op->kind == OP_REDUCTION;
        for (int i = 0; i < node->input_count; i++) {
            distribution->whole[node->inputs[i]->id] |= passes_on ? *whole : 0;
            feeds_work[node->inputs[i]->id] |= node->op->kind != OP_VIEW || feeds_work[id];
        }
        distribution->pass->phase.work += 1 + node->input_count;
    }
    free(feeds_work);
    free(uses);
}

static const Node *cat_to_split_by(const Distribution *distribution, const Node *node,
                                   Node *const *inputs) {
    if (node->op->kind != OP_POINTWISE && node->op->kind != OP_REDUCTION) {
        return NULL;
    }
    for (int i = 0; i < node->input_count; i++) {
        const Node *cat = inputs[i];
        if (cat->op == &op_cat && cat->input_count <= MAX_PIECES &&
            !(distribution->whole[node->id] & (1U << cat->attributes->dim)) &&
            !(cat_is_uneven(cat) && cat_can_be_masked(distribution->pass->context, cat))) {
            return cat;
        }
    }
    return NULL;
}

static Node *distribute(void *state, Graph *graph, const Node *node, Node *const *inputs) {
    Distribution *distribution = state;
    const Node *cat = cat_to_split_by(distribution, node, inputs);
    if (!cat) {
        return fold(distribution->pass, graph, node, inputs);
    }
    pass_note(distribution->pass, DUMP_UPDATE, node, "%%%d (%s) is applied to each piece of a cat",
              node->id, node->op->name);
    int dim = cat->attributes->dim;
    Attributes slice = {.dim = dim, .slice.step = 1};
    Node *pieces[MAX_PIECES];
    for (int piece = 0; piece < cat->input_count; piece++) {
        slice.slice.length = cat->inputs[piece]->layout->sizes[dim];
        Node *operands[PRIMITIVE_MAX_OPERANDS];
        for (int i = 0; i < node->input_count; i++) {
            operands[i] =
                inputs[i] == cat ? cat->inputs[piece] : fold_slice(graph, inputs[i], &slice, NULL);
        }
        pieces[piece] = fold(distribution->pass, graph, node, operands);
        slice.slice.start = size_add(slice.slice.start, slice.slice.length);
        distribution->pass->phase.work += 1 + node->input_count;
    }
    return graph_add(graph, &op_cat, pieces, cat->input_count, cat->attributes, cat->origins);
}

Graph *distribute_over_cat(Pass *pass, const Graph *graph) {
    Distribution distribution = {pass, NEW_ARRAY(DimSet, graph->nodes.count)};
    find_whole_dims(&distribution, graph);
    Graph *next = graph_rewrite(graph, true, distribute, &distribution, &pass->phase.work);
    free(distribution.whole);
    return next;
}
