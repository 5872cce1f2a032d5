/* The gradient tape: the history of real tensors.
 *
 * A node stands for one eager operation, or for one call of a compiled differentiable group. It
 * knows its backward pass only as a callback. Nodes are reference counted, and freeing a long
 * history does not recurse. */
#pragma once

#include "compiler/tensor/tensor.h"

struct Builder;

/* Where the gradient of one input goes: to a node's output, to a leaf, or nowhere. */
typedef struct {
    TapeNode *node;
    int output_index;
    Tensor *leaf;
} TapeEdge;

typedef struct {
    struct Builder *builder;         /* eager, with gradients off */
    Tensor *const *output_gradients; /* NULL where none arrived; at least one did */
    const bool *wanted;              /* for each input, whether anything needs its gradient */
    Tensor **input_gradients;        /* starts as NULLs; the callback stores new references */
    bool retain;                     /* whether saved tensors must outlive this pass */
} BackwardCall;

typedef struct {
    bool (*backward)(void *state, const BackwardCall *call, Error *error);
    void (*free)(void *state);
} TapeRule;

struct TapeNode {
    int references;
    uint64_t time; /* later than that of every node that it has an edge to */
    const TapeRule *rule;
    void *state;
    TapeEdge *edges;
    int input_count;
    int output_count;
    size_t task; /* during a backward pass, its place in the pass plus one; otherwise 0 */
};

/* Where the tensor's gradient goes. The edge holds no reference. */
TapeEdge tape_edge_of(Tensor *tensor);

/* Takes over `state`. The edges lead to the inputs' histories as they are now. */
TapeNode *tape_node_new(Context *context, const TapeRule *rule, void *state, Tensor *const *inputs,
                        int input_count, int output_count);

/* Both accept NULL. */
TapeNode *tape_node_retain(TapeNode *node);
void tape_node_release(TapeNode *node);

/* Makes the tensor an output of the node, in place of its old history. */
void tape_attach(Tensor *tensor, TapeNode *node, int output_index);

/* PyTorch's two errors for a saved tensor that cannot be used. Both return false. */
bool tape_error_modified(const Layout *layout, const char *operation, Error *error);
bool tape_error_freed(Error *error);
