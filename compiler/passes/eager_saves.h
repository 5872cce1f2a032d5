/* What an eager backward pass would have saved for a differentiable group, and for which outputs.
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

/* The derivative of the forward node `from` gives a gradient to the node, or reads the save, `to`.
 */
typedef struct {
    int from;
    int to;
} BackwardEdge;

typedef struct {
    ARRAY(EagerSave) visible; /* those that the program can reach */
    bool *once_only;          /* by output: its backward pass frees something that it needs */

    size_t node_count;
    ARRAY(int) output_ids;
    ARRAY(BackwardEdge) flows; /* in the order of the backward pass */
    ARRAY(BackwardEdge) reads;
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

/* For each visible save, whether a backward pass needs it. `gradients` has an entry for each
 * output, which is NULL if none arrived. The caller frees the result. */
bool *eager_saves_needed(const EagerSaves *saves, Tensor *const *gradients);

void eager_saves_free(EagerSaves *saves);
