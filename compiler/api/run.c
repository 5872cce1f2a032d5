/* fusec_run: checks what it was given, lends that to the plan, and runs the plan's steps. */
#include "compiler/api/exchange.h"
#include "compiler/api/external_call.h"
#include "compiler/api/loan.h"
#include "compiler/api/running.h"
#include "compiler/eager/transfer.h"
#include "kernels/cuda/device.h"

enum {
    /* A run of a few tensors needs no more, and so calls no malloc. */
    SMALL_RUN_BYTES = 8 << 10,
};

static bool prepare_devices(Running *running, Error *error) {
    Workspace *workspace = running->workspace = workspace_take(running->program->tenant->landlord);
    Context *context = running_context(running);
    context->step_watcher = running->program->tenant->landlord->step_watcher;
    int thread_count = running->run->thread_count;
    context->devices[DEVICE_CPU]->thread_count =
        thread_count > 0 ? thread_count : workspace->default_thread_count;
    if (!running->program->uses_cuda) {
        return true;
    }
    Device *cuda = context_device(context, DEVICE_CUDA, error);
    return cuda && cuda_device_use_stream(cuda, running->run->cuda_stream, error);
}

static Storage *borrow(Running *running, void *data, const Layout *layout) {
    return loan_open(ARENA_NEW(&running->arena, Loan), running_context(running), data, layout);
}

/* A literal is borrowed too, since other threads share the count of its references. */
static void lend_inputs(Running *running) {
    const Part *part = running->program->part;
    const Trace *trace = &running->program->program->trace;
    for (size_t i = 0; i < part->inputs.count; i++) {
        TraceInput input = trace->inputs.items[part->inputs.items[i]];
        running->routine.buffers[i].storage =
            input.literal ? borrow(running, tensor_data(input.literal), &input.literal->layout)
                          : borrow(running, running->run->inputs[input.index].data,
                                   &running->binding.inputs[input.index]);
    }
}

static bool is_stored_directly(const Running *running, size_t output) {
    const Layout *lent = &running->binding.lent[output];
    return layout_is_empty(lent) || layout_same_strides(lent, &running->binding.outputs[output]);
}

/* Each output is the whole of a buffer that it has to itself. */
static void lend_outputs(Running *running) {
    for (size_t i = 0; i < running->run->output_count; i++) {
        if (is_stored_directly(running, i) && !is_left_to_run(running->run, i)) {
            running->routine.buffers[running->program->outputs[i].buffer].storage =
                borrow(running, running->run->outputs[i].data, &running->binding.lent[i]);
        }
    }
}

static bool copy_other_outputs(Running *running, Error *error) {
    for (size_t i = 0; i < running->run->output_count; i++) {
        if (is_stored_directly(running, i)) {
            continue;
        }
        Tensor result =
            routine_borrow(&running->routine, running->program->outputs[i], running->binding.slots);
        Tensor target = {.references = 1, .layout = running->binding.lent[i]};
        target.storage = borrow(running, running->run->outputs[i].data, &target.layout);
        if (!eager_copy(running_context(running), &target, &result, error)) {
            return false;
        }
    }
    return true;
}

static void hand_over_outputs(Running *running) {
    for (size_t i = 0; i < running->run->output_count; i++) {
        if (is_left_to_run(running->run, i)) {
            Memory *memory = &running->routine.buffers[running->program->outputs[i].buffer];
            running->run->outputs[i].data = storage_give_away(memory->storage);
            memory->storage = NULL;
        }
    }
}

static void spend_input(Routine *routine, size_t buffer) {
    const Running *running = (const Running *)routine;
    const FusecProgram *program = running->program;
    const FusecRun *run = running->run;
    TraceInput input = program->program->trace.inputs.items[program->part->inputs.items[buffer]];
    if (!input.literal && run->is_spendable[input.index]) {
        locale_t inside = boundary_step_out();
        run->spend_input(run->user, input.index);
        boundary_step_in(inside);
    }
}

static bool run_program(void *arguments, Error *error) {
    Running *running = arguments;
    const FusecProgram *program = running->program;
    Binding *binding = &running->binding;
    if (!assumptions_bind(program, running->run, &running->arena, binding, error) ||
        !assumptions_check_memory(program, running->run, &running->arena, binding, error)) {
        return false;
    }
    if (!program->part) {
        return true;
    }
    if (!prepare_devices(running, error)) {
        return false;
    }
    Context *context = running_context(running);
    const Expression *random_key = program->program->trace.random_key.expression;
    if (random_key) {
        context_seed(context, running->run->seed);
        binding->slots[expression_slot(random_key)].integer = (int64_t)context->random_key;
    }
    running->routine = routine_in(&running->arena, program->part->routine->plan);
    running->routine.call_external = external_call;
    running->routine.spend_input = running->run->spend_input ? spend_input : NULL;
    lend_inputs(running);
    lend_outputs(running);
    if (!routine_execute(&running->routine, context, binding->slots, NULL, error) ||
        !copy_other_outputs(running, error)) {
        return false;
    }
    hand_over_outputs(running);
    return true;
}

static bool release_buffers(void *arguments, Error *error) {
    (void)error;
    routine_finish(arguments);
    return true;
}

bool fusec_run(const FusecProgram *program, const FusecRun *run, FusecError *error) {
    max_align_t room[SMALL_RUN_BYTES / sizeof(max_align_t)];
    Running running = {.program = program, .run = run, .arena = arena_on(room, sizeof room)};
    Outcome outcome = boundary_cross(run_program, &running, FUSEC_FAILED, error);

    /* Releasing CUDA memory can itself need some. */
    Outcome ending = outcome;
    if (running.routine.plan && !program->uses_cuda) {
        routine_finish(&running.routine);
    } else if (running.routine.plan && boundary_cross(release_buffers, &running.routine,
                                                      FUSEC_FAILED, NULL) != OUTCOME_DONE) {
        ending = OUTCOME_ABANDONED;
    }
    if (running.workspace) {
        tenant_return_cuda(&running.workspace->tenant, ending);
        workspace_return(running.workspace);
    }
    arena_release(&running.arena);
    return outcome == OUTCOME_DONE;
}

void fusec_release(FusecContext *context, void *data, size_t bytes) {
    host_release(&context->host.cpu_memory, data, bytes);
}

static bool describe_outputs(void *arguments, Error *error) {
    Running *running = arguments;
    if (!assumptions_bind(running->program, running->run, &running->arena, &running->binding,
                          error)) {
        return false;
    }
    for (size_t i = 0; i < running->run->output_count; i++) {
        export_layout(&running->binding.outputs[i], &running->run->outputs[i]);
    }
    return true;
}

bool fusec_describe_outputs(const FusecProgram *program, const FusecRun *run, FusecError *error) {
    Running running = {.program = program, .run = run};
    Outcome outcome = boundary_cross(describe_outputs, &running, FUSEC_FAILED, error);
    arena_release(&running.arena);
    return outcome == OUTCOME_DONE;
}
