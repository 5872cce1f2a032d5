/* Splits a traced graph around the operations that only the tape differentiates.
 *
 * The segments run in order. A compiled segment in which anything needs a gradient is a
 * differentiable group. Without such operations, or without gradients, there is one segment. */
#pragma once

#include "compiler/passes/pass.h"

typedef struct {
    bool on_tape;  /* run node by node, eagerly */
    Nodes nodes;   /* of the traced graph, as are the two below */
    Nodes inputs;  /* what it uses from outside itself */
    Nodes outputs; /* what later segments, or the graph's outputs, use of it */
} Segment;

typedef ARRAY(Segment) Segments;

bool partition(Context *context, const Graph *graph, Segments *segments, Error *error);
void segments_free(Segments *segments);

/* Whether the operation is left to the tape, by its nature or by FUSEC_DISABLE. */
bool origin_is_on_tape(const Context *context, const Origin *origin);

/* A segment as a graph of its own. `layouts` gives, by the traced node's id, the strides with which
 * each input will really arrive. `images` is scratch space for as many nodes. */
Graph *segment_extract(Context *context, const Segment *segment, GraphStore *store,
                       const Layout *const *layouts, Node **images);
