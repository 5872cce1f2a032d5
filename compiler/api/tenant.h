/* How many threads share one FusecContext.
 *
 * The compiler's own Context is for one thread, so each graph, and each run in progress, is a
 * tenant with a Context and a CPU device to itself. Nothing on the CPU then needs a lock, and a
 * fork can find none held. There is one CUDA device, which tenants borrow in turn. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "compiler/api/boundary.h"
#include "compiler/functions/function.h"
#include "kernels/cpu/tensor_heap.h"

typedef struct {
    FusecContext *landlord;
    Context *context;
    bool uses_cuda; /* it has borrowed the device at some time */
} Tenant;

/* A tenant for runs. It keeps its threads and its freed memory for the next one. */
typedef struct Workspace {
    Tenant tenant;
    int default_thread_count;
    atomic_bool is_taken;
    struct Workspace *next;
} Workspace;

typedef struct {
    _Atomic pid_t process; /* the first that asked for it, or 0 */
    pthread_mutex_t turn;
    Device *device;
    bool is_lost; /* a call was abandoned while it had the device */
} SharedCuda;

struct FusecContext {
    Host host;
    TensorHeap heap; /* the host's CPU memory, unless it has its own */
    FunctionTable *functions;
    double created; /* these two are for a trace that spans compilations */
    atomic_bool has_traced;
    Workspace *_Atomic workspaces; /* only ever grows */
    SharedCuda cuda;
    StepWatcher step_watcher;
};

/* The tenant must not move. A zeroed one may be closed. */
void tenant_open(Tenant *tenant, FusecContext *landlord);
void tenant_close(Tenant *tenant);

/* Asking the tenant's context for the CUDA device waits for it. The tenant then has it until it
 * calls this, which does nothing if it does not. */
void tenant_return_cuda(Tenant *tenant, Outcome outcome);

/* Waits for the device again, for a tenant that `uses_cuda`, even if it has been lost since. */
void tenant_resume_cuda(Tenant *tenant);

/* Whether the CUDA memory that the tenant may hold can be released. If so, it has the device. */
bool tenant_prepare_release(Tenant *tenant);

/* One that no other thread has. */
Workspace *workspace_take(FusecContext *context);
void workspace_return(Workspace *workspace);
