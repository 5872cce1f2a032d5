/* Compiling a routine; steps.c runs it. */
#include "compiler/runtime/routine.h"

#include "base/memory.h"
#include "compiler/passes/fusion/fuse.h"
#include "compiler/passes/simplify/simplify.h"
#include "compiler/runtime/replay.h"

static bool compile_on(Context *context, Plan *plan, DeviceKind kind, Error *error) {
    ARRAY(const Kernel *) kernels = {0};
    FOR_EACH(kernel, &plan->kernels) {
        if (kernel->device == kind) {
            ARRAY_PUSH(&kernels, &kernel->kernel);
        }
    }
    if (!kernels.count) {
        return true;
    }
    Executable **executables = NEW_ARRAY(Executable *, kernels.count);
    Device *device = context_device(context, kind, error);
    bool ok = device && device->methods->compile(device, kernels.items, kernels.count, executables,
                                                 context->timers, error);
    size_t next = 0;
    FOR_EACH(kernel, &plan->kernels) {
        if (kernel->device == kind) {
            kernel->executable = executables[next++];
        }
    }
    free(executables);
    ARRAY_FREE(&kernels);
    return ok;
}

static bool generate_code(Context *context, Plan *plan, Error *error) {
    TIMED_PHASE(phase, context->timers, "codegen");
    FOR_EACH(kernel, &plan->kernels) {
        phase.work += (int64_t)kernel->kernel.code.count;
    }
    for (DeviceKind kind = 0; kind < DEVICE_COUNT; kind++) {
        if (!compile_on(context, plan, kind, error)) {
            return false;
        }
    }
    return true;
}

static Plan *make_plan(Context *context, Graph **graph, const Placement *placements, Error *error) {
    if (!simplify(context, graph, error) || !place(context, graph, placements, error)) {
        return NULL;
    }
    Fusion fusion;
    fuse(context, *graph, &fusion);
    Plan *plan = plan_build(context, *graph, &fusion, error);
    fusion_free(&fusion);
    return plan;
}

Routine *routine_compile(Context *context, Graph *graph, const Placement *placements,
                         Error *error) {
    Plan *plan = make_plan(context, &graph, placements, error);
    graph_free(graph);
    if (!plan || !generate_code(context, plan, error)) {
        plan_free(plan);
        return NULL;
    }
    size_t most = 0;
    FOR_EACH(entry, &plan->kernels) {
        const Kernel *kernel = &entry->kernel;
        size_t arguments =
            kernel->buffers.count + (size_t)(kernel->size_count + kernel->scalar_count);
        most = arguments > most ? arguments : most;
    }
    Routine routine = {plan,
                       NULL,
                       ARENA_ARRAY(&plan->arena, Memory, plan->buffers.count),
                       ARENA_ARRAY(&plan->arena, void *, most),
                       ARENA_ARRAY(&plan->arena, int64_t, most),
                       ARENA_ARRAY(&plan->arena, Number, most)};
    return arena_copy(&plan->arena, &routine, sizeof routine);
}

void routine_free(Routine *routine) {
    if (routine) {
        replayer_free(routine->replayer);
        plan_free(routine->plan);
    }
}

bool routine_run(Routine *routine, Builder *eager, const Number *slots, Error *error) {
    return routine->replayer ? replayer_run(routine->replayer, routine, eager, slots, error)
                             : routine_execute(routine, eager, slots, NULL, error);
}
