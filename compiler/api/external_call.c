#include "compiler/api/external_call.h"

#include "compiler/api/exchange.h"
#include "compiler/api/loan.h"
#include "compiler/api/running.h"
#include "compiler/eager/transfer.h"
#include "kernels/cuda/device.h"

typedef struct {
    Running *running;
    const Step *step;
    const HostExternal *node;
    FusecExternalCall call;
    Tensor *planned;     /* each result, in the memory that the plan has for it */
    Loan *loans;         /* for each result */
    MemoryRange *in_use; /* the operands, and the results that have been adopted */
    size_t in_use_count;
} HostCall;

static FusecTensor show(const Tensor *tensor) {
    FusecTensor shown = {.data = tensor_data(tensor)};
    export_layout(&tensor->layout, &shown);
    return shown;
}

static void prepare(HostCall *host_call) {
    Running *running = host_call->running;
    Arena *arena = &running->arena;
    const Number *slots = running->binding.slots;
    const HostExternal *node = host_call->node;
    size_t operand_count = (size_t)node->external.operand_count;
    size_t result_count = (size_t)node->external.result_count;

    FusecTensor *operands = ARENA_ARRAY(arena, FusecTensor, operand_count);
    host_call->in_use = ARENA_ARRAY(arena, MemoryRange, operand_count + result_count);
    for (size_t i = 0; i < operand_count; i++) {
        Tensor operand = routine_borrow(&running->routine, host_call->step->operands[i], slots);
        operands[i] = show(&operand);
        host_call->in_use[host_call->in_use_count++] =
            range_of_bytes(operands[i].data, &operand.layout);
    }
    FusecValue *numbers = ARENA_ARRAY(arena, FusecValue, node->number_count);
    for (size_t i = 0; i < node->number_count; i++) {
        numbers[i] = export_constant(scalar_evaluate(node->numbers[i], slots));
    }
    FusecTensor *results = ARENA_ARRAY(arena, FusecTensor, result_count);
    host_call->planned = ARENA_ARRAY(arena, Tensor, result_count);
    host_call->loans = ARENA_ARRAY(arena, Loan, result_count);
    for (size_t i = 0; i < result_count; i++) {
        PlanTensor result = {step_external_buffer(host_call->step, (int)i),
                             &node->external.results[i]};
        host_call->planned[i] = routine_borrow(&running->routine, result, slots);
        results[i] = show(&host_call->planned[i]);
    }
    host_call->call = (FusecExternalCall){.operands = operands,
                                          .operand_count = operand_count,
                                          .numbers = numbers,
                                          .number_count = node->number_count,
                                          .results = results,
                                          .owners = ARENA_ARRAY(arena, void *, result_count),
                                          .result_count = result_count,
                                          .run_user = running->run->user,
                                          .cuda_stream = running->run->cuda_stream};
}

/* The CUDA device is free meanwhile, so that the host may run another program, or wait for a thread
 * that does. */
static bool call_host(const HostCall *host_call, Error *error) {
    const Running *running = host_call->running;
    Tenant *tenant = &running->workspace->tenant;
    const HostExternal *node = host_call->node;
    tenant_return_cuda(tenant, OUTCOME_DONE);
    locale_t inside = boundary_step_out();
    bool ok = node->function(node->user, &host_call->call);
    boundary_step_in(inside);
    if (running->program->uses_cuda) {
        tenant_resume_cuda(tenant);
        if (!cuda_device_use_stream(tenant->context->devices[DEVICE_CUDA],
                                    running->run->cuda_stream, error)) {
            return false;
        }
    }
    return ok ||
           error_raise(error, ERROR_EXTERNAL, "the external node '%s' failed", node->external.name);
}

static bool is_in_use(const HostCall *host_call, MemoryRange range) {
    for (size_t i = 0; i < host_call->in_use_count; i++) {
        MemoryRange other = host_call->in_use[i];
        if (other.space == range.space && other.start < range.end && range.start < other.end) {
            return true;
        }
    }
    return false;
}

/* The host's memory takes the place of the plan's if it lies the same way, and is nobody else's. A
 * buffer that is an output of the run must stay. */
static bool try_to_adopt(HostCall *host_call, size_t index, const Tensor *given) {
    const Tensor *planned = &host_call->planned[index];
    MemoryRange range = range_of_bytes(tensor_data(given), &given->layout);
    int buffer = step_external_buffer(host_call->step, (int)index);
    if (!host_call->call.owners[index] || host_call->running->program->is_output[buffer] ||
        !layout_same_strides(&given->layout, &planned->layout) || is_in_use(host_call, range)) {
        return false;
    }
    Loan *loan = &host_call->loans[index];
    loan->release = host_call->node->release;
    loan->user = host_call->node->user;
    loan->owner = host_call->call.owners[index];
    host_call->call.owners[index] = NULL;
    host_call->in_use[host_call->in_use_count++] = range;

    host_call->running->routine.buffers[buffer].storage = &loan->storage;
    storage_release(planned->storage);
    return true;
}

static bool take_result(HostCall *host_call, size_t index, Error *error) {
    Context *context = running_context(host_call->running);
    const FusecTensor *result = &host_call->call.results[index];
    Tensor *planned = &host_call->planned[index];
    Tensor given = {.references = 1};
    bool is_in_place = result->data == tensor_data(planned);
    if (!import_layout(result, &given.layout, error) ||
        !layout_same_type(&given.layout, &planned->layout) ||
        !is_usable_address(result->data, &given.layout) ||
        (is_in_place && !layout_same_strides(&given.layout, &planned->layout))) {
        return error_raise(error, ERROR_INVALID,
                           "result %zu of the external node '%s' has not its declared type, or "
                           "its data is unusable",
                           index, host_call->node->external.name);
    }
    if (is_in_place || layout_is_empty(&given.layout)) {
        return true;
    }
    given.storage = loan_open(&host_call->loans[index], context, result->data, &given.layout);
    return try_to_adopt(host_call, index, &given) || eager_copy(context, planned, &given, error);
}

bool external_call(Routine *routine, const Step *step, Error *error) {
    const HostExternal *node = (const HostExternal *)step->attributes->external;
    HostCall host_call = {(Running *)routine, step, .node = node};
    prepare(&host_call);
    bool ok = call_host(&host_call, error);
    for (size_t i = 0; ok && i < host_call.call.result_count; i++) {
        ok = take_result(&host_call, i, error);
    }
    for (size_t i = 0; node->release && i < host_call.call.result_count; i++) {
        if (host_call.call.owners[i]) {
            node->release(node->user, host_call.call.owners[i]);
        }
    }
    return ok;
}
