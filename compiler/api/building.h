/* The inside of a FusecGraph: a tracer that the host drives, where a script would. */
#pragma once

#include "compiler/api/exchange.h"
#include "compiler/api/interface.h"
#include "compiler/api/tenant.h"
#include "compiler/graph/tracer.h"

struct FusecGraph {
    Tenant *tenant; /* it passes to the program, as does the interface */
    Interface interface;
    bool is_spent; /* it has been compiled, or memory ran out in the middle of a call */

    Symbols *symbols;
    Tracer *tracer;
    Handles handles;
    ARRAY(Tensor *) outputs; /* kept alive by the handles */
    Map output_nodes;
    Map unfound_sizes;     /* the DeclaredSize of each symbol that no input has had yet */
    Tensor *last_external; /* the token of the latest external node, or NULL */
};

/* Crosses the boundary to work on a graph that is not spent. */
bool graph_enter(FusecGraph *graph, Work work, void *arguments, FusecStatus usual,
                 FusecError *error);

/* Frees all that only building needs. */
void graph_spend(FusecGraph *graph);
