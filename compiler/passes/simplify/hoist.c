#include "compiler/passes/simplify/hoist.h"

#include "base/memory.h"
#include "compiler/ops/view.h"
#include "compiler/passes/simplify/fold.h"
#include "compiler/passes/simplify/fold_view.h"

enum {
    MAX_HEIGHT = 32, /* how far a slice moves; it bounds the recursion below */
    MAX_COVERAGE = 2 /* overlapping slices may compute an element this many times */
};

/* How a node is used. It dissolves, into one copy for each slice, if it is only sliced, or if it
 * only feeds what dissolves into the same slices. */
typedef struct {
    bool needed_whole;
    int slice_count;
    double coverage;
    const Node *family; /* the sliced node that its users dissolve for */
    int height;
    bool dissolves;
} Use;

typedef struct {
    Pass *pass;
    Use *uses;      /* of the old graph */
    Map dissolving; /* new nodes that dissolve */
    Map slices;     /* what has been made for a new node and a slice */
} Hoisting;

static bool can_dissolve(const Node *node, const Use *use) {
    if (node->op->kind != OP_POINTWISE || use->needed_whole) {
        return false;
    }
    if (use->family) {
        return use->slice_count == 0 && use->height < MAX_HEIGHT;
    }
    return use->slice_count <= MAX_PIECES && use->coverage <= MAX_COVERAGE;
}

static void note_use(Use *operand, const Node *user, const Use *own) {
    if (user->op == &op_slice) {
        int dim = user->attributes->dim;
        operand->slice_count++;
        operand->coverage += (double)size_hint(user->layout->sizes[dim]) /
                             (double)(size_hint(user->inputs[0]->layout->sizes[dim]) + 1);
        return;
    }
    const Node *family = own->family ? own->family : user;
    if (!own->dissolves || (operand->family && operand->family != family)) {
        operand->needed_whole = true;
        return;
    }
    operand->family = family;
    operand->height = own->height < operand->height ? operand->height : own->height + 1;
}

static void find_uses(Hoisting *hoisting, const Graph *graph) {
    FOR_EACH(output, &graph->outputs) {
        if (*output) {
            hoisting->uses[(*output)->id].needed_whole = true;
        }
    }
    for (size_t id = graph->nodes.count; id-- > 0;) {
        const Node *node = graph->nodes.items[id];
        Use *use = &hoisting->uses[id];
        if (!use->needed_whole && !use->slice_count && !use->family) {
            continue;
        }
        use->dissolves = can_dissolve(node, use);
        if (use->slice_count && node->op->kind == OP_POINTWISE) {
            pass_note(hoisting->pass, DUMP_DEBUG, node, "%%%d (%s) is %s; slices: %d", node->id,
                      node->op->name, use->dissolves ? "computed by slice" : "computed whole",
                      use->slice_count);
        }
        for (int i = 0; i < node->input_count; i++) {
            note_use(&hoisting->uses[node->inputs[i]->id], node, use);
        }
        hoisting->pass->phase.work += 1 + node->input_count;
    }
}

static Node *take_slice(Hoisting *hoisting, Graph *graph, Node *node, const Node *slice,
                        int height) {
    if (height > MAX_HEIGHT || !map_get_pointer(&hoisting->dissolving, node)) {
        return fold_slice(graph, node, slice->attributes, slice->origins);
    }
    const void *key[] = {node, slice->attributes};
    Node *made = map_get(&hoisting->slices, key, sizeof key);
    if (!made) {
        Node *operands[PRIMITIVE_MAX_OPERANDS];
        for (int i = 0; i < node->input_count; i++) {
            operands[i] = take_slice(hoisting, graph, node->inputs[i], slice, height + 1);
        }
        made = graph_add_like(graph, node, operands);
        map_entry(&hoisting->slices, key, sizeof key)->value = made;
        hoisting->pass->phase.work += 1 + node->input_count;
    }
    return made;
}

static Node *hoist(void *state, Graph *graph, const Node *node, Node *const *inputs) {
    Hoisting *hoisting = state;
    if (node->op == &op_slice && hoisting->uses[node->inputs[0]->id].dissolves) {
        pass_note(hoisting->pass, DUMP_UPDATE, node, "%%%d (slice) moves above %s", node->id,
                  inputs[0]->op->name);
        return take_slice(hoisting, graph, inputs[0], node, 0);
    }
    Node *image = fold(hoisting->pass, graph, node, inputs);
    if (hoisting->uses[node->id].dissolves && image->op->kind == OP_POINTWISE) {
        map_put_pointer(&hoisting->dissolving, image, image);
    }
    return image;
}

Graph *hoist_slices(Pass *pass, const Graph *graph) {
    Hoisting hoisting = {.pass = pass, .uses = NEW_ARRAY(Use, graph->nodes.count)};
    find_uses(&hoisting, graph);
    Graph *next = graph_rewrite(graph, true, hoist, &hoisting, &pass->phase.work);
    free(hoisting.uses);
    map_free(&hoisting.dissolving);
    map_free(&hoisting.slices);
    return next;
}
