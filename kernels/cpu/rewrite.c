#include "kernels/cpu/rewrite.h"

#include "base/memory.h"

typedef struct {
    Pipeline *pipeline;
    Kernel *kernel;
    const Kernel *source;
    int *renamed; /* where each instruction of the source went */
    bool *live;   /* whether a store depends on it */
} Rewriter;

int kernel_last_load(const Kernel *kernel, int64_t buffer) {
    for (int i = (int)kernel->code.count - 1; i >= 0; i--) {
        const Instruction *instruction = &kernel->code.items[i];
        if (instruction->opcode == LOOP_LOAD &&
            kernel->accesses.items[instruction->which].buffer == buffer) {
            return i;
        }
    }
    return NONE;
}

static Quantity product_of_extents(Rewriter *rewriter, AxisSet axes) {
    Kernel *kernel = rewriter->kernel;
    Quantity product = {.value = kernel_points(kernel, axes)};
    for (int axis = 0; axis < kernel->axis_count && !product.parameter; axis++) {
        if (axis_in(axes, axis) && kernel->extents[axis].parameter) {
            ARRAY_PUSH(&rewriter->pipeline->products, axes);
            product.parameter = ++kernel->size_count;
        }
    }
    return product;
}

/* Stores the value in a new contiguous buffer, and returns a load of it. */
static int through_temporary(Rewriter *rewriter, int value) {
    Kernel *kernel = rewriter->kernel;
    Instruction held = kernel->code.items[value];
    Access access = {.buffer = (int64_t)kernel->buffers.count};
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        if (axis_in(held.varies, axis)) {
            access.strides[axis] = product_of_extents(rewriter, held.varies & (~1U << axis));
        }
    }
    int which = (int)kernel->accesses.count;
    ARRAY_PUSH(&kernel->accesses, access);
    ARRAY_PUSH(&kernel->buffers, held.dtype);
    ARRAY_PUSH(&rewriter->pipeline->temporaries, held.varies);
    kernel_add(kernel, (Instruction){LOOP_STORE, held.dtype, which, .operands = {value}});
    return kernel_add(kernel, (Instruction){LOOP_LOAD, held.dtype, .which = which});
}

/* The loop IR leaves a store's own dtype open. Here it is that of its value. */
static int add(Kernel *kernel, Instruction instruction) {
    if (instruction.opcode == LOOP_STORE) {
        instruction.dtype = kernel->code.items[instruction.operands[0]].dtype;
    }
    return kernel_add(kernel, instruction);
}

static int cast(Kernel *kernel, int value, DType dtype) {
    if (kernel->code.items[value].dtype == dtype) {
        return value;
    }
    return kernel_add(kernel,
                      (Instruction){LOOP_APPLY, dtype, PRIMITIVE_CAST, .operands = {value}});
}

static int count_uses(const Kernel *kernel, int value, const Instruction **last_user) {
    int count = 0;
    for (size_t user = (size_t)value + 1; user < kernel->code.count; user++) {
        const Instruction *instruction = &kernel->code.items[user];
        for (int i = 0; i < instruction_operand_count(instruction); i++) {
            if (instruction->operands[i] == value) {
                *last_user = instruction;
                count++;
            }
        }
    }
    return count;
}

/* True if the host may write this shared reduction straight to the caller's buffer. */
static bool is_only_stored(const Rewriter *rewriter, int reduction) {
    const Kernel *source = rewriter->source;
    const Instruction *user = NULL;
    if (count_uses(source, reduction, &user) != 1 || user->opcode != LOOP_STORE) {
        return false;
    }
    AxisSet spread = user->varies & ~source->code.items[reduction].varies;
    return !(spread & rewriter->pipeline->axes) &&
           kernel_last_load(source, source->accesses.items[user->which].buffer) == NONE;
}

static int rewrite_reduction(Rewriter *rewriter, Instruction reduction, int index) {
    Kernel *kernel = rewriter->kernel;
    DType dtype = reduction.dtype;
    reduction.over &= rewriter->pipeline->axes;
    if (!reduction.over) {
        return reduction.operands[0];
    }
    if (dtype == DTYPE_BOOL) {
        reduction.which = reduction_info[reduction.which].on_bools;
    }
    reduction.dtype = dtype == DTYPE_BOOL ? DTYPE_INT32 : dtype_info[dtype].computed_in;
    reduction.operands[0] = cast(kernel, reduction.operands[0], reduction.dtype);
    int result = kernel_add(kernel, reduction);
    if (pipeline_is_shared(rewriter->pipeline, &reduction) &&
        (reduction.dtype != dtype || !is_only_stored(rewriter, index))) {
        result = through_temporary(rewriter, result);
    }
    return cast(kernel, result, dtype);
}

/* A store over fewer axes than the kernel has could overwrite what another box has yet to load,
 * so it waits in a temporary for a stage of its own. */
static void rewrite_store_in_place(Rewriter *rewriter, Instruction store) {
    store.operands[0] = rewriter->renamed[store.operands[0]];
    if (rewriter->pipeline->axes & ~store.varies) {
        store.operands[0] = through_temporary(rewriter, store.operands[0]);
    }
    add(rewriter->kernel, store);
}

static int rewrite_instruction(Rewriter *rewriter, int index) {
    Instruction instruction = rewriter->source->code.items[index];
    for (int i = 0; i < instruction_operand_count(&instruction); i++) {
        instruction.operands[i] = rewriter->renamed[instruction.operands[i]];
    }
    if (instruction.opcode == LOOP_REDUCE) {
        return rewrite_reduction(rewriter, instruction, index);
    }
    int renamed = add(rewriter->kernel, instruction);
    if (instruction_fault(&instruction) && !rewriter->live[index]) {
        through_temporary(rewriter, renamed); /* only what is stored gets computed */
    }
    return renamed;
}

static void copy_declarations(Kernel *kernel, const Kernel *source, AxisSet axes) {
    *kernel = kernel_copy_without_code(source);
    kernel->reduced &= axes;
    FOR_EACH(access, &kernel->accesses) {
        for (int axis = 0; axis < MAX_AXES; axis++) {
            if (!axis_in(axes, axis)) {
                access->strides[axis] = (Quantity){0};
            }
        }
    }
}

static bool *find_live(const Kernel *kernel) {
    bool *live = NEW_ARRAY(bool, kernel->code.count);
    for (int i = (int)kernel->code.count - 1; i >= 0; i--) {
        const Instruction *instruction = &kernel->code.items[i];
        live[i] |= instruction->opcode == LOOP_STORE;
        for (int j = 0; live[i] && j < instruction_operand_count(instruction); j++) {
            live[instruction->operands[j]] = true;
        }
    }
    return live;
}

void rewrite_kernel(Pipeline *pipeline, const Kernel *source) {
    int count = (int)source->code.count;
    Rewriter rewriter = {pipeline, &pipeline->kernel, source, NEW_ARRAY(int, source->code.count),
                         find_live(source)};
    copy_declarations(&pipeline->kernel, source, pipeline->axes);

    /* For a store in place, the instruction that it must follow: its buffer's last load. */
    int *follows = NEW_ARRAY(int, source->code.count);
    for (int i = 0; i < count; i++) {
        const Instruction *instruction = &source->code.items[i];
        follows[i] = NONE;
        if (instruction->opcode == LOOP_STORE) {
            int load = kernel_last_load(source, source->accesses.items[instruction->which].buffer);
            follows[i] = load == NONE || load > i ? load : i;
        }
        if (follows[i] == NONE) {
            rewriter.renamed[i] = rewrite_instruction(&rewriter, i);
        }
        for (int store = 0; instruction_has_access(instruction) && store <= i; store++) {
            if (follows[store] == i) {
                rewrite_store_in_place(&rewriter, source->code.items[store]);
            }
        }
    }
    free(follows);
    free(rewriter.live);
    free(rewriter.renamed);
}
