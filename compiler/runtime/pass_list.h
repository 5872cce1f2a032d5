/* The passes in their order, from one segment of a traced graph to a plan with compiled kernels. */
#pragma once

#include "compiler/passes/fusion/place.h"
#include "compiler/passes/gradients/eager_saves.h"
#include "compiler/passes/gradients/partition.h"
#include "compiler/passes/planning/attribution.h"
#include "compiler/passes/planning/plan.h"

/* The names that FUSEC_DUMP accepts, in the order in which the passes run. Ends in NULL. */
extern const char *const pass_names[];

/* Which of the passes a graph goes through. */
typedef enum {
    ROUTE_TAPE = 1,           /* a segment that runs eagerly */
    ROUTE_PLAIN = 2,          /* a segment in which nothing needs a gradient */
    ROUTE_DIFFERENTIABLE = 4, /* the forward direction of any other segment */
    ROUTE_BACKWARD = 8,       /* its backward direction, for one way of calling it */
} Route;

/* What the forward direction of a differentiable group leaves for the backward one. */
typedef struct {
    OriginList operations;
    EagerSaves eager_saves;
    Graph *graph;
} BackwardSource;

/* One graph on its way through the passes. */
typedef struct {
    Context *context;
    Route route;

    /* Where it starts. `layouts` has the strides with which the inputs will arrive, as
     * segment_extract or specialize_backward takes them. */
    const Layout *const *layouts;
    const Segment *segment; /* these four are not for ROUTE_BACKWARD */
    GraphStore *store;
    Node **images;
    bool is_whole;            /* the traced graph has no other segment */
    const bool *wanted;       /* for ROUTE_BACKWARD */
    BackwardSource *backward; /* ROUTE_DIFFERENTIABLE fills it, and ROUTE_BACKWARD reads it */

    /* Empty, or one for each output. A wish to overwrite an input is dropped if that is saved. */
    ARRAY(Placement) placements;

    Graph *graph; /* the result of ROUTE_TAPE */
    Fusion fusion;
    Plan *plan; /* the result of any other */
} Passage;

/* The caller takes over the result, and frees the placements. */
bool passage_run(Passage *passage, Error *error);
