#include "compiler/passes/simplify/simplify.h"

#include "compiler/ops/library.h"
#include "compiler/ops/view.h"
#include "compiler/passes/simplify/distribute.h"
#include "compiler/passes/simplify/gather.h"
#include "compiler/passes/simplify/hoist.h"
#include "compiler/passes/simplify/mask.h"

static bool contains(const Graph *graph, const Op *op) {
    FOR_EACH(node, &graph->nodes) {
        if ((*node)->op == op) {
            return true;
        }
    }
    return false;
}

bool simplify(Context *context, Graph **graph, Error *error) {
    PASS(pass, context, "simplify");
    phase_count(&pass.phase, "nodes_before", (int64_t)(*graph)->nodes.count);
    if (contains(*graph, &op_cat)) {
        graph_replace(graph, distribute_over_cat(&pass, *graph));
    }
    graph_replace(graph, hoist_slices(&pass, *graph));
    if (contains(*graph, &op_cat)) {
        graph_replace(graph, mask_cats(&pass, *graph));
    }
    if (contains(*graph, &op_gather)) {
        graph_replace(graph, gather_in_kernels(&pass, *graph));
    }
    return pass_review(&pass, "graph", *graph, error);
}
