#include "compiler/passes/fusion/group.h"

#include "compiler/ops/view.h"
#include "compiler/passes/fusion/place.h"

bool node_only_moves(const Node *node) {
    return node->op == &op_copy || node->op == &op_place;
}

int member_read_count(const Node *node) {
    return node->op == &op_place ? 1 : node->input_count;
}

void fusion_free(Fusion *fusion) {
    free(fusion->members);
    ARRAY_FREE(&fusion->groups);
    arena_release(&fusion->arena);
}
