#include "compiler/api/tenant.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "compiler/aten/aten.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/emulator/lent.h"

_Static_assert(FUSEC_EMULATED_GPU == HOST_EMULATED_GPU, "fusec.h names another GPU");

/* ---- The CUDA device ---- */

static bool belongs_to_this_process(SharedCuda *cuda) {
    pid_t own = getpid();
    pid_t first = 0;
    return atomic_compare_exchange_strong(&cuda->process, &first, own) || first == own;
}

typedef struct {
    FusecContext *context;
    Error *error;
} Opening;

static void open_cuda(void *argument) {
    Opening *opening = argument;
    opening->context->cuda.device = cuda_device_open(&opening->context->host, opening->error);
}

static Device *borrow_cuda(void *lender, Error *error) {
    Tenant *tenant = lender;
    SharedCuda *cuda = &tenant->landlord->cuda;
    if (!belongs_to_this_process(cuda)) {
        error_raise(error, "RuntimeError",
                    "CUDA was in use before a fork, and is lost to the child");
        return NULL;
    }
    pthread_mutex_lock(&cuda->turn);
    if (cuda->is_lost) {
        error_raise(error, "RuntimeError", "the context lost CUDA when memory ran out");
    } else if (!cuda->device && !memory_attempt(open_cuda, &(Opening){tenant->landlord, error})) {
        error_no_memory(error, "out of memory");
    }
    if (cuda->is_lost || !cuda->device) {
        pthread_mutex_unlock(&cuda->turn);
        return NULL;
    }
    tenant->uses_cuda = true;
    return cuda->device;
}

void tenant_return_cuda(Tenant *tenant, Outcome outcome) {
    if (tenant->context && tenant->context->devices[DEVICE_CUDA]) {
        SharedCuda *cuda = &tenant->landlord->cuda;
        tenant->context->devices[DEVICE_CUDA] = NULL;
        cuda->is_lost |= outcome == OUTCOME_ABANDONED;
        pthread_mutex_unlock(&cuda->turn);
    }
}

void tenant_resume_cuda(Tenant *tenant) {
    SharedCuda *cuda = &tenant->landlord->cuda;
    pthread_mutex_lock(&cuda->turn);
    tenant->context->devices[DEVICE_CUDA] = cuda->device;
}

bool tenant_prepare_release(Tenant *tenant) {
    Error ignored;
    return !tenant->uses_cuda || context_device(tenant->context, DEVICE_CUDA, &ignored);
}

/* ---- Tenants ---- */

void tenant_open(Tenant *tenant, FusecContext *landlord) {
    *tenant = (Tenant){landlord, context_new(), false};
    tenant->context->host = &landlord->host;
    tenant->context->borrow_cuda = borrow_cuda;
    tenant->context->lender = tenant;
}

void tenant_close(Tenant *tenant) {
    tenant_return_cuda(tenant, OUTCOME_DONE);
    context_free(tenant->context);
    tenant->context = NULL;
}

static Workspace *add_workspace(FusecContext *context) {
    Workspace *workspace = NEW(Workspace);
    tenant_open(&workspace->tenant, context);
    Device *cpu = context_device(workspace->tenant.context, DEVICE_CPU, NULL);
    workspace->default_thread_count = cpu->thread_count;
    workspace->is_taken = true;
    workspace->next = context->workspaces;
    while (!atomic_compare_exchange_weak(&context->workspaces, &workspace->next, workspace)) {
    }
    return workspace;
}

Workspace *workspace_take(FusecContext *context) {
    for (Workspace *workspace = context->workspaces; workspace; workspace = workspace->next) {
        if (!atomic_exchange(&workspace->is_taken, true)) {
            return workspace;
        }
    }
    return add_workspace(context);
}

void workspace_return(Workspace *workspace) {
    workspace->is_taken = false;
}

/* ---- The public calls ---- */

const char *fusec_version(void) {
    return PROJECT_VERSION;
}

typedef struct {
    const FusecHost *host;
    FusecContext *context;
} NewContext;

static bool import_allocator(FusecAllocator given, HostAllocator *allocator, Error *error) {
    *allocator = (HostAllocator){given.allocate, given.release, given.user};
    return !given.allocate == !given.release ||
           error_raise(error, ERROR_INVALID, "an allocator needs both allocate and release");
}

static bool new_context(void *arguments, Error *error) {
    NewContext *call = arguments;
    const FusecHost *given = call->host;
    HostOpenMP openmp = {given->openmp.parallel, given->openmp.thread_number};
    if (!openmp.parallel != !openmp.thread_number) {
        return error_raise(error, ERROR_INVALID, "OpenMP needs both parallel and thread_number");
    }
    Host host = {.threads = {given->parallel_for.run, given->parallel_for.user, openmp},
                 .gpu = given->gpu,
                 .never_waits = given->never_waits_for_gpu};
    if (host.never_waits && !given->cuda_memory.allocate) {
        return error_raise(error, ERROR_INVALID, "never_waits_for_gpu needs cuda_memory");
    }
    if (!import_allocator(given->cpu_memory, &host.cpu_memory, error) ||
        !import_allocator(given->cuda_memory, &host.cuda_memory, error)) {
        return false;
    }
    FunctionTable *functions = function_table_new();
    aten_declare(functions);
    call->context = NEW(FusecContext);
    host.cpu_memory =
        host.cpu_memory.allocate ? host.cpu_memory : tensor_heap_allocator(&call->context->heap);
    call->context->host = host;
    call->context->created = clock_seconds();
    call->context->functions = functions;
    pthread_mutex_init(&call->context->cuda.turn, NULL);
    return true;
}

FusecContext *fusec_context_new(const FusecHost *host, FusecError *error) {
    static const FusecHost no_host;
    NewContext call = {host ? host : &no_host, NULL};
    boundary_cross(new_context, &call, FUSEC_FAILED, error);
    return call.context;
}

/* A workspace that is still taken was in use during a fork, by a thread that the child lacks. Its
 * state is unknown, so it is left alone, as is a CUDA device that has been lost. */
static bool free_context(void *arguments, Error *error) {
    (void)error;
    FusecContext *context = arguments;
    for (Workspace *workspace = context->workspaces; workspace;) {
        Workspace *next = workspace->next;
        if (!workspace->is_taken) {
            tenant_close(&workspace->tenant);
            free(workspace);
        }
        workspace = next;
    }
    SharedCuda *cuda = &context->cuda;
    if (belongs_to_this_process(cuda) && cuda->device && !cuda->is_lost) {
        cuda->device->methods->close(cuda->device);
    }
    tensor_heap_trim(&context->heap);
    function_table_free(context->functions);
    free(context);
    return true;
}

void fusec_context_trim(FusecContext *context) {
    tensor_heap_trim(&context->heap);
}

size_t fusec_context_peak(FusecContext *context) {
    return tensor_heap_take_peak(&context->heap);
}

void fusec_context_watch(FusecContext *context,
                         void (*tell)(void *user, const char *name, double seconds), void *user) {
    context->step_watcher = (StepWatcher){tell, user};
}

bool fusec_lend_to_emulator(void *data, size_t bytes) {
    return lent_set(data, bytes);
}

void fusec_context_free(FusecContext *context) {
    if (context) {
        boundary_cross(free_context, context, FUSEC_FAILED, NULL);
    }
}
