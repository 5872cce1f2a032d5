/* The inside of a tracer, shared by tracer.c, which records, and trace.c, which concludes. */
#pragma once

#include "compiler/graph/graph_builder.h"
#include "compiler/graph/trace.h"

typedef struct TracedInput {
    size_t index;
    const char *name;
    Tensor *real;
    Tensor *stand_in;
    Node *node;
    const Stack *first_write;
    struct TracedInput *sharing;          /* an earlier input on the same real storage */
    const struct TracedInput *overlapped; /* the latest other input whose memory meets its own */
    int64_t shared_start; /* the elements that it and the earlier inputs on the storage span */
    int64_t shared_end;
} TracedInput;

struct Tracer {
    GraphBuilder graph_builder;
    Trace trace;
    Arena arena;
    ARRAY(TracedInput *) inputs;
    Map by_storage; /* a real storage to its latest input, and a stand-in's to its own */
    const Tensor *overlapping[2];
    Tensor *given_key; /* for random operations, in place of the trace's symbol */
};

/* The input whose memory the stand-in shares, or NULL. */
TracedInput *tracer_input_of(const Tracer *tracer, const Tensor *stand_in);
