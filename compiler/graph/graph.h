/* Graphs of operations, free of side effects.
 *
 * Nodes are listed in an order in which they can run, and each has one result. A node's layout is
 * derived from its operands', so it always tells where the result would lie if it were stored. A
 * pass never edits a graph: it builds a new one, usually through graph_rewrite. */
#pragma once

#include "compiler/ops/op.h"

/* The source operations that a node works for. There are several when equal nodes were merged. */
typedef struct Origins {
    const Origin *origin;
    const struct Origins *next;
} Origins;

typedef struct Node {
    const Op *op;
    const Attributes *attributes; /* interned, as is the layout */
    const Layout *layout;
    const Origins *origins; /* NULL for what the compiler added on its own account */
    struct Node *base;      /* the node whose memory a view shares; any other node is its own */
    struct Node **inputs;
    int input_count;
    int id;              /* its place in the graph's list */
    uint32_t stale;      /* see Derivation */
    bool requires_grad;  /* these two mean something only until autodiff has run */
    bool from_cotangent; /* depends on the gradient of an output */
} Node;

typedef ARRAY(Node *) Nodes;

/* What all the graphs of one compilation share. It outlives them. */
typedef struct {
    Arena arena;
    Map layouts;
    Map attributes;
    ARRAY(const char *) input_names;
} GraphStore;

typedef struct {
    GraphStore *store;
    Arena arena;
    Nodes nodes;
    Nodes inputs;
    Nodes outputs;     /* NULL stands for a gradient that does not exist */
    bool merges_equal; /* whether graph_add reuses an equal node */
    Map by_definition;
} Graph;

/* An input. It may have an `input_name`. */
extern const Op op_input;

void graph_store_free(GraphStore *store);
const Layout *graph_store_layout(GraphStore *store, Layout layout);

Graph *graph_new(GraphStore *store, bool merges_equal);
void graph_free(Graph *graph);

/* The layout's offset is dropped: an input starts at its own first element. `attributes` may be
 * NULL, here and below. */
Node *graph_add_input(Graph *graph, const Layout *layout, const Attributes *attributes);

/* A reshape that the operand's strides do not allow gets a copy in front. */
Node *graph_add(Graph *graph, const Op *op, Node *const *inputs, int input_count,
                const Attributes *attributes, const Origins *origins);

/* Adds a node like `model`, from any graph of the same store, on other operands. */
Node *graph_add_like(Graph *graph, const Node *model, Node *const *inputs);

/* A dense copy with its dimensions in the memory order of `like`. */
Node *graph_add_copy(Graph *graph, Node *node, const Layout *like, const Origins *origins);

/* A constant with the dtype, device and shape of `like`. */
Node *graph_add_constant(Graph *graph, Scalar value, const Layout *like);

/* For each node, how often live nodes and outputs use it; 0 if it is dead. The caller frees it. */
int *graph_count_uses(const Graph *graph);

/* Returns what stands for `node` in the new graph, where `inputs` stand for its operands. */
typedef Node *(*RewriteRule)(void *state, Graph *graph, const Node *node, Node *const *inputs);

/* Builds a graph with the same inputs, by applying the rule to each other live node in turn. Adds
 * the nodes that it visits to `work`. */
Graph *graph_rewrite(const Graph *old, bool merges_equal, RewriteRule rule, void *state,
                     int64_t *work);

/* The same, into a graph whose inputs `images` already holds, by id. Fills in the other images. */
void graph_rewrite_into(Graph *graph, const Graph *old, Node **images, RewriteRule rule,
                        void *state, int64_t *work);

/* Constants and index ranges, which need no memory and can be made again anywhere. */
bool node_is_generated(const Node *node);

/* The innermost line of the user's that the node works for. */
Location node_location(const Node *node);
