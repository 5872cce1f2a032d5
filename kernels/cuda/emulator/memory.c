/* Emulated device memory, and copies to, from and within it. */
#include <string.h>

#include "base/memory.h"
#include "kernels/cuda/emulator/state.h"

enum {
    /* All ones is a NaN in every float type. The rest of a huge block is left for the system to
     * map when it is touched. */
    POISONED_BYTES = 1 << 24,
};

typedef struct {
    CUdeviceptr to;
    CUdeviceptr from; /* 0 to fill with `byte` */
    size_t bytes;
    unsigned char byte;
} Move;

static CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    CUcontext context = emulator_current();
    CUresult result = emulator_admit(context, "cuMemAlloc");
    if (result || !bytes) {
        return result ? result
                      : emulator_refuse(context, CUDA_ERROR_INVALID_VALUE, "the size is 0");
    }
    bool has_number =
        context->free_numbers.count || !(context->allocations.count >> ADDRESS_NUMBER_BITS);
    char *memory = has_number && !(bytes >> ADDRESS_OFFSET_BITS) ? malloc(bytes) : NULL;
    if (!memory) {
        return emulator_refuse(context, CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
    }
    memset(memory, 0xff, bytes < POISONED_BYTES ? bytes : POISONED_BYTES);
    /* Numbers are reused only when they run out, so that a stale address stays invalid. */
    size_t number = context->allocations.count;
    if (number >> ADDRESS_NUMBER_BITS) {
        number = ARRAY_POP(&context->free_numbers);
    } else {
        ARRAY_PUSH(&context->allocations, (Allocation){0});
    }
    context->allocations.items[number] = (Allocation){memory, bytes};
    *address = ADDRESS_TAG | number << ADDRESS_OFFSET_BITS;
    return CUDA_SUCCESS;
}

static CUresult refuse_range(CUcontext context, CUdeviceptr address, size_t bytes) {
    return emulator_refuse(context, CUDA_ERROR_INVALID_VALUE,
                           "the %zu bytes at %#llx are not inside a device allocation", bytes,
                           address);
}

static CUresult cuMemFree(CUdeviceptr address) {
    CUcontext context = emulator_current();
    CUresult result = emulator_admit(context, "cuMemFree");
    if (result) {
        return result;
    }
    size_t number = (address ^ ADDRESS_TAG) >> ADDRESS_OFFSET_BITS;
    char *memory = emulator_reach(context, address, 1);
    if (!memory || memory != context->allocations.items[number].bytes) {
        return emulator_refuse(context, CUDA_ERROR_INVALID_VALUE,
                               "%#llx is not the start of a device allocation", address);
    }
    free(memory);
    context->allocations.items[number] = (Allocation){0};
    ARRAY_PUSH(&context->free_numbers, number);
    return CUDA_SUCCESS;
}

/* A graph would keep the host's address, and repeat the copy when that memory is long gone. */
static CUresult admit_host_copy(CUdeviceptr address, size_t bytes, char **memory) {
    CUcontext context = emulator_current();
    CUresult result = emulator_admit(context, "a copy to or from pageable host memory");
    if (result) {
        return result;
    }
    *memory = emulator_reach(context, address, bytes);
    return *memory ? CUDA_SUCCESS : refuse_range(context, address, bytes);
}

static CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    (void)stream;
    char *memory = NULL;
    CUresult result = admit_host_copy(to, bytes, &memory);
    if (!result) {
        memcpy(memory, from, bytes);
    }
    return result;
}

static CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    char *memory = NULL;
    CUresult result = admit_host_copy(from, bytes, &memory);
    if (result) {
        return result;
    }
    void *copy = stream ? malloc(bytes) : NULL;
    memcpy(copy ? copy : to, memory, bytes);
    if (copy) {
        ARRAY_PUSH(&stream->downloads, (Download){to, copy, bytes});
    }
    return CUDA_SUCCESS;
}

static CUresult run_move(CUcontext context, const void *arguments) {
    const Move *move = arguments;
    char *to = emulator_reach(context, move->to, move->bytes);
    char *from = move->from ? emulator_reach(context, move->from, move->bytes) : to;
    if (!to || !from) {
        return refuse_range(context, to ? move->from : move->to, move->bytes);
    }
    if (!move->from) {
        memset(to, move->byte, move->bytes);
    } else if (move->to < move->from + move->bytes && move->from < move->to + move->bytes) {
        return emulator_refuse(context, CUDA_ERROR_INVALID_VALUE, "a copy overlaps its source");
    } else {
        memcpy(to, from, move->bytes);
    }
    return CUDA_SUCCESS;
}

static CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    Move move = {.to = to, .from = from, .bytes = bytes};
    return from ? emulator_enqueue(stream, (Task){run_move, &move, sizeof move})
                : CUDA_ERROR_INVALID_VALUE;
}

static CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t bytes, CUstream stream) {
    Move move = {.to = to, .bytes = bytes, .byte = byte};
    return emulator_enqueue(stream, (Task){run_move, &move, sizeof move});
}

void emulate_memory(CudaApi *api) {
    CUDA_MEMORY_FUNCTIONS(EMULATOR_BIND)
}
