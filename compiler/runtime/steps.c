/* Running a routine's steps. */
#include "compiler/runtime/routine.h"

#include "base/clock.h"
#include "compiler/ops/external.h"
#include "compiler/runtime/library_step.h"

typedef struct {
    Routine *routine;
    Context *context;
    const Number *slots;
    const Number *live_scalars; /* of the current step */
    const Epilogue *epilogue;   /* the same, or NULL */
} Run;

static bool allocate(const Run *run, int buffer, Error *error) {
    Memory *memory = &run->routine->buffers[buffer];
    if (memory->storage) {
        return true;
    }
    Layout layout;
    layout_evaluate(run->routine->plan->buffers.items[buffer].layout, run->slots, &layout);
    *memory = (Memory){storage_for(run->context, &layout, error), 0};
    return memory->storage != NULL;
}

Tensor routine_borrow(const Routine *routine, PlanTensor tensor, const Number *slots) {
    Memory memory = routine->buffers[tensor.buffer];
    Tensor borrowed = {.references = 1, .storage = memory.storage};
    layout_evaluate(tensor.layout, slots, &borrowed.layout);
    borrowed.layout.offset += memory.offset;
    return borrowed;
}

static bool prepare_launch(const Run *run, const Step *step, Launch *arguments, Error *error) {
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
    *arguments = (Launch){routine->pointers, routine->sizes, routine->scalars, run->live_scalars};
    return true;
}

static bool launch(const Run *run, const Step *step, Error *error) {
    const PlanKernel *entry = &run->routine->plan->kernels.items[step->kernel];
    Device *device = run->context->devices[entry->device];
    Launch arguments;
    return prepare_launch(run, step, &arguments, error) &&
           device->methods->launch(device, entry->executable, &arguments, error);
}

static bool allocate_operands(const Run *run, const Step *step, Error *error) {
    for (int i = 0; i < step->operand_count; i++) {
        if (!allocate(run, step->operands[i].buffer, error)) {
            return false;
        }
    }
    return true;
}

static bool call_library(const Run *run, const Step *step, Error *error) {
    if (!allocate_operands(run, step, error) || !allocate(run, step->result, error)) {
        return false;
    }
    const Routine *routine = run->routine;
    for (int i = 0; i < step->operand_count; i++) {
        routine->operands[i] = routine_borrow(routine, step->operands[i], run->slots);
        routine->operand_list[i] = &routine->operands[i];
    }
    PlanTensor whole = {step->result, routine->plan->buffers.items[step->result].layout};
    Tensor result = routine_borrow(routine, whole, run->slots);
    Attributes attributes = attributes_evaluate(step->attributes, run->slots);
    Call call = {step->op, routine->operand_list, step->operand_count, &attributes};
    Tensor sides[MAX_SIDE_RESULTS];
    Tensor *results[1 + MAX_SIDE_RESULTS] = {&result};
    for (int i = 0; step->side_results && i < MAX_SIDE_RESULTS; i++) {
        PlanTensor side = step->side_results[i];
        if (side.buffer != NO_BUFFER) {
            if (!allocate(run, side.buffer, error)) {
                return false;
            }
            sides[i] = routine_borrow(routine, side, run->slots);
            results[1 + i] = &sides[i];
        }
    }
    return library_step_run(run->context, &call, results, run->epilogue, error);
}

static bool call_external(const Run *run, const Step *step, Error *error) {
    if (!allocate_operands(run, step, error) || !allocate(run, step->result, error)) {
        return false;
    }
    for (int i = 0; i < step->attributes->external->result_count; i++) {
        if (!allocate(run, step_external_buffer(step, i), error)) {
            return false;
        }
    }
    return run->routine->call_external(run->routine, step, error);
}

static bool carry_out(const Run *run, const Step *step, Error *error) {
    switch (step->kind) {
    case STEP_KERNEL:
        return launch(run, step, error);
    case STEP_LIBRARY:
    case STEP_SOURCE:
        return call_library(run, step, error);
    case STEP_EXTERNAL:
        return call_external(run, step, error);
    }
    UNREACHABLE();
}

static void release(Routine *routine, size_t buffer) {
    storage_release(routine->buffers[buffer].storage);
    routine->buffers[buffer].storage = NULL;
}

static void release_dead(Routine *routine, const Step *step) {
    const PlanBuffer *buffers = routine->plan->buffers.items;
    for (int dead = step->first_release; dead != NO_BUFFER; dead = buffers[dead].next_release) {
        if ((size_t)dead >= routine->plan->input_count) {
            release(routine, (size_t)dead);
        } else if (routine->spend_input) {
            routine->spend_input(routine, (size_t)dead);
        }
    }
}

static bool call_with_epilogue(Run run, const Step *call, Error *error) {
    const Step *next = call + 1;
    Epilogue epilogue = {.executable = run.routine->plan->kernels.items[next->kernel].executable};
    while (next->buffers[epilogue.result] != call->result) {
        epilogue.result++;
    }
    run.epilogue = &epilogue;
    return prepare_launch(&run, next, &epilogue.launch, error) && call_library(&run, call, error);
}

static bool run_step(const Run *run, const Step *step, Error *error) {
    bool ok =
        step->has_epilogue ? call_with_epilogue(*run, step, error) : carry_out(run, step, error);
    for (int i = 0; ok && i <= step->has_epilogue; i++) {
        release_dead(run->routine, step + i);
    }
    return ok;
}

static void name_step(const Step *step, Text *name) {
    Map seen = {0};
    text_append(name, step->kind == STEP_KERNEL ? "kernel" : "library");
    for (const Step *part = step; part <= step + step->has_epilogue; part++) {
        for (size_t i = 0; i < part->origin_count; i++) {
            const char *operation = part->origins[i]->name;
            if (!map_get_string(&seen, operation)) {
                text_format(name, "%s %s", seen.entries.count ? "," : ":", operation);
                map_put_string(&seen, operation, &seen);
            }
        }
    }
    map_free(&seen);
}

static bool run_watched_step(const Run *run, const Step *step, Error *error) {
    Device *gpu = run->context->devices[DEVICE_CUDA];
    double started = clock_seconds();
    if (!run_step(run, step, error) || (gpu && !gpu->methods->synchronize(gpu, error))) {
        return false;
    }
    double seconds = clock_seconds() - started;
    Text name = {0};
    name_step(step, &name);
    run->context->step_watcher.tell(run->context->step_watcher.user, name.bytes, seconds);
    text_free(&name);
    return true;
}

bool routine_execute(Routine *routine, Context *context, const Number *slots,
                     const Number *const *live_scalars, Error *error) {
    const Plan *plan = routine->plan;
    Run run = {routine, context, .slots = slots};

    /* Live scalars mean that the steps are being recorded, and cannot be waited for. */
    bool is_watched = context->step_watcher.tell && !live_scalars;
    bool ok = true;
    for (size_t i = 0; ok && i < plan->steps.count; i += 1 + plan->steps.items[i].has_epilogue) {
        run.live_scalars = live_scalars ? live_scalars[i] : NULL;
        ok = (is_watched ? run_watched_step : run_step)(&run, &plan->steps.items[i], error);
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
    if (output.buffer == NO_BUFFER) {
        return NULL;
    }
    Memory memory = routine->buffers[output.buffer];
    Layout layout;
    layout_evaluate(output.layout, slots, &layout);
    layout.offset += memory.offset;
    return tensor_on(memory.storage, &layout);
}

void routine_finish(Routine *routine) {
    for (size_t buffer = routine->plan->input_count; buffer < routine->plan->buffers.count;
         buffer++) {
        release(routine, buffer);
    }
}
