#include "compiler/passes/simplify/rounding.h"

#include "base/memory.h"
#include "compiler/ops/view.h"

/* What the users of a node ask of it. Each level includes the one before. */
typedef enum {
    NEEDS_NOTHING,
    NEEDS_ROUNDING,
    NEEDS_EAGER_BITS, /* of its operands too */
} Need;

typedef struct {
    Pass *pass;
    Need *needs;
} RoundingSearch;

static bool is_cast(const Node *node) {
    return node->op == op_primitive(PRIMITIVE_CAST);
}

static bool is_smooth(const Node *node) {
    if (node->op->kind != OP_POINTWISE || node->op->expand || node->op == &op_copy) {
        return false;
    }
    return primitive_info[node->op->which].smoothness == IS_SMOOTH;
}

/* Whether the node is the last step of an operation that works in float32. */
static bool narrows_own_result(const Node *node) {
    const Node *operand = node->inputs[0];
    return node->attributes->rounding != ROUNDING_EXPLICIT &&
           operand->layout->dtype == DTYPE_FLOAT32 && is_smooth(operand) && node->origins &&
           operand->origins && node->origins->origin == operand->origins->origin;
}

static Need need_of_operands(const Node *node, Need own) {
    if (node->op->kind == OP_VIEW || node->op == &op_copy || node->op == &op_cat) {
        return own;
    }
    if (own == NEEDS_EAGER_BITS) {
        return own;
    }
    if (is_cast(node) && dtype_is_floating(node->layout->dtype)) {
        return node->attributes->rounding == ROUNDING_EXPLICIT ? NEEDS_ROUNDING : own;
    }
    return is_smooth(node) ? NEEDS_NOTHING : NEEDS_EAGER_BITS;
}

static void find_needs(RoundingSearch *rounding, const Graph *graph) {
    int *uses = graph_count_uses(graph);
    FOR_EACH(output, &graph->outputs) {
        if (*output) {
            rounding->needs[(*output)->id] = NEEDS_ROUNDING;
        }
    }
    for (size_t id = graph->nodes.count; id-- > 0;) {
        const Node *node = graph->nodes.items[id];
        Need need = need_of_operands(node, rounding->needs[id]);
        for (int i = 0; uses[id] && i < node->input_count; i++) {
            Need *known = &rounding->needs[node->inputs[i]->id];
            *known = need > *known ? need : *known;
        }
        rounding->pass->phase.work += 1 + node->input_count;
    }
    free(uses);
}

static Node *mark(void *state, Graph *graph, const Node *node, Node *const *inputs) {
    const RoundingSearch *rounding = state;
    bool rounds = node->layout->dtype == DTYPE_BFLOAT16 &&
                  (is_cast(node) ? narrows_own_result(node) : is_smooth(node));
    if (!rounds || rounding->needs[node->id] != NEEDS_NOTHING) {
        return graph_add_like(graph, node, inputs);
    }
    pass_note(rounding->pass, DUMP_UPDATE, node, "%%%d (%s) may stay in float32", node->id,
              node->op->name);
    Attributes attributes = *node->attributes;
    attributes.rounding = ROUNDING_OPTIONAL;
    return graph_add(graph, node->op, inputs, node->input_count, &attributes, node->origins);
}

static bool uses_bfloat16(const Graph *graph) {
    FOR_EACH(node, &graph->nodes) {
        if ((*node)->layout->dtype == DTYPE_BFLOAT16) {
            return true;
        }
    }
    return false;
}

void skip_needless_rounding(Pass *pass, Graph **graph) {
    if (!uses_bfloat16(*graph)) {
        return;
    }
    RoundingSearch rounding = {pass, NEW_ARRAY(Need, (*graph)->nodes.count)};
    find_needs(&rounding, *graph);
    graph_replace(graph, graph_rewrite(*graph, false, mark, &rounding, &pass->phase.work));
    free(rounding.needs);
}

bool node_may_skip_rounding(const Node *node) {
    return (is_cast(node) || is_smooth(node)) && node->attributes->rounding == ROUNDING_OPTIONAL;
}
