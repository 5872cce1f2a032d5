#include "kernels/cuda/queue.h"

#include <string.h>

#include "base/memory.h"

struct Recording {
    ARRAY(Work) work;
    Arena arguments;
    Shelf memory;
    CUgraphExec graph;
    bool can_fault;
};

typedef struct {
    CUfunction function;
    unsigned grid[2];
    unsigned threads;
    Number parameter[];
} KernelCall;

typedef struct {
    void *to;
    const void *from; /* NULL for zeros */
    size_t bytes;
} Move;

bool queue_open(Queue *queue, Error *error) {
    if (queue->never_waits) {
        queue->fault = (void *)sizeof(int32_t); /* NOLINT(performance-no-int-to-ptr) */
        return true;
    }
    queue->fault = heap_take(&queue->heap, sizeof(int32_t), error);
    return queue->fault && queue_clear(queue, queue->fault, sizeof(int32_t), error);
}

void queue_close(Queue *queue) {
    if (!queue->never_waits) {
        heap_give(&queue->heap, queue->fault, sizeof(int32_t));
    }
    heap_trim(&queue->heap);
}

bool queue_submit(Queue *queue, Work work, Error *error) {
    Recording *recording = queue->recording;
    if (!recording) {
        return work.issue(queue, work.arguments, error);
    }
    work.arguments = arena_copy(&recording->arguments, work.arguments, work.size);
    ARRAY_PUSH(&recording->work, work);
    return true;
}

static bool issue_call(Queue *queue, const void *arguments, Error *error) {
    const KernelCall *call = arguments;
    void *parameters[] = {(void *)call->parameter};
    return GPU_CALL(queue->gpu, error, cuLaunchKernel, call->function, call->grid[0], call->grid[1],
                    1, call->threads, 1, 1, 0, queue->gpu->stream, parameters, NULL);
}

bool queue_launch(Queue *queue, CUfunction function, int64_t grid_x, int64_t grid_y, int threads,
                  const void *arguments, size_t size, Error *error) {
    KernelCall *call = memory_new(sizeof *call + size, 1);
    *call = (KernelCall){function, {(unsigned)grid_x, (unsigned)grid_y}, (unsigned)threads};
    memcpy(call->parameter, arguments, size);
    bool ok = queue_submit(queue, (Work){issue_call, call, sizeof *call + size}, error);
    free(call);
    return ok;
}

static bool issue_move(Queue *queue, const void *arguments, Error *error) {
    const Move *move = arguments;
    const Gpu *gpu = queue->gpu;
    CUdeviceptr to = gpu_address(move->to);
    return move->from ? GPU_CALL(gpu, error, cuMemcpyDtoDAsync, to, gpu_address(move->from),
                                 move->bytes, gpu->stream)
                      : GPU_CALL(gpu, error, cuMemsetD8Async, to, 0, move->bytes, gpu->stream);
}

bool queue_copy(Queue *queue, void *to, const void *from, size_t bytes, Error *error) {
    Move move = {to, from, bytes};
    return !bytes || queue_submit(queue, (Work){issue_move, &move, sizeof move}, error);
}

bool queue_clear(Queue *queue, void *to, size_t bytes, Error *error) {
    return queue_copy(queue, to, NULL, bytes, error);
}

static bool admit_host(const Queue *queue, Error *error) {
    return !queue->recording ||
           error_raise(error, "RuntimeError", "a CUDA graph cannot record work for the host");
}

/* On a card such a copy only costs time, so it takes the emulator to show that there is none. */
static bool admit_host_copy(const Queue *queue, Error *error) {
    if (queue->never_waits && queue->gpu->is_emulated) {
        return error_raise(error, "RuntimeError",
                           "a copy between devices would make the host wait");
    }
    return admit_host(queue, error);
}

/* The driver has staged pageable memory by the time that it returns. */
bool queue_upload(Queue *queue, void *to, const void *from_host, size_t bytes, Error *error) {
    return admit_host_copy(queue, error) &&
           (!bytes || GPU_CALL(queue->gpu, error, cuMemcpyHtoDAsync, gpu_address(to), from_host,
                               bytes, queue->gpu->stream));
}

bool queue_download(Queue *queue, void *to_host, const void *from, size_t bytes, Error *error) {
    return admit_host_copy(queue, error) &&
           (!bytes || GPU_CALL(queue->gpu, error, cuMemcpyDtoHAsync, to_host, gpu_address(from),
                               bytes, queue->gpu->stream)) &&
           queue_wait(queue, error);
}

bool queue_wait(Queue *queue, Error *error) {
    return admit_host(queue, error) &&
           GPU_CALL(queue->gpu, error, cuStreamSynchronize, queue->gpu->stream);
}

bool queue_check_fault(Queue *queue, Error *error) {
    if (queue->never_waits) {
        return true;
    }
    if (queue->recording) {
        queue->recording->can_fault = true;
        return true;
    }
    int32_t fault = FAULT_NONE;
    return queue_download(queue, &fault, queue->fault, sizeof fault, error) &&
           (fault == FAULT_NONE ||
            (queue_clear(queue, queue->fault, sizeof fault, error) && device_fault(fault, error)));
}

void queue_begin_recording(Queue *queue) {
    queue->recording = NEW(Recording);
    queue->heap.reserved = &queue->recording->memory;
}

static bool capture(Queue *queue, Recording *recording, Error *error) {
    const Gpu *gpu = queue->gpu;
    if (!GPU_CALL(gpu, error, cuStreamBeginCapture, gpu->stream,
                  CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)) {
        return false;
    }
    bool ok = true;
    FOR_EACH(work, &recording->work) {
        ok = ok && queue_submit(queue, *work, error);
    }
    /* The capture must end even after a failure, whose error is the one to keep. */
    CUgraph graph = NULL;
    CUresult result = gpu->api.cuStreamEndCapture(gpu->stream, &graph);
    ok = ok && gpu_check(gpu, result, "cuStreamEndCapture", error) &&
         GPU_CALL(gpu, error, cuGraphInstantiateWithFlags, &recording->graph, graph, 0);
    if (graph) {
        gpu->api.cuGraphDestroy(graph);
    }
    return ok;
}

Recording *queue_end_recording(Queue *queue, Error *error) {
    Recording *recording = queue->recording;
    queue->recording = NULL;
    queue->heap.reserved = NULL;
    bool ok = gpu_enter(queue->gpu, error) && capture(queue, recording, error);
    ARRAY_FREE(&recording->work);
    arena_release(&recording->arguments);
    if (!ok) {
        queue_free_recording(queue, recording);
    }
    return ok ? recording : NULL;
}

bool queue_replay(Queue *queue, const Recording *recording, Error *error) {
    return admit_host(queue, error) &&
           GPU_CALL(queue->gpu, error, cuGraphLaunch, recording->graph, queue->gpu->stream) &&
           (!recording->can_fault || queue_check_fault(queue, error));
}

/* The driver keeps a graph that is still running until it ends. */
void queue_free_recording(Queue *queue, Recording *recording) {
    if (recording->graph) {
        queue->gpu->api.cuGraphExecDestroy(recording->graph);
    }
    heap_absorb(&queue->heap, &recording->memory);
    free(recording);
}
