/* How the CPU runs a kernel: as a list of stages, each one generated function.
 *
 * The host cuts a stage's axes into boxes and deals them to threads. Within a box the function
 * loops over the outer axes, and for each of their points runs a list of loop nests over the other
 * axes. The innermost loop of a nest runs along the vector axis.
 *
 * A reduction is either local or shared. A local one lies within a box, and later nests use its
 * result: a row stays in cache across its passes. A shared one gathers from many boxes. The host
 * combines its parts in a fixed order and stores the result, which later stages may load.
 *
 * A pipeline depends on the kernel alone, never on the machine. */
#pragma once

#include "kernels/cpu/box.h"

enum {
    NONE = -1,
};

typedef enum {
    SLOT_KEPT,         /* a value, or a local reduction, that a later nest reads back */
    SLOT_PARTIAL,      /* one box's part of a shared reduction that varies along the vector axis */
    SLOT_TOTAL,        /* a task's part of any other shared reduction, as Numbers */
    SLOT_PACKED_LOAD,  /* a box of a buffer, which the host transposes beforehand */
    SLOT_PACKED_STORE, /* or afterwards */
} SlotKind;

typedef struct {
    SlotKind kind;
    int instruction;
    AxisSet axes;
    DType dtype;
    int dense_axis; /* along which a packed buffer is contiguous; else NONE */
} Slot;

typedef struct {
    int instruction;
    bool recalled; /* read from its slot, and not computed */
} StageStep;

typedef struct {
    int pass; /* how many local reductions lie in a chain before it */
    AxisSet axes;
    int cost; /* of one vector of the innermost loop, in cheap instructions */
    ARRAY(StageStep) steps;
    ARRAY(int) prefetches; /* loads, of any nest, whose coming lines it asks for */
} Nest;

/* What a stage does with one instruction. */
typedef struct {
    bool needed;
    int pass;
    int home;     /* the first nest to compute it, or NONE if it needs no nest */
    int slot;     /* or NONE */
    int packed;   /* the slot that stands in for its buffer, or NONE */
    bool streams; /* a store that may bypass the cache */
} Residence;

typedef struct {
    int round; /* how many stages lie in a chain before it */
    AxisSet axes;
    ARRAY(int) stores;
    Residence *residences; /* one for each instruction */
    ARRAY(int) shared;     /* the stores of its shared reductions, which the host performs */
    bool has_local;

    int vector_axis; /* NONE if there are no axes */
    AxisSet outer;
    AxisSet whole; /* the axes that every box spans; the source has their bounds */
    int point_cost;
    int point_bytes; /* loaded and stored by the accesses that have all its axes */
    char width;      /* of the values that vary along the vector axis; see prelude/base.inc */
    bool has_wide;   /* any value has 64 bits */
    bool hot;        /* worth the C compiler's time */
    bool streams;
    ARRAY(Nest) nests;
    ARRAY(Slot) slots;

    StageFunction function; /* set once compiled */
} Stage;

typedef struct {
    /* A rewritten copy. Reductions are of 32 or 64 bits, and a shared one has one use, a store.
     * Temporaries follow the caller's buffers, and their strides follow the caller's sizes. */
    Kernel kernel;
    AxisSet axes;               /* less those of extent 1 */
    bool split;                 /* reductions over `reduced` are shared, like cross sums */
    ARRAY(AxisSet) temporaries; /* the axes of each */
    ARRAY(AxisSet) products;    /* each added size is the product of these extents */
    ARRAY(Stage) stages;
    bool requested; /* its stages have functions, or soon will */
} Pipeline;

/* The kernel must be valid. */
void pipeline_build(Pipeline *pipeline, const Kernel *kernel);
void pipeline_free(Pipeline *pipeline);

bool pipeline_stores_in_place(const Pipeline *pipeline, const Instruction *store);

static inline bool pipeline_is_shared(const Pipeline *pipeline, const Instruction *instruction) {
    return instruction->opcode == LOOP_REDUCE &&
           (pipeline->split || instruction->over != pipeline->kernel.reduced);
}

static inline bool pipeline_is_local(const Pipeline *pipeline, const Instruction *instruction) {
    return instruction->opcode == LOOP_REDUCE && !pipeline_is_shared(pipeline, instruction);
}

/* The axes that must be looped over to perform the instruction. */
static inline AxisSet instruction_domain(const Instruction *instruction) {
    return instruction->varies | instruction->over;
}

static inline bool stage_is_along_vector(const Stage *stage, AxisSet axes) {
    return stage->vector_axis != NONE && axis_in(axes, stage->vector_axis);
}

/* The innermost of the axes, or NONE. */
static inline int last_axis(AxisSet axes) {
    return axes ? 31 - __builtin_clz(axes) : NONE;
}

/* The index of the last load from the buffer, or NONE. */
int kernel_last_load(const Kernel *kernel, int64_t buffer);
