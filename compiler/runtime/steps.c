/* Running a routine's steps. */
#include "compiler/runtime/routine.h"

#include "base/memory.h"

typedef struct {
    Routine *routine;
    Builder *eager;
    const Number *slots;
    const Number *live_scalars; /* of the current step */
} Run;

static bool allocate(const Run *run, int buffer, Error *error) {
    Memory *memory = &run->routine->buffers[buffer];
    if (memory->storage) {
        return true;
    }
    Layout layout;
    layout_evaluate(run->routine->plan->buffers.items[buffer].layout, run->slots, &layout);
    *memory = (Memory){storage_for(run->eager->context, &layout, error), 0};
    return memory->storage != NULL;
}

static Tensor *make_tensor(const Routine *routine, PlanTensor tensor, const Number *slots) {
    Memory memory = routine->buffers[tensor.buffer];
    Layout layout;
    layout_evaluate(tensor.layout, slots, &layout);
    layout.offset += memory.offset;
    return tensor_on(memory.storage, &layout);
}

static bool launch(const Run *run, const Step *step, Error *error) {
    Routine *routine = run->routine;
    const PlanKernel *entry = &routine->plan->kernels.items[step->kernel];
    const Kernel *kernel = &entry->kernel;
    for (size_t i = 0; i < kernel->buffers.count; i++) {
        if (!allocate(run, step->buffers[i], error)) {
            return false;
        }
        Memory memory = routine->buffers[step->buffers[i]];
        routine->pointers[i] =
            (char *)memory.storage->data + memory.offset * dtype_size(kernel->buffers.items[i]);
    }
    for (int i = 0; i < kernel->size_count; i++) {
        routine->sizes[i] = size_evaluate(step->sizes[i], run->slots);
    }
    for (int i = 0; i < kernel->scalar_count; i++) {
        routine->scalars[i] = scalar_evaluate(step->scalars[i], run->slots).value;
    }
    Device *device = run->eager->context->devices[entry->device];
    Launch arguments = {routine->pointers, routine->sizes, routine->scalars, run->live_scalars};
    return device->methods->launch(device, entry->executable, &arguments, error);
}

static bool call_eagerly(const Run *run, const Step *step, Error *error) {
    for (int i = 0; i < step->operand_count; i++) {
        if (!allocate(run, step->operands[i].buffer, error)) {
            return false;
        }
    }
    Builder *eager = run->eager;
    size_t mark = builder_mark(eager);
    Tensor **operands = NEW_ARRAY(Tensor *, step->operand_count);
    for (int i = 0; i < step->operand_count; i++) {
        operands[i] = builder_keep(eager, make_tensor(run->routine, step->operands[i], run->slots));
    }
    Attributes attributes = attributes_evaluate(step->attributes, run->slots);
    Tensor *result = build(eager, step->op, operands, step->operand_count, &attributes);
    bool ok = builder_take_error(eager, error);
    if (ok) {
        storage_retain(result->storage);
        run->routine->buffers[step->result] = tensor_memory(result);
    }
    builder_release(eager, mark);
    free(operands);
    return ok;
}

static void release(Routine *routine, size_t buffer) {
    storage_release(routine->buffers[buffer].storage);
    routine->buffers[buffer].storage = NULL;
}

static bool run_step(const Run *run, const Step *step, Error *error) {
    if (!(step->kind == STEP_KERNEL ? launch(run, step, error) : call_eagerly(run, step, error))) {
        return false;
    }
    const PlanBuffer *buffers = run->routine->plan->buffers.items;
    for (int dead = step->first_release; dead != NO_BUFFER; dead = buffers[dead].next_release) {
        release(run->routine, (size_t)dead);
    }
    return true;
}

bool routine_execute(Routine *routine, Builder *eager, const Number *slots,
                     const Number *const *live_scalars, Error *error) {
    const Plan *plan = routine->plan;
    Run run = {routine, eager, slots, NULL};
    bool ok = true;
    for (size_t i = 0; ok && i < plan->steps.count; i++) {
        run.live_scalars = live_scalars ? live_scalars[i] : NULL;
        ok = run_step(&run, &plan->steps.items[i], error);
    }

    /* An empty output has met no step. */
    for (size_t i = 0; ok && i < plan->outputs.count; i++) {
        int buffer = plan->outputs.items[i].buffer;
        ok = buffer == NO_BUFFER || allocate(&run, buffer, error);
    }
    if (!ok) {
        routine_finish(routine);
    }
    return ok;
}

Memory routine_output_memory(const Routine *routine, size_t index, const Number *slots) {
    PlanTensor output = routine->plan->outputs.items[index];
    if (output.buffer == NO_BUFFER) {
        return (Memory){0};
    }
    Memory memory = routine->buffers[output.buffer];
    memory.offset += size_evaluate(output.layout->offset, slots);
    return memory;
}

Tensor *routine_output(const Routine *routine, size_t index, const Number *slots) {
    PlanTensor output = routine->plan->outputs.items[index];
    return output.buffer == NO_BUFFER ? NULL : make_tensor(routine, output, slots);
}

void routine_finish(Routine *routine) {
    for (size_t buffer = routine->plan->input_count; buffer < routine->plan->buffers.count;
         buffer++) {
        release(routine, buffer);
    }
}
