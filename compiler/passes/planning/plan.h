/* A plan: the launches and library calls that compute one graph, over numbered buffers.
 *
 * It holds no pointer into the graph, only into the graph's store. A buffer is allocated when a
 * step first needs it, and released after the last one. The first buffers are the graph's inputs,
 * which are only borrowed. */
#pragma once

#include "compiler/ops/contraction.h"
#include "compiler/passes/fusion/group.h"

enum {
    NO_BUFFER = -1,
};

/* A tensor that lies in a buffer. Its offset counts from the buffer's first element. */
typedef struct {
    int buffer;
    const Layout *layout;
} PlanTensor;

typedef struct {
    Kernel kernel;
    DeviceKind device;
    Executable *executable; /* the runtime fills it in */
} PlanKernel;

typedef enum {
    STEP_KERNEL,
    STEP_LIBRARY,
    STEP_EXTERNAL, /* its `result` is the token, and step_external_buffer has the real ones */
    STEP_SOURCE,   /* makes a constant or an index range real, for a library call or an output */
} StepKind;

typedef struct {
    StepKind kind;

    /* A launch. */
    size_t kernel;
    const int *buffers;
    const Size *sizes;
    const Scalar *scalars;

    /* Otherwise an eager operation, or an external call. */
    const Op *op;
    const Attributes *attributes;
    const PlanTensor *operands;
    int operand_count;
    int result;
    const PlanTensor *side_results; /* NULL, or MAX_SIDE_RESULTS, with NO_BUFFER for those unused */
    bool has_epilogue;              /* the next step is a kernel that runs as part of this call */

    const Origin *const *origins; /* in the program's order */
    size_t origin_count;
    int first_release; /* a buffer that dies here, or NO_BUFFER; see `next_release` */
} Step;

static inline int step_external_buffer(const Step *step, int result_index) {
    return step->result + 1 + result_index;
}

typedef struct {
    const Layout *layout; /* dense, unless the buffer is an input or comes from a source */
    int next_release;
} PlanBuffer;

typedef struct {
    Arena arena;
    size_t input_count;
    ARRAY(PlanBuffer) buffers;
    ARRAY(PlanKernel) kernels; /* all different */
    ARRAY(Step) steps;
    ARRAY(PlanTensor) outputs; /* NO_BUFFER for a gradient that does not exist */
} Plan;

Plan *plan_build(Context *context, const Graph *graph, const Fusion *fusion, Error *error);
void plan_free(Plan *plan);
