#include "compiler/passes/fusion/group.h"

#include "compiler/ops/view.h"
#include "compiler/passes/fusion/place.h"

bool node_only_moves(const Node *node) {
    return node->op == &op_copy || node->op == &op_place;
}

int member_read_count(const Node *node) {
    return node->input_count - (node->op == &op_place || node->op->kind == OP_FETCH);
}

void fusion_free(Fusion *fusion) {
    free(fusion->members);
    ARRAY_FREE(&fusion->groups);
    arena_release(&fusion->arena);
}
