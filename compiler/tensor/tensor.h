/* Tensors and the memory behind them. Both are reference counted.
 *
 * A real tensor has data. A stand-in, used while tracing, has a graph node instead, and its storage
 * only tells which stand-ins alias each other and how often they were written. */
#pragma once

#include "compiler/tensor/attributes.h"
#include "compiler/tensor/context.h"
#include "compiler/tensor/layout.h"

typedef struct Tensor Tensor;
typedef struct TapeNode TapeNode;
struct Node;
struct Op;

typedef struct Snapshot Snapshot;

typedef struct Storage {
    int references;
    Device *device; /* NULL for a stand-in */
    void *data;
    size_t bytes;
    uint64_t version;    /* counts writes, so that backward can notice one */
    Snapshot *snapshot;  /* borrowed; see eager/snapshot.h */
    bool holds_input;    /* of a graph that is being traced */
    bool is_from_replay; /* it holds an output of a routine that runs as a CUDA graph */

    /* Set if a host lent the memory. It is called in place of freeing the memory and the storage.
     */
    void (*give_back)(struct Storage *storage);

    /* For the stand-in of x[i] with a 0-d tensor i, which is a view in an eager run but a copy in a
     * graph: the storage of x, retained, and its version then. */
    struct Storage *copied_from;
    uint64_t copied_version;
} Storage;

/* How a view was taken, so that it can be taken again after a write, or written through. */
typedef struct {
    Tensor *parent;
    const struct Op *op;
    Attributes attributes;
    const Origin *origin; /* when traced */
    uint64_t version;     /* of the storage, when the view's history or node was last derived */
    uint64_t replaced_at; /* the version at which t_ or its kin made it this view, or 0 */
    bool severed;         /* gradients do not flow to the parent, as after detach */
    bool one_of_many;     /* from chunk, split or unbind, whose results autograd cannot rewrite */
} View;

struct Tensor {
    int references;
    bool requires_grad;

    /* A Python number in tensor form: 0-d, of bool, int64 or float64, and weak in promotion. The
     * program sees one only while tracing with fullgraph, as the result of item(). */
    bool is_number;

    DimSet marked_dynamic;
    Layout layout;
    Storage *storage;
    View *view; /* NULL unless it is a view */

    TapeNode *producer; /* NULL for a leaf */
    int output_index;   /* among the producer's outputs */
    Tensor *grad;

    struct Node *node; /* a stand-in's current value */
};

/* A tensor with fresh memory that is not cleared. The layout has plain sizes. */
Tensor *tensor_new(Context *context, const Layout *layout, Error *error);

/* A tensor on existing storage, which it retains, with no history. `storage` may be NULL. */
Tensor *tensor_on(Storage *storage, const Layout *layout);

/* Returns its argument. Both accept NULL. */
Tensor *tensor_retain(Tensor *tensor);
void tensor_release(Tensor *tensor);

/* With a NULL device, the storage of a stand-in. */
Storage *storage_new(Device *device, size_t bytes, Error *error);

/* Enough for a tensor of this layout, which has plain sizes. */
Storage *storage_for(Context *context, const Layout *layout, Error *error);

Storage *storage_retain(Storage *storage);
void storage_release(Storage *storage);

/* Ends a storage that has one reference, and returns its memory, which the caller now owns. */
void *storage_give_away(Storage *storage);

/* The first element, in the memory of the tensor's device. */
static inline void *tensor_data(const Tensor *tensor) {
    return (char *)tensor->storage->data + tensor->layout.offset * dtype_size(tensor->layout.dtype);
}

/* Whether the ranges of memory that two real tensors span meet. */
bool tensors_overlap(const Tensor *a, const Tensor *b);
