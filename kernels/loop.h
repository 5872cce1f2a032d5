/* The loop IR: what one kernel computes, with nothing about how.
 *
 * A kernel has a box of axes and straight-line code. Each instruction yields one value for every
 * point of the axes along which it varies, and is the same along the others. Views have become
 * strides. A backend chooses loop order, passes, vectors and threads from the schedule.
 *
 * The maker of a kernel promises:
 *   - every extent is at least 1, and a kernel with no axes computes one point;
 *   - axes run from the outermost to the innermost in the memory order of most of the traffic, and
 *     neighbours that every access could treat as one have been merged;
 *   - a reduction runs over `reduced`, and then later instructions may use it; or it is a sum over
 *     all the other axes, and then only stores use it;
 *   - a store writes each of its elements once, and has stride 0 only along axes where its value
 *     does not vary;
 *   - no buffer that is written overlaps another. Elements that are both loaded and stored are
 *     reached by equal accesses of one buffer, and every load must see the old value;
 *   - a buffer that is fetched from is not written.
 *
 * A fetch is an indexed and masked load. It gives the element that lies an int64
 * displacement past accesses[which]. Where its mask is false it gives 0, and touches no memory. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "kernels/primitive.h"

enum {
    MAX_AXES = 8,
};

/* Bit i stands for axis i. */
typedef unsigned AxisSet;

/* An extent, stride or offset, in elements. For a parameter, `value` is only a typical value, which
 * may guide the schedule but never appears in source. */
typedef struct {
    int64_t value;
    int64_t parameter; /* 0 for a constant; else the launch passes it as sizes[parameter - 1] */
} Quantity;

typedef struct {
    int64_t buffer;
    Quantity offset;
    Quantity strides[MAX_AXES]; /* never negative */
} Access;

typedef enum {
    LOOP_LOAD,     /* accesses[which] */
    LOOP_FETCH,    /* (displacement, mask): see below */
    LOOP_STORE,    /* operand 0, of the buffer's dtype, to accesses[which] */
    LOOP_CONSTANT, /* `constant` */
    LOOP_SCALAR,   /* the launch's scalars[which], converted to the dtype */
    LOOP_INDEX,    /* the int32 or int64 that accesses[which] would address; it has no buffer */
    LOOP_APPLY,    /* the Primitive `which` on the operands */
    LOOP_REDUCE,   /* the Reduction `which` of operand 0, of the same dtype, over `over` */
} LoopOpcode;

/* Has no padding, so that kernels can be hashed and compared as bytes. Unused fields are 0. */
typedef struct {
    LoopOpcode opcode;
    DType dtype;
    int which;
    int operands[PRIMITIVE_MAX_OPERANDS]; /* earlier instructions */
    AxisSet varies;                       /* set by kernel_add */
    AxisSet over;                         /* the operand need not vary along all of these */
    Number constant;
} Instruction;

typedef struct {
    int axis_count;
    AxisSet reduced;
    Quantity extents[MAX_AXES];
    int size_count;
    int scalar_count;
    ARRAY(DType) buffers;
    ARRAY(Access) accesses;
    ARRAY(Instruction) code;
} Kernel;

typedef enum {
    SCHEDULE_POINTWISE,
    SCHEDULE_ROW,            /* reduces the innermost axis; a row stays close across its passes */
    SCHEDULE_COLUMN,         /* keeps the innermost axis */
    SCHEDULE_ROW_AND_COLUMN, /* reduces both ways, as the backward of a norm does */
} Schedule;

/* Appends the instruction, works out where it varies, and returns its index. */
int kernel_add(Kernel *kernel, Instruction instruction);

int instruction_operand_count(const Instruction *instruction);

/* True for loads, fetches and stores. */
bool instruction_uses_memory(const Instruction *instruction);

/* True for those and for indices, whose `which` names an access. */
bool instruction_has_access(const Instruction *instruction);

/* The fault that the instruction may raise. */
Fault instruction_fault(const Instruction *instruction);

/* True for a reduction that runs over the other axes, and not over `reduced`. */
bool kernel_is_cross_sum(const Kernel *kernel, const Instruction *instruction);

static inline bool axis_in(AxisSet axes, int axis) {
    return (axes >> axis) & 1;
}

/* True if the quantity is this constant at every launch. */
static inline bool quantity_is(Quantity quantity, int64_t value) {
    return !quantity.parameter && quantity.value == value;
}

static inline int64_t quantity_at(Quantity quantity, const int64_t *sizes) {
    return quantity.parameter ? sizes[quantity.parameter - 1] : quantity.value;
}

AxisSet kernel_axes(const Kernel *kernel);

/* The axes along which the stride is not the constant 0. */
AxisSet access_axes(const Kernel *kernel, const Access *access);

/* The product of the typical extents of these axes. */
int64_t kernel_points(const Kernel *kernel, AxisSet axes);

/* Depends on the kernel alone, never on the machine. */
Schedule kernel_schedule(const Kernel *kernel);
const char *schedule_name(Schedule schedule);

/* Appends bytes that are equal for two kernels exactly when the kernels are. */
void kernel_key(const Kernel *kernel, Text *key);

/* Bytes loaded and stored, each element once, at the typical sizes. */
int64_t kernel_traffic(const Kernel *kernel);

/* Checks dtypes, indices and those promises above that the kernel alone shows. */
bool kernel_verify(const Kernel *kernel, Error *error);

void kernel_print(const Kernel *kernel, Text *out);
/* The same box, buffers and accesses, in a kernel that the caller frees. */
Kernel kernel_copy_without_code(const Kernel *kernel);

void kernel_free(Kernel *kernel);
