/* A place where tensors live and kernels run. */
#pragma once

#include "diagnostics/timer.h"
#include "kernels/host.h"
#include "kernels/loop.h"

typedef enum {
    DEVICE_CPU,
    DEVICE_CUDA,
    DEVICE_COUNT,
} DeviceKind;

/* A compiled kernel. It lives as long as its device. */
typedef struct Executable Executable;

typedef struct {
    void *const *buffers; /* on CUDA, aligned to their element size; else to nothing for certain */
    const int64_t *sizes;
    const Number *scalars;
    const Number *live_scalars; /* optional, on CUDA: device memory to read them from instead */
} Launch;

/* A batch of matrices with any non-negative strides, in elements. */
typedef struct {
    void *data;
    int64_t batch_stride;
    int64_t row_stride;
    int64_t column_stride;
} Matrices;

/* out = left x right, in any dtype but bool. `out` is contiguous, and every size is at least 1. */
typedef struct {
    DType dtype;
    int64_t batch;
    int64_t rows;
    int64_t depth;
    int64_t columns;
    Matrices left;
    Matrices right;
    void *out;
    const void *bias; /* optional, on the CPU: a row to add, in the dtype that sums are made in */
} MatrixProduct;

typedef enum {
    LINE_CUMSUM,  /* `reversed` starts from the far end */
    LINE_ARGSORT, /* stable, with NaN above all, to int64; `reversed` is falling order */
    LINE_GATHER,  /* out[i] = values[index[i]] */
    LINE_SCATTER, /* out[k] = the `reduction` of values[i] where index[i] is k */
} LineTaskKind;

typedef struct {
    void *data;
    int64_t strides[MAX_AXES];
} Strided;

/* An operation on each line of a box along `dim`. Every size is at least 1. */
typedef struct {
    LineTaskKind kind;
    DType dtype; /* of `values` */
    int rank;
    int dim;
    bool reversed;
    Reduction reduction; /* on CUDA, `out` must hold its identity to begin with */
    int64_t sizes[MAX_AXES];
    int64_t indexed_length; /* an int64 index that is negative, or not below this, is a fault */
    Strided values;
    Strided index;
    Strided out;
} LineTask;

/* softmax(query x key' * scale + mask) x value, in float32. Tensors go by batch, head, position and
 * feature, and their features are contiguous. Every size is at least 1. */
typedef struct {
    int64_t batch;
    int64_t heads;
    int64_t key_heads; /* divides `heads` */
    int64_t queries;
    int64_t keys;
    int64_t features;
    float scale;
    bool is_causal; /* query i sees no key after key i */
    Strided query;
    Strided key;
    Strided value;
    Strided mask;       /* optional; its features are the keys */
    Strided out;        /* in backward, its gradient, which is read */
    Strided log_totals; /* the logarithm of each softmax's divisor; optional in forward */

    /* Only in backward. The last two are optional, and have a head for each of the query's. */
    Strided expectations; /* for each query, the dot product of the result and its gradient */
    Strided query_gradient;
    Strided key_gradient;
    Strided value_gradient;
} Attention;

enum {
    SPACE_DIMS = 3,
};

/* How a convolution's kernel moves. */
typedef struct {
    uint16_t stride[SPACE_DIMS];
    uint16_t padding[SPACE_DIMS];
    uint16_t dilation[SPACE_DIMS];
} Window;

/* By batch, channel and space. */
typedef struct {
    Strided tensor;
    int64_t channels;
    int64_t sizes[SPACE_DIMS];
} Images;

/* For the input and the weights, what is found is their gradient, from that of the output. */
typedef enum {
    UNKNOWN_OUTPUT,
    UNKNOWN_INPUT,
    UNKNOWN_WEIGHTS,
} Unknown;

/* A kernel that is the only reader of a call's result, and writes nothing that the call reads. The
 * device launches it as part of the call, and may then never store the result itself. */
typedef struct {
    const Executable *executable;
    Launch launch;
    size_t result; /* among the kernel's buffers */
} Epilogue;

/* Finds one of three float32 tensors from the other two. Images that are read have any strides, and
 * those that are found have contiguous channels. Every size is at least 1. */
typedef struct {
    Unknown unknown;
    int64_t batch;
    int64_t groups;
    int64_t kernel[SPACE_DIMS];
    Window window;
    Images input;
    Images output;
    float *weights; /* contiguous, by output channel, input channel of its group, and space */
    const Epilogue *epilogue; /* optional, if the output is found */
} Convolution;

/* Work that can be repeated with one call: a CUDA graph. */
typedef struct Recording Recording;

typedef struct Device Device;

typedef struct {
    /* Freed blocks are kept for reuse, so steady work asks the system for nothing. */
    void *(*allocate)(Device *device, size_t bytes, Error *error);
    void (*release)(Device *device, void *block, size_t bytes);

    bool (*upload)(Device *device, void *to, const void *from_host, size_t bytes, Error *error);
    bool (*download)(Device *device, void *to_host, const void *from, size_t bytes, Error *error);

    /* The source of one kernel, the same on every machine, without the shared prelude. */
    void (*print)(const Kernel *kernel, Text *out);

    /* Compiles a batch, such as all the kernels of a graph, or finds it in the cache. */
    bool (*compile)(Device *device, const Kernel *const *kernels, size_t count,
                    Executable **executables, Timers *timers, Error *error);

    /* A fault becomes the error that device_fault makes. */
    bool (*launch)(Device *device, const Executable *executable, const Launch *launch,
                   Error *error);

    bool (*multiply)(Device *device, const MatrixProduct *product, Error *error);
    bool (*run_lines)(Device *device, const LineTask *task, Error *error);
    bool (*synchronize)(Device *device, Error *error);
    void (*close)(Device *device);

    /* Only the CPU has these. An attention is backward if it has `expectations`. */

    bool (*attend)(Device *device, const Attention *attention, Error *error);
    bool (*convolve)(Device *device, const Convolution *convolution, Error *error);

    /* The CPU lacks the rest, since the host can reach its memory and launches cost it nothing. */

    bool (*copy)(Device *device, void *to, const void *from, size_t bytes, Error *error);

    /* Between these two, work is recorded and not done, and the host may not upload, download or
     * wait. Memory released meanwhile belongs to the recording; the caller keeps alive any other
     * that the work uses. */
    void (*begin_recording)(Device *device);
    Recording *(*end_recording)(Device *device, Error *error);
    bool (*replay)(Device *device, const Recording *recording, Error *error);
    void (*free_recording)(Device *device, Recording *recording);
} DeviceMethods;

struct Device {
    const DeviceMethods *methods;
    DeviceKind kind;
    const char *description; /* "native", "emulated", or the card's name */
    int thread_count;        /* of the CPU; may be changed between launches */
    size_t loaded_files;     /* of the CPU's kernels, which stay until it is closed */
    size_t live_bytes;
    size_t peak_bytes;
};

const char *device_kind_name(DeviceKind kind);

/* Raises the error that PyTorch gives for the fault, and returns false. */
bool device_fault(Fault fault, Error *error);
