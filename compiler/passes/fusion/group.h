/* What fusion leaves: groups of nodes, each of which becomes one kernel or library call. */
#pragma once

#include "compiler/graph/graph.h"
#include "compiler/passes/fusion/space.h"

enum {
    MAX_GROUP_SIZE = 128,
    MAX_VIEW_CHAIN = 8, /* views between a node and its operand that fusion looks through */
};

typedef enum {
    GROUP_KERNEL,
    GROUP_LIBRARY,  /* one node, run as an eager operation */
    GROUP_ASSEMBLY, /* one op_assemble, which only orders other groups */
} GroupKind;

/* The reductions of a kernel run over one set of axes, or over two that are each other's rest. */
typedef struct {
    AxisSet axes; /* 0 for none */
    bool inner;   /* the kernel uses the results, or they are not sums; true of one set at most */
} ReducedAxes;

typedef struct Member Member;

typedef struct Group {
    GroupKind kind;
    int axis_count;
    Size extents[MAX_AXES];
    ReducedAxes reduced[2];

    Member *first; /* in the graph's order, once fusion has ended */
    Member *last;
    int size;

    int stage;
    int latest_stage; /* it may move down to here and stay ahead of its users */
    bool costly;      /* holds a function too dear to evaluate again for each broadcast copy */
    int position;     /* in the order of execution */
} Group;

struct Member {
    const Node *node;
    Group *group;  /* NULL for inputs, views, buffers, generated and dead nodes */
    Sequence axes; /* the group's axes that cover member_shape */
    Member *next;
    const Member *reduction; /* the reduction of this group whose result it is, or only moves */
    bool stored;             /* something outside the group needs it in memory */
};

typedef struct {
    Arena arena;
    Member *members;       /* by node id */
    ARRAY(Group *) groups; /* in the order of execution */
} Fusion;

void fusion_free(Fusion *fusion);

/* The shape that a node loops over: for a reduction, its operand's. */
static inline const Layout *member_shape(const Node *node) {
    return node->op->kind == OP_REDUCTION ? node->inputs[0]->layout : node->layout;
}

/* Whether the node's value is just that of its first operand. */
bool node_only_moves(const Node *node);

/* The operands whose values a member of a kernel reads in its own loop. A destination is not
 * one, nor is the source of a fetch. */
int member_read_count(const Node *node);
