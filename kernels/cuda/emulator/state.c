#include "kernels/cuda/emulator/state.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

/* The interface that we stand in for has this state, and no argument that could carry it. */
static _Thread_local CUcontext current;

CUcontext emulator_current(void) {
    return current;
}

void emulator_set_current(CUcontext context) {
    current = context;
}

CUresult emulator_refuse(CUcontext context, CUresult result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->detail, sizeof context->detail, format, arguments);
    va_end(arguments);
    return result;
}

CUresult emulator_admit(CUcontext context, const char *forbidden) {
    if (!context) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    if (!context->fatal && forbidden && context->capturing) {
        context->capturing->capture_is_invalid = true;
        return emulator_refuse(context, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                               "%s is not permitted while a stream is being captured", forbidden);
    }
    return context->fatal;
}

CUresult emulator_enqueue(CUstream stream, Task task) {
    CUresult result = emulator_admit(current, stream ? NULL : "work on the default stream");
    if (result) {
        return result;
    }
    if (!stream || stream != current->capturing) {
        current->fatal = task.run(current, task.arguments);
        return current->fatal;
    }
    task.arguments = memcpy(memory_new(task.size, 1), task.arguments, task.size);
    ARRAY_PUSH(&stream->captured, task);
    return CUDA_SUCCESS;
}
