#include "compiler/runtime/pass_list.h"

#include "base/memory.h"
#include "compiler/passes/fusion/fuse.h"
#include "compiler/passes/gradients/autodiff.h"
#include "compiler/passes/gradients/cut.h"
#include "compiler/passes/gradients/specialize.h"
#include "compiler/passes/planning/epilogues.h"
#include "compiler/passes/simplify/decompose.h"
#include "compiler/passes/simplify/simplify.h"

enum {
    FORWARD = ROUTE_PLAIN | ROUTE_DIFFERENTIABLE,
    COMPILED = FORWARD | ROUTE_BACKWARD,
};

/* Each pass, and the routes that it runs on. FUSEC_DUMP knows those that are NAMED. */
#define PASS_LIST(NAMED, UNNAMED)                                                                  \
    NAMED(partition, FORWARD | ROUTE_TAPE)                                                         \
    NAMED(autodiff, ROUTE_DIFFERENTIABLE)                                                          \
    NAMED(decompose, FORWARD)                                                                      \
    NAMED(cut, ROUTE_DIFFERENTIABLE)                                                               \
    UNNAMED(specialize, ROUTE_BACKWARD)                                                            \
    NAMED(simplify, COMPILED)                                                                      \
    NAMED(place, COMPILED)                                                                         \
    NAMED(fuse, COMPILED)                                                                          \
    NAMED(plan, COMPILED)                                                                          \
    UNNAMED(codegen, COMPILED)

static bool run_partition(Passage *passage, Error *error) {
    (void)error;
    passage->graph = segment_extract(passage->context, passage->segment, passage->store,
                                     passage->layouts, passage->images);
    return true;
}

static bool run_autodiff(Passage *passage, Error *error) {
    attribute_differentiable(passage->context, passage->graph, &passage->backward->operations);
    return autodiff(passage->context, passage->graph, &passage->backward->eager_saves, error);
}

static bool run_decompose(Passage *passage, Error *error) {
    return decompose(passage->context, &passage->graph, passage->is_whole, error);
}

/* The saved values are further outputs, which may lie anywhere. An input that is saved is
 * overwritten only after the run, when a snapshot of it has been taken. */
static void make_way_for_saved_values(Passage *passage) {
    const Graph *forward = passage->graph;
    bool *saved = NEW_ARRAY(bool, forward->nodes.count);
    for (size_t i = passage->segment->outputs.count; i < forward->outputs.count; i++) {
        saved[forward->outputs.items[i]->base->id] = true;
        ARRAY_PUSH(&passage->placements, (Placement){0});
    }
    FOR_EACH(placement, &passage->placements) {
        if (placement->overwrites_input && saved[forward->inputs.items[placement->input]->id]) {
            placement->overwrites_input = false;
        }
    }
    free(saved);
}

static bool run_cut(Passage *passage, Error *error) {
    const Segment *segment = passage->segment;
    Cut cut = {0};
    bool ok = cut_joint_graph(passage->context, passage->graph, segment->inputs.count,
                              segment->outputs.count, &cut, error);
    passage->backward->graph = cut.backward;
    graph_replace(&passage->graph, cut.forward);
    if (ok) {
        make_way_for_saved_values(passage);
    }
    return ok;
}

static bool run_specialize(Passage *passage, Error *error) {
    (void)error;
    passage->graph = specialize_backward(passage->context, passage->backward->graph,
                                         passage->layouts, passage->wanted);
    return true;
}

static bool run_simplify(Passage *passage, Error *error) {
    return simplify(passage->context, &passage->graph, error);
}

static bool run_place(Passage *passage, Error *error) {
    return place(passage->context, &passage->graph, passage->placements.items, error);
}

static bool run_fuse(Passage *passage, Error *error) {
    (void)error;
    fuse(passage->context, passage->graph, &passage->fusion);
    return true;
}

static bool run_plan(Passage *passage, Error *error) {
    passage->plan = plan_build(passage->context, passage->graph, &passage->fusion, error);
    fusion_free(&passage->fusion);
    graph_replace(&passage->graph, NULL);
    if (passage->plan) {
        mark_epilogues(passage->plan);
    }
    return passage->plan != NULL;
}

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

static bool run_codegen(Passage *passage, Error *error) {
    TIMED_PHASE(phase, passage->context->timers, "codegen");
    FOR_EACH(kernel, &passage->plan->kernels) {
        phase.work += (int64_t)kernel->kernel.code.count;
    }
    for (DeviceKind kind = 0; kind < DEVICE_COUNT; kind++) {
        if (!compile_on(passage->context, passage->plan, kind, error)) {
            return false;
        }
    }
    return true;
}

#define AS_NAME(name, routes) #name,
#define AS_NOTHING(name, routes)
const char *const pass_names[] = {PASS_LIST(AS_NAME, AS_NOTHING) NULL};

#define AS_ENTRY(name, routes) {run_##name, (routes)},
static const struct {
    bool (*run)(Passage *passage, Error *error);
    unsigned routes;
} entries[] = {PASS_LIST(AS_ENTRY, AS_ENTRY)};

bool passage_run(Passage *passage, Error *error) {
    for (size_t i = 0; i < COUNT(entries); i++) {
        if (entries[i].routes & passage->route && !entries[i].run(passage, error)) {
            graph_free(passage->graph);
            plan_free(passage->plan);
            return false;
        }
    }
    return true;
}
