/* A builder that adds nodes to a graph, so that passes can run expansions and derivatives. */
#pragma once

#include "compiler/graph/graph.h"
#include "compiler/ops/builder.h"

typedef struct {
    Builder builder;
    Graph *graph;
    const Origins *origins; /* given to the nodes that it adds */
    bool expands;           /* whether composites are expanded as they are applied */
    Nodes operands;
} GraphBuilder;

/* Gradients start off. Stand-ins cannot be written to, and no random numbers drawn. */
void graph_builder_init(GraphBuilder *builder, Context *context, Graph *graph);
void graph_builder_destroy(GraphBuilder *builder);

/* A stand-in for the node, in the builder's pool. */
Tensor *graph_builder_wrap(GraphBuilder *builder, Node *node);

/* The `compute` method, for builders that add to it. */
bool graph_builder_compute(Builder *builder, const Call *call, Tensor *result, Error *error);
