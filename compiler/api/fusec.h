/* libfusec: compiles graphs of tensor operations into fused CPU and CUDA kernels, and runs them on
 * the caller's memory.
 *
 *     context = fusec_context_new(...)             once
 *     graph = fusec_graph_new(context, ...)
 *     fusec_add_input, fusec_apply, fusec_add_output
 *     program = fusec_compile(graph, ...)
 *     fusec_run(program, ...)                      any number of times
 *
 * Errors. A call that can fail returns false or NULL, and fills its last argument unless that is
 * NULL. The library never exits, not even when memory runs out.
 *
 * Threads. A context and a program may be used by any number of threads at once, and in the child
 * of a fork, where only CUDA is lost. A graph belongs to one thread at a time.
 *
 * Ownership. A call copies what it needs of its arguments. The library changes no environment
 * variable, installs no signal handler, and works the same in every locale.
 *
 * Options are structs whose zeroed fields mean the default. Link with `pkg-config --libs fusec`.
 */
#ifndef FUSEC_H
#define FUSEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The release, such as "0.1.0". */
const char *fusec_version(void);

/* ---- Errors ---- */

typedef enum {
    FUSEC_OK,
    FUSEC_INVALID,     /* the arguments are wrong, as two shapes that do not broadcast are */
    FUSEC_UNSUPPORTED, /* no graph can hold this operation; an external node can stand in for it */
    FUSEC_MISMATCH,    /* the program assumes what these inputs do not meet; compile another */
    FUSEC_OVERLAP,     /* a tensor that is written shares memory with another, or with itself */
    FUSEC_EXTERNAL_FAILED, /* the function of an external node returned false */
    FUSEC_OUT_OF_MEMORY,
    FUSEC_FAILED, /* anything else: an index out of range, no C compiler, an error from CUDA */
} FusecStatus;

typedef struct {
    FusecStatus status;
    char kind[32]; /* the exception that PyTorch would raise, such as "IndexError" */
    char message[1024];
} FusecError;

/* ---- Contexts ---- */

/* Memory for intermediate results. `allocate` returns NULL if there is none, and must align blocks
 * to 64 bytes on the CPU and 256 on CUDA. A CUDA block is released once its last use has been
 * queued on the stream. Neither function may call the library. */
typedef struct {
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *block, size_t bytes);
    void *user;
} FusecAllocator;

/* `run` calls task(closure, i) once for each i from 0 to count - 1, and returns when all of those
 * calls have. They may run on any threads, at once or one after another. */
typedef struct {
    void (*run)(void *user, int count, void (*task)(void *closure, int index), void *closure);
    void *user;
} FusecParallelFor;

/* GOMP_parallel and omp_get_thread_num, of an OpenMP runtime that the host uses between runs. Its
 * idle threads spin, and would take the cores from the library's own. The child of a fork cannot
 * use them, and gets the library's threads. */
typedef struct {
    void (*parallel)(void (*body)(void *data), void *data, unsigned threads, unsigned flags);
    int (*thread_number)(void);
} FusecOpenMP;

#define FUSEC_EMULATED_GPU (-1)

/* What a host may supply in place of the library's own means. Each callback must be safe to call
 * from as many threads as use the context. */
typedef struct {
    FusecAllocator cpu_memory;
    FusecAllocator cuda_memory;
    FusecParallelFor parallel_for;
    FusecOpenMP openmp; /* ignored if there is a parallel_for */

    /* CUDA's ordinal of the context's GPU, or FUSEC_EMULATED_GPU. Calls that use the GPU leave its
     * primary context current. */
    int gpu;

    /* Runs then only queue work, so that the host can capture them in a CUDA graph once they have
     * run plainly. It needs `cuda_memory`, which must keep the blocks of different streams apart.
     * As in PyTorch, an index out of range fails an assertion on the GPU, and an integer divided by
     * 0 is any number. A run still waits to move a tensor between devices, or to take cuBLAS to
     * another stream. */
    bool never_waits_for_gpu;
} FusecHost;

/* What graphs and programs share: threads, memory for reuse, and the connection to the GPU. */
typedef struct FusecContext FusecContext;

/* `host` may be NULL. */
FusecContext *fusec_context_new(const FusecHost *host, FusecError *error);

/* Its graphs and programs must be gone. Like the other two that free, it accepts NULL. */
void fusec_context_free(FusecContext *context);

/* Unless the host has its own allocator, a context keeps the CPU memory that its runs have used.
 * This returns to the system what is not in use now. */
void fusec_context_trim(FusecContext *context);

/* The most of that memory that has been in use at once, since this was last called. */
size_t fusec_context_peak(FusecContext *context);

/* From now on, runs call `tell` after each group with the time that it took, and a name such as
 * "kernel: mul, add". It must not call the library. NULL ends that. No run may be in progress. */
void fusec_context_watch(FusecContext *context,
                         void (*tell)(void *user, const char *name, double seconds), void *user);

/* Lets the emulator take host memory for the GPU's, until this is called for it with no bytes. It
 * holds for all contexts, and no emulated run may be in progress on another thread. An allocator
 * may call it. It fails if the range runs into one that is lent already. */
bool fusec_lend_to_emulator(void *data, size_t bytes);

/* ---- Values ---- */

#define FUSEC_MAX_RANK 8

typedef enum {
    FUSEC_FLOAT32,
    FUSEC_FLOAT64,
    FUSEC_FLOAT16,
    FUSEC_BFLOAT16,
    FUSEC_BOOL, /* a byte that is 0 or 1 */
    FUSEC_UINT8,
    FUSEC_INT8,
    FUSEC_INT16,
    FUSEC_INT32,
    FUSEC_INT64,
} FusecDType;

typedef enum {
    FUSEC_CPU,
    FUSEC_CUDA, /* the context's GPU */
} FusecDevice;

typedef enum {
    FUSEC_KIND_NONE,
    FUSEC_KIND_BOOL,   /* `integer` */
    FUSEC_KIND_INT,    /* `integer` */
    FUSEC_KIND_FLOAT,  /* `real` */
    FUSEC_KIND_STRING, /* `string` */
    FUSEC_KIND_DTYPE,  /* `integer` is a FusecDType */
    FUSEC_KIND_DEVICE, /* `integer` is a FusecDevice */
    FUSEC_KIND_LIST,   /* `items` and `count` */
    FUSEC_KIND_TUPLE,  /* the same; as an index, it has an item for each dimension */
    FUSEC_KIND_SLICE,  /* the same, with a start, a stop and a step, any of which may be none */
    FUSEC_KIND_TENSOR, /* `handle`: a tensor of a graph */
    FUSEC_KIND_SYMBOL, /* `handle`: a number of a graph that may differ from run to run */
} FusecKind;

/* An argument or a result, as in Python. Zeroed, it is None. What a result points to lives until
 * its graph is compiled or freed. */
typedef struct FusecValue {
    FusecKind kind;
    union {
        int64_t integer;
        double real;
        const char *string;
        const struct FusecValue *items;
        const struct FusecHandle *handle;
    };
    size_t count;
} FusecValue;

static inline FusecValue fusec_int(int64_t integer) {
    FusecValue value = {FUSEC_KIND_INT, {integer}, 0};
    return value;
}

static inline FusecValue fusec_float(double real) {
    FusecValue value = {FUSEC_KIND_FLOAT, {0}, 0};
    value.real = real;
    return value;
}

static inline FusecValue fusec_list(const FusecValue *items, size_t count) {
    FusecValue value = {FUSEC_KIND_LIST, {0}, count};
    value.items = items;
    return value;
}

/* What is known of a tensor before a run. Each size and stride is an int or an int symbol. Strides
 * count elements, and are never negative. If the first is none, the tensor is contiguous. */
typedef struct {
    FusecDType dtype;
    FusecDevice device;
    int rank;
    FusecValue sizes[FUSEC_MAX_RANK];
    FusecValue strides[FUSEC_MAX_RANK];
} FusecType;

/* Real memory. `data` is the first element, which may lie anywhere in the caller's storage. It must
 * be aligned to its own size, except in an input on the CPU. It may be NULL if there are no
 * elements. */
typedef struct {
    void *data;
    FusecDType dtype;
    FusecDevice device;
    int rank;
    int64_t sizes[FUSEC_MAX_RANK];
    int64_t strides[FUSEC_MAX_RANK];
} FusecTensor;

/* ---- Building a graph ----
 *
 * After a call that fails, the graph is still good, unless memory ran out. Then it can only be
 * freed. */

typedef struct FusecGraph FusecGraph;

FusecGraph *fusec_graph_new(FusecContext *context, FusecError *error);
void fusec_graph_free(FusecGraph *graph);

/* Symbols. The example is a typical value. It guides the schedule, and answers what an operation
 * has to know, such as whether two sizes are equal. The program then assumes that answer. A size or
 * stride whose example is 0 or 1 is assumed to stay so, and any other to be at least 2. */

/* A size or stride, which each run reads from the first input whose type has it as one. */
bool fusec_add_size(FusecGraph *graph, const char *name, int64_t example, FusecValue *symbol,
                    FusecError *error);

/* An int or a float, like its example, which each run is given among its `numbers`. */
bool fusec_add_number(FusecGraph *graph, const char *name, FusecValue example, FusecValue *symbol,
                      FusecError *error);

/* Python's arithmetic on two numbers or symbols. The operator is one of "+", "-", "*", "/", "//",
 * "%", "min" and "max". */
bool fusec_compute(FusecGraph *graph, FusecValue left, const char *operator_name, FusecValue right,
                   FusecValue *result, FusecError *error);

/* Adds the next input. Messages and dumps use the name. */
bool fusec_add_input(FusecGraph *graph, const char *name, const FusecType *type, FusecValue *tensor,
                     FusecError *error);

/* A call of one of PyTorch's functions, with its broadcasting, promotion, strides and errors.
 *
 * The function goes by one of the forms that operations.md lists for it: "torch.softmax", "F.gelu",
 * or "x.view" for a method or property, whose tensor is the first argument. "x.__getitem__" selects
 * and slices. A view shares the memory of its base, and an in-place form such as "x.add_" writes to
 * it, even if it is an input.
 *
 * It may also be an operator of ATen without its overload, such as "aten.convolution". Those choose
 * their own strides, and refuse the forms that they lack.
 *
 * Nothing is differentiated: a backward pass is a graph like any other. */
typedef struct {
    const char *function;
    const FusecValue *arguments; /* the positional ones first */
    size_t argument_count;       /* of all of them */
    const char *const *keywords; /* names the last `keyword_count` arguments */
    size_t keyword_count;
} FusecCall;

bool fusec_has_function(const FusecContext *context, const char *function);

/* Several results come as a tuple. `result` may be NULL. */
bool fusec_apply(FusecGraph *graph, const FusecCall *call, FusecValue *result, FusecError *error);

/* An operation as the host's user knows it. The strings may be NULL. */
typedef struct {
    const char *name;
    const char *file;
    int line;
    int64_t tag; /* unless it is 0, groups and events repeat it */
} FusecSource;

/* What is added from now on belongs to this source operation, and groups and logs say so. While it
 * has no name, each call is a source operation under the name of its function. */
bool fusec_set_source(FusecGraph *graph, const FusecSource *source, FusecError *error);

/* Later random operations draw from this int64 with no dimensions, in place of the run's `seed`. A
 * replay of a CUDA graph would repeat a seed, but reads a tensor anew. */
bool fusec_set_random_key(FusecGraph *graph, FusecValue tensor, FusecError *error);

/* The strides are those that eager PyTorch would give. */
bool fusec_type_of(FusecGraph *graph, FusecValue tensor, FusecType *type, FusecError *error);

/* Adds the next output, with the value that the tensor has now. An output shares memory with
 * nothing, so a host that wants a view takes it from an output. Kernels store it densely, with its
 * dimensions in the order of `strides`, or if that is NULL of the tensor's own strides. */
bool fusec_add_output(FusecGraph *graph, FusecValue tensor, const FusecValue *strides,
                      FusecError *error);

/* ---- External nodes: operations that the host computes ---- */

typedef struct {
    const FusecTensor *operands; /* to be read only; they may have any strides */
    size_t operand_count;
    const FusecValue *numbers; /* what the node's other arguments are in this run */
    size_t number_count;

    /* Each result has memory, which the function may fill. Or it points `data` and `strides` at
     * memory of its own, and sets that result's owner to anything but NULL. The library then has
     * that memory to itself, to read and to write, until it passes the owner to `release`. With no
     * owner, it copies the result before it does anything else. */
    FusecTensor *results;
    void **owners;
    size_t result_count;

    void *run_user; /* these two are the run's */
    void *cuda_stream;
} FusecExternalCall;

typedef struct {
    const char *name; /* of the source operation, unless fusec_set_source has given one */

    /* Returns false to stop the run. It may call the library, which `release` must not. */
    bool (*function)(void *user, const FusecExternalCall *call);
    void (*release)(void *user, void *owner);
    void *user;

    const FusecValue *arguments; /* tensors, numbers and symbols */
    size_t argument_count;
    const FusecType *result_types; /* of their strides, only the order counts */
    size_t result_count;           /* may be 0 */
} FusecExternal;

/* Stores a tensor for each result. Every external node is called once in each run, in the order in
 * which they were added, whether or not its results are used. */
bool fusec_add_external(FusecGraph *graph, const FusecExternal *external, FusecValue *results,
                        FusecError *error);

/* ---- Compiling ---- */

typedef struct FusecProgram FusecProgram;

typedef struct {
    FusecSource source; /* of the function that the graph stands for */
    const char *id;     /* labels its log records and events, as "0/1" does */

    bool is_backward; /* only changes what records and events call it */

    /* What the host runs by itself beside this graph. The log lists it with the external calls. */
    const char *const *host_calls;
    size_t host_call_count;

    const char
        *trace;       /* as FUSEC_TRACE; a context's later compilations, one at a time, add to it */
    const char *logs; /* as FUSEC_LOGS */
    const char *dumps;   /* as FUSEC_DUMP */
    const char *disable; /* as FUSEC_DISABLE */
    bool verify;         /* checks the graph after every pass */

    /* Both are called before fusec_compile returns, and must not call the library. */
    void (*on_log)(void *user, const char *record); /* by default, records go to standard error */
    void (*on_event)(void *user, const char *json); /* the graph, plan and phase of protocol.md */
    void *user;
} FusecCompileOptions;

/* Whether or not it succeeds, the graph can then only be freed. `options` may be NULL. */
FusecProgram *fusec_compile(FusecGraph *graph, const FusecCompileOptions *options,
                            FusecError *error);

/* No run of it may be in progress. */
void fusec_program_free(FusecProgram *program);

/* ---- Running ---- */

typedef struct {
    const FusecTensor *inputs; /* in the order in which the graph got them, as are the next two */
    size_t input_count;
    const FusecValue *numbers;
    size_t number_count;
    FusecTensor *outputs;
    size_t output_count;

    uint64_t seed;    /* equal seeds give equal random numbers */
    int thread_count; /* for the CPU; by default $OMP_NUM_THREADS, or else the number of cores */

    /* A CUstream, or NULL for the default one. The run queues its work there, and need not wait for
     * it. The stream must last until the context has run on another, or has been freed. */
    void *cuda_stream;

    /* The run gives each output whose `data` is NULL memory from the context, when it first needs
     * that. Such an output is on the CPU, with the strides that fusec_describe_outputs gives. After
     * a run that succeeds, the memory is the caller's until it passes it to fusec_release. */
    bool allocates_outputs;

    /* Optional. If `is_spendable` marks an input, this is called once no later step will read it,
     * so that the host can free it early. It must not call the library, except for fusec_release.
     */
    void (*spend_input)(void *user, size_t input);
    const bool *is_spendable;

    void *user; /* for that, and for external nodes */
} FusecRun;

/* Fills in all of each output but its `data`, given the inputs' layouts and the numbers. It makes
 * the same checks of those as fusec_run. */
bool fusec_describe_outputs(const FusecProgram *program, const FusecRun *run, FusecError *error);

/* Computes the outputs, and the new values of the inputs that the graph writes.
 *
 * It first checks all that the program assumes, and touches nothing if that fails. Inputs must have
 * their types, and symbols must keep the answers that their examples gave. The memory that an
 * output or a written input spans must meet that of no other tensor.
 *
 * An output may have any strides that keep its elements apart. With other strides than
 * fusec_describe_outputs gives, it costs a copy. After an error, what was to be written is
 * undefined, and the next run works. */
bool fusec_run(const FusecProgram *program, const FusecRun *run, FusecError *error);

/* Takes back an output that a run allocated. `bytes` is the size of its elements together. */
void fusec_release(FusecContext *context, void *data, size_t bytes);

/* ---- Looking at a program. What these return lives as long as it does. ---- */

typedef enum {
    FUSEC_GROUP_KERNEL,
    FUSEC_GROUP_LIBRARY, /* an operation that is never fused, such as a matrix product */
    FUSEC_GROUP_EXTERNAL,
} FusecGroupKind;

typedef struct {
    FusecGroupKind kind;
    const char *schedule; /* of a kernel: "pointwise", "row", "column" or "row and column" */
    const FusecSource *operations;
    size_t operation_count;
} FusecGroup;

/* The steps of a run, in their order. */
const FusecGroup *fusec_groups(const FusecProgram *program, size_t *count);

typedef struct {
    const char *name;
    int64_t value;
} FusecCounter;

/* "operations", "kernels", "distinct_kernels", "library_calls", "external_calls", "assumptions",
 * and for each phase of compilation its steps of work, as in "work.fuse". None depends on a clock.
 */
const FusecCounter *fusec_counters(const FusecProgram *program, size_t *count);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
