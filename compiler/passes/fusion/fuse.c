#include "compiler/passes/fusion/fuse.h"

#include <limits.h>

#include "base/memory.h"
#include "compiler/ops/view.h"
#include "compiler/passes/fusion/merge.h"
#include "compiler/passes/fusion/place.h"
#include "compiler/passes/fusion/sequence_groups.h"

enum {
    /* Siblings that share only a broadcast value save no traffic, just a launch. That is worth many
     * streams through the cache only when the loop is short. */
    SHORT_LOOP = 4096,
    OPEN_SIBLINGS = 2,
};

typedef struct {
    Pass *pass;
    const Graph *graph;
    Fusion *fusion;
    int64_t pairs_tested;
} Fuser;

static Group *group_of(const Fuser *fuser, const Node *node) {
    return fuser->fusion->members[node->base->id].group;
}

static int later(int a, int b) {
    return a > b ? a : b;
}

static int earlier(int a, int b) {
    return a < b ? a : b;
}

/* Whether the operand's base could be computed in the loop of its user. */
static bool can_look_through(const Node *operand) {
    for (int length = 0; operand->op->kind == OP_VIEW; length++) {
        if (operand->op == &op_slice || length == MAX_VIEW_CHAIN) {
            return false;
        }
        operand = operand->inputs[0];
    }
    return true;
}

/* A choice of operand groups for a node to join. */
typedef struct {
    Group *groups[MAX_MERGED_GROUPS];
    int count;
} Choice;

static bool is_chosen(const Choice *choice, const Group *group) {
    for (int i = 0; i < choice->count; i++) {
        if (choice->groups[i] == group) {
            return true;
        }
    }
    return false;
}

/* The earliest stage at which the node can run if it joins the chosen groups. */
static int stage_for(const Fuser *fuser, const Node *node, const Choice *choice) {
    int stage = 0;
    for (int i = 0; i < node->input_count; i++) {
        const Group *group = group_of(fuser, node->inputs[i]);
        if (group) {
            stage = later(stage, group->stage + !is_chosen(choice, group));
        }
    }
    return stage;
}

static void settle(const Fuser *fuser, const Node *node, Group *group, int stage,
                   int latest_stage) {
    group->stage = stage;
    group->latest_stage = latest_stage;
    for (int i = 0; i < node->input_count; i++) {
        Group *producer = group_of(fuser, node->inputs[i]);
        if (producer && producer != group) {
            producer->latest_stage = earlier(producer->latest_stage, stage - 1);
        }
    }
}

static bool try_choice(Fuser *fuser, const Node *node, const Choice *choice) {
    int stage = stage_for(fuser, node, choice);
    int latest_stage = INT_MAX;
    int size = 1;
    for (int i = 0; i < choice->count; i++) {
        latest_stage = earlier(latest_stage, choice->groups[i]->latest_stage);
        size += choice->groups[i]->size;
    }
    fuser->pairs_tested += choice->count;
    const char *obstacle = size > MAX_GROUP_SIZE  ? "the kernel would be too large"
                           : stage > latest_stage ? "other work must run between them"
                                                  : NULL;
    Group *group =
        obstacle ? NULL : merge_with_operands(fuser->fusion, node, choice->groups, choice->count);
    if (!group) {
        pass_note(fuser->pass, DUMP_DEBUG, node, "%%%d (%s) cannot join %d of its operands: %s",
                  node->id, node->op->name, choice->count,
                  obstacle ? obstacle : "their loops do not agree");
        return false;
    }
    if (choice->count) {
        pass_note(fuser->pass, DUMP_UPDATE, node, "%%%d (%s) joins its operands, in a group of %d",
                  node->id, node->op->name, group->size);
    }
    settle(fuser, node, group, stage, latest_stage);
    return true;
}

static bool is_joinable(const Fuser *fuser, const Node *node, const Group *group) {
    for (int i = 0; i < node->input_count; i++) {
        bool is_read_in_loop = i < member_read_count(node) && can_look_through(node->inputs[i]);
        if (group_of(fuser, node->inputs[i]) == group && !is_read_in_loop) {
            return false;
        }
    }
    return group->kind == GROUP_KERNEL;
}

/* Lists the groups that the node might join, those with the largest operands first. */
static Choice find_candidates(const Fuser *fuser, const Node *node) {
    Choice candidates = {0};
    int64_t spans[MAX_MERGED_GROUPS];
    for (int i = 0; i < member_read_count(node); i++) {
        Group *group = group_of(fuser, node->inputs[i]);
        if (!group || is_chosen(&candidates, group) || !is_joinable(fuser, node, group)) {
            continue;
        }
        int64_t span = layout_span(node->inputs[i]->layout);
        int at = candidates.count++;
        for (; at > 0 && spans[at - 1] < span; at--) {
            spans[at] = spans[at - 1];
            candidates.groups[at] = candidates.groups[at - 1];
        }
        spans[at] = span;
        candidates.groups[at] = group;
    }
    return candidates;
}

/* Counting down through the subsets tries them in order of preference. The empty one succeeds. */
static void join_operands(Fuser *fuser, const Node *node) {
    Choice candidates = find_candidates(fuser, node);
    for (unsigned subset = (1U << candidates.count) - 1;; subset--) {
        Choice choice = {0};
        for (int i = 0; i < candidates.count; i++) {
            if (subset & (1U << (candidates.count - 1 - i))) {
                choice.groups[choice.count++] = candidates.groups[i];
            }
        }
        if (try_choice(fuser, node, &choice)) {
            return;
        }
    }
}

static void add_alone(Fuser *fuser, const Node *node, GroupKind kind) {
    Member *member = &fuser->fusion->members[node->id];
    Group *group = ARENA_NEW(&fuser->fusion->arena, Group);
    *group = (Group){.kind = kind, .first = member, .last = member, .size = 1};
    member->group = group;
    settle(fuser, node, group, stage_for(fuser, node, &(Choice){0}), INT_MAX);
}

static bool does_work(const Node *node) {
    return node->op != &op_input && node->op->kind != OP_VIEW && node->op->kind != OP_SOURCE;
}

static bool is_fusible(const Fuser *fuser, const Node *node) {
    if (node->op == &op_place || node->op->kind == OP_FETCH) {
        return true;
    }
    return (node->op->kind == OP_POINTWISE || node->op->kind == OP_REDUCTION) &&
           !node_is_kept_unfused(fuser->pass->context, node);
}

/* By node, whether other work reads it. The caller frees it. */
static bool *find_read_nodes(const Graph *graph, const int *uses) {
    bool *is_read = NEW_ARRAY(bool, graph->nodes.count);
    FOR_EACH(item, &graph->nodes) {
        const Node *node = *item;
        for (int i = 0; uses[node->id] && does_work(node) && i < node->input_count; i++) {
            is_read[node->inputs[i]->base->id] = true;
        }
    }
    return is_read;
}

/* Using a sum settles which way its kernel reduces. A last step on a sum, such as the cast of a
 * weight's gradient, is small, so it chooses after the work that has more to lose. */
static bool only_finishes_a_sum(const Node *node, const bool *is_read) {
    return !is_read[node->id] && node->op == op_primitive(PRIMITIVE_CAST) &&
           node->inputs[0]->base->op == op_reduction(REDUCTION_SUM);
}

static int64_t fuse_vertically(Fuser *fuser) {
    int *uses = graph_count_uses(fuser->graph);
    bool *is_read = find_read_nodes(fuser->graph, uses);
    Nodes postponed = {0};
    int64_t count = 0;
    FOR_EACH(item, &fuser->graph->nodes) {
        const Node *node = *item;
        fuser->fusion->members[node->id].node = node;
        fuser->pass->phase.work += 1 + node->input_count;
        if (!uses[node->id] || !does_work(node) || node_overwrites_input(node)) {
            continue;
        }
        count++;
        if (!is_fusible(fuser, node)) {
            add_alone(fuser, node, node->op == &op_assemble ? GROUP_ASSEMBLY : GROUP_LIBRARY);
        } else if (only_finishes_a_sum(node, is_read)) {
            ARRAY_PUSH(&postponed, *item);
        } else {
            join_operands(fuser, node);
        }
    }
    FOR_EACH(node, &postponed) {
        join_operands(fuser, *node);
    }
    ARRAY_FREE(&postponed);
    free(is_read);
    free(uses);
    return count;
}

/* The latest few members that read the same memory in the same way, newest first. */
typedef struct {
    const Member *members[OPEN_SIBLINGS];
} Readers;

static bool try_siblings(Fuser *fuser, const Member *a, const Member *b) {
    int stage = later(a->group->stage, b->group->stage);
    int latest_stage = earlier(a->group->latest_stage, b->group->latest_stage);
    fuser->pairs_tested++;
    if (stage > latest_stage || a->group->size + b->group->size > MAX_GROUP_SIZE) {
        return false;
    }
    Group *group = merge_siblings(a, b);
    if (!group) {
        return false;
    }
    pass_note(fuser->pass, DUMP_UPDATE, b->node,
              "%%%d (%s) joins its sibling %%%d, in a group of %d", b->node->id, b->node->op->name,
              a->node->id, group->size);
    group->stage = stage;
    group->latest_stage = latest_stage;
    return true;
}

static void meet_siblings(Fuser *fuser, Readers *readers, const Member *member) {
    for (int i = 0; i < OPEN_SIBLINGS && readers->members[i]; i++) {
        const Member *other = readers->members[i];
        if (other->group == member->group || try_siblings(fuser, other, member)) {
            return;
        }
    }
    for (int i = OPEN_SIBLINGS - 1; i > 0; i--) {
        readers->members[i] = readers->members[i - 1];
    }
    readers->members[0] = member;
}

static bool is_worth_sharing(const Node *operand) {
    return !node_is_generated(operand->base) &&
           (!layout_repeats(operand->layout) ||
            size_hint(layout_count(operand->layout)) <= SHORT_LOOP);
}

static Readers *readers_of(Fuser *fuser, Map *known, const Node *operand) {
    /* Different parts of one buffer count too: they share cache lines, and what else they read. */
    struct {
        Layout layout;
        const Node *base;
    } key = {*operand->layout, operand->base};
    key.layout.offset = 0;
    MapEntry *entry = map_entry(known, &key, sizeof key);
    if (!entry->value) {
        entry->value = ARENA_NEW(&fuser->fusion->arena, Readers);
    }
    return entry->value;
}

static void fuse_horizontally(Fuser *fuser) {
    Map known = {0};
    FOR_EACH(item, &fuser->graph->nodes) {
        const Node *node = *item;
        const Member *member = &fuser->fusion->members[node->id];
        if (!member->group || member->group->kind != GROUP_KERNEL) {
            continue;
        }
        for (int i = 0; i < node->input_count - (node->op->kind == OP_FETCH); i++) {
            const Node *operand = node->inputs[i];
            if (group_of(fuser, operand) != member->group && is_worth_sharing(operand)) {
                meet_siblings(fuser, readers_of(fuser, &known, operand), member);
            }
            fuser->pass->phase.work++;
        }
    }
    map_free(&known);
}

static void dump_groups(Pass *pass, const Fusion *fusion) {
    Text line = {0};
    FOR_EACH(group, &fusion->groups) {
        static const char *const kinds[] = {"kernel", "library call", "assembly"};
        text_format(&line, "%s:", kinds[(*group)->kind]);
        for (const Member *member = (*group)->first; member; member = member->next) {
            text_format(&line, " %s%%%d", member->node->op->name, member->node->id);
        }
        pass_note(pass, DUMP_GRAPH, (*group)->first->node, "%s", text_string(&line));
        text_truncate(&line, 0);
    }
    text_free(&line);
}

void fuse(Context *context, const Graph *graph, Fusion *fusion) {
    PASS(pass, context, "fuse");
    *fusion = (Fusion){.members = NEW_ARRAY(Member, graph->nodes.count)};
    Fuser fuser = {&pass, graph, fusion, 0};
    int64_t node_count = fuse_vertically(&fuser);
    fuse_horizontally(&fuser);
    sequence_groups(&pass, graph, fusion);

    pass.phase.work += fuser.pairs_tested;
    phase_count(&pass.phase, "nodes_before", node_count);
    phase_count(&pass.phase, "nodes_after", (int64_t)fusion->groups.count);
    phase_count(&pass.phase, "rounds", 2);
    phase_count(&pass.phase, "pairs_tested", fuser.pairs_tested);
    if (pass_dumps(&pass, DUMP_GRAPH)) {
        dump_groups(&pass, fusion);
    }
}
