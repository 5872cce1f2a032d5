/* The inside of a program, shared by the files that compile, run, differentiate and report it.
 *
 * Tensors pass between a program's parts as numbered values. The graph's inputs come first. */
#pragma once

#include "compiler/graph/trace.h"
#include "compiler/runtime/program.h"
#include "compiler/runtime/routine.h"

typedef struct {
    size_t value;
    bool requires_grad;
    bool overwrites_input; /* it has been stored in an input, and there is no tensor to make */
    const Layout *layout;  /* as it really lies */
} PartOutput;

/* What a differentiable group needs for its backward pass. */
typedef struct {
    int index; /* among the program's differentiable groups */
    BackwardSource backward;
    Map routines; /* one for each way in which it has been called, compiled when first needed */
} Differentiable;

/* One segment of the graph, ready to run. */
typedef struct {
    ARRAY(size_t) inputs;
    ARRAY(PartOutput) outputs;

    /* Exactly one of these is set. The routine's outputs go on with the values that it saves. */
    Routine *routine;
    Graph *on_tape;

    Differentiable *differentiable; /* NULL if nothing in the routine needs a gradient */
    TapeNode *recording;            /* during a call, its node on the tape once it has one; owned */
} Part;

struct Program {
    int references;
    Context *context;
    ProgramOptions options;
    const char *skip_reason; /* why it is not recorded, although the options ask for that */
    Trace trace;             /* its graph is freed once compiled */
    ARRAY(Part) parts;
    size_t value_count;
    ARRAY(size_t) output_values; /* for each output of the traced graph */
    bool *written_in_place;      /* for each of the trace's writes: whether a kernel does it */

    /* Scratch space for a run. */
    Tensor **values;
    Tensor **results;
    Tensor **operands;
};

/* Puts the outputs of a part that has just run on the tape, with what its backward pass needs. */
void record_backward(Program *program, Part *part, const Number *slots);

/* Notes the versions of what eager would have saved. It waits until the call has made its own
 * writes, since autodiff already knows which of those spoil a save. */
void watch_eager_saves(const Program *program, const Part *part);

void differentiable_free(Differentiable *differentiable);

/* Events and log records. */
void report_graph(const Program *program);
void report_forward(const Program *program);
void report_backward(const Program *program, const Part *part, const Routine *routine);
