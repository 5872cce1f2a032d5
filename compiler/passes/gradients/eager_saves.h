/* What an eager backward pass would have saved for a differentiable group, and when it needs it.
 *
 * Eager refuses to use a saved tensor that has been written to or freed. A compiled backward pass
 * must refuse in the same cases, whatever it really keeps. */
#pragma once

#include "compiler/graph/graph.h"

typedef struct {
    enum {
        SAVED_INPUT,
        SAVED_OUTPUT,
        SAVED_OVERWRITTEN, /* the graph itself writes to it */
    } kind;
    size_t index;
    const char *operation;
    const Layout *layout;
} EagerSave;

/* The derivative of the forward node `from` gives a gradient to the node `to`. */
typedef struct {
    int from;
    int to;
} GradientFlow;

/* The derivative of a forward node reads a saved value. */
typedef struct {
    int node;
    size_t save; /* one more than its place among the visible saves, or 0 */
} SavedRead;

typedef struct {
    ARRAY(EagerSave) visible; /* those that the program can reach */
    ARRAY(SavedRead) reads;
    /* The outline of the forward graph, by node id. The inputs come first. */
    size_t node_count;
    size_t input_count;
    ARRAY(int) output_ids;
    ARRAY(GradientFlow) flows; /* in the order of the backward pass */
} EagerSaves;

/* Fills in EagerSaves while a graph is differentiated, from its last node to its first. */
typedef struct {
    EagerSaves *saves;
    struct SaveFacts *facts; /* by forward node */
} SaveRecorder;

/* The graph holds only its forward pass so far. */
SaveRecorder save_recorder_start(const Graph *graph, EagerSaves *saves);

/* The derivative of `user` reads `read`, or gives a gradient to `operand`. */
void save_recorder_note_read(SaveRecorder *recorder, const Node *user, const Node *read);
void save_recorder_note_flow(SaveRecorder *recorder, const Node *user, const Node *operand);

void save_recorder_finish(SaveRecorder *recorder);

/* By forward node, whether an eager backward pass would run its derivative. `gradients` is by
 * output, and NULL where none arrived; `wanted` is by input. The caller frees the result. */
bool *eager_saves_find_running(const EagerSaves *saves, Tensor *const *gradients,
                               const bool *wanted);

void eager_saves_free(EagerSaves *saves);
