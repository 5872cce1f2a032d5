/* What tracing leaves: a graph, and how its results become what the program would have seen. */
#pragma once

#include "compiler/graph/graph.h"
#include "compiler/graph/tracer.h"

/* One tensor that the traced code yields. Only tensors that own their memory are computed by the
 * graph. Views are taken again afterwards, which gives them their aliasing and history. */
typedef struct {
    enum {
        RESULT_INPUT,  /* the caller's input `index` */
        RESULT_OUTPUT, /* the graph's output `index` */
        RESULT_VIEW,   /* `view` of the earlier result `index` */
    } kind;
    size_t index;
    const View *view; /* its parent is not kept */
    /* A detached view that has since been given a history cannot get it from its parent. This is
     * one more than the output of the graph that has that history, or 0. */
    size_t history;
    bool is_number;
} TraceResult;

/* The graph's output `output` is the new value of the caller's input `input`. */
typedef struct {
    size_t input;
    size_t output;
    bool tracked;          /* whether it gives the input a new history */
    const Stack *stack;    /* of the first write */
    bool to_lasting_input; /* a parameter, or the output of a CUDA graph, when it was traced */
} TraceWrite;

/* Where an input of the graph comes from. */
typedef struct {
    size_t index;    /* among the caller's inputs */
    Tensor *literal; /* if not NULL, this instead */
} TraceInput;

typedef struct {
    Symbols *symbols;
    GraphStore *store;
    Graph *graph;
    ARRAY(const Origin *) origins;

    size_t caller_input_count;
    ARRAY(TraceInput) inputs;             /* one for each input of the graph */
    ARRAY(const Layout *) output_layouts; /* the strides that each output must have; NULL for any */
    ARRAY(TraceWrite) writes;
    ARRAY(TraceResult) results;
    ARRAY(size_t) returned; /* the results that the caller asked for, in its order */

    Scalar random_key; /* a symbol for the context's key, if any were drawn */
    uint64_t draw_count;
} Trace;

/* Freezes the symbols and moves the work out of the tracer. */
bool tracer_finish(Tracer *tracer, Tensor *const *outputs, size_t output_count, Trace *trace,
                   Error *error);

void trace_free(Trace *trace);
