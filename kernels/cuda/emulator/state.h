/* The emulated card. As in CUDA, calls find it through the thread's current context. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "kernels/cuda/api/api.h"
#include "kernels/cuda/emulator/lent.h"

typedef struct {
    char *bytes; /* NULL once freed */
    size_t size;
} Allocation;

/* Work for a stream: `run` is given the copy of its arguments. */
typedef struct {
    CUresult (*run)(CUcontext context, const void *arguments);
    void *arguments;
    size_t size;
} Task;

typedef ARRAY(Task) Tasks;

typedef struct {
    void *to;
    void *bytes;
    size_t size;
} Download;

struct CUstream_st {
    ARRAY(Download) downloads; /* on their way, until the host waits */
    Tasks captured;
    bool capture_is_invalid;
};

struct CUctx_st {
    ARRAY(Allocation) allocations;
    ARRAY(size_t) free_numbers; /* of allocations */
    CUstream capturing;
    struct Threads *threads;
    bool reversed;
    CUresult fatal;
    char detail[1024]; /* of the latest error */
};

CUcontext emulator_current(void);
void emulator_set_current(CUcontext context);

/* Keeps the detail, and returns `result`. */
CUresult emulator_refuse(CUcontext context, CUresult result, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* What a call must return if it cannot go ahead. `forbidden` is its name if a capture forbids it.
 */
CUresult emulator_admit(CUcontext context, const char *forbidden);

/* Runs the task now, or adds it to the stream's capture. */
CUresult emulator_enqueue(CUstream stream, Task task);

/* A device address is a tag that no host address has, an allocation's number and an offset. */
#define ADDRESS_TAG (1ULL << 55)
enum {
    ADDRESS_OFFSET_BITS = 35,
    ADDRESS_NUMBER_BITS = 20,
};

/* The host memory behind a range, or NULL unless it lies inside one live allocation or loan. */
static inline char *emulator_reach(CUcontext context, CUdeviceptr address, size_t bytes) {
    if (!(address & ADDRESS_TAG)) {
        return lent_reach(address, bytes);
    }
    uint64_t number = (address ^ ADDRESS_TAG) >> ADDRESS_OFFSET_BITS;
    uint64_t offset = address & ((1ULL << ADDRESS_OFFSET_BITS) - 1);
    if (number >= context->allocations.count) {
        return NULL;
    }
    const Allocation *allocation = &context->allocations.items[number];
    bool inside = offset < allocation->size && bytes <= allocation->size - offset;
    return inside ? allocation->bytes + offset : NULL;
}

/* Each puts its file's functions in the table. They are static, and have CUDA's names. */
#define EMULATOR_BIND(result, name, suffix, parameters) api->name = name;
void emulate_memory(CudaApi *api);
void emulate_modules(CudaApi *api);
void emulate_streams(CudaApi *api);
void emulate_nvrtc(CudaApi *api);
void emulate_cublas(CudaApi *api);
