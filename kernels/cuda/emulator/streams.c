/* Emulated streams and graphs. A graph is the list of tasks that a capture collected, with their
 * arguments as they were then. */
#include <string.h>

#include "base/memory.h"
#include "kernels/cuda/emulator/state.h"

struct CUgraph_st {
    Tasks tasks;
};

struct CUgraphExec_st {
    Tasks tasks;
};

static void tasks_free(Tasks *tasks) {
    FOR_EACH(task, tasks) {
        free(task->arguments);
    }
    ARRAY_FREE(tasks);
}

static CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    (void)flags;
    CUresult result = emulator_admit(emulator_current(), NULL);
    *stream = result ? NULL : NEW(struct CUstream_st);
    return result;
}

static CUresult cuStreamDestroy(CUstream stream) {
    FOR_EACH(download, &stream->downloads) {
        free(download->bytes);
    }
    ARRAY_FREE(&stream->downloads);
    tasks_free(&stream->captured);
    free(stream);
    return CUDA_SUCCESS;
}

static CUresult cuStreamSynchronize(CUstream stream) {
    CUresult result = emulator_admit(emulator_current(), "cuStreamSynchronize");
    if (!result && stream) {
        FOR_EACH(download, &stream->downloads) {
            memcpy(download->to, download->bytes, download->size);
            free(download->bytes);
        }
        stream->downloads.count = 0;
    }
    return result;
}

static CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    (void)mode;
    CUcontext context = emulator_current();
    CUresult result = emulator_admit(context, "cuStreamBeginCapture");
    if (result || !stream) {
        return result ? result
                      : emulator_refuse(context, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                                        "the default stream cannot be captured");
    }
    context->capturing = stream;
    stream->capture_is_invalid = false;
    return CUDA_SUCCESS;
}

static CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    CUcontext context = emulator_current();
    *graph = NULL;
    if (!context) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    if (!stream || context->capturing != stream) {
        return emulator_refuse(context, CUDA_ERROR_ILLEGAL_STATE, "the stream is not capturing");
    }
    context->capturing = NULL;
    if (stream->capture_is_invalid) {
        tasks_free(&stream->captured);
        return emulator_refuse(context, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
                               "an earlier error invalidated the capture");
    }
    *graph = NEW(struct CUgraph_st);
    (*graph)->tasks = stream->captured;
    stream->captured = (Tasks){0};
    return CUDA_SUCCESS;
}

static CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                            unsigned long long flags) {
    (void)flags;
    CUresult result = emulator_admit(emulator_current(), NULL);
    if (result) {
        return result;
    }
    *executable = NEW(struct CUgraphExec_st);
    FOR_EACH(task, &graph->tasks) {
        void *arguments = memcpy(memory_new(task->size, 1), task->arguments, task->size);
        ARRAY_PUSH(&(*executable)->tasks, (Task){task->run, arguments, task->size});
    }
    return CUDA_SUCCESS;
}

static CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    CUresult result = emulator_admit(emulator_current(), "cuGraphLaunch");
    for (size_t i = 0; !result && i < executable->tasks.count; i++) {
        result = emulator_enqueue(stream, executable->tasks.items[i]);
    }
    return result;
}

static CUresult cuGraphDestroy(CUgraph graph) {
    tasks_free(&graph->tasks);
    free(graph);
    return CUDA_SUCCESS;
}

static CUresult cuGraphExecDestroy(CUgraphExec executable) {
    tasks_free(&executable->tasks);
    free(executable);
    return CUDA_SUCCESS;
}

void emulate_streams(CudaApi *api) {
    CUDA_STREAM_FUNCTIONS(EMULATOR_BIND)
}
