/* Making one kernel of several, if their loops and reductions allow it.
 *
 * Stages are the caller's concern. Each call returns the merged group, or NULL having changed
 * nothing, and takes time bounded by MAX_GROUP_SIZE. */
#pragma once

#include "compiler/passes/fusion/group.h"

enum {
    MAX_MERGED_GROUPS = 3,
};

/* Merges the node with some of the groups that compute its operands. With none, it cannot fail. */
Group *merge_with_operands(Fusion *fusion, const Node *node, Group *const *groups, int count);

/* Merges the groups of two members of the same shape, so that the two loop in step. */
Group *merge_siblings(const Member *a, const Member *b);

/* Adds a node that loops exactly as `model` does, and reads nothing else. */
void merge_follower(Fusion *fusion, const Node *node, const Member *model);
