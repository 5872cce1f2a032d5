#include "compiler/passes/fusion/sequence_groups.h"

#include <string.h>

#include "base/memory.h"
#include "compiler/passes/fusion/merge.h"
#include "compiler/passes/fusion/place.h"

enum {
    UNVISITED = -1,
};

/* Merging left the members of a group in no particular order. */
static void relink_members(const Graph *graph, Fusion *fusion) {
    for (size_t id = 0; id < graph->nodes.count; id++) {
        if (fusion->members[id].group) {
            fusion->members[id].group->first = NULL;
        }
    }
    for (size_t id = 0; id < graph->nodes.count; id++) {
        Member *member = &fusion->members[id];
        Group *group = member->group;
        if (group) {
            *(group->first ? &group->last->next : &group->first) = member;
            member->next = NULL;
            group->last = member;
            group->position = UNVISITED;
        }
    }
}

/* How far a group's operands have been looked at. */
typedef struct {
    Group *group;
    const Member *member;
    int operand;
} Visit;

static Group *next_dependency(const Fusion *fusion, Visit *visit) {
    for (; visit->member; visit->member = visit->member->next, visit->operand = 0) {
        const Node *node = visit->member->node;
        while (visit->operand < node->input_count) {
            Group *group = fusion->members[node->inputs[visit->operand++]->base->id].group;
            if (group && group != visit->group && group->position == UNVISITED) {
                return group;
            }
        }
    }
    return NULL;
}

static void add_in_order(Fusion *fusion, Group *group) {
    group->position = (int)fusion->groups.count;
    ARRAY_PUSH(&fusion->groups, group);
}

/* A group runs where its last member stood, or earlier if something needs it. */
static void order_groups(const Graph *graph, Fusion *fusion) {
    ARRAY(Visit) path = {0};
    for (size_t id = 0; id < graph->nodes.count; id++) {
        Group *group = fusion->members[id].group;
        if (group && group->last == &fusion->members[id] && group->position == UNVISITED) {
            ARRAY_PUSH(&path, (Visit){group, group->first, 0});
        }
        while (path.count) {
            Group *dependency = next_dependency(fusion, &ARRAY_LAST(&path));
            if (dependency) {
                ARRAY_PUSH(&path, (Visit){dependency, dependency->first, 0});
            } else {
                add_in_order(fusion, ARRAY_POP(&path).group);
            }
        }
    }
    ARRAY_FREE(&path);
}

/* By input id: the last group that reads it, and how. */
typedef struct {
    const Member *member;
    bool irregular; /* the group also reads it along other axes, or through a view */
} LastRead;

static bool same_axes(const Member *a, const Member *b) {
    return a->axes.count == b->axes.count && memcmp(a->axes.axes, b->axes.axes, a->axes.count) == 0;
}

static void find_last_reads(const Fusion *fusion, LastRead *reads) {
    FOR_EACH(group, &fusion->groups) {
        for (const Member *member = (*group)->first; member; member = member->next) {
            for (int i = 0; i < member->node->input_count; i++) {
                const Node *operand = member->node->inputs[i];
                LastRead *read = &reads[operand->base->id];
                if (!read->member || read->member->group != *group) {
                    *read = (LastRead){member, false};
                }
                read->irregular |= operand != operand->base || member->node->op->kind == OP_FETCH ||
                                   !same_axes(read->member, member);
            }
        }
    }
}

static bool can_store_in_loop(const Member *value, const Node *store, const LastRead *read) {
    if (!value->group || value->group->kind != GROUP_KERNEL ||
        value->node->op->kind != OP_POINTWISE) {
        return false;
    }
    if (!read->member || read->member->group->position < value->group->position) {
        return true;
    }

    /* A value that does not span the loop is used again after its first store. */
    return read->member->group == value->group && !read->irregular &&
           store->inputs[1]->op == &op_input && same_axes(read->member, value) &&
           value->axes.count == value->group->axis_count;
}

static void place_overwrites(Pass *pass, const Graph *graph, Fusion *fusion) {
    LastRead *reads = NULL;
    FOR_EACH(output, &graph->outputs) {
        if (!*output || !node_overwrites_input(*output)) {
            continue;
        }
        if (!reads) {
            reads = NEW_ARRAY(LastRead, graph->nodes.count);
            find_last_reads(fusion, reads);
        }
        const Member *value = &fusion->members[(*output)->inputs[0]->id];
        if (can_store_in_loop(value, *output, &reads[(*output)->inputs[1]->base->id])) {
            merge_follower(fusion, *output, value);
        } else {
            pass_note(pass, DUMP_DEBUG, value->node, "%%%d is stored last: its input is still read",
                      value->node->id);
            add_in_order(fusion, merge_with_operands(fusion, *output, NULL, 0));
        }
    }
    free(reads);
}

static void mark_stored(const Graph *graph, Fusion *fusion) {
    FOR_EACH(output, &graph->outputs) {
        if (*output) {
            fusion->members[(*output)->base->id].stored = true;
        }
    }
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const Member *member = &fusion->members[id];
        for (int i = 0; member->group && i < member->node->input_count; i++) {
            Member *operand = &fusion->members[member->node->inputs[i]->base->id];
            operand->stored |= operand->group != member->group;
        }
    }
}

void sequence_groups(Pass *pass, const Graph *graph, Fusion *fusion) {
    relink_members(graph, fusion);
    order_groups(graph, fusion);
    place_overwrites(pass, graph, fusion);
    mark_stored(graph, fusion);
    pass->phase.work += (int64_t)(graph->nodes.count + fusion->groups.count);
}
