/* The tracer: a builder whose tensors are stand-ins, and whose operations become a graph.
 *
 * Stand-ins alias and can be written to like real tensors, but the graph has no side effects: what
 * was written to an input becomes a result, which the runtime stores. A write to an input that
 * shares memory with another cannot be expressed so, and fails with ERROR_UNTRACEABLE. */
#pragma once

#include "compiler/ops/builder.h"

typedef struct Tracer Tracer;

/* Starts from the settings of `eager`. Retains `symbols`. Stacks given to the builder must live in
 * the arena of `symbols`. */
Tracer *tracer_new(const Builder *eager, Symbols *symbols);

/* Stand-ins that outlive the tracer may only be released. */
void tracer_free(Tracer *tracer);

Builder *tracer_builder(Tracer *tracer);

/* Adds the next input, at any point of the trace, and returns its stand-in, which the tracer keeps
 * alive. `layout` is that of `real`, with symbols where sizes or strides may vary; its offset is
 * ignored and needs no guard. The caller adds each real tensor once, and guards the layout and
 * requires_grad. Returns NULL if it overlaps an input that has been written. */
Tensor *tracer_add_input(Tracer *tracer, Tensor *real, const Layout *layout, const char *name,
                         Error *error);

/* Later random operations draw from this stand-in, which the caller keeps alive. */
void tracer_set_random_key(Tracer *tracer, Tensor *key);

/* Whether tracing has failed because two real inputs overlap, and which they are. */
bool tracer_refused_overlap(const Tracer *tracer, const Tensor **written, const Tensor **other);

/* Whether any operation has been applied. If none has, there is no graph to compile. */
bool tracer_has_operations(const Tracer *tracer);
